"""Choose among the subtitle tracks inside a video, and make cues of that one."""

import re
from collections.abc import Sequence
from decimal import Decimal

from audionorm.core.config.schema import Cues
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.languages import language_code
from audionorm.core.records import Segment, SubtitleTrack, SubtitleTracks
from audionorm.metadata.timed.ass import Event, spoken_captions
from audionorm.metadata.timed.timed_file import Caption
from audionorm.metadata.timed.utterances import utterances

_PARTIAL_TITLE = re.compile(r"sign|song|forced|comment", re.IGNORECASE)


def read_track(
    path: str, tracks: SubtitleTracks, cues: Cues, language: str | None
) -> list[Segment | Finding]:
    """The cues of the track in `cues.language`, or else in the language that is spoken.

    `language` counts if the audio track is not tagged. Raises ConfigError if no track will do.
    """
    track = _choose_track(path, tracks, cues.language, language)
    return _track_cues(path, track, cues.styles, cues.offset_seconds)


def _choose_track(
    path: str, subtitles: SubtitleTracks, wanted: str | None, spoken: str | None
) -> SubtitleTrack:
    tracks = [track for track in subtitles.tracks if track.events is not None]
    if not tracks:
        raise ConfigError(f"The subtitles in {path} are pictures. Put an SRT file beside it.")
    languages = list(dict.fromkeys(language_code(track.language) for track in tracks))
    tags = ", ".join(code or "untagged" for code in languages)
    language = (
        language_code(wanted) or language_code(subtitles.audio_language) or language_code(spoken)
    )
    if language and language in languages:
        tracks = [track for track in tracks if language_code(track.language) == language]
    elif language and languages != [None]:
        raise ConfigError(
            f"{path} has subtitles in {tags}, not in {language}, so they may be a translation. If "
            "they are what is said, choose them with cues.language."
        )
    elif len(languages) > 1:
        raise ConfigError(f"{path} has subtitles in {tags}. Choose with cues.language.")
    full_tracks = [track for track in tracks if not _PARTIAL_TITLE.search(track.title)]
    return max(full_tracks or tracks, key=lambda track: len(track.events or ()))


def _track_cues(
    path: str, track: SubtitleTrack, styles: Sequence[str], offset_seconds: float
) -> list[Segment | Finding]:
    events = track.events or []
    if track.codec in ("ass", "ssa"):
        captions = spoken_captions(path, _ass_events(events), styles)
    else:
        captions = [
            Caption(Decimal(start_ms) / 1000, Decimal(end_ms) / 1000, tuple(text.splitlines()))
            for start_ms, end_ms, text in events
        ]
    language = language_code(track.language)
    captions = [caption._replace(language=language) for caption in captions]
    return list(utterances(path, captions, offset_seconds))


def _ass_events(packets: Sequence[tuple[int, int, str]]) -> list[Event]:
    """Matroska keeps an event as: order, layer, style, name, three margins, effect, text."""
    events = []
    for start_ms, end_ms, packet in packets:
        fields = packet.split(",", 8)
        if len(fields) == 9:
            _, _, style, name, _, _, _, effect, text = fields
            events.append(Event(start_ms, end_ms, style, name, effect, text))
    return events
