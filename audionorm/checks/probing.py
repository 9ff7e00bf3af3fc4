"""`probe`: what each file is."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from audionorm.audio import DecodeOptions, inspect_file, require_ffmpeg
from audionorm.checks.by_path import ByPath
from audionorm.core import input_paths
from audionorm.core.config.schema import DEFAULT_PROFILE, Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Result, as_error, failure_finding
from audionorm.core.index import Table
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.records import AudioInfo, AudioRef, Failure
from audionorm.inputs import InputFileSystem, decode_all, search_input
from audionorm.workers import make_executor

_SAME_NAMES = (
    "reason",
    "message",
    "container",
    "codec",
    "sample_format",
    "sample_rate",
    "channels",
)


class Inspected(NamedTuple):
    readable: ByPath[AudioInfo]
    failures: ByPath[Failure]

    def of(self, path: str) -> AudioInfo | Failure:
        result = self.readable.get(path) or self.failures.get(path)
        assert result is not None
        return result


def inspect_files(
    fs: InputFileSystem,
    files: Iterable[AudioRef],
    config: Config,
    *,
    quick: bool,
    progress: ProgressCallback | None,
) -> Inspected:
    """What each file holds. Workers on this machine find out."""

    def using(decoder: str) -> Any:
        options = DecodeOptions(
            track=config.track, decoder=decoder, restarts=config.decoder_restarts
        )
        return partial(inspect_file, options=options, quick=quick)

    if config.decoder == "ffmpeg":
        require_ffmpeg()
    inspected = Inspected(ByPath(AudioInfo), ByPath(Failure))
    ordered, total = Table(AudioRef), 0  # The largest first, so that no worker is left with one.
    for file in files:
        ordered.add(f"{10**18 - file.size:019d}", file)
        total += file.size
    portion = 0.05 if config.speech.checks_given_texts else 1
    meter, sizes = Meter(total, progress, "Reading", portion), (file.size for file in ordered)
    with make_executor(config.workers, config.timeout_seconds, sizes) as executor:
        for batch in decode_all(
            fs, executor, using, config.decoder, ordered, meter, total_size=total
        ):
            for file, result in batch:
                if isinstance(result, Failure):
                    inspected.failures[file.path] = result
                else:
                    inspected.readable[file.path] = result
    return inspected


def probe(paths: Sequence[str], *, quick: bool, progress: ProgressCallback | None = None) -> Result:
    """Describe the given files, and the audio in the given folders."""
    paths = list(map(input_paths.absolute, paths))
    files: dict[str, AudioRef] = {}
    with InputFileSystem(paths) as fs:
        for path in paths:
            if not fs.exists(path):
                raise ConfigError(f"{path} does not exist. Give audio files, or folders of them.")
            for file, is_audio in sorted(search_input(fs, path), key=lambda entry: entry[0].name):
                if is_audio or file.path == path:
                    files[file.path] = file
        config = Config(profile=DEFAULT_PROFILE)
        inspected = inspect_files(fs, files.values(), config, quick=quick, progress=progress)
    findings, rows, seconds = [], [], 0.0
    for path in files:
        result = inspected.of(path)
        rows.append(_row(path, result))
        if isinstance(result, Failure):
            findings.append(as_error(failure_finding(path, result)))
        else:
            seconds += result.seconds
    totals = {"files": len(files), "failed": len(findings), "seconds": round(seconds, 3)}
    exit_code = 1 if findings else 0
    return Result("probe", exit_code, tuple(findings), totals, details={"files": tuple(rows)})


def _row(path: str, result: AudioInfo | Failure) -> dict[str, Any]:
    """A field is null where the file did not get far enough to have it."""
    return {
        "path": path,
        "status": "failed" if isinstance(result, Failure) else "ok",
        **{name: getattr(result, name, None) for name in _SAME_NAMES},
        "num_samples": getattr(result, "num_frames", None),
        "duration": getattr(result, "seconds", None),
        "decoded": getattr(result, "exact", False),
        "peak_db": getattr(result, "peak_db", None),
        "flags": getattr(result, "flags", ()),
    }
