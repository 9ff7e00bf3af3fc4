"""In the profiles for speech, audio that we cut is levelled by source."""

import numpy as np
import pytest

from tests.kit import found, manifest, noise, write


def take(path, level):
    phrases = [noise(32000, 1, level=level), np.zeros(16000), noise(32000, 2, level=level / 2)]
    write(path, np.concatenate(phrases))


def test_takes_30_db_apart_make_an_even_set_and_keep_their_own_dynamics(raw, out, run):
    take(raw / "loud.wav", 0.1)
    take(raw / "quiet.wav", 0.1 / 31.6)
    run(profile="vits")
    loud, softer, quiet, _ = (row["rms_db"] for row in manifest(out))
    assert quiet == pytest.approx(loud, abs=0.5)
    assert loud - softer == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize(
    "settings", [{"profile": "vits", "loudness": {"lufs": None}}, {"chunk": {"mode": "silence"}}]
)
def test_other_profiles_and_a_null_target_leave_the_level_alone(raw, out, run, settings):
    take(raw / "quiet.wav", 0.01)
    run(**settings)
    assert {row["gain_db"] for row in manifest(out)} == {0}


def test_whole_clips_are_left_alone_and_an_odd_one_is_named(raw, out, run):
    for index, level in enumerate([0.1, 0.05, 0.1, 0.003]):
        write(raw / f"{index}.wav", noise(32000, index, level=level))
        (raw / f"{index}.txt").write_text("Some words are said.")
    [(_, name)] = found(run(profile="vits"), "uneven_level")
    assert manifest(out)[3]["path"].endswith(name)
    assert {row["gain_db"] for row in manifest(out)} == {0}
    assert found(run(profile="vits", loudness={"lufs": -23}), "uneven_level") == []
