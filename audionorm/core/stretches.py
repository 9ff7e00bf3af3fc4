"""Which audio a clip holds, in terms that outlast the names, rates, levels and cuts of a run."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from audionorm.core.ids import clip_times
from audionorm.core.records import AudioInfo, Clip, Segment, SourceResult, Stretch

_SLACK_MS = 60
"""At another rate, a cut at the same pause lies a few frames of 10 ms away."""


def recording_hashes(result: SourceResult) -> tuple[str, ...]:
    """The hashes that a source's audio is known by, the best first. A pair has one for all roles."""
    content = "".join([info.content or "" for info in result.infos])
    fingerprint = "".join([info.fingerprint or "" for info in result.infos])
    return tuple(filter(None, (content, fingerprint)))


def stretches_of(result: SourceResult, segments: Sequence[Segment] = ()) -> list[Stretch]:
    """The stretch of each clip of a result. `segments` are those that its source was cut by."""
    if not (result.infos and result.clips):
        return [Stretch()] * len(result.clips)
    recordings, info = recording_hashes(result), result.infos[0]
    stretches = []
    for clip in result.clips:
        start_ms, end_ms = clip_times(clip.id)
        stretch = Stretch(
            recordings=recordings,
            channels=channels_in(info, _channel_of(clip, segments)),
            start_ms=start_ms,
            end_ms=end_ms,
            leeway_ms=clip.leeway_ms or (0, 0),
        )
        stretches.append(stretch)
    return stretches


def _channel_of(clip: Clip, segments: Sequence[Segment]) -> int | None:
    if clip.channel is None and clip.segment is not None and clip.segment < len(segments):
        return segments[clip.segment].channel
    return clip.channel


def channels_in(info: AudioInfo, channel: int | None) -> tuple[int, ...]:
    """The channels of a file that are heard in a clip."""
    if info.channels == 1:
        return (0,)
    if channel is not None:
        return (channel,)
    if info.downmix and info.downmix.startswith("channel"):  # As in "channels 0,2".
        return tuple(map(int, info.downmix.split()[1].split(",")))
    return tuple(range(info.channels))


def for_storage(stretch: Stretch) -> Stretch:
    """A stretch with its best hash alone. Look it up by each of a clip's `recordings`."""
    return replace(stretch, recordings=stretch.recordings[:1])


def overlap_ms(one: Stretch, other: Stretch) -> int:
    """How long two stretches hold the same audio. A mix holds the audio of each of its channels."""
    if not (one.recordings and other.recordings):
        return 0
    if one.recordings[0] not in other.recordings and other.recordings[0] not in one.recordings:
        return 0
    if set(one.channels).isdisjoint(other.channels):
        return 0
    return max(0, min(one.end_ms, other.end_ms) - max(one.start_ms, other.start_ms))


def slack_ms(one: Stretch, other: Stretch) -> int:
    """How far two edges may lie apart, and count as one."""
    shortest = min(one.end_ms - one.start_ms, other.end_ms - other.start_ms)
    return min(_SLACK_MS, shortest // 10)


def is_within(part: Stretch, wholes: Iterable[Stretch]) -> bool:
    """Whether some stretches of its channels hold all of `part`, apart from silence."""
    reached = part.start_ms
    for whole in sorted(wholes, key=lambda whole: whole.start_ms):
        if whole.channels != part.channels or not overlap_ms(part, whole):
            continue
        (before, after), slack = whole.leeway_ms, slack_ms(part, whole)
        if whole.start_ms - before - slack <= reached:
            reached = max(reached, whole.end_ms + after + slack)
    return reached >= part.end_ms and reached > part.start_ms


def has_same_words(one: Stretch, other: Stretch) -> bool:
    """Whether two stretches differ only by silence, as they do under another trim or margin."""
    return is_within(one, [other]) and is_within(other, [one])
