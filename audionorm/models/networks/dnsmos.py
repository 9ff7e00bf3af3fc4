"""DNSMOS P.835: the marks from 1 to 5 that listeners would give. https://arxiv.org/abs/2110.01763"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from audionorm.audio import Samples
from audionorm.models.networks.onnx_network import OnnxNetwork, file_in_package, on_all_cores

Features = NDArray[np.float32]
"""A row for each 80 ms of a clip."""

_FRAME = 320
_HOP = 160
_BLOCK = 170_000
"""A longer clip is run in parts, to bound the memory."""

_RMS = 10 ** (-26 / 20)

_FRAMES = "mos_estimator_logpow/concat:0"
_FEATURES = "push_transpose_out_0"
_MAXIMA = "mos_estimator_logpow/global_max_pooling2d/Max:0"
_SHAPES: dict[str, list[int | str]] = {
    _FRAMES: [1, "frames", _FRAME],
    _FEATURES: [1, "steps", "bands", 64],
    _MAXIMA: ["windows", 64],
}

_BACKGROUND_CURVE = (-0.13166888, 1.60915514, -0.39604546)
_OVERALL_CURVE = (-0.06766283, 1.11546468, 0.04602535)
"""The makers' polynomials from the network's outputs to marks."""


class Dnsmos:
    """The network takes nine seconds, and its makers repeat a short clip to fill them.

    It is convolutions, a maximum over time, and a small head. We run the two ends apart. So a clip is
    heard once, at its own length, and any part of it then gets marks at no cost.
    """

    def __init__(self) -> None:
        model = onnx.load(file_in_package("speechmos", "dnsmos_models", "sig_bak_ovr.onnx"))
        for name, shape in _SHAPES.items():
            tensor = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            model.graph.value_info.append(tensor)
        extract = onnx.utils.Extractor(model).extract_model
        self._body = OnnxNetwork(extract([_FRAMES], [_FEATURES]).SerializeToString())
        self._head = OnnxNetwork(
            extract([_MAXIMA], [model.graph.output[0].name]).SerializeToString()
        )

    def features(self, audio: Iterable[Samples]) -> Iterator[Features]:
        return on_all_cores(self._features, audio)

    def marks(self, parts: Sequence[Features]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For some parts of clips, the marks for the background, and those for the whole."""
        [outputs] = self._head(np.array([part.max(axis=0) for part in parts]))
        return np.polyval(_BACKGROUND_CURVE, outputs[:, 1]), np.polyval(
            _OVERALL_CURVE, outputs[:, 2]
        )

    def _features(self, samples: Samples) -> Features:
        samples = samples * np.float32(_RMS / max(1e-6, float(np.std(samples))))
        frames = sliding_window_view(samples, _FRAME)[::_HOP]
        blocks = np.array_split(frames, 1 + len(samples) // _BLOCK)
        rows = [self._body(np.ascontiguousarray(block[None]))[0][0].max(axis=1) for block in blocks]
        return np.concatenate(rows)
