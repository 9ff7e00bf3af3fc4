"""The subtitle tracks inside a video."""

from typing import Any

import av

from audionorm.audio.decoders.pyav.library import find_audio_track, open_demuxer
from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat
from audionorm.core.records import AudioRef, SubtitleTrack, SubtitleTracks

_TEXT_SUBTITLES = ("subrip", "srt", "ass", "ssa", "webvtt", "mov_text", "text")


def read_subtitle_tracks(audio: AudioRef, track: int | str) -> SubtitleTracks:
    """The subtitles inside a file. A file that cannot be read has none: decoding names its fault."""
    try:
        with audio.open() as file, open_demuxer(file) as demuxer:
            return _subtitle_tracks(demuxer, track)
    except (av.FFmpegError, DecodeError, OSError):
        return SubtitleTracks()


def _subtitle_tracks(demuxer: Any, audio_track: int | str) -> SubtitleTracks:
    streams = demuxer.streams.subtitles
    events = _subtitle_events(
        demuxer, [stream for stream in streams if _codec_name(stream) in _TEXT_SUBTITLES]
    )
    tracks = tuple(
        SubtitleTrack(
            codec=_codec_name(stream),
            language=stream.language,
            title=stream.metadata.get("title", ""),
            events=events.get(stream.index),
        )
        for stream in streams
    )
    audio = find_audio_track(demuxer, audio_track)
    return SubtitleTracks(tracks=tracks, audio_language=None if audio is None else audio.language)


def _subtitle_events(demuxer: Any, streams: list[Any]) -> dict[int, list[tuple[int, int, str]]]:
    """The events of some subtitle streams, by each stream's index."""
    events: dict[int, list[tuple[int, int, str]]] = {stream.index: [] for stream in streams}
    if not streams:
        return events
    for stream in demuxer.streams:
        if stream.index not in events:
            stream.discard = av.stream.Discard.all
    origin_ms = max(0, demuxer.start_time or 0) * 1000 // av.time_base
    for packet in demuxer.demux(streams):
        heartbeat()
        data = bytes(packet)
        if _codec_name(packet.stream) == "mov_text":  # Its length comes first, and styles after.
            data = data[2 : 2 + int.from_bytes(data[:2], "big")]
        if data and packet.pts is not None:
            end_pts = packet.pts + (packet.duration or 0)
            start_ms = round(1000 * packet.pts * packet.time_base) - origin_ms
            end_ms = round(1000 * end_pts * packet.time_base) - origin_ms
            events[packet.stream.index].append((start_ms, end_ms, data.decode(errors="replace")))
    return events


def _codec_name(stream: Any) -> str:
    return str(stream.codec_context.name) if stream.codec_context else ""
