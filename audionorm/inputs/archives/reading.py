"""Go through the members of an archive of any kind."""

from collections.abc import Iterator
from typing import BinaryIO, cast

from audionorm.core.errors import RunError, importing
from audionorm.core.extras import require_extra
from audionorm.core.input_paths import is_table
from audionorm.core.slices import Slice
from audionorm.core.stored import spooled
from audionorm.inputs.archives.entry import Entry, unpacking
from audionorm.inputs.archives.tars import tar_entries
from audionorm.inputs.archives.zips import ZIP_SIGNATURES, zip_entries


def entries_of(file: BinaryIO, name: str, encoding: str) -> Iterator[Entry]:
    """An archive's members. Content decides between tar and zip, since people rename files."""
    if is_table(name):
        require_extra("parquet", name)
        with importing():
            from audionorm.inputs.archives.parquet import table_entries

        return table_entries(file)
    is_zip = file.read(4) in ZIP_SIGNATURES
    file.seek(0)
    return zip_entries(file, encoding) if is_zip else tar_entries(file, encoding)


def open_seekable(entry: Entry, archive: BinaryIO) -> BinaryIO:
    """A member as a file that can seek: a range of its archive, or else an unpacked copy."""
    if entry.offset is not None and not entry.zipped:
        return cast(BinaryIO, Slice(archive, entry.offset, entry.offset + entry.size))
    with unpacking():
        return spooled(entry.open())


class Cursor:
    """One pass over an archive, to find listed members again. They must be asked for in order."""

    def __init__(self, file: BinaryIO, name: str, encoding: str) -> None:
        self._file = file
        self._encoding = encoding
        self._entries = enumerate(entries_of(file, name, encoding))
        self._entry: Entry | None = None
        self._inner: Cursor | None = None
        self.steps: tuple[int, ...] = (-1,)
        """Those of the member that was opened last."""

    def open(self, steps: tuple[int, ...], path: str) -> BinaryIO:
        """Open the member that was listed with these steps and this path. Raises ArchiveError."""
        if steps[0] != self.steps[0]:
            self._close_inner()
            self._entry = next((entry for step, entry in self._entries if step == steps[0]), None)
        self.steps = steps
        entry = self._entry
        if entry is None or f"/{entry.name}/" not in path.replace("\\", "/") + "/":
            raise RunError(f"The archive of {path} has changed. Run the same command again.")
        if len(steps) == 1:
            return entry.open()
        if self._inner is None:
            self._inner = Cursor(open_seekable(entry, self._file), entry.name, self._encoding)
        return self._inner.open(steps[1:], path)

    def close(self) -> None:
        """Close the archive's file."""
        with self._file:
            self._close_inner()

    def _close_inner(self) -> None:
        if self._inner:
            self._inner.close()
        self._inner = None
