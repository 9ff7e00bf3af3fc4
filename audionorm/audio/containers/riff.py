"""WAV: RIFF, RIFX and RF64."""

import struct
from typing import BinaryIO

from audionorm.audio.containers.info import ContainerInfo, Pcm
from audionorm.audio.containers.ogg import probe_ogg
from audionorm.audio.containers.tags import TRAILERS, read_at
from audionorm.core.errors import DecodeError

_NEARLY_2_GB = range(0x7FFF0000, 0x80000001)
"""Programs that stream cannot come back to the header, and write such a size, or 0, or all ones."""

_SPEAKERS = ("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR")
_KNOWN_CHUNKS = (b"LIST", b"id3 ", b"cue ", b"smpl", b"bext", b"iXML", b"JUNK", b"PEAK", b"_PMX")
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_MOST_CHUNKS = 10_000


def parse_format(body: bytes, order: str) -> tuple[Pcm | None, tuple[str, ...]]:
    """The sample format in a `fmt ` chunk, if it is plain, and the channels' positions."""
    if len(body) < 16:
        raise DecodeError("unreadable", "its WAV header is incomplete")
    tag, channels, rate, byte_rate, frame_bytes, bits = struct.unpack_from(order + "HHIIHH", body)
    layout: tuple[str, ...] = ()
    if tag == _EXTENSIBLE and len(body) >= 28:
        mask, tag = struct.unpack_from(order + "II", body, 20)
        tag = tag & 0xFFFF or tag >> 16
        layout = tuple(name for bit, name in enumerate(_SPEAKERS) if mask >> bit & 1)
    if tag not in (_INTEGER, _FLOAT):
        return None, ()
    width = -(-bits // 8)
    padded = channels and frame_bytes % channels == 0 and width < frame_bytes // channels <= 8
    if padded and byte_rate != rate * channels * width:  # The byte rate decides between the two.
        width = frame_bytes // channels
    if not channels or width not in (range(1, 9) if tag == _INTEGER else (4, 8)):
        raise DecodeError("unreadable", f"its header gives {channels} channels of {bits} bits")
    kind = "f" if tag == _FLOAT else "u" if width == 1 else "i"
    return Pcm(kind, width, order == ">", rate, channels), layout if len(layout) == channels else ()


def probe_wav(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Find the samples, and compare the header's size with the file's, both ways."""
    order = ">" if read_at(file, start, 4) == b"RIFX" else "<"
    found = ContainerInfo("wav", [(start, size)])
    header, long_size, data = None, 0, None
    at = start + 12
    for _ in range(_MOST_CHUNKS):
        head = read_at(file, at, 8)
        if len(head) < 8:
            break
        name, length = struct.unpack(order + "4sI", head)
        at += 8
        if name == b"fmt ":
            header = file.read(min(length, 40))
            found.pcm, found.layout = parse_format(header, order)
            if data:
                found.header_fault = "its samples come before their format"
        elif name == b"ds64":
            long_size = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data":
            length = long_size if length == 0xFFFFFFFF and long_size else length
            data = at, _data_end(file, found, at, length, size, order)
            if not length:
                found.header_fault = "it gives the size of the samples as 0"
        if header and data:
            break
        at += length + length % 2
    if not (header and data):
        raise DecodeError("unreadable", "its WAV header is incomplete, or leads to no samples")
    if not found.pcm and read_at(file, data[0], 4) == b"OggS" and not found.damage:
        return probe_ogg(file, *data)  # As FL Studio saves its samples.
    if found.pcm:
        found.parts = [data]
        (riff_size,) = struct.unpack(order + "I", read_at(file, start + 4, 4))
        found.header_fault = found.header_fault or _header_fault(
            header, order, found.pcm, tag_bytes=start, riff_slack=riff_size + 16 - data[0]
        )
    elif found.flags:
        found.note_damage("its compressed audio goes on past the end that its header gives")
    return found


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
    file: BinaryIO, found: ContainerInfo, start: int, length: int, size: int, order: str
) -> int:
    end = start + length
    if end > size and (length in _NEARLY_2_GB or length == 0xFFFFFFFF):
        return size
    found.require_bytes(end, size)
    if size - end < 8:
        return min(end, size)
    after = read_at(file, end, 4096)
    if after.startswith(b"RIFF") and after[8:12] == b"WAVE":
        found.note_damage("it is several WAV files joined byte by byte")
        return end
    # Writers disagree on the pad byte after an odd length.
    if any(_is_chunk(after[pad:], size - end - pad, order) for pad in {0, length % 2}):
        return end
    if length and len(after) < 4096 and _is_text(after.strip(b"\0")):  # Padding, or a signature.
        return end
    if length:
        found.flags.add("stale_header")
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
