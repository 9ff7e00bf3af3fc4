"""Put settings together: the profile's, then the file's, then the flags', and check the whole."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from audionorm.audio import (
    EXTENSIONS,
    ChunkOptions,
    DecodeOptions,
    LevelOptions,
    OutputFormat,
    Recipe,
)
from audionorm.core.config.checks import check_config, require
from audionorm.core.config.convert import build, convert, flatten, setting_types
from audionorm.core.config.schema import KEEP, Config, Origin, Path
from audionorm.core.errors import ConfigError
from audionorm.core.lengths import to_samples
from audionorm.core.records import SourceResult
from audionorm.store import DatasetInfo
from audionorm.targets.profiles import DEFAULT_PROFILE, PROFILES
from audionorm.targets.profiles.base import Profile, all_profiles

_JUDGING = (
    "profile", "sample_rate", "format", "ignore", "pairs", "max_failed", "chunk", "filters", "trainer",
    "text.cleaned", "channels", "sample_format",
)  # fmt: skip
_NOMINAL_RATE = 48000
_LENGTHS = ("chunk.seconds", "chunk.samples")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The checked settings of a command. The stages are given their own parts of it."""

    config: Config
    profile: Profile
    recipe: Recipe
    notes: tuple[str, ...]
    inputs: Mapping[int, "Settings"] = field(default_factory=dict)
    """The settings of the inputs that have some of their own, by position."""

    name: str | None = None
    """In one of those, the input's `name`."""

    def of_input(self, position: int) -> "Settings":
        return self.inputs.get(position, self)

    def rate_of(self, result: SourceResult) -> int:
        """The rate of a source's clips."""
        is_own = self.recipe.own_rate and result.infos
        return result.infos[0].sample_rate if is_own else self.config.sample_rate

    def asked(self) -> dict[str, Any]:
        """What the user set, by dotted key. `load_settings` makes the same settings of it."""
        return self.config.values_from("user") | self._input_entries()

    def describe(self) -> dict[str, Any]:
        """Every setting, nested."""
        values = msgspec.to_builtins(self.config) | msgspec.to_builtins(self._input_entries())
        del values["origins"]
        if values.pop("keeps_rate"):
            values["sample_rate"] = KEEP
        return dict(values)

    def _input_entries(self) -> dict[str, Any]:
        """The setting `input`, if any of its entries is a mapping."""
        paths = self.config.input
        if not (paths and self.inputs):
            return {}
        entries: list[Any] = [paths] if isinstance(paths, str) else list(paths)
        for index, settings in self.inputs.items():
            name = {"name": settings.name} if settings.name else {}
            entries[index] = {
                "path": entries[index],
                **name,
                **settings.config.values_from("input"),
            }
        return {"input": entries[0] if isinstance(paths, str) else tuple(entries)}


def all_setting_types(profile: str = DEFAULT_PROFILE) -> dict[str, Any]:
    """The type of every setting, by dotted key. Where profiles share a key, `profile` decides."""
    types, profiles = setting_types(Config), all_profiles()
    for kind in (*profiles.values(), profiles[profile]):
        types |= _option_types(kind)
    rate = types["sample_rate"] | Literal["keep"]
    return types | {"profile": Literal[tuple(PROFILES)], "sample_rate": rate}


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
        from audionorm.core.config.yaml_text import read_yaml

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
    return _with_inputs(name, _with_absolute_lists(asked), {})


def with_defaults(settings: Settings, defaults: Mapping[str, Any]) -> Settings:
    """The same settings over other defaults."""
    return _with_inputs(settings.config.profile, settings.asked(), defaults)


