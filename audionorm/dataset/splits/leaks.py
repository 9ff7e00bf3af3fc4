"""Find the training clips that hold held-out audio: the same stretch, the same bytes, or a copy."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, LabelledClip, Stretch
from audionorm.core.stretches import for_storage
from audionorm.dataset.plan import Plan
from audionorm.dataset.splits.copies import (
    HOLDOUT,
    Audio,
    Copy,
    find_copies,
    holdout_audio,
    keep_fingerprints,
    unsearchable_holdout,
)
from audionorm.dataset.splits.draft import Draft
from audionorm.dataset.splits.drawing import HELD_OUT
from audionorm.dataset.splits.history import (
    SHARED_TARGET,
    Published,
    StretchIndex,
    is_constant,
)
from audionorm.dataset.splits.recall import DraftClip, Recall
from audionorm.models import ModelRunner
from audionorm.store import ManifestRows

_LEFT_OUT = "It was left out of train."


@dataclass
class Leaks:
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each clip leaves train, by its id."""

    findings: list[Finding] = field(default_factory=list)
    compared: str = ""
    """A hash of the held-out audio, with which the clips that stay in train have been compared."""


class LeakFinder:
    """Compares a run's clips with all that is or was held out. A dry run has no files to compare."""

    def __init__(self, draft: Draft, recall: Recall, plan: Plan, runner: ModelRunner) -> None:
        self._draft, self._recall, self._runner = draft, recall, runner
        self._output = plan.output
        self._holdout = holdout_audio(plan.holdout)
        self._departed = [] if runner.dry_run else self._find_departed()

    def _find_departed(self) -> list[tuple[Audio, Published]]:
        departed = {entry.sha256: entry for entry in self._recall.departed()}
        if not departed:
            return []
        # In the run in which it goes, a clip's file is still where the manifest says.
        paths = {
            row.sha256: row.path for row in ManifestRows(self._output) if row.sha256 in departed
        }
        pairs = [
            (_departed_audio(entry, self._output.path(paths.get(sha256, sha256))), entry)
            for sha256, entry in departed.items()
        ]
        keep_fingerprints((audio for audio, _ in pairs if audio.sha256 in paths), self._runner)
        return pairs

    def recall_copies_of_departed(self) -> None:
        """Give a new clip the split of the audio that it replaces, as after a change of format."""
        if not self._departed:
            return
        entries = {audio.sha256: entry for audio, entry in self._departed}
        new_clips = (drafted for drafted in self._draft.kept if not drafted.earlier)
        originals = [audio for audio, _ in self._departed]
        for copy in self._copies(originals, new_clips, trimmed=False):
            self._recall.succeed(copy.audio.file.name, entries[copy.original.sha256])

    def find_leaks(self, held_out: Mapping[str, str]) -> Leaks:
        """`held_out` gives the split of each kept clip that is not in train, by its id."""
        leaks = Leaks()
        held_out_clips = [
            (drafted, held_out[clip_id])
            for clip_id in sorted(held_out)
            for drafted in self._draft.kept.get(clip_id)
        ]
        originals = []
        if not self._runner.dry_run:
            originals = [
                self._audio(drafted, split)
                for drafted, split in (*held_out_clips, *self._dropped_held_out())
                if not is_constant(drafted.clip)
            ]
            originals += [audio for audio, _ in self._departed]
            originals += self._holdout
            leaks.compared = _digest(originals)
            leaks.findings += unsearchable_holdout(self._holdout, self._runner)

        queries = self._without_overlaps(held_out_clips, held_out, leaks)
        if leaks.compared and leaks.compared == self._recall.summary.compared:
            queries = (drafted for drafted in queries if not drafted.was_in_train)
        for copy in self._copies(originals, queries, trimmed=bool(self._holdout)):
            reason = HOLDOUT if copy.original.split == HOLDOUT else "leakage"
            leaks.reasons[copy.audio.file.name] = reason
            message = f"{copy.audio.name} is {copy.description}."
            leaks.findings.append(warning("leakage", self._output.root, message, _LEFT_OUT))
        leaks.findings.sort(key=lambda finding: (finding.path, finding.message))
        return leaks

    def _dropped_held_out(self) -> Iterator[tuple[DraftClip, str]]:
        """A clip that is dropped or filtered out may come back, so its audio is still held out."""
        for drafted in self._draft.left_out:
            clip = drafted.clip
            split = clip.own_split or clip.split or self._recall.earlier_split(drafted)
            if split and split in HELD_OUT:
                yield drafted, split

    def _without_overlaps(
        self, clips: list[tuple[DraftClip, str]], held_out: Mapping[str, str], leaks: Leaks
    ) -> Iterator[DraftClip]:
        """The training clips. Those with a part of a held-out clip's audio go to `leaks` instead."""
        index, repeats = StretchIndex(), Counter[str]()
        for number, (drafted, split) in enumerate(clips):
            stretch = _with_target(for_storage(drafted.stretch), drafted.clip)
            index.add(Published(stretch=stretch, split=split, number=number))
        for entry in self._recall.remaining_held_out():
            index.add(replace(entry, number=-1))
        for drafted in self._draft.kept:
            clip = drafted.clip
            if clip.id in held_out:
                continue
            if not (overlapping := index.overlapping(_with_target(drafted.stretch, clip))):
                yield drafted
                continue
            entry = max(overlapping, key=lambda entry: entry.number)
            other = clips[entry.number][0].clip.source if entry.number >= 0 else clip.source
            what = f"overlapped clips in {entry.split}"
            if other != clip.source:
                what = f"held the same audio as {other}, which is in {entry.split}"
            leaks.reasons[clip.id] = "leakage"
            repeats[f"of {clip.source} that {what}"] += 1
        for description, clips_left_out in repeats.items():
            message = f"Train had {count(clips_left_out, 'clip')} {description}."
            leaks.findings.append(warning("leakage", self._output.root, message, _LEFT_OUT))

    def _copies(
        self, originals: list[Audio], clips: Iterable[DraftClip], *, trimmed: bool
    ) -> Iterator[Copy]:
        """It goes through all of `clips`, even if there is nothing to compare them with."""
        by_bytes = {audio.sha256: audio for audio in originals}
        queries = Table(Audio)
        for drafted in clips:
            if not originals or is_constant(drafted.clip):
                continue
            audio = self._audio(drafted, "train")
            if audio.sha256 in by_bytes:
                yield Copy(audio, by_bytes[audio.sha256])
            else:
                queries.add(drafted.clip.id, audio)
        yield from find_copies(originals, queries, self._runner, trimmed=trimmed)

    def _audio(self, drafted: DraftClip, split: str) -> Audio:
        clip, stretch = drafted.clip, drafted.stretch
        file = clip.files[0]
        start = f" at {clip.start / clip.rate:.1f} s" if clip.start else ""
        return Audio(
            file=AudioRef(path=self._output.path(file.path), name=clip.id, size=file.size),
            split=split,
            name=clip.source + start,
            sha256=file.sha256,
            recording=stretch.recordings[0],
            recording_ms=drafted.recording_ms,
            start_ms=stretch.start_ms,
            end_ms=stretch.end_ms,
        )


def _with_target(stretch: Stretch, clip: LabelledClip) -> Stretch:
    """A pair also holds the audio of each other pair that has its target."""
    if clip.group.startswith(SHARED_TARGET):
        return replace(stretch, recordings=(*stretch.recordings, clip.group))
    return stretch


def _departed_audio(entry: Published, path: str) -> Audio:
    return Audio(
        file=AudioRef(path=path),
        split=entry.split,
        name="a clip of an earlier run",
        sha256=entry.sha256,
        recording=entry.stretch.recordings[0],
        recording_ms=entry.recording_ms,
        start_ms=entry.stretch.start_ms,
        end_ms=entry.stretch.end_ms,
    )


def _digest(originals: Iterable[Audio]) -> str:
    """It is empty with `holdout`, whose files may change unseen, so that all is compared again."""
    hashes = sorted({audio.sha256 for audio in originals})
    return hashlib.sha256("".join(hashes).encode()).hexdigest()[:32] if all(hashes) else ""
