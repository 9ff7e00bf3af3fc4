"""The manifest as a second record of the clips, for those that the journals have lost."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from audionorm.core.ids import named_clip_key, source_key
from audionorm.core.index import Table
from audionorm.core.records import Clip, ClipFile, SourceResult
from audionorm.core.rows import ClipRow
from audionorm.store.manifest import ManifestRows, exact_names
from audionorm.store.output import Output


def lost_results(output: Output, index: Table[SourceResult]) -> Iterator[SourceResult]:
    """A result for the clips that are in the manifest and on disk, and in no result of `index`.

    It has no recipe, so its source is decoded again. Until that succeeds, its clips are kept.
    """
    names_on_disk = cache(lambda: exact_names(output))
    for name, rows in groupby(ManifestRows(output), lambda row: row.source):
        if "\\x" in name:
            name = names_on_disk().get(name, name)
        known = {path for result in index.get(source_key(name)) for path in result.paths()}
        lost = [_clip(row) for row in rows if row.path not in known and _is_ours(output, row)]
        if lost:
            yield SourceResult(source=source_key(name), clips=tuple(lost))


def _is_ours(output: Output, row: ClipRow) -> bool:
    paths = [path for path, _ in row.files()]
    is_on_disk = any(os.path.isfile(output.path(path)) for path in paths)
    return is_on_disk and all(map(named_clip_key, paths))


def _clip(row: ClipRow) -> Clip:
    files = tuple(ClipFile(path=path, sha256=sha256, size=0) for path, sha256 in row.files())
    return Clip(
        id=row.id, start=row.start_sample, end=row.start_sample + row.num_samples, files=files
    )
