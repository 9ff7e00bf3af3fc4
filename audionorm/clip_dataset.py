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


class ClipDataset:
    """An output's clips. Items are `{id, audio, sample_rate, text, speaker}`, with "" for what is absent.

    `audio` is a float32 array of shape (samples,), or (samples, 2) if stereo. A paired output
    has a dict of them by role.
    Items also have `language`, `text_source`, `extra` and `scores`, each if the output has any to tell.
    """

    collate = staticmethod(collate)

    def __init__(self, output: str | os.PathLike[str], split: str | None = None) -> None:
        if split not in (None, *SPLITS):
            raise ConfigError(
                f"split is {split!r}, but must be None or one of {', '.join(SPLITS)}."
            )
        self._output = Output(os.fspath(output))
        rows = list(clip_rows(self._output))
        self._rows = [row for row in rows if split in (None, row.split)]
        if split and not self._rows:
            present = ", ".join(name for name in SPLITS if any(row.split == name for row in rows))
            raise ConfigError(
                f"{self._output.root} has no {split} split, only {present or 'an empty manifest'}. "
                "Make one with the settings under `split`, and run normalize again."
            )
        self._labels, self._extra = labels_in_use(rows), ExtraColumns(rows)
        self._scores = sorted({name for row in rows for name in row.scores})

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
        limit = max_seconds * longest.sample_rate + 1e-6 if longest else 0
        rate = longest.sample_rate if longest else 1  # Clips may have rates of their own.
        return DurationSampler(
            [row.num_samples * rate // row.sample_rate for row in self._rows],
            limit,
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
        return {
            "id": row.id,
            "audio": roles or self._read(row.path, row),
            "sample_rate": row.sample_rate,
            "text": row.text or "",
            "speaker": row.speaker or "",
            **{name: row[name] or "" for name in self._labels},
            **({"extra": self._extra.of(row)} if self._extra else {}),
            **(
                {"scores": {at: row.scores.get(at, math.nan) for at in self._scores}}
                if self._scores
                else {}
            ),
        }

    def _read(self, relative: str, row: ClipRow) -> Samples:
        path = self._output.path(relative)
        try:
            with probe(AudioRef(path=path)) as stream:
                block, rate = stream.read(row.num_samples + 1), stream.info.sample_rate
            if block is not None and (block.shape, rate) == (
                (row.num_samples, row.channels),
                row.sample_rate,
            ):
                return np.ascontiguousarray(as_float(block if row.channels > 1 else block[:, 0]))
            problem = (
                f"it is not {row.num_samples} by {row.channels} samples at {row.sample_rate} Hz"
            )
        except DecodeError as fault:
            problem = fault.message
        raise AudionormError(
            f"{path} cannot be used: {problem}. Run `audionorm verify` on its folder."
        )
