"""The split of each clip: its own, or the one that is drawn for it under its input's settings."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from audionorm.core.config.schema import Split
from audionorm.core.findings import Finding, warning
from audionorm.core.records import LabelledClip
from audionorm.dataset.groups import Splitter
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import Selection
from audionorm.targets import Settings


@dataclass
class _Drawable:
    """The clips of some inputs that have no split of their own. They can be gone through again."""

    clips: Iterable[LabelledClip]
    inputs: Collection[int]

    def __iter__(self) -> Iterator[LabelledClip]:
        return (clip for clip in self.clips if clip.input in self.inputs and not clip.own_split)


class Splits:
    """The split of each selected clip. `path` is the output, for the findings."""

    def __init__(self, selection: Selection, settings: Settings, path: str) -> None:
        self.findings: list[Finding] = []
        self._splitters: dict[int, Splitter] = {}
        target, clips, official = settings.target, selection.clips, selection.official
        held_out = selection.official_splits
        self._trainers = target.own_split(clip.id for clip in clips)
        if self._trainers is not None:
            if held_out:
                message = (
                    f"The trainer makes its own split, and so trains on {max(held_out)} clips too."
                )
                fix = "Leave them out with `exclude`."
                self.findings.append(warning("leakage", path, message, fix))
            return

        groups = _inputs_by_options(settings, official)
        has_val = "val" in held_out
        for number, (options, inputs) in enumerate(groups, 1):
            given = {name for position in inputs for name in official[position]}
            options = replace(options, **dict.fromkeys(given, 0))
            # The trainer's minimum is for the whole set, so the last group makes up what is lacking.
            min_val = target.limits_at(None).min_val if number == len(groups) and not has_val else 0
            splitter = Splitter(options, target, _Drawable(clips, inputs), path, min_val)
            has_val = has_val or splitter.has_val
            self._splitters |= dict.fromkeys(inputs, splitter)
            self.findings += splitter.findings

    @property
    def is_the_trainers(self) -> bool:
        return self._trainers is not None

    def of(self, clip: LabelledClip) -> str:
        """`train`, `val` or `test`."""
        if self._trainers is not None:
            return self._trainers[clip.id]
        return clip.own_split or self._splitters[clip.input].split_of(clip)


def split(selection: Selection, plan: Plan, settings: Settings) -> Splits:
    """Put each selected clip in train, val or test."""
    return Splits(selection, settings, plan.output.root)


def _inputs_by_options(settings: Settings, inputs: Iterable[int]) -> list[tuple[Split, list[int]]]:
    """The inputs that have equal `split` settings, and are therefore split together."""
    groups: dict[str, tuple[Split, list[int]]] = {}
    for position in sorted(inputs):
        options = settings.of_input(position).config.split
        groups.setdefault(repr(options), (options, []))[1].append(position)
    return list(groups.values())
