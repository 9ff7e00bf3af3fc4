"""`holdout`: find the training audio that is a copy of held-out audio, in any encoding."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from audionorm.audio import Fingerprint, FingerprintIndex
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import AudioRef
from audionorm.models import Answers, Question, Workers

HOLDOUT = "holdout"
_BYTES_IN_A_SECOND = 32_000


class Audio(NamedTuple):
    """`split` is `train`, `val`, `test` or HOLDOUT. `key` changes when the samples do."""

    file: AudioRef
    key: str
    split: str
    name: str
    """What a finding calls it."""

    @classmethod
    def of_file(cls, file: AudioRef, split: str) -> "Audio":
        return cls(file, f"{file.path} {file.version}", split, file.path)

    @property
    def question(self) -> Question:
        file, seconds = self.file, self.file.size / _BYTES_IN_A_SECOND
        return Question(
            kind="fingerprint", audio=self.key, path=file.path, stored=file, seconds=seconds
        )


class Copy(NamedTuple):
    """Training audio, the audio that it repeats, and the sentence that says so."""

    audio: Audio
    original: Audio
    message: str


def find_copies(
    all_audio: Callable[[], Iterable[Audio]],
    answers: Answers,
    workers: Workers,
    findings: list[Finding],
    progress: ProgressCallback | None = None,
) -> Iterator[Copy]:
    """The copies in train of the rest. What could not be compared is added to `findings`."""
    for audio in all_audio():
        answers.to(audio.question)
    answers.find(workers, progress)
    originals, references, too_short = [], [], []
    for audio in (audio for audio in all_audio() if audio.split != "train"):
        if (words := _words(audio, answers)) is None:
            if audio.split == HOLDOUT:
                message = "It is in `holdout` and cannot be read, so its copies cannot be found."
                findings.append(
                    error("leakage", audio.name, message, "Run `audionorm probe` on it.")
                )
        elif FingerprintIndex.is_too_short(words):
            too_short.append(audio.name)
        else:
            originals.append(audio)
            references.append(words)
    if too_short:
        message = (
            f"Copies of {count(len(too_short), 'held-out file')} were not looked for, since under "
            f"0.4 s of each has sound: {some(too_short, 3)}."
        )
        findings.append(warning("leakage", too_short[0], message, "Check for copies yourself."))
    index = FingerprintIndex(references)
    del references
    for audio in (audio for audio in all_audio() if audio.split == "train"):
        if (words := _words(audio, answers)) is not None and (match := index.find(words)):
            original = originals[match.reference]
            where = f" from {match.seconds:.1f} s" if match.seconds >= 1 else ""
            yield Copy(
                audio, original, f"a copy of {original.name}{where}, which is in {original.split}"
            )


def _words(audio: Audio, answers: Answers) -> Fingerprint | None:
    found = answers.to(audio.question)
    return (
        None if not found or found.fingerprint is None else np.frombuffer(found.fingerprint, "<u4")
    )
