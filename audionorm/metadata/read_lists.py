"""Read a group's lists: those that the settings name, its corpus's, and those that are found in it."""

import glob
import os
import re
from collections.abc import Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.extras import require_extra
from audionorm.core.formatting import some
from audionorm.core.input_paths import is_archive
from audionorm.inputs import InputFileSystem
from audionorm.metadata.finding.heads import head_or_nothing
from audionorm.metadata.finding.search import Search
from audionorm.metadata.found_lists import FoundLists, corpus_of, record_list
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.layouts import Layouts, read_corpus_lists
from audionorm.metadata.list_files import ListFiles
from audionorm.metadata.listed_rows import Rank
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.kaldi import kaldi_list_in
from audionorm.metadata.long_texts import LongTexts, is_book
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.row_matcher import ListOptions, RowMatcher
from audionorm.metadata.sidecars.given import GivenSidecars
from audionorm.metadata.splits import NamedSplits
from audionorm.metadata.timed.formats import ALWAYS_TIMED


class ListReader:
    """`read` fills `rows` from the lists, `long_texts` with plain texts, and `search.sidecars`."""

    def __init__(self, files: GroupFiles, target: TargetOptions, metadata: InputMetadata) -> None:
        self._files = files
        self._fs = files.fs
        self._config = files.config
        self._target = target
        self._metadata = metadata
        self._inventory = metadata.inventory
        self._given = expand_text_files(files.fs, files.config.text.file)
        self.rows = RowMatcher(files, metadata)
        self.layouts = Layouts(files.fs, files.config.corpus)
        self.search = Search(files, self.rows, self.layouts, metadata.inventory)
        self.list_files = list_files = ListFiles(files, self.rows, target)
        self.long_texts = LongTexts(
            files, metadata.inventory, self.search.sidecars, list_files.is_list
        )
        self._found = FoundLists(
            files, self.rows, metadata, self.search.unmatched, list_files.found
        )
        self._sidecars = GivenSidecars(files.config, metadata.inventory, list_files.plain)

    def read(self) -> None:
        """Read all lists. A file is read once, as the first kind of list that it is."""
        manifests = self._files.manifests()
        read_corpus_lists(self._files, self.layouts, self.rows, self._inventory)
        self.search.run(skip=[*self._given, *manifests])
        splits = self._index_lists()
        for path in self._given:
            self._read_given(path, self._found.split_of(path, splits))
        for path in manifests:
            if path not in self._inventory:
                split = self._found.split_of(path, splits)
                options = ListOptions(rank=Rank.METADATA_CSV, split=split, has_exact_paths=True)
                self._found.read(path, options)
        self._found.read_all(self.search.lists, splits)
        if self._lacks_descriptions():
            nearer_lists = len(self.search.lists)
            self.search.look_further()
            self._found.read_all(self.search.lists[nearer_lists:], self._index_lists())
        for path in self.search.sidecars.place_distant():
            self.search.unmatched.add(path)
        self._require_settings_used()

    def _index_lists(self) -> NamedSplits:
        """Prepare to match the rows of the lists so far. Returns the splits of their names."""
        found = [candidate.path for candidate in self.search.lists]
        self.rows.index_folders(
            {
                *map(os.path.dirname, self._given),
                *map(self._found.folder_of, found),
                *self.search.sidecars.folders,
            }
        )
        inputs = [root.path for root in self._files.run.roots]
        return NamedSplits([*self._given, *self._files.manifests(), *found, *inputs])

    def _lacks_descriptions(self) -> bool:
        """Whether the search has found no words for most of the audio."""
        if self._config.corpus != "auto" or self._given or self.layouts.recognized:
            return False
        lacking = self._files.audio_count / 2 - self.rows.described
        return lacking >= 0 and not self.search.sidecars.describe_more_than(int(lacking))

    def _read_given(self, path: str, split: str | None) -> None:
        options = ListOptions(rank=Rank.GIVEN, split=split)
        if self._fs.isdir(path) or is_archive(path):
            if not self.rows.add_list(self._sidecars.rows_of_folder(path), options):
                message = "It is given as text.file, and no file in it gave a recording its words."
                fix = "Name each file as its audio is named. If it holds lists, give those instead."
                self._inventory.unused(path, message, fix)
        elif self._is_sidecar(path):
            self.rows.add_list(self._sidecars.rows_of_file(path), ListOptions(rank=Rank.GIVEN))
        elif self._target.aligns_long_texts and self._is_long_text(path):
            self.long_texts.given.append(path)
            self._inventory.pass_over(path)
        else:
            may_align = self._target.needs_text and self._config.chunk.mode == "auto"
            if may_align and self._is_long_text(path):
                require_extra("speech", f"Aligning the text in {path}")
            listing = open_list(self.list_files.given(path))
            matched = self.rows.add_list(listing.rows, options)
            self._found.corpora.add(corpus_of(path, listing.format))
            record_list(self._metadata, path, listing, matched)

    def _is_sidecar(self, path: str) -> bool:
        """Whether a file is about one recording. A list may be named as a recording is, too."""
        name = os.path.basename(path)
        if name.lower().endswith((*ALWAYS_TIMED, ".lab")):
            return True
        if not name.lower().endswith((".txt", ".json")):
            return False
        return self.rows.knows(
            self._sidecars.audio_name(name) or ""
        ) and not self.list_files.is_list(path)

    def _is_long_text(self, path: str) -> bool:
        """Unasked, only prose is. A list whose rows name no audio has a fault that must be reported."""
        from audionorm.metadata.finding.evidence import Evidence

        if is_book(self._fs, path):
            return True
        if self._config.chunk.mode == "align":
            return not self.list_files.is_list(path)
        text = self._config.text
        if not path.lower().endswith(".txt") or text.format != "auto" or text.columns:
            return False
        head = head_or_nothing(self._fs, path)
        has_cells = re.search(r"\||\S\t", head.text) or Evidence(path, head).has_ids()
        return not (has_cells or self.list_files.is_list(path))

    def _require_settings_used(self) -> None:
        list_format = self._config.text.format
        if list_format != "auto" and not (self._given or self._found.corpora):
            message = f"text.format is {list_format}, but no list was found in it."
            for root in self._files.roots.values():
                self._inventory.partly_unused(root.path, message, "Name the list as text.file.")
        corpus = self._config.corpus
        if corpus not in ("auto", "none", *self._found.corpora, *self.layouts.recognized):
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
            paths.append(kaldi_list_in(fs, path) or path)
    return list(dict.fromkeys(paths))