def _with_inputs(profile: str, asked: dict[str, Any], defaults: Mapping[str, Any]) -> Settings:
    """The settings of a whole run, and those of each input that is a mapping."""
    given = asked.get("input")
    entries = given if isinstance(given, tuple) else (given,)
    mappings = {at: entry for at, entry in enumerate(entries) if isinstance(entry, dict)}
    if not mappings:
        return _resolve(profile, asked, defaults)
    mappings = {at: _with_absolute_lists(entry) for at, entry in mappings.items()}
    paths = tuple(entry["path"] if isinstance(entry, dict) else entry for entry in entries)
    shared = asked | {"input": paths if isinstance(given, tuple) else paths[0]}
    whole, inputs = _resolve(profile, shared, defaults), {}
    for at, own in mappings.items():
        try:
            inputs[at] = replace(
                _resolve(profile, _for_input(shared, own), defaults, own), name=own.get("name")
            )
        except ConfigError as cause:
            raise ConfigError(f"For the input {own['path']}: {cause}") from None
    lengths = {inputs.get(at, whole).config.clip_samples for at in range(len(entries))}
    require(
        len(lengths) == 1 or not whole.profile.equal_lengths,
        f"The inputs have different clip lengths, and the {profile} profile needs one. Set it "
        "outside `input`.",
    )
    require(
        all(own.recipe.output == whole.recipe.output for own in inputs.values()),
        "An input has other channels than the output, whose format is one for all inputs. Set "
        "channels: stereo outside `input`, or not at all.",
    )
    notes = (note for settings in (whole, *inputs.values()) for note in settings.notes)
    return replace(
        whole, inputs=inputs,
        notes=tuple(dict.fromkeys(notes)),
    )  # fmt: skip


