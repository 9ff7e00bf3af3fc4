"""WebDataset's tar shards."""

import io
import tarfile
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import msgspec

from audionorm.core.rows import ClipRow
from audionorm.targets.exporters.parts import Export, File, extension, shards

_SHARD_BYTES = 10**9
_SHARD_CLIPS = 10_000


def _write(export: Export, has_text: bool, rows: Iterator[ClipRow], file: BinaryIO) -> None:
    """A sample's key ends at the first dot, which an id never holds."""
    with tarfile.open(fileobj=file, mode="w") as tar:

        def add(name: str, content: BinaryIO) -> None:
            member = tarfile.TarInfo(name)
            member.size = content.seek(0, io.SEEK_END)
            content.seek(0)
            tar.addfile(member, content)

        for row in rows:
            roles = {f".{role}": path for role, path in (row.paths or {}).items()} or {"": row.path}
            for role, path in roles.items():
                with open(export.output.path(path), "rb") as audio:
                    add(f"{row.id}{role}{extension(row)}", audio)
            add(f"{row.id}.json", io.BytesIO(msgspec.json.encode(row)))
            if row.text or not has_text:  # Among texts, an empty one would be trained on.
                add(f"{row.id}.txt", io.BytesIO((row.text or "").encode()))


def webdataset(export: Export) -> Iterator[File]:
    """Shards of about 1 GB, named by split."""
    has_text = any(row.text for row in export.rows)
    splits = export.rows.by_split()
    first = f"{export.folder}/{next(iter(splits))}-000000.tar"
    loading = (
        "import sys, webdataset as w; "
        "print(*next(iter(w.WebDataset(sys.argv[1:], shardshuffle=False))))"
    )
    export.then_run("To read a sample with webdataset, run:", "python", "-c", loading, first)
    for split, rows in splits.items():
        for index, shard in enumerate(shards(rows, _SHARD_BYTES, _SHARD_CLIPS)):
            yield File(f"{split}-{index:06d}.tar", partial(_write, export, has_text, shard))
