"""A file as the models hear it: mono at their rate, mixed and salvaged as its clips will be."""

import hashlib
import tempfile
import weakref
from functools import lru_cache

import numpy as np

from audionorm.audio import Mix, Samples, SignalStats, downmix, grid_for, probe, resample_windows
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioRef
from audionorm.models.questions import MODEL_RATE, Reading
from audionorm.workers import resampler_at

_IN_MEMORY_BYTES = 2**25


class Recording:
    """Its samples lie in a temporary file with no name, which goes even if the process is killed."""

    def __init__(self, file: AudioRef, reading: Reading, rate: int, mix: Mix | None = None) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        digest, stats = hashlib.sha256(), SignalStats()
        with probe(file, reading.decode) as stream:
            mono = downmix(stream, reading.downmix, mix)
            grid = grid_for(stream.info.sample_rate, rate)
            windows = mono.windows(grid.window, stats)
            for window in resample_windows(windows, grid, resampler_at(None)):
                digest.update(window.data)
                self._file.write(window.data)
                if reading.seconds and self._file.tell() > 4 * rate * reading.seconds:
                    break
            best = stats.best_mix(stream.info.layout) if mono.guessed else None
        self.better_mix = None if best == mono.mix else best
        self.digest, self._length = digest.hexdigest(), self._file.tell() // 4

    def __len__(self) -> int:
        return self._length

    def read(self, start: int, end: int) -> Samples:
        """Those of the samples from `start` to `end` that it has."""
        start = max(0, start)
        self._file.seek(4 * start)
        return np.frombuffer(bytearray(self._file.read(4 * max(0, end - start))), np.float32)


@lru_cache(maxsize=1)
def recording_of(
    file: AudioRef, reading: Reading, version: str, rate: int = MODEL_RATE
) -> Recording | None:
    """The recording in a file, or None if it cannot be read. `version` changes when the file does."""
    try:
        recording = Recording(file, reading, rate)
        return (
            Recording(file, reading, rate, recording.better_mix)
            if recording.better_mix
            else recording
        )
    except DecodeError:
        return None
