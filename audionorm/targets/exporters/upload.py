"""An export to a URL. As in a folder, it replaces and deletes only what it wrote itself."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain

from audionorm.core import files
from audionorm.core.index import Table
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.store import EXPORT_RECORD, ExportRecord, record_line
from audionorm.targets.exporters.contents import Contents, stays_inside
from audionorm.targets.exporters.folder import refuse_foreign, written_before
from audionorm.targets.exporters.parts import Export, File

_BEING_WRITTEN = "*"
"""The state of a file until the upload is whole. A server gives a file's version only afterwards."""


def upload(export: Export, contents: Contents) -> None:
    """Lists and shards are made one at a time in the temporary folder."""
    with tempfile.TemporaryDirectory(prefix="audionorm-") as scratch:
        _Upload(export, contents, scratch).run()


class _Upload:
    def __init__(self, export: Export, contents: Contents, scratch: str) -> None:
        self._export, self._contents, self._scratch = export, contents, scratch
        self._record = ExportRecord(scratch)

    def run(self) -> None:
        export, contents = self._export, self._contents
        if record := remote.look_at(url := self._url(EXPORT_RECORD)):
            with open(self._record.path, "wb") as copy:
                shutil.copyfileobj(remote.open_file(url, record.size), copy)
        written = written_before(export, self._record)
        present = self._versions(
            chain((at for at, _ in contents), (at for at, _ in written.groups()))
        )

        def is_ours(name: str) -> bool:
            return bool({present.last(name), _BEING_WRITTEN} & set(written.get(name)))

        refuse_foreign(export, (at for at, _ in contents if at in present and not is_ours(at)))
        stale = [at for at, _ in written.groups() if at not in contents and at in present]
        stale = [name for name in stale if is_ours(name) and stays_inside(name)]
        self._write_record((at, _BEING_WRITTEN) for at in chain((at for at, _ in contents), stale))
        clips = (file for file in contents if isinstance(file.content, str))
        for _ in in_order(self._send, clips, remote.CONNECTIONS):
            pass
        for file in contents:
            if not isinstance(file.content, str):
                self._send(file)
        list(in_order(remote.delete, map(self._url, stale), remote.CONNECTIONS))
        present = self._versions(name for name, _ in contents)
        self._write_record((name, present.last(name) or _BEING_WRITTEN) for name, _ in contents)

    def _url(self, name: str) -> str:
        return f"{self._export.folder}/{name}".rstrip("/")

    def _versions(self, names: Iterable[str]) -> Table[str]:
        """The version of each file in the folders of some names."""
        folders, versions = sorted({name[: name.rfind("/") + 1] for name in names}), Table(str)
        listings = in_order(remote.entries_of, map(self._url, folders), remote.CONNECTIONS)
        for folder, entries in zip(folders, listings, strict=True):
            for entry in entries or ():
                versions.add(folder + entry.name, entry.version or "a folder")
        return versions

    def _write_record(self, states: Iterator[tuple[str, str]]) -> None:
        lines = (record_line(self._export.kind, name, state) for name, state in states)
        files.write_new(
            self._record.path, chain([ExportRecord.heading(self._export.output.root)], lines)
        )
        remote.upload(self._record.path, self._url(EXPORT_RECORD))

    def _send(self, file: File) -> None:
        self._contents.make(file, path := os.path.join(self._scratch, files.unique()))
        remote.upload(path, self._url(file.name))
        files.remove(path)
