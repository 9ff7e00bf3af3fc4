"""What the user has changed since the last run: in corrections.jsonl, and as an index in memory.

The files are read once. Saving an edit then takes the same time, however many came before it.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from audionorm.cli.review.clips import Clips
from audionorm.core import files
from audionorm.core.errors import AudionormError
from audionorm.core.findings import Finding
from audionorm.core.ids import match_key, stem
from audionorm.core.records import Segment
from audionorm.metadata import (
    append_corrections,
    parse_correction,
    read_corrections,
    remove_last_corrections,
)
from audionorm.store import CORRECTIONS, Output

MARKS = "reviewed.jsonl"
"""A private file, with a line for each edit: its clip, whether that is reviewed, and its id."""


class Change(Struct, forbid_unknown_fields=True):
    """New values for a clip, or for the voice that `clip` names."""

    clip: str
    labels: dict[str, Any]
    """Keys of a row of corrections.jsonl."""

    was: dict[str, Any] = {}
    """What the page showed for them."""


class Edit(Change, forbid_unknown_fields=True):
    """One step of the user's. It is saved whole, and only once."""

    id: str = ""
    joined: list[Change] = []
    """The changes to the neighbours that it takes in."""

    reviewed: bool = True
    undoes: str = ""


class RefusedError(AudionormError):
    """An edit cannot be saved as it is, so sending it again will not help."""


