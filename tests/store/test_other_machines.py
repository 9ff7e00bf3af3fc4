"""Windows paths and limited file systems. `make test-windows` runs Windows itself, under Wine."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import cli, fill


@pytest.mark.parametrize(
    "line",
    [
        r'input: "data\train"',
        r'output: "D:\Prepared"',
        r'output: "C:\Users\ann"',
        r'text: {file: "lists\new.txt"}',
        r'exclude: ["old\rejects"]',
        r'path_prefix: "E:\audio"',
    ],
)
def test_a_path_that_an_escape_has_mangled_is_refused(raw, line):
    fill(raw, 1)
    Path("c.yaml").write_text(line)
    with pytest.raises(audionorm.ConfigError, match="single quotes"):
        audionorm.normalize("c.yaml")


@kit.needs_linux
@pytest.mark.parametrize("error", [errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks_or_flushing_of_folders(raw, out, tmp_path, error):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    source = kit.ROOT / "tests/limited_disk.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "disk.so", source, "-ldl"], check=True)
    env = os.environ | {
        "LD_PRELOAD": str(tmp_path / "disk.so"),
        "LOCK_ERROR": str(error),
        "REFUSALS": str(tmp_path / "refusals"),
    }
    for count in (1, 2):
        fill(raw, count)
        done = cli("normalize", "-i", raw, "-o", out, "--set", "durable=true", env=env)
        assert done.returncode == 0, done.stderr
        assert len(kit.manifest(out)) == count, done.stderr
    assert cli("export", out, "--format", "nemo", "--to", "nemo", env=env).returncode == 0
    assert set(Path("refusals").read_text()) == {"l", "f"}
