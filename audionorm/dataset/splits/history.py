"""history/splits.jsonl: the split that each stretch of audio has been published in.

Its first line is a `Summary`, whose settings show what the user has changed in `split` since. Each
other line is a `Published`. An output has the file once it has held anything out. If it is lost or
damaged, the manifest says what it can.
"""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.batches import batched
from audionorm.core.clip_set import ClipSet
from audionorm.core.config.schema import Config, Split
from audionorm.core.ids import clip_times
from audionorm.core.index import Table
from audionorm.core.record import SMALL_WEIGHT, Record
from audionorm.core.records import Clip, LabelledClip, Stretch
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.stretches import for_storage
from audionorm.dataset.splits.drawing import HELD_OUT
from audionorm.store import SPLIT_HISTORY, DatasetInfo, ManifestRows, Output
from audionorm.targets import TARGETS

ROUNDING_MS = 1
"""Two clips that only meet can seem to overlap by this much, when their rates differ."""

WHOLE_RUN = "run"
SHARED_TARGET = "target:"
"""Starts the group of the pairs that have the same audio in their second role."""


class SplitSettings(Record, frozen=True):
    """The values of `split` by their keys, and the keys that the user gave."""

    values: dict[str, Any]
    given: list[str]

    @classmethod
    def of_config(cls, config: Config) -> "SplitSettings":
        return _settings(config.split, config.origins)

    @classmethod
    def of_last_run(cls, info: DatasetInfo) -> "SplitSettings | None":
        try:
            return _settings(msgspec.convert(info.settings.get("split"), Split), info.asked or {})
        except ValueError:  # dataset.json was edited.
            return None


def _settings(split: Split, given: Mapping[str, object]) -> SplitSettings:
    """A list in `split.assign` counts by its content, since it may be edited or moved."""
    values = msgspec.structs.asdict(split)
    assign = values.pop("assign")
    for name in SPLITS:
        entries = assign.get(name, ())
        values[f"assign.{name}"] = [
            files.sha256_of(entry) if os.path.isfile(entry) else ascii(entry) for entry in entries
        ]
    return SplitSettings(values, [key for key in values if f"split.{key.split('.')[0]}" in given])


class SplitChanges(NamedTuple):
    """What may move in this run."""

    released: frozenset[str] = frozenset()
    """The splits that are drawn again, so that their audio may go to train."""

    opened: frozenset[str] = frozenset()
    """The splits that may take audio from train."""

    assigns_train: bool = False
    """Whether `split.assign` may take held-out audio to train."""


def changed_keys(old: SplitSettings, new: SplitSettings) -> set[str]:
    return {key for key in {*old.given, *new.given} if old.values.get(key) != new.values.get(key)}


def split_changes(old: SplitSettings, new: SplitSettings) -> SplitChanges:
    """A larger share or count only adds to its split. Any other change draws the split again."""
    keys = changed_keys(old, new)
    released, opened = set(), set()
    for split in HELD_OUT:
        if keys & {"by", "seed", "official", f"assign.{split}"}:
            released.add(split)
        elif split in keys and _has_grown(old.values.get(split, 0), new.values[split]):
            opened.add(split)
        elif split in keys:
            released.add(split)
    return SplitChanges(frozenset(released), frozenset(opened | released), "assign.train" in keys)


def _has_grown(old: float, new: float) -> bool:
    are_of_one_kind = (old < 1) == (new < 1)
    return new > old and (are_of_one_kind or not old)


def to_remember(old: SplitSettings, new: SplitSettings) -> SplitSettings:
    """The new settings. A split that an earlier profile asked for keeps its size, to be changed later."""
    keys = changed_keys(old, new)
    kept = {
        split: old.values.get(split, 0)
        for split in HELD_OUT
        if split not in keys and not new.values[split]
    }
    return SplitSettings(new.values | kept, new.given)


