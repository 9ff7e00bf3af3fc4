"""The verdict and `low_yield`, by the share of the clips that wait."""

import pytest

import audionorm
from tests.kit import fill


def add_clips(folder, good, doubtful, seed=0):
    for number, path in enumerate(fill(folder, good + doubtful, 32000, seed=seed)):
        path.with_suffix(".txt").write_text("Some words here." if number < good else "...")


def low_yields(result):
    return [finding for finding in result.findings if finding.code == "low_yield"]


@pytest.mark.parametrize(
    ("good", "doubtful", "severities"), [(4, 1, []), (3, 3, ["warning"]), (3, 4, ["error"])]
)
def test_clips_that_wait_count_as_lost(raw, run, good, doubtful, severities):
    add_clips(raw, good, doubtful)
    result = run(profile="voxcpm")
    assert [finding.severity for finding in low_yields(result)] == severities


@pytest.mark.full
def test_a_set_of_which_most_waits_is_not_fit_until_the_user_accepts_it(raw, out, run):
    add_clips(raw, 3, 4)
    assert run(profile="voxcpm").exit_code == 1
    assert audionorm.verify(out).exit_code == 1
    assert audionorm.audit(out).exit_code == 1
    assert run(profile="voxcpm", ignore=["low_yield"]).exit_code == 0
    assert run(profile="voxcpm", filters={"drop": ["no_text"]}).exit_code == 0


@pytest.mark.full
def test_a_speaker_whose_clips_wait_is_named(raw, run):
    add_clips(raw / "ann", 8, 0)
    add_clips(raw / "bob", 0, 2, seed=50)
    (finding,) = low_yields(run(profile="voxcpm", speaker={"by": "folder"}))
    assert (
        finding.message == "0% of speaker bob was kept. The largest loss is 4 s, which is in doubt."
    )
