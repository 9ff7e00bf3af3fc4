"""Put layers of values together into a `Config` that knows who set each.

From the bottom: the schema's defaults, the target's defaults, what follows from the trainer's own
settings, the user's file, the user's flags, and the settings of one input. A higher layer wins.
"""

import os
from typing import Any

from msgspec.structs import replace

from audionorm.core.config.convert import Values, build, merge, setting_types
from audionorm.core.config.schema import Config, Origin, TrainerOptions
from audionorm.core.config.values import convert

_LENGTHS = ("chunk.seconds", "chunk.samples")
_FROM_ENVIRONMENT = {
    key: setting_types(Config)[key]
    for key in ("device", "voices.detect", "voices.model", "scores.dnsmos")
}
"""The defaults that depend on the machine. The variable for voices.model is AUDIONORM_VOICES_MODEL."""


def overlay(below: Values, above: Values) -> dict[str, Any]:
    """One layer over another. A length in seconds replaces one in samples, and the reverse."""
    if _has_length(above):
        below = _without(below, *_LENGTHS)
    return merge(below, above)


def overlay_input(run: Values, of_input: Values) -> dict[str, Any]:
    """An input's settings over the run's. Its way of cutting replaces the run's as a whole."""
    if _has_length(of_input):
        run = _without(run, "chunk.mode")
    elif _cuts_by_content(of_input):
        run = _without(run, *_LENGTHS, "chunk.overlap_seconds")
    return overlay(run, of_input)


def make_config(
    options: type[TrainerOptions],
    *,
    defaults: Values,
    trainer: Values,
    user: Values,
    of_input: Values,
) -> Config:
    """The config of these layers, lowest first. `options` is the type of its `trainer` section."""
    asked = overlay_input(user, of_input)
    given = overlay(trainer, asked)
    values = overlay(_defaults_that_suit(defaults, given), given)

    origins: dict[str, Origin] = {}
    for key in given:
        if key in of_input:
            origins[key] = "input"
        elif key in asked:
            origins[key] = "user"
        else:
            origins[key] = "trainer"

    trainer_options = build(options, values, "trainer.")
    config = replace(build(Config, values), trainer=trainer_options, origins=origins)
    return _with_minimum_under_length(config)


def _defaults_that_suit(defaults: Values, given: Values) -> dict[str, Any]:
    """The defaults, less those that would contradict what was given, plus those that follow from it."""
    suited = dict(defaults)
    if _cuts_by_content(given):
        suited = _without(suited, *_LENGTHS)
    if "val" in given.get("split.assign", ()):
        suited = _without(suited, "split.val")
    if given.get("speech.transcribe") or given.get("chunk.mode") == "align":
        suited["chunk.detector"] = "speech"
    for key, kind in _FROM_ENVIRONMENT.items():
        value = os.environ.get(f"AUDIONORM_{key.upper().replace('.', '_')}")
        if value and not (key == "device" and given.get("resampler") == "soxr"):
            suited[key] = convert(key, kind, value)
    return suited


def _with_minimum_under_length(config: Config) -> Config:
    """Lower a default `chunk.min_seconds` to the length of a fixed clip, or no clip could be made."""
    chunk = config.chunk
    if config.is_set("chunk.min_seconds") or config.keeps_rate:
        return config
    if not (chunk.min_seconds and config.clip_samples):
        return config
    min_seconds = min(chunk.min_seconds, config.clip_samples / config.output_rate)
    return replace(config, chunk=replace(chunk, min_seconds=min_seconds))


def _has_length(values: Values) -> bool:
    return any(values.get(key) for key in _LENGTHS)


def _cuts_by_content(values: Values) -> bool:
    """Whether `chunk.mode` is one that takes no fixed length."""
    return values.get("chunk.mode") not in (None, "auto", "fixed")


def _without(values: Values, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}
