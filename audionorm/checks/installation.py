"""`doctor`: what is installed, what works, and how to fix the rest."""

import importlib
import platform
from contextlib import closing
from typing import Any

from audionorm.audio import ffmpeg_cli
from audionorm.core import __version__
from audionorm.core.errors import RunError
from audionorm.core.extras import install_advice
from audionorm.core.findings import Result
from audionorm.store import installed_version
from audionorm.workers import INSTALL_ADVICE, NO_DRIVER, Server, has_nvidia_driver

_REINSTALL = "Install audionorm again, in a virtual environment of its own."
_REQUIRED = (
    ("soundfile", "audionorm.audio.decoders.sndfile", "libsndfile"),
    ("av", "audionorm.audio.decoders.pyav", "FFmpeg"),
    ("soxr", "audionorm.audio.dsp.soxr_resampler", None),
    ("joblib", "joblib", None),
)


def _check(
    name: str, works: bool, found: str, fix: str, *, required: bool = False
) -> dict[str, Any]:
    return {
        "name": name,
        "ok": works,
        "required": required,
        "found": found,
        "fix": None if works else fix,
    }


def _library(package: str, module: str, inside: str | None) -> dict[str, Any]:
    try:
        loaded = importlib.import_module(module)
    except (ImportError, OSError) as cause:
        return _check(package, False, str(cause), _REINSTALL, required=True)
    found = f"{installed_version(package)}" + (
        f", with {inside} {loaded.version()}" if inside else ""
    )
    return _check(package, True, found, "", required=True)


def _torch() -> list[dict[str, Any]]:
    """The checks of torchaudio and the GPU. They start the real resampler."""
    with closing(Server()) as server:
        on_gpu = has_nvidia_driver() and server.start("cuda")
        no_gpu, works = server.problem or NO_DRIVER, on_gpu or server.start("cpu")
    versions = ", ".join(f"{name} {installed_version(name)}" for name in ("torch", "torchaudio"))
    found = f"{versions}: works on {', '.join(server.devices)}" if works else str(server.problem)
    library = _check("torchaudio", works, found, f"Only a GPU needs it. {INSTALL_ADVICE}.")
    cause, _, remedy = no_gpu.partition(". ")
    fix = remedy or "Without one, soxr resamples on the CPU, and `device: cuda` is refused."
    return [library, _check("GPU", on_gpu, ", ".join(server.devices) if on_gpu else cause, fix)]


def doctor() -> Result:
    """Check the install. The exit code is 4 if something that every run needs is broken."""
    ffmpeg, dask = ffmpeg_cli.version(), installed_version("distributed")
    checks = [
        _check("audionorm", True, f"{__version__}, on Python {platform.python_version()}", ""),
        *(_library(*library) for library in _REQUIRED),
        _check(
            "ffmpeg",
            bool(ffmpeg),
            ffmpeg or "not on the PATH",
            "Only files that the libraries refuse need it. Install it with your system's package manager.",
        ),
        *_torch(),
        _check(
            "speech",
            bool(transformers := installed_version("transformers")),
            f"transformers {transformers}" if transformers else "not installed",
            f"Only the settings under `speech` need it. {install_advice('speech')}.",
        ),
        *(
            _check(
                name,
                bool(found := installed_version(library)),
                f"{library} {found}" if found else "not installed",
                f"Only {use} need it. {install_advice(name)}.",
            )
            for name, library, use in (
                ("cloud", "s3fs", "URLs"),
                ("parquet", "pyarrow", "parquet files"),
            )
        ),
        _check(
            "dask",
            bool(dask),
            dask or "not installed",
            f"Only `scheduler` needs it. {install_advice('cluster')}.",
        ),
    ]
    broken = sum(check["required"] and not check["ok"] for check in checks)
    return Result(
        "doctor",
        RunError.exit_code if broken else 0,
        totals={"broken": broken},
        details={"checks": tuple(checks)},
    )
