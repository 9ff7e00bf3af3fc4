"""Read the sidecar files of a recording, and the subtitle tracks inside it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import stem
from audionorm.core.languages import is_known_language, language_code
from audionorm.core.records import AudioRef, Segment, SubtitleTracks
from audionorm.inputs import InputFileSystem
from audionorm.metadata.listed_rows import in_time_order
from audionorm.metadata.records import InputMetadata
from audionorm.metadata.sidecars import SidecarIndex, SubtitleFile, choose_subtitles
from audionorm.metadata.timed.formats import TIMINGS, read_recording_file


class FileRows(NamedTuple):
    """What one file says of a recording: a row for the whole of it, or timed rows."""

    path: str
    whole: Segment | None
    segments: tuple[Segment, ...]


class SidecarReader:
    """Reads on demand. A file that cannot be used is reported, and counts as absent.

    With `require_language_choice`, subtitles in several languages stop the run until one is chosen.
    """

    def __init__(
        self,
        fs: InputFileSystem,
        config: Config,
        metadata: InputMetadata,
        *,
        require_language_choice: bool,
    ) -> None:
        self._fs = fs
        self._config = config
        self._inventory = metadata.inventory
        self._findings = metadata.findings
        self._require_language_choice = require_language_choice
        self.index = SidecarIndex(fs, config.text.suffix)
        self.tracks: Mapping[str, SubtitleTracks] = {}
        """The subtitles inside the files that have any, by name."""

    def transcript(self, file: AudioRef, corpus_transcript: str | None) -> FileRows | None:
        """A recording's text file. The one that its corpus has comes first, unless a suffix is set."""
        text = self._config.text
        key = None
        if text.key and (match := re.search(text.key, stem(file.name))):
            key = match[match.lastindex or 0]
        paths = self.index.find(file.path, self.index.transcript_suffixes, key)
        if corpus_transcript and not (text.suffix and paths):
            paths = [corpus_transcript]
        return self._first_usable([path for path in paths if path not in text.file])

    def timings(self, file: AudioRef) -> FileRows | None:
        """A recording's TextGrid, or a recognizer's JSON or TSV."""
        paths = self.index.find(file.path, TIMINGS)
        return self._first_usable([path for path in paths if path not in self._inventory])

    def subtitles(self, file: AudioRef) -> FileRows | None:
        """A recording's subtitle file, or else its track. Raises ConfigError for want of a language."""
        candidates = self.index.subtitles(file.path)
        if not candidates:
            return self._track(file) if file.name in self.tracks else None
        chosen = self._choose_language(file, candidates)
        if chosen is None:
            return None
        rows = self._first_usable([chosen.path])
        if rows and is_known_language(chosen.tag):
            language = language_code(chosen.tag)
            cues = tuple(replace(cue, language=language) for cue in rows.segments)
            return rows._replace(segments=cues)
        return rows

    def _choose_language(
        self, file: AudioRef, candidates: list[SubtitleFile]
    ) -> SubtitleFile | None:
        asked = self._config.cues.language
        chosen = choose_subtitles(candidates, asked or self._config.language)
        chosen = chosen or choose_subtitles(candidates, asked)
        if chosen is None:
            tags = ", ".join(sorted({candidate.tag for candidate in candidates}))
            if not asked and self._require_language_choice:
                raise ConfigError(
                    f"{file.path} has subtitles in {tags}. Choose with cues.language."
                )
            self._inventory.unused(
                candidates[0].path,
                f"There are subtitles in {tags}, and cues.language is {asked or 'not set'}.",
                "Set it to the language that is spoken.",
            )
            return None
        spoken = language_code(self._config.language)
        may_differ = spoken and not asked and is_known_language(chosen.tag)
        if may_differ and language_code(chosen.tag) != spoken:
            self._inventory.unused(
                chosen.path,
                f"It is in {chosen.tag}, and language is {spoken}, so it may be a translation.",
                "If it is what is said, choose it with cues.language.",
            )
            return None
        return chosen

    def _track(self, file: AudioRef) -> FileRows | None:
        from audionorm.metadata.timed.tracks import read_track

        config = self._config
        try:
            rows = read_track(file.path, self.tracks[file.name], config.cues, config.language)
        except ConfigError as cause:
            message = f"No subtitle track was used. {cause}"
            self._inventory.unused(file.path, message, "See cues.language.")
            return None
        return self._collect(file.path, rows)

    def _first_usable(self, paths: list[str]) -> FileRows | None:
        config = self._config
        for path in paths:
            try:
                rows = read_recording_file(self._fs, path, config.text.encoding, config.cues)
            except ConfigError as cause:
                self._inventory.unusable(path, cause)
                continue
            if collected := self._collect(path, rows):
                return collected
        return None

    def _collect(self, path: str, rows: Iterable[Segment | Finding]) -> FileRows | None:
        """Report the findings among a file's rows, and return the rest, if there are any."""
        segments = []
        for row in rows:
            if isinstance(row, Finding):
                self._findings.append(row)
            else:
                segments.append(row)
        if not segments:
            self._inventory.pass_over(path)
            return None
        if segments[0].start is None:
            return FileRows(path, segments[0], ())
        return FileRows(path, None, in_time_order(segments))
