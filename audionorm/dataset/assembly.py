"""Make a dataset of the sources' results: select the clips, then split, count and check them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from audionorm.audio import OutputFormat
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import some
from audionorm.core.ids import stem
from audionorm.core.index import Table
from audionorm.core.lengths import resampled_length
from audionorm.core.records import Clip, SourceResult
from audionorm.core.rows import ClipRow, SourceRow
from audionorm.core.spool import Spool
from audionorm.dataset.annotations import Annotations
from audionorm.dataset.input_stats import InputStats
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import ResultOf, Selected, Selection
from audionorm.dataset.source_rows import source_findings, source_row, source_rows
from audionorm.dataset.splits import Splits
from audionorm.dataset.text_report import TextReport
from audionorm.metadata import (
    SPEAKERS,
    check_ids,
    is_id,
    number_speakers,
    read_speaker_ids,
    similar_names,
)
from audionorm.targets import DatasetStats, Profile, Settings

_MANY_SPEAKERS = 8

Place = Callable[[SourceResult, Sequence[Clip]], Sequence[Clip]]
"""Moves a result's files to where their labelled clips belong, and returns those clips."""


@dataclass(kw_only=True)
class Dataset:
    """A finished set. Iterating it gives the manifest's rows, sorted by id."""

    output: OutputFormat
    roles: Sequence[str]
    stats: DatasetStats
    input_stats: InputStats
    official: dict[int, set[str]]
    """For each input, the held-out splits that its corpus has given clips."""

    clips: Table[Clip] = field(default_factory=lambda: Table(Clip))
    sources: Table[SourceRow] = field(default_factory=lambda: Table(SourceRow))
    findings: Spool[Finding] = field(default_factory=Spool)
    splits: Splits = field(init=False)
    totals: dict[str, Any] = field(init=False)
    recognized: list[str] = field(init=False)
    """The corpora and lists that were read, as the summary gives them."""

    def __iter__(self) -> Iterator[ClipRow]:
        for clip in self.clips:
            first, length = clip.files[0], clip.num_samples
            by_role = dict(zip(self.roles, clip.files, strict=False))
            yield ClipRow(
                id=clip.id, path=first.path, sha256=first.sha256, sample_rate=clip.rate,
                num_samples=length, duration=clip.seconds, source=clip.source,
                start_sample=clip.start, pad_samples=clip.pad, gain_db=clip.gain_db,
                peak_db=clip.peak_db, rms_db=clip.rms_db, split=self.splits.of(clip),
                speaker=clip.speaker, text=clip.text, flags=clip.flags,
                paths={role: file.path for role, file in by_role.items()} if by_role else None,
                sha256s={role: file.sha256 for role, file in by_role.items()} if by_role else None,
                language=clip.language, text_source=clip.text_source, extra=clip.extra,
                scores=clip.scores, channels=self.output.channels,
                sample_format=self.output.sample_format,
            )  # fmt: skip


def finalize(
    plan: Plan,
    settings: Settings,
    result_of: ResultOf,
    place: Place,
    annotations: Annotations,
    left_out: Table[str] | None = None,
    splits: Splits | None = None,
) -> Dataset:
    """The dataset of a plan whose sources all have their results.

    `left_out` holds reasons by clip id, and `splits` those that were drawn with these clips still in.
    """
    config, profile, path = settings.config, settings.profile, plan.output.root
    dataset = Dataset(
        output=settings.recipe.output,
        roles=list(config.pairs),
        stats=profile.new_stats(path),
        input_stats=InputStats(config.sample_rate, profile.advice),
        official={at: set() for at in plan.metadata},
        findings=Spool(plan.shared.findings),
    )
    texts = TextReport(config.speech)
    for selected in Selection(plan, settings, result_of, annotations, left_out or Table(str)):
        _add_source(dataset, selected, plan, settings, place)
        texts.add(selected)
    dataset.findings += texts.findings(path)
    for file in plan.inputs.skipped:
        row = source_row(file, "skipped")
        dataset.sources.add(row.source, row)
        dataset.input_stats.add(row, file.size)
    dataset.findings += [*plan.shared.inventory.findings(), *_rows_without_clips(plan)]
    dataset.recognized = [*plan.shared.inventory.lines(), *texts.lines()]
    if official := sorted(set[str]().union(*dataset.official.values()), reverse=True):
        dataset.recognized.append(
            f"The input's own {' and '.join(official)} split, which is not drawn again"
        )
    dataset.splits = splits or Splits(settings, dataset.clips, dataset.official, path)
    speakers = _count(dataset)
    _number_speakers(dataset, speakers, plan, profile)
    if official and not dataset.stats.splits["train"]:
        message = (
            f"All clips are in the input's own {' or '.join(official)} split, and none in train."
        )
        fix = "Add its training part. Or, to train on these clips, set split.official: false."
        dataset.findings.append(
            (error if profile.list_name else warning)("too_few_clips", path, message, fix)
        )
    if dataset.clips:
        dataset.findings += [*profile.check_set(dataset.stats), *dataset.splits.findings]
        dataset.findings += dataset.input_stats.low_yields(path)
    else:
        dataset.findings.append(dataset.input_stats.no_clips(path))
    return dataset


