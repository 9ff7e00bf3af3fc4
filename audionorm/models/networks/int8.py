"""Linear layers in 8 bits, which make Whisper faster and smaller on a CPU."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import torch

from audionorm.workers import usable_cores

_STEPS = 63
"""On each side of zero. With more, sums overflow on x86 processors that lack VNNI."""


class Int8Linear(torch.nn.Module):
    """Each row has its own scale. torch's layer has one for all, so a text would vary with its batch."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        scales = weight.abs().amax(1).clamp_min(1e-8).double() / 127
        zeros = torch.zeros(len(scales), dtype=torch.int64)
        self._weight = torch.ops.quantized.linear_prepack(
            torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8), None
        )
        self._bias = torch.zeros(len(scales)) if layer.bias is None else layer.bias.detach().clone()
        self(weight[:1])  # Some builds can pack the weights, but not use them.

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        highs, lows = rows.amax(1, keepdim=True), rows.amin(1, keepdim=True)
        scales = torch.maximum(highs, -lows).clamp_min_(1e-8)
        products = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            rows / scales, 1 / _STEPS, _STEPS + 1, self._weight
        )
        outputs = torch.addcmul(self._bias, products, scales, out=products)
        return outputs.reshape(*inputs.shape[:-1], -1)


def use_int8(model: torch.nn.Module) -> None:
    """Replace a model's linear layers. Builds of torch that have no such kernels keep theirs."""
    places = [
        (parent, name)
        for parent in model.modules()
        for name, child in parent.named_children()
        if isinstance(child, torch.nn.Linear)
    ]

    def replace_layer(place: tuple[torch.nn.Module, str]) -> None:
        with suppress(AttributeError, RuntimeError), torch.no_grad():
            setattr(*place, Int8Linear(getattr(*place)))

    with (
        warnings.catch_warnings(action="ignore"),
        ThreadPoolExecutor(min(8, usable_cores())) as pool,
    ):
        list(pool.map(replace_layer, places))  # Packing a layer takes one core.
    for parameter in model.parameters():  # One that is left would keep the whole file mapped.
        parameter.data = parameter.data.clone()
