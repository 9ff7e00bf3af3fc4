"""What each clip is a sound of: its classes, its caption and its events."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.records import LabelledClip, Segment, Source
from audionorm.core.rows import Event
from audionorm.dataset.path_labels import PathLabels
from audionorm.dataset.plan import Plan
from audionorm.targets import Settings


def classify(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """Give each clip the labels and the caption of its recording, and the events within it.

    A trainer that needs labels is not given a clip that has none.
    """
    targets = [settings.of_input(index).target for index in range(len(plan.roots))]
    path_labels = PathLabels.for_plan(plan)
    needs_labels = settings.target.needs_labels

    def classify_source(entry: SourceClips) -> SourceClips:
        source = entry.source
        labels = path_labels.of(source, targets[source.input])
        has_caption = source.whole.caption or any(row.caption for row in source.segments)
        if not (labels or needs_labels or source.labels or has_caption):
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


def _described(
    clip: LabelledClip, source: Source, labels: tuple[str, ...] | None, events: tuple[Event, ...]
) -> LabelledClip:
    """With None for `labels`, the clip has those of its rows and of its events."""
    rows = [source.whole]
    if clip.segment is not None:
        rows = [*source.segments[clip.segment : clip.segment + clip.joined + 1], source.whole]
    if "labels" in clip.corrected:
        labels = clip.labels
        events = tuple(event for event in events if event["label"] in clip.labels)
    if labels is None:
        listed = [label for row in rows for label in row.labels]
        labels = tuple(dict.fromkeys([*listed, *(event["label"] for event in events)]))
    caption = next((row.caption for row in rows if row.caption), None)
    if "caption" in clip.corrected:
        caption = clip.caption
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
