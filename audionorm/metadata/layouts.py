"""Recognize the corpus that an audio file belongs to, by the files around it, and read its lists.

Lists are looked for from the audio, so they are found above the input too, when that is a subset.
"""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.findings import Finding
from audionorm.core.ids import as_text, split_extension
from audionorm.core.index import Table
from audionorm.core.input_paths import is_archive, normpath
from audionorm.core.languages import language_tag
from audionorm.core.records import Segment
from audionorm.core.split_names import split_named
from audionorm.inputs import InputFileSystem
from audionorm.metadata.corpora import LAYOUTS, Layout
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.listed_rows import Rank
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import bare_name
from audionorm.metadata.row_matcher import ListOptions, RowMatcher

_FEW_ARCHIVES = 8


class CorpusMatch(NamedTuple):
    """The layout that a file's path fits. `groups` are what its patterns took from the path."""

    layout: Layout
    folder: str
    groups: dict[str, str]
    archive: str = ""
    """The archive that has been taken out of `folder`, as if that were unpacked where it lies."""


class Layouts:
    """The layouts that the setting `corpus` allows. It is false if there are none."""

    def __init__(self, fs: InputFileSystem, corpus: str) -> None:
        self._fs = fs
        self._layouts = [layout for layout in LAYOUTS if corpus in ("auto", layout.name)]
        self.recognized: dict[str, Layout] = {}
        """Those that a file has fitted so far, by name."""

        # Files come a folder at a time, so small caches save nearly all of the work.
        self._folder_matches = lru_cache(maxsize=64)(self._match_folder)
        self._file_at = lru_cache(maxsize=256)(self._find_file)
        self._archives_in = lru_cache(maxsize=16)(self._list_few_archives)
        self._speaker_table = lru_cache(maxsize=16)(self._read_speaker_table)

    def __bool__(self) -> bool:
        return bool(self._layouts)

    def match(self, audio_path: str) -> CorpusMatch | None:
        """The first layout that a file fits."""
        folder, _, name = audio_path.rpartition(os.sep)
        for (layout, corpus_folder, groups, archive), is_sure in self._folder_matches(folder):
            stem = split_extension(name)[0]
            if stem_match := _pattern(layout.stem).fullmatch(stem):
                own_groups = _groups(stem_match) | {"stem": stem}
                corpus = CorpusMatch(layout, corpus_folder, groups | own_groups, archive)
                if is_sure or self._has_needed_files(corpus):
                    self.recognized.setdefault(layout.name, layout)
                    return corpus
        return None

    def lists_of(self, corpus: CorpusMatch) -> Iterator[tuple[str, str | None]]:
        """The lists that may have a row for a file, each with the split of its rows."""
        for template, split in corpus.layout.lists.items():
            if path := self._find(corpus, template):
                yield path, split

    def transcript_of(self, corpus: CorpusMatch) -> str | None:
        """The text file that the corpus has for a file."""
        template = corpus.layout.transcript
        return self._find(corpus, template) if template else None

    def speaker_table_of(self, corpus: CorpusMatch) -> str | None:
        speakers = corpus.layout.speakers
        return self._find(corpus, speakers[0]) if speakers else None

    def labels_of(self, corpus: CorpusMatch) -> Segment:
        """What a file's path, and the corpus's table of speakers, say about it."""
        layout = corpus.layout
        extra = dict(corpus.groups)
        del extra["stem"]
        speaker = extra.pop("speaker", None)
        language = extra.pop("language", layout.language)
        if speaker and layout.speakers and (path := self.speaker_table_of(corpus)):
            extra |= self._speaker_table(path, layout.speakers[1]).get(_speaker_key(speaker), {})
        split = split_named(extra.get("subset", ""))
        return Segment(speaker=speaker, language=language_tag(language), split=split, extra=extra)

    def is_corpus_file(self, name: str) -> bool:
        """Whether a recognized corpus comes with a file of this name that holds nothing we need."""
        return any(_pattern(layout.others).fullmatch(name) for layout in self.recognized.values())

    def _match_folder(self, folder: str) -> list[tuple[CorpusMatch, bool]]:
        """The layouts that a folder's files may fit, and whether each is sure to have its lists."""
        matches = []
        # Some corpora come as archives that are meant to be unpacked where they lie.
        for path, archive in dict.fromkeys([(folder, ""), _without_last_archive(folder)]):
            slashed = path.replace(os.sep, "/")
            for layout in self._layouts:
                if match := _pattern(f"/(?:{layout.folder})$").search(slashed):
                    corpus = CorpusMatch(layout, path, _groups(match), archive)
                    try:
                        if self._has_needed_files(corpus):
                            matches.append((corpus, True))
                    except KeyError:  # Their paths depend on each file's name.
                        matches.append((corpus, False))
        return matches

    def _has_needed_files(self, corpus: CorpusMatch) -> bool:
        layout = corpus.layout
        templates = [layout.needs] if layout.needs else layout.lists
        return any(self._find(corpus, template) for template in templates)

    def _find(self, corpus: CorpusMatch, template: str) -> str | None:
        """The file that a path of a layout stands for, on its own or in an archive nearby."""
        return self._file_at(corpus.folder, template.format_map(corpus.groups), corpus.archive)

    def _find_file(self, audio_folder: str, relative: str, audio_archive: str) -> str | None:
        path = normpath(os.path.join(audio_folder, relative))
        existing = self._find_in_any_case(path)
        if existing or not audio_archive:
            return existing
        folder = os.path.dirname(audio_archive)
        if not path.startswith(folder + os.sep):
            return None
        for archive in self._archives_in(folder):
            if member := self._find_in_any_case(archive + path.removeprefix(folder)):
                return member
        return None

    def _find_in_any_case(self, path: str) -> str | None:
        path = self._fs.in_any_case(path)
        return path if self._fs.exists(path) else None

    def _list_few_archives(self, folder: str) -> list[str]:
        """A corpus may have its audio and its texts in one archive each. Many archives are shards."""
        names = sorted(filter(is_archive, self._fs.listdir(folder)))
        return [folder + os.sep + name for name in names] if len(names) <= _FEW_ARCHIVES else []

    def _read_speaker_table(self, path: str, row_pattern: str) -> dict[str, dict[str, str]]:
        """The columns of each speaker."""
        try:
            lines = self._fs.read_text(path, "latin-1").split("\n")
        except ConfigError:
            return {}
        speakers = {}
        for line in lines:
            if match := _pattern(row_pattern).match(line):
                columns = _groups(match)
                speakers[_speaker_key(columns.pop("speaker"))] = columns
        return speakers


@cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _groups(match: re.Match[str]) -> dict[str, str]:
    """The named groups of a match that are not blank."""
    groups = match.groupdict("")
    return {name: as_text(value.strip()) for name, value in groups.items() if value.strip()}


def _speaker_key(speaker: str) -> str:
    """Older releases of VCTK leave the `p` of their ids out of their table."""
    return speaker.removeprefix("p")


def _without_last_archive(folder: str) -> tuple[str, str]:
    """A folder's path without the innermost archive on it, and the path of that archive."""
    parts = folder.split(os.sep)
    for index in reversed(range(len(parts))):
        if is_archive(parts[index]):
            return os.sep.join(parts[:index] + parts[index + 1 :]), os.sep.join(parts[: index + 1])
    return folder, ""


def read_corpus_lists(
    files: GroupFiles, layouts: Layouts, matcher: RowMatcher, inventory: Inventory
) -> None:
    """A corpus's list is about the audio that its layout leads to it from. Rows match by stem."""
    if not layouts:
        return
    lists: dict[str, tuple[Layout, str | None]] = {}
    audio_by_row = Table(str)
    for audio in files.all_audio():
        if corpus := layouts.match(audio.path):
            if (
                speaker_table := layouts.speaker_table_of(corpus)
            ) and speaker_table not in inventory:
                inventory.pass_over(speaker_table)
            name = bare_name(audio.path)
            for path, split in layouts.lists_of(corpus):
                lists[path] = corpus.layout, split
                audio_by_row.add(f"{path}\0{name}", audio.path)
    for layout in layouts.recognized.values():
        inventory.note(f"{layout.title}. {layout.note}" if layout.note else layout.title)

    def read(path: str, layout: Layout, options: ListOptions) -> None:
        listing = open_list(_list_file(files, path, layout))
        # A list above the input also has the rows of the corpus's other subsets.
        is_in_input = any(is_above(root.path, path) for root in files.roots.values())
        findings: list[Finding] = []
        unmatched: list[Segment] = []
        matched = 0
        for row in listing.rows:
            if isinstance(row, Finding):
                findings.append(row)
            elif audio_paths := audio_by_row.get(f"{path}\0{bare_name(row.audio)}"):
                if tidy_row := layout.tidy(row):
                    matcher.add_row(audio_paths, tidy_row, options)
                matched += 1
            elif is_in_input:
                unmatched.append(row)
        matcher.report(findings, unmatched)
        if path not in inventory:
            inventory.used_list(path, listing.describe(), matched)

    for path, (layout, split) in lists.items():
        try:
            read(path, layout, ListOptions(rank=Rank.CORPUS, split=split))
        except ConfigError as cause:
            inventory.unusable(path, cause)


def _list_file(files: GroupFiles, path: str, layout: Layout) -> ListFile:
    return ListFile(
        path=path,
        fs=files.fs,
        encoding=files.config.text.encoding,
        format=layout.format,
        columns=layout.columns,
        quotes_are_text=True,
    )
