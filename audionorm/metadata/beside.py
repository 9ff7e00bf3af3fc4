"""What the files beside one recording, and the tracks inside it, say about it."""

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
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.listed_rows import in_time_order
from audionorm.metadata.sidecars import TIMINGS, SidecarIndex, choose_subtitles


class Contents(NamedTuple):
    """The rows of one file: one for the whole recording, or timed ones."""

    path: str
    whole: Segment | None
    segments: tuple[Segment, ...]


class Beside:
    """Reads on demand. A file that cannot be used is reported, and counts as absent.

    The readers are imported when a file needs them, since their patterns take 20 ms to compile.
    """

    def __init__(
        self, fs: InputFileSystem, config: Config, inventory: Inventory, findings: list[Finding]
    ) -> None:
        self._config, self._inventory, self._findings = config, inventory, findings
        self._fs = fs
        self.index = SidecarIndex(fs, config.text.suffix)
        self.needs_a_choice = True
        """Whether subtitles in several languages stop the run until one is chosen."""
        self.tracks: Mapping[str, SubtitleTracks] = {}
        """The subtitles inside the files that have any, by name."""

    def _contents(self, path: str, rows: Iterable[Segment | Finding]) -> Contents | None:
        rows = list(rows)
        self._findings += (row for row in rows if isinstance(row, Finding))
        segments = [row for row in rows if isinstance(row, Segment)]
        if not segments:
            self._inventory.pass_over(path)
            return None
        if segments[0].start is None:
            return Contents(path, segments[0], ())
        return Contents(path, None, in_time_order(segments))

    def _first(self, paths: Iterable[str]) -> Contents | None:
        from audionorm.metadata.recording_files import read_recording_file

        for path in paths:
            try:
                rows = read_recording_file(
                    self._fs, path, self._config.text.encoding, self._config.cues
                )
            except ConfigError as cause:
                self._inventory.unusable(path, cause)
                continue
            if contents := self._contents(path, rows):
                return contents
        return None

    def transcript(self, file: AudioRef, of_corpus: str | None) -> Contents | None:
        """Its text file. `of_corpus` is the one that its corpus has for it."""
        text = self._config.text
        match = re.search(text.key, stem(file.name)) if text.key else None
        key = match[match.lastindex or 0] if match else None
        paths = self.index.beside(file.path, self.index.suffixes, key)
        if of_corpus and not (text.suffix and paths):
            paths = [of_corpus]
        return self._first(path for path in paths if path not in text.file) if paths else None

    def timings(self, file: AudioRef) -> Contents | None:
        """Its TextGrid or its JSON."""
        paths = [at for at in self.index.beside(file.path, TIMINGS) if at not in self._inventory]
        return self._first(paths) if paths else None

    def subtitles(self, file: AudioRef) -> Contents | None:
        """Its subtitle file, or else its track. Raises ConfigError if a language has to be chosen."""
        found, cues = self.index.subtitles(file.path), self._config.cues
        if not found:
            return self._track(file) if file.name in self.tracks else None
        chosen = choose_subtitles(found, cues.language or self._config.language)
        if not (chosen := chosen or choose_subtitles(found, cues.language)):
            tags = ", ".join(sorted({tag for tag, _ in found}))
            if not cues.language and self.needs_a_choice:
                raise ConfigError(
                    f"{file.path} has subtitles in {tags}. Choose with cues.language."
                )
            message = (
                f"There are subtitles in {tags}, and cues.language is {cues.language or 'not set'}."
            )
            self._inventory.unused(found[0][1], message, "Set it to the language that is spoken.")
            return None
        tag, path = chosen
        spoken = language_code(self._config.language)
        if spoken and not cues.language and is_known_language(tag) and language_code(tag) != spoken:
            message = f"It is in {tag}, and language is {spoken}, so it may be a translation."
            self._inventory.unused(
                path, message, "If it is what is said, choose it with cues.language."
            )
            return None
        contents = self._first([path])
        if contents and is_known_language(tag):
            tagged = (replace(cue, language=language_code(tag)) for cue in contents.segments)
            return contents._replace(segments=tuple(tagged))
        return contents

    def _track(self, file: AudioRef) -> Contents | None:
        from audionorm.metadata.recording_files import shifted
        from audionorm.metadata.timed.tracks import choose_track, track_cues

        cues = self._config.cues
        try:
            track = choose_track(
                file.path, self.tracks[file.name], cues.language, self._config.language
            )
        except ConfigError as cause:
            self._inventory.unused(
                file.path, f"No subtitle track was used. {cause}", "See cues.language."
            )
            return None
        return self._contents(file.path, shifted(track_cues(file.path, track, cues.styles), cues))
