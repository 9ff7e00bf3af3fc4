"""Choose among a recording's transcripts and timings, and with that its way of cutting."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.config.schema import Config
from audionorm.core.records import AudioRef, Segment
from audionorm.core.split_names import held_out_first
from audionorm.core.texts import join_texts, letters
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.listed_rows import Listed, Rank, fill_labels
from audionorm.metadata.records import TargetOptions
from audionorm.metadata.sidecar_reader import FileRows, SidecarReader
from audionorm.metadata.timed.formats import SUBTITLES

TIMED_MODES = ("segments", "cues")

_CONTAINERS_WITH_SUBTITLES = (".mkv", ".mka", ".webm", ".mp4", ".m4v", ".mov")
_MODES_IN_WORDS = {
    "none": "kept whole",
    "fixed": "cut to one length",
    "silence": "cut at silences",
    "align": "aligned",
}


class TextChoice(NamedTuple):
    whole: Segment
    """The row for the whole recording."""

    segments: tuple[Segment, ...]
    """What it is cut by."""

    mode: str
    """A value of `chunk.mode`."""


class TextChooser:
    """Files that lose to another are reported to the inventory."""

    def __init__(
        self, config: Config, target: TargetOptions, sidecars: SidecarReader, inventory: Inventory
    ) -> None:
        self._config = config
        self._target = target
        self._sidecars = sidecars
        self._inventory = inventory
        mode = config.chunk.mode
        self._wants_subtitles = mode in TIMED_MODES or (mode == "auto" and target.needs_text)

    def wants_tracks(self, file: AudioRef) -> bool:
        """Whether the subtitles inside a file would be used."""
        if not (self._wants_subtitles and file.name.lower().endswith(_CONTAINERS_WITH_SUBTITLES)):
            return False
        if self._config.corpus == "none" and self._config.chunk.mode == "auto":
            return False
        return not self._sidecars.index.subtitles(file.path)

    def choose(self, file: AudioRef, listed: Listed, corpus_transcript: str | None) -> TextChoice:
        """`listed` is what the lists say of the file, and `corpus_transcript` its corpus's text file."""
        whole, timed_transcript = self._transcript(file, listed, corpus_transcript)
        timed = self._timed_rows(file, listed, whole, timed_transcript)
        if timed and timed.whole:  # It is a JSON file that has no times after all.
            self._inventory.used_file(timed.path)
            whole = (
                fill_labels(whole, timed.whole) if whole.text else fill_labels(timed.whole, whole)
            )
            timed = None
        mode = self._target.chunk_mode(timed=_mode_for(timed) if timed else None, text=whole.text)
        if timed and mode in TIMED_MODES:
            self._inventory.used_file(timed.path)
            has_channels = any(segment.channel is not None for segment in timed.segments)
            return TextChoice(whole, timed.segments, "segments" if has_channels else mode)
        if timed:
            whole = self._without_cutting(whole, timed, mode)
        if not self._wants_subtitles and (subtitles := self._sidecars.index.subtitles(file.path)):
            self._inventory.unused(subtitles[0].path, *_advice_for_unused_times(mode, "cues"))
        return TextChoice(whole, (), mode)

    def _transcript(
        self, file: AudioRef, listed: Listed, corpus_transcript: str | None
    ) -> tuple[Segment, FileRows | None]:
        """The best untimed row of a file, and its text file if that holds times."""
        rank_over_sidecars = Rank.METADATA_CSV if self._config.text.suffix else Rank.CORPUS
        is_sure = (listed.rank or 0) >= rank_over_sidecars and not listed.by_stem_alone
        if listed.whole.text and is_sure:
            return listed.whole, None
        sidecar = self._sidecars.transcript(file, corpus_transcript)
        if sidecar is None or sidecar.whole is None:
            return listed.whole, sidecar
        self._inventory.used_file(sidecar.path)
        if not sidecar.whole.text:
            return listed.whole, None
        if listed.by_stem_alone and listed.whole.text:  # The row is about a file of the same name.
            return sidecar.whole, None
        return fill_labels(sidecar.whole, listed.whole), None

    def _timed_rows(
        self, file: AudioRef, listed: Listed, whole: Segment, timed_transcript: FileRows | None
    ) -> FileRows | None:
        """The best times for a file, or a JSON file's row for all of it."""
        if listed.segments:
            return FileRows(listed.segments[0].file, None, tuple(listed.segments))
        mode = self._config.chunk.mode
        subtitles = self._sidecars.subtitles(file) if self._wants_subtitles else None
        if subtitles and mode != "segments":
            return subtitles
        reads_timings = self._config.corpus != "none" or mode in TIMED_MODES
        timings = self._sidecars.timings(file) if reads_timings else None
        best = timings if timings and timings.segments else timed_transcript or subtitles or timings
        if not (best and best.segments and whole.text) or mode in TIMED_MODES:
            return best
        # Unasked, times replace a transcript only if that is a sidecar file with the same words.
        timed_text = "".join([segment.text or "" for segment in best.segments])
        if whole is not listed.whole and letters(timed_text) == letters(whole.text):
            return best
        self._inventory.unused(
            best.path,
            "The audio has a transcript as a whole, which was used in its place.",
            "To cut by these times, set chunk.mode: segments.",
        )
        return None

    def _without_cutting(self, whole: Segment, timed: FileRows, mode: str) -> Segment:
        """The row for a file that has times, and is not cut by them."""
        is_subtitle_file = timed.path.lower().endswith(SUBTITLES)
        is_from_recognizer = _mode_for(timed) == "cues" and not is_subtitle_file
        if is_from_recognizer and not whole.text and mode == "none":
            self._inventory.used_file(timed.path)  # A recognizer writes down all that is said.
            text = join_texts([segment.text or "" for segment in timed.segments])
            whole = replace(whole, text=text)
        else:
            advice = _advice_for_unused_times(mode, _mode_for(timed))
            self._inventory.partly_unused(timed.path, *advice)
        return fill_labels(whole, _common_labels(timed.segments))


def _mode_for(timed: FileRows) -> str:
    """The way of cutting that would use these times."""
    return "cues" if timed.segments[0].text_source == "cues" else "segments"


def _common_labels(segments: Sequence[Segment]) -> Segment:
    """The labels that all segments share, and the split that is furthest from training."""
    return Segment(
        speaker=_only(segment.speaker for segment in segments),
        language=_only(segment.language for segment in segments),
        split=held_out_first(segment.split for segment in segments),
        extra={
            name: value
            for name, value in segments[0].extra.items()
            if all(segment.extra.get(name) == value for segment in segments)
        },
    )


def _only(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _advice_for_unused_times(mode: str, better_mode: str) -> tuple[str, str]:
    """The message and the fix for times that a way of cutting does not use."""
    message = f"Its times and texts were not used, because the audio is {_MODES_IN_WORDS[mode]}."
    return message, f"To cut by them, set chunk.mode: {better_mode}, and no clip length."
