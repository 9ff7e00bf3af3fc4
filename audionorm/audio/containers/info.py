"""What a container's own structure says about the audio in it."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Pcm(NamedTuple):
    """How plain samples are stored. `kind` is numpy's: u, i or f."""

    kind: str
    width: int
    big_endian: bool
    rate: int
    channels: int

    @property
    def sample_format(self) -> str:
        """The format's name, such as `int16` or `float32`."""
        return {"u": "uint", "i": "int", "f": "float"}[self.kind] + str(8 * self.width)

    @property
    def name(self) -> str:
        """FFmpeg's name for the raw format, such as `s16le`."""
        name = f"{self.kind.replace('i', 's')}{8 * self.width}"
        if self.width == 1:
            return name
        return name + ("be" if self.big_endian else "le")


class Mp3Frames(NamedTuple):
    """The frames of an MP3 that has no break. `start` is that of its Xing frame, if it has one."""

    start: int
    total: int
    samples: int
    """In each frame."""

    offsets: dict[int, int]
    """Where some of the frames start, by their numbers. Frame 0 is among them."""

    @property
    def has_xing_frame(self) -> bool:
        return self.offsets[0] > self.start


@dataclass
class ContainerInfo:
    """A container's byte ranges, claims and damage."""

    name: str | None
    parts: list[tuple[int, int]]
    """Byte ranges that each decode on their own: the links of a chain, or files that were joined."""

    damage: str | None = None
    header_fault: str | None = None
    pcm: Pcm | None = None
    """Set when the one part is nothing but samples."""

    header_length_exact: bool = False
    """Whether the header is right about the length, as libsndfile and `FlacStream` assume."""

    promised_frames: int | None = None
    """A count that decoding must reach."""

    is_vorbis: bool = False
    """Whether each part is one Vorbis stream and nothing else."""

    mp3_frames: Mp3Frames | None = None
    claimed_seconds: float | None = None
    layout: tuple[str, ...] = ()
    flags: set[str] = field(default_factory=set)

    def note_damage(self, damage: str) -> None:
        """Keep the first fault found."""
        self.damage = self.damage or damage

    def note_joined(self, name: str, start: int) -> None:
        """Note a file of another kind behind this one. No decoder reads both."""
        self.note_damage(f"a file of another kind ({name}) is joined to it at byte {start:,}")

    def require_bytes(self, end: int, size: int) -> None:
        """Note a cut-off file, if the container says that it runs to `end`."""
        if end > size:
            self.note_damage(
                f"it is cut short: its header promises {end:,} bytes, and it has {size:,}"
            )
