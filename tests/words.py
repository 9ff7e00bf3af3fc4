"""Recordings of numbered words, so that a test can hear what a clip holds without asking us."""

import numpy as np
import soundfile

from tests.kit import write

RATE = 22050
MOST_WORDS = 180


def _hertz(word):
    return 200 + 20 * word


def _second(word):
    """A word is half a second of its own tone, in the middle of a second."""
    length = RATE // 2
    fade = np.minimum(1, np.minimum(np.arange(length), np.arange(length)[::-1]) / 1000)
    sound = 0.4 * fade * np.sin(2 * np.pi * _hertz(word) * np.arange(length) / RATE)
    return np.pad(sound, (length // 2, RATE - length - length // 2))


def record(path, *channels):
    """Write a file with these words in each channel."""
    samples = [np.concatenate([_second(word) for word in words]) for words in channels]
    return write(path, np.stack(samples, axis=1), RATE)


def words_in(path):
    """The words that a mono file holds."""
    samples, rate = soundfile.read(path)
    spectrum = np.abs(np.fft.rfft(samples, 8 * rate))
    levels = spectrum[[8 * _hertz(word) for word in range(MOST_WORDS)]]
    return frozenset(np.flatnonzero(levels > levels.max() / 3).tolist())
