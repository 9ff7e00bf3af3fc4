"""Have workers decode input files, or read the subtitles inside them."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from audionorm import audio
from audionorm.core.config.schema import Config
from audionorm.core.errors import broken_install
from audionorm.core.progress import Meter
from audionorm.core.records import AudioInfo, AudioRef, Failure, SubtitleTracks
from audionorm.inputs.fetch import T, map_files
from audionorm.inputs.file_system import InputFileSystem
from audionorm.workers import RANGE_BYTES, Executor, R, make_executor


def decode_all(
    fs: InputFileSystem,
    executor: Executor,
    function_for: Callable[[str], Callable[..., R]],
    decoder: str,
    items: Iterable[T],
    meter: Meter,
    **options: Any,
) -> Iterator[list[tuple[T, R | Failure]]]:
    """Map `function_for(decoder)` over items. The ffmpeg program takes those that crash a library."""
    fallback = function_for("ffmpeg") if decoder != "ffmpeg" and audio.find_ffmpeg() else None
    function = function_for(decoder)
    for batch in map_files(fs, executor, function, items, meter, fallback=fallback, **options):
        for _, result in batch:
            if isinstance(result, Failure) and result.reason == "crashed" and not executor.remote:
                _require_libraries()
        yield batch


def read_subtitle_tracks(
    fs: InputFileSystem, config: Config, videos: Sequence[AudioRef]
) -> dict[str, SubtitleTracks]:
    """The subtitles inside some videos, by name. Workers read them, since a file can crash a library."""
    read = partial(audio.read_subtitle_tracks, track=config.track)
    sizes = [RANGE_BYTES] * len(videos)
    tracks_by_name = {}
    with make_executor(config.workers, config.timeout_seconds, sizes) as executor:
        for batch in map_files(fs, executor, read, videos, Meter(0, None)):
            for video, result in batch:
                if isinstance(result, SubtitleTracks) and result.tracks:
                    tracks_by_name[video.name] = result
    return tracks_by_name


def read_headers(
    fs: InputFileSystem, config: Config, files: Sequence[AudioRef]
) -> Iterator[tuple[AudioRef, AudioInfo]]:
    """The rate and the length of each file that can be opened. Workers read them."""
    read = partial(audio.inspect_file, options=audio.DecodeOptions(), quick=True)
    with make_executor(config.workers, config.timeout_seconds, [0] * len(files)) as executor:
        for batch in map_files(fs, executor, read, files, Meter(0, None)):
            for file, result in batch:
                if isinstance(result, AudioInfo):
                    yield file, result


@cache
def _require_libraries() -> None:
    """Raise RunError if a library crashes with no file at all, for then the file is not to blame."""
    for library in ("av", "soundfile", "soxr"):
        done = subprocess.run(
            [sys.executable, "-P", "-c", f"import {library}"], capture_output=True
        )
        if done.returncode:
            raise broken_install(f"importing {library} ends with status {done.returncode}")
