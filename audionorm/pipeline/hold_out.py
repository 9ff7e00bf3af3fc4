"""The step before publishing: with `holdout`, take the copies of held-out audio out of train."""

from collections.abc import Iterator

from audionorm.core.findings import Finding, warning
from audionorm.core.index import Table
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import AudioRef
from audionorm.dataset import HOLDOUT, Annotations, Audio, Dataset, Plan, finalize, find_copies
from audionorm.models import Answers, Workers
from audionorm.store import Store
from audionorm.targets import Settings


def finalize_without_copies(
    plan: Plan,
    settings: Settings,
    store: Store,
    annotations: Annotations,
    workers: Workers,
    progress: ProgressCallback | None,
) -> Dataset:
    """The splits are drawn first and then kept, or leaving a copy out could make new leaks."""
    draft = finalize(plan, settings, store.result, lambda _, clips: clips, annotations)
    # A trainer that splits by position may train on any clip, once others have gone.
    is_kept = not draft.splits.is_the_trainers

    def all_audio() -> Iterator[Audio]:
        yield from (Audio.of_file(file, HOLDOUT) for file in plan.holdout)
        for clip in draft.clips:
            first, split = clip.files[0], draft.splits.of(clip) if is_kept else "train"
            file = AudioRef(path=plan.output.path(first.path), name=clip.id, size=first.size)
            start = f" at {clip.start / clip.rate:.1f} s" if clip.start else ""
            yield Audio(file, first.sha256, split, clip.source + start)

    reasons, findings = Table(str), list[Finding]()
    answers = Answers(plan.output.private("fingerprints"))
    for copy in find_copies(all_audio, answers, workers, findings, progress):
        reasons.add(copy.audio.file.name, HOLDOUT if copy.original.split == HOLDOUT else "leakage")
        message = f"{copy.audio.name} is {copy.message}."
        findings.append(warning("leakage", plan.output.root, message, "It was left out of train."))
    splits = draft.splits if is_kept else None
    dataset = finalize(plan, settings, store.result, store.place, annotations, reasons, splits)
    dataset.findings += findings
    return dataset
