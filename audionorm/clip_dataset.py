"""A finished output as a dataset that a torch DataLoader can batch. It does not import torch."""

import os
from typing import Any

import numpy as np

from audionorm.audio.probe import probe
from audionorm.dsp.arrays import Samples, as_float
from audionorm.errors import AudionormError, ConfigError, DecodeError
from audionorm.rows import SPLITS, ClipRow
from audionorm.store.manifest import clip_rows
from audionorm.store.output import Output
from audionorm.types import AudioRef


class ClipDataset:
    """An output's clips. Items are `{id, audio, sample_rate, text, speaker}`, with "" for what is absent.

    `audio` is a float32 array of shape (samples,), or a dict of them by role in a paired output.
    """

    def __init__(self, output: str | os.PathLike[str], split: str | None = None) -> None:
        if split not in (None, *SPLITS):
            raise ConfigError(
                f"split is {split!r}, but must be None or one of {', '.join(SPLITS)}."
            )
        self._output = Output(os.fspath(output))
        self._rows = [row for row in clip_rows(self._output) if split in (None, row.split)]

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
        }

    def _read(self, relative: str, row: ClipRow) -> Samples:
        path = self._output.path(relative)
        try:
            with probe(AudioRef(path=path)) as stream:
                block, rate = stream.read(row.num_samples + 1), stream.info.sample_rate
            if block is not None and (block.shape, rate) == ((row.num_samples, 1), row.sample_rate):
                return as_float(np.ravel(block))
            problem = f"it is not {row.num_samples} mono samples at {row.sample_rate} Hz"
        except DecodeError as fault:
            problem = fault.message
        raise AudionormError(
            f"{path} cannot be used: {problem}. Run `audionorm verify` on its folder."
        )
