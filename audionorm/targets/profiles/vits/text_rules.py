"""The texts that VITS can take: their length, and their symbols."""

import re
import unicodedata
from collections.abc import Iterator

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, one_field, some
from audionorm.core.records import Segment
from audionorm.targets.profiles.vits.options import VitsOptions
from audionorm.targets.profiles.vits.symbols import (
    BRACKETS,
    ENGLISH_CLEANERS,
    ORIGINAL_SYMBOLS,
    cleaned_length,
)


class TextRules:
    """The rules of one trainer. The English cleaners go with the original's symbols."""

    def __init__(self, trainer: VitsOptions, *, all_cleaned: bool) -> None:
        self._trainer, self._all_cleaned = trainer, all_cleaned
        self.is_english = not ENGLISH_CLEANERS.isdisjoint(trainer.text_cleaners)
        self._symbols = frozenset(trainer.symbols or (ORIGINAL_SYMBOLS if self.is_english else ()))

    def for_list(self, text: str) -> str:
        """A text without round brackets, where those would crash the trainer. Their words stay."""
        if self.is_english and "(" not in self._symbols:
            text = re.sub(r"(?<=\w)[()\uff08\uff09]+(?=\w)", " ", text)
            text = re.sub(r"[()\uff08\uff09]", "", text)
        return one_field(text)

    def check(self, row: Segment, num_samples: int | None) -> Iterator[Finding]:
        """The rules on length and symbols. Cleaners lengthen raw text, so its estimate only warns."""
        trainer, text = self._trainer, row.text or ""
        cleaned = row.cleaned or self._all_cleaned or row.file.endswith(".cleaned")
        length, estimate = len(text), len(text) if cleaned else cleaned_length(text)
        listed = estimate if trainer.cleaned_text else length  # As the trainer's filter sees it.
        frames = float("inf") if num_samples is None else num_samples // trainer.hop_length
        if not trainer.min_text_len <= length <= trainer.max_text_len:
            message = (
                f"Its text has {count(length, 'character')}, and VITS drops any outside "
                f"{trainer.min_text_len} to {trainer.max_text_len} with no warning."
            )
            fix = "Fix the text, or change trainer.min_text_len or trainer.max_text_len."
            yield error("text_length", row.file, message, fix, row.line)
        elif self._tokens(length) > frames:
            message = (
                f"Its text makes {self._tokens(length)} tokens, and its audio only {frames} frames. "
                "Some tokens get no frame, and nothing warns you."
            )
            fix = "Check that text and audio belong together."
            yield error("text_length", row.file, message, fix, row.line)
        elif listed > trainer.max_text_len or self._tokens(estimate) > frames:
            message = (
                f"Its text will have about {estimate} characters once it is cleaned, which is more "
                f"than max_text_len ({trainer.max_text_len}) or its audio allows."
            )
            fix = "Audit the .cleaned list to be sure."
            yield warning("text_length", row.file, message, fix, row.line)
        reaching = set(text) if cleaned else set()
        if self.is_english and not cleaned:
            reaching = set(unicodedata.normalize("NFKC", text)).intersection(BRACKETS)
        if self._symbols and (unknown := sorted(reaching - self._symbols)):
            message = (
                f"Its text holds {some([repr(symbol) for symbol in unknown])}, which the trainer's "
                "symbols lack. VITS dies with a KeyError, and the fork deletes them."
            )
            fix = (
                "Fix the text, or give the trainer's own symbols and cleaners with trainer.config."
            )
            yield error("symbols", row.file, message, fix, row.line)

    def _tokens(self, characters: int) -> int:
        return 2 * characters + 1 if self._trainer.add_blank else characters
