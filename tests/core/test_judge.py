"""The verdict that follows from a list of findings."""

import pytest

from audionorm.core.findings import error, warning
from audionorm.core.shares import input_seconds
from audionorm.core.verdict import judge

ERROR = error("too_short", "a.wav", "It is short.", "Remove it.")
WARNING = warning("clipping", "b.wav", "It clips.", "Record it again.")


@pytest.mark.parametrize(
    ("options", "exit_code", "text"),
    [
        ({}, 1, "Not fit to train on."),
        ({"too_many_failed": True, "unchecked": "no texts"}, 1, "Not fit to train on."),
        ({"estimate": True}, 1, "By the estimate: not fit to train on."),
        ({"ignore": ["too_short", "silent"]}, 0, "Fit to train on, ignoring too_short."),
        (
            {"ignore": ["too_short"], "too_many_failed": True},
            3,
            "The clips are fit to train on, but too many files failed, ignoring too_short.",
        ),
    ],
)
def test_an_error_stops_the_verdict_unless_it_is_ignored(options, exit_code, text):
    verdict = judge([WARNING, ERROR], **options)
    assert verdict.exit_code == exit_code
    assert verdict.text == text


def test_a_fit_set_says_what_was_not_checked():
    verdict = judge([WARNING], unchecked="no texts")
    assert verdict.text == "Fit to train on, as far as was checked: no texts."


def test_errors_come_first_and_repeats_go():
    assert judge([WARNING, ERROR, WARNING]).findings == (ERROR, WARNING)


def test_a_missing_folder_is_one_finding(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.wav", "gone/b.wav", "gone/c/d.wav", "also/e.wav")]
    verdict = judge(error("missing", path, "It is missing.", "Restore it.") for path in paths)
    reported = [finding.path for finding in verdict.findings]
    assert reported == [paths[0], str(tmp_path / "gone"), paths[3]]


def test_overlapping_clips_are_scaled_to_the_time_of_the_input():
    totals = {
        "kept_seconds": 50,
        "clip_seconds": 100,
        "untranscribed_seconds": 20,
        "waiting_seconds": 10,
        "unused_seconds": {"silence": 7},
        "estimated_seconds": {"failed": 3},
    }
    assert input_seconds(totals) == {
        "kept": 35,
        "no text, so not in the lists": 10,
        "in doubt, so not in the lists": 5,
        "silence": 7,
        "failed (estimated)": 3,
    }
