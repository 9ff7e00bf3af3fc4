"""pyannote's segmentation model: where there are voices, and where one is not alone.

It hears ten seconds at a time, and numbers up to three voices in them. The numbers of two windows
have nothing to do with each other. https://huggingface.co/pyannote/segmentation-3.0
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from audionorm.audio import Recording, Samples
from audionorm.models.networks.onnx_network import OnnxNetwork, on_all_cores
from audionorm.models.voices.activity import WINDOW, SpeakerActivity

_SHORTEST_WINDOW = 8000


class Pyannote:
    def __init__(self, path: str) -> None:
        self._network = OnnxNetwork(path)

    def speaker_activity(self, recording: Recording, starts: Iterable[int]) -> SpeakerActivity:
        """A short recording gets a short window.

        The network normalizes its features over the whole window. It hears a second voice in speech
        that is followed by many seconds of zeros.
        """
        length = max(_SHORTEST_WINDOW, min(WINDOW, len(recording)))
        parts = (recording.read(start, start + length) for start in starts)
        windows = (np.pad(part, (0, length - len(part))) for part in parts)
        return SpeakerActivity(on_all_cores(self._probabilities, windows), len(recording))

    def _probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """For each frame: no voice, each of three voices alone, and each of their three pairs."""
        window = samples * (0.5 / max(1e-4, np.abs(samples).max()))
        [log_probabilities] = self._network(window[None, None].astype(np.float32))
        return np.asarray(np.exp(log_probabilities[0]))
