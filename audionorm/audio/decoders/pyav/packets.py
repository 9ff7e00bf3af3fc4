"""Decode a track's packets, in a way that lets a worker start in the middle of AAC or Opus.

These decoders carry state from the start of the file. AAC's noise generator, for one, never forgets.
So a new decoder takes over at every 4,096th packet, whoever reads the file. It is first given the
track's first packet, which may hold headers, and the 64 packets before its own. From there on, the
samples do not depend on what was decoded earlier. They differ from those of one unbroken decode
only in the noise that the decoder makes up.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import av
import numpy as np

from audionorm.audio.decoders.pyav.library import STRICT, packet_of, without_log
from audionorm.core.progress import heartbeat

_RESTART_PACKETS = 4096
_LEAD_IN_PACKETS = 64
"""Both numbers decide the samples of every long file, so they must never change."""

_RESTARTED_PROFILES = {"opus": (None,), "aac": ("LC", "HE-AAC", "HE-AACv2")}
"""By codec. The other profiles of AAC need more than a short lead-in."""

_LENGTHS_KEPT = 16

_OPUS_FRAME_LENGTHS = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4
"""In samples, by the first five bits of a packet (RFC 6716, section 3.1)."""

_LONGEST_OPUS_PACKET = 5760

_AMR_PAUSES = {"amr_nb": (8, 15), "amr_wb": (9, 14, 15)}
"""The frame types that phones send in pauses (3GPP TS 26.101 and 26.201). FFmpeg decodes none."""


class TrackDecoder:
    """The frames of one audio track."""

    def __init__(self, demuxer: Any, track: Any, *, restarts: bool) -> None:
        self._demuxer = demuxer
        self._track = track
        self._context = context = track.codec_context
        context.options = dict(STRICT)
        codec = context.codec.canonical_name
        self._restarted_profiles = _RESTARTED_PROFILES.get(codec, ()) if restarts else ()
        self.has_started = False
        self._pause_types = _AMR_PAUSES.get(codec)
        self._packets = demuxer.demux(track)
        self._packets_read = 0
        self._next_notable_packet: float = 0 if self._restarted_profiles else math.inf
        """The number of the next packet that `_prepare_restart` has to see."""

        self._first_packet = b""
        self._next_context: Any = None
        self._first_lengths: list[int] = []

    @property
    def restarts(self) -> bool:
        """Whether the decoder is restarted. The profile may be unknown before the first frame."""
        return self._context.profile in self._restarted_profiles

    def frames(self, on_bad_packet: Callable[[Any, av.FFmpegError], None]) -> Iterator[Any]:
        """All frames. Raises av.FFmpegError if the container breaks off."""
        for packet in self._packets:
            number = self._packets_read
            self._packets_read += 1
            if self._pause_types and _is_amr_pause(packet, self._pause_types):
                yield _amr_silence(self._track.rate, packet.pts)
                continue
            try:
                frames = self._context.decode(packet)
            except av.FFmpegError as cause:
                on_bad_packet(packet, cause)
                frames = []
            else:
                self.has_started = True
            if number >= self._next_notable_packet:
                self._prepare_restart(number, packet, frames)
            yield from frames

    def skip_towards(self, position: int) -> int:
        """Pass over the packets that are not needed for the samples from `position` on.

        Returns how many samples they hold. Those of AAC are taken to be of the usual length.
        The frames up to the next restart are then good only for counting. Raises av.FFmpegError.
        """
        length = max(self._first_lengths, key=self._first_lengths.count)
        restart = position // length // _RESTART_PACKETS * _RESTART_PACKETS
        number = restart - _LEAD_IN_PACKETS
        skipped = number - self._packets_read
        if skipped <= 0:
            return 0
        if self._context.codec.canonical_name == "opus":
            return self._skip_opus(skipped, length, position)
        index = self._track.index_entries
        if "mp4" in self._demuxer.format.name and number < len(index):  # It lists every packet.
            last = index[number - 1]
            last_time, last_byte = last.timestamp, last.pos
            self._demuxer.seek(last_time, stream=self._track, any_frame=True)
            for packet in self._packets:  # With an edit list, a seek ends a little early.
                if packet.pos == last_byte:
                    break
        else:
            for count, _ in enumerate(islice(self._packets, skipped)):
                if not count % _RESTART_PACKETS:
                    heartbeat()
        self._packets_read = number
        return skipped * length

    def _skip_opus(self, packets: int, usual_length: int, position: int) -> int:
        """Its packets may differ in length, so fewer than `packets` may lie before `position`."""
        latest = position - (self._packets_read + _LEAD_IN_PACKETS) * _LONGEST_OPUS_PACKET
        samples = 0
        for count, packet in enumerate(islice(self._packets, packets), 1):
            samples += _opus_length(bytes(packet))
            self._packets_read += 1
            if samples > latest and samples != count * usual_length:
                break
            if not count % _RESTART_PACKETS:
                heartbeat()
        return samples

    def _prepare_restart(self, number: int, packet: Any, frames: list[Any]) -> None:
        """Give the lead-in to the next decoder. It takes over if it ends like the present one."""
        if not number:
            self._first_packet = bytes(packet)
        if len(self._first_lengths) < _LENGTHS_KEPT:
            self._first_lengths += [frame.samples for frame in frames]
        packets_left = -(number + 1) % _RESTART_PACKETS
        if packets_left >= _LEAD_IN_PACKETS:
            if len(self._first_lengths) >= _LENGTHS_KEPT:
                self._next_notable_packet = number + 1 + packets_left - _LEAD_IN_PACKETS
            return
        try:
            with without_log():
                if packets_left == _LEAD_IN_PACKETS - 1 and self.restarts:
                    self._next_context = self._new_context()
                if self._next_context is None:
                    return
                next_frames = self._next_context.decode(packet)
        except av.FFmpegError:  # As when the format has changed since the first packet.
            self._next_context = None
            return
        if packets_left:
            return
        if _formats(self._next_context, next_frames) == _formats(self._context, frames):
            self._context = self._next_context
        self._next_context = None

    def _new_context(self) -> Any:
        first = self._track.codec_context
        context: Any = av.CodecContext.create(first.codec, "r")
        context.extradata = first.extradata
        context.sample_rate = first.sample_rate
        context.layout = first.layout
        context.options = STRICT | {"pkt_timebase": str(self._track.time_base)}
        context.decode(packet_of(self._first_packet))
        return context


def _formats(context: Any, frames: list[Any]) -> list[tuple[str, int, int, str]]:
    return [
        (context.profile, frame.samples, frame.sample_rate, frame.layout.name) for frame in frames
    ]


def _opus_length(packet: bytes) -> int:
    if not packet:
        return 0
    stated_frames = int.from_bytes(packet[1:2], "big") & 63
    frames = (1, 2, 2, stated_frames)[packet[0] & 3]
    return frames * _OPUS_FRAME_LENGTHS[packet[0] >> 3]


def _is_amr_pause(packet: Any, pause_types: tuple[int, ...]) -> bool:
    return 0 < packet.size <= 7 and (bytes(packet)[0] >> 3 & 15) in pause_types


def _amr_silence(rate: int, pts: int | None) -> Any:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, rate // 50), np.float32), "fltp", "mono")
    frame.sample_rate = rate
    frame.pts = pts
    return frame
