"""The commands that judge audio and datasets, and the report."""

from importlib import import_module
from typing import TYPE_CHECKING

from audionorm.checks.coverage import coverage_of
from audionorm.checks.reporting.output_page import page_of_output, report_name

if TYPE_CHECKING:
    from audionorm.checks.auditing import audit
    from audionorm.checks.installation import doctor
    from audionorm.checks.probing import probe
    from audionorm.checks.reporting.rewrite import rewrite_report
    from audionorm.checks.verification import verify

__all__ = [
    "audit",
    "coverage_of",
    "doctor",
    "page_of_output",
    "probe",
    "report_name",
    "rewrite_report",
    "verify",
]

_COMMANDS = {
    "audit": "auditing",
    "doctor": "installation",
    "probe": "probing",
    "rewrite_report": "reporting.rewrite",
    "verify": "verification",
}


def __getattr__(name: str) -> object:
    """Import a command on first use, so that no command loads the others."""
    if name not in _COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_COMMANDS[name]}"), name)
