"""With `holdout`, take the copies of held-out audio out of train."""

from collections.abc import Iterator
from dataclasses import replace

from audionorm.core.clip_set import ClipSet
from audionorm.core.findings import Finding, warning
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.dataset.copies import HOLDOUT, Audio, find_copies
from audionorm.dataset.filters import leave_out
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import select
from audionorm.dataset.splits import Splits, split
from audionorm.models import ModelRunner
from audionorm.targets import Settings


def leave_out_copies(
    clips: ClipSet, plan: Plan, settings: Settings, runner: ModelRunner
) -> tuple[ClipSet, Splits | None]:
    """The clips without the copies, and the splits in which those were looked for.

    These splits must be kept, since drawing again could make new leaks. There are none for a
    trainer that splits by position: it may train on any clip, once others have gone.
    """
    draft = select(clips, plan, settings)
    drawn = split(draft, plan, settings)
    splits = None if drawn.is_the_trainers else drawn

    def all_audio() -> Iterator[Audio]:
        for file in plan.holdout:
            yield Audio.of_file(file, HOLDOUT)
        for clip in draft.clips:
            first = clip.files[0]
            file = AudioRef(path=plan.output.path(first.path), name=clip.id, size=first.size)
            start = f" at {clip.start / clip.rate:.1f} s" if clip.start else ""
            yield Audio(
                file, first.sha256, splits.of(clip) if splits else "train", clip.source + start
            )

    reasons = Table(str)
    findings: list[Finding] = []
    for copy in find_copies(all_audio, runner, findings):
        reasons.add(copy.audio.file.name, HOLDOUT if copy.original.split == HOLDOUT else "leakage")
        message = f"{copy.audio.name} is {copy.message}."
        findings.append(warning("leakage", plan.output.root, message, "It was left out of train."))
    return replace(leave_out(clips, reasons), findings=(*clips.findings, *findings)), splits
