"""The versions of installed libraries, found without importing them."""

import os
import sys
from functools import cache

_AUDIO_LIBRARIES = ("numpy", "soundfile", "av", "soxr")


@cache
def _installed() -> dict[str, str]:
    """importlib.metadata would take longer to import than a short file takes to normalize."""
    found: dict[str, str] = {}
    for folder in filter(os.path.isdir, sys.path):
        for entry in os.listdir(folder) if os.access(folder, os.R_OK) else ():
            if entry.endswith(".dist-info"):
                name, _, version = entry.removesuffix(".dist-info").partition("-")
                found.setdefault(name.lower(), version)
    return found


def version_of(package: str) -> str | None:
    """The version of an installed package."""
    return _installed().get(package.replace("-", "_"))


def library_versions(resampler: str) -> dict[str, str | None]:
    """The versions of the libraries that shape the audio."""
    names = (*_AUDIO_LIBRARIES, *(("torch", "torchaudio") if resampler == "torchaudio" else ()))
    return {name: version_of(name) for name in names}
