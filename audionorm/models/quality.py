"""How clean a clip is: its marks by DNSMOS, and how far its speech stands over the floor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from audionorm.audio import Samples
from audionorm.core.lengths import ceil_div
from audionorm.core.record import Record
from audionorm.models.model import Annotator, ModelInput
from audionorm.models.voice_activity import LEAST_SPEECH_SHARE, load_silero
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.dnsmos import Dnsmos, Features

# DNSMOS has a row of features for every eight frames of 10 ms.
_FRAME = 320
_FRAMES_IN_A_ROW = 8
_ROWS_FOR_A_MARK = 113
_ROWS_IN_A_WINDOW = 37
_ROWS_BETWEEN_WINDOWS = 12

_BAND_EDGES = (1, 2, 3, 4, 7, 10, 16, 24, 36, 53, 81)
"""In bins of 50 Hz."""


class Window(Record, frozen=True, array_like=True):
    """Three seconds of a clip. Music may begin or end anywhere in it."""

    background: float
    over_floor_db: float


class Quality(Record, frozen=True, kw_only=True):
    """The marks are from 1 to 5. Audio with no voice in it gets none, and has no windows."""

    background: float = 0.0
    quality: float = 0.0
    windows: tuple[Window, ...] = ()

    @property
    def has_voice(self) -> bool:
        return bool(self.windows)


class QualityMeter(Annotator[Quality], frozen=True, kw_only=True):
    name = "dnsmos"
    stage = "Listening for music and noise"
    portion = 0.15
    result_type = Quality
    batch_size = 16
    extra = "voices"
    weights_package = "speechmos"

    @classmethod
    def for_settings(cls, settings: Settings) -> Self | None:
        """The model, if the settings ask for the marks of every clip."""
        config = settings.config
        conditions = " ".join(config.filters.where)
        is_filtered_by = "scores.background" in conditions or "scores.quality" in conditions
        is_dropped_by = any(flag.endswith("background") for flag in config.filters.drop)
        return cls() if config.scores.dnsmos is True or is_filtered_by or is_dropped_by else None

    def load(self, device: str) -> "Dnsmos":
        from audionorm.models.networks.dnsmos import Dnsmos

        return Dnsmos()

    def annotate(
        self, network: "Dnsmos", inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[Quality]:
        shares = load_silero().speech_shares(audio)
        voiced = [index for index, share in enumerate(shares) if share > LEAST_SPEECH_SHARE]
        results = [Quality()] * len(audio)
        # The shortest clip that the network takes is a second long.
        padded = [np.resize(audio[index], max(len(audio[index]), self.rate)) for index in voiced]
        for index, samples, rows in zip(voiced, padded, network.features(padded), strict=True):
            results[index] = _quality(network, samples, rows)
        return results


def _quality(network: "Dnsmos", samples: Samples, rows: "Features") -> Quality:
    background, overall = network.marks(np.array_split(rows, ceil_div(len(rows), _ROWS_FOR_A_MARK)))
    length = min(len(rows), _ROWS_IN_A_WINDOW)
    number = 1 + ceil_div(len(rows) - length, _ROWS_BETWEEN_WINDOWS)
    starts = np.linspace(0, len(rows) - length, number, dtype=int)
    marks, _ = network.marks([rows[start : start + length] for start in starts])
    bands_db = _band_levels_db(samples)
    speech_db = np.percentile(10 * np.log10((10 ** (bands_db / 10)).mean(axis=1)), 90)
    windows = []
    for start, mark in zip(starts, marks.tolist(), strict=True):
        # Clean speech leaves each band empty now and then, even where it makes no pause.
        frames = bands_db[_FRAMES_IN_A_ROW * start : _FRAMES_IN_A_ROW * (start + length)]
        floor_db = np.percentile(frames, 10, axis=0).mean()
        windows.append(Window(round(mark, 2), round(float(speech_db - floor_db), 1)))
    return Quality(
        background=round(float(background.mean()), 2),
        quality=round(float(overall.mean()), 2),
        windows=tuple(windows),
    )


def _band_levels_db(samples: Samples) -> NDArray[np.float64]:
    """The level of each band under 4 kHz, in each frame."""
    frames = sliding_window_view(samples, _FRAME)[:: _FRAME // 2]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FRAME))[:, : _BAND_EDGES[-1]]) ** 2
    return np.asarray(10 * np.log10(np.add.reduceat(power, _BAND_EDGES[:-1], axis=1) + 1e-7))
