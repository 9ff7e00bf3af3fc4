"""The two kinds of array, and the conversion between them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Block = NDArray[Any]
"""Decoded audio: frames by channels, int16 or float32."""

Samples = NDArray[np.float32]
"""Audio with full scale at 1. Mono has one dimension, and anything else is frames by channels."""

FULL_SCALE = 2**15
FULL_SCALE_24 = 2**23


def scale_of(block: Block) -> float:
    """The factor that puts a block's full scale at 1."""
    return 1 / FULL_SCALE if block.dtype.kind == "i" else 1.0


def as_float(block: Block) -> Samples:
    """A float32 copy of the same shape, with full scale at 1."""
    return np.multiply(block, np.float32(scale_of(block)), dtype=np.float32)


def as_samples(block: Block) -> Samples:
    """Like `as_float`, but a mono block loses its second dimension."""
    return as_float(block if block.shape[1] > 1 else block[:, 0])


def concatenate(blocks: list[Block]) -> Block:
    """The blocks as one, in floats if their types differ. A single block is not copied."""
    if len(blocks) == 1:
        return blocks[0]
    if len({block.dtype for block in blocks}) > 1:
        blocks = [as_float(block) for block in blocks]
    return np.concatenate(blocks)


def total(samples: Samples) -> float:
    """The sum, in half the time of `sum`."""
    return float(np.einsum("i->", samples.ravel()))


def energy(samples: Samples) -> float:
    """The sum of squares. Unlike BLAS, einsum adds in one order whatever the thread count."""
    flat = samples.ravel()
    return float(np.einsum("i,i", flat, flat))


def channels_of(samples: Samples) -> list[Samples]:
    """Each channel as a contiguous array."""
    return [samples] if samples.ndim == 1 else list(np.ascontiguousarray(samples.T))


def true_runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the end of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
