"""Read a file again, to see whether it holds the audio that an earlier run found in it."""

from collections.abc import Sequence

from msgspec.structs import replace

from audionorm.audio.downmixing import SignalStats, downmix
from audionorm.audio.dsp.grid import grid_for
from audionorm.audio.dsp.mixing import mix_named
from audionorm.audio.probing import probe
from audionorm.audio.stream import DecodeOptions
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioInfo, AudioRef


def read_again(
    file: AudioRef, earlier: AudioInfo, options: DecodeOptions, rates: Sequence[int]
) -> AudioInfo | None:
    """What a file holds now, with hashes that compare with `earlier`. None if it cannot be read.

    The hashes depend on the output's rate, so each of `rates` is tried until they match. `downmix`
    is the mix that `auto` would choose today.
    """
    options = replace(
        options,
        decoder="ffmpeg" if earlier.decoder == "ffmpeg" else "auto",
        salvage=bool(earlier.damage),
        known_damage=earlier.damage,
    )
    timelines = [options.timeline]
    if not earlier.lossless:  # Only a container with timestamps can have gaps to fill.
        timelines.append(not options.timeline)
    readings = []
    for timeline in timelines:
        for rate in dict.fromkeys([*rates, earlier.sample_rate]):  # As for `sample_rate: keep`.
            try:
                info = _read(file, replace(options, timeline=timeline), str(earlier.downmix), rate)
            except DecodeError:
                return None
            if has_same_hashes(earlier, info):
                return info
            readings.append(info)
            if earlier.content not in (None, info.content):  # No other rate would match.
                break
    return readings[0]


def has_same_hashes(earlier: AudioInfo, info: AudioInfo) -> bool:
    """Whether two readings agree in all the hashes that the earlier one has."""
    is_of_all_channels = "split" in earlier.flags
    return (
        earlier.fingerprint == info.fingerprint
        and earlier.content in (None, info.content)
        and (is_of_all_channels or earlier.checksum in (None, info.checksum))
    )


def _read(file: AudioRef, options: DecodeOptions, mix_name: str, rate: int) -> AudioInfo:
    stats = SignalStats()
    with probe(file, options) as stream:
        info = stream.info
        mixed = downmix(stream, "mean", mix_named(mix_name, info.channels, info.layout))
        for _ in mixed.windows(grid_for(info.sample_rate, rate).window, stats):
            pass
        best_mix = stats.best_mix(info.layout)
        best_name = best_mix.name if best_mix else mix_name
        return replace(stream.describe(), downmix=best_name, **stats.hashes())
