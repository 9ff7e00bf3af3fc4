"""The share of a clip that holds a voice, by Silero's detector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from silero_vad import load_silero_vad

from audionorm.dsp.arrays import Samples
from audionorm.speech.questions import Answer, Question

_RATE, _FRAME = 16000, 512
_PADDING = 8
"""Frames of silence on each side. Without them, it misses some clips of one word."""


class ActivityModel:
    """It comes with its package, and is too small to gain from a GPU."""

    def __init__(self, name: str, device: torch.device) -> None:
        self._model: Any = load_silero_vad()

    def __call__(self, questions: Sequence[Question], audio: Sequence[Samples]) -> list[Answer]:
        padded = np.zeros((len(audio), max(map(len, audio)) + 2 * _PADDING * _FRAME), np.float32)
        for row, samples in zip(padded, audio, strict=True):
            row[_PADDING * _FRAME :][: len(samples)] = samples * (
                0.5 / max(1e-4, np.abs(samples).max())
            )
        chances = self._model.audio_forward(torch.from_numpy(padded), _RATE).numpy()
        return [
            Answer(
                speech_share=round(
                    float(np.mean(row[_PADDING:][: -(-len(samples) // _FRAME)] > 0.5)), 3
                )
            )
            for row, samples in zip(chances, audio, strict=True)
        ]
