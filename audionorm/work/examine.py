"""The task of `probe`, `audit` and `--dry-run`: find out what a file is."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct, structs

from audionorm.decode.errors import DecodeError
from audionorm.decode.opening import open_audio
from audionorm.decode.program import find_program
from audionorm.decode.stream import Request, Stream
from audionorm.dsp import downmix, quality
from audionorm.dsp.level import decibels
from audionorm.execute.tasks import Context
from audionorm.work.listen import Evidence, mono_windows

_WINDOW_FRAMES = 2**19


class Facts(Struct, frozen=True, gc=False):
    """What a file is. `reason` is set if it cannot be read; levels are None unless it was decoded."""

    path: str
    size: int
    reason: str | None = None
    message: str | None = None
    container: str | None = None
    codec: str | None = None
    sample_format: str | None = None
    lossless: bool = False
    rate: int = 0
    channels: int = 0
    frames: int = 0
    decoded: bool = False
    peak_db: float | None = None
    constant: bool = False
    trailing_zeros: int = 0
    treble_edge_hz: int | None = None
    fingerprint: int | None = None
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Examine:
    """With `quick`, the length is the header's claim, where it makes one."""

    path: str
    weight: int
    request: Request
    quick: bool

    def run(self, context: Context) -> Facts:
        """See `Task`."""
        try:
            with open_audio(self.path, self.request) as stream:
                found, claimed = stream.format, stream.survey.claimed_seconds
                facts = Facts(
                    self.path, self.weight, None, None, stream.survey.container, found.codec,
                    found.sample_format, found.lossless, found.rate, found.channels,
                )  # fmt: skip
                if self.quick and claimed:
                    context.beat(claimed)
                    frames, flags = round(claimed * found.rate), tuple(sorted(stream.flags))
                    return structs.replace(facts, frames=frames, flags=flags)
                return _listen(stream, facts, context)
        except DecodeError as fault:
            return self.failed(fault.reason, fault.message)

    def fallback(self) -> "Examine | None":
        """The same work with the ffmpeg program, if that is another way."""
        if self.request.decoder == "ffmpeg" or not find_program():
            return None
        return replace(self, request=self.request._replace(decoder="ffmpeg"))

    def failed(self, reason: str, message: str) -> Facts:
        """See `Task`."""
        return Facts(self.path, self.weight, reason, message)


def _listen(stream: Stream, facts: Facts, context: Context) -> Facts:
    evidence, total, zeros = Evidence(), 0.0, 0
    mix = downmix.first_guess(facts.channels, stream.format.layout)
    edges = []
    for window in mono_windows(stream, mix, _WINDOW_FRAMES, evidence, context):
        total += float(window.sum())
        sounding = window[::-1] != 0
        zeros = int(np.argmax(sounding)) if sounding.any() else zeros + len(window)
        edges.append(quality.treble_edge_hz(window, facts.rate))
    narrow = [edge for edge in edges if edge]
    edge = max(narrow) if 2 * len(narrow) >= len(edges) else None
    raised = {
        "clipping": len(evidence.clipped) >= quality.CLIPPED_RUNS,
        "dc_offset": abs(total) > quality.DC_LIMIT * evidence.frames,
        "low_bandwidth": edge is not None,
    }
    # A mix that lost the signal says nothing about padding, or about being another file's twin.
    sound_mix = (
        evidence.gram is None
        or downmix.choose(evidence.gram, stream.format.layout).flag != "antiphase"
    )
    return structs.replace(
        facts,
        frames=evidence.frames,
        decoded=True,
        peak_db=round(decibels(max(evidence.high, -evidence.low)), 2),
        constant=evidence.low == evidence.high,
        trailing_zeros=zeros if sound_mix else 0,
        treble_edge_hz=edge,
        fingerprint=evidence.fingerprint if sound_mix else None,
        flags=tuple(sorted(stream.flags | {flag for flag, up in raised.items() if up})),
    )
