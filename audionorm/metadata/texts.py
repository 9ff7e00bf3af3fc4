"""Choose among a recording's transcripts and timings, and with that its way of cutting."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from audionorm.core.config.schema import Config
from audionorm.core.records import AudioRef, Segment
from audionorm.metadata.beside import Beside, Contents
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.layouts import Layouts, Place
from audionorm.metadata.listed_rows import Listed, Rank, filled
from audionorm.metadata.markup import join_texts, letters
from audionorm.metadata.sidecars import CONTAINERS, SUBTITLES
from audionorm.metadata.splits import held_out_first

TIMED_MODES = ("segments", "cues")


@dataclass
class Texts:
    """`chunk_mode` is the profile's. With `takes_subtitles`, that cuts by subtitles unasked."""

    config: Config
    beside: Beside
    layouts: Layouts
    inventory: Inventory
    chunk_mode: Callable[..., str]
    takes_subtitles: bool

    @property
    def _wants_subtitles(self) -> bool:
        mode = self.config.chunk.mode
        return mode in TIMED_MODES or (mode == "auto" and self.takes_subtitles)

    def wants_tracks(self, file: AudioRef) -> bool:
        """Whether the subtitles inside a file would be used."""
        if not (self._wants_subtitles and file.name.lower().endswith(CONTAINERS)):
            return False
        is_allowed = self.config.corpus != "none" or self.config.chunk.mode != "auto"
        return is_allowed and not self.beside.index.subtitles(file.path)

    def choose(
        self, file: AudioRef, listed: Listed, place: Place | None
    ) -> tuple[Segment, tuple[Segment, ...], str]:
        """The row for a whole file, the segments that it is cut by, and its way of cutting."""
        whole, text_file = self._transcript(file, listed, place)
        timed = self._timed(file, listed, whole, text_file)
        if timed and timed.whole:
            self.inventory.used_file(timed.path)
            whole, timed = (
                filled(whole, timed.whole) if whole.text else filled(timed.whole, whole),
                None,
            )
        offered = None
        if timed:
            offered = "cues" if timed.segments[0].text_source == "cues" else "segments"
        mode = self.chunk_mode(timed=offered, text=whole.text)
        if timed and mode in TIMED_MODES:
            self.inventory.used_file(timed.path)
            has_channels = any(segment.channel is not None for segment in timed.segments)
            return whole, timed.segments, "segments" if has_channels else mode
        if timed:
            whole = self._uncut(whole, timed, mode)
        if subtitles := not self._wants_subtitles and self.beside.index.subtitles(file.path):
            self.inventory.unused(subtitles[0][1], *_not_cut_by(mode, "cues"))
        return whole, (), mode

    def _transcript(
        self, file: AudioRef, listed: Listed, place: Place | None
    ) -> tuple[Segment, Contents | None]:
        """The best untimed row of a file, and its text file if that holds times."""
        least = Rank.METADATA_CSV if self.config.text.suffix else Rank.CORPUS
        if listed.whole.text and (listed.rank or 0) >= least and not listed.by_stem_alone:
            return listed.whole, None
        template = place and place.layout.transcript
        found = self.beside.transcript(
            file, self.layouts.find(place, template) if place and template else None
        )
        if found is None or found.whole is None:
            return listed.whole, found
        self.inventory.used_file(found.path)
        if not found.whole.text:
            return listed.whole, None
        is_anothers = listed.by_stem_alone and listed.whole.text
        return found.whole if is_anothers else filled(found.whole, listed.whole), None

    def _timed(
        self, file: AudioRef, listed: Listed, whole: Segment, text_file: Contents | None
    ) -> Contents | None:
        """The best times for a file, or a JSON file's row for all of it."""
        if listed.segments:
            return Contents(listed.segments[0].file, None, tuple(listed.segments))
        mode, timings = self.config.chunk.mode, None
        subtitles = self.beside.subtitles(file) if self._wants_subtitles else None
        if subtitles and mode != "segments":
            return subtitles
        if self.config.corpus != "none" or mode in TIMED_MODES:
            timings = self.beside.timings(file)
        best = timings if timings and timings.segments else text_file or subtitles or timings
        if best and best.segments and whole.text and mode not in TIMED_MODES:
            said = letters("".join([segment.text or "" for segment in best.segments]))
            if whole is listed.whole or said != letters(whole.text):
                message = "The audio has a transcript as a whole, which was used in its place."
                self.inventory.unused(
                    best.path, message, "To cut by these times, set chunk.mode: segments."
                )
                return None
        return best

    def _uncut(self, whole: Segment, timed: Contents, mode: str) -> Segment:
        """The row for a file that has times, and is not cut by them."""
        segments, first = timed.segments, timed.segments[0]
        is_recognized = first.text_source == "cues" and not timed.path.lower().endswith(SUBTITLES)
        if is_recognized and not whole.text and mode == "none":
            self.inventory.used_file(timed.path)  # A recognizer wrote down all of it.
            whole = replace(whole, text=join_texts([segment.text or "" for segment in segments]))
        else:
            wanted = "cues" if first.text_source == "cues" else "segments"
            self.inventory.not_cut_by(timed.path, *_not_cut_by(mode, wanted))
        shared = Segment(
            speaker=_only(segment.speaker for segment in segments),
            language=_only(segment.language for segment in segments),
            split=held_out_first(segment.split for segment in segments),
            extra={
                k: v for k, v in first.extra.items() if all(at.extra.get(k) == v for at in segments)
            },
        )
        return filled(whole, shared)


def _only(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _not_cut_by(mode: str, wanted: str) -> tuple[str, str]:
    """The message and the fix for times that a way of cutting does not use."""
    how = {
        "none": "kept whole",
        "fixed": "cut to one length",
        "silence": "cut at silences",
        "align": "aligned",
    }[mode]
    message = f"Its times and texts were not used, because the audio is {how}."
    return message, f"To cut by them, set chunk.mode: {wanted}, and no clip length."
