"""Make a source of some files: give it its text, its speaker and its way of cutting."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from audionorm.config.schema import Cues, Text
from audionorm.errors import ConfigError
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.subtitles import read_cues
from audionorm.metadata.transcripts import Transcripts, unusable
from audionorm.types import AudioRef, Segment, Source


@dataclass(kw_only=True)
class Metadata:
    """An input's texts and speakers. `chunk_mode` is the profile's."""

    transcripts: Transcripts
    speakers: SpeakerNames
    text: Text
    cues: Cues
    chunk_mode: Callable[..., str]

    def attach(self, files: tuple[AudioRef, ...]) -> Source:
        """The source of these files. One that can give no clip gets a `drop_reason`."""
        first = files[0]
        row = self.transcripts.row_of(first)
        has_text = row is not None and row.text is not None
        cues = self._cues(first) if self.chunk_mode(has_cues=True, has_text=False) == "cues" else ()
        mode = self.chunk_mode(has_cues=bool(cues), has_text=has_text)
        speaker = self.speakers.of(first.name, row.speaker if row else None)
        source = Source(files=files, mode=mode, segments=cues, transcript=row, speaker=speaker)
        if mode == "cues" and not cues:
            message = "it has no subtitles with text beside it"
            return replace(source, drop_reason="no_cue", message=message)
        if cues or self.transcripts.clip_rows.names_clips_of(first.name):
            return source  # Its clips have texts and speakers of their own.
        if self.text.required and not has_text:
            return replace(source, drop_reason="no_text")
        if self.speakers.is_unwanted(speaker):
            return replace(source, drop_reason="filtered", message=f"speaker.names lacks {speaker}")
        return source

    def _cues(self, file: AudioRef) -> tuple[Segment, ...]:
        path, languages = self.transcripts.sidecars.subtitles(file.path, self.cues.language)
        if languages and not self.cues.language:
            raise ConfigError(
                f"{file.path} has subtitles in {', '.join(languages)}. Choose with cues.language."
            )
        if path is None:
            return ()
        try:
            offset_ms = round(1000 * self.cues.offset_seconds)
            return tuple(read_cues(path, self.text.encoding, self.cues.styles, offset_ms))
        except ConfigError as cause:
            self.transcripts.findings.append(unusable(path, cause))
            return ()

    def lacks_text(self, source: Source) -> bool:
        """Whether a source has no text, in an input that has some or should have."""
        expected = self.transcripts.any or self.text.required or self.text.file
        has_text = source.segments or (source.transcript and source.transcript.text)
        if not expected or has_text or source.drop_reason not in (None, "no_text"):
            return False
        return not self.transcripts.clip_rows.names_clips_of(source.name)
