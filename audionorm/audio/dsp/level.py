"""Levels, gain and quantizing."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import FULL_SCALE, FULL_SCALE_24, Samples

FLOOR_DB = -120.0
_ROUNDER = np.float32(384)
"""Around 384, float32 counts in steps of 1/32768: adding it leaves the sample in the low 16 bits."""


def decibels(amplitude: float) -> float:
    """An amplitude in dB of full scale, and no lower than FLOOR_DB."""
    return max(20 * math.log10(amplitude), FLOOR_DB) if amplitude > 0 else FLOOR_DB


def round_db(level_db: float, digits: int) -> float:
    """Like `round`, but the result is never -0.0, which a manifest would show."""
    return round(level_db, digits) + 0.0


def extremes(blocks: Iterable[Samples]) -> tuple[float, float]:
    """The lowest and the highest sample."""
    low, high = math.inf, -math.inf
    for block in blocks:
        low = min(low, block.item(block.argmin()))
        high = max(high, block.item(block.argmax()))
    return low, high


def safe_gain_db(wanted_db: float, low: float, high: float, full_scale: int = FULL_SCALE) -> float:
    """`wanted_db` in steps of 0.001 dB, or as much of it as keeps `low` to `high` in full scale."""
    gain_db = round_db(wanted_db, 3)
    scale = float(_scale(gain_db, full_scale))
    slack = 0.5 if gain_db == 0 else 0.25  # Other gains round in float32 before they are cut.
    if low * scale >= -full_scale - slack and high * scale < full_scale - 1 + slack:
        return gain_db
    headroom_db = 20 * math.log10((full_scale - 1) / full_scale / max(high, -low))
    return math.floor(headroom_db * 1000) / 1000


def _scale(gain_db: float, full_scale: int = FULL_SCALE) -> np.float32:
    """The factor that applies a gain, and turns full scale at 1 into integer steps."""
    return np.float32(full_scale * 10 ** (gain_db / 20))


def quantize(samples: Samples, gain_db: float) -> NDArray[np.int16]:
    """Apply a gain from `safe_gain_db`, and round half to even, with no dither."""
    if gain_db:
        samples = samples * (_scale(gain_db) / FULL_SCALE)
    return (samples + _ROUNDER).view(np.int32).astype("<i2")


def quantize_24(samples: Samples, gain_db: float) -> NDArray[np.int32]:
    """The same for 24 bits. The scale is a float32, so a peak can round one step past the top."""
    steps = np.rint(np.multiply(samples, _scale(gain_db, FULL_SCALE_24), dtype=np.float64))
    return steps.clip(-FULL_SCALE_24, FULL_SCALE_24 - 1).astype("<i4")


def quantized_peak(peak: float, gain_db: float, full_scale: int = FULL_SCALE) -> int:
    """The magnitude that quantizing gives a sample of this magnitude."""
    return round(float(peak * _scale(gain_db, full_scale)))


def frame_power(blocks: Iterable[Samples], frame: int) -> NDArray[np.float64]:
    """Each frame's variance, averaged over channels. Every block but the last holds whole frames."""
    powers = [np.empty(0)]
    for block in blocks:
        whole = len(block) // frame * frame
        powers.append(block[:whole].reshape(-1, frame, *block.shape[1:]).var(axis=1))
        if whole < len(block):
            powers.append(block[whole:].var(axis=0, keepdims=True))
    return np.concatenate([power if power.ndim == 1 else power.mean(axis=1) for power in powers])