class Published(Record, frozen=True, kw_only=True):
    """A stretch of audio and its split."""

    stretch: Stretch
    split: str
    by_trainer: bool = False
    """Whether a trainer that splits its own folder chose the split."""

    is_left_out: bool = False
    """Whether it would be in train, and is left out because it repeats held-out audio."""

    sha256: str = ""
    recording_ms: int = 0
    """For held-out audio, what its copies are found by after it has left the input."""

    number: int = 0
    """Its position in the file that was read. It is not stored."""

    @property
    def weight(self) -> float:
        return SMALL_WEIGHT


_DECODER = msgspec.json.Decoder(Published)


class Summary(Record, frozen=True, kw_only=True):
    settings: dict[str, SplitSettings] = {}
    """Those of each input by its origin, and those of the WHOLE_RUN."""

    most_clips: dict[str, int] = {}
    """The most clips that val and test have ever given a trainer."""

    compared: str = ""
    """A hash of the held-out audio, of which the entries in train are known to be no copies."""


def is_constant(clip: Clip | ClipRow) -> bool:
    """Whether a clip is digital silence, or as flat. Any two such clips are equal by chance."""
    return clip.peak_db - clip.rms_db < 0.01


def stretch_of(clip: LabelledClip) -> Stretch:
    """A clip's audio. Where the samples do not tell it from other audio, its source's name does."""
    if clip.stretch.recordings and not is_constant(clip):
        return clip.stretch
    return _by_name(clip.stretch, clip.source)


def _by_name(stretch: Stretch, source: str) -> Stretch:
    return replace(stretch, recordings=(f"name:{source}",))


class StretchIndex:
    """Finds the entries that hold some of a stretch's audio.

    Add all entries first, and then ask for one recording after another.
    """

    def __init__(self, entries: Iterable[Published] = ()) -> None:
        self._entries = Table(Published)
        self._recordings: tuple[str, ...] = ()
        self._timeline: _Timeline | None = None
        """That of the recording that was last asked for."""
        for entry in entries:
            self.add(entry)

    def add(self, entry: Published) -> None:
        for recording in entry.stretch.recordings:
            self._entries.add(recording, entry)

    def __iter__(self) -> Iterator[Published]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def at_same_time(self, stretch: Stretch) -> list[Published]:
        """The entries of any channel."""
        if stretch.recordings != self._recordings:
            self._recordings = stretch.recordings
            entries = [entry for name in stretch.recordings for entry in self._entries.get(name)]
            self._timeline = _Timeline(entries) if entries else None
        return self._timeline.during(stretch) if self._timeline else []

    def overlapping(self, stretch: Stretch) -> list[Published]:
        """The entries that also share a channel."""
        return sharing_a_channel(self.at_same_time(stretch), stretch)


class _Timeline:
    """A recording's entries in time order, their starts, and the latest end up to each."""

    def __init__(self, entries: list[Published]) -> None:
        self._entries = sorted(entries, key=attrgetter("stretch.start_ms"))
        self._starts = [entry.stretch.start_ms for entry in self._entries]
        self._latest_ends = list(accumulate([entry.stretch.end_ms for entry in self._entries], max))

    def during(self, stretch: Stretch) -> list[Published]:
        start_ms, end_ms = stretch.start_ms + ROUNDING_MS, stretch.end_ms - ROUNDING_MS
        first, stop = bisect_right(self._latest_ends, start_ms), bisect_left(self._starts, end_ms)
        return [entry for entry in self._entries[first:stop] if entry.stretch.end_ms > start_ms]


def sharing_a_channel(entries: list[Published], stretch: Stretch) -> list[Published]:
    channels = set(stretch.channels)
    return [entry for entry in entries if not channels.isdisjoint(entry.stretch.channels)]


def is_same_span(one: Stretch, other: Stretch) -> bool:
    difference_ms = max(abs(one.start_ms - other.start_ms), abs(one.end_ms - other.end_ms))
    return difference_ms <= ROUNDING_MS and one.channels == other.channels


