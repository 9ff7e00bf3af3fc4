"""How far a clip's level swings from syllable to syllable. It needs no neural model."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audionorm.audio import Samples
from audionorm.core.record import Record
from audionorm.models.model import Annotator, ModelInput

_FRAME = 320
"""20 ms at the models' rate. A bin of its spectrum is 50 Hz wide."""

_SPEECH_BINS = slice(4, 80)
_CLICK_FRAMES = 5
_WINDOW_FRAMES = 25
_SHORTEST_FRAMES = 40
_MARGIN_DB = 20


def modulation_db(samples: Samples) -> float | None:
    """The range of the level within half a second, in the livelier quarter of a sound.

    Quiet margins are passed over. None for a sound under 0.8 s, which may be a single syllable.
    """
    if len(samples) < _SHORTEST_FRAMES * _FRAME:
        return None
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    spectra = np.fft.rfft(frames * np.hanning(_FRAME))[:, _SPEECH_BINS]
    levels = 10 * np.log10(np.square(np.abs(spectra)).sum(axis=1) + 1e-7)
    without_clicks = np.median(sliding_window_view(levels, _CLICK_FRAMES), axis=1)
    loud = np.flatnonzero(without_clicks > without_clicks.max() - _MARGIN_DB) + _CLICK_FRAMES // 2
    sound = levels[loud[0] : loud[-1] + 1]
    if len(sound) < _SHORTEST_FRAMES:
        return None
    low, high = np.percentile(sliding_window_view(sound, _WINDOW_FRAMES), [10, 90], axis=1)
    return round(float(np.percentile(high - low, 75)), 1)


class Modulation(Record, frozen=True, kw_only=True):
    modulation_db: float | None


class ModulationMeter(Annotator[Modulation], frozen=True, kw_only=True):
    name = "modulation"
    result_type = Modulation
    is_neural = False
    stage = None

    def annotate(
        self, network: None, inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[Modulation]:
        return [Modulation(modulation_db=modulation_db(samples)) for samples in audio]
