"""Go through the sources once: keep their clips, and account for every input file."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.findings import Finding, warning
from audionorm.core.index import Table
from audionorm.core.lengths import resampled_length
from audionorm.core.records import LabelledClip, SourceResult
from audionorm.core.rows import SourceRow
from audionorm.core.spool import Spool
from audionorm.dataset.input_stats import InputStats
from audionorm.dataset.plan import Plan
from audionorm.dataset.source_rows import source_findings, source_row, source_rows
from audionorm.dataset.text_report import TextReport
from audionorm.dataset.voices import voice_lines
from audionorm.targets import Settings, advice_for


@dataclass(kw_only=True)
class Selection:
    """The clips that are kept, and what became of the input. It has no splits yet."""

    input_stats: InputStats
    findings: Spool[Finding]

    clips: Table[LabelledClip] = field(default_factory=lambda: Table(LabelledClip))
    dropped: Table[LabelledClip] = field(default_factory=lambda: Table(LabelledClip))
    """The clips that are left out, other than those that the user's `cuts` have replaced."""

    sources: Table[SourceRow] = field(default_factory=lambda: Table(SourceRow))
    speakers: set[str] = field(default_factory=set)
    clip_bytes: int = 0
    scores: Counter[str] = field(default_factory=Counter)
    """How many clips have each score."""

    source_samples: Counter[int] = field(default_factory=Counter)
    """How many of the sources that gave clips have each length."""

    recognized: list[str] = field(default_factory=list)
    """The corpora and lists that were read, as the summary gives them."""


def select(clips: ClipSet, plan: Plan, settings: Settings) -> Selection:
    """Gather the clips that have no `drop_reason`, with the rows and findings of all sources."""
    advice = partial(advice_for, settings.target)
    selection = Selection(
        input_stats=InputStats(settings.recipe.output.sample_rate, advice),
        findings=Spool(plan.metadata.findings),
    )
    texts = TextReport(settings.config.speech)
    for entry in clips:
        _add_findings(selection, entry, plan, settings)
        _add_source(selection, entry, settings)
        _add_clips(selection, entry, settings)
        texts.add(entry.source, entry.clips)
    for file in plan.files.skipped:
        row = source_row(file, "skipped")
        if outcome := plan.metadata.inventory.outcome(file.path):
            row = source_row(file, "skipped", outcome.reason, outcome.message)
        selection.sources.add(row.source, row)
        selection.input_stats.add(row, file.size)

    selection.findings += texts.findings(plan.output.root)
    selection.findings += plan.metadata.inventory.findings()
    selection.findings += clips.findings
    selection.recognized += [*plan.metadata.inventory.lines(), *texts.lines(), *voice_lines(plan)]
    return selection


def _add_findings(selection: Selection, entry: SourceClips, plan: Plan, settings: Settings) -> None:
    source, result, target = entry.source, entry.result, settings.target
    findings = []
    is_typed = any(clip.text_source == "corrected" for clip in entry.clips)
    if plan.metadata.lacks_text(source) and not (is_typed or (result and result.failure)):
        fix = f"{advice_for(target, 'no_text')}."
        findings.append(warning("no_text", source.path, "It has no transcript.", fix))
    findings += entry.findings
    if result:
        findings += source_findings(source, result, entry.clips, settings.rate_of(result))
    for finding in findings:
        if finding.code != "no_text" or not target.loader.takes_whole_folder:
            selection.findings.append(finding)

    has_track = result and entry.clips and "subtitle_track" in result.infos[0].flags
    if has_track and not (source.segments or source.whole.text):
        message = "It has a subtitle track, which was not used."
        fix = "To cut by it, set chunk.mode: cues."
        if source.path not in plan.metadata.inventory:
            selection.findings.append(warning("unused_metadata", source.path, message, fix))


def _add_source(selection: Selection, entry: SourceClips, settings: Settings) -> None:
    source, result = entry.source, entry.result
    rate = settings.rate_of(result or SourceResult())
    for role, row in enumerate(source_rows(source, result, entry.clips, rate)):
        selection.sources.add(row.source, row)
        size = source.files[role].size
        selection.input_stats.add(row, size, source.speaker, rate, timed=role == 0)
    if result and entry.clips:
        info = result.infos[0]
        selection.source_samples[resampled_length(info.num_frames, info.sample_rate, rate)] += 1


def _add_clips(selection: Selection, entry: SourceClips, settings: Settings) -> None:
    source = entry.source
    for clip in entry.clips:
        if clip.drop_reason:
            if "cuts" not in clip.corrected:
                selection.dropped.add(clip.id, clip)
            continue
        selection.clips.add(clip.id, clip)
        if clip.doubts and clip.text is not None:
            selection.input_stats.add_waiting(source.speaker, clip.seconds)
        if clip.scores:
            selection.scores.update(clip.scores.keys())
        if clip.speaker:
            selection.speakers.add(clip.speaker)
        if clip.files:
            selection.clip_bytes += sum([file.size for file in clip.files])
        else:  # A dry run has written none.
            size = settings.recipe.output.wav_size(clip.num_samples)
            selection.clip_bytes += size * len(source.files)
