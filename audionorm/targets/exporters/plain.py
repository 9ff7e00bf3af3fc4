"""Two layouts for any trainer that has no profile: JSON lines with its keys, and sidecar files."""

import json
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import warning
from audionorm.core.formatting import count, did_you_mean
from audionorm.core.rows import ClipRow
from audionorm.store import ExtraColumns
from audionorm.targets.clips import TrainerClip
from audionorm.targets.exporters.parts import Export, File, audio_name, extension, text_file
from audionorm.targets.stats import reference_rank

_SCORES = "scores."
_OF_PAIRS = ("paths", "sha256s")

_Cell = Callable[[ClipRow], Any]


def _references(export: Export) -> dict[str | None, ClipRow]:
    """The clip that each speaker's voice is best copied from. It is in train, if the speaker is."""
    best: dict[str | None, ClipRow] = {}

    def rank(row: ClipRow) -> tuple[object, ...]:
        return row.split == "train", *reference_rank(TrainerClip.from_row(row))

    for row in export.rows:
        best[row.speaker] = max(best.get(row.speaker, row), row, key=rank)
    return best


def _cells(export: Export) -> dict[str, _Cell]:
    """All that a field may hold, by our name. A column of `extra` has one type in all rows."""
    extra, references = ExtraColumns(export.rows), _references(export)

    def of_extra(name: str) -> _Cell:
        return lambda row: extra.of(row)[name]

    def of_scores(name: str) -> _Cell:
        return lambda row: row.scores.get(name)

    scores = sorted({name for row in export.rows for name in row.scores})
    return {
        **{name: itemgetter(name) for name in ClipRow.__struct_fields__ if name not in _OF_PAIRS},
        "path": lambda row: export.absolute(audio_name(row)),
        "relative_path": audio_name,
        "reference": lambda row: export.absolute(audio_name(references[row.speaker])),
        **{EXTRA + name: of_extra(name) for name in extra.of(export.first)},
        **{_SCORES + name: of_scores(name) for name in scores},
    }


def _default_fields(export: Export) -> dict[str, str]:
    labels = ("text", "speaker", "language", "labels", "caption")
    in_use = [name for name in labels if any(row[name] for row in export.rows)]
    return {"audio": "path", "duration": "duration"} | {name: name for name in in_use}


def jsonl(export: Export) -> Iterator[File]:
    """A list for each split, whose rows have the keys that `--field` names."""
    cells, fields = _cells(export), export.fields or _default_fields(export)
    for theirs, ours in fields.items():
        if ours not in cells:
            hint = (
                f" Did you mean {ours}={theirs}?" if theirs in cells else did_you_mean(ours, cells)
            )
            raise ConfigError(
                f"The field {theirs} is to hold {ours!r}, which is none of {', '.join(cells)}.{hint}"
            )
        if lacking := sum(cells[ours](row) is None for row in export.rows):
            message = f"The field {theirs} is null in {count(lacking, 'row')}, for lack of {ours}."
            fix = "Check that your trainer takes that, or leave the field out."
            export.findings.append(warning("bad_row", export.folder, message, fix))
    if not {"path", "relative_path", "id"} & {*fields.values()}:
        raise ConfigError("No field names the audio. Add one, as in --field audio=path.")

    def line(row: ClipRow) -> str:
        return json.dumps({theirs: cells[ours](row) for theirs, ours in fields.items()})

    splits = export.rows.by_split()
    lists = ", ".join(export.absolute(f"{split}.jsonl") for split in splits)
    export.next_steps = [f"Give your trainer {lists}. Its own rules were not checked."]
    yield from (File(audio_name(row), row.path) for row in export.rows)
    yield from (text_file(f"{split}.jsonl", map(line, rows)) for split, rows in splits.items())


def sidecar(export: Export) -> Iterator[File]:
    """A folder for each split. Beside each clip lie its row of the manifest, and its text."""
    folders = ", ".join(map(export.absolute, export.rows.by_split()))
    export.next_steps = [f"Give your trainer {folders}. Its own rules were not checked."]
    for row in export.rows:
        stem = f"{row.split}/{row.id}"
        described = replace(row, path=row.id + extension(row))
        yield File(stem + extension(row), row.path)
        yield File(f"{stem}.json", (msgspec.json.encode(described) + b"\n"))
        if row.text:
            yield File(f"{stem}.txt", f"{row.text}\n".encode())
