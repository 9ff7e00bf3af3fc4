"""Put together what lists and sidecars say of a recording, and choose its way of cutting."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.config.schema import DEFAULT_PROFILE, Config
from audionorm.core.errors import ConfigError
from audionorm.core.records import AudioRef, Segment
from audionorm.core.spool import Spool
from audionorm.core.texts import join_texts
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.listed_rows import (
    Listed,
    Rank,
    common_labels,
    fill_labels,
    in_time_order,
    is_event,
)
from audionorm.metadata.records import TargetOptions
from audionorm.metadata.same_words import differ, have_words_of, spelled_out_first
from audionorm.metadata.sidecars.index import TRANSCRIPTS, Sidecar
from audionorm.metadata.sidecars.reader import FileRows, SidecarReader
from audionorm.metadata.timed.formats import ALWAYS_TIMED, SUBTITLES

TIMED_MODES = ("segments", "cues")

VIDEOS = (".mkv", ".mka", ".webm", ".mp4", ".m4v", ".mov")
_MODES_IN_WORDS = {
    "none": "kept whole",
    "fixed": "cut to one length",
    "silence": "cut at silences",
    "align": "aligned",
}
_LONGEST_UTTERANCE_SECONDS = 20
_REPLACED = "other files describe its recording"
_MAY_HOLD_TEXT = (*TRANSCRIPTS, *ALWAYS_TIMED, ".csv", ".tsv")


class TextChoice(NamedTuple):
    whole: Segment
    """The row for the whole recording."""

    segments: tuple[Segment, ...]
    """What it is cut by."""

    events: tuple[Segment, ...]
    mode: str
    """A value of `chunk.mode`."""


class TextChooser:
    """Each sidecar of a recording ends in the inventory: as used, as set aside, or as an error."""

    def __init__(
        self, config: Config, target: TargetOptions, sidecars: SidecarReader, inventory: Inventory
    ) -> None:
        self._config = config
        self._target = target
        self._sidecars = sidecars
        self._inventory = inventory
        mode = config.chunk.mode
        self._wants_subtitles = mode in TIMED_MODES or (mode == "auto" and target.needs_text)
        self._takes_no_text = not target.needs_text and config.profile != DEFAULT_PROFILE
        is_free_to_cut = mode == "auto" and not config.has_clip_length and config.corpus != "none"
        self._takes_subtitles = config.cues.cut and is_free_to_cut and not self._takes_no_text
        """Whether subtitles are used for a recording that has no other text."""

        self._replaced_kinds: set[str] = set()
        self._beside_empty_files = Spool[tuple[str, str, str]]()

    def wants_tracks(self, file: AudioRef) -> bool:
        """Whether the subtitles inside a file would be used."""
        if not (self._wants_subtitles and file.name.lower().endswith(VIDEOS)):
            return False
        if self._config.corpus == "none" and self._config.chunk.mode == "auto":
            return False
        return not self._sidecars.subtitle_files(file)

    def choose(self, file: AudioRef, listed: Listed, corpus_transcript: str | None) -> TextChoice:
        """`listed` is what the lists say of the file, and `corpus_transcript` its corpus's text file."""
        sidecars = self._sidecars.index.of(file.path)
        if corpus_transcript and not (self._config.text.suffix and sidecars):
            sidecars = [sidecar for sidecar in sidecars if sidecar.path != corpus_transcript]
            sidecars.insert(0, Sidecar(corpus_transcript, ".txt", "text"))
        contents, faults = self._read(file, listed, sidecars)
        whole = self._whole(listed, contents)
        events = list(listed.events)
        for rows in contents:
            if rows.segments and all(map(is_event, rows.segments)):
                self._inventory.used_file(rows.path)
                events += rows.segments
        timed_files = [rows for rows in contents if not all(map(is_event, rows.segments))]
        timed = self._timed_rows(file, listed, whole, timed_files)
        if events and not timed and self._cuts_by(events, whole):
            timed, events = FileRows(events[0].file, None, _distinct(events)), []
        choice = self._cut(whole, timed, _distinct(events))
        self._account_for_rest(file, choice, sidecars, faults)
        return choice

    def _cuts_by(self, events: Sequence[Segment], whole: Segment) -> bool:
        """Events that name their channel, as Raven's do, may be lost in the mix, so they are cuts."""
        if whole.text or all(event.channel is None for event in events):
            return self._config.chunk.mode == "segments"
        return self._target.chunk_mode(timed="segments", text=None) == "segments"

    def _read(
        self, file: AudioRef, listed: Listed, sidecars: Sequence[Sidecar]
    ) -> tuple[list[FileRows], dict[str, ConfigError]]:
        """The sidecars other than subtitles, and why some of them cannot be used."""
        contents, faults = [], {}
        for sidecar in sidecars:
            if why := self._reason_not_to_read(sidecar, listed):
                self._inventory.set_aside(sidecar.path, why)
            elif not sidecar.is_subtitles:
                try:
                    rows = self._sidecars.read(file, sidecar)
                except ConfigError as cause:
                    faults[sidecar.path] = cause
                else:
                    contents += [rows] if rows else []
        return contents, faults

    def _reason_not_to_read(self, sidecar: Sidecar, listed: Listed) -> str | None:
        config = self._config
        is_plain = sidecar.suffix.lower() in TRANSCRIPTS and sidecar.is_beside
        if config.text.suffix and is_plain and sidecar.meaning != "text":
            return "text.suffix names other files"
        is_asked_for = config.chunk.mode in TIMED_MODES or (config.text.suffix and sidecar.meaning)
        if config.corpus == "none" and not (is_plain or sidecar.is_subtitles or is_asked_for):
            return "corpus is none"
        if is_plain and self._overrules_sidecars(listed) and config.chunk.mode not in TIMED_MODES:
            return "a list of higher rank has its recording's text"
        return None

    def _overrules_sidecars(self, listed: Listed) -> bool:
        ranks = [Rank.GIVEN] if self._config.text.suffix else [Rank.GIVEN, Rank.CORPUS]
        return bool(listed.whole.text) and listed.rank in ranks and not listed.by_stem_alone

    def _whole(self, listed: Listed, contents: Sequence[FileRows]) -> Segment:
        """One row for the untimed rows of a recording. Texts that differ are reported."""
        with_text = [rows.whole for rows in contents if rows.whole and rows.whole.text]
        if len(with_text) > 1 and not self._config.text.suffix:
            with_text = spelled_out_first(with_text)
        whole = listed.whole
        if with_text and not self._list_wins(listed):
            is_about_namesake = listed.by_stem_alone and differ(whole, with_text[0])
            whole = with_text[0] if is_about_namesake else fill_labels(with_text[0], whole)
        self._report_other_texts(listed, with_text)
        for rows in contents:
            if rows.whole is None:
                continue
            if rows.whole.text and rows.path != whole.file:
                self._inventory.set_aside(rows.path, "another file has its recording's text")
            else:
                self._inventory.used_file(rows.path)
            whole = fill_labels(whole, rows.whole)
        return whole

    def _list_wins(self, listed: Listed) -> bool:
        is_metadata_csv = listed.rank == Rank.METADATA_CSV and not listed.by_stem_alone
        return self._overrules_sidecars(listed) or (is_metadata_csv and bool(listed.whole.text))

    def _report_other_texts(self, listed: Listed, with_text: Sequence[Segment]) -> None:
        """Nothing is reported where a setting, a corpus or a file's name says which text counts."""
        if not with_text or self._config.text.suffix or self._overrules_sidecars(listed):
            return
        best, *others = with_text
        fix = f"Give the right one as text.file. {OR_EXCLUDE}"
        if differ(listed.whole, best) and not listed.by_stem_alone:
            message = f"{listed.whole.file} gives its recording another text."
            self._inventory.partly_unused(best.file, message, fix)
        for other in others:
            is_variant = "original" in other.file.lower() or other.file.lower().endswith(".json")
            if differ(best, other) and not is_variant:
                self._inventory.unused(
                    other.file, "Another file gives its recording another text.", fix
                )

    def _timed_rows(
        self, file: AudioRef, listed: Listed, whole: Segment, timed_files: Sequence[FileRows]
    ) -> FileRows | None:
        """The best times for a recording. Those with texts are better than those without."""
        mode = self._config.chunk.mode
        from_lists = []
        if listed.segments:
            from_lists.append(FileRows(listed.segments[0].file, None, tuple(listed.segments)))
            if _has_text(from_lists[0]) or listed.rank == Rank.GIVEN:
                return from_lists[0]
        has_text = whole.text or any(map(_has_text, timed_files))
        uses_subtitles = self._wants_subtitles or (self._takes_subtitles and not has_text)
        subtitles = self._sidecars.subtitles(file) if uses_subtitles else None
        if self._takes_subtitles and whole.text and not (uses_subtitles or timed_files):
            subtitles = self._subtitles_with_words_of(file, whole, listed)
        from_subtitles = [subtitles] if subtitles else []
        if mode == "segments":
            candidates = [*timed_files, *from_subtitles, *from_lists]
        else:
            candidates = [*from_subtitles, *timed_files, *from_lists]
        best = max(candidates, key=_has_text, default=None)
        if not (best and whole.text) or mode in TIMED_MODES or best is subtitles:
            return best
        # Unasked, times replace a transcript only if that is a sidecar file with the same words.
        has_same_words = have_words_of(best.segments, whole)
        if has_same_words and whole.file != listed.whole.file and not _is_one_utterance(best):
            return best
        if has_same_words or not _has_text(best) or listed.rank in (Rank.GIVEN, Rank.CORPUS):
            self._inventory.set_aside(best.path, "its recording has a transcript as a whole")
        else:
            message = "Its recording has a transcript as a whole, with other words, which was used."
            fix = f"To cut by these times, set chunk.mode: segments. {OR_EXCLUDE}"
            self._inventory.unused(best.path, message, fix)
        return None

    def _subtitles_with_words_of(
        self, file: AudioRef, whole: Segment, listed: Listed
    ) -> FileRows | None:
        """A recognizer writes one text as a transcript and as subtitles."""
        languages = {sidecar.tag for sidecar in self._sidecars.subtitle_files(file)}
        if len(languages) != 1 or whole.file == listed.whole.file:
            return None
        subtitles = self._sidecars.subtitles(file)
        return subtitles if subtitles and have_words_of(subtitles.segments, whole) else None

    def _cut(
        self, whole: Segment, timed: FileRows | None, events: tuple[Segment, ...]
    ) -> TextChoice:
        mode = self._target.chunk_mode(timed=_mode_for(timed) if timed else None, text=whole.text)
        if not timed:
            return TextChoice(whole, (), events, mode)
        if mode in TIMED_MODES:
            self._inventory.used_file(timed.path)
            has_channels = any(segment.channel is not None for segment in timed.segments)
            return TextChoice(whole, timed.segments, events, "segments" if has_channels else mode)
        is_subtitle_file = timed.path.lower().endswith(SUBTITLES)
        is_from_recognizer = _mode_for(timed) == "cues" and not is_subtitle_file
        if is_from_recognizer and not whole.text and mode == "none":
            self._inventory.used_file(timed.path)  # A recognizer writes down all that is said.
            text = join_texts([segment.text or "" for segment in timed.segments])
            whole = replace(whole, text=text)
        else:
            self._report_unused_times(timed.path, mode, _mode_for(timed))
        labelled = tuple(segment for segment in timed.segments if segment.labels)
        whole = fill_labels(whole, common_labels(timed.segments))
        return TextChoice(whole, (), events + labelled, mode)

    def _report_unused_times(self, path: str, mode: str, better_mode: str) -> None:
        if self._takes_no_text:
            self._inventory.set_aside(path, "the trainer takes no text")
            return
        message = (
            f"Its times and texts were not used, because the audio is {_MODES_IN_WORDS[mode]}."
        )
        fix = f"To cut by them, set chunk.mode: {better_mode}, and no clip length. {OR_EXCLUDE}"
        self._inventory.partly_unused(path, message, fix)

    def _account_for_rest(
        self,
        file: AudioRef,
        choice: TextChoice,
        sidecars: Sequence[Sidecar],
        faults: dict[str, ConfigError],
    ) -> None:
        """A file that was not used is an error, unless another has given what it could give."""
        if not sidecars:
            return
        whole = choice.whole
        has_text = bool(whole.text or choice.segments)
        subtitles = self._sidecars.subtitle_files(file)
        if subtitles and not (has_text or self._wants_subtitles or self._takes_subtitles):
            self._report_unused_times(subtitles[0].path, choice.mode, "cues")
        for sidecar in sidecars:
            path = sidecar.path
            has_labels = bool(choice.events or whole.labels or whole.caption)
            is_replaced = has_text or (has_labels and not path.lower().endswith(_MAY_HOLD_TEXT))
            if path not in faults:
                self._inventory.set_aside(path, _REPLACED)
            elif is_replaced:
                self._replaced_kinds.add(sidecar.suffix)
                self._inventory.set_aside(path, _REPLACED)
            elif any(self._sidecars.is_empty(other.path) for other in sidecars):
                self._beside_empty_files.append((path, sidecar.suffix, str(faults[path])))
            else:
                self._inventory.unusable(path, faults[path])

    def report_unread_files(self) -> None:
        """An empty file says that nothing is heard, where its like replace unread files elsewhere."""
        for path, suffix, cause in self._beside_empty_files:
            if suffix in self._replaced_kinds:
                self._inventory.set_aside(path, _REPLACED)
            else:
                self._inventory.unusable(path, ConfigError(cause))


def _distinct(events: Sequence[Segment]) -> tuple[Segment, ...]:
    """A list and a sidecar may have the same events."""
    by_key = {(event.start, event.end, event.labels, event.channel): event for event in events}
    return in_time_order(list(by_key.values()))


def _is_one_utterance(timed: FileRows) -> bool:
    """Whether exact times cover one speaker's short recording, as a forced aligner's do."""
    is_short = all((segment.end or 0) <= _LONGEST_UTTERANCE_SECONDS for segment in timed.segments)
    voices = {(segment.speaker, segment.channel) for segment in timed.segments}
    return is_short and len(voices) == 1 and _mode_for(timed) == "segments"


def _has_text(timed: FileRows) -> bool:
    return any(segment.text for segment in timed.segments)


def _mode_for(timed: FileRows) -> str:
    """The way of cutting that would use these times."""
    return "cues" if timed.segments[0].text_source == "cues" else "segments"
