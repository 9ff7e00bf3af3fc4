"""An audio classifier, such as transformers' run_audio_classification.py trains."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import some
from audionorm.core.records import AudioInfo
from audionorm.targets.clips import TrainerClip
from audionorm.targets.rules import AudioRule, SetRule
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import STARTER_FOLDERS, Target
from audionorm.targets.trainers.hugging_face import TRANSFORMERS
from audionorm.targets.traits import Checked, Loader

_LONGEST_CODE = 2
_MANY_CLASSES = 20
_GIVE_LABELS = (
    "Put each class in a folder, give a list with a column of labels (text.columns can name it), or "
    "set labels.pattern"
)


def _has_a_label(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    if not clip.labels:
        yield error("no_labels", clip.path, "It has no label.", f"{_GIVE_LABELS}.")


def _has_classes(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if len(stats.classes) < 2:
        held = f"only the class {some(list(stats.classes))}" if stats.classes else "no labels"
        message = f"The clips have {held}, and a classifier needs two classes or more."
        yield error("no_labels", stats.path, message, f"{_GIVE_LABELS}.")


def _has_classes_that_recur(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    """Labels that nearly all differ are names, ids or texts."""
    single = sorted(label for label, splits in stats.classes.items() if sum(splits.values()) == 1)
    if len(single) >= max(_MANY_CLASSES, 0.9 * len(stats.classes)):
        message = (
            f"{len(single):,} of the {len(stats.classes):,} labels have only one clip, such as "
            f"{single[0]!r}. They may be no classes."
        )
        fix = f"{_GIVE_LABELS}. If they are the classes, set ignore: [uneven_split]."
        yield error("uneven_split", stats.path, message, fix)


def _spells_each_class_one_way(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    """Short codes, such as the syllables of birdsong, do differ by their case."""
    spellings = defaultdict(list)
    for label in sorted(stats.classes):
        spellings[re.sub(r"[\s_]|\.$", "", unicodedata.normalize("NFKC", label).casefold())].append(
            label
        )
    for plain, labels in spellings.items():
        if len(labels) > 1 and sum(map(str.isalpha, plain)) > _LONGEST_CODE:
            message = (
                f"The labels {some(list(map(repr, labels)))} would be learned as different classes."
            )
            fix = "Spell them alike. If they do differ, set ignore: [bad_name]."
            yield error("bad_name", stats.path, message, fix)


def _trains_on_each_class(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    untrained = sorted(label for label, splits in stats.classes.items() if not splits["train"])
    if untrained and stats.splits["train"]:
        message = f"No training clip has the label {some(untrained)}, so the model cannot learn it."
        fix = "Check its spelling, add training clips of it, or leave it out with filters.where."
        report = error if len(stats.classes) - len(untrained) < 2 else warning
        yield report("uneven_split", stats.path, message, fix)


_STARTER = f"""{STARTER_FOLDERS}\
# labels: {{pattern: '^([a-z]+)_'}}  # by default, a list's column or each file's folder is its class
# chunk: {{seconds: 5, tail: pad}}   # equal clips; by default each file stays whole
split: {{val: 0.1, test: 0}}         # shares of each class
"""

TARGET = Target(
    title="A classifier",
    task="classification",
    checked=Checked(*TRANSFORMERS, ran="Steps of training"),
    other_names=("classifier", "audio-classification"),
    defaults={"sample_rate": 16000, "split.val": 0.1, "filters.min_peak_db": None},
    starter=_STARTER,
    loader=Loader(converts_audio=True, other_rates=None, takes_stereo=True, takes_any_rate=True),
    rules=(
        AudioRule(_has_a_label),
        SetRule(_has_classes),
        SetRule(_has_classes_that_recur),
        SetRule(_spells_each_class_one_way),
        SetRule(_trains_on_each_class),
    ),
    advice={"no_labels": _GIVE_LABELS},
)
