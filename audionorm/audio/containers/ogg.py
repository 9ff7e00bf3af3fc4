"""Ogg: page checksums, page order, end flags and chained streams."""

import struct
import zlib
from typing import BinaryIO

from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.containers.tags import before_trailers, read_at

_PAGE = struct.Struct("<4sBBqIIIB")
_FIRST_PAGE = 2
_LAST_PAGE = 4
_NO_LAST_PAGE = "it is cut short: a stream in it has no last page"
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _checksum(page: bytes) -> int:
    """A page's CRC. It is zlib's, with the bits in the other order and no inversions."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED), "big")


def probe_ogg(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Split a chain into its links, and check every page."""
    end = before_trailers(file, start, size)
    container = ContainerInfo("ogg", [], is_vorbis=True)
    next_pages: dict[int, int] = {}  # The number of its next page, for each stream that is open.
    link_start = offset = start
    in_headers = True
    segment_sizes = b""
    while offset < end:
        head = read_at(file, offset, _PAGE.size)
        if len(head) < _PAGE.size or not head.startswith(b"OggS"):
            if next_pages or b"OggS" in read_at(file, offset, 2**20):
                container.note_damage(f"its pages break off at byte {offset:,}")
                offset = end
            break
        _, _, flags, _, serial, number, checksum, segments = _PAGE.unpack(head)
        segment_sizes = file.read(segments)
        body = file.read(sum(segment_sizes))
        length = _PAGE.size + segments + sum(segment_sizes)
        container.require_bytes(offset + length, size)
        if _checksum(head[:22] + bytes(4) + head[26:] + segment_sizes + body) != checksum:
            container.note_damage(f"the page at byte {offset:,} fails its checksum")
        if flags & _FIRST_PAGE and not in_headers:  # The next link of a chain starts.
            if next_pages:
                container.note_damage(_NO_LAST_PAGE)
            container.parts.append((link_start, offset))
            link_start = offset
            next_pages = {}
        in_headers = bool(flags & _FIRST_PAGE)
        if in_headers and (next_pages or not body.startswith(b"\x01vorbis")):
            container.is_vorbis = False
        if next_pages.get(serial, number) != number:
            container.note_damage(f"pages are missing before byte {offset:,}")
        next_pages[serial] = number + 1
        if flags & _LAST_PAGE:
            del next_pages[serial]
        offset += length
    # Android's recorder never sets the end flag. Its files end with a whole page and packet.
    if next_pages and offset == end and not segment_sizes.endswith(b"\xff"):
        container.flags.add("no_end_flag")
    elif next_pages:
        container.note_damage(_NO_LAST_PAGE)
    container.parts.append((link_start, min(offset, end)))
    return container
