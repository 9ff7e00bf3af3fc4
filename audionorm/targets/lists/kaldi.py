"""A Kaldi data folder for each split, as a trainer's lists. The file `text` stands for the folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from audionorm.core.findings import Finding, error
from audionorm.core.ids import safe_name
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.lists.contents import Locate, TrainerList, trainer_lines
from audionorm.targets.lists.spec import Files, Lists
from audionorm.targets.lists.writer import UNNAMED_SPEAKER, listed_splits
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target

_Table = dict[str, tuple[int, str]]
"""The line and the value of each utterance."""


def kaldi_lists(constants: Mapping[str, str]) -> Lists:
    """`constants` are more files, each with the one value that it gives to every utterance."""

    def write(target: "Target", rows: Iterable[ClipRow], prefix: str, stats: DatasetStats) -> Files:
        def lines(name: str, split: str) -> Iterator[str]:
            for row in rows:
                if row.split == split and target.is_listed(row):
                    yield f"{row.id} {constants.get(name) or _value(target, name, row, prefix)}"

        names = ("wav.scp", "text", "utt2spk", *constants)
        splits = listed_splits(target, stats)
        return {f"{split}/{name}": lines(name, split) for split in splits for name in names}

    def read(
        target: "Target", path: str, locate: Locate, stats: DatasetStats | None
    ) -> TrainerList:
        return _read(target, os.path.dirname(path), locate, constants)

    return Lists(
        name="{split}/text",
        write=write,
        read=read,
        read_edited=_read_texts,
        reads_val=True,
        foreign_extensions=(".csv", ".tsv", ".txt", ".list", ".jsonl", ".json", ".gz", ".stm"),
    )


def _value(target: "Target", name: str, row: ClipRow, prefix: str) -> str:
    if name == "wav.scp":
        return prefix + row.path
    if name == "utt2spk":
        return safe_name(row.speaker or UNNAMED_SPEAKER)
    return target.list_text(row.text or "", row.language)


def _read_table(target: "Target", path: str, contents: TrainerList) -> _Table:
    table: _Table = {}
    lines = trainer_lines(path, target.config.text.encoding, target.title, contents.findings)
    for number, line in enumerate(lines, 1):
        utterance, *value = line.split(maxsplit=1) or [""]
        if not utterance:
            contents.add_blank_row(path, number, target.title)
        elif utterance in table:
            message = f"Line {table[utterance][0]} has {utterance} too. {target.title} keeps one."
            contents.add_bad_row(path, number, message, "Give each utterance an id of its own.")
            contents.unread.append(contents.findings[-1])
        else:
            table[utterance] = number, "".join(value).strip()
    return table


def _read_texts(target: "Target", path: str) -> list[Segment | Finding]:
    contents = TrainerList()
    rows = [
        Segment(audio=utterance, text=text, file=path, line=line)
        for utterance, (line, text) in _read_table(target, path, contents).items()
    ]
    return [*rows, *contents.unread]


def _read(target: "Target", folder: str, locate: Locate, optional: Iterable[str]) -> TrainerList:
    contents, tables = TrainerList(), {}
    for name in ("wav.scp", "text", "utt2spk", *optional):
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            tables[name] = _read_table(target, path, contents)
        elif name not in optional:
            contents.findings.append(
                error("missing", path, f"{target.title} needs it.", "Write it.")
            )
            return contents

    scp = os.path.join(folder, "wav.scp")
    fate = f"{target.title} loses up to 1,000 rows with it, and reports no error."
    for utterance, (line, audio) in tables["wav.scp"].items():
        if lacking := [name for name, table in tables.items() if utterance not in table]:
            message = f"{utterance} is not in the file `{lacking[0]}`. {fate}"
            contents.add_bad_row(scp, line, message, "Add it there, or remove it here.")
            continue
        if len(audio.split()) != 1:
            message = f"Its path is empty, holds a space or is a command. {fate}"
            contents.add_bad_row(scp, line, message, "Give a path without spaces.")
            continue
        (text_line, text), (_, speaker) = tables["text"][utterance], tables["utt2spk"][utterance]
        path = _audio_file(locate(audio), folder)
        if os.path.isfile(path):
            row = Segment(
                text=text, speaker=speaker, file=os.path.join(folder, "text"), line=text_line
            )
        else:
            row = Segment(text=text, speaker=speaker, file=scp, line=line)
        contents.add_row(row, path)
    return contents


def _audio_file(path: str, folder: str) -> str:
    """A relative path starts where a recipe runs: here, or one or two folders above the list."""
    starts = (
        os.getcwd(),
        folder,
        os.path.dirname(folder),
        os.path.dirname(os.path.dirname(folder)),
    )
    places = [os.path.abspath(os.path.join(start, path)) for start in starts]
    return next(filter(os.path.isfile, places), places[0])
