"""Each clip at its source's relative path, for users whose lists already exist."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from audionorm.core.formatting import count
from audionorm.core.ids import split_extension
from audionorm.store import Output, exact_names
from audionorm.targets.exporters.parts import Export, File


def mirror(export: Export) -> Iterator[File]:
    """A source that gave several clips gets `_0000`, `_0001` and so on after its stem.

    The input's paths and lists show its own splits. Those that a run chose get a folder each.
    """
    exact = exact_names(export.output)
    held_out = sum(row.split != "train" for row in export.rows)
    has_split_folders = held_out > 0 and _chooses_splits(export.output)
    export.next_steps = [
        f"Point your trainer's lists at {export.folder}. Every file there is a .wav."
    ]
    if has_split_folders:
        export.next_steps = [f"Train on {export.absolute('train')}. Every file there is a .wav."]
    elif held_out:
        export.notes.append(
            f"Like the input, the folder holds {count(held_out, 'held-out clip')}. Train on your "
            "lists, and not on the whole folder."
        )
    by_source = attrgetter("source")
    for source, group in groupby(export.rows.sorted_by(by_source), by_source):
        rows = list(group)
        parts = split_extension(exact.get(source, source))[0].split("/")
        # A list may have led out of its folder.
        base = "/".join(part for part in parts if part != "..")
        for index, row in enumerate(rows):
            end = f"_{index:04d}.wav" if len(rows) > 1 else ".wav"
            top = f"{row.split}/" if has_split_folders else ""
            if row.paths:
                for role, path in row.paths.items():
                    yield File(f"{top}{role}/{base.partition('/')[2]}{end}", path)
            else:
                yield File(top + base + end, row.path)


def _chooses_splits(output: Output) -> bool:
    """Whether the run's `split`, or an input's own, holds clips out."""
    info = output.info()
    settings = info.settings if info else {}
    inputs = settings.get("input")
    layers = [settings, *inputs] if isinstance(inputs, list) else [settings, inputs]
    options = (layer.get("split", {}) for layer in layers if isinstance(layer, dict))
    return any(split.get(key) for split in options for key in ("val", "test", "assign"))
