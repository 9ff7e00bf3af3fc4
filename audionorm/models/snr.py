"""An estimate of a clip's signal-to-noise ratio, which needs no neural model."""

from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from audionorm.audio import measure_snr_db
from audionorm.core.record import SMALL_WEIGHT, Record
from audionorm.core.records import LabelledClip
from audionorm.models.model import Annotator, ModelInput
from audionorm.targets import Settings

_NOISY_DB = 26
_STEADY_DB = 3
"""Under this, a clip is one steady sound, with no speech to stand out of it."""


class Snr(Record, frozen=True, kw_only=True):
    snr_db: float

    @property
    def weight(self) -> float:
        return SMALL_WEIGHT


class SnrMeter(Annotator[Snr], frozen=True, kw_only=True):
    """Gives clips `scores.snr_db`, and the flag `noisy`."""

    name = "snr"
    result_type = Snr
    is_neural = False
    stage = None

    flags_noise: bool = True
    """A recognizer is meant to hear noisy speech too."""

    @classmethod
    def for_settings(cls, settings: Settings) -> Self | None:
        is_filtered_by = any("scores.snr_db" in text for text in settings.config.filters.where)
        if not (settings.target.needs_text or is_filtered_by):
            return None
        is_for_recognizer = settings.target.task == "speech recognition"
        return cls(flags_noise=not is_for_recognizer or "noisy" in settings.config.filters.drop)

    def read(self, model_input: ModelInput) -> float | None:
        """The ratio is measured while the clip is read, at its own rate."""
        return measure_snr_db(model_input.file)

    def annotate(
        self, network: None, inputs: Sequence[ModelInput], audio: Sequence[float]
    ) -> list[Snr]:
        return [Snr(snr_db=snr_db) for snr_db in audio]

    def apply(self, clip: LabelledClip, result: Snr) -> LabelledClip:
        flags = clip.flags
        if self.flags_noise and _STEADY_DB <= result.snr_db < _NOISY_DB:
            flags = (*flags, "noisy")
        return replace(clip, scores=clip.scores | {"snr_db": result.snr_db}, flags=flags)
