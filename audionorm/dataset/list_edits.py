"""Turn what the user has changed in our lists into corrections.

An edited list is compared with its copy from the last run or, the first time, with the manifest that
it was written from. So each edit becomes a correction once, and a later correction wins over it.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from audionorm.core import files
from audionorm.core.errors import ConfigError
from audionorm.core.ids import match_key, named_clip_key, stem
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.metadata import (
    SPEAKERS,
    ListFile,
    Rows,
    correction,
    is_id,
    open_list,
    read_speaker_ids,
)
from audionorm.store import CORRECTIONS, Filelists, ManifestRows, Output
from audionorm.targets import Profile, is_template


@dataclass
class _List:
    """The rows of a list, by the id of their clip. It `is_whole` if every line was understood."""

    rows: dict[str, Segment]
    is_whole: bool


def clip_lists(output: Output, profile: Profile) -> dict[str, str | None]:
    """The lists in an output that name clips, each with its split. A form for texts has none."""
    splits = {profile.name_of_list(split): split for split in SPLITS}
    return {
        f"filelists/{name}": splits.get(name.replace(".new", ""))
        for name in sorted(files.names_in(output.path("filelists")), key=len)
        if name.replace(".new", "") in splits or is_template(name, profile.template)
    }


def open_own_list(path: str, encoding: str) -> Rows:
    """The rows of one of our lists. Their columns are known, unless the user has added one."""
    file = ListFile(path=path, encoding=encoding)
    typed = [cells[1:] for _, line in file.lines if any((cells := line.strip().split("|"))[1:])]
    if typed and all(len(cells) == 1 for cells in typed):
        file.columns = ("path", "text")
    elif typed and all(len(cells) == 2 and is_id(cells[0]) for cells in typed):
        file.columns = ("path", "speaker", "text")
    return open_list(file).rows


def _read(path: str, profile: Profile, *, is_form: bool) -> _List:
    found = _List({}, is_whole=False)
    with suppress(ConfigError):  # The rules on the trainer's lists report what is wrong with it.
        rows = None if is_form else profile.own_rows(path)
        if rows is None:
            rows = list(open_own_list(path, profile.config.text.encoding))
        clips = [row for row in rows if isinstance(row, Segment) and named_clip_key(row.audio)]
        found = _List(
            {stem(match_key(row.audio)): row for row in clips}, len(clips) == len(rows) > 0
        )
    return found


class ListEdits:
    """The edits that are not in corrections.jsonl yet."""

    def __init__(self, output: Output, profile: Profile) -> None:
        self._output, self._profile, self._lists = output, profile, Filelists(output)
        self._splits = clip_lists(output, profile)
        self._contents = {
            name: files.read_if_there(output.path(name))
            for name in self._splits
            if self._lists.is_users(name)
        }
        self.pending = [
            name for name, data in self._contents.items() if data != self._lists.last_seen(name)
        ]
        """The lists that were edited since the last run."""

    def corrections(self, recorded: Container[str]) -> Iterator[Segment]:
        """The new corrections. `recorded` holds `key_of` each that the file has."""
        if not self.pending:
            return
        profile, output = self._profile, self._output
        clips = {row.id: row for row in ManifestRows(output)}
        lists = {
            name: _read(output.path(name), profile, is_form=split is None)
            for name, split in self._splits.items()
        }
        ids = read_speaker_ids(output.path(SPEAKERS))
        for name in self.pending:
            has_copy = self._lists.last_seen(name) is not None
            copy = _read(self._lists.copy_path(name), profile, is_form=self._splits[name] is None)
            before = copy.rows if has_copy else None
            changes = defaultdict[str, dict[str, Any]](dict)
            for clip, key, value in (
                *self._texts(lists[name], before, clips),
                *self._speakers(lists[name], before, clips, ids),
                *self._members(name, lists, before, clips),
            ):
                changes[clip][key] = value
            rows = (
                correction(clip, own, output.path(CORRECTIONS)) for clip, own in changes.items()
            )
            yield from (row for row in rows if has_copy or key_of(row) not in recorded)

    def _texts(
        self, edited: _List, before: Mapping[str, Segment] | None, clips: Mapping[str, ClipRow]
    ) -> Iterator[tuple[str, str, Any]]:
        for clip, row in edited.rows.items():
            was = before[clip].language if before and clip in before else None
            is_new = clip in clips and language_code(row.language) != clips[clip].language
            if row.language and row.language != was and is_new and language_code(row.language):
                yield clip, "language", language_code(row.language)
            known = [before[clip].text] if before and clip in before else []
            if clip in clips:
                own = clips[clip]
                known.append(self._profile.list_text(own.text or "", own.language))
            if known and (row.text or None) not in [text or None for text in known]:
                yield clip, "text", row.text or None

    def _speakers(
        self,
        edited: _List,
        before: Mapping[str, Segment] | None,
        clips: Mapping[str, ClipRow],
        ids: Mapping[str, int],
    ) -> Iterator[tuple[str, str, Any]]:
        has_ids = self._profile.numbers_speakers
        names = {str(number): name for name, number in ids.items() if has_ids}
        by_speaker = defaultdict(list)
        for clip, row in edited.rows.items():
            if row.speaker and clip in clips:
                by_speaker[clips[clip].speaker].append((clip, row.speaker))
        for speaker, rows in by_speaker.items():
            written = self._profile.list_speaker(speaker, ids)
            changed = [
                (clip, listed)
                for clip, listed in rows
                if listed != written and names.get(listed, listed) != speaker
            ]
            # If a speaker has another id in all rows, speakers.json may be what has changed.
            if len(changed) == len(rows) and all(listed in names for _, listed in changed):
                continue
            for clip, listed in changed:
                if not (before and clip in before and before[clip].speaker == listed):
                    yield clip, "speaker", names.get(listed, listed)

    def _members(
        self,
        name: str,
        lists: Mapping[str, _List],
        before: Mapping[str, Segment] | None,
        clips: Mapping[str, ClipRow],
    ) -> Iterator[tuple[str, str, Any]]:
        """The rows that were taken out of a split's list, put back, or moved to it."""
        split, edited = self._splits[name], lists[name]
        is_current = self._lists.is_current(name) and not self._output.unfinished()
        if split is None or (before is None and not is_current):
            return
        was = before or {
            id_ for id_, row in clips.items() if row.split == split and row.text is not None
        }
        others = [lists[at] for at, its in self._splits.items() if its not in (None, split)]
        forms = [lists[at] for at in self.pending if self._splits[at] is None]
        for clip in sorted(set(was) ^ edited.rows.keys()):
            if any(clip in other.rows for other in others):
                continue
            if clip not in edited.rows:
                is_retyped = any(clip in form.rows and form.rows[clip].text for form in forms)
                if clip in clips and edited.is_whole and not is_retyped:
                    yield clip, "drop", True
            elif clip not in clips:
                yield clip, "drop", False
            elif clips[clip].split != split or clips[clip].text is None:
                yield clip, "split", split

    def remember(self, scratch: Callable[[], str]) -> None:
        """Keep a copy of each edited list, once its corrections are safe."""
        self._lists.keep_copies(
            {name: data for name, data in self._contents.items() if data is not None}, scratch
        )


def key_of(row: Segment) -> str:
    """A text that is the same for equal corrections."""
    return repr((row.audio, sorted(row.extra.items())))
