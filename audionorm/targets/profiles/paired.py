"""Asteroid and other trainers that learn from aligned files, such as noisy and clean speech."""

import csv
import io
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.core.ids import split_extension
from audionorm.core.records import Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.text_files import read_bytes, read_lines
from audionorm.targets.profiles.base import Limits, TrainerList
from audionorm.targets.profiles.generic import Generic
from audionorm.targets.profiles.rules import more_clips, partial_batch
from audionorm.targets.profiles.stats import DatasetStats


class Paired(Generic):
    """Roles of equal length, no silent target, and a batch in training and in validation."""

    defaults: ClassVar[Mapping[str, Any]] = {
        "sample_rate": 16000,
        "chunk.seconds": 4.0,
        "chunk.tail": "shift",
        "chunk.min_seconds": 1.0,
        "split.val": 0.1,
        "trainer.batch_size": 12,
    }
    starter = """\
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
    takes_pairs = True
    list_name = "{split}/mixture_{split}_mix_single.csv"
    equal_lengths = False
    silence_error = "A silent target gives a flat loss, with no gradient."

    def limits(self) -> Limits:
        size = self.trainer.batch_size or 1
        return Limits(min_train=size, min_val=size)

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        if stats.audited:
            yield from super().check_set(stats)
            return
        size = self.trainer.batch_size or 1
        train, val = stats.splits["train"], stats.splits["val"]
        if min(train, val) < size:
            fix = "Change `split` so that each has a batch."
            if train + val < 2 * size:
                advice = more_clips(stats, self.config, stats.splits["test"] + 2 * size)
                smaller = f"Use a batch size up to {(train + val) // 2} (trainer.batch_size), or "
                fix = f"{smaller if train + val > 1 else 'To get more, '}{advice}."
            message = (
                f"{count(train, 'training row')} and {count(val, 'validation row')} do not give a "
                f"batch of {size} each."
            )
            yield error("too_few_clips", stats.path, message, fix)
        if not self.trainer.drop_last:
            yield from partial_batch(stats.path, val, "validation row", self.trainer.batch_size)

    def _header(self) -> list[str]:
        targets = [f"source_{number}_path" for number in range(1, len(self.config.pairs))]
        return ["mixture_ID", "mixture_path", *targets, "length"]

    def read_list(
        self, path: str, locate: Callable[[str], str] = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        """The mixtures of a LibriMix CSV."""
        found, header = TrainerList(), self._header()
        lines = read_bytes(path).decode("utf-8-sig", "replace").splitlines()
        for line, row in enumerate(csv.DictReader(lines), 2):
            paths = [locate(row.get(name) or "") for name in header[1:-1]]
            if not all(paths) or not (row.get("length") or "").isdigit():
                message = (
                    f"The row does not have the columns {', '.join(header)}. Asteroid crashes."
                )
                fix = "Save the list with commas between its columns, and with its header."
                found.findings.append(error("bad_row", path, message, fix, line))
            elif absent := [at for at in paths if not os.path.isfile(at)]:
                message = f"This file does not exist, and line {line} of {path} names it."
                found.findings.append(error("missing", absent[0], message, "Fix the path.", line))
            else:
                found.rows.append(Segment(audio=paths[0], file=path, line=line))
        return found

    def own_rows(self, path: str) -> list[Segment | Finding]:
        """Each row names its clip by the id in its first column."""
        header, *rows = csv.reader(read_lines(path, self.config.text.encoding))
        if header != self._header():
            return [error("bad_row", path, "It does not start with its header.", "Put it back.", 1)]
        return [
            Segment(audio=row[0], file=path, line=line) for line, row in enumerate(rows, 2) if row
        ]

    def linked_clips(
        self, rows: Iterable[ClipRow], stats: DatasetStats
    ) -> Iterator[tuple[str, ClipRow]]:
        return ((_test_name(row), row) for row in rows if row.split == "test")

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        """A LibriMix CSV for each split."""

        def cells(split: str) -> Iterator[list[Any]]:
            yield self._header()
            for row in rows:
                if row.split == split:
                    paths = [path for path, _ in row.files()]
                    if split == "test":
                        paths[0] = f"filelists/{_test_name(row)}"
                    yield [row.id, *(prefix + path for path in paths), row.num_samples]

        names = {
            split: self.list_name.format(split=split) for split in SPLITS if stats.splits[split]
        }
        return {name: map(_csv_line, cells(split)) for split, name in names.items()}

    def next_steps(self, stats: DatasetStats) -> list[str]:
        if (
            self.channels == 2 or self.config.keeps_rate
        ):  # Asteroid's recipes take mono at a given rate.
            return super().next_steps(stats)
        lists, config = f"{self.config.path_prefix or stats.path}/filelists", self.config
        # Asteroid drops the rows that are shorter than its segment, and its flag takes whole seconds.
        seconds = (stats.shortest or 0) / config.sample_rate
        intro, segment = "In an Asteroid LibriMix recipe, run:", ["--segment", int(seconds)]
        if seconds < 1:
            shortest = math.floor(1000 * seconds) / 1000
            intro = (
                f"In an Asteroid LibriMix recipe, set segment to {shortest} in local/conf.yml. "
                "Then run:"
            )
            segment = []
        return [
            intro,
            command(
                "python", "train.py", "--train_dir", f"{lists}/train", "--valid_dir", f"{lists}/val",
                "--task", "enh_single", "--n_src", len(config.pairs) - 1,
                "--sample_rate", config.sample_rate, *segment,
                "--batch_size", self.trainer.batch_size or 1,
            ),
        ]  # fmt: skip


def _test_name(row: ClipRow) -> str:
    """The name of a test mixture. Asteroid's eval.py splits it in two at an underscore."""
    place, _, digest = row.id.replace("_", "-").rpartition("-")
    return f"test-mixtures/{place}_{digest}{split_extension(row.path)[1]}"


def _csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()[:-2]
