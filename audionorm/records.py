"""The frozen records of the public contract: rows, findings and results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal

import msgspec

from audionorm.names import as_text

Severity = Literal["error", "warning"]
SPLITS = ("train", "val", "test")


class Row(msgspec.Struct, frozen=True, gc=False):
    """A record whose fields can be read as `row.id` or as `row["id"]`."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.__struct_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def to_dict(self) -> dict[str, Any]:
        """The record as it is written in JSON."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))


class Finding(Row, frozen=True):
    """Something that is wrong with a dataset, and how to mend it."""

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
    return softened(error(code, path, message, fix, line))


def softened(finding: Finding) -> Finding:
    """The same finding as a warning."""
    return msgspec.structs.replace(finding, severity="warning")


def hardened(finding: Finding) -> Finding:
    """The same finding as an error."""
    return msgspec.structs.replace(finding, severity="error")


class ClipRow(Row, frozen=True, omit_defaults=True):
    """A row of manifest.jsonl. `paths` and `sha256s` are set in the paired profile."""

    id: str
    path: str
    sample_rate: int
    num_samples: int
    duration: float
    source: str
    start_sample: int
    pad_samples: int
    gain_db: float
    peak_db: float
    rms_db: float
    sha256: str
    split: str
    speaker: str | None
    text: str | None
    flags: tuple[str, ...]
    paths: dict[str, str] | None = None
    sha256s: dict[str, str] | None = None

    def files(self) -> list[tuple[str, str]]:
        """The (path, sha256) of each file of the row."""
        if self.paths and self.sha256s:
            return [(path, self.sha256s.get(role, "")) for role, path in self.paths.items()]
        return [(self.path, self.sha256)]


class SourceRow(Row, frozen=True, omit_defaults=True):
    """A row of sources.jsonl."""

    source: str
    status: str
    reason: str | None
    message: str | None
    codec: str | None
    decoder: str | None
    downmix: str | None
    source_rate: int | None
    channels: int | None
    source_samples: int | None
    total_samples: int | None
    kept_samples: int | None
    unused: dict[str, int] | None
    clips: int
    flags: tuple[str, ...]
    source_hex: str | None = None


@dataclass(frozen=True)
class Result:
    """What a command found. `to_dict()` is the object that `--json` prints."""

    command: str
    exit_code: int = 0
    findings: tuple[Finding, ...] = ()
    totals: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """Keys that only this command has. They stand at the top level of `to_dict()`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "totals", MappingProxyType(dict(self.totals)))
        object.__setattr__(self, "details", MappingProxyType(dict(self.details)))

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
        return as_text(value)
    if isinstance(value, Mapping):
        return {jsonable(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return value


def judged(findings: Iterable[Finding], ignore: Iterable[str] = ()) -> tuple[Finding, ...]:
    """The findings with errors first, after turning the ignored codes into warnings."""
    ignored = set(ignore)
    eased = (softened(found) if found.code in ignored else found for found in findings)
    return tuple(sorted(eased, key=lambda found: found.severity != "error"))


def exit_code_of(findings: Iterable[Finding]) -> int:
    """1 if any finding is an error, else 0."""
    return int(any(found.severity == "error" for found in findings))


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings of each severity and code, for reading."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for found in findings:
        groups.setdefault((found.severity, found.code), []).append(found)
    return list(groups.values())
