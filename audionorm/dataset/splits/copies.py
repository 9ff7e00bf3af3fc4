"""Find the copies of held-out audio, in any encoding.

Length and envelope give the candidates, and fingerprints match them. Two takes of a word can have
one fingerprint, and so can two tunes with one rhythm. So a short or a loose match must also agree in
its waveform.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from audionorm.audio import Fingerprint, FingerprintIndex, Match, envelope, waveform_similarity
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import AudioRef
from audionorm.models import EnvelopeMeter, Excerpter, Fingerprinter, ModelInput, ModelRunner

LENGTH_TOLERANCE_MS = 400
"""An encoder's delay and padding, which are longest for AAC at 8 kHz."""

_LEAST_SIMILARITY = 0.93
"""Copies of speech were found to reach it, and other sentences very seldom do."""

_FEW_RECORDINGS = 3
_PAIRS_AT_ONCE = 2**22
_METER = EnvelopeMeter()
_SILENT = envelope([], 8000).tobytes()
_TYPICAL_BYTES_PER_SECOND = 32_000

HOLDOUT = "holdout"
_SHORT_SECONDS = 2
_EXCERPT_MS = 1000
_LEAST_WAVEFORM_SIMILARITY = 0.85
_LOOSE_BIT_ERROR_RATE = 0.2
_LEAST_LOOSE_SIMILARITY = 0.3
"""Other tunes have about 0. It is low, since a copy at a low bit rate must not be missed."""

_SURE_BIT_ERROR_RATE = 0.08
"""For an original that can no longer be read. The closest takes of a word differ in 10% of bits."""

_FINGERPRINTER = Fingerprinter()
_EXCERPTER = Excerpter()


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


class Copy(NamedTuple):
    """Some audio, the audio that it repeats, and where in that it starts."""

    audio: Audio
    original: Audio
    start_seconds: float = 0

    @property
    def description(self) -> str:
        where = f" from {self.start_seconds:.1f} s" if self.start_seconds >= 1 else ""
        return f"a copy of {self.original.name}{where}, which is in {self.original.split}"


def holdout_audio(files: Iterable[AudioRef]) -> list[Audio]:
    return [Audio(file=file, split=HOLDOUT, name=file.path) for file in files]


def find_copies(
    originals: Sequence[Audio], queries: Table[Audio], runner: ModelRunner, *, trimmed: bool
) -> Iterator[Copy]:
    """The queries that repeat an original. With `trimmed`, a part of one is enough."""
    if not (originals and queries):
        return
    if trimmed:
        yield from _search(originals, queries, runner, trimmed=True)
        return
    copies = list(_search(*alike_in_envelope(originals, queries, runner), runner, trimmed=False))
    yield from copies
    names = {copy.audio.file.path for copy in copies}
    others = (query for query in queries if query.file.path not in names)
    suspects = {copy.audio.recording for copy in copies}
    yield from _search(*cut_differently(originals, others, suspects), runner, trimmed=False)


def keep_fingerprints(all_audio: Iterable[Audio], runner: ModelRunner) -> None:
    """Put in the runner's cache what is needed of audio whose files are about to go."""
    all_audio = list(all_audio)
    alike_in_envelope(all_audio, [], runner)
    runner.run((_FINGERPRINTER, audio.model_input) for audio in all_audio)


def unsearchable_holdout(holdout: Sequence[Audio], runner: ModelRunner) -> Iterator[Finding]:
    """The findings for the files of `holdout` whose copies cannot be found."""
    runner.run((_FINGERPRINTER, audio.model_input) for audio in holdout)
    too_short = []
    for audio in holdout:
        fingerprint = _fingerprint(audio, runner)
        if fingerprint is None:
            message = "It is in `holdout` and cannot be read, so its copies cannot be found."
            yield error("leakage", audio.name, message, "Run `audionorm probe` on it.")
        elif FingerprintIndex.is_too_short(fingerprint):
            too_short.append(audio.name)
    if too_short:
        message = (
            f"Copies of {count(len(too_short), 'file')} in `holdout` were not looked for, since "
            f"each is a pure tone or has under 0.15 s of sound: {some(too_short, 3)}."
        )
        yield warning("leakage", too_short[0], message, "Check for copies yourself.")


