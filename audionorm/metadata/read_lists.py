"""Read a scope's lists: those that the settings name, its corpus's, and those that are found in it."""

import dataclasses
import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from audionorm.core import input_paths
from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.findings import Finding
from audionorm.core.formatting import some
from audionorm.core.ids import match_key, split_extension, stem
from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem, search_input
from audionorm.metadata.books import Books
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.corpora import Layout
from audionorm.metadata.found_lists import (
    METADATA_CSV,
    find_lists,
    head_of,
    is_named_as_transcripts,
    with_labels_apart,
)
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.listed_rows import Rank
from audionorm.metadata.lists.formats import TOOLKITS, detect_format, open_list
from audionorm.metadata.lists.kaldi import RECORDINGS, is_kaldi_folder
from audionorm.metadata.lists.listing import ListFile, Listing, Rows
from audionorm.metadata.match import AUDIO_FOLDERS, bare_name
from audionorm.metadata.scope import Scope
from audionorm.metadata.sidecars import SUBTITLES, TIMINGS, TRANSCRIPTS
from audionorm.metadata.splits import NamedSplits
from audionorm.metadata.transcripts import Terms, Transcripts
from audionorm.store import ExportRecord

USE_IT = "If it holds transcripts, give it as text.file. If not, leave it out with `exclude`."


def expand(fs: InputFileSystem, entries: Sequence[str]) -> list[str]:
    """The lists and folders of `text.file`, whose entries may be globs."""
    paths: list[str] = []
    for entry in entries:
        is_glob = not fs.exists(entry) and glob.escape(entry) != entry
        found = sorted(glob.glob(entry, recursive=True)) if is_glob else [entry]
        if not found:
            raise ConfigError(
                f"text.file holds {entry}, which matches no file. `*` stays within one folder, and "
                "`**/` stands for any folders."
            )
        paths += (os.path.join(at, RECORDINGS) if is_kaldi_folder(fs, at) else at for at in found)
    return list(dict.fromkeys(paths))


