"""Draw a clip's waveform and spectrogram, and play it with some of its source around it."""

import math
import os
import threading
from collections.abc import Iterator

import numpy as np

from audionorm.audio import AudioStream, DecodeOptions, OutputFormat, Samples, as_float, probe
from audionorm.core.errors import DecodeError
from audionorm.core.input_paths import is_url
from audionorm.core.records import AudioRef
from audionorm.core.rows import ClipRow
from audionorm.inputs import InputFileSystem
from audionorm.store import Output, exact_names, read_history

COLUMNS = 800
BINS = 256
_RANGE_DB = 80
_LONGEST_SECONDS = 600


def _columns(path: str) -> Iterator[Samples]:
    """A clip in COLUMNS equal stretches, or a few less."""
    with probe(AudioRef(path=path)) as stream:
        step = math.ceil((stream.container.promised_frames or 1) / COLUMNS)
        while (block := stream.read(step * max(1, 2**18 // step))) is not None:
            mono = as_float(block).mean(axis=1)
            yield from (mono[start : start + step] for start in range(0, len(mono), step))


def waveform(path: str) -> list[tuple[float, float]]:
    """The lowest and the highest sample of each column."""
    return [
        (round(float(column.min()), 4), round(float(column.max()), 4)) for column in _columns(path)
    ]


def spectrogram(path: str) -> bytes:
    """BINS bytes for each column, from 0 Hz up. The loudest is 255."""
    window = np.zeros(2 * BINS, np.float32)
    windows = []
    for column in _columns(path):
        window = np.concatenate((window, column))[-2 * BINS :]
        windows.append(window)
    spectra = np.fft.rfft(np.array(windows) * np.hanning(2 * BINS))
    levels = 20 * np.log10(np.abs(spectra)[:, :BINS] + 1e-9)
    return bytes((255 * (1 + (levels - levels.max()) / _RANGE_DB).clip(0, 1)).astype(np.uint8))


class Sources:
    """Finds the files that an output's clips were cut from, where they can be opened at once."""

    def __init__(self, output: Output, encoding: str) -> None:
        self._output = output
        self._lock = threading.Lock()
        self.fs = InputFileSystem((), output.private("inputs"), encoding)

    def find(self, row: ClipRow) -> AudioRef | None:
        """A clip's source, unless it is gone, at a URL, or in a compressed archive."""
        name = row.source
        if not name:
            return None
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
        return None


def in_context(source: AudioRef, row: ClipRow, track: int | str) -> bytes:
    """A WAV of the clip's place in its source, with a second more on each side. Raises DecodeError."""
    options = DecodeOptions(track=track, timeline=row.text_source == "cues")
    start = row.start_sample / row.sample_rate
    with probe(source, options) as stream:
        rate = stream.info.sample_rate
        first = max(0, round((start - 1) * rate))
        end = round((start + min(row.duration, _LONGEST_SECONDS) + 1) * rate)
        _go_to(stream, first)
        block = stream.read(end - first)
    if block is None:
        raise DecodeError("damaged", "it is shorter than it was")
    samples = as_float(block)
    channel = row.extra.get("channel")
    if isinstance(channel, int) and 0 <= channel < samples.shape[1]:
        samples = samples[:, channel : channel + 1]
    samples = samples[:, :2] * np.float32(10 ** (row.gain_db / 20))
    wav = OutputFormat(sample_rate=rate, channels=samples.shape[1])
    encoded = wav.quantize(np.ascontiguousarray(samples.clip(-1, 0.9999)), 0)
    return b"".join(wav.wav_bytes([encoded], len(encoded)))


def _go_to(stream: AudioStream, frame: int) -> None:
    # After a seek in an MP3, its decoder prints a warning about the file's size.
    if stream.info.lossless and frame < (stream.seekable_frames or 0):
        stream.seek(frame)
    while stream.position < frame and stream.read(min(2**19, frame - stream.position)) is not None:
        pass
