"""What each clip is a sound of: its classes, its caption and its events."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.config.schema import Labels
from audionorm.core.records import LabelledClip, Segment, Source
from audionorm.core.rows import Event
from audionorm.dataset.path_labels import PathLabels
from audionorm.dataset.plan import Plan
from audionorm.targets import Settings


def classify(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """Give each clip the labels and the caption of its recording, and the events within it.

    A trainer that needs labels is not given a clip that has none.
    """
    options = _options_by_input(plan, settings)
    path_labels = PathLabels(plan)
    needs_labels = settings.target.needs_labels

    def classify_source(entry: SourceClips) -> SourceClips:
        source = entry.source
        labels = path_labels.of(source, options[source.input])
        if not (labels or needs_labels or any(row.labels or row.caption for row in _rows(source))):
            return entry
        classified = []
        for clip, events in zip(
            entry.clips, events_by_clip(entry.clips, source.events), strict=True
        ):
            clip = _described(clip, source, labels, events)
            if needs_labels and not (clip.labels or clip.drop_reason):
                clip = replace(clip, drop_reason="no_labels")
            classified.append(clip)
        return replace(entry, clips=classified)

    return clips.map(classify_source)


def _options_by_input(plan: Plan, settings: Settings) -> list[Labels]:
    """Each input's `labels`. For a classifier, folders are classes if no list of the input has any."""
    options = [settings.of_input(index).config.labels for index in range(len(plan.roots))]
    if not settings.target.needs_labels:
        return options
    labelled = {source.input for source in plan.sources if any(row.labels for row in _rows(source))}
    for index, rule in enumerate(options):
        if rule.by == "auto" and index not in labelled:
            options[index] = replace(rule, by="folder")
    return options


def _rows(source: Source) -> Iterator[Segment]:
    return chain([source.whole], source.segments, source.events)


def _described(
    clip: LabelledClip, source: Source, labels: tuple[str, ...] | None, events: tuple[Event, ...]
) -> LabelledClip:
    """With None for `labels`, the clip has those of its rows and of its events."""
    rows = [source.whole]
    if clip.segment is not None:
        rows = [*source.segments[clip.segment : clip.segment + clip.joined + 1], source.whole]
    if labels is None:
        listed = [label for row in rows for label in row.labels]
        labels = tuple(dict.fromkeys([*listed, *(event["label"] for event in events)]))
    caption = next((row.caption for row in rows if row.caption), None)
    return replace(clip, labels=labels, caption=caption, events=events)


def events_by_clip(
    clips: Sequence[LabelledClip], events: Sequence[Segment]
) -> list[tuple[Event, ...]]:
    """For each clip, the parts of the events that lie in it, in time order."""
    if not events:
        return [()] * len(clips)
    starts = sorted((clip.start / clip.rate, index) for index, clip in enumerate(clips))
    longest = max(clip.seconds for clip in clips)
    within: list[list[Event]] = [[] for _ in clips]
    for event in sorted(events, key=lambda event: event.start or 0):
        start = float(event.start or 0)
        end = start if event.end is None else float(event.end)
        first = bisect_left(starts, (start - longest, 0))
        stop = bisect_right(starts, (end, len(clips)))
        for _, index in starts[first:stop]:
            within[index] += _parts(event, start, end, clips[index])
    return [tuple(parts) for parts in within]


def _parts(event: Segment, start: float, end: float, clip: LabelledClip) -> list[Event]:
    """What a clip holds of an event, once for each label. An event may be a single instant."""
    if None not in (event.channel, clip.channel) and event.channel != clip.channel:
        return []
    clip_start, clip_end = clip.start / clip.rate, clip.end / clip.rate
    part_start = round(max(start, clip_start) - clip_start, 6)
    part_end = round(min(end, clip_end) - clip_start, 6)
    is_instant_within = start == end and clip_start <= start < clip_end
    if part_end <= part_start and not is_instant_within:
        return []
    return [Event(label=label, start=part_start, end=part_end) for label in event.labels]
