"""Where the input's hours went."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, duration, some
from audionorm.core.ids import split_extension
from audionorm.core.input_paths import is_archive
from audionorm.core.lengths import resampled_length
from audionorm.core.rows import SourceRow
from audionorm.core.shares import KEPT, input_seconds, percents
from audionorm.dataset.source_rows import is_upsampled
from audionorm.dataset.voices import UNCHOSEN
from audionorm.targets import Settings

_ENOUGH = 0.7
_FAILED = "failed"
_IN_DOUBT = "in doubt"
_ADVICE = {
    _FAILED: "See the failed files",
    _IN_DOUBT: "Correct or keep those clips in `audionorm review`",
}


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
        self._samples_of_dropped: dict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
        """The part of `_samples` from files that gave no clip, by speaker and the file's reason."""
        self._waiting = Counter[str | None]()
        """The samples of the clips that were kept and are in doubt, by speaker."""
        self._failed_files = Counter[str | None]()
        self._failed_archive_sizes: list[int] = []
        self._decoded_bytes = self._decoded_files = self._undecoded_files = 0
        self._without_audio = 0
        self._upsampled = Counter[int]()
        """The files whose own rate is too low for the clips', by that rate."""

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
        if row.status == "ok" and is_upsampled(row.flags, row.source_rate, rate or self._rate):
            self._upsampled[row.source_rate or 0] += 1
        if row.status == "failed" and (is_archive(row.source) or row.reason == "unsupported"):
            self._failed_archive_sizes.append(size)
        if row.reason == "no_audio":
            self._without_audio += 1
        elif timed and row.unused is not None:
            self._decoded_bytes += size
            self._decoded_files += 1
            for reason, number in ((KEPT, row.kept_samples or 0), *row.unused.items()):
                length = resampled_length(number, rate or self._rate, self._rate)
                self._samples[speaker][reason] += length
                if row.reason:
                    self._samples_of_dropped[speaker, row.reason][reason] += length
        elif timed and row.status != "skipped":
            self._undecoded_files += 1
            self._undecoded[speaker][_FAILED if row.status == "failed" else str(row.reason)] += size
            if row.status == "failed":
                self._failed_files[speaker] += 1

    def add_waiting(self, speaker: str | None, seconds: float) -> None:
        """Count a clip that the trainer is not given, since it is in doubt."""
        self._waiting[speaker] += round(seconds * self._rate)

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

    def _lost_recordings(self) -> int:
        """The failed files that held audio. An archive counts as the recordings that would fit in it."""
        lost = self.statuses["failed"] - self._without_audio
        for size in self._failed_archive_sizes:
            lost += max(0, size * self._decoded_files // max(1, self._decoded_bytes) - 1)
        return lost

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
            "lost_recordings": self._lost_recordings(),
            "input_seconds": round(measured / self._rate, 3),
            "kept_seconds": seconds.pop(KEPT, 0.0),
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
            if reason == UNCHOSEN:  # An error has said that.
                continue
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

    def findings(
        self, path: str, totals: Mapping[str, Any], settings: Settings
    ) -> Iterator[Finding]:
        """The warnings on the input as a whole, given the totals of the run."""
        intended = _intended_reasons(settings)
        if sum(totals["waiting"].values()) > sum(totals["splits"].values()):
            intended.add(_IN_DOUBT)  # `check_dataset` has made that an error.
        yield from self._low_yields(path, totals, intended)
        if self._upsampled:
            rates = sorted(self._upsampled)
            message = (
                f"The clips of {count(self._upsampled.total(), 'file')} lack treble, since those "
                f"were recorded at {some(rates)} Hz."
            )
            fix = f"Keep them if that will do, or set sample_rate: {rates[-1]}."
            yield warning("low_bandwidth", path, message, fix)

    def _low_yields(
        self, path: str, totals: Mapping[str, Any], intended: set[str]
    ) -> Iterator[Finding]:
        """The warnings for the input, and for each speaker, of which much was lost."""
        estimates = self._estimates()
        by_speaker = {
            speaker: self._samples[speaker] + estimates.get(speaker, Counter())
            for speaker in {*self._samples, *estimates}
        }
        for speaker, waiting in self._waiting.items():
            samples = by_speaker[speaker]
            samples[_IN_DOUBT] = min(waiting, samples[KEPT])  # Clips can overlap, or be padded.
            samples[KEPT] -= samples[_IN_DOUBT]
        # The pauses in a file that was not wanted are no loss either.
        wanted = {speaker: Counter(samples) for speaker, samples in by_speaker.items()}
        for (speaker, file_reason), samples in self._samples_of_dropped.items():
            if file_reason in intended:
                wanted[speaker] -= samples
        all_wanted = Counter[str]()
        for samples in wanted.values():
            all_wanted.update(samples)
        if reason := _main_loss(all_wanted, intended):
            share = _kept(input_seconds(totals), "the input", any(estimates.values()))
            yield self._low_yield(path, share, reason, all_wanted[reason])
        if len(by_speaker) < 2:
            return
        for name in sorted(filter(None, by_speaker)):
            if reason := _main_loss(wanted[name], intended):
                share = _kept(by_speaker[name], f"speaker {name}", bool(estimates.get(name)))
                yield self._low_yield(path, share, reason, wanted[name][reason])

    def _low_yield(self, path: str, share: str, reason: str, lost_samples: int) -> Finding:
        fate = "is in doubt" if reason == _IN_DOUBT else f"went as {reason}"
        message = (
            f"{share}. The largest loss is {duration(lost_samples / self._rate)}, which {fate}."
        )
        advice = _ADVICE.get(reason) or self._advice(reason)
        return warning("low_yield", path, message, f"{advice}.")


def _main_loss(samples: Counter[str], intended: set[str]) -> str | None:
    """The reason that cost most, if too little was kept of the audio that was wanted."""
    lost = Counter(samples)
    for reason in (KEPT, *intended):
        del lost[reason]
    if samples[KEPT] >= _ENOUGH * (samples[KEPT] + lost.total()):
        return None
    return lost.most_common(1)[0][0]


def _kept(lengths: Mapping[str, float], subject: str, is_estimate: bool) -> str:
    share = f"{percents(lengths).get(KEPT, 0)}% of {subject} was kept"
    if is_estimate:
        return f"With an estimate for the files that were not decoded, {share}"
    return share


def _intended_reasons(settings: Settings) -> set[str]:
    """Audio that is left out for these reasons was not wanted in the set, and is no loss."""
    reasons = {"unlisted", "holdout", "leakage", "duplicate", "drop_list", "other_voice"}
    for input_settings in (settings, *settings.inputs.values()):
        config = input_settings.config
        filters, speaker = config.filters, config.speaker
        # Without these, `filtered` is what a trainer's rule or a faulty cue has cost.
        if filters.drop or filters.where or speaker.names or speaker.max_seconds:
            reasons.add("filtered")
        if config.text.required:
            reasons.add("no_text")
    return reasons
