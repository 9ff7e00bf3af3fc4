"""The tags that programs put before and after audio."""

from typing import BinaryIO

TRAILERS = (b"TAG", b"ID3", b"APETAGEX", b"LYRICSBEGIN")
_MAX_OFFSET = 2**42


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    """Up to `count` bytes from `offset`. A broken header may point where no file can reach."""
    if offset > _MAX_OFFSET:
        return b""
    file.seek(offset)
    return file.read(count)


def skip_id3v2(file: BinaryIO, offset: int) -> int:
    """The offset after the ID3v2 tags that start at `offset`."""
    for _ in range(16):
        head = read_at(file, offset, 10)
        if len(head) < 10 or not head.startswith(b"ID3") or head[3] > 4 or max(head[6:]) > 127:
            break
        length = head[6] << 21 | head[7] << 14 | head[8] << 7 | head[9]
        offset += 10 + length + (10 if head[5] & 0x10 else 0)
    return offset


def before_trailers(file: BinaryIO, start: int, end: int) -> int:
    """`end`, moved back over an ID3v1 and an APE tag."""
    if end - start > 128 and read_at(file, end - 128, 3) == b"TAG":
        end -= 128
    footer = read_at(file, max(0, end - 32), 32)
    if footer.startswith(b"APETAGEX") and len(footer) == 32:
        length = int.from_bytes(footer[12:16], "little") + (32 if footer[23] & 0x80 else 0)
        if length < end - start:
            end -= length
    return end