def has_held_out(output: Output) -> bool:
    """Whether an output may have published clips in val or test."""
    if os.path.exists(output.path(SPLIT_HISTORY)):
        return True
    info = output.info()
    if info is None or output.unfinished() or info.totals.get("untranscribed"):
        return any(row.split != "train" for row in ManifestRows(output))
    return any(split in HELD_OUT for split in info.totals.get("splits", HELD_OUT))


def read_split_history(output: Output, clips: ClipSet) -> tuple[Summary, StretchIndex]:
    """What an output remembers. `clips` are this run's, which show the audio of a manifest's rows."""
    if not has_held_out(output):
        return Summary(), _numbered([])
    with suppress(FileNotFoundError, ValueError), open(output.path(SPLIT_HISTORY), "rb") as file:
        summary = msgspec.json.decode(file.readline(), type=Summary)
        return summary, _numbered(map(_DECODER.decode, file))
    entries = chain(_undamaged_entries(output), _entries_of_manifest(output, clips))
    return _summary_of_manifest(output), _numbered(entries)


def _undamaged_entries(output: Output) -> Iterator[Published]:
    with suppress(FileNotFoundError), open(output.path(SPLIT_HISTORY), "rb") as file:
        for line in file:
            with suppress(ValueError):
                yield _DECODER.decode(line)


def _numbered(entries: Iterable[Published]) -> StretchIndex:
    known = (entry for entry in entries if entry.split in SPLITS)
    return StretchIndex(replace(entry, number=number) for number, entry in enumerate(known))


def _summary_of_manifest(output: Output) -> Summary:
    info = output.info()
    settings = SplitSettings.of_last_run(info) if info else None
    target = TARGETS.get(info.profile or "") if info else None
    most_clips = dict.fromkeys(HELD_OUT, 0)
    for row in ManifestRows(output):
        if row.split in HELD_OUT and (target is None or target.is_listed(row)):
            most_clips[row.split] += 1
    return Summary(settings={WHOLE_RUN: settings} if settings else {}, most_clips=most_clips)


def _entries_of_manifest(output: Output, clips: ClipSet) -> Iterator[Published]:
    """A row's audio is that of a clip with the same bytes, or else of the source with its name."""
    info = output.info()
    target = TARGETS.get(info.profile or "") if info else None
    by_trainer = target is not None and target.splits_itself is not None
    by_bytes, by_source = Table(Stretch), Table(Stretch)
    for clip in chain.from_iterable(entry.clips for entry in clips):
        if clip.files and not is_constant(clip):
            by_source.add(clip.source, for_storage(clip.stretch))
            by_bytes.add(clip.files[0].sha256, for_storage(clip.stretch))
    for row in ManifestRows(output):
        with suppress(ValueError):  # The id is not one of ours.
            stretch = _stretch_of_row(row, by_bytes.get(row.sha256), by_source.get(row.source, 1))
            sha256 = row.sha256 if row.split in HELD_OUT else ""
            yield Published(stretch=stretch, split=row.split, by_trainer=by_trainer, sha256=sha256)


def _stretch_of_row(row: ClipRow, equal: list[Stretch], namesakes: list[Stretch]) -> Stretch:
    start_ms, end_ms = clip_times(row.id)
    for stretch in equal:
        if (stretch.start_ms, stretch.end_ms) == (start_ms, end_ms):
            return stretch
    stretch = namesakes[0] if namesakes else Stretch(channels=(0,))
    if is_constant(row) or not namesakes:
        stretch = _by_name(stretch, row.source)
    channel = row.extra.get("channel")
    channels = (channel,) if isinstance(channel, int) else stretch.channels
    return replace(stretch, channels=channels, start_ms=start_ms, end_ms=end_ms)


def encode_history(summary: Summary, entries: Iterable[Published]) -> Iterator[bytes]:
    """The content of the file, in chunks."""
    encoder = msgspec.json.Encoder(order="deterministic")
    yield encoder.encode_lines([summary])
    yield from map(encoder.encode_lines, batched(entries, 500))
