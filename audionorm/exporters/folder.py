"""The folder of an export. It replaces and deletes only files that it wrote, and that are unchanged."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from audionorm import files
from audionorm.audio.output_format import OutputFormat
from audionorm.audio.probe import probe
from audionorm.dsp.arrays import as_float
from audionorm.errors import AudionormError, ConfigError, DecodeError
from audionorm.exporters.parts import Export, File
from audionorm.formatting import some
from audionorm.ids import match_key
from audionorm.store import lock
from audionorm.store.corrupt_clips import identity
from audionorm.store.export_record import EXPORT_RECORD, ExportRecord
from audionorm.types import AudioRef


def _stays_inside(name: str) -> bool:
    return ".." not in name.split("/") and not os.path.isabs(name)


def check_names(export: Export, wanted: Sequence[File]) -> None:
    """Refuse to write two files to one name."""
    same = str if sys.platform == "linux" else match_key
    sources = {row.path: row.source for row in export.rows}
    seen: dict[str, File] = {}
    folders = {same(name[:at]) for name, _ in wanted for at, mark in enumerate(name) if mark == "/"}
    for file in wanted:
        first = seen.setdefault(same(file.name), file)
        if first is not file or same(file.name) in folders or not _stays_inside(file.name):
            names = (sources.get(str(each.content), each.name) for each in (first, file))
            both = " and ".join(dict.fromkeys(names))
            raise ConfigError(
                f"{both} cannot be exported as {file.name}: that name is wanted twice. Rename a "
                "source, or leave one out with `exclude`."
            )


class Folder:
    """An export's folder. Before a file is moved in, its format, name, size and time are recorded."""

    def __init__(self, export: Export, kind: str) -> None:
        self._export, self._kind = export, kind
        record = ExportRecord(export.folder)
        self._record, self._written = record.path, record.files
        if others := record.formats - {kind}:
            raise ConfigError(
                f"{export.folder} holds an export as {min(others)}. Give each format a folder of its own."
            )

    @classmethod
    @contextmanager
    def locked(cls, export: Export, kind: str) -> Iterator["Folder"]:
        """The folder, while no other export can write to it."""
        leases = os.path.join(export.folder, f"{EXPORT_RECORD}.locks")
        try:
            with lock.hold(export.folder, leases, lock.WHOLE):
                yield cls(export, kind)
        finally:
            with suppress(OSError):
                os.rmdir(leases)

    def _path(self, name: str) -> str:
        return os.path.join(self._export.folder, name)

    def _is_foreign(self, name: str) -> bool:
        try:
            return (name, identity(os.lstat(self._path(name)))) not in self._written
        except FileNotFoundError:
            return False
        except NotADirectoryError:
            return True

    def write(self, wanted: Sequence[File]) -> None:
        """Write the files, and delete those of an earlier export that are no longer wanted."""
        if foreign := [name for name, _ in wanted if self._is_foreign(name)]:
            raise ConfigError(
                f"{self._export.folder} holds files that this export did not write, or that were edited "
                f"since: {some(foreign, 3)}. Move them, or give another folder."
            )
        temporary, lines = self._record + ".tmp", [ExportRecord.heading(self._export.output.root)]
        with open(self._record, "ab") as record:
            # A crash may have torn the last line.
            record.write(b"\n" if record.tell() else lines[0])
            for file in wanted:
                files.remove(temporary)
                self._make(file, temporary)
                entry = [self._kind, file.name, identity(os.stat(temporary))]
                lines.append(json.dumps(entry).encode() + b"\n")
                record.write(lines[-1])
                record.flush()
                files.move(temporary, self._path(file.name))
        files.remove(temporary)
        for name in {name for name, _ in self._written} - {name for name, _ in wanted}:
            if _stays_inside(name) and not self._is_foreign(name):
                files.remove(self._path(name))
                files.remove_empty_parents(self._export.folder, name)
        files.write_whole(self._record, b"".join(lines))

    def _make(self, file: File, path: str) -> None:
        if not isinstance(file.content, str):
            with open(path, "wb") as target:
                file.content(target)
            return
        clip = self._export.output.path(file.content)
        if file.name.endswith(".wav") and not clip.endswith(".wav"):
            try:
                with probe(AudioRef(path=clip)) as stream:
                    info = stream.info
                    wav = OutputFormat(
                        sample_rate=info.sample_rate, channels=info.channels,
                        sample_format=self._export.first.sample_format,
                    )  # fmt: skip
                    blocks = (
                        wav.quantize(np.ascontiguousarray(as_float(at)), 0)
                        for at in stream.blocks()
                    )
                    wav.write(path, blocks, stream.container.promised_frames or 0)
            except DecodeError as fault:
                raise AudionormError(
                    f"{clip} cannot be read: {fault.message}. Run `audionorm verify`."
                ) from None
        else:
            files.link_or_copy(clip, path)
