"""Make a source of some files: give it its text, its labels and its way of cutting."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA, parse_condition
from audionorm.core.findings import Finding
from audionorm.core.languages import language_code
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.metadata.beside import Beside
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.layouts import Place
from audionorm.metadata.listed_rows import Rank, filled
from audionorm.metadata.markup import tidy_text
from audionorm.metadata.read_lists import ListReader
from audionorm.metadata.scope import Scope
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.splits import NamedSplits
from audionorm.metadata.texts import TIMED_MODES, Texts

_NOTHING = Segment()
_A_BOOK = "A text that no clip could hold. " * 1000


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

    `inputs` are the paths of all the run's inputs. `Texts` explains `chunk_mode` and `takes_subtitles`.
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
        self.scope, self.speakers = scope, speakers
        self.config = config = scope.config
        self._shared = shared
        self.reader = ListReader(
            scope, shared.clip_rows, shared.inventory, shared.findings,
            takes_books=lambda: chunk_mode(timed=None, text=_A_BOOK) == "align",
        )  # fmt: skip
        self.reader.read(inputs)
        beside = Beside(scope.fs, config, shared.inventory, shared.findings)
        self.texts = Texts(
            config, beside, self.reader.layouts, shared.inventory, chunk_mode, takes_subtitles
        )
        self.columns = {"channel"} if config.channels == "split" else set()
        """The names under `extra` that its sources have."""
        self.conditions = [parse_condition(text) for text in config.filters.where]
        self.aligned = 0
        """How many of its sources have their words found in their audio."""

        self._any_text = False
        self._defaults = Segment(
            language=language_code(config.language),
            extra={"input": self.scope.name} if self.scope.name else {},
        )

    def attach(self, files: tuple[AudioRef, ...]) -> Source:
        """The source of these files. One that can give no clip gets a `drop_reason`."""
        first, layouts = files[0], self.reader.layouts
        place = layouts.place_of(first.path) if layouts else None
        listed = self.reader.transcripts.listed.of(first.path)
        whole, segments, mode = self.texts.choose(first, listed, place)
        of_corpus = layouts.labels_of(place) if place else _NOTHING
        may_take_book = not (whole.text or segments) and mode in ("align", "silence")
        if may_take_book and (book := self.reader.books.for_audio(first.path)):
            whole, mode = filled(book, whole), "align"
        self.aligned += mode == "align" and bool(whole.text)
        whole = self._with_labels(whole, first, of_corpus, place)
        segments = tuple(
            [self._tidied(filled(segment, replace(whole, speaker=None))) for segment in segments]
        )
        for row in (whole, *segments):
            self.columns.update(row.extra)
            self._any_text = self._any_text or row.text is not None
        source = Source(
            files=files,
            mode="silence" if mode == "align" else mode,
            aligns=mode == "align" and bool(whole.text),
            segments=segments,
            whole=whole,
            corpus_speaker=of_corpus.speaker,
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
        if self.has_clip_rows(source):
            return source
        if self.config.chunk.mode == "align" and not (
            source.aligns or self.config.speech.transcribe
        ):
            return replace(source, drop_reason="no_text", message="it has no text to align with")
        may_get_text = source.segments or source.whole.text or self.config.speech.transcribe
        if self.config.text.required and not may_get_text:
            return replace(source, drop_reason="no_text")
        if not source.segments and self.speakers.is_unwanted(source.speaker):
            return replace(
                source, drop_reason="filtered", message=f"speaker.names lacks {source.speaker}"
            )
        for condition in () if source.segments else self.conditions:
            known = {"speaker": source.speaker}
            if source.whole.language or not self.config.speech.transcribe:
                known["language"] = source.whole.language
            known |= {EXTRA + name: value for name, value in source.whole.extra.items()}
            is_known = condition.field in known or condition.field.startswith(EXTRA)
            is_known = is_known and (condition.field, self.config.channels) != (
                f"{EXTRA}channel",
                "split",
            )
            if is_known and not condition.holds(known.get(condition.field)):
                return replace(
                    source,
                    drop_reason="filtered",
                    message=f"filters.where refuses its {condition.field}",
                )
        return source

    def has_clip_rows(self, source: Source) -> bool:
        """Whether a list or a correction names a clip of a source."""
        matchers = self._shared.clip_rows, self._shared.corrections
        return any(matcher.names_clips_of(source.name) for matcher in matchers)

    def lacks_text(self, source: Source) -> bool:
        """Whether a source has no text, in an input that has some or should have."""
        text = self.config.text
        expected = self._any_text or self.reader.transcripts.any or text.required or text.file
        if not expected or self.config.speech.transcribe or source.segments or source.whole.text:
            return False
        return source.drop_reason in (None, "no_text") and not self.has_clip_rows(source)
