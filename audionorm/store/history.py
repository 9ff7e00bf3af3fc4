"""What an output remembers beyond its clips: its input folders, and the defaults that it keeps."""

import json
import os
from contextlib import suppress
from typing import Any

import msgspec

from audionorm.core import files
from audionorm.core.record import Record
from audionorm.core.records import Root
from audionorm.store.migration import infer_history, upgrade_history
from audionorm.store.output import Output

_FILE = "history.json"


class History(Record, frozen=True, kw_only=True, omit_defaults=False, forbid_unknown_fields=True):
    """An unknown field is damage. Without `release`, it would pass for the history of release 2."""

    release: int = 3
    """The release up to which `pinned_defaults` are complete."""

    inputs: tuple[Root, ...] = ()
    """Every input that the output has had, those of the latest run first. Links are resolved."""

    pinned_defaults: dict[str, Any] = {}
    """Defaults that have changed since the output was begun, with their old values, by dotted key."""


def read_history(output: Output) -> History:
    """The history, from its own file or else from the copy in dataset.json."""
    with suppress(OSError, ValueError, RecursionError), open(output.private(_FILE), "rb") as file:
        return msgspec.convert(upgrade_history(json.load(file)), History)
    info = output.info()
    try:
        if info is None or info.history is None:
            return msgspec.convert(infer_history(output, info), History)
        return msgspec.convert(upgrade_history(info.history), History)
    except ValueError:  # dataset.json was edited.
        return History()


def write_history(output: Output, history: History, scratch: str) -> None:
    data = json.dumps(msgspec.to_builtins(history)).encode()  # json can carry any file name.
    with suppress(OSError), open(output.private(_FILE), "rb") as file:
        if file.read() == data:
            return
    os.makedirs(scratch, exist_ok=True)
    files.write_whole(output.private(_FILE), data, scratch)
