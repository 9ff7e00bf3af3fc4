"""Put settings together: the profile's, then the file's, then the flags', and check the whole."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from audionorm.audio.output_format import OutputFormat
from audionorm.audio.signature import EXTENSIONS
from audionorm.audio.stream import DecodeOptions
from audionorm.audio.writer import LevelOptions
from audionorm.chunking.spans import ChunkOptions
from audionorm.config.convert import build, convert, flatten, setting_types
from audionorm.config.schema import Config, Path
from audionorm.errors import ConfigError
from audionorm.lengths import to_samples
from audionorm.profiles import DEFAULT_PROFILE, PROFILES
from audionorm.profiles.base import Profile, all_profiles
from audionorm.recipe import Recipe

_JUDGING = (
    "profile", "sample_rate", "format", "ignore", "pairs", "max_failed", "chunk", "filters", "trainer",
    "text.cleaned",
)  # fmt: skip
_LENGTHS = ("chunk.seconds", "chunk.samples")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The checked settings of a command. The stages are given their own parts of it."""

    config: Config
    profile: Profile
    recipe: Recipe
    asked: Mapping[str, Any]
    """What the user set, by dotted key."""

    given: Mapping[str, Any]
    """The same, and what follows from it, such as the rate in a trainer's own config."""

    notes: tuple[str, ...]

    def describe(self) -> dict[str, Any]:
        """The resolved settings, nested."""
        return dict(msgspec.to_builtins(self.config))


def all_setting_types(profile: str = DEFAULT_PROFILE) -> dict[str, Any]:
    """The type of every setting, by dotted key. Where profiles share a key, `profile` decides."""
    types, profiles = setting_types(Config), all_profiles()
    for kind in (*profiles.values(), profiles[profile]):
        types |= _option_types(kind)
    return types | {"profile": Literal[tuple(PROFILES)]}


def _option_types(kind: type[Profile]) -> dict[str, Any]:
    return setting_types(kind.Options, "trainer.")


def profile_named(*layers: Any) -> str | None:
    """The profile that the last of some layers of settings names."""
    names = [each["profile"] for each in layers if isinstance(each, Mapping) and "profile" in each]
    return convert("profile", Literal[tuple(PROFILES)], names[-1]) if names else None


def load_settings(
    config: "str | os.PathLike[str] | Mapping[str, Any] | None", *overrides: Any
) -> Settings:
    """The settings of a config file or mapping, under `overrides`."""
    values, origin = config, ""
    if isinstance(config, str | os.PathLike):
        from audionorm.config.yaml_text import read_yaml

        values, origin = read_yaml(os.fspath(config)), f"{config}: "
    chosen = profile_named(*overrides)
    try:
        name = chosen or profile_named(values) or DEFAULT_PROFILE
        types = all_setting_types(name)
        asked = flatten(values, types)
    except ConfigError as cause:
        raise ConfigError(f"{origin}{cause}") from None
    for layer in overrides:
        asked = _over(asked, flatten(layer, types))
    for key, value in asked.items():
        if key == "split.assign":
            asked[key] = {split: _lists_made_absolute(entries) for split, entries in value.items()}
        elif key.startswith("split.assign."):
            asked[key] = _lists_made_absolute(value)
    return _resolve(name, asked)


def recorded_settings(
    description: Mapping[str, Any], *overrides: Any, also: tuple[str, ...] = ()
) -> Settings:
    """The settings that judge a finished output, and those in `also`. They name no file to read."""
    recorded, known = description.get("settings", {}), {}
    for key, kind in all_setting_types().items():
        section, _, name = key.rpartition(".")
        values = recorded.get(section, {}) if section else recorded
        wanted = {key, section} & {*_JUDGING, *also} and kind != Path | None
        if wanted and isinstance(values, dict) and name in values:
            known[key] = values[name]
    return load_settings(known, *overrides)


def starter_config(profile: str) -> str:
    """A short commented config for a profile."""
    name = profile_named({"profile": profile}) or DEFAULT_PROFILE
    named = "" if name == DEFAULT_PROFILE else f"profile: {name}\n"
    return f"# Run with: audionorm normalize THIS_FILE\n{named}{all_profiles()[name].starter}"


def _over(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Put one layer of settings over another. A length in seconds replaces one in samples, too."""
    replaced = _LENGTHS if any(above.get(key) for key in _LENGTHS) else ()
    return {key: value for key, value in below.items() if key not in replaced} | dict(above)


def _lists_made_absolute(entries: tuple[str, ...]) -> tuple[str, ...]:
    """The entries of `split.assign` are globs, or lists that exist."""
    lists = [at for at in entries if os.path.splitext(at)[1].lower() not in EXTENSIONS]
    return tuple(
        os.path.abspath(at) if at in lists and os.path.isfile(at) else at for at in entries
    )


def _resolve(name: str, asked: dict[str, Any]) -> Settings:
    profiles = all_profiles()
    for key, value in asked.items():
        if key.startswith("trainer.") and value is not None:
            owners = [other for other, its in profiles.items() if key in _option_types(its)]
            if name not in owners:
                raise ConfigError(
                    f"{key} is set, but profile is {name}. It belongs to the profile {owners[0]}."
                )
    kind = profiles[name]
    given = kind.implied(asked) | asked
    defaults = {**kind.defaults, "profile": name}
    if (device := os.environ.get("AUDIONORM_DEVICE")) and given.get("resampler") != "soxr":
        defaults |= flatten({"device": device}, setting_types(Config))
    if given.get("chunk.mode") in ("none", "silence", "cues"):
        defaults.pop("chunk.seconds", None)
    if "val" in given.get("split.assign", ()) or "split.assign.val" in given:
        defaults.pop("split.val", None)
    flat = _over(defaults, given)
    trainer = build(kind.Options, flat, "trainer.")
    config = msgspec.structs.replace(build(Config, flat), trainer=trainer)
    if "chunk.min_seconds" not in given and config.clip_samples and config.chunk.min_seconds:
        clip_seconds = config.clip_samples / config.sample_rate
        config = _with_chunk(config, min_seconds=min(config.chunk.min_seconds, clip_seconds))
    kind(config, given).check_settings()
    _check(config)
    config, notes = _whole_length(config)
    profile = kind(config, given)
    recipe = Recipe(
        decode=DecodeOptions(track=config.track, decoder=config.decoder),
        downmix=config.downmix,
        chunk=_chunk_options(config, profile),
        level=LevelOptions(
            **msgspec.structs.asdict(config.loudness), min_peak_db=config.filters.min_peak_db
        ),
        output=OutputFormat(container=config.format, sample_rate=config.sample_rate),
    )
    return Settings(
        config=config, profile=profile, recipe=recipe, asked=asked, given=given, notes=notes
    )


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


def _chunk_options(config: Config, profile: Profile) -> ChunkOptions:
    chunk, rate, length = config.chunk, config.sample_rate, config.clip_samples or 0
    shortest, longest = profile.limits().min_samples, profile.limits().max_samples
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
    return ChunkOptions(
        length=length, overlap=overlap, tail=chunk.tail, shortest=shortest, longest=longest,
        multiple_of=chunk.multiple_of, margin=to_samples(chunk.margin_seconds, rate),
        pause=to_samples(chunk.pause_seconds, rate), trim=config.trim, silence_db=chunk.silence_db,
    )  # fmt: skip
