"""Read a list of rows between pipes as strictly as its trainer does."""

import ntpath
import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from msgspec.structs import replace

from audionorm.audio import EXTENSIONS
from audionorm.core.findings import error
from audionorm.core.formatting import count
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.metadata import AUDIO_FOLDERS, without_spreadsheet_cells
from audionorm.targets.lists.contents import Locate, TrainerList, trainer_lines
from audionorm.targets.lists.formats import JsonFormat, RowFormat
from audionorm.targets.lists.json_rows import json_rows
from audionorm.targets.lists.sample import SAMPLE_ROWS, ListSample


def is_absolute(path: str) -> bool:
    """Whether a path is absolute on any system. The trainer may run on another."""
    return posixpath.isabs(path) or ntpath.isabs(path)


@dataclass(frozen=True)
class _AudioFolder:
    """A folder in which a trainer might look for the audio of a list."""

    path: str
    list_format: RowFormat
    by_file_name: bool = False

    def file_of(self, name: str) -> str:
        """The file that a row names. If there is none, the last place where it might have been."""
        if self.by_file_name:
            name = ntpath.basename(name)
        places = [os.path.join(self.path, place.format(name)) for place in self.list_format.paths]
        if suffix := self.list_format.suffix:
            stem = places[0].removesuffix(suffix)
            places = [*places, *(stem + extension for extension in sorted(EXTENSIONS)), *places]
        return os.path.abspath(next(filter(os.path.isfile, places), places[-1]))

    def count_files(self, names: Sequence[str]) -> int:
        return sum(os.path.isfile(self.file_of(name)) for name in names)


