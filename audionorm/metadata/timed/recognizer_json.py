"""JSON beside a recording: a recognizer's segments, or one object with a text, as Emilia has."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audionorm.audio import has_audio_extension
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.metadata.lists.json_lists import object_row
from audionorm.metadata.lists.json_values import json_document, without_fence
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import bad_row, keyword
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds

_NO_SPEECH = 0.6
"""Whisper's own threshold."""


class _Recognized(Struct):
    """A segment of Whisper, WhisperX or faster-whisper, or a chunk of transformers' pipeline."""

    text: str
    start: Decimal | None = None
    end: Decimal | None = None
    timestamp: tuple[Decimal | None, Decimal | None] | None = None
    offsets: dict[str, Decimal] | None = None
    """In milliseconds, as whisper.cpp gives them."""

    speaker: str | int | None = None
    words: list[Any] | None = None
    no_speech_prob: float | None = None

    def times(self) -> tuple[Decimal, Decimal]:
        """The start and the end in seconds. Raises ValueError."""
        start, end = self.timestamp or (self.start, self.end)
        per_second = 1
        if self.offsets:
            start, end = self.offsets.get("from"), self.offsets.get("to")
            per_second = 1000
        return parse_seconds(str(start), per_second), parse_seconds(str(end), per_second)

    def has_two_speakers(self) -> bool:
        """WhisperX names the speaker of each word. A single word of another is most often a mistake."""
        words = [word for word in self.words or () if isinstance(word, dict) and "speaker" in word]
        counts = Counter(str(word["speaker"]) for word in words)
        return len([speaker for speaker, count in counts.items() if count > 1]) > 1


def _read(file: TimedFile) -> Iterator[Caption | Segment | Finding]:
    values = _as_object(json_document(file.path, file.text))
    if segments := _segments(values):
        language = language_code(keyword(str(values.get("language"))))
        for segment in segments:
            yield _caption(file.path, segment, language)
        return
    row = object_row(ListFile(path=file.path), None, values, file.path)
    if isinstance(row, Segment) and (row.text or row.speaker):
        yield replace(row, start=None, end=None)  # Such times are those of a longer recording.


def _as_object(document: Any) -> dict[str, Any]:
    return document if isinstance(document, dict) else {"segments": document}


def _has_timed_segments(text: str) -> bool:
    if not without_fence(text[:1000]).startswith(("{", "[")):
        return False
    try:
        segments = _segments(_as_object(json_document("", text)))
    except ConfigError:
        return False
    first = segments[0] if segments else {}
    is_row_of_list = any(
        isinstance(cell, str) and has_audio_extension(cell) for cell in first.values()
    )
    return bool(first.keys() & {"start", "timestamp", "offsets"}) and not is_row_of_list


def _segments(values: dict[str, Any]) -> list[Any]:
    segments = values.get("segments") or values.get("chunks") or values.get("transcription")
    if not isinstance(segments, list) or not segments:
        return []
    return segments if isinstance(segments[0], dict) and "text" in segments[0] else []


def _caption(path: str, values: object, language: str | None) -> Caption | Finding:
    try:
        segment = msgspec.convert(values, _Recognized)
        start, end = segment.times()
    except ValueError as cause:
        problem = f"the segment {str(values)[:60]} has no text, start and end ({cause})"
        return bad_row(path, None, problem, "Add them, with times in seconds.")
    if segment.has_two_speakers():
        problem = f"the segment at {start} s has two speakers"
        return bad_row(path, None, problem, "Give each a segment.")
    speaker = None if segment.speaker is None else str(segment.speaker)
    doubt = segment.no_speech_prob or 0
    extra = {"no_speech_prob": round(doubt, 3)} if doubt > _NO_SPEECH else {}
    return Caption(start, end, (segment.text,), speaker, language=language, extra=extra)


RECOGNIZER_JSON = TimedFormat(read=_read, recognizes=_has_timed_segments)
