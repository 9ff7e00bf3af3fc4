"""The paths and names that a trainer's commands hold."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from audionorm.core.formatting import command
from audionorm.core.languages import language_code
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target


def flags(values: Mapping[str, object]) -> list[object]:
    """`--name value` for each value that is not None. A list or a tuple gives several values."""
    words: list[object] = []
    for name, value in values.items():
        if isinstance(value, list | tuple):
            words += [f"--{name}", *value]
        elif value is not None:
            words += [f"--{name}", value]
    return words


def set_folder(target: "Target", stats: DatasetStats) -> str:
    """The set's folder, as the trainer sees it."""
    return (target.config.path_prefix or stats.path).rstrip("/\\")


def lists_folder(target: "Target", stats: DatasetStats) -> str:
    """The folder of the set's lists, as the trainer sees it."""
    folder = set_folder(target, stats)
    return folder if stats.exported else f"{folder}/filelists"


def list_path(target: "Target", stats: DatasetStats, split: str) -> str:
    """Where the trainer finds the list of a split."""
    return f"{lists_folder(target, stats)}/{target.name_of_list(split)}"


def set_in(config_file: str, values: Mapping[str, object]) -> str:
    """The sentence that says what to change in a trainer's config, before its command."""
    changes = ", ".join(f"{key} to {value}" for key, value in values.items() if value is not None)
    return f"In {config_file}, set {changes}. Then run:"


def is_small(stats: DatasetStats) -> bool:
    """Whether a set is too small to train a voice from nothing. LJSpeech has 24 hours."""
    return stats.seconds < 10 * 3600


def new_folder(target: "Target", stats: DatasetStats, purpose: str) -> str:
    """A folder beside a set for the trainer to write to. Its name changes with the set."""
    return f"{set_folder(target, stats)}-{purpose}-{stats.digest:08x}"


def main_language(target: "Target", stats: DatasetStats) -> str:
    """The language of most clips, or else of the settings, or else English."""
    named = stats.named_languages
    return named[0] if named else language_code(target.config.language) or "en"


def export_command(target: "Target", stats: DatasetStats) -> list[str]:
    """The next step for a set that is meant for no trainer in particular."""
    to = f"{stats.path}-huggingface"  # Of the formats, this one takes any output.
    return [
        f"Read the clips with audionorm.ClipDataset({stats.path!r}), or export them, for example:",
        command("audionorm", "export", stats.path, "--format", "huggingface", "--to", to),
    ]
