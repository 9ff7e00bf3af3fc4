"""A web server on loopback as input. Python's own gives no ranges, and no sizes in its index."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from audionorm.core.errors import ConfigError
from audionorm.core.input_paths import checked_url
from audionorm.inputs import remote
from tests.inputs.packing import wav, zip_of
from tests.kit import clips, manifest, sources


class Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        if "locked" in self.path or self.path == "/":
            return self.send_error(403)
        return super().send_head()

    def send_header(self, keyword, value):
        if keyword != "Content-Length" or "unsized" not in self.path:
            super().send_header(keyword, value)

    def log_message(self, *_):
        pass


@pytest.fixture
def url(tmp_path, monkeypatch):
    """The address of the test's folder, whose own index is forbidden."""
    for name in [name for name in os.environ if "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.full
def test_an_index_is_read_like_a_folder(url, raw, out, run):
    (raw / "ann").mkdir()
    for seed, name in enumerate(["ann/take 1", "é#2", "unsized", "locked"]):
        (raw / f"{name}.wav").write_bytes(wav(seed))
    (raw / "ann/take 1.txt").write_text("said")
    run(input=f"{url}/raw")
    texts = {row["source"]: row["text"] for row in manifest(out)}
    assert texts == {"ann/take 1.wav": "said", "é#2.wav": None, "unsized.wav": None}
    assert sources(out)["locked.wav"]["message"] == "access to it is refused"


@pytest.mark.full
def test_a_large_zip_from_a_server_with_no_ranges(url, tmp_path, out, run, monkeypatch):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 1000)
    (tmp_path / "set.zip").write_bytes(zip_of([("ann/a.wav", wav(0))]))
    run(input=f"{url}/set.zip/ann")
    assert [samples.tobytes() for samples in clips(out)] == [wav(0)[44:]]


def test_an_azure_container_is_no_login():
    url = "abfss://audio@account.dfs.core.windows.net"
    assert checked_url("input", url) == url
    with pytest.raises(ConfigError, match="login"):
        checked_url("input", "abfss://me:secret@account.dfs.core.windows.net")
