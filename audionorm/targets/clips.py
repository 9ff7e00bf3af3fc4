"""The one record for a clip that the trainers' rules see, whichever command asks."""

from collections.abc import Mapping
from typing import Any

from audionorm.audio import OutputFormat
from audionorm.core.findings import Finding, error, warning
from audionorm.core.record import Record
from audionorm.core.records import AudioInfo, LabelledClip
from audionorm.core.rows import ClipRow


class TrainerClip(Record, frozen=True, kw_only=True):
    """A clip of an output or an export, or a file of an audited set."""

    path: str = ""
    sample_rate: int
    num_samples: int | None = None
    """Its length at `sample_rate`, or None if that is not known."""

    size: int = 0
    """Its bytes as a 16-bit WAV, from which some trainers estimate its length."""

    info: AudioInfo | None = None
    """What its file holds. The rules on audio apply only if this is known."""

    rms_db: float | None = None
    split: str = "train"
    speaker: str | None = None
    language: str | None = None
    labels: tuple[str, ...] = ()
    text: str | None = None
    cleaned: bool = False
    """Whether the text is in the trainer's own symbols."""

    text_source: str | None = None
    caption: str | None = None
    extra: Mapping[str, Any] = {}
    scores: Mapping[str, float] = {}

    doubts: tuple[str, ...] = ()
    """The flags for which it waits outside the lists."""

    text_file: str = ""
    line: int | None = None
    """Where the text was read, if not beside the audio."""

    screened: bool = False
    """Whether it was cut and filtered to fit the trainer, so that it only needs to be counted."""

    @classmethod
    def from_row(cls, row: ClipRow) -> "TrainerClip":
        """The clip of a row of the manifest."""
        return cls(
            path=row.path,
            sample_rate=row.sample_rate,
            num_samples=row.num_samples,
            size=OutputFormat.file_size(row.num_samples),
            rms_db=row.rms_db,
            split=row.split,
            speaker=row.speaker,
            language=row.language,
            labels=row.labels,
            text=row.text,
            text_source=row.text_source,
            caption=row.caption,
            extra=row.extra,
            scores=row.scores,
            doubts=row.doubts,
            screened=True,
        )

    @classmethod
    def from_clip(cls, clip: LabelledClip, split: str) -> "TrainerClip":
        """A clip of a run. In a dry run it has no file."""
        return cls(
            path=clip.files[0].path if clip.files else "",
            sample_rate=clip.rate,
            num_samples=clip.num_samples,
            size=OutputFormat.file_size(clip.num_samples),
            rms_db=clip.rms_db if clip.files else None,
            split=split,
            speaker=clip.speaker,
            language=clip.language,
            labels=clip.labels,
            text=clip.text,
            cleaned=clip.cleaned,
            text_source=clip.text_source,
            caption=clip.caption,
            extra=clip.extra,
            scores=clip.scores,
            doubts=clip.doubts,
            screened=True,
        )

    @property
    def seconds(self) -> float | None:
        return None if self.num_samples is None else self.num_samples / self.sample_rate

    def text_error(self, code: str, message: str, fix: str) -> Finding:
        """An error at the place where the text was read."""
        return error(code, self.text_file or self.path, message, fix, self.line)

    def text_warning(self, code: str, message: str, fix: str) -> Finding:
        """A warning at the place where the text was read."""
        return warning(code, self.text_file or self.path, message, fix, self.line)
