"""Make a dataset of the sources' results: select the clips, then split, count and check them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from audionorm.audio import OutputFormat
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import some
from audionorm.core.ids import stem
from audionorm.core.index import Table
from audionorm.core.lengths import resampled_length
from audionorm.core.records import Clip, SourceResult
from audionorm.core.rows import ClipRow, SourceRow
from audionorm.core.speaker_ids import (
    SPEAKERS,
    check_ids,
    is_id,
    number_speakers,
    read_speaker_ids,
    similar_names,
)
from audionorm.core.spool import Spool
from audionorm.dataset.input_stats import InputStats
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import ResultOf, Selected, Selection
from audionorm.dataset.source_rows import source_findings, source_row, source_rows
from audionorm.dataset.splits import Splits
from audionorm.dataset.text_report import TextReport
from audionorm.models import ClipsOf
from audionorm.targets import DatasetStats, Settings, Target, TrainerClip, advice_for, check_dataset

_MANY_SPEAKERS = 8

Place = Callable[[SourceResult, Sequence[Clip]], Sequence[Clip]]
"""Moves a result's files to where their labelled clips belong, and returns those clips."""


@dataclass(kw_only=True)
class Dataset:
    """A finished set. Iterating it gives the manifest's rows, sorted by id."""

    output: OutputFormat
    roles: Sequence[str]
    input_stats: InputStats
    official: dict[int, set[str]]
    """For each input, the held-out splits that its corpus has given clips."""

    clips: Table[Clip] = field(default_factory=lambda: Table(Clip))
    sources: Table[SourceRow] = field(default_factory=lambda: Table(SourceRow))
    findings: Spool[Finding] = field(default_factory=Spool)
    speakers: set[str] = field(default_factory=set)
    clip_bytes: int = 0
    source_samples: Counter[int] = field(default_factory=Counter)
    """How many of the sources that gave clips have each length."""

    splits: Splits = field(init=False)
    stats: DatasetStats = field(init=False)
    totals: dict[str, Any] = field(init=False)
    recognized: list[str] = field(init=False)
    """The corpora and lists that were read, as the summary gives them."""

    def __iter__(self) -> Iterator[ClipRow]:
        return map(self._row, self.clips)

    def add_clip(self, clip: Clip) -> None:
        self.clips.add(clip.id, clip)
        if clip.speaker:
            self.speakers.add(clip.speaker)
        size = sum([file.size for file in clip.files])
        # A dry run has written no files.
        self.clip_bytes += size or self.output.wav_size(clip.num_samples) * max(1, len(self.roles))

    def trainer_clips(self) -> Iterator[TrainerClip]:
        for clip in self.clips:
            yield TrainerClip(
                path=clip.files[0].path if clip.files else "",
                sample_rate=clip.rate,
                num_samples=clip.num_samples,
                size=OutputFormat.file_size(clip.num_samples),
                split=self.splits.of(clip),
                speaker=clip.speaker,
                language=clip.language,
                text=clip.text,
                cleaned=clip.cleaned,
                screened=True,
            )

    def _row(self, clip: Clip) -> ClipRow:
        by_role = dict(zip(self.roles, clip.files, strict=False))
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
            split=self.splits.of(clip),
            speaker=clip.speaker,
            text=clip.text,
            flags=clip.flags,
            paths={role: file.path for role, file in by_role.items()} if by_role else None,
            sha256s={role: file.sha256 for role, file in by_role.items()} if by_role else None,
            language=clip.language,
            text_source=clip.text_source,
            extra=clip.extra,
            scores=clip.scores,
            channels=self.output.channels,
            sample_format=self.output.sample_format,
        )


def finalize(
    plan: Plan,
    settings: Settings,
    result_of: ResultOf,
    place: Place,
    clips_of: ClipsOf,
    left_out: Table[str] | None = None,
    splits: Splits | None = None,
) -> Dataset:
    """The dataset of a plan whose sources all have their results.

    `left_out` holds reasons by clip id, and `splits` those that were drawn with these clips still in.
    """
    config, target, path = settings.config, settings.target, plan.output.root
    dataset = Dataset(
        output=settings.recipe.output,
        roles=list(config.pairs),
        input_stats=InputStats(settings.recipe.output.sample_rate, partial(advice_for, target)),
        official={position: set() for position in range(len(plan.roots))},
        findings=Spool(plan.metadata.findings),
    )
    texts = TextReport(config.speech)
    for selected in Selection(plan, settings, result_of, clips_of, left_out or Table(str)):
        _add_source(dataset, selected, plan, settings, place)
        texts.add(selected)
    dataset.findings += texts.findings(path)
    for file in plan.files.skipped:
        row = source_row(file, "skipped")
        dataset.sources.add(row.source, row)
        dataset.input_stats.add(row, file.size)
    dataset.findings += [*plan.metadata.inventory.findings(), *_rows_without_clips(plan)]
    dataset.recognized = [*plan.metadata.inventory.lines(), *texts.lines()]
    if official := sorted(set[str]().union(*dataset.official.values()), reverse=True):
        dataset.recognized.append(
            f"The input's own {' and '.join(official)} split, which is not drawn again"
        )
    dataset.splits = splits or Splits(settings, dataset.clips, dataset.official, path)
    speaker_ids = _number_speakers(dataset, plan, target)
    dataset.stats = DatasetStats(
        path=path, speaker_ids=speaker_ids, source_samples=dataset.source_samples
    )
    dataset.findings += check_dataset(target, dataset.trainer_clips(), dataset.stats)
    dataset.findings += _check_whole(dataset, target, official)
    dataset.totals = _totals(dataset)
    return dataset


