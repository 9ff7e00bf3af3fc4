"""The tasks by which workers share one long lossless file: first its rendering, then its clips.

A part that meets any trouble gives None, and the file is then done whole, which names the fault.
"""

from dataclasses import dataclass
from itertools import pairwise

from audionorm.decode.errors import DecodeError
from audionorm.execute.tasks import Context
from audionorm.work.job import Share
from audionorm.work.normalize import Cuts, Normalize
from audionorm.work.render import Rendering, render_part

_CUTTING = 0.1
"""About how much work the cutting is, beside the rendering."""


@dataclass(frozen=True)
class Part:
    """Results are (the unit's key, the share, what was made)."""

    whole: Normalize
    share: Share

    def fallback(self) -> None:
        """See `Task`."""

    def failed(self, reason: str, message: str) -> tuple[str, Share, None]:
        """See `Task`."""
        return self.whole.unit.key, self.share, None

    def _weight(self, portion: float) -> int:
        return int(self.whole.weight * portion * (self.share.end - self.share.start))


@dataclass(frozen=True)
class RenderPart(Part):
    """Decode, downmix and resample a share of the file, to disk."""

    @property
    def weight(self) -> int:
        """See `Task`."""
        return self._weight(1 - _CUTTING)

    def run(self, context: Context) -> tuple[str, Share, Rendering | None]:
        """See `Task`."""
        unit, job = self.whole.unit, self.whole.job
        try:
            return unit.key, self.share, render_part(unit.files[0].path, self.share, job, context)
        except DecodeError as fault:
            return self.failed(fault.reason, fault.message)


@dataclass(frozen=True)
class CutPart(Part):
    """Make a share of the clips."""

    rendering: Rendering

    @property
    def weight(self) -> int:
        """See `Task`."""
        return self._weight(_CUTTING)

    def run(self, context: Context) -> tuple[str, Share, Cuts | None]:
        """See `Task`."""
        cuts = self.whole.cut([self.rendering], context, self.share)
        return self.whole.unit.key, self.share, cuts


def even_shares(count: int) -> list[Share]:
    """The whole, in equal shares."""
    return [Share(at / count, (at + 1) / count) for at in range(count)]


def tapering_shares(workers: int, least: float) -> list[Share]:
    """Rounds of ever smaller shares, down to `least`, so that unequal cores finish together."""
    borders, left = [0.0], 1.0
    while left:
        taken = left / 2 if left / 2 / workers >= least else left
        borders += [1 - left + taken * at / workers for at in range(1, workers + 1)]
        left -= taken
    return [Share(*pair) for pair in pairwise(borders)]
