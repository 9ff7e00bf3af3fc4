"""What a result was made from and with, and whether that is still the same."""

import os
from collections.abc import Sequence
from itertools import zip_longest

from msgspec.structs import replace

from audionorm.audio import Recipe, decoder_id
from audionorm.core.ids import hash64, source_key
from audionorm.core.records import Source, SourceResult
from audionorm.store.output import Output


def with_provenance(result: SourceResult, source: Source, recipe: Recipe) -> SourceResult:
    """A new result, with the files, decoders and recipe that made it."""
    return replace(
        result,
        source=source_key(source.name),
        partners=_partners(source),
        origin=_origin(source),
        version=_version(source),
        stamp=_stamp(source),
        decoders=_decoders(result),
        recipe=recipe.id_for(source),
        limits=recipe.limits_for(source),
        resampler=recipe.resampler,
    )


def with_proof(result: SourceResult, source: Source) -> SourceResult:
    """An earlier result, whose audio today's decoders have just found in the source."""
    return replace(result, stamp=_stamp(source), decoders=_decoders(result))


def has_same_bytes(result: SourceResult, source: Source) -> bool:
    return _looks_the_same(result, source) and result.stamp == _stamp(source)


def is_proven(result: SourceResult, source: Source) -> bool:
    """Whether the source is sure to decode to the audio that a result was made from."""
    return has_same_bytes(result, source) and result.decoders == _decoders(result)


def is_same_work(result: SourceResult, source: Source, recipe: Recipe) -> bool:
    """Whether processing a source now would give an earlier result."""
    if result.failure:
        is_same_audio = _looks_the_same(result, source)
    else:
        is_same_audio = is_proven(result, source) and result.partners == _partners(source)
    if not is_same_audio or result.resampler != recipe.resampler:
        return False
    return result.recipe == recipe.id_for(source) or recipe.would_give(source, result)


def unproven_results(history: Sequence[SourceResult], source: Source) -> list[SourceResult]:
    """The results that only decoding can tie to a source, if none is tied to it yet.

    A file with a new version is processed anyway, and the hashes of its content then tell.
    """
    if any(result.infos and is_proven(result, source) for result in reversed(history)):
        return []
    return [
        result
        for result in history
        if len(result.infos) == len(source.files)
        and result.origin == _origin(source)
        and (result.version == _version(source) or not result.infos[0].content)
    ]


def output_rates(output: Output, rate: int) -> list[int]:
    """The rates that an output's results may have been made at: its last run's, and this run's."""
    info = output.info()
    recorded = info.settings.get("sample_rate") if info else None
    return [recorded, rate] if isinstance(recorded, int) else [rate]


def _looks_the_same(result: SourceResult, source: Source) -> bool:
    return result.version == _version(source) and result.origin == _origin(source)


def _partners(source: Source) -> tuple[str, ...]:
    return tuple([source_key(file.name) for file in source.files[1:]])


def _origin(source: Source) -> str:
    origins = [file.origin for file in source.files]
    return "+".join(origins) if any(origins) else ""


def _stamp(source: Source) -> str:
    return " ".join([file.stamp for file in source.files])


def _decoders(result: SourceResult) -> str:
    return " ".join([decoder_id(info.decoder) for info in result.infos])


def _version(source: Source) -> str:
    """A text that changes when a file's version does, or when another takes a partner's place."""
    version = source.files[0].version
    for file in source.files[1:]:
        # The parts in which the two paths differ stay the same when both are moved.
        parts = zip_longest(file.path.split(os.sep), source.path.split(os.sep), fillvalue="")
        difference = "/".join(part for part, other in parts if part != other)
        version += f" {file.version}:{hash64(difference):x}"
    return version
