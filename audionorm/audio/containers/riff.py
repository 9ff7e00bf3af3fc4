"""WAV: RIFF, RIFX and RF64."""

import struct
from contextlib import suppress
from itertools import pairwise
from typing import BinaryIO

from audionorm.audio.containers.info import ContainerInfo, Pcm
from audionorm.audio.containers.ogg import probe_ogg
from audionorm.audio.containers.tags import TRAILERS, read_at
from audionorm.audio.signature import joined_file
from audionorm.core.errors import DecodeError
from audionorm.core.lengths import ceil_div

_NEARLY_2_GB = range(0x7FFF0000, 0x80000001)
"""Programs that stream cannot come back to the header, and write such a size, or 0, or all ones."""

_POSITIONS = ("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR")
_KNOWN_CHUNKS = (b"LIST", b"id3 ", b"cue ", b"smpl", b"bext", b"iXML", b"JUNK", b"PEAK", b"_PMX")
_MAX_CHUNKS = 10_000
_MAX_TRAILING_CHUNKS = 16

# The tags of formats.
_INTEGER = 1
_FLOAT = 3
_EXTENSIBLE = 0xFFFE


def parse_format(body: bytes, order: str) -> tuple[Pcm | None, tuple[str, ...]]:
    """The sample format in a `fmt ` chunk, if it is plain, and the channels' positions."""
    if len(body) < 16:
        raise DecodeError("unreadable", "its WAV header is incomplete")
    tag, channels, rate, byte_rate, frame_bytes, bits = struct.unpack_from(order + "HHIIHH", body)
    layout: tuple[str, ...] = ()
    if tag == _EXTENSIBLE and len(body) >= 28:
        mask, tag = struct.unpack_from(order + "II", body, 20)
        tag = tag & 0xFFFF or tag >> 16
        layout = tuple(name for bit, name in enumerate(_POSITIONS) if mask >> bit & 1)
    if tag not in (_INTEGER, _FLOAT):
        return None, ()
    width = ceil_div(bits, 8)
    may_be_padded = (
        channels and frame_bytes % channels == 0 and width < frame_bytes // channels <= 8
    )
    if may_be_padded and byte_rate != rate * channels * width:  # The byte rate decides.
        width = frame_bytes // channels
    allowed_widths = range(1, 9) if tag == _INTEGER else (4, 8)
    if not channels or width not in allowed_widths:
        raise DecodeError("unreadable", f"its header gives {channels} channels of {bits} bits")
    integer_kind = "u" if width == 1 else "i"
    pcm = Pcm("f" if tag == _FLOAT else integer_kind, width, order == ">", rate, channels)
    return pcm, layout if len(layout) == channels else ()


