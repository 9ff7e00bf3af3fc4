"""How audio is cut for a trainer."""

from itertools import chain

from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA
from audionorm.core.doubts import doubts_among, text_doubts
from audionorm.core.extras import has_extra
from audionorm.core.records import Segment, Source
from audionorm.core.texts import in_case, letters, spoken_letters
from audionorm.targets.target import Target

_SHORT_TEXT = 60
_BRISK_LETTERS_A_SECOND = 18


def chunk_mode(target: Target, *, timed: str | None, text: str | None) -> str:
    """How to cut one source. `timed` is `segments` or `cues`, if it has such times.

    A transcript belongs to its whole file, so such a file is not cut unasked, unless it is aligned.
    """
    config = target.config
    mode = config.chunk.mode
    if text is not None and not timed:
        if mode == "auto" and _is_to_be_aligned(target, text):
            return "align"
        if mode == "segments" or (target.needs_text and mode in ("auto", "cues")):
            return "none"
    if mode != "auto":
        return mode
    if config.has_clip_length and not (timed and target.needs_text):
        return "fixed"
    if timed:
        return timed
    is_transcribed_later = config.speech.transcribe and text is None
    wants_phrases = target.needs_text or target.learns_voices or is_transcribed_later
    return "silence" if wants_phrases else "none"


def _is_to_be_aligned(target: Target, text: str) -> bool:
    """Whether a text is too long for any one clip, and may have its words found in its audio."""
    config = target.config
    if not target.needs_text or len(text) < _SHORT_TEXT or config.has_clip_length:
        return False
    if config.text.cleaned or config.corpus == "none" or "text_length" in config.ignore:
        return False
    rate = config.output_rate
    longest = target.limits_at(rate).max_samples / rate
    seconds = min(longest, config.chunk.max_seconds or longest)
    findings = target.check_text(Segment(text=target.list_text(text)), None)
    is_too_long = spoken_letters(text) > _BRISK_LETTERS_A_SECOND * seconds or any(
        finding.code == "text_length" and finding.severity == "error" for finding in findings
    )
    return is_too_long and has_extra("speech")


def window_share(
    target: Target, text: str, language: str | None, seconds: float, text_source: str | None
) -> float | None:
    """A text's share of a window's labels. One in doubt has none, and keeps no others waiting."""
    if not (target.transcripts and target.transcripts.text_share):
        return None
    flags = [doubt.code for doubt in text_doubts("", text, seconds, text_source)]
    if doubts_among(flags, target.config.ignore, confirmed=False):
        return None
    return target.transcripts.text_share(target, in_case(text, target.config.text.case, language))


def with_windows(target: Target, source: Source) -> Source:
    """The source, with those segments marked that the trainer wants packed into windows.

    A clip has one value of each label, so a window ends where one changes.
    """
    if len(source.segments) < 2 or source.mode not in ("cues", "segments"):
        return source
    config = target.config
    conditions = " ".join(
        [*config.filters.where, config.split.by, *chain(*config.split.assign.values())]
    )

    def labels(row: Segment) -> tuple[object, ...]:
        in_use = {name: value for name, value in row.extra.items() if EXTRA + name in conditions}
        return row.speaker, row.language, row.channel, row.split, row.group, row.labels, in_use

    segments: list[Segment] = []
    for row in source.segments:
        if row.text and row.end is not None:
            seconds = float(row.end - (row.start or 0))
            if share := window_share(target, row.text, row.language, seconds, row.text_source):
                before = segments[-1] if segments else row
                is_repeated = letters(before.text or "") == letters(row.text)  # It may be a loop.
                row = replace(
                    row,
                    text_share=share,
                    starts_window=is_repeated or labels(before) != labels(row),
                )
        segments.append(row)
    return replace(source, segments=tuple(segments))
