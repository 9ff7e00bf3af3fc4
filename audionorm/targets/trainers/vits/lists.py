"""The format of VITS's lists, and reading one as strictly as VITS does."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from audionorm.core.findings import error
from audionorm.core.records import Segment
from audionorm.core.split_names import split_of_list
from audionorm.core.spool import Spool
from audionorm.targets.lists import Locate, RowFormat, TrainerList, trainer_lines
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.vits.options import VitsOptions

_SHAPES = {2: "path|text", 3: "path|sid|text"}


def n_speakers(options: VitsOptions, stats: DatasetStats) -> int:
    """The value that the trainer's JSON needs for a set. With 0, the lists hold no speakers."""
    given = options.n_speakers or 0
    if not stats.has_several_speakers and given <= 1:
        return 0
    return max(given, max(stats.speaker_ids.values(), default=0) + 1)


def choose_format(target: Target, stats: DatasetStats) -> RowFormat:
    """Our paths are absolute, since VITS takes others from the folder that it runs in."""
    has_ids = n_speakers(target.trainer, stats) > 0
    return RowFormat(
        columns=("path", "speaker", "text") if has_ids else ("path", "text"), absolute=True
    )


def read(target: Target, path: str, locate: Locate, stats: DatasetStats | None) -> TrainerList:
    """The rows that VITS would load, and a finding for each that it would crash on."""
    speakers = n_speakers(target.trainer, stats) if stats else target.trainer.n_speakers
    contents = TrainerList()
    lines = trainer_lines(path, target.config.text.encoding, "VITS", contents.findings)
    rows = Spool(line.strip().split("|") for line in lines)
    widths = Counter(len(row) for row in rows)
    has_ids = widths[3] > widths[2] if speakers in (None, 1) else speakers > 0
    if has_ids and speakers == 1:
        message = "Its rows have speaker ids, and n_speakers is 1. VITS dies on a missing `emb_g`."
        fix = "For one speaker, take the ids out, set n_speakers to 0, and use train.py."
        contents.findings.append(error("trainer_config", path, message, fix))
    if not rows and split_of_list(path) == "val":
        message = "It has no rows. VITS crashes at step 0."
        fix = "Move some rows here from training."
        contents.findings.append(error("too_few_clips", path, message, fix))

    width = 3 if has_ids else 2
    folder = _working_folder(path, rows, contents)
    for line, row in enumerate(rows, 1):
        if len(row) != width or "\0" in row[0]:
            problem = f"has {len(row)} fields, not the {width} of {_SHAPES[width]}"
            message = f"The row {'is blank' if row == [''] else problem}. VITS crashes."
            fix = "Remove blank lines, and any | inside a text."
            contents.add_bad_row(path, line, message, fix)
            continue
        sid = row[1] if has_ids else None
        if sid is not None and not _is_speaker_id(sid, speakers):
            wanted = f"from 0 to {speakers - 1}" if speakers else "from 0 up"
            message = (
                f"The speaker id is {sid[:40]!r}, and must be an integer {wanted}. VITS crashes."
            )
            fix = "Fix the id, or raise n_speakers."
            contents.findings.append(error("speaker_id", path, message, fix, line))
        audio = os.path.abspath(os.path.join(folder, locate(row[0])))
        contents.add_row(Segment(speaker=sid, text=row[-1], file=path, line=line), audio)
    return contents


def _working_folder(path: str, rows: Sequence[list[str]], contents: TrainerList) -> str:
    """The folder that relative paths start at: the working one, or else the list's or its parent."""
    relative = [row[0] for row in rows[:200] if row[0] and not os.path.isabs(row[0])]
    list_folder = os.path.dirname(path)
    for folder in (os.getcwd(), list_folder, os.path.dirname(list_folder)):
        if any(os.path.exists(os.path.join(folder, name)) for name in relative):
            if folder != os.getcwd():
                note = f"The paths in {path} start at {folder}: run the trainer there."
                contents.notes.append(note)
            return folder
    return os.getcwd()


def _is_speaker_id(sid: str, speakers: int | None) -> bool:
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", sid):
        return False
    return not speakers or int(sid) < speakers
