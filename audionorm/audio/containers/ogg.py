"""Ogg: page checksums, page order, end flags and chained streams."""

import struct
import zlib
from typing import BinaryIO

from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.containers.tags import before_trailers, read_at

_PAGE = struct.Struct("<4sBBqIIIB")
_FIRST, _LAST = 2, 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _checksum(page: bytes) -> int:
    """A page's CRC. It is zlib's, with the bits in the other order and no inversions."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED), "big")


def probe_ogg(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Split a chain into its links, and check every page."""
    end = before_trailers(file, start, size)
    found = ContainerInfo("ogg", [], is_vorbis=True)
    open_streams: dict[int, int] = {}
    link_start = at = start
    in_headers, table = True, b""
    while at < end:
        head = read_at(file, at, _PAGE.size)
        if len(head) < _PAGE.size or not head.startswith(b"OggS"):
            if open_streams or b"OggS" in read_at(file, at, 2**20):
                found.note_damage(f"its pages break off at byte {at:,}")
                at = end
            break
        _, _, kind, _, serial, number, stored, segments = _PAGE.unpack(head)
        table = file.read(segments)
        body = file.read(sum(table))
        length = _PAGE.size + segments + sum(table)
        found.require_bytes(at + length, size)
        if _checksum(head[:22] + bytes(4) + head[26:] + table + body) != stored:
            found.note_damage(f"the page at byte {at:,} fails its checksum")
        if kind & _FIRST and not in_headers:
            _note_open(found, open_streams)
            found.parts.append((link_start, at))
            link_start, open_streams = at, {}
        in_headers = bool(kind & _FIRST)
        if in_headers and (open_streams or not body.startswith(b"\x01vorbis")):
            found.is_vorbis = False
        if open_streams.get(serial, number) != number:
            found.note_damage(f"pages are missing before byte {at:,}")
        open_streams[serial] = number + 1
        if kind & _LAST:
            del open_streams[serial]
        at += length
    # Android's recorder never sets the end flag. Its files end with a whole page and packet.
    if open_streams and at == end and table[-1:] != b"\xff":
        found.flags.add("no_end_flag")
    else:
        _note_open(found, open_streams)
    found.parts.append((link_start, min(at, end)))
    return found


def _note_open(found: ContainerInfo, open_streams: dict[int, int]) -> None:
    if open_streams:
        found.note_damage("it is cut short: a stream in it has no last page")
