"""A stretch names the same audio under any name, rate or mix, and no other audio."""

import numpy as np
import pytest

from audionorm.audio.downmixing import SignalStats
from audionorm.core.records import AudioInfo, Clip, SourceResult, Stretch
from audionorm.core.stretches import overlap_ms, stretches_of, with_earlier_hashes
from tests.kit import noise

STEREO = np.rint(noise(40_000, channels=2) * 32768).astype(np.int16)


def content(samples, block_frames=40_000):
    stats = SignalStats()
    for start in range(0, len(samples), block_frames):
        stats.add_block(samples[start : start + block_frames], start, exact=True)
    return stats.hashes()["content"]


@pytest.mark.parametrize("block_frames", [100, 127, 4096])
def test_the_content_hash_does_not_depend_on_the_size_of_blocks(block_frames):
    assert content(STEREO, block_frames) == content(STEREO)


def test_the_content_hash_does_not_depend_on_how_samples_are_held():
    assert content(np.asfortranarray(STEREO / 32768, np.float32)) == content(STEREO)


@pytest.mark.parametrize("other", [STEREO[:, ::-1], STEREO[:-1], np.roll(STEREO, 127, axis=0)])
def test_other_audio_has_another_content_hash(other):
    assert content(other) != content(STEREO)


def stretch(start_ms, end_ms, recordings=("a",), channels=(0,)):
    return Stretch(recordings=recordings, channels=channels, start_ms=start_ms, end_ms=end_ms)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (stretch(1500, 4000), 500),
        (stretch(2000, 4000), 0),
        (stretch(0, 4000, channels=(0, 1)), 1000),
        (stretch(0, 4000, channels=(1,)), 0),
        (stretch(0, 4000, recordings=("b",)), 0),
        (stretch(0, 4000, recordings=("b", "a")), 1000),
        (stretch(0, 4000, recordings=()), 0),
    ],
)
def test_overlap(other, expected):
    assert overlap_ms(stretch(1000, 2000), other) == expected


def reading(version, **hashes):
    info = AudioInfo(codec="flac", sample_rate=16000, channels=1, num_frames=16000, **hashes)
    clip = Clip(id="a-k3v7qa2m-000000000-000001000-9f86d081", start=0, end=16000)
    return SourceResult(infos=(info,), clips=(clip,), version=version)


@pytest.mark.parametrize(("version", "expected"), [("1:1", 1000), ("1:2", 0)])
def test_a_reading_without_a_content_hash_is_followed_while_its_file_is_the_same(version, expected):
    old = reading("1:1", fingerprint="at one rate")
    new = with_earlier_hashes(reading(version, fingerprint="at another", content="c"), [old])
    assert overlap_ms(*stretches_of(old), *stretches_of(new)) == expected
