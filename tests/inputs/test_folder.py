"""Walking a folder, and the globs of `include` and `exclude`."""

import pytest

from audionorm.core.input_paths import glob_test
from audionorm.inputs import InputFileSystem
from audionorm.inputs.folder import search
from tests.kit import fill, needs_linux


@pytest.mark.parametrize(
    ("glob", "name", "matches"),
    [
        ("*.wav", "ann/a.WAV", True),
        ("old", "ann/old/a.wav", True),
        ("./ann/", "ann/a.wav", True),
        ("ann/**/*.wav", "ann/a.wav", True),
        ("ann/old", "bo/ann/old/a.wav", False),
        ("old", "older/a.wav", False),
    ],
)
def test_a_glob_matches_a_path_or_a_folder_above_it(glob, name, matches):
    assert glob_test([glob])(name) == matches


def test_no_globs_match_nothing():
    assert not glob_test([])("a.wav")


def listing(folder):
    return {file.name: is_audio for file, is_audio in search(InputFileSystem(), str(folder))}


def test_audio_is_known_by_its_extension_or_its_content(raw):
    (path,) = fill(raw, 1, name="a.wav")
    for name in ("no_extension", "._a.wav", "a.txt"):
        (raw / name).write_bytes(path.read_bytes())
    assert listing(raw) == {"a.wav": True, "no_extension": True, "._a.wav": False, "a.txt": False}


@needs_linux
def test_a_folder_is_entered_once_and_by_its_real_name(raw, tmp_path):
    fill(raw / "real", 1, name="a.wav")
    fill(tmp_path / "elsewhere", 1, name="b.wav")
    (raw / "again").symlink_to(raw / "real")
    (raw / "linked").symlink_to(tmp_path / "elsewhere")
    (raw / "real/up").symlink_to(raw)
    assert listing(raw).keys() == {"real/a.wav", "linked/b.wav"}
