"""Make a dataset of the sources' results: label, deduplicate, filter, split and check."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from audionorm.audio.output_format import OutputFormat
from audionorm.dataset.dedup import as_duplicates, duplicate_findings, find_originals
from audionorm.dataset.filters import Filters
from audionorm.dataset.groups import Splitter
from audionorm.dataset.input_stats import InputStats
from audionorm.dataset.labels import label_clips
from audionorm.dataset.source_rows import source_findings, source_row, source_rows
from audionorm.findings import Finding, warning
from audionorm.ids import id_prefix
from audionorm.lengths import resampled_length
from audionorm.metadata.speakers import (
    SPEAKERS,
    check_ids,
    is_id,
    number_speakers,
    read_speaker_ids,
)
from audionorm.plan import Plan
from audionorm.profiles.stats import DatasetStats
from audionorm.rows import ClipRow, SourceRow
from audionorm.settings import Settings
from audionorm.store.index import Table
from audionorm.types import Clip, Source, SourceResult

ResultOf = Callable[[Source], SourceResult | None]
Place = Callable[[SourceResult, Sequence[Clip]], Sequence[Clip]]
"""Moves a result's files to where their labelled clips belong, and returns those clips."""


@dataclass(kw_only=True)
class Dataset:
    """A finished set. Iterating it gives the manifest's rows, sorted by id."""

    sample_rate: int
    roles: Sequence[str]
    stats: DatasetStats
    input_stats: InputStats
    clips: Table[Clip] = field(default_factory=lambda: Table(Clip))
    sources: Table[SourceRow] = field(default_factory=lambda: Table(SourceRow))
    findings: list[Finding] = field(default_factory=list)
    splitter: Splitter = field(init=False)
    totals: dict[str, Any] = field(init=False)

    def __iter__(self) -> Iterator[ClipRow]:
        for clip in self.clips:
            first, length = clip.files[0], clip.num_samples
            by_role = dict(zip(self.roles, clip.files, strict=False))
            yield ClipRow(
                id=clip.id, path=first.path, sha256=first.sha256, sample_rate=self.sample_rate,
                num_samples=length, duration=length / self.sample_rate, source=clip.source,
                start_sample=clip.start, pad_samples=clip.pad, gain_db=clip.gain_db,
                peak_db=clip.peak_db, rms_db=clip.rms_db, split=self.splitter.split_of(clip),
                speaker=clip.speaker, text=clip.text, flags=clip.flags,
                paths={role: file.path for role, file in by_role.items()} if by_role else None,
                sha256s={role: file.sha256 for role, file in by_role.items()} if by_role else None,
            )  # fmt: skip


def finalize(plan: Plan, settings: Settings, result_of: ResultOf, place: Place) -> Dataset:
    """The dataset of a plan whose sources all have their results."""
    config, profile, path = settings.config, settings.profile, plan.output.root
    dataset = Dataset(
        sample_rate=config.sample_rate,
        roles=list(config.pairs),
        stats=profile.new_stats(path),
        input_stats=InputStats(config.sample_rate, profile.advice),
        findings=list(plan.findings),
    )
    for matcher in (plan.metadata.transcripts.clip_rows, plan.drops):
        for source in plan.sources if matcher.rows else ():
            if (result := result_of(source)) and result.replaced:
                matcher.shared_prefixes.add(id_prefix(source.name))
    _add_sources(dataset, plan, settings, result_of, place)
    fix = (
        "Its source is left out, holds other audio now, or is cut in other places. Keep the row: "
        "it counts again when its clip is back."
    )
    for rows, advice in (
        (plan.metadata.transcripts.clip_rows, fix),
        (plan.drops, "Give the `id` of a row of manifest.jsonl, or remove the line."),
    ):
        for row in rows.unmatched():
            message = f"No clip matches {row.audio}."
            dataset.findings.append(warning("missing", row.file, message, advice, row.line))
    dataset.splitter = Splitter(config.split, profile, dataset.clips, path)
    speakers = _count(dataset)
    _number_speakers(dataset, speakers, plan, settings)
    if dataset.clips:
        dataset.findings += [*profile.check_set(dataset.stats), *dataset.splitter.findings]
        dataset.findings += dataset.input_stats.low_yields(path)
    else:
        dataset.findings.append(dataset.input_stats.no_clips(path))
    return dataset


