"""Read the settings of a VITS trainer, original or fork, from its JSON config."""

import json
from typing import Any

from audionorm import limits
from audionorm.config.convert import flatten
from audionorm.errors import ConfigError
from audionorm.text.encoding import read_text

_SECTIONS = {
    "data": ("sampling_rate", "hop_length", "filter_length", "add_blank", "n_speakers",
             "min_text_len", "max_text_len", "cleaned_text", "text_cleaners"),
    "train": ("segment_size", "batch_size"),
}  # fmt: skip


def read_vits_json(path: str) -> dict[str, Any]:
    """The config's values, by our dotted keys."""
    try:
        values = json.loads(read_text(path, limit=limits.MAX_CONFIG_BYTES))
    except (ValueError, RecursionError) as cause:
        raise ConfigError(f"trainer.config {path} is not JSON: {cause}. Mend it there.") from None
    if not isinstance(values, dict) or not isinstance(values.get("data"), dict):
        raise ConfigError(
            f"trainer.config {path} has no `data` section. Give the file that VITS takes as -c."
        )
    found: dict[str, Any] = {"cleaned_text": False}  # The trainer's default for an absent key.
    for section, keys in _SECTIONS.items():
        if isinstance(held := values.get(section), dict):
            found |= {key: held[key] for key in keys if key in held}
    if isinstance(symbols := values.get("symbols"), str | list):
        found["symbols"] = [symbol for symbol in symbols if symbol]
    speakers = values.get("speakers")
    if isinstance(speakers, dict) and sorted(map(str, speakers.values())) == sorted(
        map(str, range(len(speakers)))
    ):
        speakers = sorted(speakers, key=lambda name: int(values["speakers"][name]))
    if isinstance(speakers, list):
        found["speakers"] = speakers
    rate = {"sample_rate": found.pop("sampling_rate")} if "sampling_rate" in found else {}
    try:
        return flatten({"trainer": found, **rate})
    except ConfigError as cause:
        raise ConfigError(f"In trainer.config {path}: {cause}") from None
