"""Find out what a file holds, with the first two stages. For `probe`, `audit` and `--dry-run`."""

from collections import deque

import numpy as np
from msgspec.structs import replace

from audionorm.audio.downmixing import SignalStats, downmix
from audionorm.audio.dsp import mixing, quality
from audionorm.audio.dsp.grid import grid_for
from audionorm.audio.dsp.level import decibels
from audionorm.audio.probing import probe
from audionorm.audio.stream import AudioStream, DecodeOptions
from audionorm.core.errors import DecodeError, load
from audionorm.core.progress import heartbeat
from audionorm.core.records import AudioInfo, AudioRef, Failure

_WINDOW_FRAMES = 2**19


def inspect_file(audio: AudioRef, options: DecodeOptions, *, quick: bool) -> AudioInfo | Failure:
    """Decode and measure a file. With `quick`, take the header's length, where it gives one."""
    try:
        with probe(audio, options) as stream:
            if stream.container.name == "flac" and _soundfile_refuses(audio):
                stream.container.header_fault = "soundfile cannot load it"
            claimed = stream.container.claimed_seconds
            if not (quick and claimed):
                return _measure(stream)
            heartbeat(claimed)
            return replace(stream.describe(), num_frames=round(claimed * stream.info.sample_rate))
    except DecodeError as fault:
        return Failure(reason=fault.reason, message=fault.message)


def _soundfile_refuses(audio: AudioRef) -> bool:
    path = audio.local_path
    return bool(path) and not load("audionorm.audio.decoders.sndfile:loads")(path)


def has_other_rate(audio: AudioRef, options: DecodeOptions, rate: int) -> bool:
    """Whether a file may have to be resampled. One that would first have to be fetched may."""
    if audio.stored and audio.stored.offset is None:
        return True
    try:
        with probe(audio, options) as stream:
            return stream.info.sample_rate != rate
    except DecodeError as fault:
        return fault.reason == "damaged"  # It may be salvaged.


def fingerprint_file(
    audio: AudioRef, options: DecodeOptions, mix_name: str, rate: int
) -> dict[str, str] | None:
    """The hashes that a run at `rate`, with the mix of this name, would record for a file."""
    try:
        with probe(audio, options) as stream:
            info, stats = stream.info, SignalStats()
            mono = downmix(stream, "mean", mixing.mix_named(mix_name, info.channels, info.layout))
            deque(mono.windows(grid_for(info.sample_rate, rate).window, stats), maxlen=0)
            return stats.hashes()
    except DecodeError:
        return None


def _measure(stream: AudioStream) -> AudioInfo:
    stats, total, zeros, edges = SignalStats(), 0.0, 0, []
    for window in downmix(stream, "auto").windows(_WINDOW_FRAMES, stats):
        total += float(window.sum())
        sounding = window[::-1] != 0
        zeros = int(np.argmax(sounding)) if sounding.any() else zeros + len(window)
        edges.append(quality.bandwidth_hz(window, stream.info.sample_rate))
    narrow = [edge for edge in edges if edge]
    edge = max(narrow) if 2 * len(narrow) >= len(edges) else None
    raised = {
        "clipping": len(stats.clipped) >= quality.CLIPPED_RUNS,
        "dc_offset": abs(total) > quality.DC_LIMIT * stats.frames,
        "low_bandwidth": edge is not None,
    }
    # A mix that lost the signal says nothing about padding, or about being another file's twin.
    best = stats.best_mix(stream.info.layout)
    cancelled = best is not None and best.flag == "antiphase"
    return replace(
        stream.describe(),
        peak_db=round(decibels(max(stats.high, -stats.low)), 2),
        constant=stats.low == stats.high,
        trailing_zeros=0 if cancelled else zeros,
        bandwidth_hz=edge,
        **({} if cancelled else stats.hashes()),
        flags=tuple(sorted(stream.flags | {flag for flag, up in raised.items() if up})),
    )
