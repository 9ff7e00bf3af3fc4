"""Turn nested values into settings, with errors that name the key and the nearest valid value.

The schema decides each value's type, not YAML's guesses: a speaker called `007` and the language
`no` stay text.
"""

import math
import os
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from audionorm.core.config import schema
from audionorm.core.errors import ConfigError
from audionorm.core.files import require_local
from audionorm.core.formatting import did_you_mean
from audionorm.core.input_paths import checked_url, is_url
from audionorm.core.languages import language_code

Types = Mapping[str, Any]
"""The type of each setting, by dotted key."""

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_OF_AN_INPUT = (
    "corpus", "archives", "language", "input_list", "include", "exclude", "track", "downmix", "channels",
    "decoder", "on_damage", "chunk", "cues", "trim", "loudness", "filters", "text", "speaker", "split",
)  # fmt: skip
"""The settings and sections that a mapping under `input` may hold."""

_MAY_BE_URLS = r"input|path|holdout|text\.file|pairs\..*"
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 80, 2


def _is_shard(value: str) -> bool:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", value, re.ASCII)
    return match is not None and int(match[1]) < int(match[2])


_CHECKED_TEXT: dict[object, tuple[Callable[[str], object], str]] = {
    schema.Regex: (re.compile, "a regular expression"),
    schema.Encoding: ("a".encode, "the name of an encoding, such as cp932"),
    schema.Language: (language_code, "a language's code, such as en"),
    schema.Shard: (_is_shard, "I/N with I from 0 to N-1, such as 0/4"),
    schema.Device: (
        re.compile("auto|cpu|cuda(:[0-9]{1,3})?").fullmatch,
        "auto, cpu, cuda or cuda:N",
    ),
}


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _fields(section: type) -> dict[str, Any]:
    classes = reversed(section.__mro__)
    annotated = {k: v for each in classes for k, v in getattr(each, "__annotations__", {}).items()}
    return {name: kind for name, kind in annotated.items() if name not in ("keeps_rate", "origins")}


def setting_types(section: type, prefix: str = "") -> dict[str, Any]:
    """The settings of a section and of the sections in it."""
    types: dict[str, Any] = {}
    for name, kind in _fields(section).items():
        types |= (
            setting_types(kind, f"{prefix}{name}.") if _is_section(kind) else {prefix + name: kind}
        )
    return types


def flatten(values: Any, types: Types, prefix: str = "") -> dict[str, Any]:
    """Check nested or dotted values against their types, and return them by dotted key."""
    if not isinstance(values, Mapping | None):
        example = next(key for key in types if key.startswith(prefix)).removeprefix(prefix)
        raise _refusal(
            prefix[:-1] or "The config", values, f"keys and values, such as {{{example}: ...}}"
        )
    flat = {}
    for name, value in (values or {}).items():
        key = f"{prefix}{name}"
        above = next((known for known in types if key.startswith(f"{known}.")), "")
        if key == "input":
            flat[key] = _inputs(value, types)
        elif key in types:
            flat[key] = convert(key, types[key], value)
        elif any(known.startswith(f"{key}.") for known in types):
            flat |= flatten(value, types, f"{key}.")
        elif _mapping_in(types.get(above)):  # One entry of a mapping, such as pairs.noisy.
            entry = convert(above, types[above], {key.removeprefix(f"{above}."): value})
            flat |= {f"{above}.{inner}": item for inner, item in entry.items()}
        else:
            elsewhere = [each for each in types if each.split(".")[-1] == key.split(".")[-1]]
            sections = {known.partition(".")[0] for known in types}
            # A section's name would make any two of its keys look alike.
            own = [each.removeprefix(prefix) for each in types if each.startswith(prefix)]
            if prefix == "" and (section := key.rpartition(".")[0]) in sections:
                flatten({key.rpartition(".")[2]: value}, types, f"{section}.")
            guess = did_you_mean(str(name), own if prefix else [*own, *sections])
            guess = guess.replace("mean ", f"mean {prefix}")
            if elsewhere:
                guess = f" Did you mean {elsewhere[0]}?"
            raise ConfigError(
                f"Unknown setting {key[:80]} (set to {_SHORT.repr(value)})."
                f"{guess or ' docs/settings.md lists them all.'}"
            )
    return flat


def _inputs(value: Any, types: Types) -> Any:
    """`input`: one entry or a tuple. An entry is a path, or a path and its settings by dotted key."""
    if value is None:
        return None
    if isinstance(value, list | tuple):
        return tuple(_input(entry, types) for entry in value)
    return _input(value, types)


