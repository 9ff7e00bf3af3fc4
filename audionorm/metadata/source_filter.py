"""Leave out, before it is decoded, a source of which no clip would stay."""

from collections.abc import Callable

from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA, parse_condition
from audionorm.core.config.schema import Config
from audionorm.core.records import Source
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.text_choice import TIMED_MODES


class SourceFilter:
    """`has_clip_rows` tells whether a row may still change the labels of a source's clips."""

    def __init__(
        self,
        config: Config,
        speakers: SpeakerNames,
        has_clip_rows: Callable[[Source], bool],
        *,
        any_typed_text: bool = False,
    ) -> None:
        self._config = config
        self._speakers = speakers
        self._has_clip_rows = has_clip_rows
        self._requires_text = config.text.required and not any_typed_text
        self._conditions = [parse_condition(text) for text in config.filters.where]

    def apply(self, source: Source) -> Source:
        """The source, with a `drop_reason` if it is left out."""
        if source.drop_reason or (drop := self._reason_and_message(source)) is None:
            return source
        reason, message = drop
        if reason != "no_cue" and self._has_clip_rows(source):
            return source
        return replace(source, drop_reason=reason, message=message)

    def _reason_and_message(self, source: Source) -> tuple[str, str | None] | None:
        config = self._config
        if source.mode in TIMED_MODES and not source.segments:
            return "no_cue", "it has no subtitles or times with text"
        if not config.speech.transcribe:
            if config.chunk.mode == "align" and not source.aligns:
                return "no_text", "it has no text to align with"
            if self._requires_text and not (source.segments or source.whole.text):
                return "no_text", None
        if source.segments:  # Each has labels of its own.
            return None
        if self._is_known(source, "speaker") and self._speakers.is_unwanted(source.speaker):
            return "filtered", f"speaker.names lacks {source.speaker}"
        for condition in self._conditions:
            field = condition.field
            if self._is_known(source, field) and not condition.holds(_value(source, field)):
                return "filtered", f"filters.where refuses its {field}"
        return None

    def _is_known(self, source: Source, field: str) -> bool:
        """Whether all of a source's clips will have the value that the source has now."""
        if field == "language":
            return bool(source.whole.language) or not self._config.speech.transcribe
        if field == f"{EXTRA}channel":
            return self._config.channels != "split"
        if field == "speaker":
            return not self._config.voices.keep
        return field.startswith(EXTRA)


def _value(source: Source, field: str) -> object:
    if field == "speaker":
        return source.speaker
    if field == "language":
        return source.whole.language
    return source.whole.extra.get(field.removeprefix(EXTRA))
