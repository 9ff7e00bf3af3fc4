"""What a command reports: findings, and the result that holds them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal

import msgspec

from audionorm.core.errors import REMEDIES
from audionorm.core.ids import as_text
from audionorm.core.records import Failure
from audionorm.core.rows import Row

Severity = Literal["error", "warning"]


class Finding(Row, frozen=True):
    """Something that is wrong with a dataset, and how to fix it."""

    code: str
    severity: Severity
    path: str | None
    line: int | None
    message: str
    fix: str


def error(code: str, path: str | None, message: str, fix: str, line: int | None = None) -> Finding:
    """A finding that would make the trainer crash, or drop or misread an item in silence."""
    return Finding(code, "error", path and as_text(path), line, as_text(message), as_text(fix))


def warning(
    code: str, path: str | None, message: str, fix: str, line: int | None = None
) -> Finding:
    """A finding that does not stop the trainer."""
    return Finding(code, "warning", path and as_text(path), line, as_text(message), as_text(fix))


def as_warning(finding: Finding) -> Finding:
    """The same finding as a warning."""
    return msgspec.structs.replace(finding, severity="warning")


def as_error(finding: Finding) -> Finding:
    """The same finding as an error."""
    return msgspec.structs.replace(finding, severity="error")


def failure_finding(path: str, failure: Failure) -> Finding:
    """The warning for a file that could not be read whole."""
    code = "damaged" if failure.reason == "damaged" else "unreadable"
    message = f"It could not be read whole: {failure.message}."
    return warning(code, path, message, f"{REMEDIES[failure.reason]}.")


@dataclass(frozen=True)
class Result:
    """What a command found. `to_dict()` is the object that `--json` prints."""

    command: str
    exit_code: int = 0
    findings: Sequence[Finding] = ()
    """A tuple or, if there are over 10,000, a sequence that is read from a temporary file."""

    totals: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """Keys that only this command has. They stand at the top level of `to_dict()`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "totals", MappingProxyType(dict(self.totals)))
        object.__setattr__(self, "details", MappingProxyType(dict(self.details)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the read-only mappings as dicts."""
        fields = vars(self) | {"totals": dict(self.totals), "details": dict(self.details)}
        return type(self), tuple(fields.values())

    def to_dict(self) -> dict[str, Any]:
        """A fresh copy of the result, made of JSON's types."""
        return {
            "command": self.command,
            "exit_code": self.exit_code,
            "findings": [finding.to_dict() for finding in self.findings],
            "totals": jsonable(self.totals),
            "notes": jsonable(self.notes),
            "next_steps": jsonable(self.next_steps),
            **jsonable(self.details),
        }


def jsonable(value: Any) -> Any:
    """A deep copy of `value` made of dicts, lists and valid Unicode."""
    if isinstance(value, str):
        return str(as_text(value))
    if isinstance(value, Mapping):
        return {jsonable(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return value


def grouped(findings: Iterable[Finding], most: int) -> list[tuple[int, list[Finding]]]:
    """For each severity and code, the number of its findings, and the first `most` of them."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    totals: dict[tuple[str, str], int] = {}
    for finding in findings:
        kind = finding.severity, finding.code
        totals[kind] = totals.get(kind, 0) + 1
        if totals[kind] <= most:
            groups.setdefault(kind, []).append(finding)
    return [(totals[kind], first_few) for kind, first_few in groups.items()]
