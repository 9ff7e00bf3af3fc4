"""`probe`: what each file is."""

import os
from collections.abc import Sequence
from typing import Any

from audionorm.checks.examine import examine_files
from audionorm.config.schema import Config
from audionorm.errors import ConfigError
from audionorm.pipeline.discover import search
from audionorm.pipeline.progress import Watcher
from audionorm.pipeline.sources import failure
from audionorm.records import Result, hardened
from audionorm.work.examine import Facts


def probe(paths: Sequence[str], *, quick: bool, watcher: Watcher | None = None) -> Result:
    """Describe the given files, and the audio in the given folders."""
    sizes: dict[str, int] = {}
    for path in map(os.path.abspath, paths):
        if not os.path.lexists(path):
            raise ConfigError(f"{path} does not exist. Give audio files, or folders of them.")
        sizes |= {
            file.path: file.size
            for file, audio in sorted(search(path))
            if audio or file.path == path
        }
    found = examine_files(sizes, Config(), quick=quick, watcher=watcher)
    facts = [found[path] for path in sizes]
    findings = tuple(hardened(failure(f.path, f.reason, f.message)) for f in facts if f.reason)
    seconds = sum(f.frames / f.rate for f in facts if f.rate)
    totals = {"files": len(facts), "failed": len(findings), "seconds": round(seconds, 3)}
    return Result(
        "probe", int(bool(findings)), findings, totals, details={"files": tuple(map(_row, facts))}
    )


def _row(facts: Facts) -> dict[str, Any]:
    readable = facts.reason is None
    return {
        "path": facts.path,
        "status": "ok" if readable else "failed",
        "reason": facts.reason,
        "message": facts.message,
        "container": facts.container,
        "codec": facts.codec,
        "sample_format": facts.sample_format,
        "sample_rate": facts.rate or None,
        "channels": facts.channels or None,
        "num_samples": facts.frames if readable else None,
        "duration": facts.frames / facts.rate if readable else None,
        "decoded": facts.decoded,
        "peak_db": facts.peak_db,
        "flags": facts.flags,
    }
