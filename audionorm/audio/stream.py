"""The one interface behind which the decoders stand."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import repeat
from typing import BinaryIO

import numpy as np
from msgspec.structs import replace

from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.dsp.arrays import Block, as_float
from audionorm.core import limits
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioInfo, AudioRef, Record
from audionorm.core.threads import in_order

BLOCK_FRAMES = 2**16
_LOUDEST_FLOAT = 1e12


class DecodeOptions(Record, frozen=True, kw_only=True):
    """How a file is to be read."""

    track: int | str = 0
    decoder: str = "auto"
    timeline: bool = False
    """Fill gaps in the timestamps with silence, so that sample 0 is the container's start."""

    salvage: bool = False
    known_damage: str | None = None
    """What stopped an earlier reading. A salvaging decoder may pass over it without a word."""


def check_limits(rate: int, channels: int) -> None:
    """Refuse a format that no recording has."""
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE:
        allowed = f"{limits.MIN_RATE:,} to {limits.MAX_RATE:,} Hz"
        raise DecodeError("limit", f"its rate is {rate:,} Hz, and the limit is {allowed}")
    if not 1 <= channels <= limits.MAX_CHANNELS:
        raise DecodeError(
            "limit", f"it has {channels:,} channels, and the limit is {limits.MAX_CHANNELS}"
        )


class AudioStream(ABC):
    """Blocks of one audio track. Damage raises DecodeError or, when salvaging, sets `damage`."""

    info: AudioInfo
    seekable_frames: int | None = None
    """The length, for a lossless stream that can `seek` to the sample."""

    def __init__(
        self, audio: AudioRef, file: BinaryIO, container: ContainerInfo, options: DecodeOptions
    ) -> None:
        self.audio, self.file, self.container, self.options = audio, file, container, options
        self.flags = set(container.flags)
        self.damage: str | None = None
        self.position = 0
        self._rest: Block | None = None
        self._ended = False
        self._ahead: Iterator[Block | None] | None = None
        if container.damage:
            self.damaged(container.damage)
        self._start()

    @abstractmethod
    def _start(self) -> None:
        """Open the decoder and set `info`, or refuse the file as `unreadable`."""

    @abstractmethod
    def _pull(self, frames: int) -> Block | None:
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

    @contextmanager
    def reading_ahead(self, frames: int) -> Iterator[None]:
        """Decode in a thread of its own, in blocks of `frames`, while the reader works on the last."""
        with closing(in_order(self._pull, repeat(frames), 1)) as blocks:
            self._ahead = blocks
            yield

    def damaged(self, message: str) -> None:
        """Report damage."""
        if not self.options.salvage:
            raise DecodeError("damaged", message)
        self.damage = self.damage or message

    def read(self, frames: int = BLOCK_FRAMES) -> Block | None:
        """Exactly `frames` frames, or fewer at the end, and then None."""
        blocks, missing = [], frames
        while missing and not self._ended:
            block, self._rest = self._next(missing) if self._rest is None else self._rest, None
            if block is None:
                self._ended = True
                self._check_end(self.position + frames - missing)
            elif len(block):
                if len(block) > missing:
                    block, self._rest = block[:missing], block[missing:]
                blocks.append(block)
                missing -= len(block)
        if not blocks:
            return None
        if len({block.dtype for block in blocks}) > 1:
            blocks = [as_float(block) for block in blocks]
        block = self._finite(blocks[0] if len(blocks) == 1 else np.concatenate(blocks))
        self.position += len(block)
        self.check_length(self.position / self.info.sample_rate)
        return block

    def blocks(self) -> Iterator[Block]:
        """The rest of the stream."""
        while (block := self.read()) is not None:
            yield block

    def _next(self, frames: int) -> Block | None:
        try:
            return next(self._ahead) if self._ahead else self._pull(frames)
        except OSError as cause:
            raise DecodeError("unreadable", f"it cannot be read ({cause.strerror})") from None

    @staticmethod
    def check_length(seconds: float) -> None:
        """Refuse a length that no recording has."""
        if seconds > limits.MAX_HOURS * 3600:
            raise DecodeError("limit", f"it is longer than the limit of {limits.MAX_HOURS} hours")

    def _finite(self, block: Block) -> Block:
        if block.dtype.kind == "i":
            return block
        flat = block.ravel("K")
        if np.vdot(flat, flat) < _LOUDEST_FLOAT**2:  # One pass, which a NaN does not survive.
            return block
        good = np.abs(block) < _LOUDEST_FLOAT
        if good.all():
            return block
        seconds = (self.position + int(np.argmin(good.all(axis=1)))) / self.info.sample_rate
        self.damaged(f"a sample at {seconds:.3f} s is not a usable number (NaN, or out of range)")
        return np.where(good, block, np.float32(0))

    def _check_end(self, frames: int) -> None:
        promised = self.container.promised_frames or 0
        if frames < promised:
            self.damaged(f"only {frames:,} of the {promised:,} frames in its header can be decoded")
        if not frames:
            raise DecodeError(
                "damaged" if self.damage else "no_audio", self.damage or "it holds no samples"
            )
        if promised and frames > promised and len(self.container.parts) == 1:
            self.flags.add("stale_header")
