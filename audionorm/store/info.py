"""dataset.json: what an output's last run was asked to do, and how it ended."""

from typing import Any, Literal

import msgspec

from audionorm.core.findings import Finding

FORMAT_VERSION = 1


class _RequiredTotals(msgspec.Struct):
    clips: int
    kept_seconds: float
    unused_seconds: dict[str, float]


class _CommonSettings(msgspec.Struct):
    profile: str | None = None
    output: str | None = None
    path_prefix: str | None = None
    sample_rate: int | str | None = None


class DatasetInfo(msgspec.Struct, frozen=True, kw_only=True):
    """The content of dataset.json."""

    format_version: int
    settings: dict[str, Any]
    """Every setting, nested. `recorded_settings` makes `Settings` of them."""

    resampler: Literal["soxr", "torchaudio"]
    versions: dict[str, str | None] = {}
    totals: dict[str, Any]
    verdict: str = ""
    findings: list[Finding]
    """The first of each code. findings.jsonl has them all."""

    finding_counts: dict[str, dict[str, int]] = {}
    input_errors: list[Finding] = []
    """The errors about the input and the split. The clips do not show them, so only a run ends them."""

    recognized: list[str] = []
    corrections: str | None = None
    """The SHA-256 of corrections.jsonl, as the run read it."""

    manifest: str | None = None
    """The SHA-256 of manifest.jsonl, as the run wrote it."""

    history: dict[str, Any] | None = None
    asked: dict[str, Any] | None = None
    """The settings that the user gave, by dotted key."""

    dropped: list[str] = []
    """The rows of the drop list."""

    lists: dict[str, list[str]] = {}
    """The hashes of the files under filelists/."""

    def __post_init__(self) -> None:
        msgspec.convert(self.totals, _RequiredTotals)
        msgspec.convert(self.settings, _CommonSettings)

    @property
    def clips(self) -> int:
        return int(self.totals["clips"])

    @property
    def profile(self) -> str | None:
        return self.settings.get("profile")

    @property
    def written_at(self) -> str | None:
        """The path that the output had during the run."""
        return self.settings.get("output")

    @property
    def path_prefix(self) -> str | None:
        return self.settings.get("path_prefix")
