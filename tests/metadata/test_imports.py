"""A run with no file beside its audio does not pay for the readers."""

import subprocess
import sys

from tests.metadata.described import lay_out

SCRIPT = """
import sys
from audionorm.core.config.schema import Config
from audionorm.inputs import InputFileSystem, discover_path
from audionorm.metadata import TargetOptions, attach_metadata, read_manifests

config = Config(profile="generic")
files = discover_path(InputFileSystem(), sys.argv[1], config, read_manifests)
attach_metadata(files, config, [TargetOptions(chunk_mode=lambda **_: "none", needs_text=False)])
print(*sys.modules)
"""
READERS = ("finding.evidence", "lists.table", "lists.json_lists", "sidecars.content", "timed.srt")


def test_audio_alone_imports_no_reader(tmp_path):
    lay_out({"wav/a.wav": ""})
    command = [sys.executable, "-c", SCRIPT, tmp_path / "set/wav"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "audionorm.metadata.attach" in modules
    assert [name for name in modules if name.endswith(READERS)] == []
