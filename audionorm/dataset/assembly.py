"""Make a dataset of the selected clips and their splits, and check it as its trainer would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from audionorm.audio import OutputFormat
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import some
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.core.rows import ClipRow, SourceRow
from audionorm.core.spool import Spool
from audionorm.dataset.input_stats import InputStats
from audionorm.dataset.path_labels import folder_notes
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import Selection
from audionorm.dataset.speakers import assign_speaker_ids
from audionorm.dataset.splits import Splits
from audionorm.store import DroppedClip, first_errors
from audionorm.targets import DatasetStats, Settings, Target, TrainerClip, check_dataset


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A finished set. Iterating it gives the manifest's rows, sorted by id."""

    clips: Table[LabelledClip]
    dropped: Table[LabelledClip]
    sources: Table[SourceRow]
    splits: Splits
    output: OutputFormat
    roles: Sequence[str]
    findings: Spool[Finding]
    input_errors: list[Finding]
    """Those of its findings that only a run can find, and that make it not fit."""

    stats: DatasetStats
    input_stats: InputStats
    totals: dict[str, Any]
    recognized: list[str]
    """The corpora and lists that were read, as the summary gives them."""

    notes: list[str]

    def __iter__(self) -> Iterator[ClipRow]:
        return map(self._row, self.clips)

    def dropped_rows(self) -> Iterator[DroppedClip]:
        for clip in self.dropped:
            yield DroppedClip(self._row(clip), clip.drop_reason or "", clip.can_accept)

    def _row(self, clip: LabelledClip) -> ClipRow:
        paths = sha256s = None
        if self.roles:
            by_role = list(zip(self.roles, clip.files, strict=True))
            paths = {role: file.path for role, file in by_role}
            sha256s = {role: file.sha256 for role, file in by_role}
        return ClipRow(
            id=clip.id,
            path=clip.files[0].path,
            sha256=clip.files[0].sha256,
            sample_rate=clip.rate,
            num_samples=clip.num_samples,
            duration=clip.seconds,
            source=clip.source,
            start_sample=clip.start,
            pad_samples=clip.pad,
            gain_db=clip.gain_db,
            peak_db=clip.peak_db,
            rms_db=clip.rms_db,
            split="" if clip.drop_reason else self.splits.of(clip),
            speaker=clip.speaker,
            text=clip.text,
            flags=clip.flags,
            paths=paths,
            sha256s=sha256s,
            language=clip.language,
            text_source=clip.text_source,
            extra=clip.extra,
            scores=clip.scores,
            channels=self.output.channels,
            sample_format=self.output.sample_format,
            labels=clip.labels,
            caption=clip.caption,
            events=clip.events,
            doubts=clip.doubts,
        )


def assemble(selection: Selection, splits: Splits, plan: Plan, settings: Settings) -> Dataset:
    """Number the speakers, apply the trainer's rules and add up the totals."""
    target = settings.target
    speaker_ids, speaker_findings = assign_speaker_ids(selection, plan, target)
    stats = DatasetStats(
        path=plan.output.root, speaker_ids=speaker_ids, source_samples=selection.source_samples
    )
    input_errors = first_errors(chain(selection.findings, splits.findings))
    findings = selection.findings
    findings += speaker_findings
    trainer_clips = (TrainerClip.from_clip(clip, splits.of(clip)) for clip in selection.clips)
    findings += check_dataset(target, trainer_clips, stats)
    findings += list(_check_whole(selection, splits, stats, target))
    totals = selection.input_stats.totals() | {
        "clips": len(selection.clips),
        "clip_seconds": stats.seconds,
        "clip_bytes": selection.clip_bytes,
        **stats.totals(),
        "speakers": len(selection.speakers),
        "scored": dict(sorted(selection.scores.items())),
    }
    if selection.clips:
        findings += selection.input_stats.findings(stats.path, totals, settings)
    return Dataset(
        clips=selection.clips,
        dropped=selection.dropped,
        sources=selection.sources,
        splits=splits,
        output=settings.recipe.output,
        roles=list(settings.config.pairs),
        findings=findings,
        input_errors=input_errors,
        stats=stats,
        input_stats=selection.input_stats,
        totals=totals,
        recognized=[*selection.recognized, *splits.lines()],
        notes=list(folder_notes(plan, target, stats)),
    )


def _check_whole(
    selection: Selection, splits: Splits, stats: DatasetStats, target: Target
) -> Iterator[Finding]:
    """The findings on a counted set that are no trainer's own."""
    path, official = stats.path, splits.official
    rates = sorted(stats.samples_by_rate())
    if len(rates) > 1:
        message = f"The clips have several rates: {some(rates)} Hz. Most trainers need one."
        fix = "Read each clip's rate from the manifest, or set one sample_rate."
        yield warning("sample_rate", path, message, fix)
    if official and not stats.splits["train"]:
        message = (
            f"All clips are in the input's own {' or '.join(official)} split, and none in train."
        )
        fix = "Add its training part. Or, to train on these clips, set split.official: false."
        if any(finding.code == "leakage" for finding in splits.findings):
            message += " Train's clips were left out, since they repeat held-out audio."
            fix = "Remove the held-out copies, or leave them out with `exclude`."
        yield error("too_few_clips", path, message, fix)
    elif stats.clips and not (stats.splits["train"] or target.lists):
        fix = "Hold less out, with the settings under `split`."
        yield error("too_few_clips", path, "All clips are held out, and none is in train.", fix)
    if selection.clips:
        yield from splits.findings
    elif not any(finding.code == "several_voices" for finding in selection.findings):
        yield selection.input_stats.no_clips(path)
