"""Lhotse's manifests: cuts, or supervisions with the recordings beside them."""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.input_paths import ROW_KEY
from audionorm.metadata.lists.columns import is_data
from audionorm.metadata.lists.commands import file_of_command
from audionorm.metadata.lists.json_values import (
    first_json_object,
    json_objects,
    json_start,
    list_document,
)
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.noise_words import without_noise_words
from audionorm.metadata.lists.rows import bad_row, make_row

_FIX = "Write the audio out with Lhotse's `save_audios`, and give the manifest that this makes."
_SLACK_SECONDS = Decimal("0.002")


class _AudioSource(Struct):
    type: str
    source: str
    channels: list[int]


class _Recording(Struct):
    id: str
    sources: list[_AudioSource]
    duration: Decimal
    transforms: list[dict[str, Any]] | None = None


class _Supervision(Struct):
    start: Decimal
    duration: Decimal
    recording_id: str = ""
    channel: int | list[int] | None = None
    text: str | None = None
    speaker: str | int | None = None
    language: str | None = None
    gender: str | None = None
    custom: dict[str, Any] | None = None


class _LhotseCut(Struct):
    start: Decimal
    duration: Decimal
    recording: _Recording
    channel: int | list[int] = 0
    supervisions: list[_Supervision] = []
    custom: dict[str, Any] | None = None


def _is_lhotse(file: ListFile) -> bool:
    """Whether the first object is a cut, a supervision or a recording."""
    keys = _first_object(file).keys()
    if ROW_KEY in keys or "audio_filepath" in keys:
        return False
    shapes = (
        {"supervisions"},
        {"tracks", "type"},
        {"recording_id", "channel"},
        {"sources", "sampling_rate"},
    )
    return any(shape <= keys for shape in shapes)


def _is_array(file: ListFile) -> bool:
    return json_start(file).startswith("[")


def _first_object(file: ListFile) -> dict[str, Any]:
    if not _is_array(file):
        return first_json_object(file)
    if not re.search(r'"(supervisions|tracks|recording_id|sources)"', json_start(file)):
        return {}
    _, first = next(_objects(file), (None, {}))
    return first if isinstance(first, dict) else {}


def _objects(file: ListFile) -> Iterator[tuple[int | None, dict[str, Any] | Finding]]:
    """The objects on a manifest's lines, with their numbers, or those in its one array."""
    if not _is_array(file):
        yield from json_objects(file)
        return
    for values in list_document(file):
        if isinstance(values, dict):
            yield None, values
        else:
            yield None, bad_row(file.path, None, "it is not an object", "Write the manifest again.")


def _read(file: ListFile) -> Listing:
    recordings_name = file.name.replace("supervisions", "recordings")
    recordings_path = os.path.join(os.path.dirname(file.path), recordings_name)
    recordings = Table[dict[str, Any]](dict)
    if recordings_path != file.path:
        if not file.fs.isfile(recordings_path):
            raise ConfigError(
                f"{file.path} needs its recordings, {recordings_path}. Put them there."
            )
        recordings_file = ListFile(path=recordings_path, fs=file.fs, encoding=file.encoding)
        for _, recording in _objects(recordings_file):
            if isinstance(recording, dict):
                recordings.add(str(recording.get("id")), recording)
    rows = _rows(file, recordings)
    return Listing(rows=without_noise_words(rows), companions=[recordings_path])


def _rows(file: ListFile, recordings: Table[dict[str, Any]]) -> Rows:
    for number, values in _objects(file):
        if isinstance(values, Finding):
            yield values
        elif "sources" not in values:  # A recording alone says nothing.
            try:
                for cells in _supervisions(_as_cut(values, recordings)):
                    yield make_row(file.path, number, cells)
            except (ValueError, ArithmeticError) as cause:
                yield bad_row(file.path, number, str(cause), _FIX)


def _as_cut(values: dict[str, Any], recordings: Table[dict[str, Any]]) -> _LhotseCut:
    if "recording_id" not in values:
        if "recording" not in values:
            raise ValueError(f"it is a {values.get('type', 'cut')} with no recording of its own")
        return msgspec.convert(values, _LhotseCut, strict=False)
    supervision = msgspec.convert(values, _Supervision, strict=False)
    if (recording_values := recordings.last(supervision.recording_id)) is None:
        raise ValueError(f"the recordings lack {supervision.recording_id}")
    recording = msgspec.convert(recording_values, _Recording, strict=False)
    end = max(recording.duration, supervision.start + supervision.duration)
    return _LhotseCut(
        start=Decimal(0), duration=end, recording=recording, supervisions=[supervision]
    )


def _supervisions(cut: _LhotseCut) -> Iterator[dict[str, Any]]:
    """The cells of each supervision of a cut. A cut that has none counts as one."""
    transforms = {transform.get("name") for transform in cut.recording.transforms or ()}
    if changes := transforms - {"Resample"}:
        raise ValueError(f"its recording is changed by {', '.join(sorted(map(str, changes)))}")
    for supervision in cut.supervisions or [_Supervision(start=Decimal(0), duration=cut.duration)]:
        yield _cells(cut, supervision)


def _cells(cut: _LhotseCut, supervision: _Supervision) -> dict[str, Any]:
    wanted_channel = cut.channel if supervision.channel is None else supervision.channel
    path, channel = _file_of(cut.recording, wanted_channel)
    custom = (cut.custom or {}) | (supervision.custom or {})
    cells = {
        "path": path,
        "channel": channel,
        "text": supervision.text,
        "speaker": supervision.speaker,
        "language": supervision.language,
        "extra.gender": supervision.gender,
        "labels": custom.pop("labels", None) or custom.get("label"),
        "caption": custom.pop("caption", None),
        "split": custom.pop("split", None),
        "text_source": custom.pop("text_source", None),
    }
    start = max(Decimal(0), cut.start + supervision.start)  # It counts from the cut's start.
    length_difference = abs(supervision.duration - cut.recording.duration)
    if start >= _SLACK_SECONDS or length_difference >= _SLACK_SECONDS:
        cells["start"] = f"{start:f}"
        cells["duration"] = f"{supervision.duration:f}"
    for key, value in custom.items():
        if is_data(key):
            cells[EXTRA + key.removeprefix(EXTRA)] = value
    return cells


def _file_of(recording: _Recording, channel: int | list[int]) -> tuple[str, int | None]:
    """The file that holds a channel, and its index there if the file has several."""
    wanted = channel if isinstance(channel, list) else [channel]
    sources = [source for source in recording.sources if set(wanted) <= set(source.channels)]
    if not sources or sources[0].type not in ("file", "url", "command"):
        raise ValueError("its audio is not in one file")
    source = sources[0]
    path, index = source.source, None
    if source.type == "command":
        path, index = file_of_command(source.source)
    if len(wanted) == 1 and len(source.channels) > 1:
        index = source.channels.index(wanted[0])
    return path, index


LHOTSE = ListFormat(read=_read, recognizes=_is_lhotse, is_toolkit=True)
