"""Give clips that were cut at pauses their words of a long text.

Each clip is recognized freely, and what was heard is looked up in the text, as Libriheavy does. So
speech that the text lacks, and text that nobody speaks, displace no other clip.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from audionorm.config.schema import Speech
from audionorm.errors import load
from audionorm.speech.answers import Answers
from audionorm.speech.questions import LONGEST_SECONDS, Question
from audionorm.speech.text_check import ENGLISH_ALIGNER, IN_DOUBT, check_text
from audionorm.types import Clip

if TYPE_CHECKING:
    from audionorm.speech.book import Book

_LIKENESS_BEFORE_A_CHECK, _LIKENESS_ALONE = 0.7, 0.88
"""A CTC model then checks each word. Whisper cannot, so what it heard has to be nearly the same."""


@lru_cache(maxsize=2)
def book_of(text: str, language: str | None) -> tuple["Book", str | None]:
    """A text, ready to be searched, and its language. One with English's commonest words is English."""
    words = re.findall(r"\w+", text[:5000].lower())
    if not language and 12 * sum(
        word in ("the", "and", "of", "to", "that") for word in words
    ) > len(words):
        language = "en"
    return load("audionorm.speech.book:Book")(text, language or "en"), language


def align(
    clips: Sequence[Clip],
    text: str,
    about: Callable[[Clip], Question],
    options: Speech,
    answers: Answers,
) -> list[Clip]:
    """The clips of one source, in time order. Those with no place in the text are `unaligned`."""
    book, language = book_of(text, clips[0].language)
    aligner = options.aligner or (ENGLISH_ALIGNER if language == "en" else None)
    listen = (
        {"kind": "force", "model": aligner}
        if aligner
        else {"kind": "recognize", "model": options.model}
    )
    aligned, expected = [], 0
    for clip in clips:
        question = replace(about(clip), language=language)
        is_open = clip.text is None and not clip.drop_reason
        found = (
            answers.to(replace(question, **listen)) if question.seconds <= LONGEST_SECONDS else None
        )
        heard = found and found.heard and book.as_spoken(found.heard)
        words = book.find(heard, expected) if heard else None
        least = _LIKENESS_BEFORE_A_CHECK if aligner else _LIKENESS_ALONE
        if heard and words and book.likeness(heard, *words) >= least:
            expected, clip = words[1], replace(clip, words=words)
            checked = (
                check_text(question, book.text_of(*words), options, answers) if is_open else None
            )
            if checked and checked.match >= IN_DOUBT:
                scores = clip.scores | {"text_match": checked.match}
                clip = replace(clip, text=checked.text, text_source="aligned", scores=scores)
        is_lost = is_open and clip.text is None
        aligned.append(replace(clip, drop_reason="unaligned", words=None) if is_lost else clip)
    return aligned
