"""Asteroid and other trainers that learn from aligned files, such as noisy and clean speech."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, ClassVar

from audionorm.findings import Finding, error
from audionorm.formatting import command, count
from audionorm.profiles.base import Limits
from audionorm.profiles.generic import Generic
from audionorm.profiles.rules import more_clips, partial_batch
from audionorm.profiles.stats import DatasetStats
from audionorm.rows import SPLITS, ClipRow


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

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        """A LibriMix CSV for each split."""
        targets = [f"source_{number}_path" for number in range(1, len(self.config.pairs))]
        header = ["mixture_ID", "mixture_path", *targets, "length"]

        def cells(split: str) -> Iterator[list[Any]]:
            for row in rows:
                if row.split == split:
                    yield [row.id, *(prefix + at for at, _ in row.files()), row.num_samples]

        return {
            f"{split}/mixture_{split}_mix_single.csv": map(_csv_line, chain([header], cells(split)))
            for split in SPLITS
            if stats.splits[split]
        }

    def next_steps(self, stats: DatasetStats) -> list[str]:
        lists, config = f"{self.config.path_prefix or stats.path}/filelists", self.config
        segment = ["--segment", f"{n / config.sample_rate:g}"] if (n := config.clip_samples) else []
        return [
            "In an Asteroid LibriMix recipe, run:",
            command(
                "python", "train.py", "--train_dir", f"{lists}/train", "--valid_dir", f"{lists}/val",
                "--task", "enh_single", "--n_src", len(config.pairs) - 1,
                "--sample_rate", config.sample_rate, *segment,
                "--batch_size", self.trainer.batch_size or 1,
            ),
        ]  # fmt: skip


def _csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()[:-2]
