"""Hold a text against its audio, with a CTC model such as wav2vec2."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from audionorm.audio import Samples, worst_gap
from audionorm.models.questions import MODEL_RATE, Answer, Question
from audionorm.models.spoken_forms import spoken_forms

_FRAMES_IN_A_WINDOW = 25


class Aligner:
    def __init__(self, name: str, device: torch.device) -> None:
        library: Any = transformers
        self._model = library.AutoModelForCTC.from_pretrained(name).to(device)
        self._features = library.AutoFeatureExtractor.from_pretrained(name)
        self._tokenizer, self._device = library.AutoTokenizer.from_pretrained(name), device
        self._vocabulary = self._tokenizer.get_vocab()
        self._space = self._vocabulary.get(self._tokenizer.word_delimiter_token)

    def __call__(self, questions: Sequence[Question], audio: Sequence[Samples]) -> list[Answer]:
        """One clip at a time, since padding changes what such a model hears."""
        return [
            self.compare(self.emissions(samples), question)
            for question, samples in zip(questions, audio, strict=True)
        ]

    def emissions(self, samples: Samples) -> NDArray[np.float32]:
        """The logarithm of each token's probability, of shape (frames of 20 ms, tokens)."""
        padded = np.pad(samples, (0, max(0, MODEL_RATE // 10 - len(samples))))
        inputs = self._features(padded, sampling_rate=MODEL_RATE, return_tensors="pt").to(
            self._device
        )
        return np.asarray(self._model(**inputs).logits[0].log_softmax(-1).cpu())

    def compare(self, emissions: NDArray[np.float32], question: Question) -> Answer:
        blank = self._tokenizer.pad_token_id
        forms = spoken_forms(question.text, question.language or "en")
        gap = min(
            worst_gap(emissions, self._tokens(form), blank, _FRAMES_IN_A_WINDOW) for form in forms
        )
        return Answer(
            heard=self._tokenizer.decode(emissions.argmax(-1)).lower(),
            gap=round(min(gap, 999.0), 1),
        )

    def _tokens(self, text: str) -> list[int]:
        """The model's tokens for the letters of a text. Each word ends with its separator."""
        tokens: list[int] = []
        for character in text.replace("\u2019", "'") + " ":
            plain = unicodedata.normalize("NFKD", character)[0]
            forms = (
                form for each in (character, plain) for form in (each, each.upper(), each.lower())
            )
            token = next(
                (self._vocabulary[form] for form in forms if form in self._vocabulary), None
            )
            if token is not None and (
                character.isalpha() or (character == "'" and tokens[-1:] not in ([], [self._space]))
            ):
                tokens.append(token)
            elif (
                not character.isalpha()
                and self._space is not None
                and tokens[-1:] not in ([], [self._space])
            ):
                tokens.append(self._space)
        return tokens
