"""Greedy decoding with a Whisper model.

`generate` is not used: it encodes the audio again to detect a language, keeps finished rows in a
batch, and gives no probability of silence without timestamps.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from audionorm.audio import Samples
from audionorm.models.model import MODEL_RATE
from audionorm.models.networks.int8 import use_int8
from audionorm.models.networks.runtime import inferring, torch_device
from audionorm.models.recognizers import Transcript
from audionorm.workers import keep_freed_memory

_TOKENS_PER_SECOND = 16
_SPARE_TOKENS = 12
_MOST_TOKENS = 440

_CPU_BATCH = 4
"""Each row takes 100 MB with whisper-small, and more rows save a CPU little time."""

_GPU_ENCODER_BATCH = 64


@dataclass
class _Hypothesis:
    """The text of one clip, while it is decoded."""

    language: str
    most_tokens: int
    """A text that goes on past these has fallen into a loop."""

    tokens: list[int] = field(default_factory=list)
    log_probability: float = 0.0

    def extend(self, token: int, log_probability: float, end_token: int) -> bool:
        """Take the next token. Returns whether more follow."""
        if len(self.tokens) >= self.most_tokens:
            self.log_probability = -math.inf
            return False
        self.log_probability += log_probability
        if token == end_token:
            return False
        self.tokens.append(token)
        return True

    @property
    def confidence(self) -> float:
        """It is 0 for a text that never ends."""
        return math.exp(self.log_probability / (len(self.tokens) + 1))


class WhisperNetwork:
    @inferring()
    def __init__(self, checkpoint: str, device: str) -> None:
        library: Any = transformers
        self._device = torch_device(device)
        self._on_cpu = self._device.type == "cpu"
        self._dtype = torch.float16 if self._device.type == "cuda" else torch.float32
        model_type = library.WhisperForConditionalGeneration
        self._model = model_type.from_pretrained(checkpoint, dtype=self._dtype).to(self._device)
        if self._on_cpu:
            use_int8(self._model)
            keep_freed_memory(2**29)
            self._model.model.encoder.conv2.register_forward_hook(_frame_by_frame)
        processor = library.WhisperProcessor.from_pretrained(checkpoint)
        self._features = processor.feature_extractor
        self._tokenizer = processor.tokenizer
        self._options = self._model.generation_config
        if not hasattr(self._options, "no_timestamps_token_id"):
            raise ValueError("it has no generation_config.json, or an old one.")
        language_tags = getattr(self._options, "lang_to_id", None) or {}
        self._language_tokens: dict[str, int] = {
            tag.removeprefix("<|").removesuffix("|>"): token for tag, token in language_tags.items()
        }
        self._end_token = self._tokenizer.eos_token_id
        special_tokens = range(self._end_token + 1, self._model.config.vocab_size)
        self._suppressed_tokens = [*(self._options.suppress_tokens or ()), *special_tokens]
        self._numeral_tokens = [
            token
            for text, token in self._tokenizer.get_vocab().items()
            if token < self._end_token and re.search("[0-9%$]", text)
        ]

    @inferring()
    def transcribe(
        self, audio: Sequence[Samples], languages: Sequence[str | None], *, spell_numbers: bool
    ) -> list[Transcript]:
        """A transcript of each array. Where its language is None, that is detected."""
        suppressed = list(self._suppressed_tokens)
        if spell_numbers:
            suppressed += self._numeral_tokens
        size = _CPU_BATCH if self._on_cpu else len(audio)
        transcripts = []
        for start in range(0, len(audio), size):
            rows = slice(start, start + size)
            transcripts += self._transcribe_batch(audio[rows], languages[rows], suppressed)
        return transcripts

    def _transcribe_batch(
        self, audio: Sequence[Samples], languages: Sequence[str | None], suppressed: list[int]
    ) -> list[Transcript]:
        encoded = self._encode(audio)
        start_tokens = [[self._options.decoder_start_token_id]] * len(audio)
        logits, cache = self._step(start_tokens, encoded, None)
        no_speech_token = self._options.no_timestamps_token_id - 1
        no_speech = logits.softmax(-1)[:, no_speech_token].tolist()
        hypotheses = [
            _Hypothesis(self._language(language, row), _most_tokens(samples))
            for samples, language, row in zip(audio, languages, logits, strict=True)
        ]
        self._decode(hypotheses, encoded, cache, suppressed)
        return [
            Transcript(
                text=self._tokenizer.decode(hypothesis.tokens).strip(),
                language=hypothesis.language,
                confidence=round(hypothesis.confidence, 3),
                no_speech=round(probability, 3),
            )
            for hypothesis, probability in zip(hypotheses, no_speech, strict=True)
        ]

    def _encode(self, audio: Sequence[Samples]) -> torch.Tensor:
        inputs = self._features(list(audio), sampling_rate=MODEL_RATE, return_tensors="pt")
        features = inputs.input_features.to(self._device, self._dtype)
        # A CPU gains nothing from a batch here, and would need memory for it.
        parts = features.split(1 if self._on_cpu else _GPU_ENCODER_BATCH)
        return torch.cat([self._model.model.encoder(part).last_hidden_state for part in parts])

    def _step(
        self, tokens: list[list[int]], encoded: torch.Tensor, cache: Any
    ) -> tuple[torch.Tensor, Any]:
        """The logits of each row's next token, and the decoder's cache."""
        output = self._model.model.decoder(
            input_ids=torch.tensor(tokens, device=self._device),
            encoder_hidden_states=encoded,
            past_key_values=cache,
            use_cache=True,
        )
        return self._model.proj_out(output.last_hidden_state[:, -1]).float(), output.past_key_values

    def _language(self, given: str | None, logits: torch.Tensor) -> str:
        """The given language if the model has it, or else the one that it detects."""
        if not self._language_tokens:
            return "en"
        if given and given in self._language_tokens:
            return given
        likeliest = int(logits[list(self._language_tokens.values())].argmax())
        return list(self._language_tokens)[likeliest]

    def _prompt(self, language: str) -> list[int]:
        no_timestamps = self._options.no_timestamps_token_id
        if not self._language_tokens:
            return [no_timestamps]
        task = self._options.task_to_id["transcribe"]
        return [self._language_tokens[language], task, no_timestamps]

    def _decode(
        self,
        hypotheses: list[_Hypothesis],
        encoded: torch.Tensor,
        cache: Any,
        suppressed: list[int],
    ) -> None:
        """Extend each hypothesis to its end. One that has ended leaves the batch."""
        mask = torch.tensor(suppressed, device=self._device)
        prompts = [self._prompt(hypothesis.language) for hypothesis in hypotheses]
        logits, cache = self._step(prompts, encoded, cache)
        logits[:, self._options.begin_suppress_tokens or []] = -math.inf
        while True:
            logits[:, mask] = -math.inf
            best = logits.log_softmax(-1).max(-1)
            tokens = best.indices.tolist()
            scores = best.values.tolist()
            unfinished = []
            for row, hypothesis in enumerate(hypotheses):
                if hypothesis.extend(tokens[row], scores[row], self._end_token):
                    unfinished.append(row)
            if not unfinished:
                return
            if len(unfinished) < len(hypotheses):
                hypotheses = [hypotheses[row] for row in _keep_rows(cache, unfinished)]
                encoded = encoded[: len(hypotheses)]  # The cache holds all that is needed of it.
            last_tokens = [hypothesis.tokens[-1:] for hypothesis in hypotheses]
            logits, cache = self._step(last_tokens, encoded, cache)


def _most_tokens(samples: Samples) -> int:
    return min(_MOST_TOKENS, _SPARE_TOKENS + _TOKENS_PER_SECOND * len(samples) // MODEL_RATE)


def _frame_by_frame(_layer: object, _inputs: object, output: torch.Tensor) -> torch.Tensor:
    """The same values, with each frame's together in memory. Else every later layer transposes them."""
    return output.mT.contiguous().mT


def _keep_rows(cache: Any, rows: list[int]) -> list[int]:
    """Move the last rows into the gaps, since a cache takes 100 MB a row. Returns their new order."""
    last_rows = iter([row for row in rows if row >= len(rows)])
    order = [row if row in rows else next(last_rows) for row in range(len(rows))]
    for layer in (*cache.self_attention_cache.layers, *cache.cross_attention_cache.layers):
        for gap, row in enumerate(order):
            if gap != row:
                layer.keys[gap] = layer.keys[row]
                layer.values[gap] = layer.values[row]
        layer.keys = layer.keys[: len(rows)]
        layer.values = layer.values[: len(rows)]
    return order
