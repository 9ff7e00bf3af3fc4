"""FFmpeg's libraries, in process, through PyAV: lossy audio, video, and whatever else."""

from collections.abc import Generator, Iterator
from typing import Any

import av
import av.logging
import numpy as np
from msgspec.structs import replace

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
_LONGEST_GAP_SECONDS = 3600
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


def _subtitle_tracks(demuxer: Any, wanted: int | str) -> SubtitleTracks:
    streams = demuxer.streams.subtitles
    codecs = {at.index: at.codec_context.name if at.codec_context else "" for at in streams}
    events: dict[int, list[tuple[int, int, str]]] = {
        index: [] for index, codec in codecs.items() if codec in _TEXT_SUBTITLES
    }
    for stream in demuxer.streams:
        if stream.index not in events:
            stream.discard = av.stream.Discard.all
    origin = max(0, demuxer.start_time or 0) * 1000 // av.time_base
    for packet in demuxer.demux([demuxer.streams[at] for at in events]) if events else ():
        heartbeat()
        data = bytes(packet)
        if codecs[packet.stream.index] == "mov_text":  # Its length comes first, and styles after.
            data = data[2 : 2 + int.from_bytes(data[:2], "big")]
        if data and packet.pts is not None:
            times = packet.pts, packet.pts + (packet.duration or 0)
            start, end = (round(1000 * time * packet.time_base) - origin for time in times)
            events[packet.stream.index].append((start, end, data.decode(errors="replace")))
    tracks = (
        SubtitleTrack(
            codec=codecs[at.index], language=at.language, title=at.metadata.get("title", ""),
            events=events.get(at.index),
        )
        for at in streams
    )  # fmt: skip
    spoken = (
        at.language for index, at in enumerate(demuxer.streams.audio) if _is(wanted, index, at)
    )
    return SubtitleTracks(tracks=tuple(tracks), audio_language=next(spoken, None))


def _is(wanted: int | str, index: int, track: Any) -> bool:
    """Whether an audio track is the one that the setting `track` names."""
    return wanted == index or str(wanted).lower() == (track.language or "").lower()


class FlacDecoder:
    """The decoder alone, for a file that begins with `head`."""

    def __init__(self, head: bytes, rate: int, channels: int) -> None:
        self._shape = rate, channels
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
        decoded = [(frame.planes, frame.samples, frame.sample_rate) for frame in frames]
        if {(rate, len(planes)) for planes, _, rate in decoded} != {self._shape}:
            return None
        width, channels = frames[0].format.bytes, self._shape[1]
        joined = bytearray().join(
            memoryview(planes[channel])[: samples * width]
            for channel in range(channels)
            for planes, samples, _ in decoded
        )
        return _as_block(np.frombuffer(joined, f"i{width}").reshape(channels, -1).T)


