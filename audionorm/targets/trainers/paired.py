"""Asteroid and other trainers that learn from aligned files, such as noisy and clean speech.

They need roles of equal length, no silent target, and a batch in training and in validation.
"""

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator

from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.core.ids import split_extension
from audionorm.core.records import Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.text_files import read_bytes, read_lines
from audionorm.targets.commands import export_command, flags, lists_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists, Locate, TrainerList
from audionorm.targets.rules import SetRule
from audionorm.targets.shared_rules import more_clips, partial_batch
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.generic import BatchOptions, fills_its_batches
from audionorm.targets.traits import Checked, Links, Loader, NamedClips

_LINKS = "test-mixtures"


def _limits(target: Target) -> Limits:
    size = target.trainer.batch_size or 1
    return Limits(min_train=size, min_val=size)


def _fills_both_batches(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if stats.audited:
        yield from fills_its_batches(target, stats)
        return
    size = target.trainer.batch_size or 1
    train, val = stats.splits["train"], stats.splits["val"]
    if min(train, val) < size:
        message = (
            f"{count(train, 'training row')} and {count(val, 'validation row')} do not give a "
            f"batch of {size} each."
        )
        yield error("too_few_clips", stats.path, message, _batch_advice(target, stats, size))
    if not target.trainer.drop_last:
        yield from partial_batch(stats.path, val, "validation row", target.trainer.batch_size)


def _batch_advice(target: Target, stats: DatasetStats, size: int) -> str:
    rows = stats.splits["train"] + stats.splits["val"]
    if rows >= 2 * size:
        return "Change `split` so that each has a batch."
    more = more_clips(stats, target.config, stats.splits["test"] + 2 * size)
    if rows > 1:
        return f"Use a batch size up to {rows // 2} (trainer.batch_size), or {more}."
    return f"To get more, {more}."


def _header(target: Target) -> list[str]:
    sources = [f"source_{number}_path" for number in range(1, len(target.config.pairs))]
    return ["mixture_ID", "mixture_path", *sources, "length"]


def _test_name(row: ClipRow) -> str:
    """The name of a test mixture. Asteroid's eval.py splits it in two at an underscore."""
    place, _, digest = row.id.replace("_", "-").rpartition("-")
    return f"{place}_{digest}{split_extension(row.path)[1]}"


def _test_mixtures(target: Target, rows: Iterable[ClipRow], stats: DatasetStats) -> NamedClips:
    return ((_test_name(row), row) for row in rows if row.split == "test")


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _write(
    target: Target, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
) -> dict[str, Iterable[str]]:
    """A LibriMix CSV for each split."""

    def lines(split: str) -> Iterator[str]:
        yield _csv_line(_header(target))
        for row in rows:
            if row.split != split:
                continue
            paths = [path for path, _ in row.files()]
            if split == "test":
                link = f"{_LINKS}/{_test_name(row)}"
                paths[0] = link if stats.exported else f"filelists/{link}"
            yield _csv_line([row.id, *(prefix + path for path in paths), row.num_samples])

    return {target.name_of_list(split): lines(split) for split in SPLITS if stats.splits[split]}


def _read(target: Target, path: str, locate: Locate, stats: DatasetStats | None) -> TrainerList:
    """The mixtures of a LibriMix CSV."""
    contents, header = TrainerList(), _header(target)
    lines = read_bytes(path).decode("utf-8-sig", "replace").splitlines()
    for line, row in enumerate(csv.DictReader(lines), 2):
        files = [locate(row.get(column) or "") for column in header[1:-1]]
        if not all(files) or not (row.get("length") or "").isdigit():
            message = f"The row does not have the columns {', '.join(header)}. Asteroid crashes."
            fix = "Save the list with commas between its columns, and with its header."
            contents.add_bad_row(path, line, message, fix)
        elif absent := [file for file in files if not os.path.isfile(file)]:
            message = f"This file does not exist, and line {line} of {path} names it."
            contents.findings.append(error("missing", absent[0], message, "Fix the path.", line))
        else:
            contents.rows.append(Segment(audio=files[0], file=path, line=line))
    return contents


def _read_edited(target: Target, path: str) -> Iterable[Segment | Finding]:
    """Each row names its clip by the id in its first column."""
    header, *rows = csv.reader(read_lines(path, target.config.text.encoding))
    if header != _header(target):
        return [error("bad_row", path, "It does not start with its header.", "Put it back.", 1)]
    return [Segment(audio=row[0], file=path, line=line) for line, row in enumerate(rows, 2) if row]


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    config = target.config
    if target.channels == 2 or config.keeps_rate:  # Asteroid's recipes take mono at a given rate.
        return [] if stats.exported else export_command(target, stats)
    # Asteroid drops the rows that are shorter than its segment, and its flag takes whole seconds.
    seconds = (stats.shortest or 0) / config.output_rate
    intro = "In an Asteroid LibriMix recipe, run:"
    if seconds < 1:
        segment = math.floor(1000 * seconds) / 1000
        intro = (
            f"In an Asteroid LibriMix recipe, set segment to {segment} in local/conf.yml. Then run:"
        )
    values = {
        "train_dir": f"{lists_folder(target, stats)}/train",
        "valid_dir": f"{lists_folder(target, stats)}/val",
        "task": "enh_single",
        "n_src": len(config.pairs) - 1,
        "sample_rate": config.output_rate,
        "segment": int(seconds) or None,
        "batch_size": target.trainer.batch_size or 1,
    }
    return [intro, command("python", "train.py", *flags(values))]


_STARTER = """\
pairs:                   # a folder for each role, the mixture first; files pair by their paths
  noisy: data/noisy
  clean: data/clean
output: data/prepared    # a new or empty folder
sample_rate: 16000
chunk:
  seconds: 4
trainer:
  batch_size: 12
"""

TARGET = Target(
    task="separation",
    checked=Checked("asteroid-team/asteroid", "92c8d83"),
    other_names=("asteroid", "librimix"),
    options=BatchOptions,
    defaults={
        "sample_rate": 16000,
        "chunk.seconds": 4.0,
        "chunk.tail": "shift",
        "chunk.min_seconds": 1.0,
        "split.val": 0.1,
        "trainer.batch_size": 12,
    },
    starter=_STARTER,
    loader=Loader(
        takes_stereo=True,
        takes_any_rate=True,
        names_clash="stem",
        silence_error="A silent target gives a flat loss, with no gradient.",
    ),
    limits=_limits,
    lists=Lists(
        name="{split}/mixture_{split}_mix_single.csv",
        write=_write,
        read=_read,
        read_edited=_read_edited,
    ),
    links=Links(_LINKS, _test_mixtures, has_every_clip=False),
    rules=(SetRule(_fills_both_batches),),
    commands=_commands,
)
