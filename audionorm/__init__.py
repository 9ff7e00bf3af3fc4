"""Turn raw audio folders into training-ready clips, and name the bad file in anyone else's.

The names in `__all__` are the public interface. Everything else may change.
"""

from typing import TYPE_CHECKING

from audionorm.core import __version__ as __version__

if TYPE_CHECKING:
    from audionorm.api import (
        AudionormError,
        ClipRow,
        ConfigError,
        Finding,
        Result,
        RunError,
        audit,
        doctor,
        export,
        init,
        merge,
        normalize,
        probe,
        read_manifest,
        report,
        verify,
    )
    from audionorm.clip_dataset import ClipDataset

__all__ = [
    "AudionormError",
    "ClipDataset",
    "ClipRow",
    "ConfigError",
    "Finding",
    "Result",
    "RunError",
    "audit",
    "doctor",
    "export",
    "init",
    "merge",
    "normalize",
    "probe",
    "read_manifest",
    "report",
    "verify",
]


def __getattr__(name: str) -> object:
    """Import on first use, so that `audionorm --help` loads nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'audionorm' has no attribute {name!r}")
    if name == "ClipDataset":
        from audionorm.clip_dataset import ClipDataset

        return ClipDataset
    from audionorm import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
