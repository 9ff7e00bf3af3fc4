"""S3 as input and as the target of an export, against moto's server on loopback."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import boto3
import pytest

import audionorm
from tests.inputs.packing import corpus, labels, pack, wav
from tests.kit import cli, cli_json, fill, manifest, sources, wait_for

KEYS = {"AWS_ACCESS_KEY_ID": "dummy-id-8c1", "AWS_SECRET_ACCESS_KEY": "dummy-secret-5f2"}
_NUMBERS = count()


class Relay(threading.Thread):
    """Stands between audionorm and the server, notes each request, and fails as `fault` says."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.listener, self.port = socket.create_server(("127.0.0.1", 0)), port
        self.requests, self.fault = [], lambda _: None

    def run(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                threading.Thread(target=self.serve, args=(client,), daemon=True).start()

    def serve(self, client):
        with (
            suppress(OSError),
            client,
            socket.create_connection(("127.0.0.1", self.port)) as server,
        ):
            data = client.recv(2**16)
            self.requests.append(request := " ".join(data.decode("latin-1").split()[:2]))
            if (answer := self.fault(request)) is not None:
                client.sendall(answer)
                return
            server.sendall(data)
            threading.Thread(target=self.pump, args=(client, server), daemon=True).start()
            self.pump(server, client)
            client.shutdown(socket.SHUT_RDWR)

    def pump(self, source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                target.sendall(data)

    def downloads(self):
        done, self.requests = self.requests, []
        return [line for line in done if line.startswith("GET") and "list-type" not in line]


@pytest.fixture(scope="module")
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        number = free.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(number)]
    # So that listings have many pages.
    environment = os.environ | {"MOTO_S3_DEFAULT_MAX_KEYS": "7"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:

        def answers():
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", number))

        wait_for(answers)
        yield number
        server.kill()


class Bucket:
    def __init__(self, port, relay):
        self.client = boto3.Session().client("s3", endpoint_url=f"http://127.0.0.1:{port}")
        self.name, self.relay = f"bucket{next(_NUMBERS)}", relay
        self.url = f"s3://{self.name}"
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def put_folder(self, folder):
        paths = [path for path in Path(folder).rglob("*") if path.is_file()]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda path: self.put(path.as_posix(), path.read_bytes()), paths))

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return {item["Key"] for page in pages for item in page.get("Contents", ())}

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()


