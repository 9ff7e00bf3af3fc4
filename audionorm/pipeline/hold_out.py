"""The step before publishing: with `holdout`, take the copies of held-out audio out of train."""

from collections.abc import Iterator

from audionorm.core.findings import Finding, warning
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.dataset import HOLDOUT, Audio, Dataset, Plan, finalize, find_copies
from audionorm.models import ClipsOf
from audionorm.pipeline.opening import Run


def finalize_without_copies(plan: Plan, clips_of: ClipsOf, run: Run) -> Dataset:
    """The splits are drawn first and then kept, or leaving a copy out could make new leaks."""
    settings, store = run.settings, run.store
    draft = finalize(plan, settings, store.result, lambda _, clips: clips, clips_of)
    # A trainer that splits by position may train on any clip, once others have gone.
    splits = None if draft.splits.is_the_trainers else draft.splits

    def all_audio() -> Iterator[Audio]:
        for file in plan.holdout:
            yield Audio.of_file(file, HOLDOUT)
        for clip in draft.clips:
            first = clip.files[0]
            file = AudioRef(path=plan.output.path(first.path), name=clip.id, size=first.size)
            start = f" at {clip.start / clip.rate:.1f} s" if clip.start else ""
            split = splits.of(clip) if splits else "train"
            yield Audio(file, first.sha256, split, clip.source + start)

    reasons = Table(str)
    findings: list[Finding] = []
    for copy in find_copies(all_audio, run.models, findings):
        reasons.add(copy.audio.file.name, HOLDOUT if copy.original.split == HOLDOUT else "leakage")
        message = f"{copy.audio.name} is {copy.message}."
        findings.append(warning("leakage", plan.output.root, message, "It was left out of train."))
    run.stop_workers()
    dataset = finalize(plan, settings, store.result, store.place, clips_of, reasons, splits)
    dataset.findings += findings
    return dataset
