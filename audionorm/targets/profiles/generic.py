"""The profile for any trainer that batches mono clips."""

from collections.abc import Iterator

from audionorm.core.config.schema import TrainerOptions
from audionorm.core.findings import Finding
from audionorm.targets.profiles.base import STARTER_FOLDERS, Profile
from audionorm.targets.profiles.rules import partial_batch
from audionorm.targets.profiles.stats import DatasetStats


class Generic(Profile):
    class Options(TrainerOptions, frozen=True):
        drop_last: bool = False

    starter = f"""{STARTER_FOLDERS}\
sample_rate: 22050
chunk:
  seconds: null          # a length for equal clips; null keeps each file whole
# loudness: {{lufs: -23}}  # one loudness for all clips
# split: {{val: 0.05}}     # a share for validation, or a count of clips
"""
    takes_stereo = takes_any_rate = True
    equal_lengths: bool | None = None

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        yield from super().check_set(stats)
        if self.trainer.drop_last:
            return
        if stats.audited:
            yield from partial_batch(stats.path, stats.clips, "clip", self.trainer.batch_size)
        else:
            val = stats.splits["val"]
            yield from partial_batch(stats.path, val, "validation clip", self.trainer.batch_size)
