"""Read a list as strictly as VITS does."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Callable

from audionorm.errors import ConfigError
from audionorm.findings import error
from audionorm.metadata.splits import split_of_list
from audionorm.profiles.base import TrainerList
from audionorm.text_files import read_bytes, read_text
from audionorm.types import Segment

_SHAPES = {2: "path|text", 3: "path|sid|text"}


def _lines(path: str, encoding: str, found: TrainerList) -> list[str]:
    data = read_bytes(path)
    try:
        marked = data.decode().startswith("\ufeff") or b"\0" in data[:200]
        line = 1
    except UnicodeDecodeError as cause:
        marked, line = True, data.count(b"\n", 0, cause.start) + 1
    if marked:
        has_mark = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        problem = "It starts with a byte-order mark" if has_mark else "It is not UTF-8"
        fix = "Save it as UTF-8 without a byte-order mark."
        found.findings.append(
            error("bad_row", path, f"{problem}, and VITS crashes on that.", fix, line)
        )
    try:
        text = read_text(path, encoding)
    except ConfigError:
        text = data.decode(errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _working_folder(path: str, rows: list[list[str]], found: TrainerList) -> str:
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
    rows = [line.strip().split("|") for line in _lines(path, encoding, found)]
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
        item = Segment(audio=audio, speaker=sid, text=row[-1], file=path, line=line)
        if os.path.isfile(audio):
            found.rows.append(item)
        else:
            found.absent.append(item)
            message = f"This file does not exist, and line {line} of {path} names it."
            fix = "Fix the path. A relative one starts at the trainer's working directory."
            found.findings.append(error("missing", audio, message, fix, line))
    return found


def _is_speaker_id(sid: str, n_speakers: int | None) -> bool:
    return bool(re.fullmatch(r"\s*[0-9]{1,9}\s*", sid)) and (
        not n_speakers or int(sid) < n_speakers
    )
