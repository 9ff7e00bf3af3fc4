"""Give the clips of one source the text that a model hears in them, where that can be trusted."""

import re
import zlib
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from audionorm.core.records import Clip
from audionorm.metadata import check_text_rate, find_markup
from audionorm.models.answers import Answers
from audionorm.models.questions import LONGEST_SECONDS, Answer, Question

_LEAST_SPEECH, _MOST_NO_SPEECH, _LEAST_CONFIDENCE = 0.3, 0.55, 0.45
_MOST_COMPRESSION = 2.4
"""Whisper's own limit. A text that packs smaller than this repeats itself."""

_LOOP = re.compile(r"(\w.{1,60}?)(?:\W*\1){3,}", re.IGNORECASE)


def recognize(
    clips: Sequence[Clip], ask: Callable[[Clip], Question], answers: Answers
) -> list[Clip]:
    """The clips, with what is known so far. `ask` gives the question that has a clip recognized."""
    clips, spoken, is_ready = list(clips), [], True
    for at, clip in enumerate(clips):
        if clip.text is not None or clip.drop_reason:
            continue
        question = ask(clip)
        if question.seconds > LONGEST_SECONDS:
            continue
        found = answers.to(
            Question(
                kind="activity", audio=question.audio, path=question.path, seconds=question.seconds
            )
        )
        is_ready = is_ready and found is not None
        if found and found.speech_share is not None:
            clips[at] = clip = replace(
                clip, scores=clip.scores | {"speech_share": found.speech_share}
            )
            if found.speech_share < _LEAST_SPEECH:
                clips[at] = replace(clip, drop_reason="not_speech")
            else:
                spoken.append(at)
    language = None
    # The longest clip shows the language of its source. A short one is easily taken for another.
    for at in sorted(spoken, key=lambda at: -clips[at].num_samples) if is_ready else ():
        question = replace(ask(clips[at]), language=clips[at].language or language)
        found = answers.to(question)
        if found is None and question.language is None:
            break
        if found and is_trusted(found, question.seconds):
            language = language or found.language
            own = clips[at].language or found.language
            clips[at] = replace(clips[at], text=found.heard, text_source="recognized", language=own)
    return clips


def is_trusted(found: Answer, seconds: float) -> bool:
    """Whether a text may reach a list. Whisper invents words for music, and falls into loops."""
    text = found.heard or ""
    is_sure = found.no_speech <= _MOST_NO_SPEECH and found.confidence >= _LEAST_CONFIDENCE
    repeats = len(text.encode()) > _MOST_COMPRESSION * len(
        zlib.compress(text.encode())
    ) or _LOOP.search(text)
    is_words = re.search(r"\w", text) and not (
        find_markup(text) or check_text_rate("", text, seconds)
    )
    return bool(is_sure and is_words and not repeats)
