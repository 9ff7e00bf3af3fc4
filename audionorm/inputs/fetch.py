"""Bring workers the files that they cannot open: remote ones, and members that are read in order.

Files come in rounds. One round is fetched into a scratch folder while the one before is decoded.
"""

import os
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, Self, TypeVar

from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.errors import RunError, writing_temporary
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Failure
from audionorm.core.stored import COPY_BYTES, FAULT_SUFFIX, Stored
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.inputs.file_system import InputFileSystem
from audionorm.workers import Executor, OnProgress, R

if TYPE_CHECKING:
    from audionorm.inputs.archives.reading import Cursor

ROUND_BYTES = 2**26
"""For each worker. The first rounds are smaller, so that decoding starts soon."""

_FIRST_ROUND_DIVISOR = 32
_ROUND_ITEMS = 2000


class HasFiles(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def files(self) -> Sequence[AudioRef]: ...

    def with_files(self, files: tuple[AudioRef, ...]) -> Self:
        """The same work, on these files in place of its own."""


T = TypeVar("T", bound=HasFiles)

_Files = dict[Stored, AudioRef]
_Pass = tuple[str, int]
"""An archive or a URL, and the position of an input. Each role of a pair has its own pass."""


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
    postponed: dict[type[T], Table[T]] = {}

    def local_items() -> Iterator[T]:
        for item in items:
            if first := next(iter(_files_to_fetch(item)), None):
                postponed.setdefault(type(item), Table(type(item))).add(first.order, item)
            else:
                yield item

    yield from executor.map(function, local_items(), on_progress, **options)
    for waiting in postponed.values():
        with closing(_Fetcher(fs)) as fetcher:
            on_copies = partial(_call_on_copies, fetcher.folder, function)
            round_options = dict(options)
            if fallback := options.get("fallback"):
                round_options["fallback"] = partial(_call_on_copies, fetcher.folder, fallback)
            for ready in fetcher.fetch_ahead(_rounds(waiting, executor.workers)):
                if "total_size" in options:
                    round_options["total_size"] = sum(item.size for item in ready)
                yield from executor.map(on_copies, ready, on_progress, **round_options)


def _files_to_fetch(item: HasFiles) -> _Files:
    return {
        file.stored: file
        for file in item.files
        if file.stored and file.stored.offset is None and not file.fault
    }


def _call_on_copies(folder: str, function: Callable[..., R], item: HasFiles, **arguments: Any) -> R:
    """Runs in a worker: call `function` with an item whose files point to their copies."""
    copies = []
    for file in item.files:
        if file.stored and file.stored.offset is None:
            file = replace(file, stored=replace(file.stored, copy=file.stored.copy_in(folder)))
        copies.append(file)
    return function(item.with_files(tuple(copies)), **arguments)


def _rounds(items: Iterable[T], workers: int) -> Iterator[list[T]]:
    """Divide items into rounds, each twice as large as the one before, up to a limit."""
    max_bytes = ROUND_BYTES * workers
    target_bytes = max_bytes // _FIRST_ROUND_DIVISOR
    batch: list[T] = []
    batch_bytes = 0
    for item in items:
        batch.append(item)
        batch_bytes += sum(file.size for file in _files_to_fetch(item).values())
        if (batch_bytes >= target_bytes and len(batch) >= workers) or len(batch) == _ROUND_ITEMS:
            yield batch
            batch = []
            batch_bytes = 0
            target_bytes = min(2 * target_bytes, max_bytes)
    if batch:
        yield batch


class _Fetcher:
    """Holds the copies of two rounds at most, and its place in each archive that they are from."""

    def __init__(self, fs: InputFileSystem) -> None:
        self.folder = os.path.join(fs.scratch(), files.unique())
        self._writing = writing_temporary if fs.scratch_is_temporary else nullcontext
        with self._writing():
            os.makedirs(self.folder)
        self._tree = fs.tree
        self._stopped = threading.Event()
        self._copies: _Files = {}
        self._cursors: dict[_Pass, Cursor] = {}

    def fetch_ahead(self, rounds: Iterator[list[T]]) -> Iterator[list[T]]:
        """Each round, once its files are there. The next is fetched meanwhile."""
        from concurrent.futures import ThreadPoolExecutor

        thread = ThreadPoolExecutor(1)
        try:
            upcoming = next(rounds, [])
            fetching = thread.submit(self._fetch_round, upcoming)
            while upcoming:
                ready = upcoming
                self._keep_only(fetching.result())
                upcoming = next(rounds, [])
                fetching = thread.submit(self._fetch_round, upcoming)
                yield ready
            fetching.result()
        finally:
            thread.shutdown(wait=False)

    def close(self) -> None:
        self._stopped.set()
        for cursor in list(self._cursors.values()):
            with suppress(OSError):
                cursor.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _keep_only(self, needed: _Files) -> None:
        for stored in self._copies.keys() - needed.keys():
            files.remove(stored.copy_in(self.folder))
        self._copies = needed

    def _fetch_round(self, items: Sequence[HasFiles]) -> _Files:
        needed: _Files = {}
        for item in items:
            needed |= _files_to_fetch(item)
        passes = defaultdict[_Pass, _Files](dict)
        for stored in sorted(needed.keys() - self._copies.keys(), key=lambda stored: stored.steps):
            file = needed[stored]
            passes[stored.file, file.input][stored] = file
        if passes or not items:  # A round with no new file says nothing of which passes are over.
            for finished in self._cursors.keys() - passes.keys():
                self._cursors.pop(finished).close()
        with self._writing():
            list(
                in_order(lambda key: self._fetch_pass(key, passes[key]), passes, remote.CONNECTIONS)
            )
        return needed

    def _fetch_pass(self, key: _Pass, needed: _Files) -> None:
        """Copy each file, or leave a note of its fault for the worker that opens it."""
        from audionorm.inputs.archives.entry import ArchiveError, unpacking

        for stored, file in needed.items():
            try:
                if stored.steps:
                    with unpacking():
                        member = self._cursor_before(key, stored).open(stored.steps, file.path)
                        self._copy(member, stored)
                else:
                    with remote.open_file(stored.file, file.size) as stream:
                        self._copy(stream, stored)
            except ArchiveError as fault:
                self._note_fault(stored, str(fault))
            except remote.BadKeyError as fault:
                if cursor := self._cursors.pop(key, None):  # Its pass has ended with the error.
                    cursor.close()
                self._note_fault(stored, fault.problem)

    def _cursor_before(self, key: _Pass, member: Stored) -> "Cursor":
        """The cursor of a pass. One that is past the member starts again."""
        from audionorm.inputs.archives.reading import Cursor

        if key in self._cursors and self._cursors[key].steps >= member.steps:
            self._cursors.pop(key).close()
        if key not in self._cursors:
            archive = self._tree.open_archive(member.file)
            self._cursors[key] = Cursor(archive, member.file, self._tree.encoding)
        return self._cursors[key]

    def _note_fault(self, stored: Stored, problem: str) -> None:
        with open(stored.copy_in(self.folder) + FAULT_SUFFIX, "wb") as note:
            note.write(problem.encode(errors="replace"))

    def _copy(self, stream: BinaryIO, stored: Stored) -> None:
        with open(stored.copy_in(self.folder), "wb") as copy:
            while block := stream.read(COPY_BYTES):
                if self._stopped.is_set():
                    raise RunError("The run was stopped.")
                copy.write(block)
