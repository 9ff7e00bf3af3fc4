"""FFmpeg's libraries, in process, through PyAV: lossy audio, video, and whatever else."""

import os
from collections.abc import Generator, Iterator
from typing import Any

import av
import av.logging
import numpy as np
from msgspec.structs import replace

from audionorm.audio.containers.mpeg_splice import splice
from audionorm.audio.decoders import demuxers
from audionorm.audio.decoders.pieces import Piece, PieceStream
from audionorm.audio.dsp.arrays import Block
from audionorm.audio.stream import BLOCK_FRAMES
from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat
from audionorm.core.records import AudioInfo, AudioRef, SubtitleTrack, SubtitleTracks
from audionorm.core.slices import Slice

_SAMPLE_FORMATS = {
    "u8": "uint8",
    "s16": "int16",
    "s32": "int32",
    "flt": "float32",
    "dbl": "float64",
}
_EXACT_DURATIONS = ("ape", "wv", "tta", "tak")
_MAX_GAP_SECONDS = 3600
_AMR_PAUSES = {"amr_nb": (8, 15), "amr_wb": (9, 14, 15)}
"""The frame types that phones send in pauses (3GPP TS 26.101 and 26.201). FFmpeg decodes none."""

_TEXT_SUBTITLES = ("subrip", "srt", "ass", "ssa", "webvtt", "mov_text", "text")
_ONE_FILE = {"format_whitelist": demuxers.ALLOWED, "protocol_whitelist": "none"}
_STRICT = {"err_detect": "crccheck+explode", "threads": "1"}


def version() -> str:
    """The version of the FFmpeg inside PyAV."""
    return str(av.ffmpeg_version_info)


def read_subtitle_tracks(audio: AudioRef, track: int | str) -> SubtitleTracks:
    """The subtitles inside a file. A file that cannot be read has none: decoding names its fault."""
    try:
        with audio.open() as file:
            demuxer: Any = av.open(file, "r", container_options=_ONE_FILE, metadata_errors="ignore")
            with demuxer:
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
    audio = _find_audio_track(demuxer, audio_track)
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


def _find_audio_track(demuxer: Any, wanted: int | str) -> Any:
    """The audio track that the setting `track` names, by its number or language, or None."""
    for index, track in enumerate(demuxer.streams.audio):
        if wanted == index or str(wanted).lower() == (track.language or "").lower():
            return track
    return None


class FlacDecoder:
    """The decoder alone, for a file that begins with `head`."""

    def __init__(self, head: bytes, rate: int, channels: int) -> None:
        self._rate = rate
        self._channels = channels
        self._context: Any = av.CodecContext.create("flac", "r")
        self._context.extradata = head
        # Channels that lie apart are quicker to mix. Over 16 bits, they come as s32p.
        self._context.options = _STRICT | {"request_sample_fmt": "s16p"}

    def decode(self, data: bytes) -> Block | None:
        """The frames in `data` up to the first bad one, or None if they are not like the head."""
        # FFmpeg reads a little past a packet's end, and so pads those that it allocates.
        packet = av.Packet(len(data))
        packet.update(data)
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            return None
        channels = self._channels
        decoded = [(frame.planes, frame.samples, frame.sample_rate) for frame in frames]
        if {(rate, len(planes)) for planes, _, rate in decoded} != {(self._rate, channels)}:
            return None
        width = frames[0].format.bytes
        joined = bytearray().join(
            memoryview(planes[channel])[: samples * width]
            for channel in range(channels)
            for planes, samples, _ in decoded
        )
        return _as_block(np.frombuffer(joined, f"i{width}").reshape(channels, -1).T)


