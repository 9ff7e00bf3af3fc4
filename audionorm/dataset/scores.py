"""Give the clips the scores of `scores.file`."""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count
from audionorm.core.records import LabelledClip
from audionorm.dataset.plan import Plan
from audionorm.targets import Settings

_SCORE_AGAIN = (
    "A clip's id changes with its samples. Run without the conditions on these scores, and score "
    "the clips of manifest.jsonl."
)


def add_scores(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """A score holds only for the very samples that it was measured on, which an id stands for."""
    path, rows = settings.config.scores.file, plan.scores.rows
    if path is None:
        return clips

    def scored(clip: LabelledClip) -> LabelledClip:
        scores = {name: score for row in rows.get(clip.id) for name, score in row.scores.items()}
        return replace(clip, scores=clip.scores | scores)

    def scored_source(entry: SourceClips) -> SourceClips:
        return replace(entry, clips=list(map(scored, entry.clips)))

    findings = (*clips.findings, *_unscored(path, clips, plan))
    return dataclasses.replace(clips.map(scored_source), findings=findings)


def _unscored(path: str, clips: ClipSet, plan: Plan) -> Iterator[Finding]:
    total = unscored = 0
    for entry in clips:
        written = [clip for clip in entry.clips if clip.files and not clip.drop_reason]
        total += len(written)
        unscored += sum(clip.id not in plan.scores.rows for clip in written)
    if unscored:
        report = error if unscored == total else warning
        message = f"It has no row for {unscored:,} of the {count(total, 'clip')}."
        yield report("missing", path, message, _SCORE_AGAIN)
