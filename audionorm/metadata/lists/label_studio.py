"""Label Studio's exports: JSON, and the flat JSON-MIN, CSV and TSV.

An annotation may describe the whole of its task's audio, and any number of regions in it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from audionorm.audio import has_audio_extension
from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.metadata.lists.cells import Kind, kind_of
from audionorm.metadata.lists.columns import name_columns, plain_header
from audionorm.metadata.lists.header_texts import NOT_SPOKEN
from audionorm.metadata.lists.json_values import json_start, list_document
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import find_header, first_lines
from audionorm.metadata.lists.records import named_records
from audionorm.metadata.lists.rows import bad_row, make_row

_BOOKKEEPING = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time")
_WORDS = ("text", "labels", "caption", "speaker", "language", "split")
_SPEAKER_LABEL = r"(?i)(speaker|spk)[ _]?\w+"

_Fields = dict[str, Any]
"""What was typed or chosen, by the name of its control, with `start` and `end` for a region."""


class _Result(Struct):
    id: str | int = ""
    from_name: str = ""
    value: dict[str, Any] = {}


class _Annotation(Struct):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


class _Work(NamedTuple):
    """What one person made of one task. `regions` is None if they cannot be told apart."""

    whole: _Fields
    regions: list[_Fields] | None


def _is_label_studio(file: ListFile) -> bool:
    start = json_start(file)
    if start.startswith("["):
        has_results = all(f'"{key}"' in start for key in ("annotations", "result", "from_name"))
        return has_results or ('"annotation_id"' in start and '"annotator"' in start)
    return find_header(first_lines(start), _is_header) is not None


def _is_header(cells: list[str]) -> bool:
    return {"annotation_id", "lead_time"} <= set(map(plain_header, cells))


def _read(file: ListFile) -> Listing:
    is_json = json_start(file).startswith("[")
    if not is_json and (header := find_header(file.lines, _is_header)):
        rows = (_decoded_cells(cells) for _, cells in named_records(file.lines, header))
        return Listing(rows=_rows(file, map(_flat_work, rows)))
    document = list_document(file)
    try:
        objects = msgspec.convert(document, list[dict[str, Any]])
        works = [work for values in objects for work in _works(values)]
    except ValueError as cause:
        message = f"{file.path} is not as Label Studio exports it ({cause}). Export it again."
        raise ConfigError(message) from None
    return Listing(rows=_rows(file, works))


def _works(values: dict[str, Any]) -> list[_Work]:
    if "annotation_id" in values or "data" not in values:
        return [_flat_work(values)]
    task = msgspec.convert(values, _Task)
    finished = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    chosen = [annotation for annotation in finished if annotation.ground_truth] or finished
    return [_nested_work(task.data, annotation) for annotation in chosen]


def _nested_work(data: _Fields, annotation: _Annotation) -> _Work:
    whole: _Fields = {}
    regions = defaultdict[str, _Fields](dict)
    text_areas = {result.from_name for result in annotation.result if "text" in result.value}
    for result in annotation.result:
        value = result.value
        times: _Fields = {key: value[key] for key in ("start", "end") if key in value}
        fields = regions[f"{result.id} {times}"] if times else whole
        fields.update(times)
        if "text" in value:
            name = result.from_name
            is_transcript = len(text_areas) == 1 and _may_be_transcript(name)
            fields["text" if is_transcript else name] = _joined(value["text"])
        elif choices := value.get("labels") or value.get("choices"):
            is_named = _column(result.from_name) in ("speaker", "language", "split")
            name = result.from_name if is_named else "labels"
            fields[name] = [*_as_list(fields.get(name)), *_as_list(choices)]
    # A text that came with the task is a draft of the one that was typed.
    typed = {_column(name) for fields in (whole, *regions.values()) for name in fields}
    given = {name: value for name, value in data.items() if _column(name) not in typed}
    return _Work(given | whole, list(regions.values()))


def _may_be_transcript(control: str) -> bool:
    """The user names each control, so a name that we do not know may stand for the spoken words."""
    return _column(control).startswith(EXTRA) and not NOT_SPOKEN.search(control)


def _decoded_cells(cells: dict[str, str]) -> _Fields:
    return {name: _decoded(cell) for name, cell in cells.items() if cell}


def _decoded(cell: str) -> Any:
    """A cell that has several values holds them as JSON."""
    if cell.startswith(('["', "[{", '{"')):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(" ".join(cell.split()))
    return cell


def _flat_work(values: _Fields) -> _Work:
    """A flat export lists the regions in one field, and their texts in another, in the same order."""
    whole: _Fields = {}
    regions = []
    for name, value in values.items():
        items = _as_list(value)
        is_broken = isinstance(value, str) and '{"start"' in value
        if is_broken:
            return _Work(values, None)
        if items and all(isinstance(item, dict) and "start" in item for item in items):
            keys = ("start", "end", "labels", "text")
            regions += [{key: item[key] for key in keys if key in item} for item in items]
        elif isinstance(value, dict) and "choices" in value:
            whole["labels"] = value["choices"]
        elif name not in _BOOKKEEPING:
            whole[name] = _joined(value["text"]) if _is_typed(value) else value
    with_words = [name for name in whole if _may_be_transcript(name) and _has_phrases(whole[name])]
    if len(with_words) == 1 and "text" not in map(_column, whole):
        whole["text"] = whole.pop(with_words[0])
    for name in [name for name in whole if _column(name) in ("text", "caption")]:
        texts = [_joined(text) for text in _as_list(whole.pop(name))]
        if not regions:
            whole[name] = " ".join(texts)
        elif len(texts) == len(regions):
            regions = [region | {name: text} for region, text in zip(regions, texts, strict=True)]
        else:
            return _Work(whole, None)
    return _Work(whole, regions)


def _has_phrases(value: Any) -> bool:
    return any(
        isinstance(item, str) and kind_of(item) == Kind.SENTENCE and not _is_link(item)
        for item in _as_list(value)
    )


def _is_typed(value: Any) -> bool:
    return isinstance(value, dict) and "text" in value


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _joined(lines: Any) -> str:
    return " ".join(map(str, _as_list(lines["text"] if _is_typed(lines) else lines)))


def _column(name: str) -> str:
    """Our name for a control. Label Studio's templates call a set of classes `choice` or `topic`."""
    if name.lower() in ("labels", "label", "choice", "choices", "topic", "intent"):
        return "labels"
    column = name_columns([name], {})[0]
    return column if column in (*_WORDS, "start", "end") else EXTRA + name


