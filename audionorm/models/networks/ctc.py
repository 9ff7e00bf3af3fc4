"""Measure how well a text fits its audio, with a CTC model such as wav2vec2."""

import math
import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torchaudio
import transformers

from audionorm.audio import Samples
from audionorm.core.errors import ConfigError
from audionorm.core.languages import three_letter_code
from audionorm.models.model import MODEL_RATE
from audionorm.models.networks.runtime import PlacedModule, places_for, require_finite
from audionorm.models.recognizers import ForcedAlignment
from audionorm.models.spoken_forms import as_read

_WINDOW_FRAMES = 25
_LARGEST_GAP = 999.0


class CtcNetwork:
    def __init__(self, checkpoint: str, device: str) -> None:
        library: Any = transformers
        self._checkpoint = checkpoint
        self._features = library.AutoFeatureExtractor.from_pretrained(checkpoint)
        self._tokenizer = library.AutoTokenizer.from_pretrained(checkpoint)
        self._vocabulary: dict[str, int] = self._tokenizer.get_vocab()
        self._placed = PlacedModule(
            checkpoint,
            places_for(device, takes_half=False),
            load=partial(library.AutoModelForCTC.from_pretrained, checkpoint, dtype=torch.float32),
            probe=self._emissions,
            for_cpu=lambda model: None,
        )

    def align(self, samples: Samples, text: str, language: str) -> ForcedAlignment:
        """What the model recognizes, and the gap of the text as it was read aloud."""
        [emissions] = self._placed.map(lambda _: [self._emissions_in(language, samples)], [None])
        heard = self._tokenizer.decode(emissions.numpy().argmax(-1)).lower()
        tokens = self._tokens(as_read(text, heard, language))
        gap = worst_gap(emissions, tokens, self._tokenizer.pad_token_id)
        return ForcedAlignment(text=heard, gap=round(min(gap, _LARGEST_GAP), 1))

    def _emissions_in(self, language: str, samples: Samples) -> torch.Tensor:
        """A model such as MMS has an adapter and a vocabulary for each language."""
        model = self._placed.module
        if getattr(model.config, "adapter_attn_dim", None):
            code = three_letter_code(language)
            names = [name for name in self._tokenizer.vocab if name.partition("-")[0] == code]
            if not names:
                raise ConfigError(
                    f"{self._checkpoint} does not know the language {language}. Set `language` to "
                    "one of its codes, or choose another speech.aligner."
                )
            if model.target_lang != names[0]:
                model.load_adapter(names[0])
            self._tokenizer.set_target_lang(names[0])
            self._vocabulary = self._tokenizer.get_vocab()
        emissions = self._emissions(model, samples)
        require_finite(emissions)
        return emissions

    def _emissions(self, model: Any, samples: Samples) -> torch.Tensor:
        """The logarithm of each token's probability, of shape (frames of 20 ms, tokens)."""
        padded = np.pad(samples, (0, max(0, MODEL_RATE // 10 - len(samples))))
        inputs = self._features(padded, sampling_rate=MODEL_RATE, return_tensors="pt")
        logits: torch.Tensor = model(**inputs.to(model.device)).logits[0]
        return logits.log_softmax(-1).cpu()

    def _tokens(self, text: str) -> list[int]:
        """The model's tokens for the letters and signs of a text. Each word ends with its separator."""
        space = self._vocabulary.get(self._tokenizer.word_delimiter_token)
        tokens: list[int] = []
        for character in text.replace("\u2019", "'") + " ":
            token = self._token_of(character)
            is_in_word = bool(tokens) and tokens[-1] != space
            if unicodedata.category(character)[0] in "LM":
                if token is not None:
                    tokens.append(token)
            elif is_in_word and character == "'" and token is not None:
                tokens.append(token)
            elif is_in_word and space is not None:
                tokens.append(space)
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
