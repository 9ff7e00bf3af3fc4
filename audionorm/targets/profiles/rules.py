"""Rules on lengths, texts, batches and caches that several trainers share."""

import glob
import os
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from audionorm.core.config.schema import Config
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.limits import MAX_CLIP_SAMPLES
from audionorm.core.records import AudioInfo, Record, Segment
from audionorm.targets.profiles.stats import DatasetStats


def more_clips(stats: DatasetStats, config: Config, wanted: int) -> str:
    """How to get `wanted` clips: the least overlap that gives them, if one does."""
    length, rate = config.clip_samples, config.sample_rate
    if length and stats.source_samples:

        def clips_at(overlap: float) -> int:
            step = length - round(overlap * rate)
            sources = stats.source_samples.items()
            return sum(
                n * ((total - length) // step + 1) for total, n in sources if total >= length
            )

        # The share of the cuts that became clips, since silence and filters take some.
        kept = min(1, stats.clips / max(1, clips_at(config.chunk.overlap_seconds)))
        unit = 1 if length >= 4 * rate else 0.25 if length >= rate else 0.05
        for steps in range(1, min(100, int(0.9 * length / rate / unit) + 1)):
            if clips_at(steps * unit) * kept >= wanted:
                return f"set chunk.overlap_seconds: {steps * unit:g}"
    return f"add audio for {count(wanted - stats.clips, 'more clip')}"


def partial_batch(path: str, items: int, what: str, size: int | None) -> Iterator[Finding]:
    """The warning for a last batch that is smaller than the others."""
    if size and items > size and items % size:
        dividing = [n for n in range(2, min(items, 4 * size) + 1) if items % n == 0] or [items]
        closest = sorted(sorted(dividing, key=lambda n: abs(n - size))[:5])
        yield warning(
            "partial_batch",
            path,
            f"{count(items, what)} leave a last batch of {items % size}, not {size}. A trainer that "
            "stacks its results dies with 'stack expects each tensor to be equal size'.",
            "Give the DataLoader drop_last=True (and set trainer.drop_last: true), or use a batch "
            f"size that divides {items}: {some(closest)}.",
        )


class Lengths(Record, frozen=True, kw_only=True):
    """The clips that a trainer takes, in samples at its own rate. `fate` is what it does with others."""

    rate: int
    least: int
    most: int | None = None
    fate: str = "silently drops"

    def at(self, rate: int) -> tuple[int, int]:
        """The same limits at another rate."""
        most = self.most * rate // self.rate if self.most else MAX_CLIP_SAMPLES
        return -(-self.least * rate // self.rate), most

    def check(self, path: str, info: AudioInfo, trainer: str) -> Iterator[Finding]:
        least, most = self.at(info.sample_rate)
        problem = f"It lasts {info.seconds:.3f} s, and {trainer} {self.fate} a clip"
        if info.num_frames < least:
            message = f"{problem} under {self.least / self.rate:.3f} s."
            yield error("too_short", path, message, "Leave it out, or join it to another.")
        elif self.most and info.num_frames > most:
            message = f"{problem} over {self.most / self.rate:.3f} s."
            yield error("too_long", path, message, "Cut it, or leave it out.")


def too_few(stats: DatasetStats, needed: int, why: str, remedy: str | None = None) -> Finding:
    """The error for a set with fewer training clips than its trainer needs."""
    train = stats.splits["train"]
    message = f"The set has {count(train, 'training clip')}, and needs {needed}. {why}."
    fix = f"Add {count(needed - train, 'clip')}" + (f", or {remedy}." if remedy else ".")
    return error("too_few_clips", stats.path, message, fix)


def check_estimate(
    row: Segment, estimate: float, unit: str, limits: tuple[int, int], trainer: str, *, doubt: float
) -> Iterator[Finding]:
    """The rule on a count that only the trainer can make. Within `doubt` of a limit, it only warns."""
    (least, most), low, high = limits, estimate * (1 - doubt), estimate * (1 + doubt)
    if low < least or high > most:
        is_sure = high < least or low > most
        message = (
            f"Its text makes about {count(round(estimate), unit)}. For this clip, {trainer} takes "
            f"{least} to {most}, and {'drops' if is_sure else 'may drop'} it with no warning."
        )
        fix = "Check that text and audio belong together, and cut off long silences."
        yield (error if is_sure else warning)("text_length", row.file, message, fix, row.line)


def unknown_symbols(
    row: Segment,
    symbols: Collection[str],
    fate: str,
    fix: str = "Fix the text.",
    *,
    fatal: bool | None = None,
    is_sure: bool = True,
) -> Finding:
    """Unless `fatal` says otherwise, it is an error when something that is spoken would be lost."""
    if fatal is None:
        fatal = is_sure and any(unicodedata.category(at)[0] not in "PZ" for at in symbols)
    shown, lacks = some([repr(at) for at in sorted(symbols)]), "lacks" if is_sure else "may lack"
    message = f"Its text holds {shown}, which the trainer {lacks}. {fate}."
    return (error if fatal else warning)("symbols", row.file, message, fix, row.line)


def stale_cache(folder: str, pattern: str, paths: Iterable[str], trainer: str) -> Iterator[Finding]:
    """The error for what a trainer has made in a folder, if one of the set's files is newer."""
    cached = glob.iglob(os.path.join(glob.escape(folder), pattern))
    made = min(map(os.path.getmtime, filter(os.path.exists, cached)), default=None)
    if made is None:
        return
    if newer := [path for path in paths if os.path.exists(path) and os.path.getmtime(path) > made]:
        message = (
            f"{trainer} made its {pattern} here before {some(newer, 1)} changed, and will train on the "
            "old contents."
        )
        yield error(
            "stale_cache", folder, message, "Delete them, or give the trainer a new folder."
        )
