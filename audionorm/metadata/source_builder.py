"""Make a source of a recording: give it its text, its labels and its way of cutting."""

import os
import re

from msgspec.structs import replace

from audionorm.core.findings import warning
from audionorm.core.languages import language_tag
from audionorm.core.markup import tidy_text
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.core.split_names import held_out_first
from audionorm.inputs import read_subtitle_tracks
from audionorm.metadata.finding.unmatched import Detail
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.layouts import CorpusMatch
from audionorm.metadata.listed_rows import Rank, fill_labels
from audionorm.metadata.read_lists import ListReader
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.sidecars.reader import SidecarReader
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.splits import NamedSplits
from audionorm.metadata.text_choice import VIDEOS, TextChooser

_LONGEST_CAPTION = 400
"""Sets for music models keep a caption where others keep a transcript. A longer text is lyrics."""

_AUGMENTED = re.compile(r"[_-](aug\d+|augmented[_-]?\d*)(?=\.\w+$)")
"""`bark_aug1.wav` is made from `bark.wav`, so both belong in one split."""

_NO_LABELS = Segment()


class SourceBuilder:
    """Builds the sources of one group of inputs. Making it reads the group's lists.

    Findings, and the record of what was read, go to `metadata`.
    """

    def __init__(
        self,
        files: GroupFiles,
        target: TargetOptions,
        speakers: SpeakerNames,
        folder_splits: NamedSplits,
        metadata: InputMetadata,
        *,
        require_language_choice: bool = True,
    ) -> None:
        self.files = files
        self.speakers = speakers
        self.lists = ListReader(files, target, metadata)
        self.lists.read()
        self._config = config = files.config
        self._folder_splits = folder_splits
        self._takes_captions = target.takes_captions
        self._sidecars = SidecarReader(
            self.lists.search.sidecars,
            self.lists.list_files.plain,
            config,
            metadata,
            require_language_choice=require_language_choice,
        )
        self._texts = TextChooser(config, target, self._sidecars, metadata.inventory)
        self._any_text = False
        self._any_caption = False
        self._first_undescribed = ""
        self._findings = metadata.findings
        self._inventory = metadata.inventory
        self._unmatched = self.lists.search.unmatched
        self._default_labels = Segment(
            language=language_tag(config.language),
            extra={"input": files.name} if files.name else {},
        )
        self.extra_columns = {"channel"} if config.channels == "split" else set()
        """The names under `extra` that the sources so far have."""

    def read_subtitle_tracks(self) -> None:
        """Read the subtitles inside the videos that may be cut by them. This starts workers."""
        videos = [file for file in self.files.audio_in_shard() if self._texts.wants_tracks(file)]
        if videos:
            self._sidecars.tracks = read_subtitle_tracks(self.files.fs, self._config, videos)

    def build(self, files: tuple[AudioRef, ...]) -> Source:
        """The source of one file, or of the roles of a pair."""
        file, layouts = files[0], self.lists.layouts
        corpus = layouts.match(file.path)
        listed = self.lists.rows.listed.of(file.path)
        corpus_transcript = layouts.transcript_of(corpus) if corpus else None
        whole, segments, events, mode = self._texts.choose(file, listed, corpus_transcript)

        may_take_long_text = not (whole.text or segments) and mode in ("align", "silence")
        if may_take_long_text and (long_text := self.lists.long_texts.for_audio(file.path)):
            whole = fill_labels(long_text, whole)
            mode = "align"

        corpus_labels = layouts.labels_of(corpus) if corpus else _NO_LABELS
        if corpus:
            whole = _with_corpus_labels(whole, corpus, corpus_labels)
        whole = self._tidy(self._with_default_labels(whole, file))
        if (
            self._takes_captions
            and not whole.caption
            and 0 < len(whole.text or "") <= _LONGEST_CAPTION
        ):
            whole = replace(whole, text=None, caption=whole.text)
        if segments:
            inherited = replace(whole, speaker=None)
            segments = tuple([self._tidy(_within(segment, inherited)) for segment in segments])
        for row in (whole, *segments):
            self.extra_columns.update(row.extra)
            self._any_text |= row.text is not None

        source = Source(
            files=files,
            mode="silence" if mode == "align" else mode,
            aligns=mode == "align" and bool(whole.text),
            segments=segments,
            whole=whole,
            events=events,
            corpus_speaker=corpus_labels.speaker,
        )
        source = replace(source, speaker=self.speakers.of(source))
        if not (whole.text or segments) and self._is_unlisted(file, listed.rank, corpus):
            return replace(source, drop_reason="unlisted", message="no list of its corpus names it")
        self._count(source, is_listed=bool(listed.whole.extra or listed.whole.speaker or corpus))
        return source

    def _count(self, source: Source, *, is_listed: bool) -> None:
        """A video that nothing describes is not counted, since it may have no sound."""
        whole = source.whole
        self._any_caption |= bool(whole.caption)
        if not (whole.text or source.segments):
            self.lists.rows.report_lack_of_words(
                source.path, has_labels=bool(whole.labels or source.events)
            )
        rows = whole, *source.segments
        if any(row.text or row.caption for row in rows):
            detail = Detail.TEXT
        elif whole.labels or source.events or source.segments:
            detail = Detail.LABELS
        elif is_listed or not source.path.lower().endswith(VIDEOS):
            detail = Detail.COLUMNS if is_listed else Detail.NOTHING
            self._first_undescribed = self._first_undescribed or source.path
            if not is_listed:
                self.lists.rows.near_misses.add_recording(source.path)
        else:
            return
        is_held_out = any(row.split in ("val", "test") for row in rows)
        self._unmatched.count(source.path, detail, is_held_out=is_held_out)

    def report_unused_files(self) -> None:
        """Call it once all sources are built."""
        self._texts.report_unread_files()
        self.lists.rows.listed.report_rival_splits()
        self.lists.rows.near_misses.report(self._inventory)
        self._unmatched.report()
        if self._any_caption and self._first_undescribed:
            known = self._unmatched.known
            lacking = known[Detail.NOTHING] + known[Detail.COLUMNS]
            message = f"It has no caption. That holds for {lacking:,} of {known.total():,} files."
            fix = "Give each a caption, or leave it out with `exclude`."
            self._findings.append(warning("missing", self._first_undescribed, message, fix))

    def expects_text(self) -> bool:
        """Whether a source without a text deserves a warning. Ask once all sources are built."""
        if self._takes_captions:
            return False
        text = self._config.text
        has_texts = self._any_text or self.lists.rows.any_text
        return bool(has_texts or text.required or text.file) and not self._config.speech.transcribe

    def _is_unlisted(self, file: AudioRef, rank: Rank | None, corpus: CorpusMatch | None) -> bool:
        """Whether the lists around a file name all the audio of their dataset, and not this file."""
        if corpus:
            return corpus.layout.only_listed and rank in (None, Rank.FOUND)
        return rank is None and os.path.dirname(file.path) in self.lists.rows.complete_folders

    def _with_default_labels(self, whole: Segment, file: AudioRef) -> Segment:
        """Add the setting `language`, the input's name, and the split and the group in the path."""
        if self._default_labels != _NO_LABELS:
            whole = fill_labels(whole, self._default_labels)
            whole = replace(whole, extra=whole.extra | self._default_labels.extra)
        if not whole.split and (split := self._folder_splits.of(file.name.rpartition("/")[0])):
            whole = replace(whole, split=split)
        if not whole.group and _AUGMENTED.search(file.name):
            whole = replace(whole, group=_AUGMENTED.sub("", file.name))
        return whole

    def _tidy(self, row: Segment) -> Segment:
        """Apply the settings that take a split away, or change a text."""
        config = self._config
        ignores_corpus = config.corpus == "none" and config.is_set("corpus")
        if row.split and (ignores_corpus or not config.split.official):
            row = replace(row, split=None)
        if row.text and (config.text.replace or config.text.strip_markup):
            row = replace(row, text=tidy_text(row.text, config.text))
        return row


def _within(segment: Segment, whole: Segment) -> Segment:
    """A part of a recording that is held out is held out too."""
    split = held_out_first([segment.split, whole.split])
    return replace(fill_labels(segment, whole), split=split)


def _with_corpus_labels(whole: Segment, corpus: CorpusMatch, labels: Segment) -> Segment:
    """The speaker is left out: it counts only where `speaker.by` is auto and no row names one."""
    whole = fill_labels(whole, replace(labels, speaker=None))
    layout = corpus.layout
    if layout.group and (group := whole.extra.get(layout.group)):
        return replace(whole, group=f"{layout.name}:{group}")
    return whole