def _add_source(
    dataset: Dataset, selected: Selected, plan: Plan, settings: Settings, place: Place
) -> None:
    source, result, clips, findings, _ = selected
    profile, rate = settings.profile, settings.rate_of(result or SourceResult())
    lacks_text = not profile.ignores_text and plan.metadata[source.input].lacks_text(source)
    if lacks_text and not (result and result.failure):
        fix = f"{profile.advice('no_text')}."
        dataset.findings.append(warning("no_text", source.path, "It has no transcript.", fix))
    if result:
        clips = list(place(result, clips))
        findings = [*findings, *source_findings(source, result, clips, rate)]
        dataset.findings += (
            at for at in findings if at.code != "no_text" or not profile.ignores_text
        )
    if result and clips:
        info = result.infos[0]
        dataset.stats.source_samples[resampled_length(info.num_frames, info.sample_rate, rate)] += 1
        if "subtitle_track" in info.flags and not (source.segments or source.whole.text):
            message = "It has a subtitle track, which was not used."
            plan.shared.inventory.unused(
                source.path, message, "To cut by it, set chunk.mode: cues."
            )
    for role, row in enumerate(source_rows(source, result, clips, rate)):
        dataset.sources.add(row.source, row)
        dataset.input_stats.add(row, source.files[role].size, source.speaker, rate, timed=role == 0)
    official = {row.split for row in (source.whole, *source.segments)} - {"train"}
    for clip in clips:
        if not clip.drop_reason:
            dataset.clips.add(clip.id, clip)
            if (
                clip.own_split
                and clip.own_split in official
                and (clip.text or not profile.needs_text)
            ):
                dataset.official[source.input].add(clip.own_split)


def _rows_without_clips(plan: Plan) -> Iterator[Finding]:
    keep = (
        "Its source is left out, holds other audio now, or is cut in other places. Keep the row: "
        "it counts again when its clip is back."
    )
    typed = {stem(row.audio): (row, keep) for row in plan.shared.corrections.unmatched()}
    typed |= {stem(row.audio): (row, keep) for row in plan.shared.clip_rows.unmatched()}
    remove = "Give the `id` of a row of manifest.jsonl, or remove the line."
    for row, fix in [*typed.values(), *((row, remove) for row in plan.drops.unmatched())]:
        yield warning("missing", row.file, f"No clip matches {row.audio}.", fix, row.line)


def _count(dataset: Dataset) -> set[str]:
    """Fill in the stats and the totals. Returns the speakers' names."""
    stats, speakers, samples, size = dataset.stats, set(), 0, 0
    stats.cleaned = True
    nominal, rates = dataset.output.sample_rate, set()
    for clip in dataset.clips:
        length = clip.num_samples
        if clip.rate != nominal:
            length = resampled_length(length, clip.rate, nominal)
        rates.add(clip.rate)
        split, wav_size = dataset.splits.of(clip), OutputFormat.file_size(clip.num_samples)
        path = clip.files[0].path if clip.files else ""
        stats.add(split, wav_size, length, clip.speaker, clip.text, clip.language, path)
        stats.cleaned &= clip.cleaned or clip.text is None
        samples += length
        estimate = dataset.output.wav_size(clip.num_samples) * max(1, len(dataset.roles))
        size += sum([file.size for file in clip.files]) or estimate
        if clip.speaker:
            speakers.add(clip.speaker)
    dataset.totals = dataset.input_stats.totals() | {
        "clips": len(dataset.clips),
        "clip_seconds": round(samples / nominal, 3),
        "clip_bytes": size,
        **stats.totals(nominal),
        "untranscribed": stats.unlisted,
        "untranscribed_seconds": round(stats.unlisted_samples / nominal, 3),
        "speakers": len(speakers),
    }
    if len(rates) > 1:
        message = f"The clips have several rates: {some(sorted(rates))} Hz. Most trainers need one."
        fix = "Read each clip's rate from the manifest, or set one sample_rate."
        dataset.findings.append(warning("sample_rate", stats.path, message, fix))
    return speakers


def _number_speakers(dataset: Dataset, names: set[str], plan: Plan, profile: Profile) -> None:
    listed_ids = set()
    if any(
        map(is_id, names)
    ):  # Ids in a list are kept. A corpus's numbers have large gaps, and are not.
        listed_ids = {row.speaker for row in plan.shared.clip_rows.rows}
        for source in plan.sources:
            if not source.corpus_speaker and plan.metadata[source.input].speakers.by == "auto":
                listed_ids |= {row.speaker for row in (source.whole, *source.segments) if row.audio}
    path = plan.output.path(SPEAKERS)
    orders = (metadata.speakers.in_id_order for metadata in plan.metadata.values())
    in_id_order = list(dict.fromkeys(name for order in orders for name in order))
    history = read_speaker_ids(path)
    ids = number_speakers(names, history, in_id_order, set(filter(is_id, names & listed_ids)))
    dataset.stats.speaker_ids = ids
    dataset.findings += similar_names(names, plan.output.root)
    if len(names) == len(dataset.clips) >= _MANY_SPEAKERS:
        message = (
            f"Each of the {len(names):,} clips has a speaker of its own, such as {min(names)}."
        )
        fix = "If that column is not the speaker, mark it `skip` in text.columns."
        dataset.findings.append(warning("speaker_id", plan.output.root, message, fix))
    if profile.numbers_speakers:
        dataset.findings += check_ids(path, history, ids)
