"""Whether an optional part of the install is there. Nothing is imported to find out."""

import sys
from functools import cache
from importlib.util import find_spec

from audionorm.core.errors import RunError
from audionorm.core.formatting import command

MODULES = {
    "speech": ("torch", "transformers", "silero_vad", "onnxruntime", "num2words"),
    "voices": ("silero_vad", "onnxruntime", "onnx", "kaldi_native_fbank", "speechmos"),
    "cloud": ("fsspec",),
    "parquet": ("pyarrow",),
}


@cache
def has_extra(name: str) -> bool:
    return all(map(find_spec, MODULES[name]))


def install_advice(name: str) -> str:
    """Name the command that adds an extra to this environment, however audionorm was installed.

    audionorm is not on PyPI. The installer of this environment reads the extra's libraries from the
    installed copy, and any other `pip` would look for the name on PyPI.
    """
    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return f"Install the `{name}` extra with `{command(*installer, f'audionorm[{name}]')}`"


def require_extra(name: str, what: str) -> None:
    if not has_extra(name):
        raise RunError(f"{what} needs a library that is not installed. {install_advice(name)}.")


@cache
def installed_version(package: str) -> str | None:
    """The version of a library, as dataset.json records it."""
    from importlib import metadata  # It takes 20 ms, and most commands do not need it.

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
