"""`probe`: what each file is."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from audionorm.audio import DecodeOptions, inspect_file, require_ffmpeg
from audionorm.checks.by_path import ByPath
from audionorm.core import input_paths
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Result, as_error, failure_finding
from audionorm.core.index import Table
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.records import AudioInfo, AudioRef, Failure
from audionorm.inputs import InputFileSystem, decode_all, search_input
from audionorm.targets import DEFAULT_PROFILE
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
        found = self.readable.get(path) or self.failures.get(path)
        assert found
        return found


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
        options = DecodeOptions(track=config.track, decoder=decoder)
        return partial(inspect_file, options=options, quick=quick)

    if config.decoder == "ffmpeg":
        require_ffmpeg()
    ordered, total, found = Table(AudioRef), 0, Inspected(ByPath(AudioInfo), ByPath(Failure))
    for file in files:
        ordered.add(f"{10**18 - file.size:019d}", file)
        total += file.size
    meter, sizes = Meter(total, progress), (file.size for file in ordered)
    with make_executor(config.workers, config.timeout_seconds, sizes) as executor:
        for batch in decode_all(
            fs, executor, using, config.decoder, ordered, meter, total_size=total
        ):
            for file, result in batch:
                if isinstance(result, Failure):
                    found.failures[file.path] = result
                else:
                    found.readable[file.path] = result
    return found


def probe(paths: Sequence[str], *, quick: bool, progress: ProgressCallback | None = None) -> Result:
    """Describe the given files, and the audio in the given folders."""
    paths, files = list(map(input_paths.absolute, paths)), dict[str, AudioRef]()
    with InputFileSystem(paths) as fs:
        for path in paths:
            if not fs.exists(path):
                raise ConfigError(f"{path} does not exist. Give audio files, or folders of them.")
            listed = sorted(search_input(fs, path), key=lambda each: each[0].name)
            files |= {file.path: file for file, audio in listed if audio or file.path == path}
        config = Config(profile=DEFAULT_PROFILE)
        inspected = inspect_files(fs, files.values(), config, quick=quick, progress=progress)
    found = {path: inspected.of(path) for path in files}
    failures = [(path, each) for path, each in found.items() if isinstance(each, Failure)]
    findings = tuple(as_error(failure_finding(*failure)) for failure in failures)
    seconds = sum(each.seconds for each in found.values() if isinstance(each, AudioInfo))
    totals = {"files": len(found), "failed": len(findings), "seconds": round(seconds, 3)}
    rows = tuple(_row(path, each) for path, each in found.items())
    return Result("probe", int(bool(findings)), findings, totals, details={"files": rows})


def _row(path: str, found: AudioInfo | Failure) -> dict[str, Any]:
    """A field is null where the file did not get far enough to have it."""
    return {
        "path": path,
        "status": "failed" if isinstance(found, Failure) else "ok",
        **{name: getattr(found, name, None) for name in _SAME_NAMES},
        "num_samples": getattr(found, "num_frames", None),
        "duration": getattr(found, "seconds", None),
        "decoded": getattr(found, "exact", False),
        "peak_db": getattr(found, "peak_db", None),
        "flags": getattr(found, "flags", ()),
    }
