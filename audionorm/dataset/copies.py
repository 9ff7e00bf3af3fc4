"""`holdout`: find the training audio that is a copy of held-out audio, in any encoding."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from audionorm.audio import Fingerprint, FingerprintIndex
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.records import AudioRef
from audionorm.models import Fingerprinter, ModelInput, ModelRunner

HOLDOUT = "holdout"
_TYPICAL_BYTES_PER_SECOND = 32_000
_FINGERPRINTER = Fingerprinter()


class Audio(NamedTuple):
    """`split` is `train`, `val`, `test` or HOLDOUT. `content_id` changes when the samples do."""

    file: AudioRef
    content_id: str
    split: str
    name: str
    """What a finding calls it."""

    @classmethod
    def of_file(cls, file: AudioRef, split: str) -> "Audio":
        return cls(file, f"{file.path} {file.version}", split, file.path)

    @property
    def model_input(self) -> ModelInput:
        seconds = self.file.size / _TYPICAL_BYTES_PER_SECOND
        return ModelInput(file=self.file, content_id=self.content_id, seconds=seconds)


class Copy(NamedTuple):
    """Training audio, the audio that it repeats, and the sentence that says so."""

    audio: Audio
    original: Audio
    message: str


def find_copies(
    all_audio: Callable[[], Iterable[Audio]], runner: ModelRunner, findings: list[Finding]
) -> Iterator[Copy]:
    """The copies in train of the rest. What could not be compared is added to `findings`."""
    runner.run((_FINGERPRINTER, audio.model_input) for audio in all_audio())
    held_out = (audio for audio in all_audio() if audio.split != "train")
    originals, index = _index(held_out, runner, findings)
    for audio in all_audio():
        if audio.split != "train":
            continue
        fingerprint = _fingerprint(audio, runner)
        if fingerprint is not None and (match := index.find(fingerprint)):
            original = originals[match.reference]
            where = f" from {match.seconds:.1f} s" if match.seconds >= 1 else ""
            message = f"a copy of {original.name}{where}, which is in {original.split}"
            yield Copy(audio, original, message)


def _index(
    held_out: Iterable[Audio], runner: ModelRunner, findings: list[Finding]
) -> tuple[list[Audio], FingerprintIndex]:
    """The audio that can be looked for, and the index of its fingerprints."""
    originals = []
    fingerprints = []
    too_short = []
    for audio in held_out:
        fingerprint = _fingerprint(audio, runner)
        if fingerprint is None:
            if audio.split == HOLDOUT:
                message = "It is in `holdout` and cannot be read, so its copies cannot be found."
                fix = "Run `audionorm probe` on it."
                findings.append(error("leakage", audio.name, message, fix))
        elif FingerprintIndex.is_too_short(fingerprint):
            too_short.append(audio.name)
        else:
            originals.append(audio)
            fingerprints.append(fingerprint)
    if too_short:
        message = (
            f"Copies of {count(len(too_short), 'held-out file')} were not looked for, since under "
            f"0.4 s of each has sound: {some(too_short, 3)}."
        )
        findings.append(warning("leakage", too_short[0], message, "Check for copies yourself."))
    return originals, FingerprintIndex(fingerprints)


def _fingerprint(audio: Audio, runner: ModelRunner) -> Fingerprint | None:
    stored = runner.result(_FINGERPRINTER, audio.model_input)
    return stored.hashes if stored else None
