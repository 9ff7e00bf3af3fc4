"""Find out what a file holds, with the first two stages. For `probe`, `audit` and `--dry-run`."""

import numpy as np
from msgspec.structs import replace

from audionorm.audio.downmixing import SignalStats, downmix
from audionorm.audio.dsp import quality
from audionorm.audio.dsp.arrays import as_samples
from audionorm.audio.dsp.level import decibels
from audionorm.audio.libraries import soundfile_opens
from audionorm.audio.probing import probe
from audionorm.audio.stream import AudioStream, DecodeOptions
from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat
from audionorm.core.records import AudioInfo, AudioRef, Failure

_WINDOW_FRAMES = 2**19
_SNR_FRAMES = 2**22


def inspect_file(audio: AudioRef, options: DecodeOptions, *, quick: bool) -> AudioInfo | Failure:
    """Decode and measure a file. With `quick`, take the header's length, where it gives one."""
    try:
        with probe(audio, options) as stream:
            seconds = stream.container.claimed_seconds
            if quick and seconds:
                heartbeat(seconds)
                num_frames = round(seconds * stream.info.sample_rate)
                info = replace(stream.describe(), num_frames=num_frames)
            else:
                info = _measure(stream)
            is_flac = stream.container.name == "flac"
            if is_flac and not soundfile_opens(audio.local_path or stream.file):
                return replace(info, header_fault="soundfile cannot load it")
            return info
    except DecodeError as error:
        return Failure(reason=error.reason, message=error.message)


def has_other_rate(audio: AudioRef, options: DecodeOptions, rate: int) -> bool:
    """Whether a file may have to be resampled. One that would first have to be fetched may."""
    if audio.stored and audio.stored.offset is None:
        return True
    try:
        with probe(audio, options) as stream:
            return stream.info.sample_rate != rate
    except DecodeError as error:
        return error.reason == "damaged"  # It may be salvaged.


def measure_snr_db(audio: AudioRef) -> float | None:
    """The signal-to-noise ratio of a clip, or of a long one's start. None if it cannot be read."""
    try:
        with probe(audio) as stream:
            block = stream.read(_SNR_FRAMES)
    except DecodeError:
        return None
    if block is None:
        return None
    return round(quality.snr_db(as_samples(block), stream.info.sample_rate), 1)


def _measure(stream: AudioStream) -> AudioInfo:
    stats = SignalStats()
    sample_sum = 0.0
    trailing_zeros = 0
    bandwidths = []
    for window in downmix(stream, "auto").windows(_WINDOW_FRAMES, stats):
        sample_sum += float(window.sum())
        nonzero_from_end = window[::-1] != 0
        if nonzero_from_end.any():
            trailing_zeros = int(np.argmax(nonzero_from_end))
        else:
            trailing_zeros += len(window)
        bandwidths.append(quality.bandwidth_hz(window, stream.info.sample_rate))

    limited = [bandwidth for bandwidth in bandwidths if bandwidth]
    bandwidth_hz = max(limited) if 2 * len(limited) >= len(bandwidths) else None
    flags = set(stream.flags)
    if len(stats.clipped) >= quality.CLIPPED_RUNS:
        flags.add("clipping")
    if abs(sample_sum) > quality.DC_LIMIT * stats.frames:
        flags.add("dc_offset")
    if bandwidth_hz is not None:
        flags.add("low_bandwidth")
    info = replace(
        stream.describe(),
        peak_db=round(decibels(max(stats.high, -stats.low)), 2),
        constant=stats.low == stats.high,
        bandwidth_hz=bandwidth_hz,
        flags=tuple(sorted(flags)),
    )
    best_mix = stats.best_mix(stream.info.layout)
    if best_mix is not None and best_mix.flag == "antiphase":
        return info  # The mix lost the signal, so it says nothing about padding or duplicates.
    return replace(info, trailing_zeros=trailing_zeros, **stats.hashes())
