"""Compare a given text with what is heard in its audio."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.config.schema import Speech
from audionorm.core.findings import Finding, error, warning
from audionorm.metadata import letters
from audionorm.models.answers import Answers
from audionorm.models.questions import LONGEST_SECONDS, Question

ENGLISH_ALIGNER = "facebook/wav2vec2-base-960h"
IN_DOUBT, WRONG = 0.5, 0.2
"""A `text_match` under the first asks for listening. Under the second, it is of other words."""

LOOSE = 0.75
"""Under this, a short word or an ending may still be wrong."""

_GAP_IN_DOUBT = 45
_SIMILARITY_IN_DOUBT, _SIMILARITY_OF_THE_SAME = 0.5, 0.7
_NOT_ENGLISH = 0.8


class Checked(NamedTuple):
    """A text, what was heard in its place, and their `text_match` from 0 to 1."""

    path: str
    text: str
    heard: str
    match: float


def aligner_for(language: str | None, options: Speech) -> str | None:
    """The CTC model for a language, if there is one."""
    return options.aligner or (ENGLISH_ALIGNER if language == "en" else None)


def similarity(one: str, other: str) -> float:
    return SequenceMatcher(None, letters(one), letters(other), autojunk=False).ratio()


def check_text(about: Question, text: str, options: Speech, answers: Answers) -> Checked | None:
    """The result for the audio and the language of `about`, once it is known.

    A CTC model finds a single wrong word. Whisper, for languages that have none, finds only gross faults.
    """
    if about.seconds > LONGEST_SECONDS:
        return None
    forced = None
    may_be_english = about.language == "en" or (about.language is None and letters(text).isascii())
    if options.aligner or may_be_english:
        found = answers.to(
            replace(about, kind="force", model=options.aligner or ENGLISH_ALIGNER, text=text)
        )
        if found is None or found.gap is None:
            return None
        heard, match = found.heard or "", 0.5 ** (found.gap / _GAP_IN_DOUBT)
        if (
            similarity(heard, text) > _SIMILARITY_OF_THE_SAME
        ):  # A name or a number may be read another way.
            match = max(match, WRONG)
        forced = Checked(about.path, text, heard, round(match, 3))
        is_known = (
            options.aligner or about.language or similarity(forced.heard, text) > _NOT_ENGLISH
        )
        if is_known or forced.match >= IN_DOUBT:
            return forced
    found = answers.to(replace(about, kind="recognize", model=options.model))
    if found is None or found.heard is None:
        return None
    if forced and found.language == "en":
        return forced
    alike = similarity(found.heard, text)
    return Checked(
        about.path,
        text,
        found.heard,
        round(min(alike, IN_DOUBT * (alike / _SIMILARITY_IN_DOUBT) ** 2), 3),
    )


def are_mostly_wrong(matches: Iterable[float]) -> bool:
    """Whether so many texts are in doubt that the model's own mistakes cannot explain it."""
    in_doubt = Counter(match < IN_DOUBT for match in matches)
    return in_doubt[True] > max(2, in_doubt[False])


def mismatches(checked: Sequence[Checked]) -> Iterator[Finding]:
    """The findings for results that are in the order of their audio, so that a shift shows."""
    is_unfit = are_mostly_wrong(each.match for each in checked)
    for at, (path, text, heard, match) in enumerate(checked):
        if match >= IN_DOUBT:
            continue
        message = f"Its text is {text[:200]!r}, and {heard[:200]!r} was heard."
        fix = "Listen to it, and correct the text. filters.drop: [text_mismatch] leaves such clips out."
        for step, side in ((1, "next"), (-1, "previous")):
            if _belongs_to_neighbour(checked, at, step):
                message += f" That is the text of the {side} row."
                if _belongs_to_neighbour(checked, at - 1, step) or _belongs_to_neighbour(
                    checked, at + 1, step
                ):
                    message += " A run of rows is shifted by one."
                    fix = "Find the row that is missing, or too many, where the run starts."
                break
        yield (error if match < WRONG or is_unfit else warning)("text_mismatch", path, message, fix)


def _belongs_to_neighbour(checked: Sequence[Checked], at: int, step: int) -> bool:
    if not (0 <= at < len(checked) and 0 <= at + step < len(checked)):
        return False
    own, other = checked[at], checked[at + step]
    return own.match < IN_DOUBT and similarity(own.heard, other.text) > max(
        _SIMILARITY_OF_THE_SAME, similarity(own.heard, own.text)
    )