def _add_source(
    dataset: Dataset, selected: Selected, plan: Plan, settings: Settings, place: Place
) -> None:
    source, result, clips = selected.source, selected.result, selected.clips
    target, rate = settings.target, settings.rate_of(result or SourceResult())
    uses_text = not target.loader.takes_whole_folder
    if uses_text and plan.metadata.lacks_text(source) and not (result and result.failure):
        fix = f"{advice_for(target, 'no_text')}."
        dataset.findings.append(warning("no_text", source.path, "It has no transcript.", fix))
    if result:
        clips = list(place(result, clips))
        for finding in [*selected.findings, *source_findings(source, result, clips, rate)]:
            if uses_text or finding.code != "no_text":
                dataset.findings.append(finding)
    if result and clips:
        info = result.infos[0]
        dataset.source_samples[resampled_length(info.num_frames, info.sample_rate, rate)] += 1
        if "subtitle_track" in info.flags and not (source.segments or source.whole.text):
            message = "It has a subtitle track, which was not used."
            fix = "To cut by it, set chunk.mode: cues."
            plan.metadata.inventory.unused(source.path, message, fix)
    for role, row in enumerate(source_rows(source, result, clips, rate)):
        dataset.sources.add(row.source, row)
        dataset.input_stats.add(row, source.files[role].size, source.speaker, rate, timed=role == 0)
    official = {row.split for row in (source.whole, *source.segments)} - {"train"}
    for clip in clips:
        if clip.drop_reason:
            continue
        dataset.add_clip(clip)
        is_listed = clip.text or not target.needs_text
        if is_listed and clip.own_split and clip.own_split in official:
            dataset.official[source.input].add(clip.own_split)


def _rows_without_clips(plan: Plan) -> Iterator[Finding]:
    keep = (
        "Its source is left out, holds other audio now, or is cut in other places. Keep the row: "
        "it counts again when its clip is back."
    )
    typed = {stem(row.audio): (row, keep) for row in plan.metadata.corrections.unmatched()}
    typed |= {stem(row.audio): (row, keep) for row in plan.metadata.clip_rows.unmatched()}
    remove = "Give the `id` of a row of manifest.jsonl, or remove the line."
    for row, fix in [*typed.values(), *((row, remove) for row in plan.metadata.drops.unmatched())]:
        yield warning("missing", row.file, f"No clip matches {row.audio}.", fix, row.line)


def _check_whole(dataset: Dataset, target: Target, official: Sequence[str]) -> Iterator[Finding]:
    """The findings on a counted set that are no trainer's own."""
    path = dataset.stats.path
    rates = sorted(dataset.stats.samples_by_rate())
    if len(rates) > 1:
        message = f"The clips have several rates: {some(rates)} Hz. Most trainers need one."
        fix = "Read each clip's rate from the manifest, or set one sample_rate."
        yield warning("sample_rate", path, message, fix)
    if official and not dataset.stats.splits["train"]:
        message = (
            f"All clips are in the input's own {' or '.join(official)} split, and none in train."
        )
        fix = "Add its training part. Or, to train on these clips, set split.official: false."
        report = error if target.lists else warning
        yield report("too_few_clips", path, message, fix)
    if dataset.clips:
        yield from dataset.splits.findings
        yield from dataset.input_stats.low_yields(path)
    else:
        yield dataset.input_stats.no_clips(path)


def _totals(dataset: Dataset) -> dict[str, Any]:
    return dataset.input_stats.totals() | {
        "clips": len(dataset.clips),
        "clip_seconds": dataset.stats.seconds,
        "clip_bytes": dataset.clip_bytes,
        **dataset.stats.totals(),
        "speakers": len(dataset.speakers),
    }


def _number_speakers(dataset: Dataset, plan: Plan, target: Target) -> dict[str, int]:
    """The id of each speaker. Doubts about the speakers are added to the findings."""
    names, path = dataset.speakers, plan.output.path(SPEAKERS)
    listed_ids = set(filter(is_id, names))
    if listed_ids:
        listed_ids &= _listed_speakers(plan)
    in_id_order = dict.fromkeys(
        name for speakers in plan.metadata.speakers.values() for name in speakers.in_id_order
    )
    history = read_speaker_ids(path)
    ids = number_speakers(names, history, list(in_id_order), listed_ids)

    dataset.findings += similar_names(names, plan.output.root)
    if len(names) == len(dataset.clips) >= _MANY_SPEAKERS:
        message = (
            f"Each of the {len(names):,} clips has a speaker of its own, such as {min(names)}."
        )
        fix = "If that column is not the speaker, mark it `skip` in text.columns."
        dataset.findings.append(warning("speaker_id", plan.output.root, message, fix))
    if target.numbers_speakers:
        dataset.findings += check_ids(path, history, ids)
    return ids


def _listed_speakers(plan: Plan) -> set[str | None]:
    """The speakers that lists name. Their ids are kept. A corpus's have large gaps, and are not."""
    names = {row.speaker for row in plan.metadata.clip_rows.rows}
    for source in plan.sources:
        if not source.corpus_speaker and plan.metadata.speakers[source.input].by == "auto":
            names |= {row.speaker for row in (source.whole, *source.segments) if row.audio}
    return names
