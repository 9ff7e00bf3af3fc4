"""The public functions. They never print or exit: exit 2 is ConfigError, and exit 4 RunError."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from audionorm.core.config.schema import DEFAULT_PROFILE
from audionorm.core.errors import AudionormError, ConfigError, RunError, importing
from audionorm.core.findings import Finding, Result
from audionorm.core.rows import ClipRow

__all__ = [
    "AudionormError",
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

Path = str | os.PathLike[str]


def _paths(arguments: tuple[Path | Iterable[Path], ...]) -> list[str]:
    """One flat list, from arguments that are each a path or several."""
    paths = []
    for argument in arguments:
        if isinstance(argument, str | os.PathLike):
            paths.append(os.fspath(argument))
        else:
            paths.extend(os.fspath(path) for path in argument)
    return paths


@importing()
def normalize(
    config: Path | Mapping[str, Any] | None = None, *, dry_run: bool = False, **settings: Any
) -> Result:
    """Make verified clips and a manifest. `settings` nest as in the YAML, and win over `config`.

    >>> normalize(input="raw", output="prepared", sample_rate=16000, chunk={"seconds": 8})
    """
    from audionorm import pipeline
    from audionorm.targets import load_settings

    return pipeline.normalize(load_settings(config, settings), dry_run=dry_run)


@importing()
def probe(*paths: Path | Iterable[Path], quick: bool = False) -> Result:
    """Describe files, and the audio in folders, under `details["files"]`. `quick` trusts headers."""
    from audionorm import checks

    return checks.probe(_paths(paths), quick=quick)


@importing()
def verify(output: Path, *, shard: str | None = None) -> Result:
    """Read every clip again, or those of shard "I/N", and compare it with the manifest."""
    from audionorm import checks

    return checks.verify(os.fspath(output), shard)


@importing()
def audit(
    *paths: Path | Iterable[Path], quick: bool = False, report: Path | None = None, **settings: Any
) -> Result:
    """Judge folders, lists or an output by a profile's rules. `report` is an HTML file to write."""
    from audionorm import checks

    page = os.fspath(report) if report else None
    return checks.audit(_paths(paths), [settings], quick=quick, report=page)


@importing()
def merge(output: Path, *, prune: bool = False) -> Result:
    """Finish an output whose shards have all run."""
    from audionorm import pipeline

    return pipeline.merge(os.fspath(output), prune=prune)


@importing()
def export(
    output: Path,
    format: str,  # noqa: A002
    to: Path,
    *,
    fields: Mapping[str, str] | None = None,
) -> Result:
    """Write a finished output into the folder or URL `to`, in another toolkit's format.

    For `jsonl`, `fields` gives our name for each of the trainer's keys, as in {"wav": "path"}.
    """
    from audionorm import pipeline

    return pipeline.export(os.fspath(output), format, os.fspath(to), fields or {})


@importing()
def report(output: Path) -> Result:
    """Write an output's report.html again."""
    from audionorm.checks import rewrite_report

    return rewrite_report(os.fspath(output))


@importing()
def init(profile: str = DEFAULT_PROFILE) -> str:
    """A short commented config."""
    from audionorm.targets import starter_config

    return starter_config(profile)


@importing()
def doctor() -> Result:
    """What is installed and what works, under `details["checks"]`."""
    from audionorm import checks

    return checks.doctor()


def read_manifest(output: Path) -> list[ClipRow]:
    """The rows of a finished output, given its folder or its manifest.jsonl."""
    from audionorm.store import MANIFEST, Output, clip_rows

    return list(clip_rows(Output(os.path.abspath(output).removesuffix(os.sep + MANIFEST))))
