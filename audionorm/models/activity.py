"""Where audio holds a voice, by Silero's detector."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from silero_vad import load_silero_vad

from audionorm.audio import Samples
from audionorm.core.progress import heartbeat
from audionorm.models.questions import MODEL_RATE, Answer, Question
from audionorm.models.recording import Recording

_FRAME, _FRAME_MS = 512, 32
_PADDING = 8
"""Frames of silence on each side. Without them, it misses some clips of one word."""

_BLOCK, _CONTEXT, _BLOCKS_IN_A_BATCH = 480 * _FRAME, 32 * _FRAME, 16
_IS_VOICE, _MAY_BE_VOICE = 0.5, 0.25


class ActivityModel:
    """It comes with its package, and is too small to gain from a GPU."""

    def __init__(self, name: str, device: torch.device) -> None:
        self._model: Any = load_silero_vad(onnx=True)  # torch 2.16 cannot load its TorchScript.

    def __call__(self, questions: Sequence[Question], audio: Sequence[Samples]) -> list[Answer]:
        shares = (float(np.mean(chances > _IS_VOICE)) for chances in self._chances(audio))
        return [Answer(speech_share=round(share, 3)) for share in shares]

    def _chances(self, audio: Sequence[Samples]) -> Iterator[NDArray[np.float32]]:
        """For each array, the probability of a voice in each of its frames."""
        padded = np.zeros((len(audio), max(map(len, audio)) + 2 * _PADDING * _FRAME), np.float32)
        for row, samples in zip(padded, audio, strict=True):
            gain = 0.5 / max(1e-4, np.abs(samples).max())
            row[_PADDING * _FRAME :][: len(samples)] = samples * gain
        chances = self._model.audio_forward(torch.from_numpy(padded), MODEL_RATE).numpy()
        for row, samples in zip(chances, audio, strict=True):
            yield row[_PADDING:][: -(-len(samples) // _FRAME)]

    def speech_in(self, recording: Recording) -> list[tuple[int, int]]:
        """The start and the end of each stretch of speech, in milliseconds."""
        starts, parts = range(0, len(recording), _BLOCK), []
        for at in range(0, len(starts), _BLOCKS_IN_A_BATCH):
            batch = starts[at : at + _BLOCKS_IN_A_BATCH]
            audio = [recording.read(a - _CONTEXT, a + _BLOCK + _CONTEXT) for a in batch]
            for start, chances in zip(batch, self._chances(audio), strict=True):
                parts.append(chances[min(start, _CONTEXT) // _FRAME :][: _BLOCK // _FRAME])
            heartbeat()
        chances = np.concatenate(parts)
        edges = np.flatnonzero(np.diff(chances > _MAY_BE_VOICE, prepend=False, append=False))
        return [
            (first * _FRAME_MS, stop * _FRAME_MS)
            for first, stop in edges.reshape(-1, 2).tolist()
            if chances[first:stop].max() > _IS_VOICE
        ]
