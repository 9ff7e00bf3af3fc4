"""Greedy decoding with a Whisper model, which also says where each word is spoken.

`generate` is not used: it encodes the audio again to detect a language, keeps finished rows in a
batch, and gives no probability of silence without timestamps.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from audionorm.audio import Samples
from audionorm.core.languages import whisper_code
from audionorm.core.texts import starts_a_word
from audionorm.models.model import MODEL_RATE
from audionorm.models.networks.int8 import use_int8
from audionorm.models.networks.runtime import PlacedModule, places_for, require_finite
from audionorm.models.networks.whisper_layers import Decoder, encode
from audionorm.models.whisper_languages import example_text, likeliest_language
from audionorm.models.windows import FRAME, Hearing, OnWindow, Window, Word

_TOKENS_PER_SECOND = 45
"""Georgian and Gujarati need 33. A text that goes on past this has fallen into a loop."""

_SPARE_TOKENS = 12
_MOST_PROMPT_TOKENS = 120
_LOOP_TOKENS = 48

_CPU_BATCH = 5
"""Each row takes 100 MB with whisper-small, and more rows save a CPU little time."""

_GPU_BATCH = 32


@dataclass
class _Hypothesis:
    """The text of one window, while it is decoded. The lists have an item for each token."""

    most_tokens: int
    no_speech: float
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    attention: list[Samples] = field(default_factory=list)
    has_ended: bool = False

    def loops(self) -> bool:
        tail = self.tokens[-_LOOP_TOKENS:]
        periods = range(1, _LOOP_TOKENS // 4 + 1)
        return len(tail) == _LOOP_TOKENS and any(tail[step:] == tail[:-step] for step in periods)


class WhisperNetwork:
    def __init__(self, checkpoint: str, device: str) -> None:
        library: Any = transformers
        processor = library.WhisperProcessor.from_pretrained(checkpoint)
        self._extractor = processor.feature_extractor
        self._tokenizer = processor.tokenizer
        model_type = library.WhisperForConditionalGeneration
        self._placed = PlacedModule(
            checkpoint,
            places_for(device, takes_half=True),
            load=partial(model_type.from_pretrained, checkpoint, dtype=torch.float32),
            probe=self._probe,
            for_cpu=use_int8,
        )
        self._config = self._placed.module.config
        self._options = self._placed.module.generation_config
        if not hasattr(self._options, "no_timestamps_token_id"):
            raise ValueError("it has no generation_config.json, or an old one.")
        language_tags = getattr(self._options, "lang_to_id", None) or {}
        self._language_tokens: dict[str, int] = {
            tag.removeprefix("<|").removesuffix("|>"): token for tag, token in language_tags.items()
        }
        self._end_token = self._tokenizer.eos_token_id
        special_tokens = range(self._end_token + 1, self._config.vocab_size)
        self._suppressed_tokens = [*(self._options.suppress_tokens or ()), *special_tokens]
        self._numeral_tokens = [
            token
            for text, token in self._tokenizer.get_vocab().items()
            if token < self._end_token and re.search("[0-9%$]", text)
        ]

    def knows(self, language: str) -> bool:
        return whisper_code(language) in (self._language_tokens or ("en",))

    def hear(
        self, windows: Sequence[Window], on_window: OnWindow, *, spell_numbers: bool, prompt: str
    ) -> list[Hearing]:
        """What is said in each window. A language that is None, or that it lacks, is detected."""
        suppressed = list(self._suppressed_tokens)
        if spell_numbers:
            suppressed += self._numeral_tokens
        hear_batch = partial(
            self._hear_batch, suppressed=suppressed, prompt=prompt, on_window=on_window
        )
        return self._placed.map(hear_batch, windows, _GPU_BATCH, _CPU_BATCH)

    def _probe(self, model: Any, samples: Samples) -> torch.Tensor:
        features = self._features(samples)[..., : 2 * len(samples) // FRAME]
        decoder = Decoder(model, encode(model, features))
        return decoder.step([[model.config.decoder_start_token_id]])[0].log_softmax(-1)

    def _features(self, samples: Samples) -> torch.Tensor:
        inputs = self._extractor(samples, sampling_rate=MODEL_RATE, return_tensors="pt")
        features: torch.Tensor = inputs.input_features
        return features

    def _hear_batch(
        self, windows: Sequence[Window], suppressed: list[int], prompt: str, on_window: OnWindow
    ) -> list[Hearing]:
        encoded, languages = [], []
        for window in windows:  # One window fills any device.
            encoded.append(encode(self._placed.module, self._features(window.samples)))
            languages.append(self._language(window, encoded[-1]))
            on_window(window)
        hearings = [Hearing()] * len(windows)
        for language in dict.fromkeys(filter(None, languages)):
            rows = [row for row in range(len(windows)) if languages[row] == language]
            states = torch.cat([encoded[row] for row in rows])
            lengths = [len(windows[row].samples) for row in rows]
            hypotheses = self._decode(states, lengths, language, suppressed, prompt)
            for row, hypothesis in zip(rows, hypotheses, strict=True):
                words = self._words(hypothesis) if hypothesis.has_ended else None
                hearings[row] = Hearing(language, hypothesis.no_speech, words)
        return hearings

    def _language(self, window: Window, encoded: torch.Tensor) -> str | None:
        """The window's language, or else the one that all of its inputs have. None if they differ."""
        if window.language and self.knows(window.language):
            return window.language
        if not self._language_tokens:
            return "en"
        decoder = Decoder(self._placed.module, encoded)
        parts = [slice(start // FRAME, end // FRAME + 1) for start, end in window.spans]
        detected = set()
        for frames in parts if len(parts) > 1 else [slice(None)]:
            decoder.forget_tokens()
            logits, _ = decoder.step([[self._options.decoder_start_token_id]], frames)
            scores = logits[0, list(self._language_tokens.values())].tolist()
            detected.add(likeliest_language(dict(zip(self._language_tokens, scores, strict=True))))
        return detected.pop() if len(detected) == 1 else None

    def _decode(
        self,
        encoded: torch.Tensor,
        lengths: list[int],
        language: str,
        suppressed: list[int],
        prompt: str,
    ) -> list[_Hypothesis]:
        """Decode each window once, to its end. One that has ended leaves the batch."""
        decoder = Decoder(self._placed.module, encoded, self._alignment_heads())
        opening, task = self._opening(language, prompt), self._task(language)
        logits, _ = decoder.step([opening] * len(lengths))
        no_speech = logits.softmax(-1)[:, self._options.no_timestamps_token_id - 1].tolist()
        for token in task:
            logits, attention = decoder.step([[token]] * len(lengths))
        logits[:, self._options.begin_suppress_tokens or []] = -math.inf
        room = self._config.max_target_positions - len(opening) - len(task) - 1
        hypotheses = [
            _Hypothesis(min(room, _SPARE_TOKENS + _TOKENS_PER_SECOND * length // MODEL_RATE), share)
            for length, share in zip(lengths, no_speech, strict=True)
        ]
        mask = torch.tensor(suppressed, device=encoded.device)
        active = hypotheses
        while True:
            logits[:, mask] = -math.inf
            rows = self._extend(active, logits, attention)
            if not rows:
                return hypotheses
            if len(rows) < len(active):
                active = [active[row] for row in decoder.keep_rows(rows)]
            logits, attention = decoder.step([hypothesis.tokens[-1:] for hypothesis in active])

    def _extend(
        self, hypotheses: list[_Hypothesis], logits: torch.Tensor, attention: torch.Tensor
    ) -> list[int]:
        """Give each hypothesis its likeliest token. Returns the rows that go on."""
        best = logits.log_softmax(-1).max(-1)
        require_finite(best.values)
        tokens, scores, paid = best.indices.tolist(), best.values.tolist(), attention.cpu().numpy()
        rows = []
        for row, hypothesis in enumerate(hypotheses):
            if tokens[row] == self._end_token:
                hypothesis.has_ended = True
            elif len(hypothesis.tokens) < hypothesis.most_tokens and not hypothesis.loops():
                hypothesis.tokens.append(tokens[row])
                hypothesis.log_probabilities.append(scores[row])
                hypothesis.attention.append(paid[row])
                rows.append(row)
        return rows

    def _alignment_heads(self) -> list[list[int]]:
        """Those that the checkpoint names, or else all heads of the last half of its layers."""
        layers, heads = self._config.decoder_layers, self._config.decoder_attention_heads
        named = getattr(self._options, "alignment_heads", None) or []
        if named and all(layer < layers for layer, _ in named):
            return named
        return [[layer, head] for layer in range(layers // 2, layers) for head in range(heads)]

    def _opening(self, language: str, prompt: str) -> list[int]:
        """The start token, after any text that the model is to take for what was said before."""
        start_token = self._options.decoder_start_token_id
        text = f"{example_text(language)} {prompt}".strip()
        if not text:
            return [start_token]
        tokens = self._tokenizer.encode(f" {text}", add_special_tokens=False)
        words = [token for token in tokens if token < self._end_token][:_MOST_PROMPT_TOKENS]
        return [self._tokenizer.convert_tokens_to_ids("<|startofprev|>"), *words, start_token]

    def _task(self, language: str) -> list[int]:
        no_timestamps = self._options.no_timestamps_token_id
        if not self._language_tokens:
            return [no_timestamps]
        transcribe = self._options.task_to_id["transcribe"]
        return [self._language_tokens[whisper_code(language)], transcribe, no_timestamps]

    def _words(self, hypothesis: _Hypothesis) -> list[Word]:
        """A word has its punctuation, but is heard where its letters are."""
        words: list[Word] = []
        first = 0
        for stop in range(1, len(hypothesis.tokens) + 1):
            piece = self._tokenizer.decode(hypothesis.tokens[first:stop])
            if piece.endswith("\ufffd") and stop < len(hypothesis.tokens):
                continue  # A token can end inside a character.
            if not words or starts_a_word(words[-1].text, piece):
                words.append(Word("", [], np.zeros_like(hypothesis.attention[0])))
            text, scores, attention = words[-1]
            if re.search(r"\w", piece):
                attention = attention + np.sum(hypothesis.attention[first:stop], axis=0)
            words[-1] = Word(
                text + piece, scores + hypothesis.log_probabilities[first:stop], attention
            )
            first = stop
        return words
