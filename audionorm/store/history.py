"""What an output remembers beyond its clips: its input folders, and the release that began it."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from audionorm.core import files
from audionorm.core.records import Record, Root
from audionorm.store.journal import has_release_1_rows
from audionorm.store.output import Output

_FILE = "history.json"


class History(Record, frozen=True, kw_only=True):
    inputs: tuple[Root, ...] = ()
    """Every input that the output has had, those of the latest run first. Links are resolved."""

    begun_by_release_1: bool = False


def _release_1_roots(
    inputs: str | tuple[str, ...] | None, pairs: Mapping[str, str]
) -> tuple[Root, ...]:
    if pairs or not inputs:
        return tuple(Root(path=path, prefix=f"{role}/") for role, path in pairs.items())
    if isinstance(inputs, str):
        return (Root(path=inputs),)
    roots = []
    for path in inputs:
        folder = os.path.dirname(path) if os.path.isfile(path) else path
        roots.append(Root(path=path, prefix=f"{os.path.basename(folder)}/".lstrip("/")))
    return tuple(roots)


def read_history(output: Output) -> History:
    """The history, from its own file or else from the copy in dataset.json."""
    with suppress(OSError, ValueError, RecursionError), open(output.private(_FILE), "rb") as file:
        return msgspec.convert(json.load(file), History)
    info = output.info()
    if info is None:
        return History(begun_by_release_1=has_release_1_rows(output))
    with suppress(ValueError):
        if info.history is not None:
            return msgspec.convert(info.history, History)
        settings = info.settings
        inputs: Any = msgspec.convert(settings.get("input"), str | tuple[str, ...] | None)
        roots = _release_1_roots(inputs, msgspec.convert(settings.get("pairs", {}), dict[str, str]))
        return History(inputs=roots, begun_by_release_1=True)
    return History()


def write_history(output: Output, history: History, scratch: str) -> None:
    data = json.dumps(msgspec.to_builtins(history)).encode()  # json can carry any file name.
    with suppress(OSError), open(output.private(_FILE), "rb") as file:
        if file.read() == data:
            return
    os.makedirs(scratch, exist_ok=True)
    files.write_whole(output.private(_FILE), data, scratch)
