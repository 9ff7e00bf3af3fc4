"""What the page may ask. Each public method answers one address, given its query and its body.

Clips are named by id or by position, and never by path.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from audionorm.audio import Samples
from audionorm.cli.review import sounds
from audionorm.cli.review.clips import span_of
from audionorm.cli.review.edits import Edit
from audionorm.cli.review.objections import Objection, Part, objections
from audionorm.cli.review.recognized import RecognizedTexts, differences
from audionorm.cli.review.session import Session
from audionorm.core import files
from audionorm.core.doubts import DOUBTS
from audionorm.core.findings import grouped, jsonable
from audionorm.core.rows import ClipRow

Query = Mapping[str, str]
_PLACE = "review-place.json"
_MOST_ROWS = 500
_FINDINGS_OF_A_KIND = 5
_SHOWN_FIELDS = ("id", "source", "duration", "split", "flags", "scores", "peak_db", "events")
_REASONS = {
    "drop_list": "You dropped it.",
    "filtered": "A filter or a rule of the trainer left it out.",
    "duplicate": "Another clip has the same audio.",
    "other_voice": "Its voice is not one that is kept.",
    "several_voices": "No voice has been chosen yet.",
    "overlap": "A second voice is heard in it.",
    "background": "It lies over music or noise.",
    "not_speech": "No speech was heard in it.",
    "unaligned": "Its words were not found in the text.",
    "text_length": "The trainer refuses the length of its text.",
    "no_text": "It has no text.",
    "no_labels": "It has no label.",
    "leakage": "It is a copy of held-out audio.",
    "holdout": "It is a copy of held-out audio.",
}


class Media(NamedTuple):
    """An answer that is not JSON: some bytes, or the path of a file."""

    content: bytes | str
    media_type: str


class Answers:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._recognized: dict[int, RecognizedTexts] = {}
        self.sounds = sounds.Sounds(session.output, session.clips.settings.config.text.encoding)

    # The set

    def progress(self, *_: object) -> dict[str, Any]:
        session = self._session
        with session.current():
            return {
                "version": session.version,
                "revision": session.revision,
                "isApplying": session.is_applying,
                "clips": len(session.clips.rows),
                "waiting": len(session.clips.waiting),
                "dropped": len(session.edits.dropped),
                "reviewed": len(session.edits.reviewed),
                "unapplied": session.edits.unapplied,
            }

    def overview(self, *_: object) -> dict[str, Any]:
        """What holds from one run to the next."""
        session = self._session
        with session.current():
            clips, result = session.clips, session.result
            findings = result.findings if result else clips.info.findings
            return {
                "progress": self.progress(),
                "title": jsonable(os.path.basename(session.output.root)),
                "verdict": clips.info.verdict,
                "findings": [
                    {"total": self._total(total, first[0].severity, first[0].code), "first": first}
                    for total, first in grouped(findings, _FINDINGS_OF_A_KIND)
                ],
                "changes": result and result.details.get("changes"),
                "notes": jsonable(result.notes) if result else [],
                "fields": clips.fields,
                "hasFixedLength": bool(clips.settings.config.clip_samples),
                "choices": clips.choices,
                "voices": list(clips.voices),
                "place": self._read_place(),
            }

    def _total(self, seen: int, severity: str, code: str) -> int:
        """dataset.json holds only the first findings of each code, and counts the rest."""
        return max(seen, self._session.clips.info.finding_counts.get(severity, {}).get(code, 0))

    def order(self, query: Query, _: bytes) -> dict[str, Any]:
        """The positions of the clips that pass the filters, and that of the clip `clip`."""
        session = self._session
        with session.current():
            clips, edits = session.clips, session.edits
            order = clips.select(query, edits.changes)
            in_all_tabs = len(order)
            groups = {
                "waiting": clips.waiting,
                "dropped": edits.dropped,
                "unreviewed": edits.reviewed,
            }
            if (status := query.get("status", "")) in groups:
                members, is_wanted = groups[status], status != "unreviewed"
                order = [
                    position
                    for position in order
                    if (clips.rows[position].id in members) == is_wanted
                ]
            position = clips.successor(query.get("clip", ""))
            return {
                "version": session.version,
                "order": order,
                "position": position,
                "inAllTabs": in_all_tabs,
            }

    def records(self, query: Query, _: bytes) -> dict[str, Any]:
        """The clips at some positions, with their neighbours, and the voices."""
        session = self._session
        with session.current():
            clips = session.clips
            positions = map(int, re.findall("[0-9]{1,9}", query.get("positions", ""))[:_MOST_ROWS])
            rows = [clips.rows[position] for position in positions if position < len(clips.rows)]
            names = [other.id for row in rows for other in (row, *clips.neighbours(row))]
            return self._with_records([*names, *clips.voices])

    def _with_records(self, names: Iterable[str]) -> dict[str, Any]:
        records = filter(None, map(self._record, set(names)))
        return {"progress": self.progress(), "records": list(records)}

    def _record(self, name: str) -> dict[str, Any] | None:
        clips, edits = self._session.clips, self._session.edits
        if voice := clips.voices.get(name):
            facts = {"id": name, "seconds": voice.seconds, "samples": voice.clips}
            return facts | {"speaker": voice.name} | edits.labels(name)
        row = clips.row(name)
        return self._clip_record(row) if row else None

    def _clip_record(self, row: ClipRow) -> dict[str, Any]:
        clips, edits = self._session.clips, self._session.edits
        labels, dropped = edits.labels(row.id), clips.dropped.get(row.id)
        start, end = span_of(row)
        is_refused = False
        if edits.changes.get(row.id, {}).keys() & {"text", "cuts"}:
            for span in labels["cuts"] or [{"start": start, "end": end}]:
                part = Part(span["start"], span["end"], span.get("text", labels["text"]))
                if any(objection.keeps_out for objection in self._objections(row, part)):
                    is_refused = True
        return {
            **{name: row[name] for name in _SHOWN_FIELDS},
            **labels,
            "position": clips.positions[row.id],
            "start": start,
            "end": end,
            "sourceEnd": max(end, (clips.source_samples.get(row.source) or 0) / row.sample_rate),
            "neighbours": [other.id for other in clips.neighbours(row)],
            "isRecognized": row.text_source == "recognized",
            "waits": row.id in clips.waiting,
            "doubts": [DOUBTS[flag].problem for flag in row.doubts if flag in DOUBTS],
            "reason": dropped and dropped.reason,
            "explanation": dropped and _REASONS.get(dropped.reason, "A rule left it out."),
            "canKeep": not dropped or dropped.can_accept,
            "isChanged": bool(edits.changes.get(row.id)),
            "isRefused": is_refused,
            "reviewed": row.id in edits.reviewed,
        }

    # One clip

    def _row(self, query: Query) -> ClipRow:
        if not (row := self._session.clips.row(query.get("clip", ""))):
            raise sounds.NoAudioError("There is no such clip in the output.")
        return row

    def _objections(self, row: ClipRow, part: Part) -> list[Objection]:
        session = self._session
        # Enter accepts a clip that waits.
        is_kept = bool(row.doubts) or session.edits.labels(row.id)["drop"] is False
        return objections(row, part, session.clips.settings, is_kept=is_kept)

    def check(self, query: Query, body: bytes) -> dict[str, Any]:
        """The objections to each part of a clip, and how its text differs from what was heard."""
        session = self._session
        parts = msgspec.json.decode(body, type=list[Part])
        with session.current():
            row, settings = self._row(query), session.clips.settings
            if session.version not in self._recognized:
                texts = RecognizedTexts(session.output, settings.config.speech)
                self._recognized = {session.version: texts}
            heard = self._recognized[session.version].of(row)
            text = " ".join(part.text or "" for part in parts)
            return {
                "objections": [self._objections(row, part) for part in parts],
                "heard": None if heard is None else differences(text, heard),
            }

    def _excerpt(self, query: Query) -> sounds.Excerpt:
        start, end = (
            msgspec.json.decode(query.get(key, ""), type=float) for key in ("start", "end")
        )
        if not 0 <= start < end < math.inf:
            raise sounds.NoAudioError("There is no audio between those times.")
        return self.sounds.excerpt(self._session.clips, self._row(query), start, end)

    def _columns(self, query: Query) -> Iterator[Samples]:
        if "start" in query:
            return sounds.excerpt_columns(self._excerpt(query))
        return sounds.file_columns(self.sounds.path(self._row(query)))

    def audio(self, query: Query, _: bytes) -> Media:
        """A clip's file or, with `start` and `end`, those seconds of its source. So are the next two."""
        if "start" in query:
            return Media(sounds.as_wav(self._excerpt(query)), "audio/wav")
        path = self.sounds.path(self._row(query))
        return Media(path, "audio/flac" if path.endswith(".flac") else "audio/wav")

    def waveform(self, query: Query, _: bytes) -> list[tuple[float, float]]:
        return sounds.waveform(self._columns(query))

    def spectrogram(self, query: Query, _: bytes) -> Media:
        return Media(sounds.spectrogram(self._columns(query)), "application/octet-stream")

    # Changes

    def save(self, _: Query, body: bytes) -> dict[str, Any]:
        edit = msgspec.json.decode(body, type=Edit)
        self._session.save(edit)
        with self._session.current():
            return self._with_records(change.clip for change in (edit, *edit.joined))

    def apply(self, *_: object) -> dict[str, Any]:
        self._session.apply()
        return self.overview()

    def place(self, _: Query, body: bytes) -> None:
        """Remember the filters, the order and the clip at which the review is."""
        place = msgspec.json.decode(body, type=dict[str, str])
        with suppress(OSError):  # An output that is read-only can still be listened to.
            files.write_whole(self._session.output.private(_PLACE), msgspec.json.encode(place))

    def _read_place(self) -> dict[str, str]:
        with suppress(ValueError):
            data = files.read_if_there(self._session.output.private(_PLACE)) or b""
            return msgspec.json.decode(data, type=dict[str, str])
        return {}
