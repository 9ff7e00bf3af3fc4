"""What a review reads and changes in an output. Every change is on disk before it is answered."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from audionorm import pipeline
from audionorm.cli.review.clips import Clips
from audionorm.core import files
from audionorm.core.errors import AudionormError, ConfigError, writing_to
from audionorm.core.findings import Result, jsonable
from audionorm.core.rows import ClipRow
from audionorm.metadata import append_corrections, correction, take_back
from audionorm.store import CORRECTIONS, DATASET, Output, lock

_MARKS, _PLACE = "reviewed.jsonl", "review-place.json"


class Labels(Struct, forbid_unknown_fields=True):
    text: str | UnsetType | None = UNSET
    speaker: str | UnsetType | None = UNSET
    drop: bool | UnsetType = UNSET


class Change(Struct, forbid_unknown_fields=True):
    """`was` holds what the page showed for the labels that it changes."""

    clip: str
    labels: Labels
    was: Labels
    reviewed: bool = True
    is_undo: bool = False


class ConflictError(AudionormError):
    """The page shows a clip as it no longer is."""


class Session:
    def __init__(self, output: Output) -> None:
        self.output, self._lock = output, threading.RLock()
        self.version, self._corrections = "", list[object]()
        self._marks: dict[str, bool] = {}
        self.clips()

    def clips(self) -> Clips:
        """The output as it is now. While a run changes it, as it was."""
        with self._lock:
            try:
                version = str(os.stat(self.output.path(DATASET)).st_mtime_ns)
            except OSError:
                version = self.version
            if not self.version or (version != self.version and not self.output.incomplete()):
                self._clips, self.version = Clips(self.output), version
                self._read_marks()
            if (state := list(self._clips.state_of_corrections())) != self._corrections:
                self._clips.read_corrections()
                self._corrections = state
            return self._clips

    def _read_marks(self) -> None:
        for line in (files.read_if_there(self.output.private(_MARKS)) or b"").splitlines():
            with suppress(ValueError):  # A line that was torn.
                name, is_reviewed = msgspec.json.decode(line, type=tuple[str, bool])
                self._marks[name] = is_reviewed

    def reviewed(self) -> set[str]:
        """The clips that were accepted here, or corrected anywhere."""
        with self._lock:
            clips = self.clips()
            marks = dict.fromkeys(clips.corrected, True) | self._marks
            return {name for name, is_reviewed in marks.items() if is_reviewed and clips.row(name)}

    def progress(self) -> dict[str, Any]:
        clips = self.clips()
        counts = {
            "clips": len(clips.rows),
            "reviewed": len(self.reviewed()),
            "unapplied": clips.unapplied,
        }
        return counts | {"version": self.version}

    def shown(self, row: ClipRow) -> dict[str, Any]:
        """A clip as the page gets it."""
        clips = self.clips()
        names = (
            "id",
            "source",
            "duration",
            "split",
            "flags",
            "scores",
            "peak_db",
            "rms_db",
            "text_source",
        )
        return {name: row[name] for name in names} | clips.labels(row) | {
            "start": row.start_sample / row.sample_rate,
            "held": row.id in clips.held,
            "reviewed": self._marks.get(row.id, row.id in clips.corrected),
        }  # fmt: skip

    @contextmanager
    def _writing(self) -> Iterator[str]:
        """Keep runs and other reviews out. Yields a folder for temporary files."""
        root = self.output.root
        with (
            self._lock,
            writing_to(root),
            lock.hold(root, self.output.private("locks"), lock.WHOLE),
        ):
            yield self.output.private("")

    def save(self, change: Change) -> ClipRow:
        """Raises ConflictError, or RunError if it cannot be written."""
        with self._writing() as scratch:
            clips, path = self.clips(), self.output.path(CORRECTIONS)
            if not (row := clips.row(change.clip)):
                raise ConflictError("This clip is no longer in the output.")
            now = clips.labels(row)
            wanted, was = msgspec.to_builtins(change.labels), msgspec.to_builtins(change.was)
            wanted = {key: value for key, value in wanted.items() if value != now[key]}
            if keys := [key for key in wanted if was.get(key, now[key]) != now[key]]:
                other = json.dumps(now[keys[0]], ensure_ascii=False)
                raise ConflictError(
                    f"Its {keys[0]} was changed elsewhere, to {other}. Save again to replace that."
                )
            # Taking a row back leaves no trace, where a second row would call the old text corrected.
            may_take_back = wanted and change.is_undo and clips.unapplied
            if wanted and not (
                may_take_back and take_back(path, correction(row.id, was, path), scratch)
            ):
                append_corrections(path, [correction(row.id, wanted, path)], scratch)
            with open(self.output.private(_MARKS), "ab") as marks:
                marks.write(b"\n" + msgspec.json.encode((row.id, change.reviewed)))
            self._marks[row.id] = change.reviewed
            return row

    def place(self) -> dict[str, str]:
        """The filters, the order and the clip at which the review was left."""
        with suppress(ValueError):
            data = files.read_if_there(self.output.private(_PLACE)) or b""
            return msgspec.json.decode(data, type=dict[str, str])
        return {}

    def keep_place(self, place: Mapping[str, str]) -> None:
        with suppress(OSError):  # An output that is read-only can still be listened to.
            files.write_whole(self.output.private(_PLACE), msgspec.json.encode(place))

    def apply(self) -> Result:
        """Run `normalize` again, with the settings of the last run."""
        with self._lock:
            try:
                return pipeline.run_again(self.output, self.clips().info)
            except ConfigError as cause:
                raise ConfigError(
                    f"{cause} Your changes are saved, and the next `audionorm normalize` applies them."
                ) from None

    def overview(self) -> dict[str, Any]:
        clips = self.clips()
        errors = [
            finding.to_dict() for finding in clips.info.findings if finding.severity == "error"
        ]
        return self.progress() | {
            "title": jsonable(os.path.basename(self.output.root)),
            "verdict": clips.info.verdict,
            "errors": errors[:5],
            "choices": clips.choices(),
            "measures": clips.measures,
            "place": self.place(),
        }
