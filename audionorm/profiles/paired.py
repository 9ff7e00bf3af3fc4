"""Asteroid and other trainers that learn from aligned files, such as noisy and clean speech."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, ClassVar

from audionorm.phrases import command, count
from audionorm.profiles.batches import more_clips, partial_batch
from audionorm.profiles.facts import Audio, Census, Listing
from audionorm.profiles.generic import Profile
from audionorm.records import SPLITS, Finding, error


class Paired(Profile):
    """Roles of equal length, no silent target, and a batch in training and in validation."""

    defaults: ClassVar[Mapping[str, Any]] = {
        "sample_rate": 16000,
        "chunk.seconds": 4.0,
        "chunk.tail": "shift",
        "chunk.min_seconds": 1.0,
        "split.val": 0.1,
        "trainer.batch_size": 12,
    }

    def split_minimums(self) -> tuple[int, int]:
        """See `Profile`."""
        size = self.config.trainer.batch_size or 1
        return size, size

    def constant(self, audio: Audio) -> Finding:
        """See `Profile`."""
        message = (
            "All its samples are the same. A silent target gives a flat loss, with no gradient."
        )
        return error("silent", audio.path, message, "Leave its pair out.")

    def check_set(self, census: Census) -> Iterator[Finding]:
        """See `Profile`."""
        if census.audited:
            yield from super().check_set(census)
            return
        size = self.config.trainer.batch_size or 1
        train, val = census.splits["train"], census.splits["val"]
        if min(train, val) < size:
            fix = "Change `split` so that each has a batch."
            if train + val < 2 * size:
                advice = more_clips(census, self.config, census.splits["test"] + 2 * size)
                smaller = f"Use a batch size up to {(train + val) // 2} (trainer.batch_size), or "
                fix = f"{smaller if train + val > 1 else 'To get more, '}{advice}."
            message = (
                f"{count(train, 'training row')} and {count(val, 'validation row')} do not give a "
                f"batch of {size} each."
            )
            yield error("too_few_clips", census.path, message, fix)
        yield from partial_batch(census.path, val, "validation row", self.config)

    def lists(self, listing: Listing) -> dict[str, Iterable[str]]:
        """A LibriMix CSV for each split."""
        targets = [f"source_{number}_path" for number in range(1, len(self.config.pairs))]
        header = ["mixture_ID", "mixture_path", *targets, "length"]

        def rows(split: str) -> Iterator[list[Any]]:
            for row in listing.rows:
                if row.split == split:
                    yield [row.id, *(listing.prefix + at for at, _ in row.files()), row.num_samples]

        return {
            f"{split}/mixture_{split}_mix_single.csv": map(_csv_line, chain([header], rows(split)))
            for split in SPLITS
            if listing.census.splits[split]
        }

    def next_steps(self, census: Census) -> list[str]:
        """See `Profile`."""
        lists, config = f"{self.config.path_prefix or census.path}/filelists", self.config
        segment = ["--segment", f"{n / config.sample_rate:g}"] if (n := config.clip_samples) else []
        return [
            "In an Asteroid LibriMix recipe, run:",
            command(
                "python", "train.py", "--train_dir", f"{lists}/train", "--valid_dir", f"{lists}/val",
                "--task", "enh_single", "--n_src", len(config.pairs) - 1,
                "--sample_rate", config.sample_rate, *segment,
                "--batch_size", config.trainer.batch_size or 1,
            ),
        ]  # fmt: skip


def _csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()[:-2]
