"""A whole annotator: it gives each clip `scores.pitch_hz`."""

import numpy as np

from audionorm.core.record import Record
from audionorm.models import Annotator


class Pitch(Record, frozen=True):
    pitch_hz: float


class PitchMeter(Annotator[Pitch], frozen=True, kw_only=True):
    name = "pitch"
    result_type = Pitch
    batch_size = 4

    @classmethod
    def for_settings(cls, settings):
        return cls()

    def annotate(self, network, inputs, audio):
        peaks = [np.abs(np.fft.rfft(samples)).argmax() / len(samples) for samples in audio]
        return [Pitch(pitch_hz=float(round(peak * self.rate))) for peak in peaks]
