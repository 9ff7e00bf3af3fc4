"""A file as a model takes it: mono at one rate, mixed and salvaged as its clips will be."""

import hashlib
import tempfile
import weakref
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.cues import Cue, cut_cues
from audionorm.audio.chunking.pauses import Pauses
from audionorm.audio.chunking.silence import cut_at_silences
from audionorm.audio.chunking.spans import ChunkOptions, Span
from audionorm.audio.downmixing import SignalStats, downmix
from audionorm.audio.dsp import fingerprint
from audionorm.audio.dsp.arrays import Samples
from audionorm.audio.dsp.grid import grid_for, resample_windows
from audionorm.audio.dsp.level import frame_power
from audionorm.audio.dsp.mixing import Mix
from audionorm.audio.dsp.soxr_resampler import SoxrResampler
from audionorm.audio.probing import probe
from audionorm.audio.stream import DecodeOptions
from audionorm.core.errors import writing_temporary
from audionorm.core.records import AudioRef
from audionorm.core.segmentation import Segmentation

_IN_MEMORY_BYTES = 2**25
_SAMPLE_BYTES = 4


class Recording:
    """Mono float32 samples with random access.

    A long one lies in a temporary file with no name, which goes even if the process is killed.
    """

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._hash = hashlib.sha256()
        self._length = 0

    @classmethod
    def from_file(
        cls,
        file: AudioRef,
        decode: DecodeOptions,
        downmix_setting: int | str,
        rate: int,
        max_seconds: int = 0,
    ) -> "Recording":
        """Decode a file, or only about its first `max_seconds`. Raises DecodeError."""
        known_mix: Mix | None = None
        while True:  # It runs a second time if the guessed mix was wrong.
            recording = cls(rate)
            stats = SignalStats()
            with probe(file, decode) as stream:
                mixed = downmix(stream, downmix_setting, known_mix)
                grid = grid_for(stream.info.sample_rate, rate)
                windows = mixed.windows(grid.window, stats)
                for window in resample_windows(windows, grid, SoxrResampler()):
                    recording._append(window)
                    if max_seconds and len(recording) > max_seconds * rate:
                        break
            best_mix = stats.best_mix(stream.info.layout) if mixed.guessed else None
            if best_mix in (None, mixed.mix):
                return recording
            known_mix = best_mix

    def _append(self, samples: Samples) -> None:
        self._hash.update(samples.data)
        with writing_temporary():
            self._file.write(samples.data)
            self._file.flush()
        self._length += len(samples)

    def __len__(self) -> int:
        return self._length

    @property
    def digest(self) -> str:
        """The SHA-256 of the samples."""
        return self._hash.hexdigest()

    def read(self, start: int, end: int) -> Samples:
        """Samples `start` to `end`, as far as the recording has them."""
        start = max(0, start)
        self._file.seek(_SAMPLE_BYTES * start)
        data = self._file.read(_SAMPLE_BYTES * max(0, end - start))
        return np.frombuffer(bytearray(data), np.float32)

    def blocks(self, size: int) -> Iterator[Samples]:
        """All samples, `size` at a time."""
        for start in range(0, len(self), size):
            yield self.read(start, start + size)

    def power(self) -> NDArray[np.float64]:
        """The mean power of each frame of 10 ms."""
        frame = self.rate // 100
        return frame_power(self.blocks(3000 * frame), frame)

    def phrases(self, options: ChunkOptions, known: Segmentation) -> list[tuple[int, int]]:
        """The start and end, in samples, of each clip that `chunk.mode: silence` would cut."""
        frame, rate = self.rate // 100, self.rate
        activity = Activity(self.power(), frame, len(self), options.silence_db, known.speech, rate)
        spans = cut_at_silences(activity, options, rate, known.turns)
        return [(span.start, span.end) for span in spans if not span.reason]

    def cut_by_cues(self, cues: Sequence[Cue], options: ChunkOptions) -> list[Span]:
        """The clips that `chunk.mode: cues` would cut."""
        pauses = Pauses(self.power(), self.rate // 100, len(self))
        spans = cut_cues(cues, len(self), options, self.rate, pauses)
        return [span for span in spans if not span.reason]


def acoustic_fingerprint(
    file: AudioRef, decode: DecodeOptions, downmix_setting: int | str = "auto"
) -> fingerprint.Fingerprint:
    """A fingerprint by which a `FingerprintIndex` finds a file's copies. Raises DecodeError."""
    recording = Recording.from_file(file, decode, downmix_setting, fingerprint.RATE)
    return fingerprint.fingerprint(recording.blocks(10 * fingerprint.RATE))
