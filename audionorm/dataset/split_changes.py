"""What the user has changed in `split` since the last run. A profile's other defaults are no change."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from audionorm.core import files
from audionorm.core.config.schema import Config, Split
from audionorm.core.records import Record
from audionorm.core.rows import SPLITS
from audionorm.dataset.drawing import HELD_OUT
from audionorm.store import DatasetInfo


class SplitSettings(Record, frozen=True):
    """The values of `split` by their keys, and the keys that the user gave."""

    values: dict[str, Any]
    given: list[str]

    @classmethod
    def of_config(cls, config: Config) -> "SplitSettings":
        return _settings(config.split, config.origins)

    @classmethod
    def of_last_run(cls, info: DatasetInfo) -> "SplitSettings | None":
        try:
            return _settings(msgspec.convert(info.settings.get("split"), Split), info.asked or {})
        except ValueError:  # dataset.json was edited.
            return None


def _settings(split: Split, given: Mapping[str, object]) -> SplitSettings:
    """A list in `split.assign` counts by its content, since it may be edited or moved."""
    values = msgspec.structs.asdict(split)
    assign = values.pop("assign")
    for name in SPLITS:
        entries = assign.get(name, ())
        values[f"assign.{name}"] = [
            files.sha256_of(entry) if os.path.isfile(entry) else ascii(entry) for entry in entries
        ]
    return SplitSettings(values, [key for key in values if f"split.{key.split('.')[0]}" in given])


class SplitChanges(NamedTuple):
    """What may move in this run."""

    released: frozenset[str] = frozenset()
    """The splits that are drawn again, so that their audio may go to train."""

    opened: frozenset[str] = frozenset()
    """The splits that may take audio from train."""

    assigns_train: bool = False
    """Whether `split.assign` may take held-out audio to train."""


def changed_keys(old: SplitSettings, new: SplitSettings) -> set[str]:
    return {key for key in {*old.given, *new.given} if old.values.get(key) != new.values.get(key)}


def split_changes(old: SplitSettings, new: SplitSettings) -> SplitChanges:
    """A larger share or count only adds to its split. Any other change draws the split again."""
    keys = changed_keys(old, new)
    released, opened = set(), set()
    for split in HELD_OUT:
        if keys & {"by", "seed", "official", f"assign.{split}"}:
            released.add(split)
        elif split in keys and _has_grown(old.values.get(split, 0), new.values[split]):
            opened.add(split)
        elif split in keys:
            released.add(split)
    return SplitChanges(frozenset(released), frozenset(opened | released), "assign.train" in keys)


def _has_grown(old: float, new: float) -> bool:
    are_of_one_kind = (old < 1) == (new < 1)
    return new > old and (are_of_one_kind or not old)


def to_remember(old: SplitSettings, new: SplitSettings) -> SplitSettings:
    """The new settings. A split that an earlier profile asked for keeps its size, to be changed later."""
    keys = changed_keys(old, new)
    kept = {
        split: old.values.get(split, 0)
        for split in HELD_OUT
        if split not in keys and not new.values[split]
    }
    return SplitSettings(new.values | kept, new.given)
