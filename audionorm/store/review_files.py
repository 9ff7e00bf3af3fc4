"""What a run records for `review` besides the manifest: the clips that it left out, and the voices."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from audionorm.core.rows import ClipRow, Row
from audionorm.store.manifest import scan_rows
from audionorm.store.output import PRIVATE, Output

DROPPED = f"{PRIVATE}/dropped.jsonl"
VOICES = f"{PRIVATE}/voices.jsonl"

R = TypeVar("R", bound=Row)


class DroppedClip(Row, frozen=True):
    """A clip that is left out. Its `path` is that of its held file, and it has no `split`."""

    clip: ClipRow
    reason: str
    can_accept: bool
    """Whether a correction with `"drop": false` would overrule the reason."""


class VoiceRow(Row, frozen=True, kw_only=True):
    voice: str
    """The name that the output has given it, which never changes."""

    name: str
    """Its name after the corrections and `speaker.aliases`."""

    seconds: float
    kept: bool | None
    """None if the user has yet to choose."""

    clips: list[str]
    """The ids of its best samples, which may be dropped clips."""


def dropped_clips(output: Output) -> Iterator[DroppedClip]:
    """The clips that the last run left out, other than those that `cuts` have replaced."""
    return _readable_rows(output.path(DROPPED), DroppedClip)


def read_voices(output: Output) -> list[VoiceRow]:
    """The voices of the audio that had no speakers in the last run, the one with most speech first."""
    return list(_readable_rows(output.path(VOICES), VoiceRow))


def _readable_rows(path: str, kind: type[R]) -> Iterator[R]:
    with suppress(FileNotFoundError):
        yield from (row for row in scan_rows(path, kind) if isinstance(row, kind))
