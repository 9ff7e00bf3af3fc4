"""The files that an export is to hold, and their bytes."""

import filecmp
import os
import posixpath
import sys
from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np

from audionorm.audio import OutputFormat, as_float, probe
from audionorm.core import files
from audionorm.core.errors import AudionormError, ConfigError, DecodeError
from audionorm.core.ids import match_key
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import AudioRef
from audionorm.targets.exporters.parts import Export, File

_file_key = str if sys.platform == "linux" else match_key
"""Gives one key to names that this system's file systems usually take for the same file."""


def stays_inside(name: str) -> bool:
    return ".." not in name.split("/") and not os.path.isabs(name)


class _Entry(Record, frozen=True):
    name: str
    clip: str | None
    content: bytes | None = None


class Contents:
    """The clips, and then the lists in the order that their format gave. No name is there twice."""

    def __init__(self, export: Export, wanted: Iterable[File]) -> None:
        self._export = export
        self._entries = Table(_Entry)
        self._lists: list[File] = []
        folders: set[str] = set()
        for file in wanted:
            clip = file.content if isinstance(file.content, str) else None
            content = file.content if isinstance(file.content, bytes) else None
            self._entries.add(_file_key(file.name), _Entry(file.name, clip, content))
            parents = accumulate(file.name.split("/")[:-1], posixpath.join)
            folders.update(map(_file_key, parents))
            if callable(file.content):
                self._lists.append(file)
        for key, (first, *others) in self._entries.groups():
            if others or key in folders or not stays_inside(first.name):
                clips = {entry.clip for entry in (first, *others[:1])}
                sources = dict.fromkeys(row.source for row in export.rows if row.path in clips)
                raise ConfigError(
                    f"{' and '.join(sources) or first.name} cannot be exported as {first.name}: that "
                    "name is wanted twice. Rename a source, or leave one out with `exclude`."
                )

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: str) -> bool:
        return any(entry.name == name for entry in self._entries.get(_file_key(name)))

    def __iter__(self) -> Iterator[File]:
        for entry in self._entries:
            if content := entry.clip or entry.content:
                yield File(entry.name, content)
        yield from self._lists

    def names(self) -> Iterator[str]:
        return (file.name for file in self)

    def is_at(self, file: File, path: str) -> bool:
        """Whether a path holds a copy of a clip already. A hard link to the clip is none."""
        if not (isinstance(file.content, str) and os.path.isfile(path)):
            return False
        clip = self._export.output.path(file.content)
        return not os.path.samefile(clip, path) and filecmp.cmp(clip, path, shallow=False)

    def make(self, file: File, path: str) -> None:
        """Put a file's content at a new path."""
        if not isinstance(file.content, str):
            with open(path, "wb") as target:
                if isinstance(file.content, bytes):
                    target.write(file.content)
                else:
                    file.content(target)
            return
        clip = self._export.output.path(file.content)
        if file.name.endswith(".wav") and not clip.endswith(".wav"):
            self._write_as_wav(clip, path)
        else:
            files.clone_or_copy(clip, path)

    def _write_as_wav(self, clip: str, path: str) -> None:
        try:
            with probe(AudioRef(path=clip)) as stream:
                wav = OutputFormat(
                    sample_rate=stream.info.sample_rate,
                    channels=stream.info.channels,
                    sample_format=self._export.first.sample_format,
                )
                blocks = (
                    wav.quantize(np.ascontiguousarray(as_float(block)), 0)
                    for block in stream.blocks()
                )
                wav.write(path, blocks, stream.container.promised_frames or 0)
        except DecodeError as fault:
            raise AudionormError(
                f"{clip} cannot be read: {fault.message}. Run `audionorm verify`."
            ) from None
