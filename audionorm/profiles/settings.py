"""Put settings together: the profile's, then the file's, then the flags', and check the whole."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from audionorm.config.convert import build, flatten, setting_keys
from audionorm.config.schema import Config
from audionorm.cut.spans import Rules
from audionorm.decode.signature import EXTENSIONS
from audionorm.errors import ConfigError
from audionorm.lengths import to_samples
from audionorm.profiles.generic import Profile
from audionorm.profiles.paired import Paired
from audionorm.profiles.samplernn import SampleRnn
from audionorm.profiles.vits import Vits

PROFILES: dict[str, type[Profile]] = {
    "generic": Profile,
    "vits": Vits,
    "samplernn": SampleRnn,
    "paired": Paired,
}

_JUDGING = ("profile", "sample_rate", "format", "ignore", "pairs")
_JUDGING_SECTIONS = ("chunk", "filters", "trainer")
_LENGTHS = ("chunk.seconds", "chunk.samples")
_PATHS = ("input", "output", "input_list", "drop_list", "text.file", "trainer.config", "pairs")


@dataclass(frozen=True)
class Settings:
    """`given` holds what the user or the trainer's config set, by dotted key."""

    config: Config
    profile: Profile
    rules: Rules
    given: Mapping[str, Any]
    notes: tuple[str, ...]

    def describe(self) -> dict[str, Any]:
        """The resolved settings, nested, with only the trainer keys that the profile takes."""
        values: dict[str, Any] = msgspec.to_builtins(self.config)
        values["trainer"] = {key: values["trainer"][key] for key in self.profile.trainer_keys}
        return values


def load_settings(
    config: "str | os.PathLike[str] | Mapping[str, Any] | None", *overrides: Any
) -> Settings:
    """The settings of a config file or mapping, under `overrides`."""
    values: Any = config
    if isinstance(config, str | os.PathLike):
        from audionorm.config.yaml_text import read_yaml

        values = read_yaml(os.fspath(config))
    try:
        given = flatten(values)
    except ConfigError as cause:
        raise ConfigError(f"{config}: {cause}" if values is not config else str(cause)) from None
    for layer in overrides:
        given = _over(given, flatten(layer))
    return _resolve({key: _absolute(key, value) for key, value in given.items()})


def recorded_settings(description: Mapping[str, Any], *overrides: Any) -> Settings:
    """The settings that judge a finished output. They name no file that may have gone since."""
    recorded, keys = description.get("settings", {}), set(setting_keys())
    known = {key: recorded[key] for key in _JUDGING if key in recorded}
    for section in _JUDGING_SECTIONS:
        values = {f"{section}.{name}": value for name, value in recorded.get(section, {}).items()}
        known |= {key: value for key, value in values.items() if key in keys - {"trainer.config"}}
    return load_settings(known, *overrides)


