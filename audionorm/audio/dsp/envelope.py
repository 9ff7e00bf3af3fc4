"""The coarse shape of a sound's loudness over time, by which its copies are cheaply narrowed down.

The shape is taken around the sound's centre of energy, in steps of its spread. So gain does not
change it, and neither does the silence that an encoder adds at the ends.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Block

BINS = 32
_FRAMES_A_SECOND = 250
_EDGES = np.linspace(-2, 2, BINS + 1)
"""In standard deviations of the energy's time."""


Envelope = NDArray[np.uint8]
"""The amplitude in BINS equal steps, with the largest at 255."""


def envelope(blocks: Iterable[Block], rate: int) -> Envelope:
    """The envelope of all channels. That of silence is all zeros."""
    frame = max(1, rate // _FRAMES_A_SECOND)
    parts = [np.empty(0, np.float32)]
    pending = np.empty(0, np.float32)
    for block in blocks:
        samples = np.concatenate((pending, block.ravel()), dtype=np.float32)
        width = frame * block.shape[1]
        whole = len(samples) // width * width
        frames, pending = samples[:whole].reshape(-1, width), samples[whole:]
        parts.append(np.einsum("ij,ij->i", frames, frames))
    energy = np.concatenate(parts, dtype=np.float64)
    total = energy.sum()
    if not 0 < total < np.inf:
        return np.zeros(BINS, np.uint8)
    ends = np.arange(1.0, len(energy) + 1)
    centre = energy @ ends / total
    spread = max(1.0, (energy @ (ends - centre) ** 2 / total) ** 0.5)
    passed = np.interp(centre + spread * _EDGES, ends, energy.cumsum(), left=0)
    amplitude = np.sqrt(np.maximum(passed[1:] - passed[:-1], 0))
    shape: Envelope = (amplitude * (255 / amplitude.max())).astype(np.uint8)
    return shape