def _for_input(shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """An input's settings over the run's. Its own way of cutting replaces the run's as a whole."""
    replaced: tuple[str, ...] = ()
    if any(own.get(key) for key in _LENGTHS):
        replaced = ("chunk.mode",)
    elif own.get("chunk.mode") not in (None, "auto", "fixed"):
        replaced = (*_LENGTHS, "chunk.overlap_seconds")
    return _over({key: value for key, value in shared.items() if key not in replaced}, own)


def _with_absolute_lists(asked: Mapping[str, Any]) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    for key, value in asked.items():
        if key == "split.assign":
            changed[key] = {split: _lists_made_absolute(items) for split, items in value.items()}
        elif key.startswith("split.assign."):
            changed[key] = _lists_made_absolute(value)
    return {**asked, **changed}


def recorded_settings(
    info: DatasetInfo | None, *overrides: Any, also: tuple[str, ...] = ()
) -> Settings:
    """The settings that judge a finished output, and those in `also`. They name no file to read."""
    recorded, known = info.settings if info else {}, {}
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


def _resolve(
    name: str, asked: dict[str, Any], defaults: Mapping[str, Any], of_input: Collection[str] = ()
) -> Settings:
    profiles = all_profiles()
    for key, value in asked.items():
        if key.startswith("trainer.") and value is not None:
            owners = [other for other, its in profiles.items() if key in _option_types(its)]
            if name not in owners:
                raise ConfigError(
                    f"{key} is set, but profile is {name}. It belongs to the profile {owners[0]}."
                )
    kind = profiles[name]
    asked = {
        k: v for k, v in asked.items() if not k.startswith("trainer.") or k in _option_types(kind)
    }
    given = kind.implied(asked) | asked
    defaults = {**kind.defaults_for(asked), **defaults, "profile": name}
    if (device := os.environ.get("AUDIONORM_DEVICE")) and given.get("resampler") != "soxr":
        defaults |= flatten({"device": device}, setting_types(Config))
    if given.get("chunk.mode") not in (None, "auto", "fixed"):
        defaults = {key: value for key, value in defaults.items() if key not in _LENGTHS}
    if given.get("speech.transcribe") or given.get("chunk.mode") == "align":
        defaults["chunk.detector"] = "speech"
    if "val" in given.get("split.assign", ()) or "split.assign.val" in given:
        defaults.pop("split.val", None)
    flat = _over(defaults, given)
    keeps_rate = flat.get("sample_rate") == KEEP
    if keeps_rate:
        flat["sample_rate"] = _NOMINAL_RATE
    trainer = build(kind.Options, flat, "trainer.")
    origins: dict[str, Origin] = {}
    for key in given:
        setting = next(
            (
                k
                for k in ("pairs", "split.assign", "speaker.aliases", "text.columns")
                if key.startswith(f"{k}.")
            ),
            key,
        )
        if key in of_input and key not in ("path", "name"):
            origins[setting] = "input"
        elif key not in of_input:
            origins.setdefault(setting, "user" if key in asked else "trainer")
    config = msgspec.structs.replace(
        build(Config, flat), trainer=trainer, keeps_rate=keeps_rate, origins=origins
    )
    if "chunk.min_seconds" not in given and config.clip_samples and config.chunk.min_seconds:
        clip_seconds = config.clip_samples / config.sample_rate
        config = _with_chunk(config, min_seconds=min(config.chunk.min_seconds, clip_seconds))
    kind(config).check_settings()
    check_config(config)
    notes = () if keeps_rate and config.chunk.seconds else _check_length(config)
    profile = kind(config)
    output = OutputFormat(
        container=config.format, sample_rate=config.sample_rate, channels=profile.channels,
        sample_format=config.sample_format,
    )  # fmt: skip
    recipe = Recipe(
        decode=DecodeOptions(track=config.track, decoder=config.decoder),
        downmix=config.downmix,
        chunk=_chunk_options(config, profile, output),
        level=LevelOptions(
            **msgspec.structs.asdict(config.loudness),
            min_peak_db=config.filters.min_peak_db,
            roles_may_rest=bool(config.pairs) and "silent" in config.ignore,
        ),
        output=output,
        splits_channels=config.channels == "split",
        own_rate=config.chunk if keeps_rate else None,
    )
    return Settings(config=config, profile=profile, recipe=recipe, notes=notes)


def _with_chunk(config: Config, **changes: Any) -> Config:
    return msgspec.structs.replace(config, chunk=msgspec.structs.replace(config.chunk, **changes))


def _check_length(config: Config) -> tuple[str, ...]:
    """Refuse a length that is no multiple. Returns the note on seconds that had to be rounded."""
    chunk, rate = config.chunk, config.sample_rate
    length = chunk.samples if chunk.seconds is None else to_samples(chunk.seconds, rate)
    if length is None:
        return ()
    whole = length // chunk.multiple_of * chunk.multiple_of
    require(
        whole and (whole == length or chunk.samples is None),
        f"The clip length is {length} samples, but must be a multiple of {chunk.multiple_of}. "
        f"Set chunk.samples: {whole or chunk.multiple_of}.",
    )
    if chunk.seconds is None or abs(chunk.seconds * rate - whole) < 1e-6:
        return ()
    how = f"down to a multiple of {chunk.multiple_of}" if whole != length else "to a whole number"
    return (
        f"{chunk.seconds:g} s at {rate} Hz is rounded {how}: each clip has {whole} "
        f"samples ({whole / rate:.6g} s).",
    )


def _chunk_options(config: Config, profile: Profile, output: OutputFormat) -> ChunkOptions:
    chunk, rate, length = config.chunk, config.sample_rate, config.clip_samples or 0
    shortest, longest = (
        profile.limits().min_samples,
        min(profile.limits().max_samples, output.most_samples),
    )
    shortest = max(shortest, math.ceil((chunk.min_seconds or 0) * rate - 1e-6))
    if chunk.max_seconds is not None:
        longest = min(longest, math.floor(chunk.max_seconds * rate + 1e-6))
    allowed = f"chunk.min_seconds, chunk.max_seconds and the profile allow {shortest} to {longest} samples"
    require(
        shortest <= longest // chunk.multiple_of * chunk.multiple_of,
        f"No clip can be made: {allowed}, in multiples of {chunk.multiple_of}. Widen the limits.",
    )
    overlap = to_samples(chunk.overlap_seconds, rate)
    if length:
        require(
            shortest <= length <= longest, f"The clip length is {length} samples, but {allowed}."
        )
        require(
            (length - overlap) * 1000 >= rate,
            f"chunk.overlap_seconds is {chunk.overlap_seconds:g}, and clips are {length / rate:g} s "
            "long. Each clip must start at least 0.001 s after the last.",
        )
    return ChunkOptions(
        length=length, overlap=overlap, tail=chunk.tail, shortest=shortest, longest=longest,
        multiple_of=chunk.multiple_of, margin=to_samples(chunk.margin_seconds, rate),
        pause=to_samples(chunk.pause_seconds, rate), trim=config.trim, silence_db=chunk.silence_db,
    )  # fmt: skip
