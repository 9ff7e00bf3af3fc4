"""`doctor`: what is installed, what works, and how to mend the rest."""

import importlib
import platform
from contextlib import closing
from typing import Any

from audionorm import __version__
from audionorm.decode import program
from audionorm.errors import RunError
from audionorm.execute.devices import INSTALL_ADVICE, Devices, Wish, has_nvidia_driver
from audionorm.records import Result
from audionorm.versions import version_of

_REINSTALL = "Install audionorm again, in a virtual environment of its own."
_REQUIRED = (
    ("soundfile", "audionorm.decode.sndfile", "libsndfile"),
    ("av", "audionorm.decode.libav", "FFmpeg"),
    ("soxr", "audionorm.dsp.soxr_resampler", None),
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
    found = f"{version_of(package)}" + (f", with {inside} {loaded.version()}" if inside else "")
    return _check(package, True, found, "", required=True)


def _torch() -> list[dict[str, Any]]:
    """Starts the real resampler, on a GPU if there is one."""
    versions = f"torch {version_of('torch')}, torchaudio {version_of('torchaudio')}"
    with closing(Devices(1)) as devices:
        try:
            where = devices.choose(Wish("auto", "torchaudio")).why.partition(";")[0]
        except RunError:
            where = ""
        library = _check(
            "torchaudio",
            bool(where),
            f"{versions}: works {where}" if where else str(devices.problem),
            f"Only a GPU needs it. {INSTALL_ADVICE}.",
        )
    if "cuda" in where:
        return [library, _check("GPU", True, where.removeprefix("on "), "")]
    if has_nvidia_driver():
        fix = "Install a CUDA build of torch that suits the driver, and check CUDA_VISIBLE_DEVICES."
        return [
            library,
            _check("GPU", False, "there is an NVIDIA driver, but torch cannot use it", fix),
        ]
    return [
        library,
        _check(
            "GPU", False, "no NVIDIA driver was found", "None is needed: soxr resamples on the CPU."
        ),
    ]


def doctor() -> Result:
    """Exit 4 if something that every run needs is broken."""
    ffmpeg, dask = program.version(), version_of("distributed")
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
            "dask",
            bool(dask),
            dask or "not installed",
            "Only `scheduler` needs it. Install the `cluster` extra: pip install '.[cluster]'.",
        ),
    ]
    broken = sum(check["required"] and not check["ok"] for check in checks)
    return Result(
        "doctor",
        RunError.exit_code if broken else 0,
        totals={"broken": broken},
        details={"checks": tuple(checks)},
    )
