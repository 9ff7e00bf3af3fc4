"""The counts by which a set is judged as a whole."""

import os
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from audionorm.core.ids import raw_bytes
from audionorm.core.index import Table
from audionorm.core.languages import language_code
from audionorm.core.texts import TIMED_TEXTS, is_whole_sentence
from audionorm.targets.clips import TrainerClip

SAMPLE_TEXTS = 200


@dataclass(kw_only=True)
class DatasetStats:
    """Counts of the clips that the trainer would be given. `check_dataset` makes them."""

    path: str
    audited: bool = False
    """Whether the set is someone else's. It counts as one split, unless its lists say otherwise."""

    exported: bool = False
    """Whether the lists lie in the set's own folder, and not in filelists/."""

    speaker_ids: Mapping[str, int] = field(default_factory=dict)
    source_samples: Mapping[int, int] = field(default_factory=dict)
    """How many sources have each length. Only `normalize` knows this."""

    splits: Counter[str] = field(default_factory=Counter)
    """The clips of each split."""

    samples: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    """The samples of each split, by rate."""

    lengths: Counter[int] = field(default_factory=Counter)
    """The clips of each length, in tenths of a second."""

    levels: Counter[int] = field(default_factory=Counter)
    clip_at_level: dict[int, str] = field(default_factory=dict)
    """The clips of each level in dB, and the first of them."""

    whole_sentences: int = 0
    shortest: int | None = None
    longest_seconds: float = 0
    of_needed_size: int = 0
    """The training clips whose size is among `Limits.needed_sizes`."""

    reference: TrainerClip | None = None
    """The training clip that a voice is best copied from. See `reference_rank`."""

    tally: Counter[str] = field(default_factory=Counter)
    """The sum of what `Target.tally` gives for each clip."""

    splits_by_text: Table[tuple[str, str]] = field(default_factory=lambda: Table(tuple[str, str]))
    """For a recognizer, the split and the text of each clip, by the text's letters."""

    clips_by_speaker: Counter[str | None] = field(default_factory=Counter)
    train_speakers: set[str | None] = field(default_factory=set)
    classes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The clips of each label, by split."""

    languages: Counter[str | None] = field(default_factory=Counter)
    texts_without_language: list[str] = field(default_factory=list)
    """The first `SAMPLE_TEXTS` of them."""

    texts: Counter[str] = field(default_factory=Counter)
    """How many are `recognized`, `checked` by a model or a person, or only `given`."""

    digest: int = 0
    """A checksum of all that a trainer might cache."""

    untranscribed: int = 0
    untranscribed_samples: Counter[int] = field(default_factory=Counter)
    """The clips that the trainer is not given, because they have no text, and their samples by rate."""

    waiting: Counter[str] = field(default_factory=Counter)
    waiting_samples: Counter[int] = field(default_factory=Counter)
    """Those that it is not given because they are in doubt, by their first doubt, and their samples."""

    @property
    def clips(self) -> int:
        return self.splits.total()

    @property
    def all_clips(self) -> int:
        """With those that are not in the lists."""
        return self.clips + self.untranscribed + self.waiting.total()

    @property
    def seconds(self) -> float:
        """The time of all clips, in the lists or not."""
        return _seconds(self.samples_by_rate())

    @property
    def has_several_speakers(self) -> bool:
        return len(self.speaker_ids) > 1 and any(self.clips_by_speaker)

    @property
    def named_languages(self) -> list[str]:
        """The languages that clips have, the commonest first."""
        return [language for language, _ in self.languages.most_common() if language]

    @property
    def name(self) -> str:
        """A name for the model that any trainer takes."""
        return re.sub(r"[^A-Za-z0-9_-]+", "_", os.path.basename(self.path)).strip("_-") or "voice"

    @property
    def experiment(self) -> str:
        """A name that changes with the set, so that a trainer reuses nothing from an earlier one."""
        return f"{self.name}_{self.digest:08x}"

    def add(self, clip: TrainerClip, needed_sizes: range) -> None:
        """Count a clip that the trainer is given."""
        split, text, length = clip.split, clip.text, clip.num_samples or 0
        self.splits[split] += 1
        self.samples[split][clip.sample_rate] += length
        self.shortest = min(length, self.shortest or length)
        self.longest_seconds = max(self.longest_seconds, length / clip.sample_rate)
        self.clips_by_speaker[clip.speaker] += 1
        self.languages[clip.language and language_code(clip.language)] += 1
        self.lengths[round(10 * length / clip.sample_rate)] += 1
        if clip.rms_db is not None:
            self.levels[round(clip.rms_db)] += 1
            self.clip_at_level.setdefault(round(clip.rms_db), clip.path)
        for label in clip.labels:
            self.classes[label][split] += 1
        if text:
            self.texts[_kind_of_text(clip)] += 1
            if is_whole_sentence(text):
                self.whole_sentences += 1
        if text and not clip.language and len(self.texts_without_language) < SAMPLE_TEXTS:
            self.texts_without_language.append(text)
        labels = f"{clip.path}|{split}|{clip.speaker}|{clip.language}|{text}"
        if TIMED_TEXTS in clip.extra:
            labels += repr(clip.extra[TIMED_TEXTS])
        self.digest = zlib.crc32(raw_bytes(labels), self.digest)
        if split == "train":
            self.train_speakers.add(clip.speaker)
            if clip.size in needed_sizes:
                self.of_needed_size += 1
            if text and (
                not self.reference or reference_rank(clip) > reference_rank(self.reference)
            ):
                self.reference = clip

    def add_unlisted(self, clip: TrainerClip) -> None:
        """Count a clip that waits for its text, or for a review."""
        if clip.text is None:
            self.untranscribed += 1
            self.untranscribed_samples[clip.sample_rate] += clip.num_samples or 0
        else:
            self.waiting[clip.doubts[0]] += 1
            self.waiting_samples[clip.sample_rate] += clip.num_samples or 0

    def samples_by_rate(self) -> Counter[int]:
        """The samples of all clips, in the lists or not."""
        return sum(self.samples.values(), self.untranscribed_samples + self.waiting_samples)

    def totals(self) -> dict[str, Any]:
        """The clips and the time of each split, as the totals of dataset.json give them."""
        return {
            "splits": dict(sorted(self.splits.items())),
            "split_seconds": {
                split: _seconds(self.samples[split]) for split in sorted(self.samples)
            },
            "classes": {label: dict(self.classes[label]) for label in sorted(self.classes)},
            "texts": dict(sorted(self.texts.items())),
            "median_seconds": median_of(self.lengths) / 10,
            "whole_sentences": self.whole_sentences,
            "untranscribed": self.untranscribed,
            "untranscribed_seconds": _seconds(self.untranscribed_samples),
            "waiting": dict(self.waiting.most_common()),
            "waiting_seconds": _seconds(self.waiting_samples),
        }


def reference_rank(clip: TrainerClip) -> tuple[bool, float, float]:
    """Of the clips of 3 to 10 s, the best has the highest score `quality`, or else is nearest 8 s."""
    seconds = clip.seconds or 0
    return 3 <= seconds <= 10, clip.scores.get("quality", 0), -abs(seconds - 8)


def median_of(counts: Counter[int]) -> int:
    """The median of some counted values, or 0 if there are none."""
    seen, total = 0, counts.total()
    for value in sorted(counts):
        seen += counts[value]
        if 2 * seen >= total:
            return value
    return 0


def _seconds(samples_by_rate: Mapping[int, int]) -> float:
    """The time of so many samples at each rate, to a millisecond."""
    return round(sum((samples / rate for rate, samples in samples_by_rate.items()), 0.0), 3)


def _kind_of_text(clip: TrainerClip) -> str:
    if clip.text_source == "recognized":  # The check passes a word that only sounds right.
        return "recognized"
    is_checked = "text_match" in clip.scores or clip.text_source in ("aligned", "corrected")
    return "checked" if is_checked else "given"