def _over(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """A length given in one way replaces a length given in the other."""
    replaced = _LENGTHS if any(above.get(key) for key in _LENGTHS) else ()
    return {key: value for key, value in below.items() if key not in replaced} | dict(above)


def _if_list(entry: str) -> str:
    listing = os.path.isfile(entry) and os.path.splitext(entry)[1].lower() not in EXTENSIONS
    return os.path.abspath(entry) if listing else entry


def _absolute(key: str, value: Any) -> Any:
    if key.startswith("split.assign"):  # Its entries are globs, or lists that exist.
        return {split: tuple(map(_if_list, entries)) for split, entries in value.items()}
    if value is None or not (key in _PATHS or key.startswith("pairs.")):
        return value
    if isinstance(value, dict):
        return {role: _absolute(key, path) for role, path in value.items()}
    if isinstance(value, tuple):
        return tuple(_absolute(key, path) for path in value)
    return os.path.abspath(os.path.expanduser(value))


def _resolve(given: dict[str, Any]) -> Settings:
    name = given.get("profile", "generic")
    kind = PROFILES[name]
    for key, value in given.items():
        if key.startswith("trainer.") and key[8:] not in kind.trainer_keys and value is not None:
            owners = [other for other, its in PROFILES.items() if key[8:] in its.trainer_keys]
            raise ConfigError(
                f"{key} is set, but profile is {name}. It belongs to the profile {owners[0]}."
            )
    given = kind.implied(given) | given
    defaults = dict(kind.defaults)
    if (device := os.environ.get("AUDIONORM_DEVICE")) and given.get("resampler") != "soxr":
        defaults |= flatten({"device": device})
    if given.get("chunk.mode") in ("none", "silence", "cues"):
        defaults.pop("chunk.seconds", None)
    if "val" in build(given).split.assign:
        defaults.pop("split.val", None)
    config: Config = build(_over(defaults, given))
    if "chunk.min_seconds" not in given and config.clip_samples and config.chunk.min_seconds:
        config = _with_chunk(
            config,
            min_seconds=min(config.chunk.min_seconds, config.clip_samples / config.sample_rate),
        )
    kind(config).check_settings(given)
    _check(config)
    config, notes = _whole_length(config)
    profile = kind(config)
    return Settings(config, profile, _rules(config, profile), given, notes)


def _with_chunk(config: Config, **changes: Any) -> Config:
    return msgspec.structs.replace(config, chunk=msgspec.structs.replace(config.chunk, **changes))


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ConfigError(problem)


def _check(config: Config) -> None:
    chunk, split = config.chunk, config.split
    _require(
        chunk.seconds is None or chunk.samples is None,
        f"chunk.seconds is {chunk.seconds} and chunk.samples is {chunk.samples}. Give only one.",
    )
    _require(
        config.clip_samples or chunk.mode != "fixed",
        "chunk.mode is fixed, but no length is given. Set chunk.seconds or chunk.samples.",
    )
    _require(
        not config.clip_samples or chunk.mode in ("fixed", "auto"),
        f"A clip length is given, but chunk.mode is {chunk.mode}. Use fixed, or limit the length "
        "with chunk.max_seconds.",
    )
    _require(
        config.clip_samples or not chunk.overlap_seconds,
        f"chunk.overlap_seconds is {chunk.overlap_seconds}, but no length is given. Set chunk.seconds.",
    )
    for key, amount in (("split.val", split.val), ("split.test", split.test)):
        _require(
            amount < 1 or amount % 1 == 0,
            f"{key} is {amount}, but must be a share under 1 or a whole count of clips.",
        )
    _require(
        split.val % 1 + split.test % 1 < 1,
        f"split.val is {split.val} and split.test {split.test}, which leaves nothing to train on.",
    )
    _require(
        not (config.resampler == "soxr" and config.device.startswith("cuda")),
        f"device is {config.device}, but resampler is soxr, which runs on the CPU. Use auto.",
    )
    _require(
        config.format != "flac" or config.sample_rate <= 655_350,
        f"sample_rate is {config.sample_rate}, and FLAC ends at 655350. Use format: wav.",
    )
    _require(
        not config.text.columns or config.text.columns.count("path") == 1,
        f"text.columns is {list(config.text.columns)}, but must name `path` once.",
    )
    _require(
        len(set(config.speaker.names)) == len(config.speaker.names),
        "speaker.names holds a name twice. Give each once, in the order of the ids.",
    )
    _require(
        config.profile == "paired" or not config.pairs,
        f"pairs is set, but profile is {config.profile}. Use profile: paired.",
    )
    roles = [
        role for role in config.pairs if re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", role, re.ASCII)
    ]
    _require(
        len({role.lower() for role in roles}) == len(config.pairs),
        f"pairs has the roles {', '.join(config.pairs)}. They become folders: use distinct names of "
        "letters, digits, _ and -.",
    )


def _whole_length(config: Config) -> tuple[Config, tuple[str, ...]]:
    """Round `seconds` to whole samples, and down to a multiple."""
    chunk, length = config.chunk, config.clip_samples
    if length is None:
        return config, ()
    whole = length // chunk.multiple_of * chunk.multiple_of
    _require(
        whole and (whole == length or chunk.samples is None),
        f"The clip length is {length} samples, but must be a multiple of {chunk.multiple_of}. "
        f"Set chunk.samples: {whole or chunk.multiple_of}.",
    )
    if chunk.seconds is None or abs(chunk.seconds * config.sample_rate - whole) < 1e-6:
        return config, ()
    how = f"down to a multiple of {chunk.multiple_of}" if whole != length else "to a whole number"
    note = (
        f"{chunk.seconds:g} s at {config.sample_rate} Hz is rounded {how}: each clip has {whole} "
        f"samples ({whole / config.sample_rate:.6g} s)."
    )
    return _with_chunk(config, seconds=None, samples=whole), (note,)


def _rules(config: Config, profile: Profile) -> Rules:
    chunk, rate, length = config.chunk, config.sample_rate, config.clip_samples or 0
    shortest, longest = profile.sample_limits()
    shortest = max(shortest, math.ceil((chunk.min_seconds or 0) * rate - 1e-6))
    if chunk.max_seconds is not None:
        longest = min(longest, math.floor(chunk.max_seconds * rate + 1e-6))
    allowed = f"chunk.min_seconds, chunk.max_seconds and the profile allow {shortest} to {longest} samples"
    _require(
        shortest <= longest // chunk.multiple_of * chunk.multiple_of,
        f"No clip can be made: {allowed}, in multiples of {chunk.multiple_of}. Widen the limits.",
    )
    overlap = to_samples(chunk.overlap_seconds, rate)
    if length:
        _require(
            shortest <= length <= longest, f"The clip length is {length} samples, but {allowed}."
        )
        _require(
            (length - overlap) * 1000 >= rate,
            f"chunk.overlap_seconds is {chunk.overlap_seconds:g}, and clips are {length / rate:g} s "
            "long. Each clip must start at least 0.001 s after the last.",
        )
    margin, pause = to_samples(chunk.margin_seconds, rate), to_samples(chunk.pause_seconds, rate)
    return Rules(length, overlap, chunk.tail, shortest, longest, chunk.multiple_of, margin, pause)
