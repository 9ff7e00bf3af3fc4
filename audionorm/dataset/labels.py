"""What each clip says, and who says it. Labels come from text files, so they need no decoding."""

from msgspec.structs import replace

from audionorm.ids import as_text
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.speakers import SpeakerNames
from audionorm.types import Clip, Source, SourceResult

_UNEVEN_DB = 18


def label_clips(
    source: Source, result: SourceResult, clip_rows: ClipMatcher, speakers: SpeakerNames
) -> list[Clip]:
    """A source's clips with their texts and speakers. A row that names a clip ranks highest."""
    own_rows, name, clips = clip_rows.match(result.clips), as_text(source.name), []
    listed = source.transcript.speaker if source.transcript else None
    whole = source.transcript if source.transcript and is_whole(source, result) else None
    for at, clip in enumerate(result.clips):
        row, speaker, cued = whole, source.speaker, None
        if clip.segment is not None:
            row = source.segments[clip.segment]
            cued = row.speaker
            speaker = speakers.of(source.name, listed, cued)
        if own := own_rows.get(at):
            speaker = speakers.of(source.name, own.speaker or listed, cued)
            row = own if own.text else row
        text, cleaned = (row.text, row.cleaned) if row else (None, False)
        clips.append(
            replace(clip, source=name, original=name, speaker=speaker, text=text, cleaned=cleaned)
        )
    return flag_uneven_gain(clips)


def flag_uneven_gain(clips: list[Clip]) -> list[Clip]:
    """Flag the clips that were raised far more than the louder clips of their source."""
    if len(clips) < 2:
        return clips
    usual = sorted(clip.gain_db for clip in clips)[len(clips) // 4]
    least = max(usual + _UNEVEN_DB, _UNEVEN_DB / 2)
    return [replace(c, flags=(*c.flags, "uneven_gain")) if c.gain_db > least else c for c in clips]


def is_whole(source: Source, result: SourceResult) -> bool:
    """Whether a source's one clip holds all that was said in it, and so may carry its transcript."""
    if result.failure or result.infos[0].damage:
        return False
    lost = result.unused.keys() - {"trimmed", "pause"}
    return source.mode == "none" or (len(result.clips) == 1 and not lost)
