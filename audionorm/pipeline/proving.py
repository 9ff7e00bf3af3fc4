"""Prove that earlier results still hold, where a file's stamp or its decoder has changed.

That happens when the input is copied, when files are swapped, and after an upgrade. The file is
decoded and its hashes are compared. A result that fails is not used, and its clips are held.
"""

import logging
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from audionorm.audio import Recipe, has_same_hashes, read_again
from audionorm.core.formatting import count
from audionorm.core.index import Table
from audionorm.core.progress import Meter
from audionorm.core.record import Record
from audionorm.core.records import AudioInfo, AudioRef, Failure, Source, SourceResult
from audionorm.inputs import map_files
from audionorm.pipeline.opening import Run
from audionorm.store import has_same_bytes, output_rates, with_proof

log = logging.getLogger(__name__)


class _Claim(Record, frozen=True):
    """A source, and the results that may have been made from its audio."""

    source: Source
    results: list[SourceResult]

    @property
    def weight(self) -> int:
        return self.source.weight + sum(result.weight for result in self.results)

    @property
    def size(self) -> int:
        return self.source.size

    @property
    def files(self) -> tuple[AudioRef, ...]:
        return self.source.files

    def with_files(self, files: tuple[AudioRef, ...]) -> "_Claim":
        return replace(self, source=self.source.with_files(files))


def prove_results(run: Run) -> None:
    """Record the results that hold as proven. A dry run takes their word for it."""
    store = run.store
    if next(store.history(), None) is None:
        return
    run.models.cache.has_kept_its_audio = store.has_kept_its_audio
    claims = Table(_Claim)
    for source in run.plan.sources:
        if not source.drop_reason and (results := store.unproven_results(source)):
            claims.add("", _Claim(source, results))
    if run.dry_run:
        store.assume(
            with_proof(result, claim.source) for claim in claims for result in claim.results
        )
    elif claims:
        log.info("To compare with their earlier clips: %s.", count(len(claims), "source"))
        recipes = [job.recipe for job in store.jobs]
        rates = output_rates(store.output, run.settings.recipe.output.sample_rate)
        prove = partial(_proven_results, recipes=recipes, rates=rates)
        size = sum(claim.size for claim in claims)
        meter = Meter(size, run.progress, "Comparing with the last run", 0.5)
        for batch in map_files(run.plan.fs, run.executor, prove, claims, meter, total_size=size):
            outcomes = [outcome for _, outcome in batch if not isinstance(outcome, Failure)]
            store.record([result for results in outcomes for result in results])


def _proven_results(
    claim: _Claim, recipes: Sequence[Recipe], rates: Sequence[int]
) -> list[SourceResult]:
    """Runs in a worker."""
    recipe = recipes[claim.source.input]
    proven = (_prove(result, claim.source, recipe, rates) for result in claim.results)
    return list(filter(None, proven))


def _prove(
    result: SourceResult, source: Source, recipe: Recipe, rates: Sequence[int]
) -> SourceResult | None:
    """The result with its proof, or None if the source now gives other audio."""
    options = recipe.for_mode(source.mode).decode
    infos = []
    for file, earlier in zip(source.files, result.infos, strict=True):
        info = read_again(file, earlier, options, rates)
        if info is None:
            return None
        is_rounding = has_same_bytes(result, source) and _may_round_otherwise(earlier, info)
        if not (is_rounding or has_same_hashes(earlier, info)):
            return None
        infos.append(info)
    if _was_mixed_wrongly(result, infos[0], source, recipe):
        result = replace(result, recipe="")
    if not result.infos[0].content:
        result = _with_content(result, infos)
    return with_proof(result, source)


def _may_round_otherwise(earlier: AudioInfo, info: AudioInfo) -> bool:
    """Two versions of a lossy decoder may differ in the last bits, and both are right."""
    has_same_length = (earlier.sample_rate, earlier.num_frames) == (
        info.sample_rate,
        info.num_frames,
    )
    return has_same_length and not earlier.lossless


def _was_mixed_wrongly(
    result: SourceResult, info: AudioInfo, source: Source, recipe: Recipe
) -> bool:
    """Whether `downmix: auto` now chooses other channels, as when it has learned to see timecode."""
    is_chosen = recipe.downmix == "auto" and recipe.output.channels == 1
    is_one_mix = source.channels == [None] and not recipe.splits_channels
    return is_chosen and is_one_mix and info.downmix != result.infos[0].downmix


def _with_content(result: SourceResult, infos: Sequence[AudioInfo]) -> SourceResult:
    """A result with the hash that no setting changes."""
    completed = [
        replace(earlier, content=info.content, constant=info.constant)
        for earlier, info in zip(result.infos, infos, strict=True)
    ]
    return replace(result, infos=tuple(completed))