def _add_sources(
    dataset: Dataset, plan: Plan, settings: Settings, result_of: ResultOf, place: Place
) -> None:
    config, rate, findings = settings.config, dataset.sample_rate, dataset.findings
    clip_rows, speakers = plan.metadata.transcripts.clip_rows, plan.metadata.speakers
    filters = Filters(
        profile=settings.profile, drops=plan.drops, speakers=speakers, sample_rate=rate,
        drop_flags=config.filters.drop,
        text_required=config.text.required, ignore=config.ignore,
    )  # fmt: skip

    def clips_of(name: str) -> list[Clip]:
        (source,) = plan.sources.get(name)
        clips = label_clips(source, result_of(source) or SourceResult(), clip_rows, speakers)
        return filters.apply(source.path, clips, [])

    def held_out(path: str) -> str | None:
        """The split, if not train, that is assigned to a source. It counts when twins are dropped."""
        splits = plan.assigned.get(path, 1) if config.duplicates == "drop" else []
        return splits[0] if splits and splits[0] != "train" else None

    results = ((source, result_of(source)) for source in plan.sources)
    originals = find_originals(results, clips_of, held_out)
    for source in plan.sources:
        result, clips = result_of(source), list[Clip]()
        if plan.metadata.lacks_text(source) and not (result and result.failure):
            fix = f"{settings.profile.advice('no_text')}."
            findings.append(warning("no_text", source.path, "It has no transcript.", fix))
        if result:
            clips = label_clips(source, result, clip_rows, speakers)
            reason = None
            if original := originals.last(source.name):
                clips = as_duplicates(clips, original)
                needed = held_out(source.path) not in (None, held_out(original.path))
                reason = "duplicate" if config.duplicates == "drop" and not needed else None
                findings += duplicate_findings(
                    source.path, original.path, plan.assigned, dropped=bool(reason)
                )
            clips = list(place(result, filters.apply(source.path, clips, findings, reason)))
            findings += source_findings(source, result, clips, rate)
        if result and clips:
            info = result.infos[0]
            dataset.stats.source_samples[
                resampled_length(info.num_frames, info.sample_rate, rate)
            ] += 1
        for role, row in enumerate(source_rows(source, result, clips, rate)):
            dataset.sources.add(row.source, row)
            dataset.input_stats.add(row, source.files[role].size, source.speaker, timed=role == 0)
        assigned = plan.assigned.get(source.path, 1)
        for clip in clips:
            if not clip.drop_reason:
                dataset.clips.add(clip.id, replace(clip, split=assigned[0]) if assigned else clip)
    for file in plan.inputs.skipped:
        row = source_row(file, "skipped")
        dataset.sources.add(row.source, row)
        dataset.input_stats.add(row, file.size)


def _count(dataset: Dataset) -> set[str]:
    """Fill in the stats and the totals. Returns the speakers' names."""
    stats, speakers, samples, size = dataset.stats, set(), 0, 0
    stats.cleaned = True
    for clip in dataset.clips:
        split, wav_size = dataset.splitter.split_of(clip), OutputFormat.file_size(clip.num_samples)
        stats.add(split, wav_size, clip.num_samples, clip.speaker, clip.text)
        stats.cleaned &= clip.cleaned or clip.text is None
        samples += clip.num_samples
        size += sum([file.size for file in clip.files]) or wav_size * max(1, len(dataset.roles))
        if clip.speaker:
            speakers.add(clip.speaker)
    dataset.totals = dataset.input_stats.totals() | {
        "clips": len(dataset.clips),
        "clip_seconds": round(samples / dataset.sample_rate, 3),
        "clip_bytes": size,
        **stats.totals(dataset.sample_rate),
        "untranscribed": stats.unlisted,
        "untranscribed_seconds": round(stats.unlisted_samples / dataset.sample_rate, 3),
        "speakers": len(speakers),
    }
    return speakers


def _number_speakers(dataset: Dataset, names: set[str], plan: Plan, settings: Settings) -> None:
    listed_ids = set()
    if settings.config.speaker.by == "auto" and any(map(is_id, names)):  # Ids in a list are kept.
        listed_ids = {row.speaker for row in plan.metadata.transcripts.clip_rows.rows}
        listed_ids |= {source.transcript.speaker for source in plan.sources if source.transcript}
    path = plan.output.path(SPEAKERS)
    history, in_id_order = read_speaker_ids(path), plan.metadata.speakers.in_id_order
    ids = number_speakers(names, history, in_id_order, set(filter(is_id, names & listed_ids)))
    dataset.stats.speaker_ids = ids
    if settings.profile.numbers_speakers:
        dataset.findings += check_ids(path, history, ids)
