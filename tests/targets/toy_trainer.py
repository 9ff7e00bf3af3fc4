"""A made-up speech trainer, declared as the real ones are. test_extending.py registers it."""

from collections.abc import Iterator

from audionorm.core.config.schema import Count, TrainerOptions
from audionorm.core.findings import Finding
from audionorm.core.formatting import command
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import list_path
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists, RowFormat
from audionorm.targets.rules import TextRule
from audionorm.targets.speech import SPEECH_RULES
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Transcripts


class ToyOptions(TrainerOptions, frozen=True):
    epochs: Count = 10
    config: bool = False  # Another profile has an option of this name, with another type.


def _no_digits(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    if any(map(str.isdigit, text)):
        yield clip.text_error("symbols", "Toy cannot read digits.", "Spell them out.")


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    train_list = list_path(target, stats, "train")
    return ["Run:", command("toy-train", "--epochs", target.trainer.epochs, train_list)]


TARGET = Target(
    title="Toy",
    task="text to speech",
    options=ToyOptions,
    defaults={"sample_rate": 8000},
    limits=Limits(rate=8000, min_samples=6000),
    transcripts=Transcripts(),
    lists=Lists(name="{split}.toy", formats=[RowFormat(columns=("path", "text"))]),
    rules=(*SPEECH_RULES, TextRule(_no_digits)),
    commands=_commands,
)
