"""What an output remembers beyond its clips: its input folders, and the release that began it."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from audionorm.core import files
from audionorm.core.ids import safe_name
from audionorm.core.input_paths import is_archive, is_parquet, isfile
from audionorm.core.records import Record
from audionorm.store.journal import has_release_1_rows
from audionorm.store.output import Output

_FILE = "history.json"


class Root(Record, frozen=True, kw_only=True):
    """An input folder or file. `prefix` goes in front of its files' names, and `origin` is its id."""

    path: str
    prefix: str = ""
    origin: str = ""
    pattern: str = ""
    """For a role of `pairs`, the glob that its files match."""

    @property
    def home(self) -> str:
        """The folder that its files' names start at. A tar or a zip is such a folder itself."""
        if is_archive(self.path) and not is_parquet(self.path):
            return self.path
        return os.path.dirname(self.path) if isfile(self.path) else self.path


class History(Record, frozen=True, kw_only=True):
    inputs: tuple[Root, ...] = ()
    """Every input that the output has had, those of the latest run first. Links are resolved."""

    begun_by_release_1: bool = False


def plain_roots(
    inputs: str | tuple[str, ...] | None,
    pairs: Mapping[str, str],
    names: Mapping[int, str] | None = None,
) -> tuple[Root, ...]:
    """The roots of a new output. In a list of inputs, files' names start with their folder's.

    Where folders have one name, the `names` that the user gave those inputs take its place.
    """
    if pairs or not inputs:
        return tuple(Root(path=path, prefix=f"{role}/") for role, path in pairs.items())
    if isinstance(inputs, str):
        return (Root(path=inputs),)
    prefixes = [own_prefix(Root(path=path)) for path in inputs]
    renamed = {
        at: f"{safe_name(name)}/"
        for at, name in (names or {}).items()
        if prefixes.count(prefixes[at]) > 1
    }
    return tuple(
        Root(path=path, prefix=renamed.get(at, prefixes[at])) for at, path in enumerate(inputs)
    )


def own_prefix(root: Root) -> str:
    return f"{os.path.basename(root.home)}/".lstrip("/")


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
        roots = plain_roots(inputs, msgspec.convert(settings.get("pairs", {}), dict[str, str]))
        return History(inputs=roots, begun_by_release_1=True)
    return History()


def write_history(output: Output, history: History, scratch: str) -> None:
    data = json.dumps(msgspec.to_builtins(history)).encode()  # json can carry any file name.
    with suppress(OSError), open(output.private(_FILE), "rb") as file:
        if file.read() == data:
            return
    os.makedirs(scratch, exist_ok=True)
    files.write_whole(output.private(_FILE), data, scratch)
