"""pyannote's segmentation model: where there are voices, and where one is not alone.

It hears ten seconds at a time, and numbers up to three voices in them. The numbers of two windows
have nothing to do with each other. https://huggingface.co/pyannote/segmentation-3.0
"""

import numpy as np
from numpy.typing import NDArray

from audionorm.audio import Recording, Samples
from audionorm.core.lengths import ceil_div
from audionorm.models.networks.onnx_network import OnnxNetwork, on_all_cores
from audionorm.models.voices.activity import FRAME, HOP_FRAMES, WINDOW_FRAMES, SpeakerActivity

_WINDOW = 160_000


class Pyannote:
    def __init__(self, path: str) -> None:
        self._network = OnnxNetwork(path)

    def speaker_activity(self, recording: Recording) -> SpeakerActivity:
        hop = HOP_FRAMES * FRAME
        starts = range(0, max(0, len(recording) - _WINDOW) + hop, hop)
        windows = (recording.read(start, start + _WINDOW) for start in starts)
        frames = max(ceil_div(len(recording), FRAME), HOP_FRAMES * len(starts) + WINDOW_FRAMES)
        return SpeakerActivity(on_all_cores(self._probabilities, windows), frames)

    def _probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """For each frame: no voice, each of three voices alone, and each of their three pairs."""
        window = np.zeros((1, 1, _WINDOW), np.float32)
        window[0, 0, : len(samples)] = samples * (0.5 / max(1e-4, np.abs(samples).max()))
        [log_probabilities] = self._network(window)
        return np.asarray(np.exp(log_probabilities[0]))
