"""Read the lists that no setting names, and give their rows the splits that their names stand for."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice, zip_longest

from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.findings import warning
from audionorm.core.records import Segment
from audionorm.core.split_names import has_word_for_test, split_named
from audionorm.core.text_files import unquoted
from audionorm.metadata.finding.candidate import Candidate
from audionorm.metadata.finding.heads import Head, head_or_nothing
from audionorm.metadata.finding.mentions import is_like_an_id
from audionorm.metadata.finding.unmatched import Detail, UnmatchedFiles
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, not_used
from audionorm.metadata.listed_rows import Rank
from audionorm.metadata.lists.columns import is_known_header, names_words
from audionorm.metadata.lists.formats import detect_format, is_toolkit, known_format, open_list
from audionorm.metadata.lists.listing import ListFile, Listing
from audionorm.metadata.lists.marks import is_filler
from audionorm.metadata.records import InputMetadata
from audionorm.metadata.row_matcher import ListOptions, RowMatcher
from audionorm.metadata.splits import NamedSplits

METADATA_CSV = "metadata.csv"
"""The one list that is read under `corpus: none` too. It ranks over the others that are found."""

_MOST_HELD_OUT = 2 / 3
_SAMPLE_NAMES = 100

_RESULTS = r"""(?im)(^|["\t,;_])([wc]er|hypothesis|prediction)(["\t,;_]|$)"""
"""A heading or a key that only a recognizer's results have."""


