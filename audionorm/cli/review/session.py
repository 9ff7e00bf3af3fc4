"""An output under review. Runs, editors and other reviews may change it meanwhile."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from audionorm import pipeline
from audionorm.cli.review.clips import Clips
from audionorm.cli.review.edits import MARKS, Edit, Edits
from audionorm.core import files
from audionorm.core.errors import ConfigError, RunError, writing_to
from audionorm.core.findings import Result
from audionorm.dataset import find_edits
from audionorm.store import CORRECTIONS, DATASET, LISTS, Output

_Stamps = list[tuple[str, int, int, int]]
_APPLYING = "review-applying"
"""A private file that is there while Apply runs."""


def finish_apply(output: Output) -> None:
    """Finish the run of an Apply that was killed, so that the output can be reviewed again."""
    if os.path.exists(output.private(_APPLYING)):
        if output.incomplete() and (info := output.info()):
            pipeline.run_again(output, info)
        files.remove(output.private(_APPLYING))


def _stamps(paths: Iterable[str]) -> _Stamps:
    """A value that changes whenever one of the files does."""
    stamps = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ino))
    return stamps


class Session:
    """Use `clips` and `edits` inside `current`."""

    clips: Clips
    edits: Edits

    def __init__(self, output: Output) -> None:
        self.output = output
        self.version = 0
        """It rises with each run. The page's positions hold for one version."""

        self.revision = 0
        """It rises with each change of any kind."""

        self.is_applying = False
        self.result: Result | None = None
        """What Apply gave, if it made this version."""

        self._lock = threading.RLock()
        self._list_stamps: _Stamps = []
        self._read_run()

    def _read_run(self) -> None:
        stamps = _stamps([self.output.path(DATASET)])
        self.clips = Clips(self.output)
        self._run_stamps = stamps
        self.version += 1
        self.result = None
        self._read_edits()

    def _read_edits(self) -> None:
        stamps = self._stamp_edits()
        self.edits = Edits(self.output, self.clips)
        self._edit_stamps = stamps
        self.revision += 1

    def _stamp_edits(self) -> _Stamps:
        return _stamps([self.output.path(CORRECTIONS), self.output.private(MARKS)])

    def _refresh(self) -> None:
        """Read what others have changed. While a run changes the output, it stays as it was."""
        has_run = _stamps([self.output.path(DATASET)]) != self._run_stamps
        if has_run and not (self.is_applying or self.output.incomplete()):
            self._read_run()
        elif self._stamp_edits() != self._edit_stamps:
            self._read_edits()

    @contextmanager
    def current(self) -> Iterator[None]:
        """Bring `clips` and `edits` up to date, and keep other requests from changing them."""
        with self._lock:
            self._refresh()
            yield

    def save(self, edit: Edit) -> None:
        """Put an edit on disk, after any edits of the lists, which are older.

        Raises RefusedError, ConfigError for a list that cannot be read, or RunError.
        """
        with self._lock:
            if self.is_applying:
                raise RunError("Apply is running. Your changes are saved when it ends.")
            with writing_to(self.output.root), self.output.lock():
                self._take_in_lists()
                self._refresh()
                self.edits.save(edit)
                self._edit_stamps = self._stamp_edits()
                self.revision += 1

    def _take_in_lists(self) -> None:
        stamps = _stamps(
            os.path.join(folder, name)
            for folder, _, names in os.walk(self.output.path(LISTS))
            for name in names
            if not name.endswith((".wav", ".flac"))
        )
        if stamps != self._list_stamps:
            edits = find_edits(self.output, self.clips.settings.target)
            edits.save(lambda: self.output.private(""))
            self._list_stamps = stamps

    def apply(self) -> None:
        """Run `normalize` again, with the settings of the last run. Clips can be read meanwhile."""
        with self.current():
            if self.is_applying:
                raise RunError("Apply is running already.")
            self.is_applying = True
        try:
            with writing_to(self.output.root):
                files.write_whole(self.output.private(_APPLYING), b"")
            result = pipeline.run_again(self.output, self.clips.info)
            with self._lock:
                self._read_run()
                self.result = result
        except ConfigError as cause:
            raise ConfigError(
                f"{cause} Your changes are saved, and the next `audionorm normalize` applies them."
            ) from None
        finally:
            self.is_applying = False
            if not self.output.incomplete():
                files.remove(self.output.private(_APPLYING))
