"""`doctor`: what is installed, what works, and how to fix the rest."""

import importlib
import platform
from contextlib import closing
from typing import NamedTuple

from audionorm.audio import decoder_version
from audionorm.core import __version__
from audionorm.core.errors import RunError
from audionorm.core.extras import install_advice, installed_version
from audionorm.core.findings import Result
from audionorm.workers import NO_DRIVER, Server, has_nvidia_driver, torch_advice

_REQUIRED_LIBRARIES = ("soundfile", "av", "soxr", "joblib")
_BUNDLED_DECODERS = {"soundfile": "libsndfile", "av": "FFmpeg"}


class Check(NamedTuple):
    """One line of the answer. `found` is a version, or what is wrong."""

    name: str
    ok: bool
    found: str
    fix: str | None = None
    required: bool = False


def check_library(name: str) -> Check:
    """Load a library that every run needs."""
    version = str(installed_version(name))
    try:
        importlib.import_module(name)
        if name in _BUNDLED_DECODERS:
            version += f", with {_BUNDLED_DECODERS[name]} {decoder_version(name)}"
    except (ImportError, OSError) as cause:
        fix = "Install audionorm again, in a virtual environment of its own."
        return Check(name, ok=False, found=str(cause), fix=fix, required=True)
    return Check(name, ok=True, found=version, required=True)


def _check_ffmpeg() -> Check:
    if version := decoder_version("ffmpeg"):
        return Check("ffmpeg", ok=True, found=version)
    fix = "Only files that the libraries refuse need it. Install it with your system's package manager."
    return Check("ffmpeg", ok=False, found="not on the PATH", fix=fix)


def _check_torch() -> list[Check]:
    """Check torchaudio and the GPU, by starting the real resampler."""
    with closing(Server()) as server:
        on_gpu = has_nvidia_driver() and server.start("cuda")
        gpu_problem = server.problem or NO_DRIVER
        works = on_gpu or server.start("cpu")
    devices = ", ".join(server.devices)
    if works:
        versions = ", ".join(
            f"{name} {installed_version(name)}" for name in ("torch", "torchaudio")
        )
        library = Check("torchaudio", ok=True, found=f"{versions}: works on {devices}")
    else:
        fix = f"Only a GPU needs it. {torch_advice(server.problem)}."
        library = Check("torchaudio", ok=False, found=str(server.problem), fix=fix)
    if on_gpu:
        return [library, Check("GPU", ok=True, found=devices)]
    cause, _, remedy = gpu_problem.partition(". ")
    fix = remedy or "Without one, soxr resamples on the CPU, and `device: cuda` is refused."
    return [library, Check("GPU", ok=False, found=cause, fix=fix)]


def _check_extra(extra: str, library: str, purpose: str) -> Check:
    if version := installed_version(library):
        return Check(extra, ok=True, found=f"{library} {version}")
    return Check(extra, ok=False, found="not installed", fix=f"{purpose} {install_advice(extra)}.")


def _check_dask() -> Check:
    if version := installed_version("distributed"):
        return Check("dask", ok=True, found=version)
    fix = f"Only `scheduler` needs it. {install_advice('cluster')}."
    return Check("dask", ok=False, found="not installed", fix=fix)


def doctor() -> Result:
    """Check the install. The exit code is 4 if something that every run needs is broken."""
    checks = [
        Check("audionorm", ok=True, found=f"{__version__}, on Python {platform.python_version()}"),
        *map(check_library, _REQUIRED_LIBRARIES),
        _check_ffmpeg(),
        *_check_torch(),
        _check_extra("speech", "transformers", "Only the settings under `speech` need it."),
        _check_extra("voices", "speechmos", "Without it, voices and music are not checked."),
        _check_extra("cloud", "s3fs", "Only URLs need it."),
        _check_extra("parquet", "pyarrow", "Only parquet files need it."),
        _check_dask(),
    ]
    broken = [check for check in checks if check.required and not check.ok]
    return Result(
        "doctor",
        RunError.exit_code if broken else 0,
        totals={"broken": len(broken)},
        details={"checks": tuple(check._asdict() for check in checks)},
    )
