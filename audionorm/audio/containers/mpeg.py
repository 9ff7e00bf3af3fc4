"""MP3 and its relatives: walk the frames to find holes, seams and a cut-off end."""

from dataclasses import dataclass
from functools import cache
from typing import BinaryIO, NamedTuple

from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.containers.tags import TRAILERS, before_trailers, read_at, skip_id3v2

_KILOBITS = {
    (True, 1): (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_CHUNK = 2**18
_LONGEST_SEARCH = 2**22
_TRAILING_JUNK = 2**14
_FEWEST_FRAMES = 4


class _Frame(NamedTuple):
    size: int
    samples: int
    rate: int


@dataclass
class _Run:
    """Frames that follow each other without a break."""

    start: int
    end: int
    frames: int
    first: _Frame
    counted: int | None
    """The frame count of a Xing, Info or VBRI header, which `frames` does not include."""


@cache
def _frame(second: int, third: int) -> _Frame | None:
    """What the second and third byte of a frame header say."""
    version, layer = second >> 3 & 3, 4 - (second >> 1 & 3)
    bitrate, frequency, padding = third >> 4, third >> 2 & 3, third >> 1 & 1
    if second < 0xE0 or version == 1 or layer == 4 or bitrate in (0, 15) or frequency == 3:
        return None
    mpeg1 = version == 3
    rate = (44100, 48000, 32000)[frequency] >> (0 if mpeg1 else 1 if version == 2 else 2)
    bits = 1000 * _KILOBITS[mpeg1, layer if mpeg1 else min(layer, 2)][bitrate - 1]
    if layer == 1:
        return _Frame((12 * bits // rate + padding) * 4, 384, rate)
    samples = 1152 if mpeg1 or layer == 2 else 576
    return _Frame(samples // 8 * bits // rate + padding, samples, rate)


class _Sizes(dict[bytes, int]):
    """The size of the frame that three bytes begin, or 0 if they begin none of this rate."""

    def __init__(self, rate: int) -> None:
        self._rate = rate

    def __missing__(self, head: bytes) -> int:
        frame = _frame(head[1], head[2]) if head[0] == 255 else None
        return self.setdefault(head, frame.size if frame and frame.rate == self._rate else 0)


def _frame_in(data: bytes, at: int) -> _Frame | None:
    return _frame(data[at + 1], data[at + 2]) if at + 3 < len(data) and data[at] == 255 else None


def _chain_in(data: bytes, at: int) -> bool:
    """Whether three like frames start at `at`: one header alone may be chance."""
    first = _frame_in(data, at)
    for _ in range(3):
        frame = _frame_in(data, at)
        if not (first and frame and frame[1:] == first[1:]):
            return False
        at += frame.size
    return True


def frames_start_at(file: BinaryIO, offset: int) -> bool:
    """Whether MPEG audio starts at `offset`."""
    return read_at(file, offset, 1) == b"\xff" and _chain_in(read_at(file, offset, 8192), 0)


def _search(file: BinaryIO, start: int, end: int) -> int | None:
    for base in range(start, min(end, start + _LONGEST_SEARCH), 2**14):
        data = read_at(file, base, min(2**14 + 8192, end - base))
        at = data.find(255)
        while 0 <= at < 2**14:
            if _chain_in(data, at):
                return base + at
            at = data.find(255, at + 1)
    return None


def _header_count(frame: bytes) -> int | None:
    for name in (b"Xing", b"Info"):
        if (at := frame.find(name, 13, 42)) > 0 and len(frame) >= at + 12:
            return int.from_bytes(frame[at + 8 : at + 12], "big") if frame[at + 7] & 1 else 0
    return int.from_bytes(frame[50:54], "big") if frame[36:40] == b"VBRI" else None


def _walk(file: BinaryIO, start: int, end: int) -> _Run | None:
    head = read_at(file, start, min(64, end - start))
    first = _frame_in(head, 0)
    if first is None:
        return None
    counted = _header_count(head)
    at, frames = start + (0 if counted is None else first.size), 0
    sizes, most = _Sizes(first.rate), counted or -1
    while at < end:
        data, offset = read_at(file, at, min(_CHUNK, end - at)), 0
        last = len(data) - 3
        while offset < last and frames != most and (size := sizes[data[offset : offset + 3]]):
            offset += size
            frames += 1
        at += offset
        if offset < last or not offset:
            break
    return _Run(start, at, frames, first, counted)


def probe_mp3(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Split joined files at their seams, and compare each Xing count with the frames present."""
    end = before_trailers(file, start, size)
    found = ContainerInfo("mp3", [])
    runs: list[_Run] = []
    at = _search(file, start, end)
    while at is not None and (run := _walk(file, at, end)):
        runs.append(run)
        at = _next_run(file, found, run, end)
    for run in runs:
        if found.parts and run.frames < _FEWEST_FRAMES and run.start == found.parts[-1][1]:
            found.parts[-1] = (found.parts[-1][0], min(run.end, end))
        else:
            found.parts.append((run.start, min(run.end, end)))
    if not runs:  # Free-format MP3, a very short one, or something else behind an ID3 tag.
        return ContainerInfo(None, [(0, size)])
    found.claimed_seconds = sum(run.frames * run.first.samples / run.first.rate for run in runs)
    only = runs[0]
    found.header_length_exact = (
        len(runs) == 1 and only.counted == only.frames and only.start == start
    )
    return found


def _next_run(file: BinaryIO, found: ContainerInfo, run: _Run, end: int) -> int | None:
    """Judge how a run ended, and find the next."""
    if run.counted and run.frames < run.counted - 1:  # Some encoders count the header's frame too.
        found.note_damage(
            f"its frames break off at byte {min(run.end, end):,}, "
            f"after {run.frames:,} of the {run.counted:,} that its header counts"
        )
    if run.end > end:
        found.note_damage("it is cut short, in the middle of a frame")
    if run.end >= end:
        return None
    after = read_at(file, run.end, 16)
    if _frame_in(after, 0):
        return run.end
    resume = run.end + (128 if after.startswith(b"TAG") else 0)
    following = _search(file, skip_id3v2(file, resume), end)
    junk = (following or end) - run.end
    if not after.startswith(TRAILERS) and (
        (not run.counted and (following or junk > _TRAILING_JUNK)) or junk > _LONGEST_SEARCH
    ):
        found.note_damage(f"{junk:,} bytes from byte {run.end:,} on are not audio")
    return following
