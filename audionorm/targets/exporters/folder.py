"""The folder of an export. It replaces and deletes only files that it wrote, and that are unchanged."""

import os
from collections.abc import Iterable
from itertools import chain, islice

from audionorm.core import files
from audionorm.core.errors import ConfigError
from audionorm.core.formatting import some
from audionorm.core.index import Table
from audionorm.store import ExportRecord
from audionorm.targets.exporters.contents import Contents, stays_inside
from audionorm.targets.exporters.parts import Export


def written_before(export: Export, record: ExportRecord) -> Table[str]:
    """The states in which earlier exports left each file."""
    if not record.may_be_replaced_by(export.output):
        raise ConfigError(
            f"{export.folder} holds the export of another output, whose clips may be the only copy. "
            "Give another folder, or delete this one."
        )
    written = Table(str)
    for kind, name, state in record:
        if kind != export.kind:
            raise ConfigError(
                f"{export.folder} holds an export as {kind}. Give each format a folder of its own."
            )
        written.add(name, state)
    return written


def refuse_foreign(export: Export, names: Iterable[str]) -> None:
    if foreign := list(islice(names, 1000)):
        raise ConfigError(
            f"{export.folder} holds files that this export did not write, or that were edited "
            f"since: {some(foreign, 3)}. Move them, or give another folder."
        )


def write_folder(export: Export, contents: Contents) -> None:
    """Write the files, and delete those of an earlier export that are no longer wanted."""
    with ExportRecord(export.folder).lock():
        _write(export, contents)


def _write(export: Export, contents: Contents) -> None:
    """Before a file is moved in, its format, name, size and time are recorded."""
    record, heading = ExportRecord(export.folder), ExportRecord.heading(export.output.root)
    written, temporary = written_before(export, record), record.path + ".tmp"

    def is_foreign(name: str) -> bool:
        try:
            return files.state_of(os.lstat(os.path.join(export.folder, name))) not in written.get(
                name
            )
        except FileNotFoundError:
            return False
        except NotADirectoryError:
            return True

    refuse_foreign(export, filter(is_foreign, contents.names()))
    with open(record.path, "ab") as lines:
        lines.write(b"\n" if lines.tell() else heading)  # A crash may have torn the last line.
        start = lines.tell()
        lines.writelines(record.owner_lines(export.output, export.rows))
        for file in contents:
            path = os.path.join(export.folder, file.name)
            if contents.is_at(file, path):
                lines.write(record.line(export.kind, file.name, files.state_of(os.stat(path))))
                continue
            files.remove(temporary)
            contents.make(file, temporary)
            lines.write(record.line(export.kind, file.name, files.state_of(os.stat(temporary))))
            lines.flush()
            files.move(temporary, path)
    files.remove(temporary)
    for name, _ in written.groups():
        if name not in contents and stays_inside(name) and not is_foreign(name):
            files.remove(os.path.join(export.folder, name))
            files.remove_empty_parents(export.folder, name)
    with open(record.path, "rb") as earlier:
        earlier.seek(start)
        files.write_new(temporary, chain([heading], earlier))
    files.move(temporary, record.path)
