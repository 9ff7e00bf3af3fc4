"""ChunkOptions about batches, which several trainers share."""

from collections.abc import Iterator

from audionorm.config.schema import Config
from audionorm.findings import Finding, warning
from audionorm.formatting import count, some
from audionorm.profiles.stats import DatasetStats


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
