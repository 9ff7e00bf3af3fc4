"""Read a group's lists: those that the settings name, its corpus's, and those that are found in it."""

import dataclasses
import glob
import os
import re
from collections.abc import Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.findings import warning
from audionorm.core.formatting import some
from audionorm.core.input_paths import is_archive
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.corpus_lists import read_corpus_lists
from audionorm.metadata.found_lists import (
    METADATA_CSV,
    find_lists,
    held_out_split,
    holds_transcripts,
    is_named_as_transcripts,
    read_head,
    with_words_as_labels,
)
from audionorm.metadata.given_sidecars import GivenSidecars
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.listed_rows import Rank
from audionorm.metadata.lists.formats import TOOLKITS, detect_format, open_list
from audionorm.metadata.lists.kaldi import RECORDINGS, is_kaldi_folder
from audionorm.metadata.lists.listing import ListFile, Listing
from audionorm.metadata.long_texts import LongTexts
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.row_matcher import ListOptions, RowMatcher
from audionorm.metadata.splits import NamedSplits
from audionorm.metadata.timed.formats import ALWAYS_TIMED

GIVE_OR_EXCLUDE = (
    "If it holds transcripts, give it as text.file. If not, leave it out with `exclude`."
)

_SIGNS_OF_A_LIST = r"\||\S\t|\.(wav|flac|mp3)\b|^\w*\d{3}\w* .*\n\w*\d{3}"
"""A pipe, a tab, the name of an audio file, or two lines that start with an id."""

_SAMPLE_NAMES = 100


