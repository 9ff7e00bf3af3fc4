"""The commands that judge audio and datasets, and the report."""

from audionorm.checks.auditing import audit
from audionorm.checks.coverage import coverage_of
from audionorm.checks.installation import doctor
from audionorm.checks.probing import probe
from audionorm.checks.reporting.page import page_of_output, report_name
from audionorm.checks.reporting.rewrite import rewrite_report
from audionorm.checks.reporting.template import fill_template
from audionorm.checks.verification import verify

__all__ = [
    "audit",
    "coverage_of",
    "doctor",
    "fill_template",
    "page_of_output",
    "probe",
    "report_name",
    "rewrite_report",
    "verify",
]
