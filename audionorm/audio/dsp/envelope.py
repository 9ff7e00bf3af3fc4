"""The coarse shape of a sound's loudness over time, by which its copies are cheaply narrowed down.

The shape is taken around the sound's centre of energy, in steps of its spread. So gain does not
change it, and neither does the silence that an encoder adds at the ends.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Block

BINS = 32
_LOW_RATE = 4000
_FRAME_STEPS = 16
_EDGES = np.linspace(-2, 2, BINS + 1)
"""In standard deviations of the energy's time."""


Envelope = NDArray[np.uint8]
"""The amplitude in BINS equal steps, with the largest at 255."""


def envelope(blocks: Iterable[Block], rate: int) -> Envelope:
    """The envelope of all channels, without the treble that a codec or a lower rate may take away."""
    step = max(1, round(rate / _LOW_RATE))
    parts = [np.empty(0, np.float32)]
    pending = np.empty(0, np.float32)
    for block in blocks:
        samples = np.concatenate((pending, block.ravel()), dtype=np.float32)
        width = step * block.shape[1]
        frames = max(0, len(samples) // width - 1) // _FRAME_STEPS
        if frames:
            steps = samples[: (frames * _FRAME_STEPS + 1) * width]
            # Each low sample is the sum of two steps under a triangle.
            rising = np.repeat(np.arange(0.5, step, dtype=np.float32), block.shape[1])
            halves = steps.reshape(-1, width) @ np.stack((rising, step - rising), axis=1)
            low = (halves[:-1, 0] + halves[1:, 1]).reshape(frames, _FRAME_STEPS)
            parts.append(np.einsum("ij,ij->i", low, low))
        pending = samples[frames * _FRAME_STEPS * width :]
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