class Edits:
    """The corrections and the marks of an output, beside the clips of its last run."""

    def __init__(self, output: Output, clips: Clips) -> None:
        self._output = output
        self._path = output.path(CORRECTIONS)
        self._clips = clips
        self.changes: dict[str, dict[str, Any]] = {}
        """The values that no run has applied, by clip or voice."""

        self.unapplied = 0
        self.dropped = set(filter(clips.is_dropped, clips.dropped))
        self.reviewed = {row.id for row in clips.rows if row.text_source == "corrected"}
        self._named: set[str] = set()
        self._accepted: set[str] = set()
        self._saved_ids: set[str] = set()
        self._last_rows: list[tuple[str, list[Segment]]] = []
        self._read_corrections()
        self._read_marks()

    def _read_corrections(self) -> None:
        applied_lines = self._count_applied_lines()
        for row in read_corrections(self._path, self._clips.settings.config.text.encoding):
            if isinstance(row, Finding):
                continue
            name = row.extra.get("voice") or stem(match_key(row.audio))
            self._named.add(name)
            self._mark(name, is_reviewed=True)
            if (row.line or 0) > applied_lines:
                self.unapplied += 1
                self._note(name, row.extra)
            elif row.extra.get("drop") is False:
                self._accepted.add(name)
            elif "drop" in row.extra:
                self._accepted.discard(name)

    def _count_applied_lines(self) -> int:
        """Count the lines that the last run applied, by the hash that it recorded of them."""
        data = files.read_if_there(self._path) or b""
        applied_sha256 = self._clips.info.corrections
        if hashlib.sha256(data).hexdigest() == applied_sha256:
            return len(data)  # No fewer than its lines, in any encoding.
        digest = hashlib.sha256()
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            content = line.rstrip(b"\r\n")  # The last line may have had no end then.
            for part in (content, line[len(content) :]):
                digest.update(part)
                if digest.hexdigest() == applied_sha256:
                    return number
        return 0

    def _read_marks(self) -> None:
        for line in (files.read_if_there(self._output.private(MARKS)) or b"").splitlines():
            with suppress(ValueError, TypeError):  # A line that was torn.
                name, is_reviewed, *edit_id = msgspec.json.decode(line)
                self._mark(name, is_reviewed=is_reviewed)
                self._saved_ids.update(edit_id)

    def _mark(self, name: str, *, is_reviewed: bool) -> None:
        if is_reviewed and name in self._clips.positions:
            self.reviewed.add(name)
        else:
            self.reviewed.discard(name)

    def _note(self, name: str, labels: Mapping[str, Any]) -> None:
        """Add a row's values to the index."""
        applied, before = self._applied_labels(name), self.labels(name)
        if not applied:
            return
        now = before | {key: value for key, value in labels.items() if key in applied}
        if labels.get("cuts") and "drop" not in labels and name in self.dropped:
            now["drop"] = False  # New cuts bring a clip back.
        if "text" in labels and "cuts" not in labels and len(now["cuts"] or ()) == 1:
            now["cuts"] = [now["cuts"][0] | {"text": labels["text"]}]
        self.changes[name] = {key: value for key, value in now.items() if value != applied[key]}
        if now.get("drop") or (now.get("drop") is None and self._clips.is_dropped(name)):
            self.dropped.add(name)
        else:
            self.dropped.discard(name)

    def labels(self, name: str) -> dict[str, Any]:
        """What the user can change of a clip or a voice, as it is now. It is empty for any other name."""
        return self._applied_labels(name) | self.changes.get(name, {})

    def _applied_labels(self, name: str) -> dict[str, Any]:
        if row := self._clips.row(name):
            return {
                "text": row.text,
                "speaker": row.speaker,
                "labels": list(row.labels),
                "caption": row.caption,
                "cuts": None,
                "drop": self._applied_drop(name),
            }
        if voice := self._clips.voices.get(name):
            return {"name": None if voice.name == name else voice.name, "keep": bool(voice.kept)}
        return {}

    def _applied_drop(self, clip_id: str) -> bool | None:
        """True if the user has dropped a clip, False if the user has accepted it, and else None."""
        if reason := self._clips.reason(clip_id):
            return True if reason == "drop_list" else None
        return False if clip_id in self._accepted else None

    def save(self, edit: Edit) -> None:
        """Store an edit, unless it was stored before. The output must be locked. Raises RefusedError."""
        if edit.id and edit.id in self._saved_ids:
            return
        changes = [(change.clip, self._new_labels(change)) for change in (edit, *edit.joined)]
        rows = [self._row(name, labels) for name, labels in changes if labels]
        if rows and not self._take_back(edit.undoes):
            append_corrections(self._path, rows, self._output.private(""))
            self._last_rows.append((edit.id, rows))
            self.unapplied += len(rows)
        for name, labels in changes:
            self._note(name, labels)
            self._mark(name, is_reviewed=edit.reviewed)
        self._saved_ids.add(edit.id)
        with open(self._output.private(MARKS), "ab") as marks:
            for name, _ in changes:
                marks.write(b"\n" + msgspec.json.encode((name, edit.reviewed, edit.id)))

    def _take_back(self, edit_id: str) -> bool:
        """Undo an edit by removing its rows, if they are the last in the file.

        Adding a row with the old text would undo it too, but would mark that text as corrected.
        """
        if not (edit_id and self._last_rows and self._last_rows[-1][0] == edit_id):
            return False
        _, rows = self._last_rows.pop()
        is_removed = remove_last_corrections(self._path, rows)
        if is_removed:
            self.unapplied -= len(rows)
        return is_removed

    def _new_labels(self, change: Change) -> dict[str, Any]:
        """The values that a change alters. Raises RefusedError if another tab altered one first."""
        current = self.labels(change.clip)
        if not current:
            if change.clip in self._named:  # Its cuts were applied while the user typed.
                return change.labels
            raise RefusedError("This clip is no longer in the output.")
        labels = {}
        for key, value in change.labels.items():
            if key not in current:
                raise RefusedError(f"Its {key} cannot be changed here.")
            if value == current[key]:
                continue
            if change.was.get(key, current[key]) != current[key]:
                raise RefusedError(_conflict(key, current[key]))
            labels[key] = value
        # A text for the whole clip would not reach the parts that another tab has made of it.
        if "text" in labels and "cuts" not in change.labels and len(current["cuts"] or ()) > 1:
            raise RefusedError("It was divided elsewhere. Type the text of each part.")
        return labels

    def _row(self, name: str, labels: Mapping[str, Any]) -> Segment:
        subject = "voice" if name in self._clips.voices else "clip"
        row = parse_correction(json.dumps({subject: name, **labels}), self._path, 0)
        if isinstance(row, Finding):
            raise RefusedError(row.message)
        return row


def _conflict(key: str, value: object) -> str:
    if key == "drop":
        return f"It was {'dropped' if value else 'kept'} elsewhere."
    if key == "cuts":
        return "Its cuts were changed elsewhere."
    return f"Its {key} was changed elsewhere, to {json.dumps(value, ensure_ascii=False)}."
