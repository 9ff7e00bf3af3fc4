"""Choose among the subtitle tracks inside a video, and make cues of that one."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from msgspec.structs import replace

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.languages import language_code
from audionorm.core.records import Segment, SubtitleTrack, SubtitleTracks
from audionorm.metadata.timed.ass import Event, spoken_captions
from audionorm.metadata.timed.caption import Caption
from audionorm.metadata.timed.utterances import utterances

_PARTIAL = re.compile(r"sign|song|forced|comment", re.IGNORECASE)


def choose_track(
    path: str, found: SubtitleTracks, wanted: str | None, spoken: str | None
) -> SubtitleTrack:
    """The track in the `wanted` language, or else in that of the audio. Raises ConfigError."""
    tracks = [track for track in found.tracks if track.events is not None]
    if not tracks:
        raise ConfigError(f"The subtitles in {path} are pictures. Put an SRT file beside it.")
    tags = ", ".join(dict.fromkeys(language_code(track.language) or "untagged" for track in tracks))
    language = language_code(wanted) or language_code(found.audio_language) or language_code(spoken)
    languages = {language_code(track.language) for track in tracks}
    if language in languages and language:
        tracks = [track for track in tracks if language_code(track.language) == language]
    elif language and languages != {None}:
        raise ConfigError(
            f"{path} has subtitles in {tags}, not in {language}, so they may be a translation. If "
            "they are what is said, choose them with cues.language."
        )
    elif len(languages) > 1:
        raise ConfigError(f"{path} has subtitles in {tags}. Choose with cues.language.")
    return max(tracks, key=lambda at: (not _PARTIAL.search(at.title), len(at.events or ())))


def track_cues(
    path: str, track: SubtitleTrack, styles: Sequence[str]
) -> Iterator[Segment | Finding]:
    captions: Iterator[Caption | Finding]
    if track.codec in ("ass", "ssa"):
        # Matroska keeps an event as: order, layer, style, name, three margins, effect, text.
        rows = ((start, end, text.split(",", 8)) for start, end, text in track.events or ())
        events = [
            Event(a, b, row[2], row[3], row[7], row[8]) for a, b, row in rows if len(row) == 9
        ]
        captions = spoken_captions(path, events, styles)
    else:
        captions = (
            Caption(Decimal(start) / 1000, Decimal(end) / 1000, tuple(text.splitlines()))
            for start, end, text in track.events or ()
        )
    for cue in utterances(path, captions):
        yield (
            cue
            if isinstance(cue, Finding)
            else replace(cue, language=language_code(track.language))
        )
