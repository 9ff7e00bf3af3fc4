"""The best path of a text through the output of a CTC model (Graves et al., 2006), by Viterbi's method."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def forced_path(
    emissions: NDArray[np.float32], tokens: Sequence[int], blank: int
) -> list[int] | None:
    """The token or blank of each frame, or None if the frames are too few for the tokens."""
    states = np.full(2 * len(tokens) + 1, blank)
    states[1::2] = tokens
    # A path may pass over the blank between two tokens, unless they are the same.
    may_skip = np.flatnonzero((states[2:] != blank) & (states[2:] != states[:-2])) + 2
    scores = np.full(len(states), -np.inf)
    scores[:2] = emissions[0, states[:2]]
    steps = np.zeros((len(emissions), len(states)), np.int8)
    options = np.full((3, len(states)), -np.inf)
    for frame in range(1, len(emissions)):
        options[0], options[1, 1:], options[2, may_skip] = scores, scores[:-1], scores[may_skip - 2]
        steps[frame] = options.argmax(axis=0)
        scores = options.max(axis=0) + emissions[frame, states]
    state = len(states) - 1 - int(scores[::-1][:2].argmax())
    if scores[state] == -np.inf:
        return None
    path = []
    for frame in reversed(range(len(emissions))):
        path.append(int(states[state]))
        state -= int(steps[frame, state])
    return path[::-1]


def worst_gap(
    emissions: NDArray[np.float32], tokens: Sequence[int], blank: int, window: int
) -> float:
    """By how much the forced path falls short of the free one, over its worst `window` frames."""
    if (path := forced_path(emissions, tokens, blank)) is None:
        return math.inf
    losses = emissions.max(axis=1) - emissions[np.arange(len(path)), path]
    return float(np.convolve(losses, np.ones(window)).max())
