"""What rows meant in the outputs of earlier releases, which matched them by name and times."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from audionorm.core.ids import clip_key, clip_times, named_clip_key, prefix_of
from audionorm.core.records import Segment, SourceResult, Stretch
from audionorm.core.stretches import stretches_of

_SILENCE = {"trimmed", "pause"}


def migrated_stretches(result: SourceResult, segments: Sequence[Segment]) -> list[Stretch]:
    """The stretches of a result's clips. An earlier release recorded no leeway, but if it left out
    nothing but silence, each clip's reaches to its neighbours."""
    stretches = stretches_of(result, segments)
    if not _is_migrated(result) or result.unused.keys() - _SILENCE:
        return stretches
    widened = []
    for _, group in groupby(stretches, key=lambda stretch: stretch.channels):
        clips = list(group)
        ends = [0, *(clip.end_ms for clip in clips[:-1])]
        starts = [*(clip.start_ms for clip in clips[1:]), round(result.infos[0].seconds * 1000)]
        for clip, previous_end, next_start in zip(clips, ends, starts, strict=True):
            leeway = max(0, clip.start_ms - previous_end), max(0, next_start - clip.end_ms)
            widened.append(replace(clip, leeway_ms=(0, 0) if segments else leeway))
    return widened


def names_of_earlier_readings(
    result: SourceResult, segments: Sequence[Segment], names: Iterable[str]
) -> Iterator[tuple[str, Stretch]]:
    """The stretches of ids that an earlier release took for this source's, and kept no record of.

    That holds if it read the source more than once, and never found other audio there.
    """
    if not _is_migrated(result) or result.replaced or result.generation == 1:
        return
    channels_by_prefix: dict[str, set[tuple[int, ...]]] = {}
    stretches = stretches_of(result, segments)
    for clip, stretch in zip(result.clips, stretches, strict=True):
        channels_by_prefix.setdefault(prefix_of(clip_key(clip.id)), set()).add(stretch.channels)
    for name in names:
        key = named_clip_key(name) or ""
        channels, *others = channels_by_prefix[prefix_of(key)]
        if not others:
            start_ms, end_ms = clip_times(f"{key}-")
            yield name, replace(stretches[0], channels=channels, start_ms=start_ms, end_ms=end_ms)


def _is_migrated(result: SourceResult) -> bool:
    return bool(result.infos and result.clips) and result.clips[0].leeway_ms is None