class ListReader:
    """Reads the lists of a scope into `transcripts`. `takes_books`: whether a long text is aligned."""

    def __init__(
        self,
        scope: Scope,
        clip_rows: ClipMatcher,
        inventory: Inventory,
        findings: list[Finding],
        *,
        takes_books: Callable[[], bool],
    ) -> None:
        self._scope, self._inventory, self._text = scope, inventory, scope.config.text
        self._fs = scope.fs
        self.layouts = Layouts(scope.fs, scope.config.corpus)
        self.formats: dict[str, str] = {}
        """The format of each list that was used, other than a corpus's own."""
        self.books = Books(scope, inventory, self._is_list)
        self._takes_books = takes_books
        self._given = expand(scope.fs, self._text.file)
        self._found = {
            path: scope.fs.home(scope.roots[file.input].path)
            for file in scope.other_files()
            if not (file.path.lower().endswith((".txt", ".json")) and scope.audio_beside(file.path))
            for path in find_lists(scope.fs, [file], scope.config.corpus)
        }
        self._found |= {path: os.path.dirname(path) for path in _lists_above(scope)}
        homes = {*map(os.path.dirname, self._given), *map(self._home_of, self._found)}
        self.transcripts = Transcripts(scope, homes, clip_rows, findings)

    def read(self, inputs: Sequence[str]) -> None:
        """Read them all. `inputs` are the paths of all the run's inputs, whose names may be splits."""
        stand_ins = [path for lists in self._scope.stand_ins.values() for path in lists]
        splits = NamedSplits([*self._given, *stand_ins, *self._found, *inputs])
        for path in self._given:
            self._read_given(path, splits.of(path))
        self._read_corpus_lists()
        for path in stand_ins:
            if path not in self._inventory:
                self._read_found(
                    path, Terms(rank=Rank.METADATA_CSV, split=splits.of(path), is_input=True)
                )
        for path, root in self._found.items():
            if path not in self._inventory and not self.layouts.is_corpus_file(
                os.path.basename(path)
            ):
                rank = Rank.METADATA_CSV if os.path.basename(path) == METADATA_CSV else Rank.FOUND
                terms = Terms(rank=rank, split=splits.of(path), home=self._home_of(path), root=root)
                self._read_found(path, terms)
        self._require_corpus()

    def _home_of(self, path: str) -> str:
        is_metadata = os.path.basename(path).lower().startswith("metadata.")
        return os.path.dirname(path) if is_metadata else self._scope.home_of(path)

    def _file(self, path: str, *, by_settings: bool) -> ListFile:
        file = ListFile(
            path=path,
            fs=self._fs,
            encoding=self._text.encoding,
            is_known_audio=self.transcripts.knows,
        )
        if by_settings:
            file.format, file.columns = self._text.format, self._text.columns
        return file

    def _take(self, path: str, listing: Listing, terms: Terms) -> bool:
        matched = self.transcripts.take(listing.rows, terms)
        if terms.on_trial and not matched:
            return False
        self.formats[path] = listing.format
        self._inventory.used_list(path, listing.describe(), matched)
        for companion in listing.companions:
            self._inventory.pass_over(companion)
        return True

    def _read_given(self, path: str, split: str | None) -> None:
        terms, name = Terms(rank=Rank.GIVEN, split=split), os.path.basename(path)
        is_timed = name.lower().endswith((*SUBTITLES, ".textgrid", ".lab"))
        if self._fs.isdir(path) or input_paths.is_archive(path):
            self.transcripts.take(self._rows_of_folder(path), terms)
        elif is_timed or (
            name.lower().endswith((".txt", ".json")) and self._is_called_after_audio(path)
        ):
            self.transcripts.take(
                self._rows_of_recording(path, self._audio_name(path) or path),
                Terms(rank=Rank.GIVEN),
            )
        elif self._takes_books() and self._is_book(path):
            self.books.given.append(path)
            self._inventory.pass_over(path)
        else:
            self._take(path, open_list(self._file(path, by_settings=True)), terms)

    def _is_called_after_audio(self, path: str) -> bool:
        """Whether a text file is one recording's, as a glob finds them. A list may have such a name too."""
        return self.transcripts.knows(
            self._audio_name(os.path.basename(path)) or ""
        ) and not self._is_list(path)

    def _is_book(self, path: str) -> bool:
        """Unasked, only prose is. A list whose rows name no audio has a fault that must be reported."""
        if self._scope.config.chunk.mode == "align":
            return not self._is_list(path)
        head = head_of(self._fs, path).decode(errors="ignore")
        is_plain = self._text.format == "auto" and not self._text.columns
        has_fields = re.search(
            r"\||\S\t|\.(wav|flac|mp3)\b|^\w*\d{3}\w* .*\n\w*\d{3}", head, re.MULTILINE
        )
        return (
            path.lower().endswith(".txt") and is_plain and not (has_fields or self._is_list(path))
        )

    def _is_list(self, path: str) -> bool:
        try:
            rows = open_list(self._file(path, by_settings=True)).rows
        except ConfigError:
            return False
        return any(isinstance(row, Segment) and self.transcripts.knows(row.audio) for row in rows)

    def _audio_name(self, name: str) -> str | None:
        """The name of the audio that a recording's own text file would be for."""
        suffixes = (
            [match_key(self._text.suffix)]
            if self._text.suffix
            else [*TRANSCRIPTS, *TIMINGS, *SUBTITLES]
        )
        suffix = next((at for at in suffixes if match_key(name).endswith(at)), None)
        return name[: -len(suffix)] + ".wav" if suffix and not stem(name).startswith("._") else None

    def _rows_of_folder(self, folder: str) -> Rows:
        """The rows of the best file for each recording. Whisper writes one text in several formats."""
        order, files = [*SUBTITLES, ".textgrid", *TRANSCRIPTS, ".json", ".tsv"], Table(str)
        for file, _ in search_input(self._fs, folder):
            if audio := self._audio_name(file.name):
                files.add(audio, file.path)
        for audio, paths in files.groups():
            paths.sort(key=lambda at: [*order, (end := split_extension(at)[1].lower())].index(end))
            if (
                paths[0].lower().endswith(TRANSCRIPTS)
                or self._text.suffix
                or self.transcripts.knows(audio)
            ):
                yield from self._rows_of_recording(paths[0], audio)
                for path in paths:
                    self._inventory.pass_over(path)

    def _rows_of_recording(self, path: str, audio: str) -> Rows:
        from audionorm.metadata.recording_files import read_recording_file

        try:
            rows = read_recording_file(self._fs, path, self._text.encoding, self._scope.config.cues)
        except ConfigError as cause:
            self._inventory.unusable(path, cause)
            return
        self._inventory.used_file(path)
        yield from (row if isinstance(row, Finding) else replace(row, audio=audio) for row in rows)

    def _read_corpus_lists(self) -> None:
        """A corpus's list speaks of the files that its layout leads to it from, by their stems."""
        lists, files = dict[str, tuple[Layout, str | None]](), Table(str)
        for audio in self._scope.all_audio() if self.layouts else ():
            if place := self.layouts.place_of(audio.path):
                for path, split in self.layouts.lists_of(place):
                    lists[path] = place.layout, split
                    files.add(f"{path}\0{bare_name(audio.path)}", audio.path)
        for layout in self.layouts.recognized.values():
            self._inventory.note(f"{layout.title}. {layout.note}" if layout.note else layout.title)
        for path, (layout, split) in lists.items():
            file = ListFile(
                path=path, fs=self._fs, encoding=self._text.encoding,
                format=layout.format, columns=layout.columns,
                quotes_are_text=True,
            )  # fmt: skip
            try:
                self._take_corpus_list(
                    path, open_list(file), layout, Terms(rank=Rank.CORPUS, split=split), files
                )
            except ConfigError as cause:
                self._inventory.unusable(path, cause)

    def _take_corpus_list(
        self, path: str, listing: Listing, layout: Layout, terms: Terms, files: Table[str]
    ) -> None:
        findings, unmatched, matched = [], [], 0
        is_inside = any(is_above(root.path, path) for root in self._scope.roots.values())
        for row in listing.rows:
            if isinstance(row, Finding):
                findings.append(row)
            elif paths := files.get(f"{path}\0{bare_name(row.audio)}"):
                self.transcripts.add(paths, layout.tidy(row) if layout.tidy else row, terms)
                matched += 1
            elif is_inside:  # One above the input also has the rows of the other subsets.
                unmatched.append(row)
        self.transcripts.report(findings, unmatched)
        if path not in self._inventory:
            self._inventory.used_list(path, listing.describe(), matched)

    def _read_found(self, path: str, terms: Terms) -> None:
        file, corpus = self._file(path, by_settings=not self._text.file), self._scope.config.corpus
        is_expected = terms.rank == Rank.METADATA_CSV
        try:
            if file.format == "auto":
                file.format = detect_format(file)
            if not (is_expected or corpus in ("auto", _corpus_of(path, file.format))):
                return
            is_toolkits = file.format in TOOLKITS
            terms = dataclasses.replace(
                terms, is_complete=is_toolkits, on_trial=not (is_expected or is_toolkits)
            )
            listing = open_list(file)
            if terms.on_trial and not (is_named_as_transcripts(path) or file.columns):
                listing = with_labels_apart(listing)
            if not self._take(path, listing, terms) and is_named_as_transcripts(path):
                self._inventory.unused(path, "None of its rows names audio of the input.", USE_IT)
        except ConfigError as cause:
            if not self._take_names(path, terms) and (is_expected or is_named_as_transcripts(path)):
                self._inventory.unusable(path, cause)

    def _take_names(self, path: str, terms: Terms) -> bool:
        """Take a split's list that has nothing but a name on each line."""
        try:
            names = self._fs.read_names(path, self._text.encoding) if terms.split else []
        except ConfigError:
            return False
        sample = [name for _, name in names[:100]]
        if 2 * sum(map(self.transcripts.knows, sample)) <= len(sample):
            return False
        rows = (Segment(audio=name, file=path, line=number) for number, name in names)
        return self._take(path, Listing(rows=rows, format="names"), terms)

    def _require_corpus(self) -> None:
        corpus = self._scope.config.corpus
        found = {_corpus_of(path, name) for path, name in self.formats.items()}
        if corpus not in ("auto", "none", *found, *self.layouts.recognized):
            inputs = some([root.path for root in self._scope.roots.values()])
            raise ConfigError(
                f"corpus is {corpus}, but {inputs} is not laid out as that is. Keep its folders and "
                "files as they were downloaded, or set corpus: auto."
            )


def _lists_above(scope: Scope) -> Iterator[str]:
    """The metadata.csv beside an input such as LJSpeech's wavs."""
    for root in scope.roots.values() if scope.config.corpus != "none" else ():
        parent, name = os.path.split(root.path)
        path, is_ours = (
            os.path.join(parent, METADATA_CSV),
            ExportRecord(parent).is_from(scope.config.output or ""),
        )
        if name.lower() in AUDIO_FOLDERS and scope.fs.isfile(path) and not is_ours:
            yield path


def _corpus_of(path: str, list_format: str) -> str:
    """The value of `corpus` that stands for a list."""
    is_metadata = os.path.basename(path).lower().startswith("metadata.")
    return "audiofolder" if is_metadata and list_format not in TOOLKITS else list_format
