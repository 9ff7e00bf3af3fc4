"""Stage 4: decide where a source is cut."""

from collections.abc import Sequence
from functools import partial

from audionorm.audio.buffer import AudioBuffer
from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.cues import cues_in_samples, cut_cues
from audionorm.audio.chunking.fixed import cut_fixed
from audionorm.audio.chunking.pauses import Pauses
from audionorm.audio.chunking.segments import cut_segments
from audionorm.audio.chunking.silence import cut_at_silences
from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple, within_limits
from audionorm.core.lengths import resampled_length
from audionorm.core.records import AudioInfo, Cut, Heard, Segment

_LOSSY_SLACK_SECONDS = 0.15
_TYPICAL_PHRASE_SECONDS = (3, 5, 7)


def power_frame(options: ChunkOptions, rate: int) -> int:
    """The samples over which a cutter measures power, or 0 if it needs none."""
    return rate // 100 if options.trim or options.mode in ("silence", "cues") else 0


def chunk(
    roles: Sequence[AudioInfo],
    samples: AudioBuffer | None,
    segments: Sequence[Segment],
    options: ChunkOptions,
    rate: int,
    heard: Heard | None = None,
) -> list[Span]:
    """Spans that cover a source at `rate`. Those that are left out have a reason.

    `samples` are the first role's. A dry run has none, so it trims nothing and guesses at pauses.
    """
    lengths = [resampled_length(info.num_frames, info.sample_rate, rate) for info in roles]
    total = min(lengths)
    if len(roles) > 1 and max(lengths) - total > _allowed_difference(roles, rate):
        return [Span(0, total, reason="pair_mismatch")]
    activity = pauses = None
    if samples is not None and total and (frame := power_frame(options, rate)):
        power = samples.power(total, frame)
        if options.trim or options.mode == "silence":
            speech = heard.speech if heard else None
            activity = Activity(power, frame, total, options.silence_db, speech, rate)
        if options.mode == "cues":
            pauses = Pauses(power, frame, total)
    if heard and heard.cuts:
        return _aligned(heard.cuts, total, options, activity.other_sounds if activity else ())
    if options.mode == "silence" and activity:
        return cut_at_silences(activity, options, rate)
    if options.mode == "silence":
        return _typical_phrases(total, options, rate)
    trim = partial(activity.trim, margin=options.margin) if activity else None
    if options.mode == "cues":
        return cut_cues(cues_in_samples(segments, rate), total, options, rate, pauses, trim)
    if options.mode == "segments":
        return cut_segments(segments, total, options, rate, trim)
    start, end, trimmed = 0, total, []
    if activity:
        start, end = activity.trim(0, total, options.margin)
        trimmed = [Span(0, start, reason="trimmed"), Span(end, total, reason="trimmed")]
    if options.mode == "fixed":
        return trimmed + cut_fixed(start, end, options)
    return trimmed + to_multiple(Span(start, end), options, total)


def _aligned(
    cuts: Sequence[Cut], total: int, options: ChunkOptions, others: Sequence[tuple[int, int]]
) -> list[Span]:
    spans = [Span(0, total, reason="pause")]
    spans += (Span(start, end, reason="not_speech") for start, end in others)
    for cut, room in zip(cuts, [*(cut.start for cut in cuts[1:]), total], strict=True):
        span = Span(min(cut.start, total), min(cut.end, total), forced=cut.forced)
        if cut.words:
            spans += to_multiple(span, options, min(room, total))
        else:
            spans.append(span._replace(reason="unaligned"))
    return spans


def _allowed_difference(roles: Sequence[AudioInfo], rate: int) -> float:
    """Roles may differ in length by one of their own samples, or by a lossy codec's padding."""
    if all(info.lossless for info in roles):
        return -(-rate // min(info.sample_rate for info in roles))
    return _LOSSY_SLACK_SECONDS * rate


def _typical_phrases(total: int, options: ChunkOptions, rate: int) -> list[Span]:
    spans, start = list[Span](), 0
    while start < total:
        length = _TYPICAL_PHRASE_SECONDS[len(spans) % len(_TYPICAL_PHRASE_SECONDS)] * rate
        end = min(total, start + min(max(length, options.shortest), options.longest))
        spans.append(within_limits(Span(start, end), options))
        start = end
    return spans
