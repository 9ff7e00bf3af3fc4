"""The public functions. They never print or exit: exit 2 is ConfigError, and exit 4 RunError."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from audionorm.errors import importing
from audionorm.findings import Result
from audionorm.profiles import DEFAULT_PROFILE
from audionorm.rows import ClipRow

Path = str | os.PathLike[str]


def _paths(given: tuple[Path | Iterable[Path], ...]) -> list[str]:
    lists = ([item] if isinstance(item, str | os.PathLike) else item for item in given)
    return [os.fspath(path) for paths in lists for path in paths]


@importing()
def normalize(
    config: Path | Mapping[str, Any] | None = None, *, dry_run: bool = False, **settings: Any
) -> Result:
    """Make verified clips and a manifest. `settings` nest as in the YAML, and win over `config`.

    >>> normalize(input="raw", output="prepared", sample_rate=16000, chunk={"seconds": 8})
    """
    from audionorm import pipeline
    from audionorm.settings import load_settings

    return pipeline.normalize(load_settings(config, settings), dry_run=dry_run)


@importing()
def probe(*paths: Path | Iterable[Path], quick: bool = False) -> Result:
    """Describe files, and the audio in folders, under `details["files"]`. `quick` trusts headers."""
    from audionorm.checks import probe as probing

    return probing.probe(_paths(paths), quick=quick)


@importing()
def verify(output: Path, *, shard: str | None = None) -> Result:
    """Read every clip again, or those of shard "I/N", and compare it with the manifest."""
    from audionorm.checks import verify as verifying

    return verifying.verify(os.fspath(output), shard)


@importing()
def audit(
    *paths: Path | Iterable[Path], quick: bool = False, report: Path | None = None, **settings: Any
) -> Result:
    """Judge folders, lists or an output by a profile's rules. `report` is an HTML file to write."""
    from audionorm.checks import audit as auditing

    page = os.fspath(report) if report else None
    return auditing.audit(_paths(paths), [settings], quick=quick, report=page)


@importing()
def merge(output: Path, *, prune: bool = False) -> Result:
    """Finish an output whose shards have all run."""
    from audionorm import merge_shards

    return merge_shards.merge(os.fspath(output), prune=prune)


@importing()
def export(output: Path, format: str, to: Path) -> Result:  # noqa: A002
    """Write a finished output into the folder or URL `to`, in another toolkit's format."""
    from audionorm.exporters import export as exporting

    return exporting.export(os.fspath(output), format, os.fspath(to))


@importing()
def report(output: Path) -> Result:
    """Write an output's report.html again."""
    from audionorm.reporting.rewrite import rewrite_report

    return rewrite_report(os.fspath(output))


@importing()
def init(profile: str = DEFAULT_PROFILE) -> str:
    """A short commented config."""
    from audionorm.settings import starter_config

    return starter_config(profile)


@importing()
def doctor() -> Result:
    """What is installed and what works, under `details["checks"]`."""
    from audionorm.checks import doctor as doctoring

    return doctoring.doctor()


def read_manifest(output: Path) -> list[ClipRow]:
    """The rows of a finished output, given its folder or its manifest.jsonl."""
    from audionorm.store.manifest import clip_rows
    from audionorm.store.output import MANIFEST, Output

    return list(clip_rows(Output(os.path.abspath(output).removesuffix(os.sep + MANIFEST))))
