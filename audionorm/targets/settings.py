"""The settings of a command: a `Config` for the run and for each input, with its target and recipe."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from audionorm.audio import EXTENSIONS, Recipe, make_recipe
from audionorm.core.config.checks import check_config, require, rounding_notes
from audionorm.core.config.convert import Types, Values, flatten, setting_types
from audionorm.core.config.layers import make_config, overlay, overlay_input
from audionorm.core.config.schema import DEFAULT_PROFILE, Config, Path
from audionorm.core.errors import ConfigError
from audionorm.core.records import SourceResult
from audionorm.metadata import LIST_FORMATS
from audionorm.store import DatasetInfo
from audionorm.targets.checking import check_settings
from audionorm.targets.names import profiles_by_task, same_trainer
from audionorm.targets.target import Target
from audionorm.targets.trainers import TARGETS

_OTHER_TRAINERS = " For another trainer, leave it out, and then export as jsonl or sidecar."
_JUDGING_SETTINGS = (
    "profile",
    "sample_rate",
    "channels",
    "sample_format",
    "format",
    "chunk",
    "filters",
    "text.cleaned",
    "text.case",
    "pairs",
    "trainer",
    "ignore",
    "max_failed",
)
"""The settings and sections by which a finished output is judged."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A checked config, with the target that it names and the recipe that follows from both."""

    config: Config
    target: Target
    recipe: Recipe
    notes: tuple[str, ...]
    inputs: Mapping[int, "Settings"] = field(default_factory=dict)
    """The settings of each input that was given as a mapping, by its position."""

    name: str | None = None
    """In the settings of such an input, its `name`."""

    def with_target(self, target: Target) -> "Settings":
        return replace(self, target=target)

    def of_input(self, position: int) -> "Settings":
        return self.inputs.get(position, self)

    def rate_of(self, result: SourceResult) -> int:
        """The rate of a source's clips."""
        if self.config.keeps_rate and result.infos:
            return result.infos[0].sample_rate
        return self.recipe.output.sample_rate

    def asked(self) -> dict[str, Any]:
        """What the user set, by dotted key. `load_settings` makes the same settings of it."""
        values = self.config.values_from("user")
        if self.inputs:
            values["input"] = self._input_setting()
        return values

    def describe(self) -> dict[str, Any]:
        """Every setting, nested, as dataset.json records them."""
        nested: dict[str, Any] = msgspec.to_builtins(self.config)
        del nested["origins"]
        if rounding_notes(self.config):  # The length that the clips really have.
            nested["chunk"] |= {"seconds": None, "samples": self.config.clip_samples}
        if self.inputs:
            nested["input"] = msgspec.to_builtins(self._input_setting())
        return nested

    def _input_setting(self) -> Any:
        """`input` as it was given, with a mapping for each input that has settings."""
        entries = _entries(self.config.input)
        for position, settings in self.inputs.items():
            entry = {"path": entries[position]}
            if settings.name:
                entry["name"] = settings.name
            entries[position] = entry | settings.config.values_from("input")
        return _in_shape_of(self.config.input, entries)


def load_settings(
    config: "str | os.PathLike[str] | Mapping[str, Any] | None", *overrides: Any
) -> Settings:
    """The settings of a config file or mapping. Each of `overrides` wins over all before it."""
    nested: Any = config
    file_label = ""
    if isinstance(config, str | os.PathLike):
        from audionorm.core.config.yaml_text import read_yaml

        nested = read_yaml(os.fspath(config))
        file_label = f"{config}: "
    profile = profile_named(*overrides)
    try:
        profile = profile or profile_named(nested) or DEFAULT_PROFILE
        types = all_setting_types(profile)
        user = flatten(nested, types)
    except ConfigError as cause:
        raise ConfigError(f"{file_label}{cause}") from None
    for override in overrides:
        user = overlay(user, flatten(override, types))
    return _run_settings(profile, user, pinned={})


def with_defaults(settings: Settings, pinned: Mapping[str, Any]) -> Settings:
    """The same settings over other defaults. What the user has set still wins."""
    if not pinned:
        return settings
    profile = settings.config.profile
    return _run_settings(profile, settings.asked(), flatten(pinned, all_setting_types(profile)))


def recorded_settings(
    info: DatasetInfo | None, *overrides: Any, also: tuple[str, ...] = ()
) -> Settings:
    """The settings that judge a finished output, and those in `also`. They name no file to read."""
    recorded = info.settings if info else {}
    wanted = {*_JUDGING_SETTINGS, *also}
    values = {}
    for key, kind in all_setting_types().items():
        section_name, _, name = key.rpartition(".")
        if wanted.isdisjoint((key, section_name)) or kind == Path | None:
            continue
        section = recorded.get(section_name) if section_name else recorded
        if isinstance(section, dict) and name in section:
            values[key] = section[name]
    return load_settings(values, *overrides)


def all_setting_types(profile: str = DEFAULT_PROFILE) -> dict[str, Any]:
    """The type of every setting, by dotted key. Where trainers share an option, `profile` decides."""
    types = dict(setting_types(Config))
    for name in (*TARGETS, profile):
        types.update(_option_types(name))
    types["profile"] = Literal[tuple(TARGETS)]
    types["text.format"] = Literal[("auto", *LIST_FORMATS)]
    return types


def profile_named(*layers: Any) -> str | None:
    """The profile of the last layer of settings that names one."""
    for layer in reversed(layers):
        if isinstance(layer, Mapping) and "profile" in layer:
            name = str(layer["profile"]).strip().lower()
            if name not in TARGETS:
                raise ConfigError(
                    f"profile is {repr(name[:60]) if layer['profile'] else 'empty'}, but must be one of "
                    f"{profiles_by_task()}.{same_trainer(name, TARGETS) or _OTHER_TRAINERS}"
                )
            return name
    return None


