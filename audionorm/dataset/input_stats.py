"""Where the input's hours went."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import duration
from audionorm.core.ids import split_extension
from audionorm.core.lengths import resampled_length
from audionorm.core.rows import SourceRow

_ENOUGH = 0.7
_KEPT, _FAILED = "kept", "failed"
_INTENDED = ("unlisted", "holdout", "leakage")
"""Audio that is left out for these reasons was never meant for the set, and is no loss."""


class InputStats:
    """The sums of the rows of sources.jsonl. `advice` is the profile's."""

    def __init__(self, sample_rate: int, advice: Callable[[str], str]) -> None:
        self._rate, self._advice = sample_rate, advice
        self._examples: dict[str, list[str]] = defaultdict(list)
        self.statuses = Counter[str]()
        self._dropped = Counter[str]()
        self._skipped: dict[str, Counter[str]] = defaultdict(Counter)
        # By speaker and reason: the samples of decoded files, and the bytes of the others.
        self._samples: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._undecoded: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._failed_files = Counter[str | None]()
        self._decoded_bytes = self._decoded_files = self._undecoded_files = 0

    def add(
        self,
        row: SourceRow,
        size: int,
        speaker: str | None = None,
        rate: int = 0,
        *,
        timed: bool = True,
    ) -> None:
        """Count a file. `rate` is that of its samples. Of a pair, only the first role is `timed`."""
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
            self._decoded_files += 1
            samples = self._samples[speaker]
            for reason, number in ((_KEPT, row.kept_samples or 0), *row.unused.items()):
                samples[reason] += resampled_length(number, rate or self._rate, self._rate)
        elif timed and row.status != "skipped":
            self._undecoded_files += 1
            self._undecoded[speaker][_FAILED if row.status == "failed" else str(row.reason)] += size
            if row.status == "failed":
                self._failed_files[speaker] += 1

    def _estimates(self) -> dict[str | None, Counter[str]]:
        """The samples of the files that were not measured, by speaker and reason, from their sizes."""
        measured = sum(samples.total() for samples in self._samples.values())
        per_byte = measured / max(1, self._decoded_bytes)
        estimates = {}
        for speaker, sizes in self._undecoded.items():
            samples = Counter({reason: int(size * per_byte) for reason, size in sizes.items()})
            # A failed file is often empty or cut short, so it counts as an average one at the least.
            typical = self._failed_files[speaker] * measured // max(1, self._decoded_files)
            estimates[speaker] = samples | Counter({_FAILED: typical})
        return estimates

    def _seconds(self, by_speaker: Iterable[Counter[str]]) -> dict[str, float]:
        """The seconds that each reason accounts for, most first."""
        sums = Counter[str]()
        for samples in by_speaker:
            sums.update(samples)
        return {
            reason: round(total / self._rate, 3) for reason, total in sums.most_common() if total
        }

    def totals(self) -> dict[str, Any]:
        """The totals about the input."""
        measured = sum(samples.total() for samples in self._samples.values())
        seconds = self._seconds(self._samples.values())
        return {
            "files": self.statuses.total(),
            **{status: self.statuses[status] for status in ("ok", "dropped", "failed", "skipped")},
            "input_seconds": round(measured / self._rate, 3),
            "kept_seconds": seconds.pop(_KEPT, 0.0),
            "unused_seconds": seconds,
            "unmeasured_files": self._undecoded_files,
            "estimated_seconds": self._seconds(self._estimates().values()),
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
        """The warnings for the input, and for each speaker, of which much was lost."""
        estimates = self._estimates()
        by_speaker: dict[str | None, Counter[str]] = {}
        all_speakers = Counter[str]()
        for speaker in {*self._samples, *estimates}:
            estimate = estimates.get(speaker, Counter())
            if estimate.keys() == {"filtered"}:  # Such a speaker was not wanted.
                continue
            samples = self._samples[speaker] + estimate
            for reason in _INTENDED:
                del samples[reason]
            by_speaker[speaker] = samples
            all_speakers.update(samples)

        yield from self._low_yield(path, "the input", all_speakers, any(estimates.values()))
        if len(by_speaker) > 1:
            for name in sorted(filter(None, by_speaker)):
                is_estimate = bool(estimates.get(name))
                yield from self._low_yield(path, f"speaker {name}", by_speaker[name], is_estimate)

    def _low_yield(
        self, path: str, subject: str, samples: Counter[str], is_estimate: bool
    ) -> Iterator[Finding]:
        total, kept = samples.total(), samples[_KEPT]
        if kept >= _ENOUGH * total:
            return
        reason = next(reason for reason, _ in samples.most_common() if reason != _KEPT)
        message = (
            f"{100 * kept // total}% of {subject} was kept: "
            f"{duration(samples[reason] / self._rate)} went as {reason}."
        )
        if is_estimate:
            message = f"With an estimate for the files that were not decoded, {message}"
        advice = "See the failed files" if reason == _FAILED else self._advice(reason)
        yield warning("low_yield", path, message, f"{advice}.")
