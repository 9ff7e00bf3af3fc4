"""The counts by which a profile judges a set as a whole."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(kw_only=True)
class DatasetStats:
    """Counts of the items that the trainer would be given."""

    path: str
    audited: bool = False
    """Someone else's files, which are taken as one split unless lists say otherwise."""

    splits: Counter[str] = field(default_factory=Counter)
    clips_by_speaker: Counter[str | None] = field(default_factory=Counter)
    speaker_ids: Mapping[str, int] = field(default_factory=dict)
    needed_sizes: range = range(0)
    of_needed_size: int = 0
    """The training items whose size is among `needed_sizes`. See `Limits`."""

    unlisted: int = 0
    """The clips that the trainer is not given, because they have no text."""

    cleaned: bool = False
    """Whether all texts come from `.cleaned` lists."""

    source_samples: Counter[int] = field(default_factory=Counter)
    """How many sources have each length. Empty in an audit."""

    @property
    def clips(self) -> int:
        return self.splits.total()

    def add(
        self, split: str, size: int, speaker: str | None = None, *, listed: bool = True
    ) -> None:
        """Count an item whose file has `size` bytes."""
        if not listed:
            self.unlisted += 1
            return
        self.splits[split] += 1
        self.clips_by_speaker[speaker] += 1
        if split == "train" and size in self.needed_sizes:
            self.of_needed_size += 1
