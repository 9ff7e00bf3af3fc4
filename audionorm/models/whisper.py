"""Greedy decoding with a Whisper model.

`generate` is not used: it encodes the audio again to detect a language, keeps finished rows in a
batch, and gives no probability of silence without timestamps.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from audionorm.audio import Samples
from audionorm.models.int8 import use_int8
from audionorm.models.questions import MODEL_RATE, Answer, Question
from audionorm.workers import keep_freed_memory

_TOKENS_PER_SECOND, _SPARE_TOKENS, _MOST_TOKENS = 16, 12, 440
"""A text that goes on past these has fallen into a loop."""

_CPU_BATCH = 4
"""Each row takes 100 MB with whisper-small, and more rows save a CPU little time."""


class Whisper:
    def __init__(self, name: str, device: torch.device) -> None:
        library: Any = transformers
        dtype = torch.float16 if device.type == "cuda" else torch.float32
        self._model = library.WhisperForConditionalGeneration.from_pretrained(name, dtype=dtype).to(
            device
        )
        if device.type == "cpu":
            use_int8(self._model)
            keep_freed_memory(2**29)
            self._model.model.encoder.conv2.register_forward_hook(_frame_by_frame)
        processor = library.WhisperProcessor.from_pretrained(name)
        self._features, self._tokenizer = processor.feature_extractor, processor.tokenizer
        self._device, self._dtype = device, dtype
        self._options = options = self._model.generation_config
        if not hasattr(options, "no_timestamps_token_id"):
            raise ValueError("it has no generation_config.json, or an old one.")
        self._languages = {
            tag[2:-2]: at for tag, at in (getattr(options, "lang_to_id", None) or {}).items()
        }
        self._end = self._tokenizer.eos_token_id
        self._never = [
            *(options.suppress_tokens or ()),
            *range(self._end + 1, self._model.config.vocab_size),
        ]
        vocabulary = self._tokenizer.get_vocab().items()
        self._numerals = [
            at for token, at in vocabulary if at < self._end and re.search("[0-9%$]", token)
        ]

    def __call__(self, questions: Sequence[Question], audio: Sequence[Samples]) -> list[Answer]:
        size = _CPU_BATCH if self._device.type == "cpu" else len(audio)
        batches = (slice(at, at + size) for at in range(0, len(audio), size))
        return [found for rows in batches for found in self._hear(questions[rows], audio[rows])]

    def _hear(self, questions: Sequence[Question], audio: Sequence[Samples]) -> list[Answer]:
        features = self._features(
            list(audio), sampling_rate=MODEL_RATE, return_tensors="pt"
        ).input_features
        # A CPU gains nothing from a batch here, and would need memory for it.
        parts = features.to(self._device, self._dtype).split(
            1 if self._device.type == "cpu" else 64
        )
        encoded = torch.cat([self._model.model.encoder(part).last_hidden_state for part in parts])
        start = [[self._options.decoder_start_token_id]] * len(audio)
        logits, cache = self._step(start, encoded, None)
        no_speech = logits.softmax(-1)[:, self._options.no_timestamps_token_id - 1].tolist()
        languages = [
            self._language(each.language, row) for each, row in zip(questions, logits, strict=True)
        ]
        limits = [
            min(_MOST_TOKENS, _SPARE_TOKENS + _TOKENS_PER_SECOND * len(each) // MODEL_RATE)
            for each in audio
        ]
        banned = self._never + (self._numerals if questions[0].spell_numbers else [])
        decoded = self._decode(
            [self._prompt(code) for code in languages], encoded, cache, limits, banned
        )
        return [
            Answer(
                heard=self._tokenizer.decode(tokens).strip(), language=language,
                confidence=round(confidence, 3), no_speech=round(silence, 3),
            )
            for (tokens, confidence), language, silence in zip(decoded, languages, no_speech, strict=True)
        ]  # fmt: skip

    def _step(
        self, tokens: list[list[int]], encoded: torch.Tensor, cache: Any
    ) -> tuple[torch.Tensor, Any]:
        output = self._model.model.decoder(
            input_ids=torch.tensor(tokens, device=self._device), encoder_hidden_states=encoded,
            past_key_values=cache, use_cache=True,
        )  # fmt: skip
        return self._model.proj_out(output.last_hidden_state[:, -1]).float(), output.past_key_values

    def _language(self, given: str | None, logits: torch.Tensor) -> str:
        """The given language if the model has it, or else the one that it hears."""
        if not self._languages:
            return "en"
        if given and given in self._languages:
            return given
        return str(list(self._languages)[int(logits[list(self._languages.values())].argmax())])

    def _prompt(self, language: str) -> list[int]:
        task = (
            [self._languages[language], self._options.task_to_id["transcribe"]]
            if self._languages
            else []
        )
        return [*task, self._options.no_timestamps_token_id]

    def _decode(
        self,
        prompts: list[list[int]],
        encoded: torch.Tensor,
        cache: Any,
        limits: list[int],
        banned: list[int],
    ) -> list[tuple[list[int], float]]:
        """The tokens of each row, and their confidence. That is 0 for a row that never ends."""
        tokens, sums = [list[int]() for _ in prompts], [0.0] * len(prompts)
        rows, inputs, mask = (
            list(range(len(prompts))),
            prompts,
            torch.tensor(banned, device=self._device),
        )
        while rows:
            logits, cache = self._step(inputs, encoded, cache)
            logits[:, mask] = -math.inf
            if inputs is prompts:
                logits[:, self._options.begin_suppress_tokens or []] = -math.inf
            scores, best = (each.tolist() for each in logits.log_softmax(-1).max(-1))
            going = []
            for at, row in enumerate(rows):
                sums[row] += scores[at] if len(tokens[row]) < limits[row] else -math.inf
                if best[at] != self._end and len(tokens[row]) < limits[row]:
                    tokens[row].append(best[at])
                    going.append(at)
            if 0 < len(going) < len(rows):
                going = _keep_rows(cache, going)
                encoded = encoded[: len(going)]  # The cache holds all that is needed of it.
            rows, inputs = [rows[at] for at in going], [[best[at]] for at in going]
        return [
            (said, math.exp(total / (len(said) + 1)))
            for said, total in zip(tokens, sums, strict=True)
        ]


def _frame_by_frame(_layer: object, _inputs: object, output: torch.Tensor) -> torch.Tensor:
    """The same values, with each frame's together in memory. Else every later layer transposes them."""
    return output.mT.contiguous().mT


def _keep_rows(cache: Any, rows: list[int]) -> list[int]:
    """Move the last rows into the gaps, since a cache takes 100 MB a row. Returns their new order."""
    last = iter([row for row in rows if row >= len(rows)])
    order = [row if row in rows else next(last) for row in range(len(rows))]
    for layer in (*cache.self_attention_cache.layers, *cache.cross_attention_cache.layers):
        for gap, row in enumerate(order):
            if gap != row:
                layer.keys[gap], layer.values[gap] = layer.keys[row], layer.values[row]
        layer.keys, layer.values = layer.keys[: len(rows)], layer.values[: len(rows)]
    return order
