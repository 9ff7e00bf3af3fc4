"""The lengths of clip that a trainer takes, and the fewest clips that it needs."""

from msgspec.structs import replace

from audionorm.core.limits import MAX_CLIP_SAMPLES
from audionorm.core.record import Record


class Limits(Record, frozen=True, kw_only=True):
    """`normalize` cuts and splits a set to fit these, and `audit` names the files that do not."""

    rate: int | None = None
    """The rate at which the trainer counts samples. Without it, no length is a finding."""

    min_samples: int = 2
    max_samples: int = MAX_CLIP_SAMPLES
    fate: str = "does not take"
    """What the trainer does with other clips, as in "X silently drops a clip under 1 s"."""

    cuts_long_files: bool = False
    """Whether the trainer cuts a longer file itself. Our own clips still keep to `max_samples`."""

    min_train: int = 1
    """The split leaves at least so many clips in training. A `SetRule` must name a smaller set."""

    min_val: int = 0
    """The split, or an export, holds out at least so many. With `SPEECH_RULES`, fewer is an error."""

    needed_sizes: range = range(0)
    """Training must hold a file whose size in bytes is one of these, if there are any."""

    @property
    def has_maximum(self) -> bool:
        return self.max_samples != MAX_CLIP_SAMPLES

    def at_rate(self, rate: int | None) -> "Limits":
        """The same limits, in samples at another rate."""
        if rate is None or self.rate is None or rate == self.rate:
            return self
        shortest = -(-self.min_samples * rate // self.rate)
        longest = self.max_samples * rate // self.rate if self.has_maximum else MAX_CLIP_SAMPLES
        return replace(self, rate=rate, min_samples=shortest, max_samples=longest)
