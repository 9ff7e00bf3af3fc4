"""Foresee a run from the files' headers, for `--dry-run`."""

import os
import shutil
from collections.abc import Sequence

from audionorm.cut.spans import Span, account, within_limits
from audionorm.decode.stream import Request
from audionorm.execute.tasks import Executor
from audionorm.lengths import WAV_HEADER_BYTES, rescale
from audionorm.names import clip_id, id_prefix
from audionorm.pipeline.ledger import Ledger
from audionorm.pipeline.plan import Source
from audionorm.pipeline.progress import Meter, Watcher
from audionorm.store.journal import Decoded, Record, StoredClip
from audionorm.work.examine import Examine, Facts
from audionorm.work.job import Job, Recipe, Unit
from audionorm.work.spans import are_aligned, plan_spans

_PHRASE_SECONDS = (3, 5, 7)
"""What cutting at silences is supposed to give, in turn."""


def suppose_clips(
    sources: Sequence[Source], job: Job, executor: Executor, ledger: Ledger, watcher: Watcher | None
) -> int:
    """Give the ledger a likely record for each source. Returns the bytes that would be written."""
    request = Request(job.recipe.track, job.recipe.decoder, job.salvage)
    tasks = [
        Examine(file.path, file.size, request, True)
        for source in sources
        for file in source.unit.files
    ]
    meter = Meter(sum(task.weight for task in tasks), watcher)
    facts = {found.path: found for results in executor.map(tasks, meter) for found in results}
    size = 0
    for source in sources:
        record = _likely_record(
            source.unit, [facts[file.path] for file in source.unit.files], job.recipe
        )
        size += sum(sum(clip.sizes) for clip in record.clips)
        ledger.suppose(record)
    return size


def _likely_record(unit: Unit, facts: list[Facts], recipe: Recipe) -> Record:
    if any(found.reason for found in facts):
        return Record(
            unit.key, "", "", "", tuple(Decoded(found.reason, found.message) for found in facts)
        )
    lengths = [rescale(found.frames, found.rate, recipe.rate) for found in facts]
    files = tuple(
        Decoded(
            None, None, found.codec, None, None, found.rate, found.channels, found.frames, length
        )
        for found, length in zip(facts, lengths, strict=True)
    )
    if not are_aligned(
        lengths, [found.rate for found in facts], all(f.lossless for f in facts), recipe.rate
    ):
        spans = [Span(0, min(lengths), reason="pair_mismatch")]
    elif unit.mode == "silence":
        spans = _likely_phrases(min(lengths), recipe)
    else:
        spans = plan_spans(unit, min(lengths), recipe, None)
    prefix, roles = id_prefix(unit.name), len(facts)
    clips = tuple(
        StoredClip(
            clip_id(prefix, span.start, span.end, recipe.rate, "0" * 8), ("",) * roles, ("",) * roles,
            (WAV_HEADER_BYTES + 2 * (span.end - span.start + span.pad),) * roles,
            span.start, span.end, span.pad, 0.0, 0.0, 0.0, (), span.cue,
        )
        for span in spans
        if span.reason is None
    )  # fmt: skip
    return Record(unit.key, "", "", "", files, account(spans)[1], None, clips)


def _likely_phrases(total: int, recipe: Recipe) -> list[Span]:
    rules, spans, at = recipe.rules, list[Span](), 0
    while at < total:
        length = _PHRASE_SECONDS[len(spans) % len(_PHRASE_SECONDS)] * recipe.rate
        end = min(total, at + min(max(length, rules.shortest), rules.longest))
        spans.append(within_limits(Span(at, end), rules))
        at = end
    return spans


def free_bytes(folder: str) -> int:
    """The free space where `folder` is, or would be made."""
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return shutil.disk_usage(folder).free