def probe_wav(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Find the samples, and compare the header's size with the file's, both ways."""
    order = ">" if read_at(file, start, 4) == b"RIFX" else "<"
    container = ContainerInfo("wav", [(start, size)])
    header, data_start, data_end = _read_chunks(file, container, start + 12, size, order)
    if joined := _next_file(file, data_end, size):
        if joined[0] == "wav":
            return _probe_joined(file, [start, joined[1]], size)
        container.note_joined(*joined)
    if container.pcm is None:
        if read_at(file, data_start, 4) == b"OggS" and not container.damage:
            return probe_ogg(file, data_start, data_end)  # As FL Studio saves its samples.
        if "stale_header" in container.flags:
            container.note_damage("its compressed audio goes on past the end that its header gives")
        return container
    container.parts = [(data_start, data_end)]
    (riff_size,) = struct.unpack(order + "I", read_at(file, start + 4, 4))
    container.header_fault = container.header_fault or _header_fault(
        header, order, container.pcm, tag_bytes=start, riff_slack=riff_size + 16 - data_start
    )
    return container


def _next_file(file: BinaryIO, offset: int, size: int) -> tuple[str, int] | None:
    """The container and the start of another file, among the chunks that follow the samples."""
    for _ in range(_MAX_TRAILING_CHUNKS):
        if offset >= size:
            break
        if joined := joined_file(file, offset, size):
            return joined
        head = read_at(file, offset, 9)
        padding = 1 if head.startswith(b"\0") else 0
        offset += padding + 8 + int.from_bytes(head[padding + 4 : padding + 8], "little")
    return None


def _probe_joined(file: BinaryIO, starts: list[int], size: int) -> ContainerInfo:
    """WAV files that were joined, each as a part. `starts` are those of the first two."""
    with suppress(DecodeError):  # The decoder reports a part whose header is bad.
        while True:
            _, _, data_end = _read_chunks(
                file, ContainerInfo("wav", []), starts[-1] + 12, size, "<"
            )
            joined = _next_file(file, data_end, size)
            if joined is None or joined[0] != "wav":
                break
            starts.append(joined[1])
    parts = list(pairwise([*starts, size]))
    return ContainerInfo("wav", parts, damage="it is several WAV files joined byte by byte")


def _read_chunks(
    file: BinaryIO, container: ContainerInfo, offset: int, size: int, order: str
) -> tuple[bytes, int, int]:
    """The `fmt ` chunk, and the start and the end of the samples. Fills in `container` too."""
    header = None
    data_range = None
    rf64_length = 0
    for _ in range(_MAX_CHUNKS):
        head = read_at(file, offset, 8)
        if len(head) < 8:
            break
        name, length = struct.unpack(order + "4sI", head)
        offset += 8
        if name == b"fmt ":
            header = file.read(min(length, 40))
            container.pcm, container.layout = parse_format(header, order)
            if data_range:
                container.header_fault = "its samples come before their format"
        elif name == b"ds64":
            rf64_length = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data":
            if length == 0xFFFFFFFF and rf64_length:
                length = rf64_length
            data_range = offset, _data_end(file, container, offset, length, size, order)
            if not length:
                container.header_fault = "it gives the size of the samples as 0"
        if header and data_range:
            return header, *data_range
        offset += length + length % 2
    raise DecodeError("unreadable", "its WAV header is incomplete, or leads to no samples")


def _header_fault(
    header: bytes, order: str, pcm: Pcm, tag_bytes: int, riff_slack: int
) -> str | None:
    """What would make a strict reader, such as scipy's, refuse or misread a file that we can read."""
    byte_rate, frame_bytes = struct.unpack_from(order + "IH", header, 8)
    if tag_bytes:
        return "an ID3 tag stands in front of it"
    if riff_slack <= 0:
        return "its RIFF size ends before the samples"
    if frame_bytes != pcm.width * pcm.channels:
        return f"its block size is {frame_bytes}, not {pcm.width * pcm.channels}"
    if pcm.kind != "f" and byte_rate != pcm.rate * frame_bytes:
        return f"its byte rate is {byte_rate}, not {pcm.rate * frame_bytes}"
    return None


def _data_end(
    file: BinaryIO, container: ContainerInfo, start: int, length: int, size: int, order: str
) -> int:
    """Where the samples really end, if the header says that they are `length` bytes."""
    end = start + length
    if end > size and (length in _NEARLY_2_GB or length == 0xFFFFFFFF):
        return size
    container.require_bytes(end, size)
    if size - end < 8:
        return min(end, size)
    if container.pcm and joined_file(file, end, size):  # MP3 frames would look like a file.
        return end
    after = read_at(file, end, 4096)
    # Writers disagree on the pad byte after an odd length.
    if any(_is_chunk(after[pad:], size - end - pad, order) for pad in {0, length % 2}):
        return end
    if length and len(after) < 4096 and _is_text(after.strip(b"\0")):  # Padding, or a signature.
        return end
    if length:
        container.flags.add("stale_header")
    return size


def _is_text(data: bytes) -> bool:
    """Whether nine bytes in ten are printable ASCII. Of audio, under half are."""
    return 10 * sum(32 <= byte < 127 or byte in b"\r\n\t" for byte in data) >= 9 * len(data)


def _is_chunk(data: bytes, room: int, order: str) -> bool:
    if data.startswith(TRAILERS + _KNOWN_CHUNKS):
        return True
    if len(data) < 8:
        return True
    name, length = struct.unpack_from(order + "4sI", data)
    return all(32 <= byte < 127 for byte in name) and 8 + length <= room
