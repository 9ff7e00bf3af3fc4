"""Each clip at its source's relative path, for users whose lists already exist."""

from collections import defaultdict
from collections.abc import Iterator

from audionorm.exporters.parts import Export, File
from audionorm.ids import split_extension
from audionorm.rows import ClipRow
from audionorm.store.manifest import exact_names


def mirror(export: Export) -> Iterator[File]:
    """A source that gave several clips gets `_0000`, `_0001` and so on after its stem."""
    exact = exact_names(export.output)
    export.has_all_roles = True
    export.next_steps = [
        f"Point your trainer's lists at {export.folder}. Every file there is a .wav."
    ]
    clips: dict[str, list[ClipRow]] = defaultdict(list)
    for row in export.rows:
        clips[row.source].append(row)
    for source, rows in clips.items():
        base = split_extension(exact.get(source, source))[0]
        base = "/".join(
            part for part in base.split("/") if part != ".."
        )  # A list led out of its folder.
        for index, row in enumerate(rows):
            end = f"_{index:04d}.wav" if len(rows) > 1 else ".wav"
            if row.paths:
                for role, at in row.paths.items():
                    yield File(f"{role}/{base.partition('/')[2]}{end}", at)
            else:
                yield File(base + end, row.path)
