"""Batches of clips of about one length, and the padding that makes each one array."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from audionorm.core.errors import ConfigError

_JITTER = 0.1
"""Lengths are sorted with this much noise, so that each epoch has other batches."""


def collate(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """One batch of items. Arrays become tensors in a program that has imported torch."""
    batch = _by_key(items)
    audio = batch["audio"]
    if isinstance(audio, dict):
        batch["audio"] = {role: _padded(clips) for role, clips in audio.items()}
        audio = next(iter(audio.values()))  # The roles of a pair are of one length.
    else:
        batch["audio"] = _padded(audio)
    batch["lengths"] = _tensor(np.array([len(clip) for clip in audio], np.int64))
    for key in batch.keys() & {"sample_rate", "label"}:
        batch[key] = _tensor(np.array(batch[key], np.int64))
    return batch


def _by_key(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Turn a list of dicts into a dict of lists, at every depth."""
    columns = {}
    for key in items[0]:
        values = [item[key] for item in items]
        columns[key] = _by_key(values) if isinstance(values[0], dict) else values
    return columns


def _padded(clips: Sequence[Any]) -> Any:
    batch = np.zeros((len(clips), max(map(len, clips)), *clips[0].shape[1:]), np.float32)
    for row, clip in zip(batch, clips, strict=True):
        row[: len(clip)] = clip
    return _tensor(batch)


def _tensor(array: Any) -> Any:
    torch = sys.modules.get("torch")
    return torch.from_numpy(array) if torch else array


def _process_group() -> tuple[int, int]:
    """This process's rank and the number of processes: from torch, or else as torchrun sets them."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


class DurationSampler:
    """Lists of indices, each of at most `max_samples` with its padding.

    Every rank gets the same number of batches, since one that ran out would leave the others waiting.
    Each clip is in one batch, unless there are too few clips to give every rank as many.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        max_samples: float,
        *,
        shuffle: bool,
        seed: int,
        rank: int | None,
        world_size: int | None,
    ) -> None:
        group_rank, group_size = _process_group()
        self._rank = group_rank if rank is None else rank
        self._world_size = group_size if world_size is None else world_size
        if not 0 <= self._rank < self._world_size:
            raise ConfigError(
                f"rank is {self._rank}, but must be under world_size, {self._world_size}."
            )
        self._lengths = np.asarray(lengths)
        self._max_samples = max_samples
        self._shuffle = shuffle
        self._seed = seed
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        """Make the batches of an epoch. Call it on every rank, before each epoch."""
        random = np.random.default_rng([self._seed % 2**64, epoch])
        sort_keys = self._lengths.astype(float)
        if self._shuffle:
            sort_keys *= random.uniform(1, 1 + _JITTER, len(sort_keys))
        batches = self._fill_batches(np.argsort(sort_keys, kind="stable").tolist())
        self._even_out(batches)
        if self._shuffle:
            batches = [batches[index] for index in random.permutation(len(batches))]
        self._batches = batches[self._rank :: self._world_size]

    def _fill_batches(self, order: list[int]) -> list[list[int]]:
        """Take clips in an order, and start a new batch whenever one more would not fit."""
        lengths = self._lengths.tolist()
        batches: list[list[int]] = []
        longest = 0
        for index in order:
            longest = max(longest, lengths[index])
            if not batches or longest * (len(batches[-1]) + 1) > self._max_samples:
                batches.append([])
                longest = lengths[index]
            batches[-1].append(index)
        return batches

    def _even_out(self, batches: list[list[int]]) -> None:
        """Add batches until each rank has as many: halve the largest, or else repeat the first."""
        missing = -len(batches) % self._world_size
        for index in range(missing):
            largest = max(batches, key=len)
            if half := len(largest) // 2:
                batches.append(largest[-half:])
                del largest[-half:]
            else:
                batches.append(list(batches[index]))

    def __iter__(self) -> Iterator[list[int]]:
        return map(list, self._batches)

    def __len__(self) -> int:
        return len(self._batches)