@pytest.fixture
def bucket(port, monkeypatch):
    (relay := Relay(port)).start()
    for name in [name for name in os.environ if name.startswith("AWS_") or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    environment = KEYS | {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{relay.listener.getsockname()[1]}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_MAX_ATTEMPTS": "1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    yield Bucket(port, relay)
    with relay.listener, suppress(OSError):
        relay.listener.shutdown(socket.SHUT_RDWR)  # Or its thread would wait on in accept().


def normalize(url, output="out", *more):
    return cli_json("normalize", "-i", url, "-o", output, "--sample-rate", 16000, *more)


@pytest.mark.full
def test_s3_gives_what_the_folder_gives_and_downloads_it_once(bucket):
    audionorm.normalize(input=corpus("plain", 9), output="wanted", sample_rate=16000)
    bucket.put_folder("plain")
    bucket.put("plain/LibriSpeech/", b"")
    assert normalize(f"{bucket.url}/plain/")["findings"] == []
    assert manifest("out") == manifest("wanted")
    assert any("continuation-token" in request for request in bucket.relay.requests)
    assert len(bucket.relay.downloads()) == 20
    bucket.put(key := "plain/LibriSpeech/dev-clean/84/7/84-7-0000.flac", wav(99))
    assert normalize(f"{bucket.url}/plain")["decoded"] == 1
    assert bucket.relay.downloads() == [f"GET /{bucket.name}/{key}"]
    written = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert not any(secret.encode() in written for secret in KEYS.values())


@pytest.mark.full
def test_archives_on_s3(bucket):
    audionorm.normalize(input=corpus("plain"), output="wanted", sample_rate=16000)
    audionorm.export("wanted", "parquet", "packed/hub")
    pack("plain/LibriSpeech/dev-clean", "packed/parts/dev-clean.zip")
    pack("plain/LibriSpeech/train-clean-100", "packed/parts/train-clean-100.tar")
    pack("plain", "packed/c.tar.gz")
    bucket.put_folder("packed")
    for name in ("hub", "parts", "c.tar.gz"):
        assert normalize(f"{bucket.url}/packed/{name}", name)["findings"] == []
        assert labels(name) == labels("wanted")
    bucket.relay.downloads()
    assert normalize(f"{bucket.url}/packed/c.tar.gz", "c.tar.gz")["decoded"] == 0
    assert bucket.relay.downloads() == []
    assert cli_json("audit", f"{bucket.url}/packed/parts")["totals"]["files"] == 6


@pytest.mark.full
def test_a_server_that_stops_midway_is_exit_4_and_the_run_carries_on(bucket):
    fill("raw", 12, frames=400_000)
    bucket.put_folder("raw")
    bucket.relay.fault = lambda request: b"" if "f011" in request else None
    stopped = normalize(f"{bucket.url}/raw", "out", "--workers", 1)
    assert stopped["exit_code"] == 4
    assert "connection" in stopped["error"]
    failures = [b"HTTP/1.1 200 OK\r\nContent-Length: 800044\r\n\r\nRIFF"]  # Once more, in mid-file.
    bucket.relay.fault = lambda request: failures.pop() if failures and "f011" in request else None
    resumed = normalize(f"{bucket.url}/raw")
    assert resumed["exit_code"] == 0
    assert 0 < resumed["reused"] < 12
    assert failures == []
    assert {row["status"] for row in sources("out").values()} == {"ok"}


@pytest.mark.full
def test_refused_credentials_mark_nothing_as_gone(bucket, monkeypatch):
    fill("raw", 2)
    bucket.put_folder("raw")
    normalize(f"{bucket.url}/raw")
    before = manifest("out")
    body = b"<Error><Code>InvalidAccessKeyId</Code><Message>No such key id.</Message></Error>"
    head = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
    refusal = head % len(body)
    bucket.relay.fault = lambda request: refusal + body if request.startswith("GET") else refusal
    answers = [normalize(f"{bucket.url}/raw", "out", "--prune")]
    for name in KEYS:
        monkeypatch.delenv(name)
    answers.append(normalize(f"{bucket.url}/raw", "out", "--prune"))
    for answer in answers:
        assert answer["exit_code"] == 4
        assert "credentials" in answer["error"]
    assert manifest("out") == before
    assert audionorm.verify("out").exit_code == 0


@pytest.mark.full
def test_every_key_is_read_or_reported(bucket):
    for seed, key in enumerate(("a.wav", "dir", "dir/b.wav", "dir//c.wav")):
        bucket.put(f"odd/{key}", wav(seed))
    normalize(f"{bucket.url}/odd")
    assert {name: row["status"] for name, row in sources("out").items()} == {
        "a.wav": "ok",
        "dir": "skipped",
        "dir/b.wav": "ok",
        "dir/(no name)": "failed",
    }


def test_urls_that_are_refused():
    for settings, wanted in (
        ({"input": "s3://id:hunter2@bucket/raw", "output": "out"}, "login"),
        ({"input": "https://127.0.0.1/a.wav?Signature=hunter2", "output": "out"}, "query"),
        ({"input": ".", "output": "s3://bucket/out"}, "export --to"),
    ):
        with pytest.raises(audionorm.ConfigError, match=wanted) as refusal:
            audionorm.normalize(**settings)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.full
def test_an_export_to_s3_replaces_only_its_own_files(bucket, raw, out, run):
    paths = fill(raw, 9)
    run()
    bucket.put("set/notes.txt", b"mine")

    def export():
        return cli("export", out, "--format", "mirror", "--to", f"{bucket.url}/set")

    assert export().returncode == 0
    assert bucket.get("set/f003.wav") == paths[3].read_bytes()
    run(exclude="f000.wav")
    assert export().returncode == 0
    wanted = {"notes.txt", ".audionorm-export", *(path.name for path in paths[1:])}
    assert bucket.keys() == {f"set/{name}" for name in wanted}
    bucket.put("set/f003.wav", b"edited")
    refused = export()
    assert refused.returncode == 2
    assert "f003.wav" in refused.stderr
    assert bucket.get("set/f003.wav") == b"edited"


@pytest.mark.full
def test_a_bad_key_fails_by_name_and_the_others_are_made(bucket):
    for seed, key in enumerate(("a.wav", "x::y/take::2.wav", "private.wav")):
        bucket.put(key, wav(seed))
    for key in ("cold.wav", "cold.zip"):
        bucket.client.put_object(Bucket=bucket.name, Key=key, Body=wav(9), StorageClass="GLACIER")
    body = b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"
    refusal = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
    answers = {
        f"HEAD /{bucket.name}/private.wav": refusal % len(body),
        f"GET /{bucket.name}/private.wav": refusal % len(body) + body,
    }
    bucket.relay.fault = answers.get
    assert normalize(bucket.url).get("error") is None
    assert {name: row["message"] for name, row in sources("out").items()} == {
        "a.wav": None,
        "x::y/take::2.wav": None,
        "private.wav": "access to it is refused",
        "cold.wav": "it is in cold storage, such as Glacier: restore it",
        "cold.zip": "it is in cold storage, such as Glacier: restore it",
    }


@pytest.mark.full
def test_exports_and_outputs_under_the_input_are_not_read_back(bucket):
    bucket.put("a.wav", wav(0))
    normalize(bucket.url)
    cli("export", "out", "--format", "webdataset", "--to", f"{bucket.url}/shards")
    audionorm.export("out", "mirror", "uploaded")
    bucket.put_folder("uploaded")
    bucket.put_folder("out")
    bucket.put("shards/mine.wav", wav(1))
    normalize(bucket.url)
    assert sources("out").keys() == {"a.wav", "shards/mine.wav"}
