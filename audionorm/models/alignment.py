"""Find a long text in a reading of it.

Each phrase is recognized freely, and what was heard is looked up in the text, as Libriheavy does. So
speech that the text lacks, and text that nobody speaks, displace nothing else.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from audionorm.core.config.schema import Speech
from audionorm.core.records import Clip
from audionorm.models.answers import Answers
from audionorm.models.book import Book, Place, book_of
from audionorm.models.questions import Question
from audionorm.models.text_check import IN_DOUBT, aligner_for, check_text

_ROUGHLY_LIKE, _LIKE_IN_ITS_GAP = 0.6, 0.35
_NEARLY_THE_SAME, _NEARLY_THE_SAME_UNSPACED = 0.85, 0.7
"""Whisper cannot check single words, so it has to hear nearly the same. Kanji have several spellings."""

_MOST_ODD_LETTERS, _LEAST_LONE_LETTERS = 4, 16


def language_of(text: str, given: str | None) -> str | None:
    """The language of a text, if that is given or has the commonest words of English."""
    words = re.findall(r"\w+", text[:5000].lower())
    common = sum(word in ("the", "and", "of", "that", "with", "you") for word in words)
    return given or ("en" if 16 * common > len(words) else None)


def listening(language: str | None, options: Speech, about: Question) -> Question:
    """The question that has some audio recognized, for finding it in a text."""
    if aligner := aligner_for(language, options):
        return replace(about, kind="force", model=aligner, language=language)
    return replace(about, kind="recognize", model=options.model, language=language)


def place_phrases(
    phrases: Sequence[Question], book: Book, options: Speech, answers: Answers
) -> list[tuple[int, int] | None] | None:
    """The words of each phrase of one source, once all that is needed has been heard."""
    asked = [listening(phrase.language, options, phrase) for phrase in phrases]
    found = [answers.to(question) for question in asked]
    if None in found:
        return None
    heard = [book.as_spoken((each and each.heard) or "") for each in found]
    placed, is_ready = list[tuple[int, int] | None](), True
    for question, said, place in zip(asked, heard, _places(heard, book), strict=True):
        words = place and (place.first, place.stop)
        # One misread word then costs its phrase, and not the clip that the phrase would be a part of.
        if words and question.kind == "force" and said != book.letters_of(*words):
            checked = check_text(question, book.text_of(*words), options, answers)
            is_ready = is_ready and checked is not None
            words = words if checked and checked.match >= IN_DOUBT else None
        placed.append(words)
    return placed if is_ready else None


def _places(heard: Sequence[str], book: Book) -> list[Place | None]:
    """Each phrase is sought after the one before it. Then the others are, before the one after them."""
    places, expected = list[Place | None](), 0
    for said in heard:
        place = book.find(said, after=expected)
        places.append(place if place and place.likeness >= _ROUGHLY_LIKE else None)
        if place and places[-1]:
            expected = place.stop
    for at in reversed(range(len(heard) - 1)):
        own, later, earlier = places[at], places[at + 1], places[at - 1] if at else None
        if later is None or (own and own.stop == later.first):
            continue
        after = earlier.stop if earlier else None
        place = book.find(heard[at], after=after, before=later.first)
        if place and place.stop == later.first and place.first < place.stop:
            least = _LIKE_IN_ITS_GAP if place.first == after else _ROUGHLY_LIKE
            if place.likeness >= (own.likeness if own else least):
                places[at] = place
    return [
        place if place and _is_anchored(place, len(said), places[max(0, at - 1) : at + 2]) else None
        for at, (place, said) in enumerate(zip(places, heard, strict=True))
    ]


def _is_anchored(place: Place, length: int, around: Sequence[Place | None]) -> bool:
    """A few letters resemble something in any text, as a spoken "three" does "the"."""
    if place.first == place.stop:
        return False
    edges = (place.first, place.stop)
    has_neighbour = any(
        at and at != place and (at.stop in edges or at.first in edges) for at in around
    )
    return has_neighbour or length >= _LEAST_LONE_LETTERS or place.likeness == 1


def with_words(clip: Clip, about: Question, text: str, options: Speech, answers: Answers) -> Clip:
    """A clip with the words that it was cut for, if they pass the check. If not, it is `unaligned`."""
    book, words = book_of(text, about.language), clip.words
    question = listening(about.language, options, about)
    if question.kind == "recognize" or not words:
        found = answers.to(question)
        heard = book.as_spoken((found and found.heard) or "")
        place = book.find(heard, *(words or ()))
        is_found = place and place.first < place.stop
        if place and is_found and (question.kind == "force" or _is_nearly(heard, place, book)):
            words = place.first, place.stop
        else:
            words = None
    checked = words and check_text(about, book.text_of(*words), options, answers)
    if not (checked and checked.match >= IN_DOUBT):
        return replace(clip, drop_reason="unaligned", words=None)
    return replace(
        clip, text=checked.text, text_source="aligned", words=words, language=about.language,
        scores=clip.scores | {"text_match": checked.match},
    )  # fmt: skip


def _is_nearly(heard: str, place: Place, book: Book) -> bool:
    """Whether few letters differ, and nowhere so many more or fewer as make a word."""
    matcher = SequenceMatcher(None, heard, book.letters_of(*place[:2]), autojunk=False)
    odd = max(abs((b - a) - (d - c)) for _, a, b, c, d in matcher.get_opcodes())
    least = _NEARLY_THE_SAME if book.has_spaces else _NEARLY_THE_SAME_UNSPACED
    return place.likeness >= least and odd <= _MOST_ODD_LETTERS