class PyavStream(PieceStream):
    """Any container and codec that FFmpeg knows."""

    def _open(self) -> None:
        super()._open()
        mp3_frames = self.container.mp3_frames
        if mp3_frames and not mp3_frames.has_xing_frame:  # Here, a Xing frame has a wrong count.
            self.seekable_frames = mp3_frames.total * mp3_frames.samples

    def seek(self, frame: int) -> None:
        container = self.container
        assert container.mp3_frames
        self.close()
        [(_, end)] = container.parts
        self.file, self.position = splice(self.file, container.mp3_frames, end, frame)
        container.parts = [(0, self.file.seek(0, os.SEEK_END))]
        super()._open()
        self.read(frame - self.position)

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        av.logging.set_level(av.logging.ERROR)  # Demuxers report holes only in the log.
        try:
            demuxer: Any = av.open(
                Slice(self.file, start, end),
                "r",
                format=demuxers.FORCED.get(self.container.name or ""),
                container_options=_ONE_FILE,
                metadata_errors="ignore",
                buffer_size=2**18,
            )
        except av.FFmpegError as cause:
            raise DecodeError("unreadable", f"no decoder can open it ({cause.strerror})") from None
        with demuxer:
            self.container.name = self.container.name or demuxer.format.name.split(",")[0]
            track = self._select_track(demuxer)
            if demuxer.streams.subtitles:
                self.flags.add("subtitle_track")
            if len(demuxer.streams.audio) > 1 and self.options.track == 0:
                self.flags.add("other_tracks")
            self._read_claimed_length(demuxer, track)
            yield from self._joined_frames(demuxer, track)

    def _select_track(self, demuxer: Any) -> Any:
        """The wanted audio track. The demuxer is told to pass over all other streams."""
        track = _find_audio_track(demuxer, self.options.track)
        if track is None:
            raise DecodeError("no_audio", _no_such_track(demuxer, self.options.track))
        if track.codec_context is None:
            raise DecodeError("unreadable", "there is no decoder for its codec")
        for stream in demuxer.streams:
            if stream is not track:
                stream.discard = av.stream.Discard.all
        track.codec_context.options = dict(_STRICT)
        return track

    def _read_claimed_length(self, demuxer: Any, track: Any) -> None:
        if self.container.claimed_seconds is not None:
            return
        if track.duration and track.time_base:
            self.container.claimed_seconds = float(track.duration * track.time_base)
            if demuxer.format.name in _EXACT_DURATIONS:
                self.container.promised_frames = round(self.container.claimed_seconds * track.rate)
        elif demuxer.duration:
            self.container.claimed_seconds = demuxer.duration / av.time_base

    def _frames(self, demuxer: Any, track: Any) -> Iterator[Any]:
        # A broadcast is recorded from the middle of a packet.
        may_start_badly = self.container.name in ("mpegts", "mpeg")
        has_started = False
        errors_before = av.logging.get_last_error()[0]
        decode = track.codec_context.decode
        pause_types = _AMR_PAUSES.get(track.codec_context.codec.canonical_name)
        try:
            for packet in demuxer.demux(track):
                if pause_types and _is_amr_pause(packet, pause_types):
                    yield _amr_silence(track.rate, packet.pts)
                    continue
                try:
                    frames = decode(packet)
                except av.FFmpegError as cause:
                    if has_started or not may_start_badly:
                        self.report_damage(
                            f"the packet at byte {packet.pos or 0:,} is bad ({cause.strerror})"
                        )
                    continue
                has_started = True
                yield from frames
        except av.FFmpegError as cause:
            self.report_damage(f"its container breaks off ({cause.strerror})")
        errors, last_error = av.logging.get_last_error()
        if errors > errors_before and last_error:
            _, origin, message = last_error
            if origin == demuxer.format.name:
                self.report_damage(f"its container is broken ({message.strip()})")

    def _joined_frames(self, demuxer: Any, track: Any) -> Iterator[Piece]:
        """Frames joined into large blocks, since each conversion to numpy costs more than a frame."""
        clock = _Clock(demuxer, track) if self.container.name in demuxers.TIMED else None
        timeline = self.options.timeline
        fifo: Any = None
        for frame in self._frames(demuxer, track):
            jump = clock.jump(frame, timeline) if clock else 0
            if jump and clock and clock.frames_seen > 1:
                self.flags.add("timestamp_gap")
            if not timeline:
                jump = 0
            frame.pts = None
            if fifo is not None and not jump:
                try:
                    fifo.write(frame)
                except ValueError:  # The rate, layout or sample format has changed.
                    pass
                else:
                    while fifo.samples >= self.wanted_frames:
                        yield _piece(fifo.read(self.wanted_frames))
                    continue
            # The first frame, a jump and a new format each start a new queue.
            if fifo is not None and fifo.samples:
                yield _piece(fifo.read())
            self._adopt_format(_format(track, frame))
            fifo = av.AudioFifo()
            if jump < 0:
                block, rate = _piece(frame)
                yield block[-jump:], rate
            else:
                yield from _silence(jump, frame)
                fifo.write(frame)
        if fifo is not None and fifo.samples:
            yield _piece(fifo.read())


