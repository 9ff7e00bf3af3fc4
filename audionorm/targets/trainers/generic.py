"""Any trainer that batches mono clips."""

from collections.abc import Iterator

from audionorm.core.config.schema import TrainerOptions
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count
from audionorm.targets.rules import SetRule
from audionorm.targets.shared_rules import more_clips, partial_batch
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import STARTER_FOLDERS, Target
from audionorm.targets.traits import Loader


class BatchOptions(TrainerOptions, frozen=True):
    drop_last: bool = False


def fills_its_batches(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    size, train = target.trainer.batch_size, stats.splits["train"]
    if size and train < size:
        message = f"{count(train, 'training clip')} give no batch of {size}."
        more = more_clips(stats, target.config, stats.clips + size - train)
        fix = f"Use a batch size up to {train}, or {more}."
        yield error("too_few_clips", stats.path, message, fix)
    if target.trainer.drop_last:
        return
    if stats.audited:
        yield from partial_batch(stats.path, stats.clips, "clip", size)
    else:
        yield from partial_batch(stats.path, stats.splits["val"], "validation clip", size)


_STARTER = f"""{STARTER_FOLDERS}\
sample_rate: 22050
chunk:
  seconds: null          # a length for equal clips; null keeps each file whole
# loudness: {{lufs: -23}}  # one loudness for all clips
# split: {{val: 0.05}}     # a share for validation, or a count of clips
"""

TARGET = Target(
    options=BatchOptions,
    starter=_STARTER,
    loader=Loader(takes_stereo=True, takes_any_rate=True, may_stack_clips=True, names_clash="stem"),
    rules=(SetRule(fills_its_batches),),
)
