"""Exports for other toolkits. formats.py has their table.

These two functions import the rest when they are called, so that no other command loads it.
"""

from collections.abc import Mapping

from audionorm.core.findings import Result


def export(folder: str, kind: str, to: str, fields: Mapping[str, str]) -> Result:
    """Export the output in `folder`, in the format `kind`."""
    from audionorm.targets.exporters.run import run_export

    return run_export(folder, kind, to, fields)


def export_formats() -> list[str]:
    """The names that `export --format` takes."""
    from audionorm.targets.exporters.formats import all_formats

    return list(all_formats())
