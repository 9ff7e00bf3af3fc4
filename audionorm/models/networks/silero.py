"""Silero's voice activity detector."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from audionorm.audio import Recording, Samples, true_runs
from audionorm.core.lengths import ceil_div
from audionorm.core.progress import heartbeat
from audionorm.models.model import MODEL_RATE
from audionorm.models.networks.onnx_network import OnnxNetwork, file_in_package

_FRAME = 512
_HISTORY = 64
"""With each frame, the network takes so many samples of the one before."""

_STATE_SIZE = 128
_FRAME_MS = 1000 * _FRAME // MODEL_RATE
_PADDING_FRAMES = 8
"""Silence before the audio. Without it, the detector misses some clips of one word."""

_BLOCK = 480 * _FRAME
_CONTEXT = 32 * _FRAME
_BLOCKS_IN_A_BATCH = 16
_IS_VOICE = 0.5
_MAY_BE_VOICE = 0.25


class Silero:
    """It comes with its package, and is too small to gain from a GPU."""

    def __init__(self) -> None:
        self._network = OnnxNetwork(file_in_package("silero_vad", "data", "silero_vad.onnx"))

    def speech_shares(self, audio: Sequence[Samples]) -> list[float]:
        """For each array, the share of its frames that hold a voice."""
        return [float(np.mean(row > _IS_VOICE)) for row in self._voice_probabilities(audio)]

    def find_speech(self, recording: Recording) -> tuple[tuple[int, int], ...]:
        """The start and the end of each stretch of speech, in milliseconds."""
        probabilities = self._probabilities_in(recording)
        return tuple(
            (first * _FRAME_MS, stop * _FRAME_MS)
            for first, stop in true_runs(probabilities > _MAY_BE_VOICE)
            if probabilities[first:stop].max() > _IS_VOICE
        )

    def find_clear_speech(self, recording: Recording) -> list[tuple[int, int]]:
        """Likewise, without faint starts and ends. Shorter pauses show."""
        runs = true_runs(self._probabilities_in(recording) > _IS_VOICE)
        return [(first * _FRAME_MS, stop * _FRAME_MS) for first, stop in runs]

    def _probabilities_in(self, recording: Recording) -> NDArray[np.float32]:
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
        return np.concatenate(parts)

    def _voice_probabilities(self, audio: Sequence[Samples]) -> Iterator[NDArray[np.float32]]:
        """For each array, the probability of a voice in each of its frames."""
        frames = ceil_div(max(map(len, audio)), _FRAME) + _PADDING_FRAMES
        padding = _HISTORY + _PADDING_FRAMES * _FRAME
        padded = np.zeros((len(audio), _HISTORY + frames * _FRAME), np.float32)
        for row, samples in zip(padded, audio, strict=True):
            gain = 0.5 / max(1e-4, np.abs(samples).max())
            row[padding : padding + len(samples)] = samples * gain
        state = np.zeros((2, len(audio), _STATE_SIZE), np.float32)
        columns = []
        for start in range(0, frames * _FRAME, _FRAME):
            frame = padded[:, start : start + _HISTORY + _FRAME]
            column, state = self._network(frame, state, np.array(MODEL_RATE, np.int64))
            columns.append(column)
        for row, samples in zip(np.hstack(columns), audio, strict=True):
            yield row[_PADDING_FRAMES : _PADDING_FRAMES + ceil_div(len(samples), _FRAME)]
