"""The tasks by which workers share one long lossless file: first its rendering, then its clips.

A part that meets any trouble gives None, and the file is then done whole, which names the fault.
"""

from dataclasses import dataclass

from audionorm.decode.errors import DecodeError
from audionorm.execute.tasks import Context
from audionorm.work.normalize import Cuts, Normalize
from audionorm.work.render import Rendering, render_part

_CUTTING_SHARE = 0.1
"""About how much work the cutting is, beside the rendering."""


@dataclass(frozen=True)
class Part:
    """Results are (the unit's key, the part's number, what was made)."""

    whole: Normalize
    part: int
    parts: int

    def fallback(self) -> None:
        """See `Task`."""

    def failed(self, reason: str, message: str) -> tuple[str, int, None]:
        """See `Task`."""
        return self.whole.unit.key, self.part, None


@dataclass(frozen=True)
class RenderPart(Part):
    """Decode, downmix and resample a share of the file, to disk."""

    @property
    def weight(self) -> int:
        """See `Task`."""
        return int(self.whole.weight * (1 - _CUTTING_SHARE) / self.parts)

    def run(self, context: Context) -> tuple[str, int, Rendering | None]:
        """See `Task`."""
        unit, job = self.whole.unit, self.whole.job
        try:
            return (
                unit.key,
                self.part,
                render_part(unit.files[0].path, self.part, self.parts, job, context),
            )
        except DecodeError as fault:
            return self.failed(fault.reason, fault.message)


@dataclass(frozen=True)
class CutPart(Part):
    """Make a share of the clips."""

    rendering: Rendering

    @property
    def weight(self) -> int:
        """See `Task`."""
        return int(self.whole.weight * _CUTTING_SHARE / self.parts)

    def run(self, context: Context) -> tuple[str, int, Cuts | None]:
        """See `Task`."""
        cuts = self.whole.cut([self.rendering], context, self.part, self.parts)
        return self.whole.unit.key, self.part, cuts
