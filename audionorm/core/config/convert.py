"""Convert between nested settings, as people write them, and checked values by dotted key."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec

from audionorm.core.config.schema import INPUT_SETTINGS, Path
from audionorm.core.config.values import convert, shown, takes_mapping, wrong_value
from audionorm.core.errors import ConfigError
from audionorm.core.formatting import did_you_mean

Section = TypeVar("Section", bound=msgspec.Struct)

Types = Mapping[str, Any]
"""The type of each setting, by dotted key."""

Values = Mapping[str, Any]
"""Checked values by dotted key, such as `{"chunk.seconds": 8.0}`."""


class _Entries(dict[str, Any]):
    """Entries that were set one by one, as with `pairs.noisy`. They leave the mapping's others in."""


@cache
def setting_types(section: type[msgspec.Struct], prefix: str = "") -> dict[str, Any]:
    """The settings of a section, and of the sections in it."""
    types: dict[str, Any] = {}
    for field in msgspec.structs.fields(section):
        key = prefix + field.name
        if isinstance(field.default, msgspec.Struct):
            types |= setting_types(field.type, f"{key}.")
        elif key != "origins":
            types[key] = field.type
    return types


def flatten(nested: Any, types: Types, prefix: str = "") -> dict[str, Any]:
    """Check settings, whose keys may be nested or dotted, and return them by dotted key."""
    if not isinstance(nested, Mapping | None):
        example = _keys_under(prefix, types)[0]
        wanted = f"keys and values, such as {{{example}: ...}}"
        raise wrong_value(prefix.removesuffix(".") or "The config", nested, wanted)
    items = [
        _flatten_item(f"{prefix}{name}", value, types) for name, value in (nested or {}).items()
    ]
    values: dict[str, Any] = {}
    for item in sorted(items, key=_sets_entries):  # Entries come last, to join their mapping.
        values = merge(values, item)
    return values


def merge(below: Values, above: Values) -> dict[str, Any]:
    """Both sets of values. `above` wins, but its single entries join the mapping that is below."""
    merged = {**below, **above}
    for key, value in above.items():
        earlier = below.get(key)
        if isinstance(value, _Entries) and isinstance(earlier, dict):
            merged[key] = type(earlier)(earlier | value)
    return merged


def build(section: type[Section], values: Values, prefix: str = "") -> Section:
    """A section, made of the values whose keys start with `prefix`."""
    nested: dict[str, Any] = {}
    for key in _keys_under(prefix, values):
        *parents, name = key.split(".")
        parent = nested
        for parent_name in parents:
            parent = parent.setdefault(parent_name, {})
        parent[name] = values[prefix + key]
    try:
        return msgspec.convert(nested, section)
    except msgspec.ValidationError as cause:  # Only a value that a target derived is unchecked.
        raise ConfigError(
            f"The settings under `trainer` lead to a value that is out of range: {cause}. "
            "Use smaller ones."
        ) from None


def _sets_entries(values: Values) -> bool:
    return any(isinstance(value, _Entries) for value in values.values())


def _keys_under(prefix: str, values: Mapping[str, Any]) -> list[str]:
    return [key.removeprefix(prefix) for key in values if key.startswith(prefix)]


def _flatten_item(key: str, value: Any, types: Types) -> Values:
    """What one key sets. It names a setting, a section, or one entry of a mapping."""
    if key == "input":
        return {key: _inputs(value, types)}
    if key in types:
        return {key: convert(key, types[key], value)}
    if _keys_under(f"{key}.", types):
        return flatten(value, types, f"{key}.")
    for setting, kind in types.items():
        if key.startswith(f"{setting}.") and takes_mapping(kind):
            entry = {key.removeprefix(f"{setting}."): value}
            return {setting: _Entries(convert(setting, kind, entry))}
    raise ConfigError(f"Unknown setting {key[:80]} (set to {shown(value)}).{_hint(key, types)}")


def _hint(unknown: str, types: Types) -> str:
    """A sentence that names the setting which was probably meant."""
    if "\xa0" in unknown or "\u3000" in unknown:
        return " It holds a special space, as text from a web page can. Type the line again."
    section, _, name = unknown.rpartition(".")
    for key in types:
        if key.rpartition(".")[2] == name:
            return f" Did you mean {key}?"
    # Compare without the section's name, which would make any two of its keys look alike.
    if siblings := _keys_under(f"{section}.", types):
        hint = did_you_mean(name, siblings, prefix=f"{section}.")
    else:
        sections = {key.partition(".")[0] for key in types}
        hint = did_you_mean(unknown, [*types, *sections])
    return hint or " docs/settings.md lists them all."


def _inputs(value: Any, types: Types) -> Any:
    """The value of `input`: one entry, or a tuple of them."""
    if value is None:
        return None
    if isinstance(value, list | tuple):
        return tuple(_input(entry, types) for entry in value)
    return _input(value, types)


def _input(entry: Any, types: Types) -> Any:
    """A path, or a mapping with a `path`, perhaps a `name`, and the input's settings by dotted key."""
    if not isinstance(entry, Mapping):
        return convert("input", Path, entry)
    values = flatten(entry, {**types, "path": Path, "name": str})
    if "path" not in values:
        raise wrong_value("An entry of input", entry, "a path, or a mapping with the key `path`")
    for key in values:
        if key.partition(".")[0] not in ("path", "name", *INPUT_SETTINGS):
            raise ConfigError(
                f"{key} is set for the input {values['path']}, but it is one for all inputs. Move "
                "it out of `input`."
            )
    return values