def _input(entry: Any, types: Types) -> Any:
    if not isinstance(entry, Mapping):
        return convert("input", schema.Path, entry)
    flat = flatten(entry, {**types, "path": schema.Path, "name": str})
    if "path" not in flat:
        raise _refusal("An entry of input", entry, "a path, or a mapping with the key `path`")
    for key in flat:
        if key.partition(".")[0] not in ("path", "name", *_OF_AN_INPUT):
            raise ConfigError(
                f"{key} is set for the input {flat['path']}, but it is one for all inputs. Move it "
                "out of `input`."
            )
    return flat


def _mapping_in(kind: Any) -> Any:
    """The type of mapping that a setting takes, if it takes one."""
    return next((part for part in _parts(kind) if get_origin(part) is dict), None)


def build(section: type, flat: Mapping[str, Any], prefix: str = "") -> Any:
    """A section, made from the values that `flatten` returned."""
    values: dict[str, Any] = {}
    for name, kind in _fields(section).items():
        key = prefix + name
        if _is_section(kind):
            values[name] = build(kind, flat, f"{key}.")
        elif _mapping_in(kind) and (inner := [at for at in flat if at.startswith(f"{key}.")]):
            below = flat[key] if isinstance(flat.get(key), dict) else {}
            values[name] = below | {at.removeprefix(f"{key}."): flat[at] for at in inner}
        elif key in flat:
            values[name] = flat[key]
    return section(**values)


def convert(key: str, kind: Any, value: Any) -> Any:
    """One setting's value, as its type. Where a list is wanted, one item will do."""
    parts = _parts(kind)
    if (mapping := _mapping_in(kind)) and isinstance(value, Mapping | None):
        names, items = get_args(mapping)
        return {
            convert(f"A key of {key}", names, name): convert(f"{key}.{name}", items, item)
            for name, item in (value or {}).items()
        }
    if kind is schema.Replacement and value in (None, ""):
        return ""
    if get_origin(kind) is tuple and get_args(kind)[-1] is not Ellipsis:
        if not isinstance(value, list | tuple) or len(value) != len(get_args(kind)):
            raise _refusal(f"An item of {key}", value, "a pair, as in [['Mr\\.', Mister]]")
        return tuple(convert(key, *pair) for pair in zip(get_args(kind), value, strict=True))
    if get_origin(parts[0]) is tuple and not isinstance(value, list | tuple):
        value = [] if value is None else [value]
    for part in parts:
        if get_origin(part) is tuple and isinstance(value, list | tuple):
            return tuple(convert(key, get_args(part)[0], item) for item in value)
    if isinstance(value, schema.Escaped) and {schema.Path, schema.PathText} & set(parts):
        raise ConfigError(
            f"{key} is {_SHORT.repr(str(value))}: in double quotes, a backslash starts an escape. "
            "Put Windows paths in single quotes."
        )
    wanted = _describe(kind)
    for reading in _readings(value):
        try:
            result = msgspec.convert(reading, kind)
            if result is not None and schema.Path in parts:
                if is_url(result) and re.fullmatch(_MAY_BE_URLS, key):
                    return checked_url(key, result)
                require_local(key, result)
                return os.path.abspath(os.path.expanduser(result))
            checks = [_CHECKED_TEXT[part][0] for part in parts if part in _CHECKED_TEXT]
            if result is None or all(check(result) for check in checks):
                return result
        except re.error as cause:
            raise _refusal(key, value, f"{wanted} ({cause})") from None
        except (ValueError, LookupError, OverflowError, RecursionError):
            continue
    words = [word for part in parts if get_origin(part) is Literal for word in get_args(part)]
    guess = did_you_mean(value, words) if isinstance(value, str) else ""
    raise ConfigError(f"{_refusal(key, value, wanted)}{guess}")


def _readings(value: Any) -> Iterator[Any]:
    """What a value may mean, for the type to choose from: a number, text, or true or false."""
    if value is None or isinstance(value, bool):
        yield value
        return
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            yield number if number % 1 else int(number)
    if isinstance(value, str | int | os.PathLike):
        text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
        if text and "\0" not in text:
            yield text
            yield _BOOLEANS.get(text.lower(), text.strip().lower())


def _parts(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _refusal(key: str, value: Any, wanted: str) -> ConfigError:
    return ConfigError(f"{key} is {_SHORT.repr(value)}, but must be {wanted}.")


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Literal:
        return "one of " + ", ".join(arguments)
    if origin is Annotated:
        plain, limits = arguments
        return str(limits.description or f"{_describe(plain)} from {limits.ge} to {limits.le}")
    names: dict[Any, str] = {
        tuple: "a list", dict: "keys and values", bool: "true or false", int: "a whole number",
        float: "a number", type(None): "null", **{k: v[1] for k, v in _CHECKED_TEXT.items()},
    }  # fmt: skip
    return names.get(origin or kind, "text")
