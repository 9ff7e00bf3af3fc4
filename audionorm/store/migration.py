"""Bring the files of earlier releases to today's form. pipeline/migration.py does their settings."""

import os
from typing import Any

import msgspec

from audionorm.core.records import SourceResult
from audionorm.store.info import DatasetInfo
from audionorm.store.journal import first_row
from audionorm.store.output import Output

_RELEASE_2_DEFAULTS = {
    "speech.sentences": False,
    "loudness.lufs": None,
    "speech.check": False,
    "cues.cut": False,
    "voices.detect": False,
    "scores.dnsmos": False,
    "decoder_restarts": False,
}
"""The defaults that have changed since, and would change or hold back the clips of its outputs."""

_RELEASE_1_DEFAULTS = _RELEASE_2_DEFAULTS | {
    "split.by": "source",
    "corpus": "none",
    "archives": False,
}

_FIELDS_SINCE_RELEASE_2: dict[str, Any] = {
    "language": None,
    "text_source": None,
    "extra": {},
    "scores": {},
    "channels": 1,
    "sample_format": "int16",
}
_FIELDS_AFTER_RELEASE_2: dict[str, Any] = {"labels": [], "caption": None, "events": []}


def upgrade_clip_row(line: bytes) -> bytes:
    """A line of a manifest, with the fields that its release did not write."""
    row = msgspec.json.decode(line, type=dict[str, Any])
    for fields in (_FIELDS_SINCE_RELEASE_2, _FIELDS_AFTER_RELEASE_2):
        if not row.keys() & fields.keys():
            row |= fields
    return msgspec.json.encode(row)


def was_made_without_stamp(result: SourceResult) -> bool:
    """Whether release 2 made a result. No other release numbered its readings."""
    return result.generation > 0


def plain_list_name(name: str) -> str:
    """The usual name of a list. Releases 1 and 2 wrote train.new.txt beside an edited train.txt."""
    return name.replace(".new", "")


def upgrade_history(history: Any) -> dict[str, Any]:
    """A stored history. Release 2 marked an output that release 1 began, and pinned no defaults."""
    fields = msgspec.convert(history, dict[str, Any])
    if fields.pop("begun_by_release_1", False):
        fields["pinned_defaults"] = _RELEASE_1_DEFAULTS
    elif "release" not in fields:
        fields["pinned_defaults"] = _RELEASE_2_DEFAULTS
    return fields


def infer_history(output: Output, info: DatasetInfo | None) -> dict[str, Any]:
    """The history of an output that stores none: it is new, or release 1 wrote it."""
    if info is not None:
        return {"inputs": _release_1_inputs(info), "pinned_defaults": _RELEASE_1_DEFAULTS}
    if first_row(output).startswith(b'{"key":'):
        return {"pinned_defaults": _RELEASE_1_DEFAULTS}
    return {}


def _release_1_inputs(info: DatasetInfo) -> list[dict[str, str]]:
    """The path of each input, and the prefix that release 1 put before its files' names."""
    pairs = msgspec.convert(info.settings.get("pairs", {}), dict[str, str])
    paths: Any = msgspec.convert(info.settings.get("input"), str | list[str] | None)
    if pairs or not paths:
        return [{"path": path, "prefix": f"{role}/"} for role, path in pairs.items()]
    if isinstance(paths, str):
        return [{"path": paths}]
    inputs = []
    for path in paths:
        folder = os.path.dirname(path) if os.path.isfile(path) else path
        inputs.append({"path": path, "prefix": f"{os.path.basename(folder)}/".lstrip("/")})
    return inputs
