"""The one interface behind which the decoders stand."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import repeat
from typing import BinaryIO

import numpy as np
from msgspec.structs import replace

from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.dsp.arrays import Block, concatenate
from audionorm.core import limits
from audionorm.core.errors import DecodeError
from audionorm.core.record import Record
from audionorm.core.records import AudioInfo, AudioRef
from audionorm.core.threads import in_order

BLOCK_FRAMES = 2**16
_LOUDEST_FLOAT = 1e12


class DecodeOptions(Record, frozen=True, kw_only=True):
    """How a file is to be read."""

    track: int | str = 0
    decoder: str = "auto"
    timeline: bool = False
    """Fill gaps in the timestamps with silence, so that sample 0 is the container's start."""

    restarts: bool = False
    """Start a new decoder at fixed places in AAC and Opus, so that workers can share the file."""

    salvage: bool = False
    known_damage: str | None = None
    """What stopped an earlier reading. A salvaging decoder may pass over it without a word."""


def check_format(rate: int, channels: int) -> None:
    """Refuse a format that no recording has."""
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE:
        allowed = f"{limits.MIN_RATE:,} to {limits.MAX_RATE:,} Hz"
        raise DecodeError("limit", f"its rate is {rate:,} Hz, and the limit is {allowed}")
    if not 1 <= channels <= limits.MAX_CHANNELS:
        raise DecodeError(
            "limit", f"it has {channels:,} channels, and the limit is {limits.MAX_CHANNELS}"
        )


def check_length(seconds: float) -> None:
    """Refuse a length that no recording has."""
    if seconds > limits.MAX_HOURS * 3600:
        raise DecodeError("limit", f"it is longer than the limit of {limits.MAX_HOURS} hours")


class AudioStream(ABC):
    """Blocks of one audio track. Damage raises DecodeError or, when salvaging, sets `damage`.

    A decoder implements `_open` and `_next_block`.
    """

    info: AudioInfo
    seekable_frames: int | None = None
    """The length, for a stream that can `seek`. A lossy one may be wrong about it, and about where
    a seek leads, so its ranges are compared at their seams."""

    def __init__(
        self, audio: AudioRef, file: BinaryIO, container: ContainerInfo, options: DecodeOptions
    ) -> None:
        self.audio = audio
        self.file = file
        self.container = container
        self.options = options
        self.flags = set(container.flags)
        self.damage: str | None = None
        self.position = 0
        self._leftover: Block | None = None
        self._ended = False
        self._read_ahead: Iterator[Block | None] | None = None
        if container.damage:
            self.report_damage(container.damage)
        self._open()

    @abstractmethod
    def _open(self) -> None:
        """Open the decoder and set `info`, or refuse the file as `unreadable`."""

    @abstractmethod
    def _next_block(self, frames: int) -> Block | None:
        """The next block, of any size but best of `frames`, or None at the end."""

    def close(self) -> None:  # noqa: B027
        """Release the decoder. The file belongs to the caller."""

    def describe(self) -> AudioInfo:
        """`info`, with what has been found out up to the current position."""
        return replace(
            self.info,
            container=self.container.name,
            num_frames=self.position,
            exact=self._ended,
            flags=tuple(sorted(self.flags)),
            header_fault=self.container.header_fault,
            damage=self.damage or self.options.known_damage,
        )

    def seek(self, frame: int) -> None:
        """Move to a frame before the first read, where `seekable_frames` is set."""
        self.position = frame

    def read(self, frames: int = BLOCK_FRAMES) -> Block | None:
        """Exactly `frames` frames, or fewer at the end, and then None."""
        blocks = []
        missing = frames
        while missing and not self._ended:
            block = self._take_block(missing)
            if block is None:
                self._ended = True
                self._check_end(self.position + frames - missing)
            elif len(block):
                blocks.append(block)
                missing -= len(block)
        if not blocks:
            return None
        block = self._checked_for_nan(concatenate(blocks))
        self.position += len(block)
        check_length(self.position / self.info.sample_rate)
        return block

    def read_up_to(self, frame: int) -> None:
        """Move to a later frame, or to the end, by decoding all that lies before it."""
        while self.position < frame and not self._ended:
            self.read(min(BLOCK_FRAMES, frame - self.position))

    def blocks(self) -> Iterator[Block]:
        """The rest of the stream."""
        while (block := self.read()) is not None:
            yield block

    @contextmanager
    def reading_ahead(self, frames: int) -> Iterator[None]:
        """Decode in a thread of its own, in blocks of `frames`, while the reader works on the last."""
        with closing(in_order(self._next_block, repeat(frames), 1)) as blocks:
            self._read_ahead = blocks
            yield

    def report_damage(self, message: str) -> None:
        """Raise DecodeError or, when salvaging, note the first damage and carry on."""
        if not self.options.salvage:
            raise DecodeError("damaged", message)
        self.damage = self.damage or message

    def _no_samples_error(self) -> DecodeError:
        if self.damage:
            return DecodeError("damaged", self.damage)
        return DecodeError("no_audio", "it holds no samples")

    def _take_block(self, max_frames: int) -> Block | None:
        """At most `max_frames`: from what the last block left over, or else from the decoder."""
        block = self._leftover
        self._leftover = None
        if block is None:
            try:
                block = next(self._read_ahead) if self._read_ahead else self._next_block(max_frames)
            except OSError as cause:
                raise DecodeError("unreadable", f"it cannot be read ({cause.strerror})") from None
        if block is not None and len(block) > max_frames:
            self._leftover = block[max_frames:]
            return block[:max_frames]
        return block

    def _checked_for_nan(self, block: Block) -> Block:
        """The block. A NaN or a vast value is damage, and becomes zero when salvaging."""
        if block.dtype.kind == "i":
            return block
        flat = block.ravel("K")
        if np.vdot(flat, flat) < _LOUDEST_FLOAT**2:  # One pass, which a NaN does not survive.
            return block
        usable = np.abs(block) < _LOUDEST_FLOAT
        if usable.all():
            return block
        seconds = (self.position + int(np.argmin(usable.all(axis=1)))) / self.info.sample_rate
        self.report_damage(
            f"a sample at {seconds:.3f} s is not a usable number (NaN, or out of range)"
        )
        return np.where(usable, block, np.float32(0))

    def _check_end(self, frames: int) -> None:
        """Compare the frames that were decoded with those that the header promises."""
        promised = self.container.promised_frames or 0
        if frames < promised:
            self.report_damage(
                f"only {frames:,} of the {promised:,} frames in its header can be decoded"
            )
        if not frames:
            raise self._no_samples_error()
        if promised and frames > promised and len(self.container.parts) == 1:
            self.flags.add("stale_header")
