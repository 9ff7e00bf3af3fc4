"""Silero's voice activity detector."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from silero_vad import load_silero_vad

from audionorm.audio import Recording, Samples
from audionorm.core.lengths import ceil_div
from audionorm.core.progress import heartbeat
from audionorm.models.model import MODEL_RATE

_FRAME = 512
_FRAME_MS = 1000 * _FRAME // MODEL_RATE
_PADDING_FRAMES = 8
"""Silence on each side. Without it, the detector misses some clips of one word."""

_BLOCK = 480 * _FRAME
_CONTEXT = 32 * _FRAME
_BLOCKS_IN_A_BATCH = 16
_IS_VOICE = 0.5
_MAY_BE_VOICE = 0.25


class Silero:
    """It comes with its package, and is too small to gain from a GPU."""

    def __init__(self) -> None:
        self._model: Any = load_silero_vad(onnx=True)  # torch 2.16 cannot load its TorchScript.

    def speech_shares(self, audio: Sequence[Samples]) -> list[float]:
        """For each array, the share of its frames that hold a voice."""
        return [float(np.mean(row > _IS_VOICE)) for row in self._voice_probabilities(audio)]

    def find_speech(self, recording: Recording) -> tuple[tuple[int, int], ...]:
        """The start and the end of each stretch of speech, in milliseconds."""
        block_starts = range(0, len(recording), _BLOCK)
        parts = []
        for index in range(0, len(block_starts), _BLOCKS_IN_A_BATCH):
            starts = block_starts[index : index + _BLOCKS_IN_A_BATCH]
            audio = [
                recording.read(start - _CONTEXT, start + _BLOCK + _CONTEXT) for start in starts
            ]
            for start, row in zip(starts, self._voice_probabilities(audio), strict=True):
                context_frames = min(start, _CONTEXT) // _FRAME
                parts.append(row[context_frames : context_frames + _BLOCK // _FRAME])
            heartbeat()
        probabilities = np.concatenate(parts)
        edges = np.flatnonzero(np.diff(probabilities > _MAY_BE_VOICE, prepend=False, append=False))
        return tuple(
            (first * _FRAME_MS, stop * _FRAME_MS)
            for first, stop in edges.reshape(-1, 2).tolist()
            if probabilities[first:stop].max() > _IS_VOICE
        )

    def _voice_probabilities(self, audio: Sequence[Samples]) -> Iterator[NDArray[np.float32]]:
        """For each array, the probability of a voice in each of its frames."""
        padding = _PADDING_FRAMES * _FRAME
        padded = np.zeros((len(audio), max(map(len, audio)) + 2 * padding), np.float32)
        for row, samples in zip(padded, audio, strict=True):
            gain = 0.5 / max(1e-4, np.abs(samples).max())
            row[padding : padding + len(samples)] = samples * gain
        rows = self._model.audio_forward(torch.from_numpy(padded), MODEL_RATE).numpy()
        for row, samples in zip(rows, audio, strict=True):
            yield row[_PADDING_FRAMES : _PADDING_FRAMES + ceil_div(len(samples), _FRAME)]
