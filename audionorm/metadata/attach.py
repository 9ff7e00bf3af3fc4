"""Make a source of some files: give it its text, its labels and its way of cutting."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.config.conditions import EXTRA, parse_condition
from audionorm.findings import Finding
from audionorm.languages import language_code
from audionorm.metadata.beside import Beside, Contents
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.layouts import Place
from audionorm.metadata.listed_rows import Listed, Rank, filled
from audionorm.metadata.markup import join_texts, letters, tidy_text
from audionorm.metadata.read_lists import ListReader
from audionorm.metadata.scope import Scope
from audionorm.metadata.sidecars import CONTAINERS
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.splits import NamedSplits, held_out_first
from audionorm.types import AudioRef, Segment, Source

TIMED_MODES = ("segments", "cues")
_NOTHING = Segment()


@dataclass(kw_only=True)
class Shared:
    """What the scopes of a run have in common."""

    findings: list[Finding] = field(default_factory=list)
    inventory: Inventory = field(default_factory=Inventory)
    folder_splits: NamedSplits = field(default_factory=lambda: NamedSplits(()))
    clip_rows: ClipMatcher = field(default_factory=ClipMatcher)
    """The rows of lists that name our clips."""

    corrections: ClipMatcher = field(default_factory=ClipMatcher)


class Metadata:
    """The texts and labels of a scope. Making it reads the scope's lists.

    `chunk_mode` is the profile's, and with `takes_subtitles` that cuts by subtitles unasked.
    `inputs` are the paths of all the run's inputs.
    """

    def __init__(
        self,
        scope: Scope,
        shared: Shared,
        speakers: SpeakerNames,
        chunk_mode: Callable[..., str],
        inputs: Sequence[str],
        *,
        takes_subtitles: bool,
    ) -> None:
        self.scope, self.speakers, self.chunk_mode = scope, speakers, chunk_mode
        self.config = config = scope.config
        self._shared, self.inventory = shared, shared.inventory
        self.reader = ListReader(scope, shared.clip_rows, shared.inventory, shared.findings)
        self.reader.read(inputs)
        self.beside = Beside(config, shared.inventory, shared.findings)
        self.columns: set[str] = set()
        """The names under `extra` that its sources have."""
        self.conditions = [parse_condition(text) for text in config.filters.where]
        mode = config.chunk.mode
        self._wants_subtitles = mode in TIMED_MODES or (mode == "auto" and takes_subtitles)
        self._any_text = False
        self._defaults = Segment(
            language=language_code(config.language),
            extra={"input": self.scope.name} if self.scope.name else {},
        )

    def wants_tracks(self, file: AudioRef) -> bool:
        """Whether the subtitles inside a file would be used."""
        if not (self._wants_subtitles and file.name.lower().endswith(CONTAINERS)):
            return False
        is_allowed = self.config.corpus != "none" or self.config.chunk.mode != "auto"
        return is_allowed and not self.beside.index.subtitles(file.path)

    def attach(self, files: tuple[AudioRef, ...]) -> Source:
        """The source of these files. One that can give no clip gets a `drop_reason`."""
        first, layouts = files[0], self.reader.layouts
        place = layouts.place_of(first.path) if layouts else None
        listed = self.reader.transcripts.listed.of(first.path)
        whole, segments, mode = self._texts(first, listed, place)
        of_corpus = layouts.labels_of(place) if place else _NOTHING
        whole = self._with_labels(whole, first, of_corpus, place)
        segments = tuple(
            [self._tidied(filled(segment, replace(whole, speaker=None))) for segment in segments]
        )
        for row in (whole, *segments):
            self.columns.update(row.extra)
            self._any_text = self._any_text or row.text is not None
        source = Source(
            files=files, mode=mode, segments=segments, whole=whole, corpus_speaker=of_corpus.speaker
        )
        source = replace(source, speaker=self.speakers.of(source))
        is_listed = listed.rank is not None and (listed.rank > Rank.FOUND or not place)
        if not (is_listed or whole.text or segments) and self._is_closed(first, place):
            return replace(source, drop_reason="unlisted", message="no list of its corpus names it")
        return self._filtered(source)

    def _is_closed(self, file: AudioRef, place: Place | None) -> bool:
        """Whether the lists around a file name all the audio that belongs to the dataset."""
        if place:
            return place.layout.only_listed
        return os.path.dirname(file.path) in self.reader.transcripts.complete_folders

    def _texts(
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
        mode = self.chunk_mode(timed=offered, has_text=whole.text is not None)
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
            file, self.reader.layouts.find(place, template) if place and template else None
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
        if first.text_source == "cues" and not whole.text and mode == "none":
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

    def _with_labels(
        self, whole: Segment, file: AudioRef, of_corpus: Segment, place: Place | None
    ) -> Segment:
        if place:
            whole = filled(whole, replace(of_corpus, speaker=None))
            if group := place.layout.group and whole.extra.get(place.layout.group):
                whole = replace(whole, group=f"{place.layout.name}:{group}")
        if self._defaults != _NOTHING:
            whole = filled(whole, self._defaults)
            whole = replace(whole, extra=whole.extra | self._defaults.extra)
        if not whole.split and (
            split := self._shared.folder_splits.of(file.name.rpartition("/")[0])
        ):
            whole = replace(whole, split=split)
        return self._tidied(whole)

    def _tidied(self, row: Segment) -> Segment:
        config = self.config
        if row.split and (config.corpus == "none" or not config.split.official):
            row = replace(row, split=None)
        if row.text and (config.text.replace or config.text.strip_markup):
            row = replace(row, text=tidy_text(row.text, config.text))
        return row

    def _filtered(self, source: Source) -> Source:
        """Leave out, before it is decoded, a source of which no clip would stay."""
        if source.mode in TIMED_MODES and not source.segments:
            return replace(
                source, drop_reason="no_cue", message="it has no subtitles or times with text"
            )
        if self._has_clip_rows(source):
            return source
        if self.config.text.required and not (source.segments or source.whole.text):
            return replace(source, drop_reason="no_text")
        if not source.segments and self.speakers.is_unwanted(source.speaker):
            return replace(
                source, drop_reason="filtered", message=f"speaker.names lacks {source.speaker}"
            )
        for condition in () if source.segments else self.conditions:
            known = {"speaker": source.speaker, "language": source.whole.language}
            known |= {EXTRA + name: value for name, value in source.whole.extra.items()}
            is_known = condition.field in known or condition.field.startswith(EXTRA)
            if is_known and not condition.holds(known.get(condition.field)):
                return replace(
                    source,
                    drop_reason="filtered",
                    message=f"filters.where refuses its {condition.field}",
                )
        return source

    def _has_clip_rows(self, source: Source) -> bool:
        matchers = self._shared.clip_rows, self._shared.corrections
        return any(matcher.names_clips_of(source.name) for matcher in matchers)

    def lacks_text(self, source: Source) -> bool:
        """Whether a source has no text, in an input that has some or should have."""
        text = self.config.text
        expected = self._any_text or self.reader.transcripts.any or text.required or text.file
        if not expected or source.segments or source.whole.text:
            return False
        return source.drop_reason in (None, "no_text") and not self._has_clip_rows(source)


def _only(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _not_cut_by(mode: str, wanted: str) -> tuple[str, str]:
    """The message and the fix for times that a way of cutting does not use."""
    how = {"none": "kept whole", "fixed": "cut to one length", "silence": "cut at silences"}[mode]
    message = f"Its times and texts were not used, because the audio is {how}."
    return message, f"To cut by them, set chunk.mode: {wanted}, and no clip length."
