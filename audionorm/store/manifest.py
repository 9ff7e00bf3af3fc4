"""Read and write manifest.jsonl and sources.jsonl, a row at a time."""

import os
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from audionorm.audio import OutputFormat
from audionorm.core.batches import batched
from audionorm.core.errors import AudionormError
from audionorm.core.files import is_inside
from audionorm.core.findings import Finding, error
from audionorm.core.ids import name_of_key
from audionorm.core.rows import ClipRow, Row, SourceRow
from audionorm.store.migration import upgrade_clip_row
from audionorm.store.output import MANIFEST, SOURCES, Output

R = TypeVar("R", bound=Row)
REMAKE = "Run the same `audionorm normalize` command, which makes it again."
_ENCODER = msgspec.json.Encoder()


def encode_rows(rows: Iterable[Row]) -> Iterator[bytes]:
    """Rows as JSON lines, some hundreds to a chunk."""
    return map(_ENCODER.encode_lines, batched(rows, 500))


def scan_rows(path: str, kind: type[R]) -> Iterator[R | Finding]:
    """Each row of a JSONL file, or the finding that says why it is none."""
    decoder = msgspec.json.Decoder(kind)
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield _decode(line, decoder)
            except (ValueError, RecursionError) as cause:
                yield error("bad_row", path, f"The row cannot be read: {cause}.", REMAKE, number)


def _decode(line: bytes, decoder: "msgspec.json.Decoder[R]") -> R:
    try:
        row = decoder.decode(line)
    except msgspec.ValidationError:
        if decoder.type is not ClipRow:
            raise
        row = decoder.decode(upgrade_clip_row(line))
    if isinstance(row, ClipRow) and not all(is_inside(path) for path, _ in row.files()):
        raise ValueError("its path leads out of the folder")
    return row


def read_rows(path: str, kind: type[R]) -> Iterator[R]:
    """Each row of a JSONL file. A broken one raises."""
    for row in scan_rows(path, kind):
        if isinstance(row, Finding):
            raise AudionormError(f"{path}, line {row.line}: {row.message} {row.fix}")
        yield row


def differing_rows(old_path: str, new_path: str) -> Iterator[tuple[ClipRow | None, ClipRow | None]]:
    """The rows of each id that two manifests differ in. Equal lines are not decoded.

    A row is None in the manifest that lacks it. A line that cannot be read is passed over.
    """
    decoder = msgspec.json.Decoder(ClipRow)

    def row_of(line: bytes) -> ClipRow | None:
        with suppress(ValueError, RecursionError):
            return _decode(line, decoder)
        return None

    with open(old_path, "rb") as old_file, open(new_path, "rb") as new_file:
        old_line, new_line = old_file.readline(), new_file.readline()
        while old_line or new_line:
            if old_line == new_line:
                old_line, new_line = old_file.readline(), new_file.readline()
                continue
            old, new = row_of(old_line), row_of(new_line)
            if old_line and old is None:
                old_line = old_file.readline()
            elif old is not None and (new is None or old.id < new.id):
                yield old, None
                old_line = old_file.readline()
            elif old is None or (new is not None and new.id < old.id):
                yield None, new
                new_line = new_file.readline()
            else:
                yield old, new
                old_line, new_line = old_file.readline(), new_file.readline()


def format_of(row: ClipRow) -> OutputFormat:
    """A clip's format, as WAV."""
    return OutputFormat(
        sample_rate=row.sample_rate, channels=row.channels, sample_format=row.sample_format
    )


def missing_clip(path: str) -> Finding:
    """The finding for a row whose file has gone."""
    return error("missing", path, "It is in the manifest, but not on disk.", REMAKE)


def no_clips(output: Output) -> Finding:
    """The finding for an empty manifest."""
    return error("no_clips", output.root, "It holds no clips.", "See the findings in dataset.json.")


def clip_rows(output: Output) -> Iterator[ClipRow]:
    """The manifest of a finished output."""
    output.require_existing()
    if finding := output.incomplete():
        raise AudionormError(f"{finding.path} is incomplete. {finding.fix}")
    return read_rows(output.path(MANIFEST), ClipRow)


def exact_names(output: Output) -> dict[str, str]:
    """The name on disk of each source whose name had to be escaped in the manifest."""
    names = {}
    with suppress(OSError, ValueError):
        for row in scan_rows(output.path(SOURCES), SourceRow):
            if isinstance(row, SourceRow) and isinstance(row.source_hex, str):
                names[row.source] = name_of_key(f"/{row.source_hex}")
    return names


class PathSet:
    """The paths of some rows, in eight bytes each. The rows are read when they are first needed."""

    def __init__(self, rows: Iterable[ClipRow]) -> None:
        self._rows = rows

    @cached_property
    def _hashes(self) -> Any:
        import numpy as np

        hashes = array("q", (hash(path) for row in self._rows for path, _ in row.files()))
        return np.sort(np.asarray(hashes, np.int64))

    def __contains__(self, path: object) -> bool:
        index = int(self._hashes.searchsorted(hash(path)))
        return index < len(self._hashes) and bool(self._hashes[index] == hash(path))


class ManifestRows:
    """The rows of a manifest that can be read. The others are in `findings` after the first pass."""

    def __init__(self, output: Output) -> None:
        self._path = output.path(MANIFEST)
        self.findings: list[Finding] = []

    def __iter__(self) -> Iterator[ClipRow]:
        self.findings = []
        if not os.path.isfile(self._path):
            return
        for row in scan_rows(self._path, ClipRow):
            if isinstance(row, Finding):
                self.findings.append(row)
            else:
                yield row
