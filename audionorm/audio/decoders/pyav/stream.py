"""Any container and codec that FFmpeg knows, as a stream of blocks."""

import os
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import av
import av.logging
import numpy as np
from msgspec.structs import replace

from audionorm.audio.containers.mpeg_splice import splice
from audionorm.audio.decoders import demuxers
from audionorm.audio.decoders.pieces import Piece, PieceStream
from audionorm.audio.decoders.pyav.clock import Clock
from audionorm.audio.decoders.pyav.library import (
    as_block,
    find_audio_track,
    open_demuxer,
    without_log,
)
from audionorm.audio.decoders.pyav.packets import TrackDecoder
from audionorm.audio.stream import BLOCK_FRAMES
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioInfo
from audionorm.core.slices import Slice

_SAMPLE_FORMATS = {
    "u8": "uint8",
    "s16": "int16",
    "s32": "int32",
    "s64": "int64",
    "flt": "float32",
    "dbl": "float64",
}
_EXACT_DURATIONS = ("ape", "wv", "tta", "tak")
_MAX_GAP_SECONDS = 3600


class PyavStream(PieceStream):
    """Any container and codec that FFmpeg knows."""

    def _open(self) -> None:
        super()._open()
        container = self.container
        mp3_frames = container.mp3_frames
        if mp3_frames and not mp3_frames.has_xing_frame:  # Here, a Xing frame has a wrong count.
            self.seekable_frames = mp3_frames.total * mp3_frames.samples
        elif self._decoder.restarts and len(container.parts) == 1 and container.claimed_seconds:
            self.seekable_frames = round(container.claimed_seconds * self.info.sample_rate)

    def seek(self, frame: int) -> None:
        container = self.container
        if container.mp3_frames:
            self.close()
            [(_, end)] = container.parts
            self.file, self.position = splice(self.file, container.mp3_frames, end, frame)
            container.parts = [(0, self.file.seek(0, os.SEEK_END))]
            super()._open()
        else:
            try:
                self.position = self._decoder.skip_towards(frame)
            except (av.FFmpegError, OSError) as cause:
                raise DecodeError("damaged", f"it cannot be searched ({cause.strerror})") from None
            if self._clock:
                self._clock.advance(self.position / self.info.sample_rate)
        with without_log():
            self.read_up_to(frame)

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        av.logging.set_level(av.logging.ERROR)  # Demuxers report holes only in the log.
        container_format = demuxers.FORCED.get(self.container.name or "")
        header_only = self.container.name == "mp4" and not self.options.timeline
        file = Slice(self.file, start, end)
        try:
            demuxer = open_demuxer(file, container_format, header_only=header_only)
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
            self._decoder = TrackDecoder(demuxer, track, restarts=self.options.restarts)
            self._clock: Clock | None = None
            if self.container.name in demuxers.TIMED:
                on_gap = partial(self.flags.add, "timestamp_gap")
                self._clock = Clock(demuxer, track, timeline=self.options.timeline, on_gap=on_gap)
            yield from self._joined_frames(self._frames(demuxer), track)

    def _select_track(self, demuxer: Any) -> Any:
        """The wanted audio track. The demuxer is told to pass over all other streams."""
        track = find_audio_track(demuxer, self.options.track)
        if track is None:
            raise DecodeError("no_audio", _no_such_track(demuxer, self.options.track))
        if track.codec_context is None:
            raise DecodeError("unreadable", "there is no decoder for its codec")
        for stream in demuxer.streams:
            if stream is not track:
                stream.discard = av.stream.Discard.all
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

    def _frames(self, demuxer: Any) -> Iterator[Any]:
        errors_before = av.logging.get_last_error()[0]
        try:
            yield from self._decoder.frames(self._report_bad_packet)
        except av.FFmpegError as cause:
            self.report_damage(f"its container breaks off ({cause.strerror})")
        errors, last_error = av.logging.get_last_error()
        if errors > errors_before and last_error:
            _, origin, message = last_error
            if origin == demuxer.format.name:
                self.report_damage(f"its container is broken ({message.strip()})")

    def _report_bad_packet(self, packet: Any, cause: av.FFmpegError) -> None:
        # A broadcast is recorded from the middle of a packet.
        if self.container.name not in ("mpegts", "mpeg") or self._decoder.has_started:
            position = packet.pos or 0
            self.report_damage(f"the packet at byte {position:,} is bad ({cause.strerror})")

    def _joined_frames(self, frames: Iterator[Any], track: Any) -> Iterator[Piece]:
        """Frames joined into large blocks, since each conversion to numpy costs more than a frame."""
        clock = self._clock
        fifo: Any = None
        for frame in frames:
            jump = clock.jump(frame) if clock else 0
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


def _no_such_track(demuxer: Any, wanted: int | str) -> str:
    tracks = demuxer.streams.audio
    if not tracks:
        return "it has no audio track"
    names = (f"{index} ({track.language or 'untagged'})" for index, track in enumerate(tracks))
    return f"it has no audio track {wanted}, only {', '.join(names)}"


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
    """A frame's samples. Those in one plane are not copied."""
    planes, channels = frame.planes, frame.layout.nb_channels
    sample_type = _SAMPLE_FORMATS[frame.format.packed.name]
    if len(planes) == 1:
        block = np.frombuffer(planes[0], sample_type, frame.samples * channels).reshape(
            -1, channels
        )
    else:
        block = np.stack([np.frombuffer(plane, sample_type, frame.samples) for plane in planes]).T
    return as_block(block), frame.sample_rate
