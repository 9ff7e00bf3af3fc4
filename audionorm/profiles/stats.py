"""The counts by which a profile judges a set as a whole."""

import unicodedata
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
    samples: Counter[str] = field(default_factory=Counter)
    """The clips and the samples of each split."""

    shortest: int | None = None
    not_latin: int = 0
    """The items whose text is mostly in another script."""

    clips_by_speaker: Counter[str | None] = field(default_factory=Counter)
    speaker_ids: Mapping[str, int] = field(default_factory=dict)
    needs_text: bool = False
    needed_sizes: range = range(0)
    of_needed_size: int = 0
    """The training items whose size is among `needed_sizes`. See `Limits`."""

    unlisted: int = 0
    unlisted_samples: int = 0
    """The clips that the trainer is not given, because they have no text."""

    cleaned: bool = False
    """Whether all texts come from `.cleaned` lists."""

    source_samples: Counter[int] = field(default_factory=Counter)
    """How many sources have each length. Empty in an audit."""

    @property
    def clips(self) -> int:
        return self.splits.total()

    def add(
        self,
        split: str,
        size: int,
        num_samples: int,
        speaker: str | None = None,
        text: str | None = None,
    ) -> None:
        """Count an item whose file has `size` bytes."""
        if self.needs_text and text is None:
            self.unlisted += 1
            self.unlisted_samples += num_samples
            return
        self.splits[split] += 1
        self.samples[split] += num_samples
        self.shortest = min(num_samples, self.shortest or num_samples)
        if text and not text.isascii():
            names = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
            latin = sum(name.startswith(("LATIN", "MODIFIER")) for name in names)
            self.not_latin += 2 * latin < len(names)
        self.clips_by_speaker[speaker] += 1
        if split == "train" and size in self.needed_sizes:
            self.of_needed_size += 1

    def totals(self, sample_rate: int) -> dict[str, dict[str, float]]:
        """The clips and the time of each split, as the totals of dataset.json give them."""
        seconds = {split: round(number / sample_rate, 3) for split, number in self.samples.items()}
        return {
            "splits": dict(sorted(self.splits.items())),
            "split_seconds": dict(sorted(seconds.items())),
        }
