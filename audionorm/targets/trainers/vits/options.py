"""The settings of a VITS trainer, original or fork, and reading them from its JSON config."""

import json
from collections.abc import Mapping
from typing import Any

from audionorm.core import limits
from audionorm.core.config.convert import flatten, setting_types
from audionorm.core.config.schema import Config, Count, Index, Path, TrainerOptions
from audionorm.core.errors import ConfigError
from audionorm.core.text_files import read_text

_SECTIONS = {
    "data": (
        "sampling_rate",
        "hop_length",
        "filter_length",
        "add_blank",
        "n_speakers",
        "min_text_len",
        "max_text_len",
        "cleaned_text",
        "text_cleaners",
    ),
    "train": ("segment_size", "batch_size"),
}


class VitsOptions(TrainerOptions, frozen=True):
    config: Path | None = None
    hop_length: Count = 256
    filter_length: Count = 1024
    segment_size: Count = 8192
    add_blank: bool = True
    n_speakers: Index | None = None
    gin_channels: Index | None = None
    min_text_len: Index = 1
    max_text_len: Count = 190
    cleaned_text: bool = True
    text_cleaners: tuple[str, ...] = ("english_cleaners2",)
    symbols: tuple[str, ...] = ()
    speakers: tuple[str, ...] = ()


def settings_from_its_config(asked: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in the file that `trainer.config` names, if it is set."""
    path = asked.get("trainer.config")
    settings = _read_config(path) if path else {}
    its_rate = settings.get("sample_rate")
    if its_rate and asked.get("sample_rate", its_rate) != its_rate:
        raise ConfigError(
            f"sample_rate is {asked['sample_rate']}, but data.sampling_rate in {path} is "
            f"{its_rate}. Make them agree, or leave sample_rate out."
        )
    return settings


def _read_config(path: str) -> dict[str, Any]:
    """The config's values, by our dotted keys."""
    try:
        values = json.loads(read_text(path, limit=limits.MAX_CONFIG_BYTES))
    except (ValueError, RecursionError) as cause:
        raise ConfigError(f"trainer.config {path} is not JSON: {cause}. Fix it there.") from None
    if not isinstance(values, dict) or not isinstance(values.get("data"), dict):
        raise ConfigError(
            f"trainer.config {path} has no `data` section. Give the file that VITS takes as -c."
        )
    options: dict[str, Any] = {"cleaned_text": False}  # The trainer's default for an absent key.
    for section, keys in _SECTIONS.items():
        if isinstance(held := values.get(section), dict):
            options |= {key: held[key] for key in keys if key in held}
    if isinstance(model := values.get("model"), dict):
        options["gin_channels"] = model.get("gin_channels", 0)
    if isinstance(symbols := values.get("symbols"), str | list):
        options["symbols"] = [symbol for symbol in symbols if symbol]
    speakers = values.get("speakers")
    if isinstance(speakers, dict):  # Some forks give {name: id}.
        names = {str(number): name for name, number in speakers.items()}
        in_order = [names.get(str(number)) for number in range(len(speakers))]
        speakers = None if None in in_order else in_order
    if isinstance(speakers, list):
        options["speakers"] = speakers
    rate = {"sample_rate": options.pop("sampling_rate")} if "sampling_rate" in options else {}
    try:
        types = setting_types(Config) | setting_types(VitsOptions, "trainer.")
        return flatten({"trainer": options, **rate}, types)
    except ConfigError as cause:
        raise ConfigError(f"In trainer.config {path}: {cause}") from None
