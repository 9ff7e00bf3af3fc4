"""Narrow down the audio that may be a copy, by length and envelope, so that little is fingerprinted."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from audionorm.audio import envelope
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Record
from audionorm.models import EnvelopeMeter, ModelInput, ModelRunner

LENGTH_TOLERANCE_MS = 400
"""An encoder's delay and padding, which are longest for AAC at 8 kHz."""

_LEAST_SIMILARITY = 0.93
"""Copies of speech were found to reach it, and other sentences very seldom do."""

_FEW_RECORDINGS = 3
_PAIRS_AT_ONCE = 2**22
_METER = EnvelopeMeter()
_SILENT = envelope([], 8000).tobytes()
_TYPICAL_BYTES_PER_SECOND = 32_000


class Audio(Record, frozen=True, kw_only=True):
    """A clip or a file, to be compared with others."""

    file: AudioRef
    split: str
    name: str
    """What a finding calls it."""

    sha256: str = ""
    """Of a clip's file. An input file has none."""

    recording: str = ""
    recording_ms: int = 0
    start_ms: int = 0
    end_ms: int = 0
    """The recording that it was cut from, and its place in it."""

    @property
    def length_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def is_a_part(self) -> bool:
        return self.recording_ms > self.length_ms + LENGTH_TOLERANCE_MS

    @property
    def model_input(self) -> ModelInput:
        seconds = self.length_ms / 1000 or self.file.size / _TYPICAL_BYTES_PER_SECOND
        return ModelInput(file=self.file, content_id=self.sha256, seconds=seconds)


def is_near(one_ms: float, other_ms: float) -> bool:
    return abs(one_ms - other_ms) <= LENGTH_TOLERANCE_MS


def _within_tolerance(sorted_ms: Sequence[int], least_ms: int, most_ms: int) -> slice:
    return slice(
        bisect_left(sorted_ms, least_ms - LENGTH_TOLERANCE_MS),
        bisect_right(sorted_ms, most_ms + LENGTH_TOLERANCE_MS),
    )


def alike_in_envelope(
    originals: Iterable[Audio], queries: Iterable[Audio], runner: ModelRunner
) -> tuple[list[Audio], Table[Audio]]:
    """The originals and the queries that have one of the other kind with their length and envelope."""
    by_length = sorted(originals, key=lambda audio: audio.length_ms)
    lengths = [audio.length_ms for audio in by_length]
    as_long = Table(Audio)
    for query in queries:
        window = _within_tolerance(lengths, query.length_ms, query.length_ms)
        if window.start < window.stop:
            as_long.add(f"{query.length_ms:012d}", query)
    # An original's envelope is also wanted later, when its file may have gone.
    runner.run((_METER, audio.model_input) for part in (by_length, as_long) for audio in part)

    alike = Table(Audio)
    shapes = _shapes(by_length, runner)
    has_match = np.zeros(len(by_length), bool)
    remaining = iter(as_long)
    while batch := list(islice(remaining, min(512, _PAIRS_AT_ONCE // (len(lengths) + 1) + 16))):
        window = _within_tolerance(lengths, batch[0].length_ms, batch[-1].length_ms)
        similar = _shapes(batch, runner) @ shapes[window].T >= _LEAST_SIMILARITY
        has_match[window] |= similar.any(axis=0)
        for row in np.flatnonzero(similar.any(axis=1)).tolist():
            alike.add(batch[row].name, batch[row])
    return [by_length[index] for index in np.flatnonzero(has_match).tolist()], alike


def _shapes(all_audio: Sequence[Audio], runner: ModelRunner) -> NDArray[np.float32]:
    """An envelope in each row, scaled to a length of 1. That of unreadable audio is all zeros."""
    results = (runner.result(_METER, audio.model_input) for audio in all_audio)
    data = b"".join([stored.data if stored else _SILENT for stored in results])
    shapes = np.frombuffer(data, np.uint8).reshape(-1, len(_SILENT)).astype(np.float32)
    shapes /= np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1)
    return shapes


def cut_differently(
    originals: Iterable[Audio], queries: Iterable[Audio], suspects: set[str]
) -> tuple[list[Audio], Table[Audio]]:
    """The parts of recordings that may be copies, though their clips have other lengths.

    Those are equally long recordings, if few held-out ones have that length, or if they are among
    the `suspects`, which share a clip.
    """
    parts = defaultdict[str, list[Audio]](list)
    for audio in originals:
        if audio.recording_ms:
            parts[audio.recording].append(audio)
    recordings = sorted(parts, key=lambda recording: parts[recording][0].recording_ms)
    lengths = [parts[recording][0].recording_ms for recording in recordings]
    chosen_recordings, chosen = set(), Table(Audio)
    for query in queries:
        window = _within_tolerance(lengths, query.recording_ms, query.recording_ms)
        if window.stop - window.start > _FEW_RECORDINGS and query.recording not in suspects:
            continue
        others = [
            recording
            for recording in recordings[window]
            if recording != query.recording and (query.is_a_part or parts[recording][0].is_a_part)
        ]
        if others:
            chosen_recordings.update(others)
            chosen.add(query.name, query)
    return [audio for recording in sorted(chosen_recordings) for audio in parts[recording]], chosen
