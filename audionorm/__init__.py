"""Turn raw audio folders into training-ready clips, and name the bad file in anyone else's.

The names in `__all__` are the public interface. Everything else may change.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from audionorm.api import (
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
    from audionorm.errors import AudionormError, ConfigError, RunError
    from audionorm.findings import Finding, Result
    from audionorm.rows import ClipRow

__all__ = [
    "AudionormError", "ClipDataset", "ClipRow", "ConfigError", "Finding", "Result", "RunError",
    "audit", "doctor", "export", "init", "merge", "normalize", "probe", "read_manifest", "report",
    "verify",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Import on first use, so that `audionorm --help` loads nothing."""
    if name in __all__:
        for module in ("errors", "findings", "rows", "api", "clip_dataset"):
            if found := getattr(importlib.import_module(f"audionorm.{module}"), name, None):
                return found
    raise AttributeError(f"module 'audionorm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
