"""Lhotse's manifests: cuts, or supervisions with the recordings beside them."""

import os
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.metadata.lists.columns import is_data
from audionorm.metadata.lists.commands import file_of_command
from audionorm.metadata.lists.json_lists import json_objects
from audionorm.metadata.lists.listing import ListFile, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, make_row

_FIX = "Write the audio out with Lhotse's `save_audios`, and give the manifest that this makes."
_SLACK = Decimal("0.002")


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


class _Cut(Struct):
    start: Decimal
    duration: Decimal
    recording: _Recording
    channel: int | list[int] = 0
    supervisions: list[_Supervision] = []
    custom: dict[str, Any] | None = None


def is_lhotse(values: dict[str, Any]) -> bool:
    """Whether an object is a cut, a supervision or a recording."""
    shapes = ({"supervisions"}, {"tracks", "type"}, {"recording_id", "channel"}, {"sources"})
    return "audio_filepath" not in values and any(shape <= values.keys() for shape in shapes)


def read_lhotse(file: ListFile) -> Listing:
    folder, name = os.path.split(file.path)
    beside = os.path.join(folder, name.replace("supervisions", "recordings"))
    recordings = Table[dict[str, Any]](dict)
    if beside != file.path:
        if not file.fs.isfile(beside):
            raise ConfigError(f"{file.path} needs its recordings, {beside}. Put them there.")
        for _, each in json_objects(ListFile(path=beside, fs=file.fs, encoding=file.encoding)):
            if isinstance(each, dict):
                recordings.add(str(each.get("id")), each)

    def rows() -> Rows:
        for number, found in json_objects(file):
            if isinstance(found, Finding):
                yield found
            elif "sources" not in found:  # A recording alone says nothing.
                try:
                    for cells in _supervisions(_as_cut(found, recordings)):
                        yield make_row(file.path, number, cells.items())
                except (ValueError, ArithmeticError) as cause:
                    yield bad_row(file.path, number, str(cause), _FIX)

    return Listing(rows=rows(), companions=[beside])


def _as_cut(values: dict[str, Any], recordings: Table[dict[str, Any]]) -> _Cut:
    if "recording_id" not in values:
        if "recording" not in values:
            raise ValueError(f"it is a {values.get('type', 'cut')} with no recording of its own")
        return msgspec.convert(values, _Cut)
    supervision = msgspec.convert(values, _Supervision)
    if (found := recordings.last(supervision.recording_id)) is None:
        raise ValueError(f"the recordings lack {supervision.recording_id}")
    recording = msgspec.convert(found, _Recording)
    end = max(recording.duration, supervision.start + supervision.duration)
    return _Cut(start=Decimal(0), duration=end, recording=recording, supervisions=[supervision])


def _supervisions(cut: _Cut) -> Iterator[dict[str, Any]]:
    """The cells of each supervision. Its start counts from the cut's."""
    recording = cut.recording
    if changes := {each.get("name") for each in recording.transforms or ()} - {"Resample"}:
        raise ValueError(f"its recording is changed by {', '.join(sorted(map(str, changes)))}")
    for said in cut.supervisions or [_Supervision(start=Decimal(0), duration=cut.duration)]:
        start = max(Decimal(0), cut.start + said.start)
        path, channel = _file_of(recording, cut.channel if said.channel is None else said.channel)
        is_whole = start < _SLACK and abs(said.duration - recording.duration) < _SLACK
        custom = (cut.custom or {}) | (said.custom or {})
        yield {
            "path": path, "channel": channel, "text": said.text, "speaker": said.speaker,
            "language": said.language, "extra.gender": said.gender,
            "split": custom.pop("split", None), "text_source": custom.pop("text_source", None),
            **({} if is_whole else {"start": f"{start:f}", "duration": f"{said.duration:f}"}),
            **{EXTRA + key.removeprefix(EXTRA): value for key, value in custom.items() if is_data(key)},
        }  # fmt: skip


def _file_of(recording: _Recording, channel: int | list[int]) -> tuple[str, int | None]:
    """The file that holds a channel, and its index there if the file has several."""
    wanted = channel if isinstance(channel, list) else [channel]
    source = next((each for each in recording.sources if set(wanted) <= set(each.channels)), None)
    if source is None or source.type not in ("file", "url", "command"):
        raise ValueError("its audio is not in one file")
    path, picked = (
        (source.source, None) if source.type != "command" else file_of_command(source.source)
    )
    if len(wanted) == 1 and len(source.channels) > 1:
        picked = source.channels.index(wanted[0])
    return path, picked
