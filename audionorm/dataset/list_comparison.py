"""Find what the user has changed in a list, or refuse it if that cannot be told.

An edited list is compared with the manifest that it was written from. If some edits of it have been
taken in and no run has written it again, it is compared with its copy from then. If it was
saved from an editor that held an earlier version, it is compared with that.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from audionorm.core import files
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.formatting import count, some
from audionorm.core.ids import match_key, named_clip_key, stem
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.core.speaker_ids import SPEAKERS, is_id, read_speaker_ids
from audionorm.core.text_files import read_lines
from audionorm.dataset.editors import Rows, differences, garbled_word, version_behind
from audionorm.dataset.list_kinds import clip_lists, is_text_file, split_of
from audionorm.metadata import ListFile, open_list
from audionorm.store import Filelists, ManifestRows, Output, plain_list_name
from audionorm.targets import Target, read_edited_list

Changes = dict[str, dict[str, Any]]
"""The labels to set, by the id of their clip."""


def _refuse(path: str, line: int | None, problem: str) -> NoReturn:
    place = f"{path}, line {line}" if line else path
    raise ConfigError(
        f"{place}: {problem} Nothing was changed. Mend the list, or move it out of the output to "
        "have it written again without your edits."
    )


class ListComparison:
    """An output's lists as they are, beside what they were."""

    def __init__(self, output: Output, target: Target, encoding: str, corrected: Changes) -> None:
        self._output = output
        self._target = target
        self._encoding = encoding
        self._corrected = corrected
        self.notes: list[str] = []
        self._splits = {name: split_of(name, target) for name in clip_lists(output, target)}
        self._rows = {name: self._read(output.path(name), name) for name in self._splits}
        self._clips = {row.id: row for row in ManifestRows(output)}
        self._speaker_ids = read_speaker_ids(output.path(SPEAKERS))
        self._speaker_names: dict[str | None, str] = {}
        if target.numbers_speakers:
            self._speaker_names = {str(number): name for name, number in self._speaker_ids.items()}

    def changes(self, edited: Sequence[str]) -> Changes:
        changes = defaultdict[str, dict[str, Any]](dict)
        for name in edited:
            rows, before = self._rows[name], self._rows_before(name)
            if self._splits[name]:
                before = self._version_edited(name, before)
            self._check_speaker_ids(rows, before)
            self._refuse_cut_off(self._output.path(name), rows, before)
            for clip, row in rows.items():
                listed = before.get(clip) or self._as_listed(clip)
                _refuse_garbled(row, listed)
                changes[clip] |= self._label_changes(row, listed)
                if clip not in before and self._splits[name]:
                    changes[clip] |= self._changes_to_add(clip, name)
            if self._splits[name]:
                for clip in self._deleted(name, before):
                    changes[clip]["drop"] = True
        return {clip: changes[clip] for clip in sorted(changes) if changes[clip]}

    def _read(self, path: str, name: str) -> Rows:
        rows: Rows = {}
        for row in self._parse(
            path, is_for_texts=self._splits[name] is None and not is_text_file(name, self._target)
        ):
            if isinstance(row, Finding):
                _refuse(path, row.line, row.message)
            if not named_clip_key(row.audio):
                _refuse(path, row.line, f"{row.audio} is no clip. New audio goes into the input.")
            first = rows.setdefault(stem(match_key(row.audio)), row)
            if (first.text, first.speaker) != (row.text, row.speaker):
                _refuse(path, row.line, f"Line {first.line} gives this clip other labels.")
        return rows

    def _parse(self, path: str, *, is_for_texts: bool) -> Iterable[Segment | Finding]:
        if not any(line.strip() for line in read_lines(path, self._encoding)):
            return ()
        rows = None if is_for_texts else read_edited_list(self._target, path)
        return _read_pipe_list(path, self._encoding) if rows is None else rows

    def _as_listed(self, clip_id: str) -> Segment:
        """A clip of the manifest as we would list it."""
        if not (clip := self._clips.get(clip_id)):
            return Segment()
        return Segment(
            text=self._target.list_text(clip.text or "", clip.language),
            speaker=self._target.list_speaker(clip.speaker, self._speaker_ids),
            language=clip.language,
        )

    def _rows_before(self, name: str) -> Rows:
        lists, split = Filelists(self._output), self._splits[name]
        has_copy = os.path.exists(lists.copy_path(name))
        copy = self._read(lists.copy_path(name), name) if has_copy else {}
        if split is None:  # All that is typed here is an edit, until a correction holds its text.
            blank = dict.fromkeys(self._rows[name], Segment(speaker=""))
            return blank | {
                clip: row for clip, row in copy.items() if "text" in self._corrected.get(clip, {})
            }
        if has_copy:
            return copy
        if lists.is_current(name):
            clips = [
                id_
                for id_, row in self._clips.items()
                if row.split == split and self._target.is_listed(row)
            ]
        else:  # Which rows it had is not known, so none counts as deleted or moved.
            clips = [id_ for id_ in self._rows[name] if id_ in self._clips]
        return {clip: self._as_listed(clip) for clip in clips}

    def _version_edited(self, name: str, current: Rows) -> Rows:
        """The version of a list that the user made their edits in."""
        rows = self._rows[name]
        version = version_behind(rows, current, self._earlier_versions(name))
        if version is None:
            return current
        later = sorted(differences(version, current))
        changed = f"{count(len(later), 'row')} that a run has changed since: {some(later, 3)}"
        if not differences(rows, version):
            problem = (
                f"It is an earlier version of this list, and undoes {changed}. If you mean that, "
                "make the changes in `audionorm review`."
            )
            _refuse(self._output.path(name), None, problem)
        self.notes.append(
            f"You saved {name} from an earlier version of it. Your own edits were taken, and not "
            f"its {changed}. Open the list again before you edit more."
        )
        return version

    def _earlier_versions(self, name: str) -> Iterator[Rows]:
        for path in Filelists(self._output).earlier_versions(name):
            with suppress(ConfigError):  # It may be another profile's.
                yield self._read(path, name)

    def _label_changes(self, row: Segment, before: Segment) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        if self._target.needs_text and (row.text or None) != (before.text or None):
            changes["text"] = row.text or None
        if row.speaker and before.speaker not in (None, row.speaker):
            changes["speaker"] = self._speaker_names.get(row.speaker, row.speaker)
        language = language_code(row.language)
        if language and language != language_code(before.language):
            changes["language"] = language
        return changes

    def _refuse_cut_off(self, path: str, rows: Rows, before: Rows) -> None:
        """A copy or a save that was interrupted leaves a part of a row, and no line break after it."""
        if not rows or (files.read_if_there(path) or b"").rstrip(b"\0").endswith((b"\n", b"\r")):
            return
        clip, row = next(reversed(rows.items()))
        listed = before.get(clip, row)
        cells = [(listed.text, row.text), (listed.speaker, row.speaker)]
        is_shortened = any(old and old != new and old.startswith(new or "") for old, new in cells)
        if is_shortened and self._target.needs_text:
            problem = "It ends in the middle of this row. If you mean that, add a line break there."
            _refuse(path, row.line, problem)

    def _check_speaker_ids(self, rows: Rows, before: Rows) -> None:
        """Refuse a speaker who has another's id in all rows, since speakers.json may be what changed."""
        by_speaker = defaultdict[str | None, list[Segment]](list)
        for clip, row in rows.items():
            if clip in before and before[clip].speaker in self._speaker_names:
                by_speaker[before[clip].speaker].append(row)
        for number, listed in by_speaker.items():
            if all(row.speaker != number and row.speaker in self._speaker_names for row in listed):
                problem = (
                    f"It gives {self._speaker_names[number]} the id {listed[0].speaker}, and "
                    f"speakers.json {number}. To join two speakers, use speaker.aliases."
                )
                _refuse(listed[0].file, listed[0].line, problem)

    def _changes_to_add(self, clip: str, name: str) -> dict[str, Any]:
        """The changes for a row that was moved to a list, or put back."""
        row, split = self._rows[name][clip], self._splits[name]
        for other, rows in self._rows.items():
            if clip in rows and self._splits[other] not in (None, split):
                _refuse(row.file, row.line, f"This clip is in {other} too. Keep it in one list.")
        if clip in self._clips:
            needs_keeping = clip in self._corrected or self._clips[clip].doubts
            return {"split": split} | ({"drop": False} if needs_keeping else {})
        if clip not in self._corrected:
            _refuse(row.file, row.line, f"The output has no clip {clip}. Is this an old list?")
        return {"split": split, "drop": False}

    def _deleted(self, name: str, before: Rows) -> list[str]:
        """The clips whose rows have left a list, and have not gone with a text to another."""
        others = [
            rows
            for other, rows in self._rows.items()
            if plain_list_name(other) != plain_list_name(name)
        ]
        deleted = [
            clip
            for clip in before
            if clip not in self._rows[name]
            and not any(clip in rows and rows[clip].text for rows in others)
        ]
        if deleted and not self._rows[name]:
            _refuse(self._output.path(name), None, "It has no rows left.")
        return deleted


def _refuse_garbled(row: Segment, before: Segment) -> None:
    for old, new in ((before.text, row.text), (before.speaker, row.speaker)):
        if words := garbled_word(old or "", new or ""):
            problem = (
                f"{words[0]} has become {words[1]}, so the list was opened or saved in another "
                "encoding than UTF-8."
            )
            _refuse(row.file, row.line, problem)


def _read_pipe_list(path: str, encoding: str) -> Iterable[Segment | Finding]:
    """The rows of `path|text` or `path|id|text`. If the user has added a column, it is guessed."""
    file = ListFile(path=path, encoding=encoding)
    if any("|" in line for _, line in file.lines):
        for number, line in file.lines:  # The reader of input lists would add it to the text above.
            if "|" not in line and not named_clip_key(line.strip()):
                _refuse(path, number, "This line names no clip. Keep each row on one line.")
    rows = (line.strip().split("|")[1:] for _, line in file.lines)
    typed = [cells for cells in rows if any(cells)]
    if all(len(cells) == 1 for cells in typed) and typed:
        file.columns = ("path", "text")
    elif all(len(cells) == 2 and is_id(cells[0]) for cells in typed) and typed:
        file.columns = ("path", "speaker", "text")
    return open_list(file).rows
