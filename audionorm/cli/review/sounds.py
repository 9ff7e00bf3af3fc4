"""The audio of a clip and of its surroundings: as a WAV, a waveform or a spectrogram."""

import math
import os
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from audionorm.audio import AudioStream, OutputFormat, Samples, as_float, probe
from audionorm.cli.review.clips import Clips, span_of
from audionorm.core.errors import AudionormError, DecodeError
from audionorm.core.files import is_above
from audionorm.core.input_paths import is_url
from audionorm.core.records import AudioRef
from audionorm.core.rows import ClipRow
from audionorm.inputs import InputFileSystem
from audionorm.store import CLIPS, HELD, Output, exact_names, read_history

COLUMNS = 1000
BINS = 256
_RANGE_DB = 80
_LONGEST_SECONDS = 300
_READ_AROUND_SECONDS = 45
_SEEK_BEYOND_SECONDS = 600


class NoAudioError(AudionormError):
    """The audio that was asked for cannot be had here."""


class Excerpt(NamedTuple):
    """Frames of a file, from the frame `first` on."""

    samples: Samples
    rate: int
    first: int

    def covers(self, start: float, end: float) -> bool:
        first, stop = round(start * self.rate), round(end * self.rate)
        return self.first <= first and stop <= self.first + len(self.samples)

    def between(self, start: float, end: float) -> "Excerpt":
        first, stop = round(start * self.rate), round(end * self.rate)
        return Excerpt(self.samples[first - self.first : stop - self.first], self.rate, first)


class Sounds:
    """Reads an output's clips, and their sources where those can be opened at once."""

    def __init__(self, output: Output, encoding: str) -> None:
        self.fs = InputFileSystem((), output.private("inputs"), encoding)
        self._output = output
        self._lock = threading.Lock()
        self._recent: tuple[str, Excerpt] | None = None

    def path(self, row: ClipRow) -> str:
        """A clip's own file."""
        output = self._output
        path = os.path.realpath(output.path(row.path))
        folders = (os.path.realpath(output.path(name)) for name in (CLIPS, HELD))
        if not (os.path.isfile(path) and any(is_above(folder, path) for folder in folders)):
            raise NoAudioError("Its file is not among the output's clips. Run `audionorm verify`.")
        return path

    def excerpt(self, clips: Clips, row: ClipRow, start: float, end: float) -> Excerpt:
        """Read a span of a clip's source, at the clip's level.

        A span that lies within the clip is read from the clip's own file.
        """
        start = max(0, start)
        end = min(end, start + _LONGEST_SECONDS)
        clip_start, clip_end = span_of(row)
        if clip_start <= start and end <= clip_end:
            with probe(AudioRef(path=self.path(row))) as stream:
                return _read(stream, start - clip_start, end - clip_start)
        excerpt = self._read_source(clips, row, start, end)
        samples, channel = excerpt.samples, row.extra.get("channel")
        if isinstance(channel, int) and 0 <= channel < samples.shape[1]:
            samples = samples[:, channel : channel + 1]
        if samples.shape[1] > row.channels:
            samples = samples.mean(axis=1, keepdims=True)
        return excerpt._replace(samples=samples * np.float32(10 ** (row.gain_db / 20)))

    def _read_source(self, clips: Clips, row: ClipRow, start: float, end: float) -> Excerpt:
        """Read a span of the source. A lossy one opens slowly, so the audio around it is kept."""
        recent = self._recent
        if recent and recent[0] == row.source and recent[1].covers(start, end):
            return recent[1].between(start, end)
        settings = clips.settings
        has_cues = any(other.text_source == "cues" for other in clips.by_source[row.source])
        is_timed = has_cues or settings.config.chunk.mode == "cues"
        options = replace(settings.recipe.decode, timeline=is_timed, restarts=True)  # For seeks.
        with probe(self._source(row.source), options) as stream:
            if stream.info.lossless and stream.seekable_frames:
                return _read(stream, start, end)
            wider = _read(stream, max(0, start - _READ_AROUND_SECONDS), end + _READ_AROUND_SECONDS)
        self._recent = row.source, wider
        return wider.between(start, end)

    def _source(self, name: str) -> AudioRef:
        if "\\x" in name:  # The manifest has escapes for bytes that are not UTF-8.
            name = exact_names(self._output).get(name, name)
        for root in read_history(self._output).inputs:
            if is_url(root.path) or not name.startswith(root.prefix):
                continue
            with self._lock:
                home = self.fs.home(root.path)
            path = os.path.normpath(os.path.join(home, name.removeprefix(root.prefix)))
            if os.path.isfile(path):
                return AudioRef(path=path)
            with self._lock:
                member = self.fs.stored_file(path)
            if member and member.stored and member.stored.offset is not None:
                return member
        raise NoAudioError("Its source is gone, at a URL, or in a compressed archive.")


def _read(stream: AudioStream, start: float, end: float) -> Excerpt:
    rate = stream.info.sample_rate
    first, stop = round(start * rate), round(end * rate)
    is_far = start > _SEEK_BEYOND_SECONDS
    if (stream.info.lossless or is_far) and 0 < first < (stream.seekable_frames or 0):
        stream.seek(first)
    stream.read_up_to(first)
    block = stream.read(max(1, stop - first))
    if block is None:
        raise DecodeError("damaged", "it is shorter than it was")
    return Excerpt(as_float(block), rate, first)


def as_wav(excerpt: Excerpt) -> bytes:
    wav = OutputFormat(sample_rate=excerpt.rate, channels=excerpt.samples.shape[1])
    encoded = wav.quantize(np.ascontiguousarray(excerpt.samples.clip(-1, 0.9999)), 0)
    return b"".join(wav.wav_bytes([encoded], len(encoded)))


def file_columns(path: str) -> Iterator[Samples]:
    """Divide a file into at most COLUMNS equal stretches, without holding it whole."""
    with probe(AudioRef(path=path)) as stream:
        step = math.ceil((stream.container.promised_frames or 1) / COLUMNS)
        while (block := stream.read(step * max(1, 2**18 // step))) is not None:
            mono = as_float(block).mean(axis=1)
            yield from (mono[start : start + step] for start in range(0, len(mono), step))


def excerpt_columns(excerpt: Excerpt) -> Iterator[Samples]:
    mono = excerpt.samples.mean(axis=1)
    yield from filter(len, np.array_split(mono, COLUMNS))


def waveform(columns: Iterator[Samples]) -> list[tuple[float, float]]:
    """The lowest and the highest sample of each column."""
    return [(round(float(column.min()), 4), round(float(column.max()), 4)) for column in columns]


def spectrogram(columns: Iterator[Samples]) -> bytes:
    """BINS bytes for each column, from 0 Hz up. The loudest is 255."""
    window = np.zeros(2 * BINS, np.float32)
    windows = []
    for column in columns:
        window = np.concatenate((window, column))[-2 * BINS :]
        windows.append(window)
    spectra = np.fft.rfft(np.array(windows) * np.hanning(2 * BINS))
    levels = 20 * np.log10(np.abs(spectra)[:, :BINS] + 1e-9)
    return bytes((255 * (1 + (levels - levels.max()) / _RANGE_DB).clip(0, 1)).astype(np.uint8))