def _search(
    originals: Sequence[Audio], queries: Table[Audio], runner: ModelRunner, *, trimmed: bool
) -> Iterator[Copy]:
    if not (originals and queries):
        return
    runner.run(
        (_FINGERPRINTER, audio.model_input) for part in (originals, queries) for audio in part
    )
    nothing: Fingerprint = np.empty(0, np.uint32)
    fingerprints = (_fingerprint(audio, runner) for audio in originals)
    index = FingerprintIndex([nothing if hashes is None else hashes for hashes in fingerprints])
    matches = []
    for query in queries:
        fingerprint = _fingerprint(query, runner)
        for match in index.matches(nothing if fingerprint is None else fingerprint):
            original = originals[match.reference]
            if trimmed or _is_untrimmed(query, original, match):
                matches.append(_Suspect(query, original, match))

    unsure = [suspect for suspect in matches if not suspect.is_sure]
    runner.run((_EXCERPTER, excerpt) for suspect in unsure for excerpt in suspect.excerpts())
    last_copy = None
    for suspect in matches:
        if suspect.audio is not last_copy and suspect.is_copy(runner):
            last_copy = suspect.audio
            yield Copy(suspect.audio, suspect.original, suspect.match.offset_seconds)


def _is_untrimmed(query: Audio, original: Audio, match: Match) -> bool:
    """Whether two clips are the same as wholes, or lie at one place in equally long recordings.

    Clips that only share a jingle or a background are neither.
    """
    if match.is_whole and is_near(query.length_ms, original.length_ms):
        return True
    if not (query.is_a_part or original.is_a_part):
        return False
    place_ms = original.start_ms + 1000 * match.offset_seconds
    return is_near(query.recording_ms, original.recording_ms) and is_near(query.start_ms, place_ms)


class _Suspect(NamedTuple):
    """Audio whose fingerprint matches an original's."""

    audio: Audio
    original: Audio
    match: Match

    @property
    def is_short(self) -> bool:
        return self.match.sound_seconds < _SHORT_SECONDS

    @property
    def is_sure(self) -> bool:
        is_loose = self.match.is_whole and self.match.bit_error_rate > _LOOSE_BIT_ERROR_RATE
        return not (self.is_short or is_loose)

    def excerpts(self) -> list[ModelInput]:
        """The start of the sound that they share, in each."""
        start_seconds = self.match.start_seconds
        starts = [
            (self.audio, start_seconds - self.match.offset_seconds),
            (self.original, start_seconds),
        ]
        length_ms = min(_EXCERPT_MS, round(1000 * self.match.sound_seconds))
        excerpts = []
        for audio, seconds in starts:
            start_ms = round(1000 * seconds)
            excerpts.append(replace(audio.model_input, span_ms=(start_ms, start_ms + length_ms)))
        return excerpts

    def is_copy(self, runner: ModelRunner) -> bool:
        if self.is_sure:
            return True
        waveforms = []
        for excerpt in self.excerpts():
            stored = runner.result(_EXCERPTER, excerpt)
            if stored is None:
                return not self.is_short or self.match.bit_error_rate < _SURE_BIT_ERROR_RATE
            waveforms.append(np.frombuffer(stored.data, np.int8).astype(np.float32))
        similarity = waveform_similarity(waveforms[0], waveforms[1], _EXCERPTER.rate)
        least = _LEAST_WAVEFORM_SIMILARITY if self.is_short else _LEAST_LOOSE_SIMILARITY
        return similarity >= least


def _fingerprint(audio: Audio, runner: ModelRunner) -> Fingerprint | None:
    stored = runner.result(_FINGERPRINTER, audio.model_input)
    return stored.hashes if stored else None