def _rows(file: ListFile, works: Iterable[_Work]) -> Rows:
    by_audio = defaultdict[str, list[_Work]](list)
    for work in works:
        if work.whole and (work not in by_audio[audio := _audio(file, work.whole)]):
            by_audio[audio].append(work)
    for audio, (work, *others) in by_audio.items():
        if others:
            fix = "In Label Studio, keep one, or make one the ground truth and export JSON."
            yield bad_row(file.path, None, f"the annotations of {audio} differ", fix)
        elif work.regions is None:
            problem = f"the texts of {audio} do not fit its regions"
            yield bad_row(file.path, None, problem, "Export JSON, which ties each to its region.")
        else:
            whole = [cell for cell in _cells(work.whole) if not _is_link(cell[1])]
            shared = [cell for cell in whole if cell[0] != "text"]
            if not work.regions or shared != whole:
                yield make_row(file.path, None, [*whole, ("path", audio)])
            for region in work.regions:
                yield make_row(file.path, None, [*shared, *_cells(region), ("path", audio)])


def _cells(fields: _Fields) -> list[tuple[str, Any]]:
    cells: list[tuple[str, Any]] = []
    for name, value in fields.items():
        column = name if name in ("start", "end") else _column(name)
        if column == "labels":
            for label in (" ".join(str(item).split()) for item in _as_list(value)):
                cells.append(("speaker" if re.fullmatch(_SPEAKER_LABEL, label) else column, label))
        else:
            cells.append((column, _joined(value) if column in _WORDS else value))
    return cells


def _path_in(link: str) -> str:
    """The file that a link to an upload, a local file or a bucket leads to."""
    return unquote(link.partition("?d=")[2] or link.partition("?")[0])


def _is_link(value: Any) -> bool:
    return isinstance(value, str) and has_audio_extension(_path_in(value))


def _audio(file: ListFile, fields: _Fields) -> str:
    """Label Studio puts eight digits before an upload's name. The user's own file lacks them."""
    path = _path_in(next(filter(_is_link, fields.values()), ""))
    upload = re.search(r"/upload/(?:\d+/)?([0-9a-f]{8}-([^/]+))$", path)
    if not upload:
        return path
    return upload[1] if file.is_known_audio and file.is_known_audio(upload[1]) else upload[2]


LABEL_STUDIO = ListFormat(read=_read, recognizes=_is_label_studio)