class FoundLists:
    """`list_file` gives a list with the settings for reading it."""

    def __init__(
        self,
        files: GroupFiles,
        rows: RowMatcher,
        metadata: InputMetadata,
        unmatched: UnmatchedFiles,
        list_file: Callable[[str], ListFile],
    ) -> None:
        self._files = files
        self._config = files.config
        self._rows = rows
        self._metadata = metadata
        self._inventory = metadata.inventory
        self._unmatched = unmatched
        self._list_file = list_file
        self.corpora: set[str] = set()
        """The values of `corpus` that stand for the lists that were used."""

    def folder_of(self, path: str) -> str:
        """The folder that a list is about. One in a later role of pairs is about the first role's."""
        first, *others = self._files.run.roots
        if self._config.pairs and not is_above(first.path, path):
            role = next((root for root in others if is_above(root.path, path)), None)
            path = first.path + path.removeprefix(role.path) if role else path
        if _is_named_metadata(path) and self._files.audio_under(os.path.dirname(path)):
            return os.path.dirname(path)
        return self._files.nearest_audio_folder(path)

    def read_all(self, lists: Iterable[Candidate], named_splits: NamedSplits) -> None:
        without_train = self._splits_without_train(lists, named_splits)
        for candidate in lists:
            path = candidate.path
            if path in self._inventory:  # It was read with another.
                continue
            is_metadata_csv = os.path.basename(path) == METADATA_CSV
            options = ListOptions(
                rank=Rank.METADATA_CSV if is_metadata_csv else Rank.FOUND,
                split=self.split_of(path, named_splits) or without_train.get(path),
                folder=self.folder_of(path),
                root=candidate.root,
                may_match_nothing=candidate.is_outside or not is_metadata_csv,
                is_outside=candidate.is_outside,
                has_other_audio=candidate.has_other_audio,
                needs_folders=candidate.needs_folders,
            )
            self.read(path, options, may_be_unrelated=candidate.may_be_unrelated)

    def _splits_without_train(
        self, lists: Iterable[Candidate], named_splits: NamedSplits
    ) -> dict[str, str]:
        """Lists named for val or test hold their audio out, if they leave enough to train on."""
        paths = [
            candidate.path
            for candidate in lists
            if not self.split_of(candidate.path, named_splits)
            and split_named(os.path.basename(candidate.path)) in ("val", "test")
        ]
        trains = [os.path.join(os.path.dirname(path), "train") for path in paths]
        splits = NamedSplits([*paths, *trains])
        tests = {path for path in paths if has_word_for_test(os.path.basename(path))}
        held_out = set[str]()
        chosen: dict[str, str] = {}
        for split in ("test", "val"):
            of_split = [
                path for path in paths if split == ("test" if path in tests else splits.of(path))
            ]
            names = held_out.union(*map(self._audio_in, of_split))
            if len(names) <= _MOST_HELD_OUT * self._files.audio_count:
                held_out = names
                chosen |= dict.fromkeys(of_split, split)
        return chosen

    def split_of(self, path: str, named_splits: NamedSplits) -> str | None:
        """The ljspeech export writes metadata_val.csv, with metadata.csv for the training clips."""
        folder, name = os.path.split(path)
        match = re.fullmatch(r"metadata_(val|test)\.csv", name)
        if match and self._files.fs.isfile(os.path.join(folder, METADATA_CSV)):
            return match[1]
        return named_splits.of(path)

    def _audio_in(self, path: str) -> set[str]:
        with suppress(ConfigError):
            rows = self._open(path).rows
            names = (row.audio for row in rows if isinstance(row, Segment))
            folder = self.folder_of(path)
            return {audio for name in names for audio in self._rows.find_audio(name, path, folder)}
        return set()

    def read(self, path: str, options: ListOptions, *, may_be_unrelated: bool = False) -> None:
        """Match the rows of a list, set it aside, or report it."""
        try:
            is_read = not self._is_allowed(path, options) or self._add(
                path, self._open(path), options
            )
        except ConfigError as cause:
            is_table = path.lower().endswith((".csv", ".tsv", ".txt", ".xlsx", ".ods"))
            if may_be_unrelated and not (options.split or is_table):
                return
            head = head_or_nothing(self._files.fs, path)
            problem = not_used(path, cause), OR_EXCLUDE
            if not options.split and re.search(_RESULTS, head.text):
                # Its references are needed only if nothing else gives the texts.
                self._unmatched.add(path, Detail.TEXT, problem)
            elif not options.split and head.is_garbled and self._has_only_measures(head):
                self._unmatched.add(path, Detail.LABELS, problem)
            else:
                self._inventory.unusable(path, cause)
            return
        if not (is_read or may_be_unrelated):
            self._unmatched.add(path)

    def _has_only_measures(self, head: Head) -> bool:
        """Whether a table has only names and numbers, and no heading that gives those a meaning."""
        header, *rows = [re.split(r"[\t|;]|,(?!\d)", line) for line in head.lines() or [""]]
        return bool(rows) and all(
            self._rows.has_audio(cell)
            or (re.fullmatch(r"-?\d[\d.,]*[\ufffd %]*", cell) and not _has_a_meaning(heading))
            for row in rows
            for heading, cell in zip_longest(header, row, fillvalue="")
        )

    def _is_allowed(self, path: str, options: ListOptions) -> bool:
        corpus = self._config.corpus
        if corpus == "auto" or options.rank == Rank.METADATA_CSV:
            return True
        if corpus != "none" and corpus == corpus_of(path, detect_format(self._list_file(path))):
            return True
        self._inventory.set_aside(path, f"corpus is {corpus}")
        if not self._config.is_set("corpus"):  # The output of an earlier release has kept it.
            message = f"It names audio of the input, and is not read, because corpus is {corpus}."
            finding = warning("unused_metadata", path, message, "Set corpus: auto.")
            self._metadata.findings.append(finding)
        return False

    def _open(self, path: str) -> Listing:
        """`text.format` and `text.columns` count for the lists that they fit."""
        file = self._list_file(path)
        plain = dataclasses.replace(file, format="auto", columns=())
        is_known = known_format(plain)
        if not is_known and head_or_nothing(file.fs, path).text.lstrip().startswith("<?xml"):
            raise ConfigError(f"{path} is XML, which is not read. Save its rows as CSV.")
        if not is_known and self._has_only_names(plain):
            rows = (
                Segment(audio=unquoted(line.strip().rstrip(",;")), file=path, line=number)
                for position, (number, line) in enumerate(plain.lines)
                if not is_filler(line) and (position or self._is_name(line))
            )
            return Listing(rows=rows, format="names")
        if (
            self._config.text.file
            or len(file.positions) == 1
            or (is_known and file.format == "auto")
        ):
            return open_list(plain)
        try:
            return open_list(file)
        except ConfigError as cause:
            if file.columns or file.format != "auto":
                with suppress(ConfigError):
                    return open_list(plain)
            raise cause from None

    def _has_only_names(self, file: ListFile) -> bool:
        """The first line may be a header."""
        lines = [line for line in islice(file.head, _SAMPLE_NAMES) if not is_filler(line)]
        rows = lines[1:] if len(lines) > 1 and not re.search(r"[\t|,;]\S", lines[0]) else lines
        return bool(rows) and 10 * sum(map(self._is_name, rows)) >= 9 * len(rows)

    def _is_name(self, line: str) -> bool:
        name = unquoted(line.strip().rstrip(",;"))
        if re.search(r'[\t|"]|^\S*\d[ ,].*/|[,;].*/', name):
            return False
        is_one_word = not re.search(r"[\s,;:]", name.replace(":\\", ""))
        return self._rows.knows(name) or (is_one_word and (is_like_an_id(name) or name.isdecimal()))

    def _add(self, path: str, listing: Listing, options: ListOptions) -> bool:
        """Returns False if no row names audio of the input."""
        if listing.format == "names" and not (options.split or options.has_exact_paths):
            if not options.is_outside:
                self._inventory.set_aside(path, "it holds only names")
            return True
        options = dataclasses.replace(options, is_complete=is_toolkit(listing.format))
        matched = self._rows.add_list(listing.rows, options)
        if options.may_match_nothing and not matched:
            return False
        self.corpora.add(corpus_of(path, listing.format))
        record_list(self._metadata, path, listing, matched)
        return True


def record_list(metadata: InputMetadata, path: str, listing: Listing, matched: int) -> None:
    metadata.list_formats[path] = listing.format
    main_file = listing.main_file or path
    metadata.inventory.used_list(main_file, listing.describe(), matched)
    for companion in {path, *listing.companions} - {main_file}:
        metadata.inventory.pass_over(companion)


def corpus_of(path: str, list_format: str) -> str:
    """The value of `corpus` that stands for a list."""
    if _is_named_metadata(path) and not is_toolkit(list_format):
        return "audiofolder"
    return list_format


def _has_a_meaning(heading: str) -> bool:
    return is_known_header(heading) or names_words(heading)


def _is_named_metadata(path: str) -> bool:
    return os.path.basename(path).lower().startswith("metadata.")
