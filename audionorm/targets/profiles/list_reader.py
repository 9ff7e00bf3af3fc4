"""Read a list as strictly as its trainer does."""

import ntpath
import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from audionorm.core.findings import error
from audionorm.core.formatting import count
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.metadata import AUDIO_FOLDERS, without_spreadsheet_cells
from audionorm.targets.profiles.base import TrainerList
from audionorm.targets.profiles.list_format import ListFormat, trainer_lines
from audionorm.targets.profiles.list_sample import ListSample

_SAMPLE = 200


def is_absolute(path: str) -> bool:
    """Whether a path is absolute on any system. The trainer may run on another."""
    return posixpath.isabs(path) or ntpath.isabs(path)


def format_of(sample: ListSample, formats: Sequence[ListFormat]) -> ListFormat | None:
    """The one of a trainer's formats that a list is in."""
    for each in formats:
        if each.is_header(sample.first):
            return each
    fitting = [
        each
        for each in formats
        if not each.header
        and len(each.columns) == sample.width
        and ("{}" in each.paths or not sample.has_extensions)
    ]
    fitting.sort(key=lambda each: ("skip" in each.columns) != sample.has_text_twice)
    return fitting[0] if fitting else None


@dataclass(kw_only=True)
class ListReader:
    """Reads the lists of the trainer that is called `title`."""

    title: str
    formats: Sequence[ListFormat]
    encoding: str
    audio_dir: str | None = None

    def read(self, path: str, locate: Callable[[str], str]) -> TrainerList:
        """The rows that the trainer would load, and a finding for each that it would not."""
        found, takes_bom = TrainerList(), self.formats[0].takes_bom
        lines = trainer_lines(path, self.encoding, self.title, found.findings, takes_bom=takes_bom)
        lines = self._repaired(path, lines, found)
        sample = ListSample(path, lines[:_SAMPLE])
        kind = format_of(sample, self.formats) or self._nearest_format(sample)
        rows = Spool(self._rows(path, lines, kind, found))
        if "skip" in found.columns:
            found.columns = self._with_middle_column(sample, found)
        find = self._finder(path, [locate(row.audio) for row in rows[:_SAMPLE]], kind, found)
        for row in rows:
            if kind.absolute and not is_absolute(row.audio):
                problem, fix = "has a relative path", "Give the whole path."
                found.add_bad_row(path, row.line, f"The row {problem}. {self.title} stops.", fix)
            found.add_row(row, find(locate(row.audio)))
        if kind.beside:
            self._check_beside(path, rows, found)
        return found

    def _check_beside(self, path: str, rows: Sequence[Segment], found: TrainerList) -> None:
        folder = os.path.abspath(self.audio_dir or os.path.dirname(path))
        absolute = (row for row in rows if is_absolute(row.audio))
        if outside := Spool(at for at in absolute if not PurePath(at.audio).is_relative_to(folder)):
            message = (
                f"It has {count(len(outside), 'absolute path')} outside {folder}. "
                f"{self.title} dies with 'is not in the subpath of'."
            )
            fix = "Write them relative to it, or give your dataset's path as trainer.audio_dir."
            found.add_bad_row(path, outside[0].line, message, fix)

    def _repaired(self, path: str, lines: Sequence[str], found: TrainerList) -> Sequence[str]:
        """The lines as they were, before a spreadsheet padded them with commas or put them in quotes."""
        filled = Spool((at, line) for at, line in enumerate(lines) if line.strip())
        repaired = without_spreadsheet_cells(filled, "|")
        if changed := Spool(
            old[0] for old, new in zip(filled, repaired, strict=True) if old != new
        ):
            message = (
                f"A spreadsheet has added commas or quotes to {count(len(changed), 'row')}. "
                f"{self.title} takes them for a part of the path or the text."
            )
            fix = "Take them out, and edit such lists in a text editor."
            found.add_bad_row(path, changed[0] + 1, message, fix)
        unread = iter(repaired)
        return Spool(next(unread)[1] if line.strip() else line for line in lines)

    def _with_middle_column(self, sample: ListSample, found: TrainerList) -> tuple[str, ...]:
        """The columns of LJSpeech's format. The trainer passes over the second, but a fix must not."""
        if sample.width != 3 or sample.has_text_twice:
            return "path", "text", "text"
        if len({row[1] for row in sample.rows}) > 1:
            message = (
                f"Its second column seems to name speakers. {self.title} learns them as one voice."
            )
            fix = f"Write it as {self.formats[0].shape}, with that as its first line."
            found.findings.append(error("speaker_id", sample.path, message, fix))
        return "path", "speaker", "text"

    def _nearest_format(self, sample: ListSample) -> ListFormat:
        """The format that a faulty list was meant to have."""
        if sample.has_extensions and not sample.has_text_twice:
            return self.formats[0]
        return next((each for each in self.formats if not each.header), self.formats[0])

    def _rows(
        self, path: str, lines: Sequence[str], kind: ListFormat, found: TrainerList
    ) -> Iterator[Segment]:
        numbered, columns = enumerate(lines, 1), kind.columns
        if kind.header and lines and kind.is_header(first := kind.split(lines[0])):
            ours = dict(zip(kind.header, kind.columns, strict=True))
            columns = tuple(ours.get(name.strip(), "skip") for name in first)
            next(numbered)
        else:
            found.columns = columns
            if kind.header:
                message = f"It does not start with a header. {self.title} stops."
                found.add_bad_row(path, 1, message, f"Make {kind.shape} its first line.")
        for number, line in numbered:
            fields = kind.split(line)
            if not line.strip():
                if not kind.takes_blank_lines:
                    message = (
                        f"The row is blank. {self.title} dies with an error that names no row."
                    )
                    found.add_bad_row(path, number, message, "Remove it.")
                continue
            if fields[-1].endswith("\n"):
                message = (
                    f"The row opens a quote that it does not close. {self.title} reads the next rows "
                    "as a part of it."
                )
                found.add_bad_row(path, number, message, 'Write a quote inside quotes, as """Hi".')
                fields = line.split("|")
            if len(fields) != len(columns) or "\0" in line:
                shape = kind.shape if columns == kind.columns else lines[0].strip()
                message = (
                    f"The row has {count(len(fields), 'field')}, not the {len(columns)} of {shape}. "
                    f"{self.title} loses it, or a part of its text."
                )
                found.add_bad_row(path, number, message, "Add what it lacks, or take out a |.")
                found.unread.append(found.findings[-1])
                continue
            row = dict(zip(columns, fields, strict=True))
            if kind.by_file_name:
                row["path"] = row["path"].strip(" '\"\u202a")  # As Windows copies a path.
            yield Segment(
                audio=row["path"], text=row["text"].strip(), speaker=row.get("speaker"),
                language=row.get("language"), file=path, line=number,
            )  # fmt: skip

    def _finder(
        self, path: str, names: Sequence[str], kind: ListFormat, found: TrainerList
    ) -> Callable[[str], str]:
        """A function from a row's name to its file. The folder of audio is the one that holds most."""

        def under(folder: str, name: str, *, by_file_name: bool) -> str:
            name = ntpath.basename(name) if by_file_name else name
            places = [os.path.join(folder, pattern.format(name)) for pattern in kind.paths]
            return os.path.abspath(next(filter(os.path.isfile, places), places[-1]))

        def files_found(choice: tuple[str, bool]) -> int:
            return sum(os.path.isfile(under(choice[0], n, by_file_name=choice[1])) for n in names)

        if self.audio_dir:
            return lambda name: under(self.audio_dir or "", name, by_file_name=kind.by_file_name)
        folders = [*_folders_near(path), os.getcwd()]
        choices = [(folder, False) for folder in folders]
        folder, by_file_name = max(choices, key=files_found)
        if kind.by_file_name and not files_found((folder, False)):
            folder, by_file_name = max(
                [choices[0], *((at, True) for at in folders)], key=files_found
            )
        is_needed = by_file_name or not (kind.absolute or all(map(is_absolute, names)))
        if is_needed and files_found((folder, by_file_name)):
            is_cwd = kind.by_file_name and not by_file_name
            remedy = f"run {self.title} there" if is_cwd else f"give {self.title} that folder"
            found.notes.append(f"The audio of {path} is under {folder}: {remedy}.")
        return lambda name: under(folder, name, by_file_name=by_file_name)


def _folders_near(path: str) -> Iterator[str]:
    for _ in range(3):
        path = os.path.dirname(path)
        yield path
        below = (os.path.join(path, name) for name in (*AUDIO_FOLDERS, "slicer_opt"))
        yield from filter(os.path.isdir, below)
