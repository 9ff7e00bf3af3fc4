"""What an output's history says about the clips of a run, and the history that the run leaves."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet
from audionorm.core.record import Record
from audionorm.core.records import LabelledClip, Stretch
from audionorm.core.split_names import held_out_first
from audionorm.dataset.plan import Plan
from audionorm.dataset.splits.drawing import HELD_OUT
from audionorm.dataset.splits.history import (
    WHOLE_RUN,
    Published,
    SplitChanges,
    SplitSettings,
    Summary,
    changed_keys,
    is_same_span,
    read_split_history,
    sharing_a_channel,
    split_changes,
    stretch_of,
    to_remember,
)
from audionorm.targets import Settings


class DraftClip(Record, frozen=True):
    """A clip, and the entries of the history that matter for it."""

    clip: LabelledClip
    recording_ms: int
    """The length of its source."""

    earlier: list[Published]
    """The entries of its span, or else of the audio in it, or else of its other channels."""

    was_in_train: bool
    """Whether all of those are of just its span, and were published in train."""

    @property
    def stretch(self) -> Stretch:
        return stretch_of(self.clip)


class Recall:
    """The earlier split of each clip's audio. Call `look_up` for every clip, kept or not, first."""

    def __init__(self, clips: ClipSet, plan: Plan, settings: Settings) -> None:
        self.summary, self._history = read_split_history(plan.output, clips)
        self._splits_itself = settings.target.splits_itself is not None
        self._takes_folder = settings.target.trains_on_its_folder
        self._held_out = [entry for entry in self._history if entry.split in HELD_OUT]
        self._absent = set(map(_recording_and_channels, self._held_out))
        """The held-out recordings, with their channels, that no clip of this run is from."""
        self._outdated = bytearray(len(self._history))
        """For each entry, whether a clip of this run has taken its place."""
        self._successors: dict[str, Published] = {}
        """For a clip that is a copy of held-out audio that has left the input, that audio."""
        self.moved = Counter[tuple[str, str]]()
        """How many clips have gone from one split to another."""

        self._settings: dict[str, SplitSettings] = {}
        self.changes: list[SplitChanges] = []
        """By the position of the input."""
        self._compare_settings(WHOLE_RUN, settings, has_own=False)
        for position, root in enumerate(plan.roots):
            of_input = settings.of_input(position)
            has_own = of_input.config.split != settings.config.split
            self.changes.append(self._compare_settings(root.origin, of_input, has_own=has_own))

    def _compare_settings(self, origin: str, settings: Settings, *, has_own: bool) -> SplitChanges:
        """An input that is new has had the settings of the whole run, unless it has its own."""
        new, known = SplitSettings.of_config(settings.config), self.summary.settings
        old = known.get(origin, new if has_own else known.get(WHOLE_RUN, new))
        if self._takes_folder and "official" not in changed_keys(old, new):
            new = old  # Such a profile refuses `split`, so taking it away is no wish to change it.
        self._settings[origin] = to_remember(old, new)
        return split_changes(old, new)

    def open_splits(self, inputs: Iterable[int], min_val: int) -> set[str]:
        """The splits that may take audio from train: those that changed, or were never filled."""
        opened = {split for position in inputs for split in self.changes[position].opened}
        for split, least in (("val", max(1, min_val)), ("test", 1)):
            if self.summary.most_clips.get(split, 0) < least:
                opened.add(split)
        return opened

    def look_up(self, clip: LabelledClip, recording_ms: int) -> DraftClip:
        """A clip with its history. The entries that a kept clip replaces are marked as outdated."""
        if not self._history:
            return DraftClip(clip, recording_ms, [], was_in_train=False)
        stretch = stretch_of(clip)
        for recording in stretch.recordings:
            self._absent.discard((recording, stretch.channels))
        at_same_time = self._history.at_same_time(stretch)
        overlapping, exact = sharing_a_channel(at_same_time, stretch), []
        for entry in overlapping:
            is_exact = is_same_span(entry.stretch, stretch)
            if is_exact:
                exact.append(entry)
            is_replaced = is_exact or entry.split == "train" or not self._binds(entry, clip)
            if is_replaced and not clip.drop_reason:
                self._outdated[entry.number] = True
        was_in_train = bool(exact) and all(
            entry.split == "train" and not entry.is_left_out for entry in exact
        )
        return DraftClip(clip, recording_ms, exact or overlapping or at_same_time, was_in_train)

    def departed(self) -> list[Published]:
        """The held-out audio whose recordings, or channels of them, give no clips any more."""
        entries = {
            entry.sha256: entry
            for entry in self._held_out
            if entry.sha256 and not self._is_redrawn_by_trainer(entry)
        }
        return [
            entry for entry in entries.values() if _recording_and_channels(entry) in self._absent
        ]

    def succeed(self, clip_id: str, entry: Published) -> None:
        """Record that a new clip is a copy of departed audio."""
        self._successors[clip_id] = entry

    def _entries_of(self, drafted: DraftClip) -> list[Published]:
        successor = self._successors.get(drafted.clip.id)
        return [successor] if successor else drafted.earlier

    def earlier_split(self, drafted: DraftClip) -> str | None:
        """The split that a clip is to stay in. If any of its audio was held out, that decides."""
        if drafted.was_in_train:
            return "train"
        entries = self._entries_of(drafted)
        return held_out_first(entry.split for entry in entries if self._binds(entry, drafted.clip))

    def _binds(self, entry: Published, clip: LabelledClip) -> bool:
        if entry.split == "train":
            return True
        changes = self.changes[clip.input]
        if clip.own_split == "train" or (clip.split == "train" and changes.assigns_train):
            return False
        return entry.split not in changes.released and not self._is_redrawn_by_trainer(entry)

    def _is_redrawn_by_trainer(self, entry: Published) -> bool:
        return entry.by_trainer and self._splits_itself

    def count_move(self, drafted: DraftClip, split: str) -> None:
        """Count a clip if any of its audio was in another split. A copy that was left out was in none."""
        earlier = {entry.split for entry in self._entries_of(drafted) if not entry.is_left_out}
        earlier.discard(split)
        if earlier and (other := held_out_first(earlier)):
            self.moved[other, split] += 1

    def remaining_entries(self) -> Iterator[Published]:
        """The entries that still hold, and that no clip of this run has replaced."""
        for entry in self._history:
            if not self._outdated[entry.number]:
                yield replace(entry, number=0)

    def remaining_held_out(self) -> Iterator[Published]:
        for entry in self._held_out:
            if not (self._outdated[entry.number] or self._is_redrawn_by_trainer(entry)):
                yield entry

    def new_summary(self, clips_by_split: Counter[str], compared: str) -> Summary:
        """A split that the user has taken clips from counts as filled only by what it has now."""
        emptied = {old for old, _ in self.moved}.union(
            *(changes.released for changes in self.changes)
        )
        most_clips = {}
        for split in HELD_OUT:
            earlier = 0 if split in emptied else self.summary.most_clips.get(split, 0)
            most_clips[split] = max(clips_by_split[split], earlier)
        return Summary(settings=self._settings, most_clips=most_clips, compared=compared)


def _recording_and_channels(entry: Published) -> tuple[str, tuple[int, ...]]:
    return entry.stretch.recordings[0], entry.stretch.channels
