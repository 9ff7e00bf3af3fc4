"""Read a list as strictly as VITS does."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence

from audionorm.core.findings import error
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.metadata import split_of_list
from audionorm.targets.profiles.base import TrainerList
from audionorm.targets.profiles.list_format import trainer_lines

_SHAPES = {2: "path|text", 3: "path|sid|text"}


def _working_folder(path: str, rows: Sequence[list[str]], found: TrainerList) -> str:
    """The folder that relative paths start at: the working one, or else the list's or its parent."""
    relative = [row[0] for row in rows[:200] if row[0] and not os.path.isabs(row[0])]
    here = os.path.dirname(path)
    for folder in (os.getcwd(), here, os.path.dirname(here)):
        if any(os.path.exists(os.path.join(folder, name)) for name in relative):
            if folder != os.getcwd():
                found.notes.append(f"The paths in {path} start at {folder}: run the trainer there.")
            return folder
    return os.getcwd()


def read_vits_list(
    path: str, encoding: str, n_speakers: int | None, locate: Callable[[str], str]
) -> TrainerList:
    """The rows that VITS would load, and a finding for each that it would crash on."""
    found = TrainerList()
    lines = trainer_lines(path, encoding, "VITS", found.findings)
    rows = Spool(line.strip().split("|") for line in lines)
    widths = Counter(len(row) for row in rows)
    numbered = widths[3] > widths[2] if n_speakers in (None, 1) else bool(n_speakers)
    if numbered and n_speakers == 1:
        message = "Its rows have speaker ids, and n_speakers is 1. VITS dies on a missing `emb_g`."
        fix = "For one speaker, take the ids out, set n_speakers to 0, and use train.py."
        found.findings.append(error("trainer_config", path, message, fix))
    width, folder = 3 if numbered else 2, _working_folder(path, rows, found)
    if not rows and split_of_list(path) == "val":
        message, fix = (
            "It has no rows. VITS crashes at step 0.",
            "Move some rows here from training.",
        )
        found.findings.append(error("too_few_clips", path, message, fix))
    for line, row in enumerate(rows, 1):
        if len(row) != width or "\0" in row[0]:
            problem = f"has {len(row)} fields, not the {width} of {_SHAPES[width]}"
            message = f"The row {'is blank' if row == [''] else problem}. VITS crashes."
            fix = "Remove blank lines, and any | inside a text."
            found.findings.append(error("bad_row", path, message, fix, line))
            continue
        sid = row[1] if numbered else None
        if sid is not None and not _is_speaker_id(sid, n_speakers):
            wanted = f"from 0 to {n_speakers - 1}" if n_speakers else "from 0 up"
            message = (
                f"The speaker id is {sid[:40]!r}, and must be an integer {wanted}. VITS crashes."
            )
            fix = "Fix the id, or raise n_speakers."
            found.findings.append(error("speaker_id", path, message, fix, line))
        audio = os.path.abspath(os.path.join(folder, locate(row[0])))
        found.add_row(Segment(speaker=sid, text=row[-1], file=path, line=line), audio)
    return found


def _is_speaker_id(sid: str, n_speakers: int | None) -> bool:
    return bool(re.fullmatch(r"\s*[0-9]{1,9}\s*", sid)) and (
        not n_speakers or int(sid) < n_speakers
    )
