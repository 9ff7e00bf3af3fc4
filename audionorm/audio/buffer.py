"""A resampled source: in memory while it is short, and in temporary files when it is long."""

import bisect
import os
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Samples, concatenate
from audionorm.audio.dsp.level import frame_power
from audionorm.core import files
from audionorm.core.progress import heartbeat

BLOCK_SAMPLES = 2**19
_IN_MEMORY_SAMPLES = 2**23


class AudioBuffer:
    """Samples with random access. A buffer that is wholly on disk can go to another process."""

    def __init__(self, channels: int = 1) -> None:
        self.channels = channels
        self._parts: list[Samples | str] = []
        """Arrays, and the paths of files of float32."""

        self._starts = [0]
        self._powers: dict[int, NDArray[np.float64]] = {}
        """The powers of runs of whole frames that were measured by `fill`, by their first sample."""

    def __len__(self) -> int:
        return self._starts[-1]

    def fill(
        self,
        windows: Iterable[Samples],
        folder: str,
        *,
        on_disk: bool = False,
        power_frame: int = 0,
        start: int = 0,
    ) -> None:
        """Store windows. What does not fit in memory goes to a file in `folder`.

        With `power_frame`, the result of `power` is measured as the windows pass. `start` is
        the number of samples in the buffers that this one will extend.
        """
        windows = iter(windows)
        if power_frame:
            windows = self._measuring_power(windows, power_frame, -start % power_frame)
        while not on_disk and len(self) < _IN_MEMORY_SAMPLES:
            window = next(windows, None)
            if window is None:
                return
            self._append(window, len(window))
        self._append_as_file(windows, folder)

    def extend(self, other: "AudioBuffer") -> None:
        """Append another buffer, and take over its files."""
        self._powers |= {len(self) + first: power for first, power in other._powers.items()}
        for index, part in enumerate(other._parts):
            self._append(part, other._starts[index + 1] - other._starts[index])

    def read(self, start: int, end: int) -> Samples:
        """Samples `start` to `end`, which must not be written to."""
        arrays: list[Samples] = []
        index = bisect.bisect_right(self._starts, start) - 1
        while start < end:
            part = self._parts[index]
            offset = start - self._starts[index]
            count = min(end, self._starts[index + 1]) - start
            if isinstance(part, str):
                frame = np.dtype(np.float32 if self.channels == 1 else (np.float32, self.channels))
                arrays.append(np.fromfile(part, frame, count, offset=frame.itemsize * offset))
            else:
                arrays.append(part[offset : offset + count])
            start += count
            index += 1
        return concatenate(arrays)

    def blocks(self, start: int, end: int, size: int = BLOCK_SAMPLES) -> Iterator[Samples]:
        """Samples `start` to `end`, `size` at a time."""
        for block_start in range(start, end, size):
            heartbeat()
            yield self.read(block_start, min(end, block_start + size))

    def power(self, end: int, frame: int) -> NDArray[np.float64]:
        """The power of each frame of `frame` samples, up to `end`."""
        size = BLOCK_SAMPLES // frame * frame
        measured = self._powers if end == len(self) else {}
        powers = []
        position = 0
        for first, power in measured.items():
            powers += [frame_power(self.blocks(position, first, size), frame), power]
            position = first + len(power) * frame
        return np.concatenate([*powers, frame_power(self.blocks(position, end, size), frame)])

    def discard(self) -> None:
        """Delete the temporary files."""
        for part in self._parts:
            if isinstance(part, str):
                files.remove(part)

    def _append(self, part: Samples | str, length: int) -> None:
        if length:
            self._parts.append(part)
            self._starts.append(len(self) + length)

    def _append_as_file(self, windows: Iterable[Samples], folder: str) -> None:
        os.makedirs(folder, exist_ok=True)
        path = os.path.join(folder, f"{files.unique()}.f32")
        frame_bytes = 4 * self.channels
        length = 0
        try:
            with open(path, "wb") as file:
                for window in windows:
                    length += len(window)
                    if window[::64].any() or window.any():  # The first test is the quick one.
                        file.write(window.data)
                    else:  # Silence stays a hole: a small file can decode to days of it.
                        file.seek(frame_bytes * length)
                file.truncate(frame_bytes * length)
        except BaseException:
            files.remove(path)
            raise
        self._append(path, length)

    def _measuring_power(
        self, windows: Iterable[Samples], frame: int, first: int
    ) -> Iterator[Samples]:
        """Pass the windows on, and measure the whole frames from sample `first` on."""
        powers = []
        pending = None
        for window in windows:
            yield window
            pending = window[first:] if pending is None else np.concatenate((pending, window))
            whole = len(pending) // frame * frame
            powers.append(frame_power([pending[:whole]], frame))
            pending = pending[whole:]
        if any(map(len, powers)):
            self._powers[first] = np.concatenate(powers)
