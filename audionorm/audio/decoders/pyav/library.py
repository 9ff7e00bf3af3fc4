"""What every use of PyAV shares: how a file is opened, and how its samples become blocks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
import av.logging
import numpy as np

from audionorm.audio.decoders import demuxers
from audionorm.audio.dsp.arrays import Block

STRICT = {"err_detect": "crccheck+explode", "threads": "1"}
"""The options of a decoder that reports bad data, and does not conceal it."""

_ONE_FILE = {"format_whitelist": demuxers.ALLOWED, "protocol_whitelist": "none"}
_NO_DECODING = {"codec_whitelist": "none", "probesize": "32"}


def version() -> str:
    """The version of the FFmpeg inside PyAV."""
    return str(av.ffmpeg_version_info)


def open_demuxer(
    file: Any, container_format: str | None = None, *, header_only: bool = False
) -> Any:
    """A demuxer that reads `file`, and no other. Raises av.FFmpegError.

    FFmpeg decodes the start of each stream to learn its format and its first time. `header_only`
    prevents that, which saves an eighth of the time for a short M4A.
    """
    with without_log():
        return av.open(
            file,
            "r",
            format=container_format,
            container_options=_ONE_FILE | _NO_DECODING if header_only else _ONE_FILE,
            metadata_errors="ignore",
            buffer_size=2**18,
        )


def find_audio_track(demuxer: Any, wanted: int | str) -> Any:
    """The audio track that the setting `track` names, by its number or language, or None."""
    for index, track in enumerate(demuxer.streams.audio):
        if wanted == index or str(wanted).lower() == (track.language or "").lower():
            return track
    return None


@contextmanager
def without_log() -> Iterator[None]:
    """Keep FFmpeg's errors out of its log, where they would be taken for damage."""
    level = av.logging.get_level()
    av.logging.set_level(None)
    try:
        yield
    finally:
        av.logging.set_level(level)


def packet_of(data: bytes) -> Any:
    """A packet with a copy of `data`. FFmpeg reads a little past the end of one, and pads its own."""
    packet = av.Packet(len(data))
    packet.update(data)
    return packet


def as_block(block: Block) -> Block:
    """Samples of any of FFmpeg's formats, as int16 or float32."""
    if block.dtype == np.uint8:
        return (block.astype(np.int16) - 128) << 8
    if block.dtype.kind == "i" and block.itemsize > 2:
        return np.multiply(block, np.float32(2.0 ** (1 - 8 * block.itemsize)), dtype=np.float32)
    return block.astype(np.float32) if block.dtype == np.float64 else block
