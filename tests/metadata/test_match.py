"""Finding the audio file that a row of a list means."""

import pytest

from audionorm.metadata.match import PathMatcher


@pytest.mark.parametrize(
    ("named", "wanted"),
    [
        ("unique", ["/d/x/unique.flac"]),
        ("C:\\old\\UNIQUE.wav", ["/d/x/unique.flac"]),
        ("caf\u00e9.wav", ["/d/x/cafe\u0301.wav"]),
        ("take.1", ["/d/x/take.1.wav"]),
        ("DUMMY/y/001.mp3", ["/d/y/001.wav"]),
        ("001", ["/d/x/001.wav", "/d/y/001.wav"]),
        ("both.mp3", ["/d/y/both.mp3"]),
        ("y/unique.wav", []),
        ("absent", []),
    ],
)
def test_a_row_takes_the_file_with_the_longest_common_tail(named, wanted):
    files = [
        "x/unique.flac",
        "x/cafe\u0301.wav",
        "x/take.1.wav",
        "x/take.wav",
        "x/001.wav",
        "y/001.wav",
        "y/both.wav",
        "y/both.mp3",
    ]
    assert PathMatcher([f"/d/{name}" for name in files]).find(named, "/lists/a.txt")[0] == wanted


@pytest.mark.parametrize(("named", "fit"), [("a", 1), ("d/x/a.wav", 3), ("elsewhere/a.wav", 0)])
def test_the_fit_counts_the_parts_in_common(named, fit):
    assert PathMatcher(["/d/x/a.wav"]).find(named, "/lists/a.txt") == (["/d/x/a.wav"], fit)


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (["/d/one/deep/a.wav", "/d/two/a.wav"], ["/d/one/deep/a.wav"]),
        (["/d/one/old/a.wav", "/d/one/wavs/a.wav"], ["/d/one/wavs/a.wav"]),
        (["/d/one/x/a.wav", "/d/one/y/a.wav", "/d/a.wav"], ["/d/one/x/a.wav", "/d/one/y/a.wav"]),
    ],
)
def test_of_files_with_one_name_a_row_takes_those_nearest_its_list(files, wanted):
    matcher = PathMatcher(files, list_folders={"/d/one"})
    assert matcher.find("a", "/d/one/metadata.csv")[0] == wanted
