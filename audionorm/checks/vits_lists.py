"""Read a list as strictly as VITS does."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator

from audionorm.checks.entries import Collection, Entry
from audionorm.config.schema import Config
from audionorm.errors import ConfigError
from audionorm.profiles.facts import Line
from audionorm.records import Finding, error
from audionorm.text.encoding import read_bytes, read_text

_SHAPES = {2: "path|text", 3: "path|sid|text"}


def split_named(path: str) -> str:
    """The split that a list's name suggests."""
    words = re.split(r"[^a-z]+", os.path.basename(path).lower())
    if {"val", "valid", "validation", "dev", "eval"} & set(words):
        return "val"
    return "test" if "test" in words and "train" not in words else "train"


def _lines(path: str, config: Config, found: Collection) -> list[str]:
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
        text = read_text(path, config.text.encoding)
    except ConfigError:
        text = data.decode(errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _working_folder(path: str, rows: list[list[str]], found: Collection) -> str:
    """Relative paths start where the trainer runs: here, or else at the list's folder or above."""
    relative = [row[0] for row in rows[:200] if row[0] and not os.path.isabs(row[0])]
    here = os.path.dirname(path)
    for folder in (os.getcwd(), here, os.path.dirname(here)):
        if any(os.path.exists(os.path.join(folder, name)) for name in relative):
            if folder != os.getcwd():
                found.notes.append(f"The paths in {path} start at {folder}: run the trainer there.")
            return folder
    return os.getcwd()


def _speaker_fault(path: str, number: int, sid: str, config: Config) -> Iterator[Finding]:
    known = config.trainer.n_speakers
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", sid) or (known and int(sid) >= known):
        wanted = f"an integer from 0 to {known - 1}" if known else "an integer from 0 up"
        message = f"The speaker id is {sid[:40]!r}, and must be {wanted}. VITS crashes."
        yield error("speaker_id", path, message, "Mend the id, or raise n_speakers.", number)


def collect_vits_list(
    path: str, config: Config, found: Collection, locate: Callable[[str], str] = str
) -> None:
    """Add a list's rows to `found`. `locate` maps the trainer's paths to this machine's."""
    rows = [line.strip().split("|") for line in _lines(path, config, found)]
    widths = Counter(len(row) for row in rows)
    width = 3 if widths[3] > widths[2] else 2
    if config.trainer.n_speakers is not None:
        width = 3 if config.trainer.n_speakers else 2
    split, folder = split_named(path), _working_folder(path, rows, found)
    cleaned = config.text.cleaned or path.endswith(".cleaned")
    if not rows and split == "val":
        message = "It has no rows. VITS crashes at step 0."
        found.findings.append(
            error("too_few_clips", path, message, "Move some rows here from training.")
        )
    for number, row in enumerate(rows, 1):
        if len(row) != width or "\0" in row[0]:
            problem = (
                "is blank"
                if row == [""]
                else f"has {len(row)} fields, not the {width} of {_SHAPES[width]}"
            )
            fix = "Remove blank lines, and any | inside a text."
            found.findings.append(
                error("bad_row", path, f"The row {problem}. VITS crashes.", fix, number)
            )
            continue
        if width == 3:
            found.findings += _speaker_fault(path, number, row[1], config)
        audio = os.path.abspath(os.path.join(folder, locate(row[0])))
        if os.path.isfile(audio):
            line = Line(path, number, row[-1], cleaned)
            found.entries.append(
                Entry(
                    audio,
                    os.path.getsize(audio),
                    audio,
                    split,
                    row[1] if width == 3 else None,
                    line,
                )
            )
        else:
            message = f"It does not exist. The line is that of {path}."
            fix = "Mend the path. A relative one starts at the trainer's working directory."
            found.findings.append(error("missing", audio, message, fix, number))
