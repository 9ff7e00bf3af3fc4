"""Find the gaps and the overlaps in a track's timestamps."""

from collections.abc import Callable
from typing import Any

import av

from audionorm.audio.decoders.demuxers import GAP_SECONDS

_VORBIS_SLACK_SECONDS = 0.15
"""Its timestamps wander by up to one of its blocks."""


class Clock:
    """The time that the audio has reached, to compare each frame's timestamp with."""

    def __init__(
        self, demuxer: Any, track: Any, *, timeline: bool, on_gap: Callable[[], None]
    ) -> None:
        self._timeline = timeline
        self._on_gap = on_gap
        self._has_started = False
        self._tick = float(track.time_base or 0)
        # A negative start is the codec's lead-in, which lies before the picture and the subtitles.
        self._expected = max(0, demuxer.start_time or 0) / av.time_base
        self._slack = _VORBIS_SLACK_SECONDS if track.codec_context.name == "vorbis" else GAP_SECONDS

    def advance(self, seconds: float) -> None:
        """Allow for frames that were skipped."""
        self._expected += seconds

    def jump(self, frame: Any) -> int:
        """The samples to insert before `frame` or, if negative, to drop from its start.

        Without `timeline` it is 0, and a gap is only reported.
        """
        rate = frame.sample_rate or 1
        pts = frame.pts
        seconds_late = 0.0 if pts is None else pts * self._tick - self._expected
        if self._has_started and -self._slack <= seconds_late <= self._slack:
            self._expected += frame.samples / rate
            return 0
        jump: int = round(seconds_late * rate)
        if self._timeline and self._has_started and seconds_late < -1:  # The clock was set back.
            self._expected += seconds_late
            jump = 0
        elif self._timeline:
            jump = max(jump, -frame.samples)
        self._expected += (jump + frame.samples) / rate
        if jump and self._has_started:
            self._on_gap()
        self._has_started = True
        return jump if self._timeline else 0
