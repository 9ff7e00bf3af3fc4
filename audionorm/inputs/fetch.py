"""Bring workers the files that they cannot open: remote ones, and members that are read in order.

Files come in rounds. One round is fetched into a scratch folder while the one before is decoded.
"""

import os
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, Self, TypeVar, cast

from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.errors import RunError
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Failure
from audionorm.core.stored import COPY_BYTES, FAULT_SUFFIX, Stored
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.inputs.file_system import InputFileSystem
from audionorm.workers import Executor, OnProgress, R

if TYPE_CHECKING:
    from audionorm.inputs.archives.members import Cursor

ROUND_BYTES = 2**26
"""For each worker. The first rounds are smaller, so that decoding starts soon."""

_ROUND_ITEMS = 2000


class HasFiles(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def files(self) -> Sequence[AudioRef]: ...

    def with_files(self, files: tuple[AudioRef, ...]) -> Self:
        """The same work, on these files in place of its own."""


T = TypeVar("T", bound=HasFiles)
Round = dict[Stored, AudioRef]


def _wanted(item: HasFiles) -> Round:
    return {
        file.stored: file
        for file in item.files
        if file.stored and file.stored.offset is None and not file.fault
    }


def map_files(
    fs: InputFileSystem,
    executor: Executor,
    function: Callable[..., R],
    items: Iterable[T],
    on_progress: OnProgress,
    **options: Any,
) -> Iterator[list[tuple[T, R | Failure]]]:
    """`executor.map`, for items whose files may have to be fetched. Those come last."""
    if not fs.tree.must_fetch:
        yield from executor.map(function, items, on_progress, **options)
        return
    later: dict[type[T], Table[T]] = {}

    def within_reach() -> Iterator[T]:
        for item in items:
            if first := next(iter(_wanted(item)), None):
                later.setdefault(type(item), Table(type(item))).add(first.order, item)
            else:
                yield item

    yield from executor.map(function, within_reach(), on_progress, **options)
    for waiting in later.values():
        with closing(_Fetcher(fs)) as fetcher:
            if fallback := options.get("fallback"):
                options["fallback"] = partial(_with_copies, fetcher.folder, fallback)
            for ready in fetcher.ahead(_rounds(waiting, executor.workers)):
                options["total_size"] = sum(item.size for item in ready) * ("total_size" in options)
                function_here = partial(_with_copies, fetcher.folder, function)
                yield from executor.map(function_here, ready, on_progress, **options)


def _with_copies(folder: str, function: Callable[..., R], item: HasFiles, **arguments: Any) -> R:
    """Runs in a worker: call `function` with an item whose files point to their copies."""
    files = []
    for file in item.files:
        if file.stored and file.stored.offset is None:
            file = replace(file, stored=replace(file.stored, copy=file.stored.copy_in(folder)))
        files.append(file)
    return function(item.with_files(tuple(files)), **arguments)


def _rounds(items: Iterable[T], workers: int) -> Iterator[list[T]]:
    ready, size, most = [], 0, ROUND_BYTES * workers // 32
    for item in items:
        ready.append(item)
        size += sum(file.size for file in _wanted(item).values())
        if (size >= most and len(ready) >= workers) or len(ready) == _ROUND_ITEMS:
            yield ready
            ready, size, most = [], 0, min(2 * most, ROUND_BYTES * workers)
    if ready:
        yield ready


class _Fetcher:
    """Holds the copies of two rounds at most, and its place in each archive that they are from."""

    def __init__(self, fs: InputFileSystem) -> None:
        self._tree, self._stopped = fs.tree, threading.Event()
        self.folder = os.path.join(fs.scratch(), files.unique())
        os.makedirs(self.folder)
        self._held: Round = {}
        self._cursors: dict[tuple[str, int], Cursor] = {}

    def ahead(self, rounds: Iterator[list[T]]) -> Iterator[list[T]]:
        """Each round, once its files are there. The next is fetched meanwhile."""
        from concurrent.futures import ThreadPoolExecutor

        with ExitStack() as stack:
            thread = ThreadPoolExecutor(1)
            stack.callback(thread.shutdown, wait=False)
            coming = thread.submit(self._fetch, following := next(rounds, []))
            while ready := following:
                self._keep_only(coming.result())
                coming = thread.submit(self._fetch, following := next(rounds, []))
                yield ready
            coming.result()

    def _keep_only(self, wanted: Round) -> None:
        for stored in self._held.keys() - wanted.keys():
            files.remove(stored.copy_in(self.folder))
        self._held = wanted

    def _fetch(self, items: Sequence[HasFiles]) -> Round:
        wanted = {stored: file for item in items for stored, file in _wanted(item).items()}
        groups = defaultdict[tuple[str, int], Round](dict)  # Each role has its own pass.
        for stored in sorted(wanted.keys() - self._held.keys(), key=lambda at: at.steps):
            groups[stored.file, wanted[stored].input][stored] = wanted[stored]
        for key in self._cursors.keys() - groups.keys() if groups or not items else ():
            self._cursors.pop(key).close()
        list(in_order(self._fetch_group, groups.items(), remote.CONNECTIONS))
        return wanted

    def _fetch_group(self, group: tuple[tuple[str, int], Round]) -> None:
        from audionorm.inputs.archives.entry import ArchiveError, unpacking
        from audionorm.inputs.archives.members import Cursor

        key, wanted = group
        for stored, file in wanted.items():
            if not stored.steps:
                self._copy(cast(BinaryIO, remote.RemoteFile(stored.file, file.size)), stored)
                continue
            if key in self._cursors and self._cursors[key].steps >= stored.steps:
                self._cursors.pop(key).close()
            if key not in self._cursors:
                outer = self._tree.open_outer(stored.file)
                self._cursors[key] = Cursor(outer, stored.file, self._tree.encoding)
            try:
                with unpacking():
                    self._copy(self._cursors[key].open(stored.steps, file.path), stored)
            except ArchiveError as fault:
                with open(stored.copy_in(self.folder) + FAULT_SUFFIX, "wb") as note:
                    note.write(str(fault).encode(errors="replace"))

    def _copy(self, stream: BinaryIO, stored: Stored) -> None:
        with open(stored.copy_in(self.folder), "wb") as copy:
            while block := stream.read(COPY_BYTES):
                if self._stopped.is_set():
                    raise RunError("The run was stopped.")
                copy.write(block)

    def close(self) -> None:
        self._stopped.set()
        for cursor in list(self._cursors.values()):
            with suppress(OSError):
                cursor.close()
        shutil.rmtree(self.folder, ignore_errors=True)
