"""The object through which a command reads its input: local files, archive members and URLs."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import BinaryIO, Self

from msgspec.structs import replace

from audionorm.core import files, limits, text_files
from audionorm.core.errors import ConfigError, DecodeError, writing_temporary
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_archive, is_table, is_url, normpath
from audionorm.core.records import AudioRef
from audionorm.inputs.input_cache import InputCache
from audionorm.inputs.local_files import stat_file
from audionorm.inputs.tree import InputTree


class InputFileSystem:
    """Answers as `os.path` does, for paths that may be URLs or lead through archives.

    `roots` are the paths that the user gave. If access to one of them is refused, that is an error.
    `cache_folder` holds the listings that earlier runs saved. `encoding` is tried for the names of
    members that are not UTF-8.
    """

    def __init__(
        self, roots: Iterable[str] = (), cache_folder: str | None = None, encoding: str = "utf-8"
    ) -> None:
        self._cache = InputCache(cache_folder)
        self.tree = InputTree(roots, self._cache, encoding)
        self.scratch: Callable[[], str] = self._cache.temporary
        """Gives the folder for fetched audio."""

        self.scratch_is_temporary = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Delete the temporary files."""
        self._cache.close()

    def add_roots(self, roots: Iterable[str], encoding: str) -> None:
        """Take more paths and the encoding, for a command that finds its settings in its input."""
        self.tree.roots += roots
        self.tree.encoding = encoding

    def use_output(self, scratch: Callable[[], str], *, forget_others: bool) -> None:
        """Save the listings in the locked output, and fetch audio into its scratch folder.

        With `forget_others`, saved listings that this run has not used are deleted.
        """
        self.scratch = scratch
        self.scratch_is_temporary = False
        self._cache.save(scratch, forget_others=forget_others)

    def isfile(self, path: str) -> bool:
        return os.path.isfile(path) or self.stored_file(path) is not None

    def isdir(self, path: str) -> bool:
        """Whether a path is a folder. An archive counts as a file."""
        if os.path.isdir(path):
            return True
        return not self.isfile(path) and self._stored_names(path) is not None

    def exists(self, path: str) -> bool:
        return os.path.lexists(path) or self.isfile(path) or self.isdir(path)

    def listdir(self, folder: str) -> Iterator[str]:
        """The entries of a folder or an archive, or none if it cannot be read."""
        try:
            with os.scandir(folder) as entries:
                yield from (entry.name for entry in entries)
        except OSError:
            yield from self._stored_names(folder) or []

    def in_any_case(self, path: str) -> str:
        """The path as it is or, if nothing is there, that of an entry whose name differs in case."""
        if self.exists(path):
            return path
        folder, name = os.path.split(path)
        real_name = self._names_by_lower_case(folder).get(name.lower())
        return os.path.join(folder, real_name) if real_name else path

    @cached_property
    def _names_by_lower_case(self) -> Callable[[str], dict[str, str]]:
        return lru_cache(64)(lambda folder: {name.lower(): name for name in self.listdir(folder)})

    def home(self, root: str) -> str:
        """The folder that the names of an input's files start at. A tar or a zip is its own."""
        if is_archive(root) and not is_table(root):
            return root
        return os.path.dirname(root) if self.isfile(root) else root

    def stat(self, path: str, name: str = "") -> tuple[AudioRef, int]:
        """A file and its mode. One that is absent has mode 0, and fails when it is opened."""
        file, mode = stat_file(path, name)
        if mode:
            return file, mode
        if stored := self.stored_file(path):
            return replace(stored, name=name), stat.S_IFREG
        return file, stat.S_IFDIR if self.isdir(path) else 0

    def file_at(self, path: str, name: str = "") -> AudioRef:
        """The file at a path, with its size and version."""
        return self.stat(path, name)[0]

    def stored_file(self, path: str) -> AudioRef | None:
        """The member of an archive, or the remote file, at a path."""
        return self.tree.file(normpath(path)) if _may_be_stored(path) else None

    def _stored_names(self, folder: str) -> list[str] | None:
        return self.tree.names(normpath(folder)) if _may_be_stored(folder) else None

    def open(self, path: str) -> BinaryIO:
        """Open a file that is not audio. Raises OSError or ConfigError."""
        stored = self.stored_file(path)
        if stored is None:
            return text_files.open_local(path)
        try:
            return self.tree.open_text(stored)
        except DecodeError as fault:
            raise ConfigError(f"Cannot read {path}: {fault.message}.") from None

    def local_path(self, path: str) -> str:
        """The path itself or, for a member or a URL, that of a copy with the same file name."""
        if self.stored_file(path) is None:
            return path
        folder = os.path.join(self._cache.temporary(), files.unique())
        copy_path = os.path.join(folder, os.path.basename(path))
        with self.open(path) as original, writing_temporary():
            os.mkdir(folder)
            with open(copy_path, "wb") as copy:
                shutil.copyfileobj(original, copy)
        return copy_path

    # The functions of the same names in `core.text_files` describe these.

    def read_bytes(self, path: str) -> bytes:
        return text_files.read_bytes(path, opener=self.open)

    def read_text(
        self, path: str, encoding: str | None = None, limit: int = limits.MAX_LIST_BYTES
    ) -> str:
        return text_files.read_text(path, encoding, limit, opener=self.open)

    def read_lines(self, path: str, encoding: str | None = None) -> Sequence[str]:
        return text_files.read_lines(path, encoding, opener=self.open)

    def read_names(self, path: str, encoding: str) -> Sequence[tuple[int, str]]:
        return text_files.read_names(path, encoding, opener=self.open)


def _may_be_stored(path: str) -> bool:
    return is_url(path) or ARCHIVE_IN_PATH.search(path) is not None
