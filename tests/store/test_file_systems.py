"""File systems that lack what a local disk has."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import kit
from tests.kit import cli, fill


@kit.needs_linux
@pytest.mark.parametrize("error", [errno.ENOLCK, kit.full(errno.ENOSYS)])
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
