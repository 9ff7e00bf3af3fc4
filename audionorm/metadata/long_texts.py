"""The long texts, such as a book, that several recordings are aligned with."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from audionorm.core import limits
from audionorm.core.errors import ConfigError
from audionorm.core.files import folders_above
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.finding import no_labels
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.sidecars.index import SidecarIndex
from audionorm.metadata.timed.printed import as_spoken


def is_book(fs: InputFileSystem, path: str) -> bool:
    """Whether a file is an EPUB."""
    from audionorm.metadata.documents import document_kind

    return document_kind(fs, path) == "epub"


def _read_text(fs: InputFileSystem, path: str, encoding: str) -> str:
    if is_book(fs, path):
        from audionorm.metadata.epub import read_epub

        return read_epub(fs, path)
    return as_spoken(fs.read_text(path, encoding, limits.MAX_SIDECAR_BYTES))


class LongTexts:
    """The plain texts and books of `text.file`. Without any, the text files nearest above a recording."""

    def __init__(
        self,
        files: GroupFiles,
        inventory: Inventory,
        sidecars: SidecarIndex,
        is_list: Callable[[str], bool],
    ) -> None:
        self._files = files
        self._inventory = inventory
        self._sidecars = sidecars
        self._is_list = is_list
        self._rows: dict[tuple[str, ...], Segment | None] = {}
        self.given: list[str] = []
        """The paths that `text.file` names."""

    def for_audio(self, audio_path: str) -> Segment | None:
        """The text for a recording that has none of its own."""
        paths = tuple(self.given or self._nearest_above(audio_path))
        if paths not in self._rows:
            self._rows[paths] = self._read_joined(paths)
        return self._rows[paths]

    def _nearest_above(self, audio_path: str) -> list[str]:
        if self._files.config.chunk.mode != "align":
            return []
        for folder in folders_above(audio_path):
            if paths := self._paths_by_folder.get(folder):
                return paths
        return []

    @cached_property
    def _paths_by_folder(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for file in self._files.other_files():
            if self._may_be_long_text(file.path):
                paths[self._files.nearest_audio_folder(file.path)].append(file.path)
        return paths

    def _may_be_long_text(self, path: str) -> bool:
        if path in self._inventory:
            return False
        if is_book(self._files.fs, path):
            return True
        if not path.lower().endswith(".txt"):
            return False
        if no_labels.kind_by_name(os.path.basename(path)):
            return False
        return not (self._sidecars.has_audio_for(path) or self._is_list(path))

    def _read_joined(self, paths: Sequence[str]) -> Segment | None:
        fs, encoding = self._files.fs, self._files.config.text.encoding
        texts = {}
        for path in paths:
            try:
                texts[path] = _read_text(fs, path, encoding)
            except ConfigError as cause:
                if self.given:
                    raise
                self._inventory.unusable(path, cause)
            else:
                self._inventory.note(f"{path} as the text to align")
                self._inventory.pass_over(path)
        return Segment(text="\n\n".join(texts.values()), file=min(texts)) if texts else None
