"""Each clip at its source's relative path, for users whose lists already exist."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from audionorm.core.formatting import count
from audionorm.core.ids import split_extension
from audionorm.store import exact_names
from audionorm.targets.exporters.parts import Export, File


def mirror(export: Export) -> Iterator[File]:
    """A source that gave several clips gets `_0000`, `_0001` and so on after its stem."""
    exact = exact_names(export.output)
    if held_out := sum(row.split != "train" for row in export.rows):
        export.notes.append(
            f"The folder also holds {count(held_out, 'held-out clip')}. Train on your lists, and "
            "not on the whole folder."
        )
    export.next_steps = [
        f"Point your trainer's lists at {export.folder}. Every file there is a .wav."
    ]
    by_source = attrgetter("source")
    for source, group in groupby(export.rows.sorted_by(by_source), by_source):
        rows = list(group)
        parts = split_extension(exact.get(source, source))[0].split("/")
        # A list may have led out of its folder.
        base = "/".join(part for part in parts if part != "..")
        for index, row in enumerate(rows):
            end = f"_{index:04d}.wav" if len(rows) > 1 else ".wav"
            if row.paths:
                for role, path in row.paths.items():
                    yield File(f"{role}/{base.partition('/')[2]}{end}", path)
            else:
                yield File(base + end, row.path)
