"""Bring the files of earlier releases to today's form. pipeline/migration.py does their settings."""

from typing import Any

import msgspec

_FIELDS_SINCE_RELEASE_2: dict[str, Any] = {
    "language": None,
    "text_source": None,
    "extra": {},
    "scores": {},
    "channels": 1,
    "sample_format": "int16",
}


def upgrade_clip_row(line: bytes) -> bytes:
    """A line of a manifest, with the fields that release 1 did not write."""
    row = msgspec.json.decode(line, type=dict[str, Any])
    if row.keys() & _FIELDS_SINCE_RELEASE_2.keys():
        return line
    return msgspec.json.encode(row | _FIELDS_SINCE_RELEASE_2)


def plain_list_name(name: str) -> str:
    """The usual name of a list. Releases 1 and 2 wrote train.new.txt beside an edited train.txt."""
    return name.replace(".new", "")
