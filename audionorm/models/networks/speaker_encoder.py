"""A speaker model such as CAM++: it takes Kaldi's filterbanks, and gives a vector for the voice."""

from collections.abc import Iterable

import kaldi_native_fbank
import numpy as np

from audionorm.audio import Samples
from audionorm.models.model import MODEL_RATE
from audionorm.models.networks.onnx_network import OnnxNetwork, on_all_cores
from audionorm.models.voices.grouping import Embedding, unit

_MEL_BANDS = 80
_SHORTEST = MODEL_RATE // 2
"""A shorter sound is repeated up to this length."""


class SpeakerEncoder:
    def __init__(self, path: str) -> None:
        self._network = OnnxNetwork(path)
        self._options = kaldi_native_fbank.FbankOptions()
        self._options.frame_opts.dither = 0
        self._options.mel_opts.num_bins = _MEL_BANDS
        self._embed(np.sin(np.arange(MODEL_RATE, dtype=np.float32)))  # Another kind of model fails.

    def embed(self, audio: Iterable[Samples]) -> list[Embedding]:
        return list(on_all_cores(self._embed, audio))

    def _embed(self, samples: Samples) -> Embedding:
        samples = np.resize(samples, max(len(samples), _SHORTEST))
        filterbank = kaldi_native_fbank.OnlineFbank(self._options)
        filterbank.accept_waveform(MODEL_RATE, samples * (0.5 / max(1e-6, np.abs(samples).max())))
        filterbank.input_finished()
        frames = np.array([filterbank.get_frame(i) for i in range(filterbank.num_frames_ready)])
        [embeddings, *_] = self._network((frames - frames.mean(axis=0))[None])
        return unit(embeddings.reshape(-1))