@dataclass(kw_only=True)
class ListReader:
    """Reads the lists of the trainer that is called `title`."""

    title: str
    formats: Sequence[RowFormat]
    encoding: str
    audio_dir: str | None = None

    def read(self, path: str, locate: Locate) -> TrainerList:
        """The rows that the trainer would load, and a finding for each that it would not."""
        contents = TrainerList()
        lines = trainer_lines(
            path, self.encoding, self.title, contents.findings, takes_bom=self.formats[0].takes_bom
        )
        is_json = isinstance(self.formats[0], JsonFormat)
        if not is_json:
            lines = self._without_spreadsheet_damage(path, lines, contents)
        sample = ListSample(path, lines[:SAMPLE_ROWS])
        list_format = sample.format_among(self.formats) or self._nearest_format(sample)
        if isinstance(list_format, JsonFormat):
            rows = Spool(json_rows(path, lines, list_format, self.title, contents))
        else:
            rows = Spool(self._rows(path, lines, list_format, contents))
        if "skip" in contents.columns and not contents.has_header:
            contents.columns = self._with_middle_column(sample, contents)

        names = [locate(row.audio) for row in rows[:SAMPLE_ROWS]]
        folder = self._audio_folder(path, names, list_format, contents)
        for row in rows:
            if list_format.absolute and not is_absolute(row.audio):
                message = f"The row has a relative path. {self.title} stops."
                contents.add_bad_row(path, row.line, message, "Give the whole path.")
            if not row.audio.endswith(list_format.suffix):
                message = f"Its path does not end in {list_format.suffix}. {self.title} skips it."
                fix = f"Write {list_format.suffix}, whatever the file is."
                contents.add_bad_row(path, row.line, message, fix)
            if reference := row.extra.get("reference"):
                row = replace(
                    row, extra=row.extra | {"reference": folder.file_of(locate(reference))}
                )
            contents.add_row(row, folder.file_of(locate(row.audio)))
        if list_format.relative_to_list:
            self._check_paths_stay_inside(path, rows, contents)
        return contents

    def _check_paths_stay_inside(
        self, path: str, rows: Sequence[Segment], contents: TrainerList
    ) -> None:
        folder = os.path.abspath(self.audio_dir or os.path.dirname(path))
        outside = Spool(
            row
            for row in rows
            if is_absolute(row.audio) and not PurePath(row.audio).is_relative_to(folder)
        )
        if outside:
            message = (
                f"It has {count(len(outside), 'absolute path')} outside {folder}. "
                f"{self.title} dies with 'is not in the subpath of'."
            )
            fix = "Write them relative to it, or give your dataset's path as trainer.audio_dir."
            contents.add_bad_row(path, outside[0].line, message, fix)

    def _without_spreadsheet_damage(
        self, path: str, lines: Sequence[str], contents: TrainerList
    ) -> Sequence[str]:
        """The lines as they were, before a spreadsheet padded them with commas or put them in quotes."""
        filled = Spool((index, line) for index, line in enumerate(lines) if line.strip())
        repaired = without_spreadsheet_cells(filled, "|")
        changed = Spool(old[0] for old, new in zip(filled, repaired, strict=True) if old != new)
        if changed:
            message = (
                f"A spreadsheet has added commas or quotes to {count(len(changed), 'row')}. "
                f"{self.title} takes them for a part of the path or the text."
            )
            fix = "Take them out, and edit such lists in a text editor."
            contents.add_bad_row(path, changed[0] + 1, message, fix)
        repaired_lines = (line for _, line in repaired)
        return Spool(next(repaired_lines) if line.strip() else line for line in lines)

    def _with_middle_column(self, sample: ListSample, contents: TrainerList) -> tuple[str, ...]:
        """The columns of LJSpeech's format. The trainer passes over the second, but a fix must not."""
        if sample.width != 3 or sample.has_text_twice:
            return "path", "text", "text"
        if len({row[1] for row in sample.rows}) > 1:
            message = (
                f"Its second column seems to name speakers. {self.title} learns them as one voice."
            )
            fix = f"Write it as {self.formats[0].shape}, with that as its first line."
            contents.findings.append(error("speaker_id", sample.path, message, fix))
        return "path", "speaker", "text"

    def _nearest_format(self, sample: ListSample) -> RowFormat:
        """The format that a faulty list was meant to have."""
        if sample.has_extensions and not sample.has_text_twice:
            return self.formats[0]
        headless = (list_format for list_format in self.formats if not list_format.header)
        return next(headless, self.formats[0])

    def _rows(
        self, path: str, lines: Sequence[str], list_format: RowFormat, contents: TrainerList
    ) -> Iterator[Segment]:
        numbered = enumerate(lines, 1)
        columns, shape = list_format.columns, list_format.shape
        if lines and list_format.is_header(header := list_format.split(lines[0])):
            columns = list_format.columns_under(header)
            if columns != list_format.columns:
                shape = lines[0].strip()
            next(numbered)
            contents.has_header = True
        elif list_format.header:
            message = f"It does not start with a header. {self.title} stops."
            contents.add_bad_row(path, 1, message, f"Make {shape} its first line.")
        contents.columns = columns

        for number, line in numbered:
            if not line.strip():
                if not list_format.takes_blank_lines:
                    contents.add_blank_row(path, number, self.title)
                continue
            fields = list_format.split(line)
            if fields[-1].endswith("\n"):
                message = (
                    f"The row opens a quote that it does not close. {self.title} reads the next rows "
                    "as a part of it."
                )
                fix = 'Write a quote inside quotes, as """Hi".'
                contents.add_bad_row(path, number, message, fix)
                fields = line.split("|")
            if len(fields) != len(columns) or "\0" in line:
                message = (
                    f"The row has {count(len(fields), 'field')}, not the {len(columns)} of {shape}. "
                    f"{self.title} loses it, or a part of its text."
                )
                contents.add_bad_row(path, number, message, "Add what it lacks, or take out a |.")
                contents.unread.append(contents.findings[-1])
                continue
            row = dict(zip(columns, fields, strict=True))
            if list_format.by_file_name:
                row["path"] = row["path"].strip(" '\"\u202a")  # As Windows copies a path.
            yield Segment(
                audio=row["path"],
                text=row["text"].strip() if "text" in row else None,
                speaker=row.get("speaker"),
                language=row.get("language"),
                file=path,
                line=number,
            )

    def _audio_folder(
        self, path: str, names: Sequence[str], list_format: RowFormat, contents: TrainerList
    ) -> _AudioFolder:
        """The folder that was given, or else the one near the list that holds most of `names`."""
        if list_format.audio_folder:
            beside = os.path.join(os.path.dirname(path), list_format.audio_folder)
            return _AudioFolder(beside, list_format)
        if self.audio_dir:
            return _AudioFolder(self.audio_dir, list_format, list_format.by_file_name)

        def count_files(folder: _AudioFolder) -> int:
            return folder.count_files(names)

        near = [*_folders_near(path), os.getcwd()]
        candidates = [_AudioFolder(folder, list_format) for folder in near]
        best = max(candidates, key=count_files)
        if list_format.by_file_name and not count_files(best):
            by_name = [_AudioFolder(folder, list_format, by_file_name=True) for folder in near]
            best = max([candidates[0], *by_name], key=count_files)

        has_relative_paths = not (list_format.absolute or all(map(is_absolute, names)))
        if list_format.relative_to_list and isinstance(list_format, JsonFormat):
            return candidates[0]
        if (best.by_file_name or has_relative_paths) and count_files(best):
            remedy = f"give {self.title} that folder"
            if isinstance(list_format, JsonFormat) or (
                list_format.by_file_name and not best.by_file_name
            ):
                remedy = f"run {self.title} there"
            contents.notes.append(f"The audio of {path} is under {best.path}: {remedy}.")
        return best


def _folders_near(path: str) -> Iterator[str]:
    for _ in range(3):
        path = os.path.dirname(path)
        yield path
        below = (os.path.join(path, name) for name in (*AUDIO_FOLDERS, "slicer_opt"))
        yield from filter(os.path.isdir, below)
