"""How audio is cut for a trainer."""

from audionorm.targets.target import Target


def chunk_mode(target: Target, *, timed: str | None, text: str | None) -> str:
    """How to cut one source. `timed` is `segments` or `cues`, if it has such times."""
    return target.chunk_mode(timed=timed, text=text)
