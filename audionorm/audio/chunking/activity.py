"""Tell sound from pauses, with a threshold that follows the recording's own noise floor."""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import true_runs
from audionorm.core.lengths import ceil_div

_DIGITAL_SILENCE_DB = -110.0

# A frame is 10 ms.
_HELD_FRAMES = 5
_HELD_WITHIN_DB = 11
_ECHO_FRAMES = 15
"""A vowel holds its level. A click is soon over, and its echo lies well under the click itself."""

_GAP_AROUND_CLICK_FRAMES = 30
_MIN_QUIET_PHRASE_FRAMES = 50
_GAP_BETWEEN_PHRASES_FRAMES = 30
_FRAMES_BEFORE_SPEECH = 15
"""A detector of speech is late for a soft first sound."""

_FRAMES_AFTER_SPEECH = 10
_NOISE_FRAMES_AROUND_SPEECH = 50


class Activity:
    """Which frames of a recording hold sound, from the mean power of each frame of about 10 ms.

    `frame` and `total` are the lengths of a frame and of the recording, in samples at `rate`. Given
    the times of its `speech` in milliseconds, other sound counts as a pause.
    """

    def __init__(
        self,
        power: NDArray[np.float64],
        frame: int,
        total: int,
        silence_db: float | None = None,
        speech: Sequence[tuple[int, int]] | None = None,
        rate: int = 0,
    ) -> None:
        self.frame = frame
        self.total = total
        self.other_sounds: list[tuple[int, int]] = []
        """The start and the end of each sound that is not speech, in samples."""

        self._levels_db = _decibels(power)
        self._smooth_db = _decibels(np.convolve(power, np.full(5, 0.2))[2 : 2 + len(power)])
        audible_db = self._audible_db(0, len(power))
        threshold_db = _threshold_db(audible_db) if silence_db is None else silence_db
        self._thresholds_db = np.full(len(power), threshold_db)
        self._active = self._levels_db > threshold_db

        if speech is not None:
            is_speech = self._speech_frames(speech, rate)
            self.other_sounds = self._runs_in_samples(self._active & ~is_speech)
            if silence_db is None:
                self._adapt_thresholds(is_speech)
            self._active = is_speech & (self._levels_db > self._thresholds_db)
        elif silence_db is None and len(audible_db):
            self._add_quiet_phrases(float(np.percentile(audible_db, 3)), threshold_db)

    def runs(self, pause: int) -> list[tuple[int, int]]:
        """The start and the end of each stretch of sound, in samples, without clicks that stand alone.

        A gap of `pause` samples is enough to stand alone.
        """
        gap = min(_GAP_AROUND_CLICK_FRAMES, max(1, pause // self.frame))
        is_kept = np.zeros_like(self._active)
        for first, stop in self._sounds_without_clicks(0, len(is_kept), gap):
            is_kept[first:stop] = self._active[first:stop]
        return self._runs_in_samples(is_kept)

    def trim(self, start: int, end: int, margin: int) -> tuple[int, int]:
        """Move `start` and `end` in, to `margin` from the first and last sound that is no click."""
        first, stop = start // self.frame, ceil_div(end, self.frame)
        sounds = self._sounds_without_clicks(first, stop, _GAP_AROUND_CLICK_FRAMES)
        if not sounds:
            return start, end
        sound_start = sounds[0][0] * self.frame
        sound_end = sounds[-1][1] * self.frame
        return max(start, sound_start - margin), min(end, sound_end + margin)

    def quietest(self, start: int, end: int) -> int:
        """The quietest point from `start` to `end`."""
        first = ceil_div(start, self.frame)
        stop = end // self.frame
        if first >= stop:
            return (start + end) // 2
        quietest = first + int(np.argmin(self._smooth_db[first:stop]))
        return quietest * self.frame + self.frame // 2

    def loudness_over_pause_db(self, position: int) -> float:
        """How far the sound around a sample lies over the threshold."""
        index = min(position // self.frame, len(self._smooth_db) - 1)
        return float(self._smooth_db[index] - self._thresholds_db[index])

    def _sounds_without_clicks(self, first: int, stop: int, gap: int) -> list[tuple[int, int]]:
        """The sounds among some frames that hold their level somewhere, or all if none does."""
        runs = _joined_runs(self._active[first:stop], gap)
        sounds = [(first + start, first + end) for start, end in runs]
        return [(start, end) for start, end in sounds if self._is_held[start:end].any()] or sounds

    @cached_property
    def _is_held(self) -> NDArray[np.bool_]:
        """Whether sound stays near its recent peak for some frames, with sound on both sides."""
        frames = len(self._levels_db)
        levels_db = np.where(self._active, self._levels_db, -np.inf).astype(np.float32)
        padded_db = np.pad(levels_db, (_ECHO_FRAMES, _HELD_FRAMES), constant_values=-np.inf)
        *shifted, following = (
            padded_db[shift : shift + frames] for shift in range(_ECHO_FRAMES + _HELD_FRAMES + 1)
        )
        peaks_db = reduce(np.maximum, shifted)
        lows_db = reduce(np.minimum, shifted[_ECHO_FRAMES:])
        is_inside = np.isfinite(shifted[_ECHO_FRAMES - 1]) & np.isfinite(following)
        return np.asarray(is_inside & (lows_db > peaks_db - _HELD_WITHIN_DB))

    def _audible_db(self, first: int, stop: int) -> NDArray[np.float64]:
        """The smoothed levels of some frames, without those of digital silence."""
        return self._smooth_db[first:stop][self._levels_db[first:stop] > _DIGITAL_SILENCE_DB]

    def _speech_frames(self, speech: Sequence[tuple[int, int]], rate: int) -> NDArray[np.bool_]:
        is_speech = np.zeros(len(self._active), bool)
        for start_ms, end_ms in speech:
            first = start_ms * rate // 1000 // self.frame - _FRAMES_BEFORE_SPEECH
            stop = end_ms * rate // 1000 // self.frame + _FRAMES_AFTER_SPEECH
            is_speech[max(0, first) : stop] = True
        return is_speech

    def _adapt_thresholds(self, is_speech: NDArray[np.bool_]) -> None:
        """Give each stretch of speech a threshold of its own, since voices and rooms change."""
        reach = _NOISE_FRAMES_AROUND_SPEECH
        for first, stop in true_runs(is_speech):
            local_db = _threshold_db(self._audible_db(max(0, first - reach), stop + reach))
            loud_db = np.percentile(self._smooth_db[first:stop], 85)
            self._thresholds_db[first:stop] = min(local_db, loud_db - 12)

    def _add_quiet_phrases(self, floor_db: float, threshold_db: float) -> None:
        """Add phrases that stand alone and well over the noise, but hardly reach the threshold."""
        low_db = floor_db + 15
        high_db = threshold_db + 12
        if low_db >= threshold_db:
            return
        for first, stop in _joined_runs(self._smooth_db > low_db, _GAP_BETWEEN_PHRASES_FRAMES):
            levels_db = self._levels_db[first:stop]
            # Most phrases are plainly loud, and counting tells so faster than a percentile.
            is_loud = np.count_nonzero(levels_db >= high_db) > 0.15 * len(levels_db) + 1
            if len(levels_db) < _MIN_QUIET_PHRASE_FRAMES or is_loud:
                continue
            if floor_db + 25 < np.percentile(levels_db, 85) < high_db:
                self._active[first:stop] |= levels_db > low_db

    def _runs_in_samples(self, mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
        return [
            (min(first * self.frame, self.total), min(stop * self.frame, self.total))
            for first, stop in true_runs(mask)
        ]


def _joined_runs(mask: NDArray[np.bool_], gap: int) -> list[tuple[int, int]]:
    """The start and the end of each run of true frames, joined across gaps shorter than `gap`."""
    frames = np.flatnonzero(mask)
    if not len(frames):
        return []
    breaks = np.flatnonzero(np.diff(frames) > gap)
    starts = frames[np.append(0, breaks + 1)]
    ends = frames[np.append(breaks, -1)] + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _decibels(power: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(10 * np.log10(np.maximum(power, 1e-12)), dtype=np.float64)


def _threshold_db(levels_db: NDArray[np.float64]) -> float:
    """6 dB over the floor, but from 38 to 12 dB under the loud passages."""
    if not len(levels_db):
        return 0.0
    floor = float(np.percentile(levels_db, 3))
    # Loud passages are judged among what stands out of the floor, which may be little of the file.
    above = levels_db[levels_db > floor + 10]
    loud = float(np.percentile(above if len(above) >= 10 else levels_db, 85))
    return max(min(max(floor + 6, loud - 38), loud - 12), _DIGITAL_SILENCE_DB)
