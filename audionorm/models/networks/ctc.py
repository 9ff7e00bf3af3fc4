"""Measure how well a text fits its audio, with a CTC model such as wav2vec2."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torchaudio
import transformers

from audionorm.audio import Samples
from audionorm.models.model import MODEL_RATE
from audionorm.models.networks.runtime import inferring, torch_device
from audionorm.models.recognizers import ForcedAlignment
from audionorm.models.spoken_forms import spoken_forms

_WINDOW_FRAMES = 25
_LARGEST_GAP = 999.0


class CtcNetwork:
    def __init__(self, checkpoint: str, device: str) -> None:
        library: Any = transformers
        self._device = torch_device(device)
        self._model = library.AutoModelForCTC.from_pretrained(checkpoint).to(self._device)
        self._features = library.AutoFeatureExtractor.from_pretrained(checkpoint)
        self._tokenizer = library.AutoTokenizer.from_pretrained(checkpoint)
        self._vocabulary: dict[str, int] = self._tokenizer.get_vocab()
        self._space = self._vocabulary.get(self._tokenizer.word_delimiter_token)

    @inferring()
    def align(self, samples: Samples, text: str, language: str) -> ForcedAlignment:
        """What the model recognizes, and the gap of the text as it is best read aloud."""
        emissions = self._emissions(samples)
        blank = self._tokenizer.pad_token_id
        gap = min(
            worst_gap(emissions, self._tokens(form), blank) for form in spoken_forms(text, language)
        )
        return ForcedAlignment(
            text=self._tokenizer.decode(emissions.numpy().argmax(-1)).lower(),
            gap=round(min(gap, _LARGEST_GAP), 1),
        )

    def _emissions(self, samples: Samples) -> torch.Tensor:
        """The logarithm of each token's probability, of shape (frames of 20 ms, tokens)."""
        padded = np.pad(samples, (0, max(0, MODEL_RATE // 10 - len(samples))))
        inputs = self._features(padded, sampling_rate=MODEL_RATE, return_tensors="pt")
        logits: torch.Tensor = self._model(**inputs.to(self._device)).logits[0]
        return logits.log_softmax(-1).cpu()

    def _tokens(self, text: str) -> list[int]:
        """The model's tokens for the letters of a text. Each word ends with its separator."""
        tokens: list[int] = []
        for character in text.replace("\u2019", "'") + " ":
            token = self._token_of(character)
            is_in_word = bool(tokens) and tokens[-1] != self._space
            if character.isalpha():
                if token is not None:
                    tokens.append(token)
            elif is_in_word and character == "'" and token is not None:
                tokens.append(token)
            elif is_in_word and self._space is not None:
                tokens.append(self._space)
        return tokens

    def _token_of(self, character: str) -> int | None:
        """The token of a character in either case, or else of its letter without accents."""
        for letter in (character, unicodedata.normalize("NFKD", character)[0]):
            for form in (letter, letter.upper(), letter.lower()):
                if form in self._vocabulary:
                    return self._vocabulary[form]
        return None


def forced_path(emissions: torch.Tensor, tokens: Sequence[int], blank: int) -> list[int] | None:
    """The likeliest token or blank of each frame that spells `tokens`. None if frames are too few."""
    if not tokens:
        return [blank] * len(emissions)
    repeats = sum(token == following for token, following in pairwise(tokens))
    if len(emissions) < len(tokens) + repeats:  # A blank has to part two equal tokens.
        return None
    paths, _ = torchaudio.functional.forced_align(
        emissions[None], torch.tensor([tokens], dtype=torch.int32), blank=blank
    )
    return list(paths[0].tolist())


def worst_gap(emissions: torch.Tensor, tokens: Sequence[int], blank: int) -> float:
    """By how much the forced path falls short of the free one, over its worst half second."""
    path = forced_path(emissions, tokens, blank)
    if path is None:
        return math.inf
    scores = emissions.numpy()
    losses = scores.max(axis=1) - scores[np.arange(len(path)), path]
    return float(np.convolve(losses, np.ones(_WINDOW_FRAMES)).max())
