"""The counts by which a profile judges a set as a whole."""

import os
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from audionorm.core.ids import raw_bytes

SAMPLE_TEXTS = 200


@dataclass(kw_only=True)
class DatasetStats:
    """Counts of the items that the trainer would be given."""

    path: str
    audited: bool = False
    """Someone else's files, which are taken as one split unless lists say otherwise."""

    exported: bool = False
    """Whether the lists lie in the set's own folder, and not in filelists/."""

    splits: Counter[str] = field(default_factory=Counter)
    samples: Counter[str] = field(default_factory=Counter)
    """The clips and the samples of each split."""

    shortest: int | None = None
    not_latin: int = 0
    """The items whose text is mostly in another script."""

    clips_by_speaker: Counter[str | None] = field(default_factory=Counter)
    speaker_ids: Mapping[str, int] = field(default_factory=dict)
    train_speakers: set[str | None] = field(default_factory=set)
    languages: Counter[str | None] = field(default_factory=Counter)
    unlabelled: list[str] = field(default_factory=list)
    """The first few texts that have no language."""

    count_pieces: Callable[[int], int] = lambda _: 1
    pieces: int = 0
    """What the trainer cuts the items into."""

    digest: int = 0
    """A checksum of all that a trainer might cache."""

    needs_text: bool = False
    needed_sizes: range = range(0)
    needed_clip: str = ""
    of_needed_size: int = 0
    """The training items whose size is among `needed_sizes`, and the first of them. See `Limits`."""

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

    @property
    def has_several_speakers(self) -> bool:
        return len(self.speaker_ids) > 1 and any(self.clips_by_speaker)

    @property
    def name(self) -> str:
        """A name for the model that any trainer takes."""
        return re.sub(r"[^A-Za-z0-9_-]+", "_", os.path.basename(self.path)).strip("_-") or "voice"

    @property
    def experiment(self) -> str:
        """A name that changes with the set, so that a trainer reuses nothing from an earlier one."""
        return f"{self.name}_{self.digest:08x}"

    def add(
        self,
        split: str,
        size: int,
        num_samples: int,
        speaker: str | None = None,
        text: str | None = None,
        language: str | None = None,
        path: str = "",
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
        self.languages[language] += 1
        if text and not language and len(self.unlabelled) < SAMPLE_TEXTS:
            self.unlabelled.append(text)
        self.pieces += self.count_pieces(num_samples)
        self.digest = zlib.crc32(
            raw_bytes(f"{path}|{split}|{speaker}|{language}|{text}"), self.digest
        )
        if split == "train":
            self.train_speakers.add(speaker)
        if split == "train" and size in self.needed_sizes:
            self.needed_clip = self.needed_clip or path
            self.of_needed_size += 1

    def totals(self, sample_rate: int) -> dict[str, dict[str, float]]:
        """The clips and the time of each split, as the totals of dataset.json give them."""
        seconds = {split: round(number / sample_rate, 3) for split, number in self.samples.items()}
        return {
            "splits": dict(sorted(self.splits.items())),
            "split_seconds": dict(sorted(seconds.items())),
        }