def starter_config(profile: str) -> str:
    """A short commented config for a profile."""
    name = profile_named({"profile": profile}) or DEFAULT_PROFILE
    profile_line = "" if name == DEFAULT_PROFILE else f"profile: {name}\n"
    return f"# Run with: audionorm normalize THIS_FILE\n{profile_line}{TARGETS[name].starter}"


def _run_settings(profile: str, user: Values, pinned: Values) -> Settings:
    """The settings of a whole run, which hold those of each input that is a mapping."""
    entries = _entries(user.get("input"))
    if not any(isinstance(entry, dict) for entry in entries):
        return _settings(profile, user, pinned, of_input={})

    paths = [entry["path"] if isinstance(entry, dict) else entry for entry in entries]
    user = {**user, "input": _in_shape_of(user["input"], paths)}
    run = _settings(profile, user, pinned, of_input={})
    inputs = {}
    notes = list(run.notes)
    for position, entry in enumerate(entries):
        if isinstance(entry, dict):
            inputs[position] = _input_settings(profile, user, pinned, entry)
            notes += inputs[position].notes
    run = replace(run, inputs=inputs, notes=tuple(dict.fromkeys(notes)))
    _check_inputs_agree(run, len(entries))
    return run


def _input_settings(profile: str, user: Values, pinned: Values, entry: Values) -> Settings:
    of_input = {key: value for key, value in entry.items() if key not in ("path", "name")}
    try:
        return replace(_settings(profile, user, pinned, of_input), name=entry.get("name"))
    except ConfigError as cause:
        raise ConfigError(f"For the input {entry['path']}: {cause}") from None


def _check_inputs_agree(run: Settings, input_count: int) -> None:
    inputs = [run.of_input(position) for position in range(input_count)]
    lengths = {settings.recipe.chunk.length for settings in inputs}
    require(
        len(lengths) == 1 or not run.target.loader.equal_lengths,
        f"The inputs have different clip lengths, and the {run.config.profile} profile needs one. "
        "Set it outside `input`.",
    )
    require(
        all(settings.recipe.output == run.recipe.output for settings in inputs),
        "An input has other channels than the output, whose format is one for all inputs. Set "
        "channels: stereo outside `input`, or not at all.",
    )


def _settings(profile: str, user: Values, pinned: Values, of_input: Values) -> Settings:
    """Put the layers together for one target, and check the result."""
    target = TARGETS[profile]
    user = _without_foreign_options(profile, user)
    asked = overlay_input(user, of_input)
    config = make_config(
        target.options,
        defaults={**target.defaults_for(asked), **pinned, "profile": profile},
        trainer=target.implied(asked),
        user=user,
        of_input=of_input,
    )
    config = _with_absolute_voices(_with_absolute_lists(config))
    bound = target.with_config(config)
    check_settings(bound)
    check_config(config)
    return Settings(
        config=config, target=bound, recipe=_recipe(config, bound), notes=rounding_notes(config)
    )


def _option_types(profile: str) -> Types:
    return setting_types(TARGETS[profile].options, "trainer.")


def _without_foreign_options(profile: str, user: Values) -> Values:
    """Refuse the options of other trainers. One that is null is left out."""
    options = _option_types(profile)
    foreign = [key for key in user if key.startswith("trainer.") and key not in options]
    for key in foreign:
        if user[key] is not None:
            owner = next(name for name in TARGETS if key in _option_types(name))
            raise ConfigError(
                f"{key} is set, but profile is {profile}. It belongs to the profile {owner}."
            )
    return {key: value for key, value in user.items() if key not in foreign}


def _with_absolute_lists(config: Config) -> Config:
    """Make the lists in `split.assign` absolute paths. Its globs and names of audio stay."""

    def absolute(item: Any) -> Any:
        is_audio = os.path.splitext(item)[1].lower() in EXTENSIONS
        return os.path.abspath(item) if os.path.isfile(item) and not is_audio else item

    assign = {split: tuple(map(absolute, items)) for split, items in config.split.assign.items()}
    split = msgspec.structs.replace(config.split, assign=assign)
    return msgspec.structs.replace(config, split=split)


def _with_absolute_voices(config: Config) -> Config:
    """Make the files in `voices` absolute paths. The names of voices, and on the hub, stay."""

    def absolute(item: Any, exists: Callable[[str], bool]) -> Any:
        path = os.path.expanduser(item)
        return os.path.abspath(path) if exists(path) else item

    keep = tuple(absolute(item, os.path.isfile) for item in config.voices.keep)
    model = absolute(config.voices.model, os.path.exists)
    voices = msgspec.structs.replace(config.voices, keep=keep, model=model)
    return msgspec.structs.replace(config, voices=voices)


def _entries(input_setting: Any) -> list[Any]:
    return list(input_setting) if isinstance(input_setting, tuple) else [input_setting]


def _in_shape_of(input_setting: Any, entries: list[Any]) -> Any:
    """The inverse of `_entries`. A list of one input names its sources otherwise than a lone input."""
    return tuple(entries) if isinstance(input_setting, tuple) else entries[0]


def _recipe(config: Config, target: Target) -> Recipe:
    limits = target.limits_at(None if config.keeps_rate else config.output_rate)
    return make_recipe(
        config,
        keeps_constant=target.needs_labels,
        is_for_speech=target.needs_text,
        channels=target.channels,
        min_samples=limits.min_samples,
        max_samples=limits.max_samples,
    )
