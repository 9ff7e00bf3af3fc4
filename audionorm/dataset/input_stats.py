"""Where the input's hours went."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from audionorm.findings import Finding, error, warning
from audionorm.formatting import duration
from audionorm.ids import split_extension
from audionorm.rows import SourceRow

_ENOUGH = 0.7
_KEPT = "kept"


class InputStats:
    """The sums of the rows of sources.jsonl. `advice` is the profile's."""

    def __init__(self, sample_rate: int, advice: Callable[[str], str]) -> None:
        self._rate, self._advice = sample_rate, advice
        self._examples: dict[str, list[str]] = defaultdict(list)
        self.statuses = Counter[str]()
        self._dropped = Counter[str]()
        self._skipped: dict[str, Counter[str]] = defaultdict(Counter)
        # By speaker: samples kept and unused, and bytes of the files that were not decoded.
        self._samples: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._undecoded: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._decoded_bytes = 0

    def add(
        self, row: SourceRow, size: int, speaker: str | None = None, *, timed: bool = True
    ) -> None:
        """Count a file. Of a pair, only the first role is `timed`."""
        self.statuses[row.status] += 1
        if row.status == "skipped":
            extension = split_extension(row.source)[1].lower() or "(none)"
            self._skipped[extension].update(files=1, bytes=size)
        if row.status == "dropped" and row.reason:
            self._dropped[row.reason] += 1
            if len(self._examples[row.reason]) < 3:
                self._examples[row.reason].append(row.source)
        if timed and row.unused is not None:
            self._decoded_bytes += size
            samples = self._samples[speaker]
            samples[_KEPT] += row.kept_samples or 0
            for reason, number in row.unused.items():
                samples[reason] += number
        elif timed and row.status == "dropped" and row.reason != "filtered":
            self._undecoded[speaker][str(row.reason)] += size

    @property
    def failed_share(self) -> float:
        """Failed files over all audio files."""
        return self.statuses["failed"] / max(1, self.statuses.total() - self.statuses["skipped"])

    def totals(self) -> dict[str, Any]:
        """The totals about the input."""
        samples = sum(self._samples.values(), Counter())
        seconds = {
            reason: round(number / self._rate, 3) for reason, number in samples.most_common()
        }
        return {
            "files": self.statuses.total(),
            **{status: self.statuses[status] for status in ("ok", "dropped", "failed", "skipped")},
            "input_seconds": round(samples.total() / self._rate, 3),
            "kept_seconds": seconds.pop(_KEPT, 0.0),
            "unused_seconds": seconds,
            "dropped_files": dict(self._dropped.most_common()),
            "skipped_files": {
                extension: dict(sums) for extension, sums in sorted(self._skipped.items())
            },
        }

    def dropped_notes(self) -> Iterator[str]:
        """Some of the files that gave no clip, by name."""
        for reason, names in self._examples.items():
            more = self._dropped[reason] - len(names)
            rest = f" and {more:,} more (see sources.jsonl)" if more else ""
            yield f"Left out as {reason}: {', '.join(names)}{rest}"

    def no_clips(self, path: str) -> Finding:
        """The finding for a run that yields nothing."""
        if not self._dropped:
            return error(
                "no_clips", path, "No clips were made: every file failed.", "See the failed files."
            )
        reason = self._dropped.most_common(1)[0][0]
        message = f"No clips were made. Most files were left out as {reason}."
        return error("no_clips", path, message, f"{self._advice(reason)}.")

    def low_yields(self, path: str) -> Iterator[Finding]:
        """Warnings for the input, and each speaker, that lost much. Undecoded files count by size."""
        measured = sum(samples.total() for samples in self._samples.values())
        per_byte = measured / max(1, self._decoded_bytes)
        shares = {name: self._samples[name].copy() for name in {*self._samples, *self._undecoded}}
        for speaker, sizes in self._undecoded.items():
            shares[speaker] += Counter({why: int(size * per_byte) for why, size in sizes.items()})
        named = sorted(speaker for speaker in shares if speaker) if len(shares) > 1 else []
        wholes = [("the input", sum(shares.values(), Counter()))]
        for whose, samples in wholes + [(f"speaker {name}", shares[name]) for name in named]:
            total, kept = samples.total(), samples.pop(_KEPT, 0)
            if kept < _ENOUGH * total:
                reason = samples.most_common(1)[0][0]
                message = (
                    f"{100 * kept // total}% of {whose} was kept: "
                    f"{duration(samples[reason] / self._rate)} went as {reason}."
                )
                yield warning("low_yield", path, message, f"{self._advice(reason)}.")
