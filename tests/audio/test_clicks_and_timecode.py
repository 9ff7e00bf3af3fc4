"""Sounds that are no part of what was recorded: clicks in pauses, and channels of timecode."""

import numpy as np
import pytest
import soundfile
import soxr

from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.silence import cut_at_silences
from audionorm.audio.chunking.spans import ChunkOptions
from audionorm.audio.dsp.level import frame_power
from audionorm.audio.dsp.mixing import channel_sums, choose_mix
from tests.kit import noise, real_data, tone

RATE = 16000
PAUSE = np.zeros(RATE + 53)


def knock(decay_seconds, echo_seconds=None):
    times = np.arange(RATE // 2) / RATE
    envelope = np.exp(-times / decay_seconds)
    if echo_seconds:
        envelope += 0.1 * 10 ** (-3 * times / echo_seconds)
    return noise(len(times), 1, 0.3) * envelope


def syllable(seconds, level=0.3):
    return tone(seconds, hertz=180, level=level) * np.hanning(round(seconds * RATE)) ** 0.5


def count_clips(*sounds):
    parts = [part for sound in sounds for part in (PAUSE, sound)]
    samples = np.concatenate([*parts, PAUSE])
    samples = (samples + noise(len(samples), 2, 3e-4)).astype(np.float32)
    activity = Activity(frame_power([samples], 160), 160, len(samples))
    spans = cut_at_silences(activity, ChunkOptions(mode="silence", pause=4800), RATE)
    return sum(not span.reason for span in spans)


CLICKS = {
    "one sample": np.ones(1),
    "burst": noise(640, 1, 0.3),
    "knock": knock(0.02),
    "with an echo": knock(0.003, 0.6),
    "press and release": np.tile(knock(0.003)[:1600], 2),
    "typing": np.tile(knock(0.005)[:2400], 12),
}


@pytest.mark.parametrize("name", CLICKS)
def test_a_click_between_phrases_is_no_clip(name):
    assert count_clips(syllable(1), CLICKS[name], syllable(1)) == 2


@pytest.mark.parametrize("level", [0.3, 0.02])
@pytest.mark.parametrize(
    "before", [np.zeros(0), knock(0.003)[:800]], ids=["alone", "after a click"]
)
def test_a_short_word_between_phrases_is_a_clip(before, level):
    seconds = 0.2 if len(before) else 0.09
    word = np.concatenate([before, syllable(seconds, level)])
    assert count_clips(syllable(1), word, syllable(1)) == 3


def test_a_recording_of_only_clicks_keeps_them():
    assert count_clips(*[CLICKS["knock"]] * 3) == 3


@pytest.mark.full
def test_no_spoken_digit_is_taken_for_a_click():
    words = []
    for path in sorted(real_data("corpus/digits").rglob("*.wav")):
        samples, rate = soundfile.read(path)
        words.append(soxr.resample(samples, rate, RATE) * 0.3 / np.abs(samples).max())
    assert {count_clips(syllable(1), word, syllable(1)) >= 3 for word in words} == {True}


def timecode(seed=0):
    """Biphase mark code at 2,000 bits a second, with the rounded edges of a real signal."""
    changes = np.ones((4000, 2), int)
    changes[:, 1] = np.random.default_rng(seed).integers(0, 2, 4000)
    square = np.repeat(np.cumsum(changes) % 2 - 0.5, 12)
    return soxr.resample(square, 48000, RATE)


def talk(seed, level=0.05):
    return noise(2 * RATE, seed, level) * np.abs(tone(2, hertz=2, level=1))


def mix_of(*channels):
    mix = choose_mix(channel_sums(np.stack(channels, 1).astype(np.float32)), ())
    return mix.name, mix.flag


@pytest.mark.parametrize(
    ("channels", "wanted"),
    [
        ((talk(1), talk(2), timecode()), "channels 0,1"),
        ((timecode(), talk(1), talk(1), talk(2)), "channels 1,2,3"),
        ((talk(1), np.zeros(2 * RATE), timecode(), talk(2, 1e-5)), "channel 0"),
        ((timecode(), talk(1), timecode(1), -timecode()), "channel 1"),
        ((talk(1, 0.002), talk(2, 0.002), timecode()), "channels 0,1"),
        ((talk(1), timecode() / 50 + talk(2, 0.005), timecode()), "channel 0"),
    ],
    ids=["third", "first of four", "with dead ones", "several", "quiet speech", "crosstalk"],
)
def test_timecode_is_left_out_of_any_number_of_channels(channels, wanted):
    assert mix_of(*channels) == (wanted, "timecode")


def test_a_distorted_copy_of_the_other_channels_is_no_timecode():
    voice = talk(1, 0.3)
    assert mix_of(voice, voice, np.clip(100 * voice, -0.3, 0.3)) == ("mean", None)
