"""What the trainers share that learn sound from its description."""

import os
import re
from collections.abc import Iterable, Iterator

from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count, some
from audionorm.core.rows import ClipRow
from audionorm.targets.clips import TrainerClip
from audionorm.targets.rules import SetRule
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import STARTER_FOLDERS, Target
from audionorm.targets.traits import NamedClips

_STARTER = f"""{STARTER_FOLDERS}\
# A list in the input with the columns file and caption is found unasked. It may have genre, moods,
# instrument, bpm and key too.
# labels: {{by: folder}}     # takes each file's folder for a tag
"""

_TAGS = {
    "genre": ("genre", "genres"),
    "moods": ("moods", "mood"),
    "instrument": ("instrument", "instruments"),
    "keywords": ("keywords", "tags"),
    "bpm": ("bpm", "tempo"),
    "key": ("key",),
}
"""The columns of an input's list that describe music."""


def tags_of(clip: ClipRow | TrainerClip) -> dict[str, list[str]]:
    """The values of each kind of tag that a clip has. Its labels are keywords."""
    columns = {name.lower(): value for name, value in clip.extra.items()}
    tags: dict[str, list[str]] = {}
    for kind, names in _TAGS.items():
        tagged = {word for words in tags.values() for word in words}
        values = [label for label in clip.labels if kind == "keywords" and label not in tagged]
        for cell in filter(None, map(columns.get, names)):
            values += map(str, cell) if isinstance(cell, list) else re.split("[,;|]", str(cell))
        if words := list(dict.fromkeys(filter(None, map(str.strip, values)))):
            tags[kind] = words
    return tags


def description(clip: ClipRow | TrainerClip) -> str:
    """A clip's caption, and then those of its tags that the caption lacks."""
    caption, tags = " ".join((clip.caption or "").split()), tags_of(clip)
    if "bpm" in tags:
        tags["bpm"] = [f"{bpm} BPM" if bpm[-1].isdigit() else bpm for bpm in tags["bpm"]]
    words = dict.fromkeys(word for values in tags.values() for word in values)
    lacking = [
        word for word in words if not re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", caption)
    ]
    return ", ".join(filter(None, [caption.rstrip(".") if lacking else caption, *lacking]))


def by_split(target: Target, rows: Iterable[ClipRow], stats: DatasetStats) -> NamedClips:
    return ((f"{row.split}/{os.path.basename(row.path)}", row) for row in rows)


def _undescribed(target: Target, clip: TrainerClip) -> dict[str, int]:
    return {} if description(clip) else {clip.path: 1}


def _every_clip_is_described(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if stats.tally and not stats.audited:  # Someone else's captions may come from code.
        names = some([os.path.basename(path) for path in stats.tally], 2)
        message = f"There is no caption or tag for {count(len(stats.tally), 'clip')}: {names}."
        fix = (
            "Add a list with the columns file and caption, or set labels.by: folder. To train "
            "without, set ignore: [no_labels]."
        )
        yield error("no_labels", stats.path, message, fix)


CAPTIONED = Target(
    task="music and sound",
    starter=_STARTER,
    takes_captions=True,
    tally=_undescribed,
    rules=(SetRule(_every_clip_is_described),),
)
"""A declaration replaces what differs."""
