"""An MP3 that is decoded in ranges gives the bits of one decode, or is not decoded so."""

import os
from pathlib import Path

import numpy as np
import pytest

from audionorm.audio.downmixing import downmix
from audionorm.audio.dsp.level import frame_power
from audionorm.audio.dsp.soxr_resampler import SoxrResampler
from audionorm.audio.long_file import LongFile, even_ranges
from audionorm.audio.probing import probe
from audionorm.audio.resampling import Range, resample
from audionorm.core.records import AudioRef, Source
from tests import kit
from tests.kit import noise, write

pytestmark = kit.needs_ffmpeg

WINDOW = 2**19


def encode(samples, *options, rate=8000, name="book.mp3"):
    kit.ffmpeg("-i", write(f"{name}.wav", samples, rate), *options, name)
    return AudioRef(path=os.path.abspath(name), name=name, size=os.path.getsize(name))


def resampled(file, part=None, rate=7350):
    with probe(file) as stream:
        mixed = downmix(stream, "mean")
        return resample(mixed, rate, SoxrResampler(), "staging", part=part, power_frame=73)


def can_be_joined(file, ranges):
    return LongFile(Source(files=(file,)), len(ranges)).join(ranges)


@pytest.mark.parametrize("xing_frame", ["1", "0"], ids=["libsndfile", "pyav"])
@pytest.mark.parametrize(
    ("rate", "channels", "quality"),
    [
        (44100, 1, "-b:a 32k"),
        pytest.param(48000, 2, "-b:a 320k", marks=pytest.mark.full),
        pytest.param(32000, 2, "-q:a 7", marks=pytest.mark.full),
        pytest.param(22050, 1, "-b:a 32k", marks=pytest.mark.full),
        pytest.param(24000, 2, "-b:a 8k", marks=pytest.mark.full),
        pytest.param(8000, 1, "-q:a 9", marks=pytest.mark.full),
    ],
)
def test_a_seek_gives_the_bits_of_one_decode(rate, channels, quality, xing_frame):
    swelling = noise(250_000, channels=channels).T * np.sin(np.arange(250_000) / 3000) ** 4
    file = encode(swelling.T, *quality.split(), "-write_xing", xing_frame, rate=rate)
    with probe(file) as stream:
        whole = stream.read(10**6)
    for frame in (1, 20_000, 100_001, 177_777, len(whole) - 1):
        with probe(file) as stream:
            stream.seek(frame)
            assert np.array_equal(stream.read(10**6), whole[frame:])


@pytest.mark.full
@pytest.mark.parametrize("rate", [7350, 8000])
@pytest.mark.parametrize("xing_frame", ["1", "0"], ids=["libsndfile", "pyav"])
def test_ranges_give_the_samples_hashes_and_powers_of_the_whole(xing_frame, rate):
    file = encode(noise(2 * WINDOW + 999), "-b:a", "16k", "-write_xing", xing_frame)
    whole = resampled(file, rate=rate)
    ranges = [resampled(file, part, rate) for part in even_ranges(5)]  # Two of them are empty.
    assert can_be_joined(file, ranges)
    joined = next(part for part in ranges if part.stats.frames)
    length = len(whole.samples)
    assert joined.describe() == whole.describe()
    assert np.array_equal(joined.samples.read(0, length), whole.samples.read(0, length))
    expected = frame_power([whole.samples.read(0, length)], 73)
    assert np.array_equal(joined.samples.power(length, 73), expected)


@pytest.mark.full
def test_ranges_that_differ_at_a_seam_are_not_joined():
    file = encode(noise(WINDOW + 9999))
    other = encode(noise(WINDOW + 9999) * 0.99, name="other.mp3")
    ranges = [resampled(file, Range(0, 0.5)), resampled(other, Range(0.5, 1))]
    assert not can_be_joined(file, ranges)
    assert not list(Path("staging").iterdir())


@pytest.mark.full
def test_a_silent_seam_proves_nothing():
    file = encode(np.concatenate([noise(WINDOW - 9999), np.zeros(20_000)]))
    assert not can_be_joined(file, [resampled(file, part) for part in even_ranges(2)])


@pytest.mark.full
def test_ranges_that_stop_before_the_end_are_not_joined():
    file = encode(noise(WINDOW + 9999))
    first, _ = (resampled(file, part) for part in even_ranges(2))
    assert not can_be_joined(file, [first])
