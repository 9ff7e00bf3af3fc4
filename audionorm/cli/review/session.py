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
from audionorm.core.doubts import DOUBTS
from audionorm.core.errors import AudionormError, ConfigError, writing_to
from audionorm.core.findings import Result, jsonable
from audionorm.core.rows import ClipRow
from audionorm.dataset import find_edits
from audionorm.metadata import append_corrections, correction, take_back
from audionorm.store import CORRECTIONS, DATASET, Output

_MARKS = "reviewed.jsonl"
_PLACE = "review-place.json"
_SHOWN_FIELDS = (
    "id",
    "source",
    "duration",
    "split",
    "flags",
    "scores",
    "peak_db",
    "rms_db",
    "text_source",
    "labels",
    "caption",
    "events",
)


class Labels(Struct, forbid_unknown_fields=True):
    text: str | UnsetType | None = UNSET
    speaker: str | UnsetType | None = UNSET
    drop: bool | UnsetType = UNSET
    accepted: bool | UnsetType = UNSET
    """Whether a clip that waits for its doubts is let into the lists as it is."""


class Change(Struct, forbid_unknown_fields=True):
    """`was` holds what the page showed for the labels that it changes."""

    clip: str
    labels: Labels
    was: Labels
    reviewed: bool = True
    is_undo: bool = False


class ConflictError(AudionormError):
    """The page shows a clip as it no longer is."""


def _new_labels(change: Change, current: Mapping[str, Any]) -> dict[str, Any]:
    """The labels that a change alters. Raises ConflictError if the page showed one out of date."""
    shown = msgspec.to_builtins(change.was)
    labels = {}
    for key, value in msgspec.to_builtins(change.labels).items():
        if value == current[key]:
            continue
        if key in shown and shown[key] != current[key]:
            other = json.dumps(current[key], ensure_ascii=False)
            raise ConflictError(
                f"Its {key} was changed elsewhere, to {other}. Save again to replace that."
            )
        labels[key] = value
    return labels


def _as_correction(labels: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a row of corrections.jsonl. There, `drop: false` accepts a clip."""
    changes = {key: value for key, value in labels.items() if key != "accepted"}
    if labels.get("accepted"):
        changes.setdefault("drop", False)
    return changes


def _file_version(path: str) -> tuple[int, int, int] | None:
    """A value that changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


class Session:
    """An output under review. Runs, editors and other reviews may change it meanwhile."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.version = ""
        """It changes with each run, so that the page can tell when its positions are out of date."""

        self._corrections_version: tuple[int, int, int] | None = None
        self._marks: dict[str, bool] = {}
        self._lock = threading.RLock()
        self.clips()

    def clips(self) -> Clips:
        """The output as it is now. While a run changes it, as it was."""
        with self._lock:
            try:
                version = str(os.stat(self.output.path(DATASET)).st_mtime_ns)
            except OSError:
                version = self.version
            if not self.version or (version != self.version and not self.output.incomplete()):
                self._clips = Clips(self.output)
                self.version = version
                self._read_marks()
            corrections_version = _file_version(self.output.path(CORRECTIONS))
            if corrections_version != self._corrections_version:
                self._clips.read_corrections()
                self._corrections_version = corrections_version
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
        """How far the review has come."""
        clips = self.clips()
        return {
            "clips": len(clips.rows),
            "reviewed": len(self.reviewed()),
            "unapplied": clips.unapplied,
            "version": self.version,
        }

    def shown(self, row: ClipRow) -> dict[str, Any]:
        """A clip as the page gets it."""
        clips = self.clips()
        return {
            **{name: row[name] for name in _SHOWN_FIELDS},
            **clips.labels(row),
            "start": row.start_sample / row.sample_rate,
            "doubts": [DOUBTS[flag].problem for flag in row.doubts if flag in DOUBTS],
            "held": row.id in clips.held,
            "reviewed": self._marks.get(row.id, row.id in clips.corrected),
        }

    @contextmanager
    def _writing(self) -> Iterator[str]:
        """Keep runs and other reviews out. Yields a folder for temporary files."""
        root = self.output.root
        with (
            self._lock,
            writing_to(root),
            self.output.lock(),
        ):
            yield self.output.private("")

    def save(self, change: Change) -> ClipRow:
        """Store a change, after any edits of the lists, which are older.

        Raises ConflictError, ConfigError for a list that cannot be read, or RunError.
        """
        with self._writing() as scratch:
            find_edits(self.output, self.clips().settings.target).save(lambda: scratch)
            clips = self.clips()
            row = clips.row(change.clip)
            if row is None:
                raise ConflictError("This clip is no longer in the output.")
            if labels := _new_labels(change, clips.labels(row)):
                path = self.output.path(CORRECTIONS)
                # An undo removes its row if it can. A second row would call the old text corrected.
                undone = False
                if change.is_undo and clips.unapplied:
                    last = correction(row.id, _as_correction(msgspec.to_builtins(change.was)), path)
                    undone = take_back(path, last, scratch)
                if not undone and (changes := _as_correction(labels)):
                    append_corrections(path, [correction(row.id, changes, path)], scratch)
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
        """What the page needs before it asks for clips."""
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