class _Clock:
    """The time that the audio has reached, to compare each frame's timestamp with."""

    def __init__(self, demuxer: Any, track: Any) -> None:
        self.frames_seen = 0
        self._tick = float(track.time_base or 0)
        # A negative start is the codec's lead-in, which lies before the picture and the subtitles.
        self._expected = max(0, demuxer.start_time or 0) / av.time_base
        # Vorbis's timestamps wander by up to one of its blocks.
        self._slack = 0.15 if track.codec_context.name == "vorbis" else demuxers.GAP_SECONDS

    def jump(self, frame: Any, timeline: bool) -> int:
        """The samples missing before `frame`, or, if negative, those of it that come too early."""
        self.frames_seen += 1
        is_first = self.frames_seen == 1
        rate = frame.sample_rate or 1
        samples = frame.samples
        pts = frame.pts
        seconds_late = 0.0 if pts is None else pts * self._tick - self._expected
        jump = round(seconds_late * rate) if is_first or abs(seconds_late) > self._slack else 0
        if timeline and seconds_late < -1 and not is_first:  # The clock was set back.
            self._expected += seconds_late
            jump = 0
        elif timeline:
            jump = max(jump, -samples)
        self._expected += (jump + samples) / rate
        return jump


def _no_such_track(demuxer: Any, wanted: int | str) -> str:
    tracks = demuxer.streams.audio
    if not tracks:
        return "it has no audio track"
    names = (f"{index} ({track.language or 'untagged'})" for index, track in enumerate(tracks))
    return f"it has no audio track {wanted}, only {', '.join(names)}"


def _is_amr_pause(packet: Any, pause_types: tuple[int, ...]) -> bool:
    return 0 < packet.size <= 7 and (bytes(packet)[0] >> 3 & 15) in pause_types


def _amr_silence(rate: int, pts: int | None) -> Any:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, rate // 50), np.float32), "fltp", "mono")
    frame.sample_rate = rate
    frame.pts = pts
    return frame


def _silence(frames: int, like: Any) -> Iterator[Piece]:
    """Pieces of silence with the rate and the channels of the frame `like`."""
    if frames > _MAX_GAP_SECONDS * like.sample_rate:
        raise DecodeError("limit", "its timestamps have a gap of more than an hour")
    for start in range(0, frames, BLOCK_FRAMES):
        shape = (min(BLOCK_FRAMES, frames - start), like.layout.nb_channels)
        yield np.zeros(shape, np.int16), like.sample_rate


def _format(track: Any, frame: Any) -> AudioInfo:
    codec = track.codec_context.codec.canonical_name
    layout = tuple(channel.name for channel in frame.layout.channels)
    info = AudioInfo(
        codec=codec,
        decoder="pyav",
        sample_rate=frame.sample_rate,
        channels=frame.layout.nb_channels,
        layout=layout,
    )
    stored = _SAMPLE_FORMATS.get(frame.format.packed.name, codec)
    return replace(info, sample_format=stored if info.lossless else codec)


def _piece(frame: Any) -> Piece:
    samples: Block = frame.to_ndarray()
    block = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    return _as_block(block), frame.sample_rate


def _as_block(block: Block) -> Block:
    if block.dtype == np.uint8:
        return (block.astype(np.int16) - 128) << 8
    if block.dtype.kind == "i" and block.itemsize > 2:
        return np.multiply(block, np.float32(2.0 ** (1 - 8 * block.itemsize)), dtype=np.float32)
    return block.astype(np.float32) if block.dtype == np.float64 else block