class PyavStream(PieceStream):
    """Any container and codec that FFmpeg knows."""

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
            track = self._track(demuxer)
            if demuxer.streams.subtitles:
                self.flags.add("subtitle_track")
            self._claim(demuxer, track)
            yield from self._gathered(demuxer, track)

    def _track(self, demuxer: Any) -> Any:
        tracks, wanted = demuxer.streams.audio, self.options.track
        for index, track in enumerate(tracks):
            if _is(wanted, index, track):
                if track.codec_context is None:
                    raise DecodeError("unreadable", "there is no decoder for its codec")
                for other in demuxer.streams:
                    if other is not track:
                        other.discard = av.stream.Discard.all
                track.codec_context.options = dict(_STRICT)
                return track
        held = ", ".join(
            f"{at} ({track.language or 'untagged'})" for at, track in enumerate(tracks)
        )
        problem = (
            f"it has no audio track {wanted}, only {held}" if held else "it has no audio track"
        )
        raise DecodeError("no_audio", problem)

    def _claim(self, demuxer: Any, track: Any) -> None:
        if self.container.claimed_seconds is not None:
            return
        if track.duration and track.time_base:
            self.container.claimed_seconds = float(track.duration * track.time_base)
            if demuxer.format.name in _EXACT_DURATIONS:
                self.container.promised_frames = round(self.container.claimed_seconds * track.rate)
        elif demuxer.duration:
            self.container.claimed_seconds = demuxer.duration / av.time_base

    def _frames(self, demuxer: Any, track: Any) -> Iterator[Any]:
        started = False
        # A broadcast is recorded from the middle of a packet.
        lenient = self.container.name in ("mpegts", "mpeg")
        logged = av.logging.get_last_error()[0]
        decode = track.codec_context.decode
        pauses = _AMR_PAUSES.get(track.codec_context.codec.canonical_name)
        try:
            for packet in demuxer.demux(track):
                if pauses and 0 < packet.size <= 7 and bytes(packet)[0] >> 3 & 15 in pauses:
                    yield _amr_silence(track.rate, packet.pts)
                    continue
                try:
                    frames = decode(packet)
                except av.FFmpegError as cause:
                    if started or not lenient:
                        self.report_damage(
                            f"the packet at byte {packet.pos or 0:,} is bad ({cause.strerror})"
                        )
                    continue
                started = True
                yield from frames
        except av.FFmpegError as cause:
            self.report_damage(f"its container breaks off ({cause.strerror})")
        errors, last = av.logging.get_last_error()
        if errors > logged and last and last[1] == demuxer.format.name:
            self.report_damage(f"its container is broken ({last[2].strip()})")

    def _gathered(self, demuxer: Any, track: Any) -> Iterator[Piece]:
        """Frames joined into large blocks, since each conversion to numpy costs more than a frame."""
        clock = _Clock(demuxer, track) if self.container.name in demuxers.TIMED else None
        fifo: Any = None
        for frame in self._frames(demuxer, track):
            jump = clock.jump(frame, self.options.timeline) if clock else 0
            if jump and clock and clock.frames_seen > 1:
                self.flags.add("timestamp_gap")
            frame.pts = None
            if fifo is not None and not (jump and self.options.timeline):
                try:
                    fifo.write(frame)
                except ValueError:  # The rate, layout or sample format has changed.
                    pass
                else:
                    while fifo.samples >= self.wanted_frames:
                        yield _piece(fifo.read(self.wanted_frames))
                    continue
            if fifo is not None and fifo.samples:
                yield _piece(fifo.read())
            self.announce(_format(track, frame))
            fifo = av.AudioFifo()
            if self.options.timeline and jump < 0:
                yield _piece(frame)[0][-jump:], frame.sample_rate
                continue
            if self.options.timeline:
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
        rate, samples, pts = frame.sample_rate or 1, frame.samples, frame.pts
        late = 0.0 if pts is None else pts * self._tick - self._expected
        self.frames_seen += 1
        jump = round(late * rate) if abs(late) > self._slack or self.frames_seen == 1 else 0
        if timeline and late < -1 and self.frames_seen > 1:  # The clock was set back.
            self._expected += late
            jump = 0
        elif timeline:
            jump = max(jump, -samples)
        self._expected += (jump + samples) / rate
        return jump


def _amr_silence(rate: int, pts: int | None) -> Any:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, rate // 50), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = rate, pts
    return frame


def _silence(frames: int, like: Any) -> Iterator[Piece]:
    if frames > _LONGEST_GAP_SECONDS * like.sample_rate:
        raise DecodeError("limit", "its timestamps have a gap of more than an hour")
    for at in range(0, frames, BLOCK_FRAMES):
        shape = (min(BLOCK_FRAMES, frames - at), like.layout.nb_channels)
        yield np.zeros(shape, np.int16), like.sample_rate


def _format(track: Any, frame: Any) -> AudioInfo:
    codec = track.codec_context.codec.canonical_name
    layout = tuple(channel.name for channel in frame.layout.channels)
    info = AudioInfo(
        codec=codec, decoder="pyav", sample_rate=frame.sample_rate,
        channels=frame.layout.nb_channels, layout=layout,
    )  # fmt: skip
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
