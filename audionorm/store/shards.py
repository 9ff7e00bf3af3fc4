"""What each finished shard saw, for `merge` to compare."""

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from audionorm.core import files
from audionorm.store.lock import scope_of
from audionorm.store.output import Output


class Receipt(NamedTuple):
    """A finished shard's record: its settings by dotted key, and a hash of the input's names."""

    shard: int
    shards: int
    settings: dict[str, Any]
    inputs: str
    resampler: str


def _path(output: Output, shard: tuple[int, int]) -> str:
    return output.private(f"shards/{scope_of(shard)}.json")


def write_receipt(output: Output, receipt: Receipt, scratch: str) -> None:
    """Record that a shard has finished."""
    data = json.dumps(receipt._asdict()).encode()  # Unlike msgspec, json can carry any file name.
    files.write_whole(_path(output, (receipt.shard, receipt.shards)), data, scratch)


def withdraw_receipt(output: Output, shard: tuple[int, int]) -> None:
    """Record that a shard is at work again."""
    files.remove(_path(output, shard))


def latest_receipts(output: Output) -> list[Receipt]:
    """The receipts that share the shard count of the one written last, oldest first."""
    folder = output.private("shards")
    paths = [
        os.path.join(folder, name) for name in files.names_in(folder) if name.startswith("shard")
    ]
    receipts = []
    for path in sorted(paths, key=lambda path: os.stat(path).st_mtime_ns):
        with suppress(ValueError, LookupError, TypeError), open(path, "rb") as file:
            values = json.load(file)  # One that cannot be read counts as unfinished.
            receipts.append(msgspec.convert([values[name] for name in Receipt._fields], Receipt))
    return [receipt for receipt in receipts if receipt.shards == receipts[-1].shards]


def clear_receipts(output: Output) -> None:
    """Forget all shards: a plain run has overtaken them."""
    for name in files.names_in(output.private("shards")):
        files.remove(output.private(f"shards/{name}"))
