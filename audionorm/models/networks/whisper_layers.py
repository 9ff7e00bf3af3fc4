"""Run the layers of transformers' Whisper.

Its own `forward` takes only 30 s, and gives the attention of either no head or all. We need that of
a few heads at each step, since it shows where each word is spoken.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional


def encode(model: Any, features: torch.Tensor) -> torch.Tensor:
    """From (rows, mels, frames of 10 ms) to (rows, frames of 20 ms, width)."""
    encoder = model.model.encoder
    weight = encoder.conv1.weight
    states = functional.gelu(encoder.conv1(features.to(weight.device, weight.dtype)))
    states = functional.gelu(encoder.conv2(states)).mT.contiguous()
    states += encoder.embed_positions.weight[: states.shape[1]]
    for layer in encoder.layers:
        attention, inputs = layer.self_attn, layer.self_attn_layer_norm(states)
        queries = _by_head(attention, attention.q_proj(inputs))
        mixed = functional.scaled_dot_product_attention(
            queries, *_keys_and_values(attention, inputs)
        )
        states += attention.out_proj(_side_by_side(mixed))
        states += _feed_forward(layer, states)
    encoded: torch.Tensor = encoder.layer_norm(states)
    return encoded


class Decoder:
    """The decoder over some encoded windows, with the tokens that it has been given so far."""

    def __init__(
        self, model: Any, encoded: torch.Tensor, alignment_heads: Sequence[Sequence[int]] = ()
    ) -> None:
        """`alignment_heads` are the layer and the head of each whose attention follows the speech."""
        self._model = model
        self._layers = list(model.model.decoder.layers)
        self._device = encoded.device
        self._heads = [
            [head for layer, head in alignment_heads if layer == index]
            for index in range(len(self._layers))
        ]
        self._audio = []
        for layer in self._layers:
            keys, values = _keys_and_values(layer.encoder_attn, encoded)
            # A CPU reads the keys faster if their frames lie side by side.
            self._audio.append([keys.mT.contiguous().mT, values.contiguous()])
        self.forget_tokens()

    def forget_tokens(self) -> None:
        self._past = [[part[:, :, :0] for part in parts] for parts in self._audio]

    def step(
        self, tokens: list[list[int]], frames: slice = slice(None)
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Each row's logits for its next token, and the attention that it pays to each frame.

        Only `frames` are heard. More than one token may be given only at the first step.
        """
        decoder = self._model.model.decoder
        done = self._past[0][0].shape[2]
        states = decoder.embed_tokens(torch.tensor(tokens, device=self._device))
        states += decoder.embed_positions.weight[done : done + states.shape[1]]
        paid = torch.zeros((), device=self._device)
        for index, layer in enumerate(self._layers):
            states += self._attend_to_tokens(index, layer.self_attn_layer_norm(states))
            attention, inputs = layer.encoder_attn, layer.encoder_attn_layer_norm(states)
            queries = _by_head(attention, attention.q_proj(inputs)) * attention.scaling
            keys, values = (part[:, :, frames] for part in self._audio[index])
            weights = (queries @ keys.mT).softmax(-1)
            if heads := self._heads[index]:
                paid = paid + weights[:, heads, -1].sum(1).float()
            states += attention.out_proj(_side_by_side(weights @ values))
            states += _feed_forward(layer, states)
        return self._model.proj_out(decoder.layer_norm(states[:, -1])).float(), paid

    def _attend_to_tokens(self, index: int, inputs: torch.Tensor) -> torch.Tensor:
        attention = self._layers[index].self_attn
        pairs = zip(self._past[index], _keys_and_values(attention, inputs), strict=True)
        keys, values = self._past[index] = [torch.cat(pair, dim=2) for pair in pairs]
        queries = _by_head(attention, attention.q_proj(inputs))
        mixed = functional.scaled_dot_product_attention(
            queries, keys, values, is_causal=inputs.shape[1] > 1
        )
        outputs: torch.Tensor = attention.out_proj(_side_by_side(mixed))
        return outputs

    def keep_rows(self, rows: list[int]) -> list[int]:
        """Go on with some rows. The last move into the gaps, since a row takes 100 MB to copy.

        Returns their new order.
        """
        last_rows = iter([row for row in rows if row >= len(rows)])
        order = [row if row in rows else next(last_rows) for row in range(len(rows))]
        for parts in (*self._audio, *self._past):
            for index, part in enumerate(parts):
                for gap, row in enumerate(order):
                    if gap != row:
                        part[gap] = part[row]
                parts[index] = part[: len(rows)]
        return order


def _keys_and_values(attention: Any, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    keys = _by_head(attention, attention.k_proj(states))
    return keys, _by_head(attention, attention.v_proj(states))


def _by_head(attention: Any, states: torch.Tensor) -> torch.Tensor:
    """From (rows, positions, width) to (rows, heads, positions, width of a head)."""
    return states.view(*states.shape[:2], attention.num_heads, -1).transpose(1, 2)


def _side_by_side(heads: torch.Tensor) -> torch.Tensor:
    return heads.transpose(1, 2).flatten(2)


def _feed_forward(layer: Any, states: torch.Tensor) -> torch.Tensor:
    outputs: torch.Tensor = layer.fc2(
        layer.activation_fn(layer.fc1(layer.final_layer_norm(states)))
    )
    return outputs
