"""Read the sidecar files of a recording, and the subtitle tracks inside it."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, as_error
from audionorm.core.languages import is_known_language, language_code
from audionorm.core.records import AudioRef, Segment, SubtitleTracks
from audionorm.metadata.finding.heads import head_or_nothing
from audionorm.metadata.finding.hints import UNREAD
from audionorm.metadata.inventory import Outcome
from audionorm.metadata.listed_rows import in_time_order
from audionorm.metadata.lists.cells import describe_sounds
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.records import InputMetadata
from audionorm.metadata.sidecars.index import (
    TRANSCRIPTS,
    Sidecar,
    SidecarIndex,
    choose_subtitles,
)
from audionorm.metadata.timed.formats import ALWAYS_TIMED

_NOT_SPEECH = re.compile(r"chapters?|meta(data)?|descriptions?|thumbnails?|storyboard")
"""The kinds of WebVTT tracks that are no subtitles."""

_PHRASE = r"[^\W\d_] [^\s\d,;]+ [^\W\d_]|[\u0e00-\ud7ff ]{7}"
"""Three words, or as many letters of a script that needs no spaces."""

_CELL = r"[\t\n|{]|^[\d.]+\s"
_EMPTY = "it holds no words"
_SAMPLE = 20


class FileRows(NamedTuple):
    """What one file says of a recording: a row for the whole of it, timed rows, or both."""

    path: str
    whole: Segment | None
    segments: tuple[Segment, ...]


class SidecarReader:
    """Reads on demand. `list_file` gives a file with the settings for reading it.

    With `require_language_choice`, subtitles in several languages stop the run until one is chosen.
    """

    def __init__(
        self,
        index: SidecarIndex,
        list_file: Callable[[str], ListFile],
        config: Config,
        metadata: InputMetadata,
        *,
        require_language_choice: bool,
    ) -> None:
        self.index = index
        self._list_file = list_file
        self._config = config
        self._inventory = metadata.inventory
        self._findings = metadata.findings
        self._require_language_choice = require_language_choice
        self.tracks: Mapping[str, SubtitleTracks] = {}
        """The subtitles inside the files that have any, by name."""

    def read(self, file: AudioRef, sidecar: Sidecar) -> FileRows | None:
        """None for a file that says nothing, or that cannot be read, which is reported.

        Raises ConfigError for one whose form is not understood.
        """
        path = sidecar.path
        if path.lower().endswith(UNREAD):
            raise ConfigError(f"{path} is in a format that is not read. Save it as text or CSV.")
        table = self._list_file(path)
        try:
            text = _text_of(table, sidecar)
        except ConfigError as cause:
            self._inventory.unusable(path, cause)
            return None
        default_meaning = table.default_meaning or self._usual_timed_words.get(
            sidecar.suffix.lower()
        )
        table = dataclasses.replace(table, default_meaning=default_meaning, recording=file.path)
        return self._collect(path, self._rows(table, sidecar, text))

    def _rows(self, table: ListFile, sidecar: Sidecar, text: str) -> Sequence[Segment | Finding]:
        from audionorm.metadata.sidecars.content import read_sidecar

        meaning, default_meaning = sidecar.meaning, table.default_meaning
        if len(table.positions) == 1:
            meaning = meaning or table.positions[0]
        elif meaning == "labels" and default_meaning != "labels" and self._labels_are_speech:
            meaning = "text"
        elif not meaning and sidecar.suffix.lower() in TRANSCRIPTS and self._have_captions:
            default_meaning = "caption"
        table = dataclasses.replace(
            table, meaning=meaning, default_meaning=default_meaning, format="auto", columns=()
        )
        return read_sidecar(table, sidecar, text, self._config.cues)

    @cached_property
    def _usual_timed_words(self) -> dict[str, str]:
        """Whether most files with a suffix hold timed `text` or `labels`. A short one may not show it."""
        from audionorm.metadata.sidecars.content import timed_words

        votes = defaultdict[str, Counter[str]](Counter)
        for sidecar in islice(self.index, _SAMPLE):
            if sidecar.path.lower().endswith(ALWAYS_TIMED):
                continue
            table = self._list_file(sidecar.path)
            table = dataclasses.replace(table, recording=sidecar.path, read_headers=None)
            with suppress(ConfigError):
                if words := timed_words(self._rows(table, sidecar, _text_of(table, sidecar))):
                    votes[sidecar.suffix.lower()][words] += 1
        return {
            suffix: words
            for suffix, counts in votes.items()
            for words, count in counts.items()
            if 3 * count >= 2 * counts.total()
        }

    @cached_property
    def _have_captions(self) -> bool:
        """Whether the text files describe sounds. One alone does not show it."""
        texts = self._sample(lambda sidecar: sidecar.suffix.lower() in TRANSCRIPTS)
        return describe_sounds([text if len(text) < 600 else "" for text in texts])

    @cached_property
    def _labels_are_speech(self) -> bool:
        """Some corpora call their transcripts labels. Classes recur, and have few words."""
        texts = [text.strip() for text in self._sample(lambda sidecar: sidecar.meaning == "labels")]
        phrases = {
            text for text in texts if re.search(_PHRASE, text) and not re.search(_CELL, text)
        }
        return len(phrases) > len(texts) / 2 and not describe_sounds(texts)

    def _sample(self, test: Callable[[Sidecar], bool]) -> list[str]:
        """The starts of some sidecars."""
        files = (
            self._list_file(sidecar.path) for sidecar in islice(filter(test, self.index), _SAMPLE)
        )
        return [head_or_nothing(file.fs, file.path).text for file in files]

    def is_empty(self, path: str) -> bool:
        """Whether a file has been read, and held nothing."""
        return self._inventory.outcome(path) == Outcome("set_aside", _EMPTY)

    def subtitle_files(self, file: AudioRef) -> list[Sidecar]:
        sidecars = (sidecar for sidecar in self.index.of(file.path) if sidecar.is_subtitles)
        return [sidecar for sidecar in sidecars if not _NOT_SPEECH.search(sidecar.suffix.lower())]

    def subtitles(self, file: AudioRef) -> FileRows | None:
        """A recording's subtitle file, or else its track. Raises ConfigError for want of a language."""
        candidates = self.subtitle_files(file)
        if not candidates:
            return self._track(file) if file.name in self.tracks else None
        chosen = self._choose_language(file, candidates)
        if chosen is None:
            return None
        try:
            rows = self.read(file, chosen)
        except ConfigError as cause:
            self._inventory.unusable(chosen.path, cause)
            return None
        if rows and is_known_language(chosen.tag):
            language = language_code(chosen.tag)
            cues = tuple(replace(cue, language=language) for cue in rows.segments)
            return rows._replace(segments=cues)
        return rows

    def _choose_language(self, file: AudioRef, candidates: list[Sidecar]) -> Sidecar | None:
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

    def _collect(self, path: str, rows: Iterable[Segment | Finding]) -> FileRows | None:
        """Report the findings among a file's rows, and return the rest, if there are any."""
        segments, findings = [], []
        for row in rows:
            if isinstance(row, Finding):
                findings.append(row)
            else:
                segments.append(row)
        faults = [finding for finding in findings if finding.code == "bad_row"]
        if len(faults) > len(segments):  # The file was misread, or most of it is lost.
            findings = list(map(as_error, findings))
        self._findings += findings
        if not segments:
            self._inventory.set_aside(path, _EMPTY)
            return None
        whole = next((row for row in segments if row.start is None), None)
        return FileRows(
            path, whole, in_time_order([row for row in segments if row.start is not None])
        )


def _text_of(table: ListFile, sidecar: Sidecar) -> str:
    from audionorm.metadata.lists.workbook import is_workbook, workbook_text

    if sidecar.suffix.lower() not in TRANSCRIPTS and is_workbook(table):
        return workbook_text(table)
    return table.fs.read_text(sidecar.path, table.encoding, limits.MAX_SIDECAR_BYTES)
