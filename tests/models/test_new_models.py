"""A new model is one short module and one entry in the registry."""

import numpy as np
import pytest

import audionorm
from tests.kit import manifest, noise, sources, tone, write
from tests.models.toy_annotator import PitchMeter
from tests.models.toy_segmenter import FirstHalf


def test_a_new_segmenter_decides_the_cuts(raw, out, run, register):
    register(FirstHalf)
    write(raw / "a.wav", np.concatenate([noise(48000), np.zeros(32000), noise(48000, seed=1)]))
    assert run(chunk={"mode": "silence"}).details["model_results"] == 1
    [row] = manifest(out)
    assert row["start_sample"] == 0
    assert sources(out)["a.wav"]["unused"]["not_speech"] >= 48000

    again = run(chunk={"mode": "silence"})
    assert again.details["model_results"] == 0
    assert again.details["decoded"] == 0


def test_a_new_annotator_gives_scores_to_filter_by(raw, out, run, register):
    register(PitchMeter)
    write(raw / "high.wav", tone(1, hertz=880))
    write(raw / "low.wav", tone(1, hertz=220))
    assert run().details["model_results"] == 2
    assert [row["scores"] for row in manifest(out)] == [{"pitch_hz": 880}, {"pitch_hz": 220}]

    assert run(filters={"where": "scores.pitch_hz < 300"}).details["model_results"] == 0
    assert [row["source"] for row in manifest(out)] == ["low.wav"]


def test_a_score_that_no_model_gives_is_refused(raw, out, run):
    write(raw / "a.wav", tone(1))
    with pytest.raises(audionorm.ConfigError, match=r"no field scores\.snr\. Did you mean"):
        run(filters={"where": "scores.snr > 20"})
    assert not out.exists()
