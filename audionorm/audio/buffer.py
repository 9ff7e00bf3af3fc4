"""A resampled source: in memory while it is short, and in temporary files when it is long."""

import bisect
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Samples
from audionorm.audio.dsp.level import frame_power
from audionorm.core import files
from audionorm.core.progress import heartbeat

BLOCK_SAMPLES = 2**19
_IN_MEMORY_SAMPLES = 2**23


class AudioBuffer:
    """Samples with random access. One that is wholly on disk can go to another process."""

    def __init__(self, channels: int = 1) -> None:
        self.channels = channels
        self._segments: list[Samples | str] = []
        self._starts = [0]
        self._power: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return self._starts[-1]

    def _add(self, segment: Samples | str, length: int) -> None:
        if length:
            self._segments.append(segment)
            self._starts.append(len(self) + length)

    def fill(self, windows: Iterable[Samples], folder: str, *, on_disk: bool = False) -> None:
        """Append windows. What does not fit in memory goes to a file in `folder`."""
        source = iter(windows)
        while not on_disk and len(self) < _IN_MEMORY_SAMPLES:
            if (window := next(source, None)) is None:
                return
            self._add(window, len(window))
        os.makedirs(folder, exist_ok=True)
        path, length = os.path.join(folder, f"{files.unique()}.f32"), 0
        frame_bytes = 4 * self.channels
        try:
            with open(path, "wb") as file:
                for window in source:
                    length += len(window)
                    if window[::64].any() or window.any():
                        file.write(window.data)
                    else:  # Silence stays a hole: a small file can decode to days of it.
                        file.seek(frame_bytes * length)
                file.truncate(frame_bytes * length)
        except BaseException:
            files.remove(path)
            raise
        self._add(path, length)

    def extend(self, other: "AudioBuffer") -> None:
        """Append another buffer, and take over its files."""
        for at, segment in enumerate(other._segments):
            self._add(segment, other._starts[at + 1] - other._starts[at])

    def read(self, start: int, end: int) -> Samples:
        """Samples `start` to `end`, which must not be written to."""
        parts = list[Any]()
        at = bisect.bisect_right(self._starts, start) - 1
        while start < end:
            segment, offset = self._segments[at], start - self._starts[at]
            count = min(end, self._starts[at + 1]) - start
            if isinstance(segment, str):
                frame = np.dtype(np.float32 if self.channels == 1 else (np.float32, self.channels))
                parts.append(np.fromfile(segment, frame, count, offset=frame.itemsize * offset))
            else:
                parts.append(segment[offset : offset + count])
            start, at = start + count, at + 1
        samples: Samples = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return samples

    def blocks(self, start: int, end: int, size: int = BLOCK_SAMPLES) -> Iterator[Samples]:
        """Samples `start` to `end`, `size` at a time."""
        for at in range(start, end, size):
            heartbeat()
            yield self.read(at, min(end, at + size))

    def measuring(self, windows: Iterable[Samples], frame: int) -> Iterator[Samples]:
        """The windows that are to fill it. Their `power` is measured as they pass."""
        powers, rest = [], None
        for window in windows:
            yield window
            rest = window if rest is None else np.concatenate((rest, window))
            whole = len(rest) // frame * frame
            powers.append(frame_power([rest[:whole]], frame))
            rest = rest[whole:]
        self._power = np.concatenate([*powers, frame_power([] if rest is None else [rest], frame)])

    def power(self, end: int, frame: int) -> NDArray[np.float64]:
        """The power of each frame of `frame` samples, up to `end`."""
        if self._power is not None and end == len(self):
            return self._power
        return frame_power(self.blocks(0, end, BLOCK_SAMPLES // frame * frame), frame)

    def discard(self) -> None:
        """Delete the temporary files."""
        for segment in self._segments:
            if isinstance(segment, str):
                files.remove(segment)
