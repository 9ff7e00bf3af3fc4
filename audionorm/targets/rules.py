"""The kinds of rule. Each holds a function, and its kind says what the function is given.

`normalize` and `export` leave out a clip that breaks a `TextRule`, and fail on a `SetRule`. The rules
on files, rows and folders are for sets that we did not write, so `audit` runs them. A fault that our
own settings can cause, such as too few places for speakers, therefore needs a `SetRule`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from audionorm.core.findings import Finding
from audionorm.core.records import AudioInfo, Segment
from audionorm.targets.clips import TrainerClip
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target


class SettingsRule(Struct, frozen=True):
    """Raises ConfigError, before any work, for settings that the trainer cannot work with."""

    check: Callable[["Target"], None]


class LanguageRule(Struct, frozen=True):
    """Raises ConfigError, before any work, given the rows in each language and some texts."""

    check: Callable[["Target", Counter[str | None], Sequence[str]], None]


class AudioRule(Struct, frozen=True):
    """Judges a clip by what its file holds."""

    check: Callable[["Target", TrainerClip, AudioInfo], Iterable[Finding]]


class LengthRule(Struct, frozen=True):
    """Judges a clip by its number of samples, where `Limits` cannot say it all."""

    check: Callable[["Target", TrainerClip, int], Iterable[Finding]]


class TextRule(Struct, frozen=True):
    """Judges a clip by its text, as the trainer's list holds it.

    The error `text_length` has a second effect: `normalize` aligns such a text, and cuts its audio.
    """

    check: Callable[["Target", TrainerClip, str], Iterable[Finding]]
    final: bool = False
    """Whether the later rules on text are skipped when this one finds a fault."""


class ListRule(Struct, frozen=True):
    """Judges the rows of one of the trainer's lists, as they are written there."""

    check: Callable[["Target", Sequence[Segment]], Iterable[Finding]]


class FolderRule(Struct, frozen=True):
    """Judges an audited folder, given its path and the names of its audio and of its other files."""

    check: Callable[["Target", str, Sequence[str], Sequence[str]], Iterable[Finding]]


class SetRule(Struct, frozen=True):
    """Judges the counts of a set that is not empty."""

    check: Callable[["Target", DatasetStats], Iterable[Finding]]


Rule = (
    SettingsRule
    | LanguageRule
    | AudioRule
    | LengthRule
    | TextRule
    | ListRule
    | FolderRule
    | SetRule
)
