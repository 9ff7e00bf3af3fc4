"""Levels, gain and quantizing to 16 bits."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from audionorm.dsp.arrays import FULL_SCALE, Samples

FLOOR_DB = -120.0
_ROUNDER = np.float32(384)
"""Around 384, float32 counts in steps of 1/32768: adding it leaves the sample in the low 16 bits."""


def decibels(amplitude: float) -> float:
    """An amplitude in dB of full scale, and no lower than FLOOR_DB."""
    return max(20 * math.log10(amplitude), FLOOR_DB) if amplitude > 0 else FLOOR_DB


def extremes(blocks: Iterable[Samples]) -> tuple[float, float]:
    """The lowest and the highest sample."""
    low, high = math.inf, -math.inf
    for block in blocks:
        low, high = min(low, block.item(block.argmin())), max(high, block.item(block.argmax()))
    return low, high


def safe_gain_db(wanted_db: float, low: float, high: float) -> float:
    """`wanted_db` in steps of 0.001 dB, or as much of it as keeps `low` to `high` in 16 bits."""
    gain_db = round(wanted_db, 3) + 0.0
    scale = float(_scale(gain_db))
    slack = 0.5 if gain_db == 0 else 0.25  # Other gains round in float32 before they are cut.
    if low * scale >= -FULL_SCALE - slack and high * scale < FULL_SCALE - 1 + slack:
        return gain_db
    room_db = 20 * math.log10((FULL_SCALE - 1) / FULL_SCALE / max(high, -low))
    return math.floor(room_db * 1000) / 1000


def _scale(gain_db: float) -> np.float32:
    return np.float32(FULL_SCALE * 10 ** (gain_db / 20))


def quantize(samples: Samples, gain_db: float) -> NDArray[np.int16]:
    """Apply a gain from `safe_gain_db`, and round half to even, with no dither."""
    if gain_db:
        samples = samples * (_scale(gain_db) / FULL_SCALE)
    return (samples + _ROUNDER).view(np.int32).astype("<i2")


def quantized_peak(peak: float, gain_db: float) -> int:
    """The magnitude that `quantize` gives a sample of this magnitude."""
    return round(float(peak * _scale(gain_db)))


def frame_power(blocks: Iterable[Samples], frame: int) -> NDArray[np.float64]:
    """The variance of each frame. Every block but the last holds whole frames."""
    powers = [np.empty(0)]
    for block in blocks:
        whole = len(block) // frame * frame
        powers.append(block[:whole].reshape(-1, frame).var(axis=1).astype(np.float64))
        if whole < len(block):
            powers.append(np.array([block[whole:].var()], np.float64))
    return np.concatenate(powers)
