"""An export to a URL. As in a folder, it replaces and deletes only what it wrote itself."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain

from audionorm.core import files
from audionorm.core.errors import writing_temporary
from audionorm.core.index import Table
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.store import EXPORT_RECORD, ExportRecord
from audionorm.targets.exporters.contents import Contents, stays_inside
from audionorm.targets.exporters.folder import refuse_foreign, written_before
from audionorm.targets.exporters.parts import Export, File

_BEING_WRITTEN = "*"
"""The state of a file until the upload is whole. A server gives a file's version only afterwards."""


def upload(export: Export, contents: Contents) -> None:
    """Lists and shards are made one at a time in the temporary folder."""
    with writing_temporary(), tempfile.TemporaryDirectory(prefix="audionorm-") as scratch:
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
        written_names = (name for name, _ in written.groups())
        present = self._versions(chain(contents.names(), written_names))

        def is_ours(name: str) -> bool:
            return bool({present.last(name), _BEING_WRITTEN} & set(written.get(name)))

        taken = (name for name in contents.names() if name in present and not is_ours(name))
        refuse_foreign(export, taken)
        stale = [
            name
            for name, _ in written.groups()
            if name not in contents and name in present and is_ours(name) and stays_inside(name)
        ]
        self._write_record((name, _BEING_WRITTEN) for name in chain(contents.names(), stale))
        clips = (file for file in contents if isinstance(file.content, str))
        for _ in in_order(self._send, clips, remote.CONNECTIONS):
            pass
        for file in contents:
            if not isinstance(file.content, str):
                self._send(file)
        list(in_order(remote.delete, map(self._url, stale), remote.CONNECTIONS))
        present = self._versions(contents.names())
        self._write_record(
            (name, present.last(name) or _BEING_WRITTEN) for name in contents.names()
        )

    def _url(self, name: str) -> str:
        return f"{self._export.folder}/{name}".rstrip("/")

    def _versions(self, names: Iterable[str]) -> Table[str]:
        """The version of each file in the folders of some names."""
        folders = sorted({name[: name.rfind("/") + 1] for name in names})
        versions = Table(str)
        listings = in_order(remote.entries_of, map(self._url, folders), remote.CONNECTIONS)
        for folder, entries in zip(folders, listings, strict=True):
            for entry in entries or ():
                versions.add(folder + entry.name, entry.version or "a folder")
        return versions

    def _write_record(self, states: Iterator[tuple[str, str]]) -> None:
        lines = (ExportRecord.line(self._export.kind, name, state) for name, state in states)
        output = self._export.output
        owner = ExportRecord.owner_lines(output, self._export.rows)
        files.write_new(self._record.path, chain([ExportRecord.heading(output.root)], owner, lines))
        remote.upload(self._record.path, self._url(EXPORT_RECORD))

    def _send(self, file: File) -> None:
        self._contents.make(file, path := os.path.join(self._scratch, files.unique()))
        remote.upload(path, self._url(file.name))
        files.remove(path)
