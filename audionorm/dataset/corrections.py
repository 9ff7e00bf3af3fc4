"""Which of the user's corrections hold for a clip. Each belongs to a stretch of audio.

Rows of corrections.jsonl, lines of `drop_list` and rows of lists that name our clips are all
corrections. One holds in full for a clip with the same words. Where the cuts have moved, it holds
as far as that is certain, and the rest waits for the user.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import Segment, Stretch
from audionorm.core.split_names import held_out_first
from audionorm.core.stretches import has_same_words, is_within, overlap_ms, slack_ms

RECUT = "recut"
"""The flag of a clip whose labels wait for the user."""

_LABELS = ("speaker", "text", "language", "labels", "caption", "split", "drop", "cuts")
"""In the order in which they are applied."""


class Correction(Record, frozen=True, kw_only=True):
    """A row that names a clip. Of two rows, the one with the higher `order` wins."""

    order: int
    row: Segment
    changes: dict[str, Any]
    stretch: Stretch = Stretch()
    """It has no `recordings` if the output has never had the clip."""

    is_listed: bool = False
    """Whether it is a row of a list, which may only repeat what we wrote there."""


class Change(NamedTuple):
    """What a correction says about one label of a clip."""

    label: str
    correction: Correction
    is_exact: bool
    """Whether it was typed for the words of this clip, and no others."""

    is_certain: bool = True

    @property
    def value(self) -> Any:
        return self.correction.changes[self.label]


class Corrections:
    """The corrections of a run, by their recordings."""

    def __init__(self, corrections: Iterable[Correction] = ()) -> None:
        self._by_recording = Table(Correction)
        self.any_cuts = False
        for correction in corrections:
            self.any_cuts |= "cuts" in correction.changes
            recordings = correction.stretch.recordings
            self._by_recording.add(recordings[0] if recordings else "", correction)

    def __len__(self) -> int:
        return len(self._by_recording)

    def __iter__(self) -> Iterator[Correction]:
        return iter(self._by_recording)

    def of_recording(self, hashes: Iterable[str]) -> list[Correction]:
        """The corrections of a recording, oldest first."""
        corrections = [row for recording in hashes for row in self._by_recording.get(recording)]
        return sorted(corrections, key=lambda correction: correction.order)

    def touching(
        self, clips: Sequence[Stretch], without: Container[int] = ()
    ) -> dict[int, list[tuple[Correction, bool]]]:
        """For the position of each of one source's clips, the corrections that share audio with
        it, oldest first, and whether each was typed for just its words. `without` holds orders."""
        if not (clips and self._by_recording):
            return {}
        corrections = [
            row for row in self.of_recording(clips[0].recordings) if row.order not in without
        ]
        if not corrections:
            return {}
        timeline = Timeline(clips)
        touching = defaultdict(list)
        for correction in corrections:
            positions, is_exact = timeline.find(correction.stretch)
            for position in positions:
                touching[position].append((correction, is_exact))
        return touching

    def changes(
        self, clips: Sequence[Stretch], without: Container[int] = ()
    ) -> dict[int, list[Change]]:
        """The changes to each of one source's clips, by position."""
        return {
            position: [
                change for label in _LABELS for change in _changes(label, clips[position], touching)
            ]
            for position, touching in self.touching(clips, without).items()
        }


class Timeline:
    """The stretches of one source's clips, in the order of time."""

    def __init__(self, clips: Sequence[Stretch]) -> None:
        self._clips = clips
        self._positions = sorted(range(len(clips)), key=lambda position: clips[position].start_ms)
        self._starts = [clips[position].start_ms for position in self._positions]
        self._longest_ms = max((clip.end_ms - clip.start_ms for clip in clips), default=0)

    def overlapping(self, stretch: Stretch) -> list[int]:
        """The positions of the clips that hold some of a stretch's audio."""
        first = bisect_left(self._starts, stretch.start_ms - self._longest_ms)
        stop = bisect_left(self._starts, stretch.end_ms)
        nearby = self._positions[first:stop]
        return [position for position in nearby if overlap_ms(stretch, self._clips[position])]

    def find(self, stretch: Stretch) -> tuple[list[int], bool]:
        """The clip that has a stretch's words and True, or else all that share its audio.

        So a correction of one clip leaves alone a neighbour that overlaps it.
        """
        clips = self._clips
        sharing = [
            position
            for position in self.overlapping(stretch)
            if overlap_ms(stretch, clips[position]) > slack_ms(stretch, clips[position])
        ]

        def distance(position: int) -> int:
            clip = clips[position]
            return abs(clip.start_ms - stretch.start_ms) + abs(clip.end_ms - stretch.end_ms)

        if exact := [position for position in sharing if has_same_words(stretch, clips[position])]:
            return [min(exact, key=distance)], True
        return sharing, False


def _changes(
    label: str, clip: Stretch, touching: Sequence[tuple[Correction, bool]]
) -> list[Change]:
    """The one change that settles a label of a clip, or the changes that leave it in doubt."""
    standing: list[Change] = []
    for correction, is_exact in touching:
        if label in correction.changes:
            standing = [
                change
                for change in standing
                if not (is_exact or _overrides(correction.stretch, change.correction.stretch, clip))
            ]
            standing.append(Change(label, correction, is_exact))
    if label == "cuts":  # dataset/cuts.py applies those that are for the clip's channels.
        unmade = [
            last for last in standing[-1:] if last.correction.stretch.channels != clip.channels
        ]
        return [change._replace(is_certain=False) for change in unmade if change.value]
    if not standing or (len(standing) == 1 and standing[0].is_exact):
        return standing

    # What was dropped or held out stays so, in any clip that holds some of it.
    if label == "drop":
        return [change for change in standing if change.value][:1]
    if label == "split":
        split = held_out_first(change.value for change in standing)
        if split != "train":
            return [change for change in standing if change.value == split][:1]

    # Every label is true of each part, and so is the lack of a text. A text is not.
    last = standing[-1]
    is_true_of_parts = label != "text" or not last.value
    all_agree = all(change.value == last.value for change in standing)
    stretches = [change.correction.stretch for change in standing]
    if is_true_of_parts and all_agree and is_within(clip, stretches):
        return [last]
    if label == "split":
        return []
    return [change._replace(is_certain=False) for change in standing]


def _overrides(later: Stretch, earlier: Stretch, clip: Stretch) -> bool:
    """Whether a later correction covers all that an earlier one shares with a clip."""
    shared = replace(
        earlier,
        start_ms=max(earlier.start_ms, clip.start_ms),
        end_ms=min(earlier.end_ms, clip.end_ms),
    )
    return is_within(shared, [later])