class ListReader:
    """`read` puts the rows of the lists into `rows`, and the plain texts into `long_texts`."""

    def __init__(self, files: GroupFiles, target: TargetOptions, metadata: InputMetadata) -> None:
        self._files = files
        self._fs = files.fs
        self._config = files.config
        self._target = target
        self._metadata = metadata
        self._inventory = metadata.inventory
        self._corpora_read: set[str] = set()
        self._given = expand_text_files(files.fs, files.config.text.file)
        self._found = find_lists(files)
        folders = {*map(os.path.dirname, self._given), *map(self._folder_of, self._found)}
        self.rows = RowMatcher(files, folders, metadata)
        self.layouts = Layouts(files.fs, files.config.corpus)
        self.long_texts = LongTexts(files, metadata.inventory, self._is_list)
        self._sidecars = GivenSidecars(files.fs, files.config, metadata.inventory, self.rows.knows)

    def read(self) -> None:
        """Read all lists. A file is read once, as the first kind of list that it is."""
        manifests = self._files.manifests()
        inputs = [root.path for root in self._files.run.roots]
        splits = NamedSplits([*self._given, *manifests, *self._found, *inputs])

        def split_of(path: str) -> str | None:
            return splits.of(path) or held_out_split(self._fs, path)

        for path in self._given:
            self._read_given(path, split_of(path))
        read_corpus_lists(self._files, self.layouts, self.rows, self._inventory)
        for path in manifests:
            if path not in self._inventory:
                split = split_of(path)
                options = ListOptions(rank=Rank.METADATA_CSV, split=split, has_exact_paths=True)
                self._read_found(path, options)
        for path, root in self._found.items():
            name = os.path.basename(path)
            if path in self._inventory or self.layouts.is_corpus_file(name):
                continue
            options = ListOptions(
                rank=Rank.METADATA_CSV if name == METADATA_CSV else Rank.FOUND,
                split=split_of(path),
                folder=self._folder_of(path),
                root=root,
            )
            self._read_found(path, options)
        self._require_corpus()
        if self._config.text.format != "auto" and not (self._given or self._corpora_read):
            message = f"text.format is {self._config.text.format}, but no list was found in it."
            fix = "Name the list as text.file."
            for entry in self._files.roots.values():
                self._metadata.findings.append(warning("unused_metadata", entry.path, message, fix))

    def _folder_of(self, path: str) -> str:
        """The folder that a list is about, if no setting names it."""
        if _is_named_metadata(path):
            return os.path.dirname(path)
        return self._files.nearest_audio_folder(path)

    def _list_file(self, path: str, *, use_settings: bool = True) -> ListFile:
        text = self._config.text
        return ListFile(
            path=path,
            fs=self._fs,
            encoding=text.encoding,
            format=text.format if use_settings else "auto",
            columns=text.columns if use_settings else (),
            is_known_audio=self.rows.knows,
        )

    def _add_list(self, path: str, listing: Listing, options: ListOptions) -> bool:
        """Match a list's rows. Returns False for a list that is about other audio."""
        matched = self.rows.add_list(listing.rows, options)
        if options.may_be_unrelated and not matched:
            return False
        self._metadata.list_formats[path] = listing.format
        self._corpora_read.add(_corpus_of(path, listing.format))
        self._inventory.used_list(path, listing.describe(), matched)
        for companion in listing.companions:
            self._inventory.pass_over(companion)
        return True

    def _is_list(self, path: str) -> bool:
        """Whether a file can be read as a list, and names some of the audio."""
        try:
            rows = open_list(self._list_file(path)).rows
        except ConfigError:
            return False
        return any(isinstance(row, Segment) and self.rows.knows(row.audio) for row in rows)

    # The entries of `text.file`

    def _read_given(self, path: str, split: str | None) -> None:
        options = ListOptions(rank=Rank.GIVEN, split=split)
        if self._fs.isdir(path) or is_archive(path):
            self.rows.add_list(self._sidecars.rows_of_folder(path), options)
        elif self._is_sidecar(path):
            self.rows.add_list(self._sidecars.rows_of_file(path), ListOptions(rank=Rank.GIVEN))
        elif self._target.aligns_long_texts and self._is_long_text(path):
            self.long_texts.given.append(path)
            self._inventory.pass_over(path)
        else:
            self._add_list(path, open_list(self._list_file(path)), options)

    def _is_sidecar(self, path: str) -> bool:
        """Whether a file is about one recording. A list may be named as a recording is, too."""
        name = os.path.basename(path)
        if name.lower().endswith((*ALWAYS_TIMED, ".lab")):
            return True
        if not name.lower().endswith((".txt", ".json")):
            return False
        return self.rows.knows(self._sidecars.audio_name(name) or "") and not self._is_list(path)

    def _is_long_text(self, path: str) -> bool:
        """Unasked, only prose is. A list whose rows name no audio has a fault that must be reported."""
        if self._config.chunk.mode == "align":
            return not self._is_list(path)
        text = self._config.text
        if not path.lower().endswith(".txt") or text.format != "auto" or text.columns:
            return False
        head = read_head(self._fs, path).decode(errors="ignore")
        return not (re.search(_SIGNS_OF_A_LIST, head, re.MULTILINE) or self._is_list(path))

    # The lists that no setting names

    def _read_found(self, path: str, options: ListOptions) -> None:
        try:
            self._read_found_rows(path, options)
        except ConfigError as cause:
            if self._read_split_names(path, options):
                return
            if options.rank == Rank.METADATA_CSV or options.split or is_named_as_transcripts(path):
                self._inventory.unusable(path, cause)

    def _read_found_rows(self, path: str, options: ListOptions) -> None:
        file = self._list_file(path, use_settings=not self._config.text.file)
        if file.format == "auto":
            file.format = detect_format(file)
        is_expected = options.rank == Rank.METADATA_CSV
        if not (is_expected or self._config.corpus in ("auto", _corpus_of(path, file.format))):
            return
        is_from_toolkit = file.format in TOOLKITS
        options = dataclasses.replace(
            options,
            is_complete=is_from_toolkit,
            may_be_unrelated=not (is_expected or is_from_toolkit),
        )
        listing = open_list(file)
        if options.may_be_unrelated and not (holds_transcripts(self._fs, path) or file.columns):
            listing = with_words_as_labels(listing)
        if not self._add_list(path, listing, options) and is_named_as_transcripts(path):
            message = "None of its rows names audio of the input."
            self._inventory.unused(path, message, GIVE_OR_EXCLUDE)

    def _read_split_names(self, path: str, options: ListOptions) -> bool:
        """Read a split's list that has only a name on each line. Returns whether it is one."""
        if not options.split:
            return False
        try:
            names = self._fs.read_names(path, self._config.text.encoding)
        except ConfigError:
            return False
        sample = [name for _, name in names[:_SAMPLE_NAMES]]
        if 2 * sum(map(self.rows.knows, sample)) <= len(sample):
            return False
        rows = (Segment(audio=name, file=path, line=number) for number, name in names)
        return self._add_list(path, Listing(rows=rows, format="names"), options)

    def _require_corpus(self) -> None:
        corpus = self._config.corpus
        if corpus not in ("auto", "none", *self._corpora_read, *self.layouts.recognized):
            inputs = some([root.path for root in self._files.roots.values()])
            raise ConfigError(
                f"corpus is {corpus}, but {inputs} is not laid out as that is. Keep its folders and "
                "files as they were downloaded, or set corpus: auto."
            )


def expand_text_files(fs: InputFileSystem, entries: Sequence[str]) -> list[str]:
    """The lists and folders of `text.file`, whose entries may be globs."""
    paths = []
    for entry in entries:
        is_glob = not fs.exists(entry) and glob.escape(entry) != entry
        matches = sorted(glob.glob(entry, recursive=True)) if is_glob else [entry]
        if not matches:
            raise ConfigError(
                f"text.file holds {entry}, which matches no file. `*` stays within one folder, and "
                "`**/` stands for any folders."
            )
        for path in matches:
            paths.append(os.path.join(path, RECORDINGS) if is_kaldi_folder(fs, path) else path)
    return list(dict.fromkeys(paths))


def _is_named_metadata(path: str) -> bool:
    return os.path.basename(path).lower().startswith("metadata.")


def _corpus_of(path: str, list_format: str) -> str:
    """The value of `corpus` that stands for a list."""
    if _is_named_metadata(path) and list_format not in TOOLKITS:
        return "audiofolder"
    return list_format
