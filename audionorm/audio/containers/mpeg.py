"""MP3 and its relatives: walk the frames to find holes, seams and a cut-off end."""

from dataclasses import dataclass
from functools import cache
from typing import BinaryIO, NamedTuple

from audionorm.audio.containers.info import ContainerInfo, Mp3Frames
from audionorm.audio.containers.tags import TRAILERS, before_trailers, read_at, skip_id3v2

_KILOBITS = {
    (True, 1): (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
"""The bit rates, by whether the version is MPEG-1 and by layer."""

_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
"""By the code of the version: MPEG-1, 2 and 2.5."""

_READ_BYTES = 2**18
_SEARCH_STEP_BYTES = 2**14
_THREE_FRAMES_BYTES = 8192
_MAX_SEARCH_BYTES = 2**22
_MAX_TRAILING_JUNK_BYTES = 2**14
_MIN_FRAMES_IN_A_PART = 4


class _Frame(NamedTuple):
    size: int
    samples: int
    rate: int
    layer: int


@dataclass
class _Run:
    """Frames that follow each other without a break."""

    start: int
    end: int
    frames: int
    first: _Frame
    counted: int | None
    """The frame count of a Xing, Info or VBRI header, which `frames` does not include."""

    offsets: dict[int, int]
    """Where some of the frames start, by their numbers."""


@cache
def _frame(second: int, third: int) -> _Frame | None:
    """What the second and third byte of a frame header say."""
    version = second >> 3 & 3
    layer = 4 - (second >> 1 & 3)
    bit_rate_code = third >> 4
    rate_code = third >> 2 & 3
    padding = third >> 1 & 1
    if second < 0xE0 or version == 1 or layer == 4 or bit_rate_code in (0, 15) or rate_code == 3:
        return None
    is_mpeg1 = version == 3
    rate = _RATES[version][rate_code]
    bit_rate = 1000 * _KILOBITS[is_mpeg1, layer if is_mpeg1 else min(layer, 2)][bit_rate_code - 1]
    if layer == 1:
        return _Frame((12 * bit_rate // rate + padding) * 4, 384, rate, layer)
    samples = 1152 if is_mpeg1 or layer == 2 else 576
    return _Frame(samples // 8 * bit_rate // rate + padding, samples, rate, layer)


class _Sizes(dict[bytes, int]):
    """The size of the frame that three bytes begin, or 0 if they begin none of this rate."""

    def __init__(self, rate: int) -> None:
        self._rate = rate

    def __missing__(self, head: bytes) -> int:
        frame = _frame(head[1], head[2]) if head[0] == 255 else None
        self[head] = frame.size if frame and frame.rate == self._rate else 0
        return self[head]


def _frame_in(data: bytes, offset: int) -> _Frame | None:
    if offset + 3 >= len(data) or data[offset] != 255:
        return None
    return _frame(data[offset + 1], data[offset + 2])


def frame_size(header: bytes) -> int:
    """The size of the frame that four bytes begin, or 0 if they begin none."""
    frame = _frame_in(header, 0)
    return frame.size if frame else 0


def _has_three_frames(data: bytes, offset: int) -> bool:
    """Whether three like frames start at `offset`: one header alone may be chance."""
    first = _frame_in(data, offset)
    if first is None:
        return False
    for _ in range(3):
        frame = _frame_in(data, offset)
        if frame is None or frame.samples != first.samples or frame.rate != first.rate:
            return False
        offset += frame.size
    return True


def frames_start_at(file: BinaryIO, offset: int) -> bool:
    """Whether MPEG audio starts at `offset`."""
    if read_at(file, offset, 1) != b"\xff":
        return False
    return _has_three_frames(read_at(file, offset, _THREE_FRAMES_BYTES), 0)


def _search(file: BinaryIO, start: int, end: int) -> int | None:
    """The first offset from `start` on at which frames start."""
    for base in range(start, min(end, start + _MAX_SEARCH_BYTES), _SEARCH_STEP_BYTES):
        data = read_at(file, base, min(_SEARCH_STEP_BYTES + _THREE_FRAMES_BYTES, end - base))
        offset = data.find(255)
        while 0 <= offset < _SEARCH_STEP_BYTES:
            if _has_three_frames(data, offset):
                return base + offset
            offset = data.find(255, offset + 1)
    return None


def _header_count(frame: bytes) -> int | None:
    """The count in a Xing, Info or VBRI header: 0 if it gives none, and None for a frame of audio."""
    for name in (b"Xing", b"Info"):
        offset = frame.find(name, 13, 42)
        if offset > 0 and len(frame) >= offset + 12:
            has_count = frame[offset + 7] & 1
            return int.from_bytes(frame[offset + 8 : offset + 12], "big") if has_count else 0
    return int.from_bytes(frame[50:54], "big") if frame[36:40] == b"VBRI" else None


def _walk(file: BinaryIO, start: int, end: int) -> _Run | None:
    """The run of frames at `start`. It ends where they do, or when the header's count is reached."""
    head = read_at(file, start, min(64, end - start))
    first = _frame_in(head, 0)
    if first is None:
        return None
    counted = _header_count(head)
    max_frames = counted or -1
    sizes = _Sizes(first.rate)
    position = start if counted is None else start + first.size
    frames = 0
    offsets = {0: position}
    while position < end:
        offsets[frames] = position
        data = read_at(file, position, min(_READ_BYTES, end - position))
        offset = 0
        stop = len(data) - 3
        while offset < stop and frames != max_frames and (size := sizes[data[offset : offset + 3]]):
            offset += size
            frames += 1
        position += offset
        if offset < stop or not offset:
            break
    return _Run(start, position, frames, first, counted, offsets)


def probe_mp3(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Split joined files at their seams, and compare each Xing count with the frames present."""
    end = before_trailers(file, start, size)
    container = ContainerInfo("mp3", [])
    runs: list[_Run] = []
    offset = _search(file, start, end)
    while offset is not None and (run := _walk(file, offset, end)):
        runs.append(run)
        _check_run(container, run, end)
        offset = _next_run(file, container, run, end)
    if not runs:  # Free-format MP3, a very short one, or something else behind an ID3 tag.
        return ContainerInfo(None, [(0, size)])
    parts = container.parts
    for run in runs:
        part_start = run.start
        if parts and run.frames < _MIN_FRAMES_IN_A_PART and run.start == parts[-1][1]:
            part_start, _ = parts.pop()
        parts.append((part_start, min(run.end, end)))
    container.claimed_seconds = sum(run.frames * run.first.samples / run.first.rate for run in runs)
    container.header_length_exact = (
        len(runs) == 1 and runs[0].counted == runs[0].frames and runs[0].start == start
    )
    if len(runs) == 1 and runs[0].first.layer == 3:
        [only] = runs
        container.mp3_frames = Mp3Frames(only.start, only.frames, only.first.samples, only.offsets)
    return container


def _check_run(container: ContainerInfo, run: _Run, end: int) -> None:
    if run.counted and run.frames < run.counted - 1:  # Some encoders count the header's frame too.
        container.note_damage(
            f"its frames break off at byte {min(run.end, end):,}, "
            f"after {run.frames:,} of the {run.counted:,} that its header counts"
        )
    if run.end > end:
        container.note_damage("it is cut short, in the middle of a frame")


def _next_run(file: BinaryIO, container: ContainerInfo, run: _Run, end: int) -> int | None:
    """Where the run after `run` starts. What lies between them is damage, unless it is a tag."""
    if run.end >= end:
        return None
    after = read_at(file, run.end, 16)
    if _frame_in(after, 0):
        return run.end
    resume = run.end + 128 if after.startswith(b"TAG") else run.end
    following = _search(file, skip_id3v2(file, resume), end)
    if after.startswith(TRAILERS):
        return following
    junk = (following or end) - run.end
    # A run with a count is known to be whole, so junk after it does no harm.
    may_lack_audio = not run.counted and (following or junk > _MAX_TRAILING_JUNK_BYTES)
    if may_lack_audio or junk > _MAX_SEARCH_BYTES:
        container.note_damage(f"{junk:,} bytes from byte {run.end:,} on are not audio")
    return following
