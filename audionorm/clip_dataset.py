"""A finished output as a dataset that a torch DataLoader can batch. It does not import torch."""

import math
import os
from typing import Any

import numpy as np

from audionorm.audio import Samples, as_float, probe
from audionorm.core.errors import AudionormError, ConfigError, DecodeError
from audionorm.core.records import AudioRef
from audionorm.core.rows import SPLITS, ClipRow, labels_in_use
from audionorm.store import DurationSampler, ExtraColumns, Output, clip_rows, collate

_FLOAT_SLACK = 1e-6
"""Lets a clip of exactly `max_seconds` fit, however the product with its rate is rounded."""


class ClipDataset:
    """The clips of an output, or of one of its splits.

    An item is a dict of `id`, `audio`, `sample_rate`, `text` and `speaker`, with "" for what is
    absent. It also has `language`, `text_source`, `caption`, `events`, `extra` and `scores`, if the
    output has those.

    If the output has classes, `classes` holds those of all splits, sorted. An item then has
    `labels`, and their positions in `classes` as `label_ids`. If every clip has one label, its id
    is also `label`.

    `audio` is a float32 array of shape (samples,), or (samples, 2) if stereo. In a paired output,
    it is a dict of such arrays by role.
    """

    collate = staticmethod(collate)

    def __init__(self, output: str | os.PathLike[str], split: str | None = None) -> None:
        if split not in (None, *SPLITS):
            raise ConfigError(
                f"split is {split!r}, but must be None or one of {', '.join(SPLITS)}."
            )
        self._output = Output(os.fspath(output))
        rows = [row for row in clip_rows(self._output) if not row.doubts]
        self._rows = [row for row in rows if split in (None, row.split)]
        if split and not self._rows:
            present = ", ".join(name for name in SPLITS if any(row.split == name for row in rows))
            raise ConfigError(
                f"{self._output.root} has no {split} split, only {present or 'an empty manifest'}. "
                "Make one with the settings under `split`, and run normalize again."
            )
        self._label_names = labels_in_use(rows)
        self.classes = sorted({label for row in rows for label in row.labels})
        self._class_ids = {label: index for index, label in enumerate(self.classes)}
        self._has_one_label_each = all(len(row.labels) == 1 for row in rows)
        self._has_captions = any(row.caption for row in rows)
        self._has_events = any(row.events for row in rows)
        self._extra = ExtraColumns(rows)
        self._score_names = sorted({name for row in rows for name in row.scores})

    @property
    def lengths(self) -> list[int]:
        """The samples of each item. No audio is read."""
        return [row.num_samples for row in self._rows]

    def batch_sampler(
        self,
        max_seconds: float,
        *,
        shuffle: bool = True,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> DurationSampler:
        """Batches of at most `max_seconds` with their padding, for a DataLoader's `batch_sampler`."""
        longest = max(self._rows, key=lambda row: row.duration, default=None)
        if longest and not longest.duration <= max_seconds:
            raise ConfigError(
                f"max_seconds is {max_seconds}, and the clip {longest.id} lasts {longest.duration:.2f} s. "
                "Raise it, or make shorter clips with chunk.max_seconds."
            )
        # Clips may have rates of their own, so all lengths are counted at the longest one's.
        rate = longest.sample_rate if longest else 1
        return DurationSampler(
            [row.num_samples * rate // row.sample_rate for row in self._rows],
            max_seconds * rate + _FLOAT_SLACK,
            shuffle=shuffle,
            seed=seed,
            rank=rank,
            world_size=world_size,
        )

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row = self._rows[index]
        roles = {role: self._read(path, row) for role, path in (row.paths or {}).items()}
        item: dict[str, Any] = {
            "id": row.id,
            "audio": roles or self._read(row.path, row),
            "sample_rate": row.sample_rate,
            "text": row.text or "",
            "speaker": row.speaker or "",
        }
        for name in self._label_names:
            item[name] = row[name] or ""
        if self.classes:
            item["labels"] = list(row.labels)
            item["label_ids"] = [self._class_ids[label] for label in row.labels]
        if self._has_one_label_each:
            item["label"] = item["label_ids"][0]
        if self._has_captions:
            item["caption"] = row.caption or ""
        if self._has_events:
            item["events"] = [dict(event) for event in row.events]
        if self._extra:
            item["extra"] = self._extra.of(row)
        if self._score_names:
            item["scores"] = {name: row.scores.get(name, math.nan) for name in self._score_names}
        return item

    def _read(self, relative_path: str, row: ClipRow) -> Samples:
        """The samples of one of a row's files. Raises AudionormError unless they fit the row."""
        path = self._output.path(relative_path)
        try:
            with probe(AudioRef(path=path)) as stream:
                block = stream.read(row.num_samples + 1)  # One more shows a file that is too long.
        except DecodeError as error:
            raise _unusable(path, error.message) from None
        shape = (row.num_samples, row.channels)
        if block is None or block.shape != shape or stream.info.sample_rate != row.sample_rate:
            expected = f"{row.num_samples} by {row.channels} samples at {row.sample_rate} Hz"
            raise _unusable(path, f"it is not {expected}")
        return np.ascontiguousarray(as_float(block if row.channels > 1 else block[:, 0]))


def _unusable(path: str, problem: str) -> AudionormError:
    return AudionormError(
        f"{path} cannot be used: {problem}. Run `audionorm verify` on its folder."
    )
