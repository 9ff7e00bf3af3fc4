"""Stage 4: decide where a source is cut."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

from audionorm.audio.buffer import AudioBuffer
from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.cues import cues_in_samples, cut_cues
from audionorm.audio.chunking.fixed import cut_fixed
from audionorm.audio.chunking.pauses import Pauses
from audionorm.audio.chunking.segments import cut_segments
from audionorm.audio.chunking.silence import cut_at_silences
from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple, within_limits
from audionorm.audio.chunking.windows import are_packed, pack_windows
from audionorm.core.lengths import ceil_div, resampled_length
from audionorm.core.records import AudioInfo, Segment
from audionorm.core.segmentation import AlignedSpan, Segmentation

_LOSSY_SLACK_SECONDS = 0.15
_TYPICAL_PHRASE_SECONDS = (3, 5, 7)


def power_frame(options: ChunkOptions, rate: int, segments: Sequence[Segment]) -> int:
    """The samples over which a cutter measures power, or 0 if it needs none."""
    needs_power = options.trim or options.mode in ("silence", "cues") or are_packed(segments)
    return rate // 100 if needs_power else 0


def chunk(
    roles: Sequence[AudioInfo],
    samples: AudioBuffer | None,
    segments: Sequence[Segment],
    options: ChunkOptions,
    rate: int,
    segmentation: Segmentation | None = None,
) -> list[Span]:
    """Spans that cover a source at `rate`. Those that are left out have a reason.

    `samples` are the first role's. A dry run has none, so it trims nothing and guesses at pauses.
    """
    lengths = [resampled_length(info.num_frames, info.sample_rate, rate) for info in roles]
    total = min(lengths)
    if len(roles) > 1 and max(lengths) - total > _allowed_difference(roles, rate):
        return [Span(0, total, reason="pair_mismatch")]

    activity = None
    pauses = None
    frame = power_frame(options, rate, segments)
    if samples is not None and total and frame:
        power = samples.power(total, frame)
        if options.trim or options.mode == "silence" or segmentation:
            speech = segmentation.speech if segmentation else None
            activity = Activity(power, frame, total, options.silence_db, speech, rate)
        if options.mode in ("cues", "segments"):
            pauses = Pauses(power, frame, total)
    trim = partial(activity.trim, margin=options.margin) if activity else None

    turns = segmentation.turns if segmentation else None
    if segmentation and segmentation.cuts:
        spans = _cut_aligned(segmentation.cuts, total, options, activity)
        left_out = (turn for turn in turns or () if turn.reason)
        return spans + [
            Span(*turn.in_samples(rate, total), reason=turn.reason) for turn in left_out
        ]
    if options.mode == "silence" and activity:
        return cut_at_silences(activity, options, rate, turns)
    if options.mode == "silence":
        return _typical_phrases(total, options, rate)
    if options.mode == "cues":
        shares = [segment.text_share or 0 for segment in segments]
        spans = cut_cues(
            cues_in_samples(segments, rate), total, options, rate, pauses, trim, shares
        )
        return pack_windows(spans, segments, options, rate, pauses)
    if options.mode == "segments":
        spans = cut_segments(segments, total, options, rate, trim)
        return pack_windows(spans, segments, options, rate, pauses)

    start, end = 0, total
    trimmed = []
    if trim:
        start, end = trim(0, total)
        trimmed = [Span(0, start, reason="trimmed"), Span(end, total, reason="trimmed")]
    if options.mode == "fixed":
        return trimmed + cut_fixed(start, end, options)
    return trimmed + to_multiple(Span(start, end), options, total)


def _cut_aligned(
    phrases: Sequence[AlignedSpan], total: int, options: ChunkOptions, activity: Activity | None
) -> list[Span]:
    """The spans of the cuts that were chosen by a text."""
    spans = [Span(0, total, reason="pause")]
    if activity:
        spans += [Span(start, end, reason="not_speech") for start, end in activity.other_sounds]
    next_starts = [phrase.start for phrase in phrases[1:]] + [total]
    for phrase, next_start in zip(phrases, next_starts, strict=True):
        span = Span(min(phrase.start, total), min(phrase.end, total), forced=phrase.forced)
        if phrase.reason:
            spans.append(span._replace(reason=phrase.reason))
        else:
            spans += to_multiple(
                span._replace(segment=phrase.segment), options, min(next_start, total)
            )
    return spans


def _allowed_difference(roles: Sequence[AudioInfo], rate: int) -> float:
    """Roles may differ in length by one of their own samples, or by a lossy codec's padding."""
    if all(info.lossless for info in roles):
        return ceil_div(rate, min(info.sample_rate for info in roles))
    return _LOSSY_SLACK_SECONDS * rate


def _typical_phrases(total: int, options: ChunkOptions, rate: int) -> list[Span]:
    """A dry run's guess at the clips of `cut_at_silences`."""
    spans = []
    seconds = cycle(_TYPICAL_PHRASE_SECONDS)
    start = 0
    while start < total:
        length = min(max(next(seconds) * rate, options.shortest), options.longest)
        end = min(total, start + length)
        spans.append(within_limits(Span(start, end), options))
        start = end
    return spans
