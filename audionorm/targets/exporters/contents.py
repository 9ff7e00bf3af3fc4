"""The files that an export is to hold, and their bytes."""

import os
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from audionorm.audio import OutputFormat, as_float, probe
from audionorm.core import files
from audionorm.core.errors import AudionormError, ConfigError, DecodeError
from audionorm.core.ids import match_key
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Record
from audionorm.targets.exporters.parts import Export, File

_same = str if sys.platform == "linux" else match_key


def stays_inside(name: str) -> bool:
    return ".." not in name.split("/") and not os.path.isabs(name)


class _Named(Record, frozen=True):
    name: str
    clip: str | None


class Contents:
    """The clips, and then the lists in the order that their format gave. No name is there twice."""

    def __init__(self, export: Export, wanted: Iterable[File]) -> None:
        self._export, self._names, self._lists = export, Table(_Named), list[File]()
        folders = set[str]()
        for file in wanted:
            clip = file.content if isinstance(file.content, str) else None
            self._names.add(_same(file.name), _Named(file.name, clip))
            folders.update(
                _same(file.name[:at]) for at, mark in enumerate(file.name) if mark == "/"
            )
            if clip is None:
                self._lists.append(file)
        for key, (first, *others) in self._names.groups():
            if others or key in folders or not stays_inside(first.name):
                clips = {each.clip for each in (first, *others[:1])}
                sources = dict.fromkeys(row.source for row in export.rows if row.path in clips)
                raise ConfigError(
                    f"{' and '.join(sources) or first.name} cannot be exported as {first.name}: that "
                    "name is wanted twice. Rename a source, or leave one out with `exclude`."
                )

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: str) -> bool:
        return any(each.name == name for each in self._names.get(_same(name)))

    def __iter__(self) -> Iterator[File]:
        yield from (File(each.name, each.clip) for each in self._names if each.clip)
        yield from self._lists

    def make(self, file: File, path: str) -> None:
        """Put a file's content at a new path."""
        if not isinstance(file.content, str):
            with open(path, "wb") as target:
                file.content(target)
            return
        clip = self._export.output.path(file.content)
        if file.name.endswith(".wav") and not clip.endswith(".wav"):
            self._write_as_wav(clip, path)
        else:
            files.link_or_copy(clip, path)

    def _write_as_wav(self, clip: str, path: str) -> None:
        try:
            with probe(AudioRef(path=clip)) as stream:
                wav = OutputFormat(
                    sample_rate=stream.info.sample_rate,
                    channels=stream.info.channels,
                    sample_format=self._export.first.sample_format,
                )
                blocks = (
                    wav.quantize(np.ascontiguousarray(as_float(at)), 0) for at in stream.blocks()
                )
                wav.write(path, blocks, stream.container.promised_frames or 0)
        except DecodeError as fault:
            raise AudionormError(
                f"{clip} cannot be read: {fault.message}. Run `audionorm verify`."
            ) from None
