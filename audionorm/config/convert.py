"""Turn nested values into settings, with errors that name the key and the nearest valid value.

The schema decides each value's type, not YAML's guesses: a speaker called `007` and the language
`no` stay text.
"""

import math
import os
import re
import reprlib
import types
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Literal, NoReturn, Union, get_args, get_origin

from msgspec import Struct

from audionorm.config import schema
from audionorm.errors import ConfigError
from audionorm.phrases import nearest

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 80, 2


def _is_shard(value: str) -> bool:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", value, re.ASCII)
    return match is not None and int(match[1]) < int(match[2])


_CHECKED_TEXT: dict[object, tuple[Callable[[str], object], str]] = {
    schema.Regex: (re.compile, "a regular expression"),
    schema.Encoding: (lambda name: "a".encode(name), "the name of an encoding, such as cp932"),
    schema.Shard: (_is_shard, "I/N with I from 0 to N-1, such as 0/4"),
    schema.Device: (
        re.compile(r"auto|cpu|cuda(:[0-9]{1,3})?").fullmatch,
        "auto, cpu, cuda or cuda:N",
    ),
}


@cache
def _fields(section: type) -> dict[str, Any]:
    return dict(section.__annotations__)


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def setting_keys(section: type = schema.Config, prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting."""
    for name, kind in _fields(section).items():
        if _is_section(kind):
            yield from setting_keys(kind, f"{prefix}{name}.")
        else:
            yield prefix + name


def flatten(values: Any, section: type = schema.Config, prefix: str = "") -> dict[str, Any]:
    """Check nested or dotted values against the schema, and return them by dotted key."""
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        example = f"{{{next(iter(_fields(section)))}: ...}}"
        _refuse(prefix[:-1] or "The config", values, f"keys and values, such as {example}")
    flat: dict[str, Any] = {}
    for dotted, given in values.items():
        name, _, rest = str(dotted).partition(".")
        value = {rest: given} if rest else given
        kind = _fields(section).get(name)
        if kind is None or (rest and not _is_section(kind) and get_origin(kind) is not dict):
            _unknown(prefix + str(dotted), given)
        if _is_section(kind):
            flat.update(flatten(value, kind, f"{prefix}{name}."))
        elif rest:  # One entry of a mapping, such as pairs.noisy.
            flat[prefix + str(dotted)] = _checked(prefix + name, kind, value)
        else:
            flat[prefix + name] = _checked(prefix + name, kind, value)
    return flat


def build(flat: Mapping[str, Any], section: type = schema.Config, prefix: str = "") -> Any:
    """The settings object for the values that `flatten` returned."""
    values: dict[str, Any] = {}
    for name, kind in _fields(section).items():
        key = prefix + name
        if _is_section(kind):
            values[name] = build(flat, kind, key + ".")
        elif get_origin(kind) is dict:
            parts = [part for at, part in flat.items() if at.startswith(key + ".")]
            values[name] = {k: v for part in (flat.get(key, {}), *parts) for k, v in part.items()}
        elif key in flat:
            values[name] = flat[key]
    return section(**values)


def _unknown(key: str, value: Any) -> NoReturn:
    keys = list(setting_keys())
    sections = {known.partition(".")[0] for known in keys}
    elsewhere = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2]]
    guess = elsewhere[0] if elsewhere else nearest(key, [*keys, *sections])
    raise ConfigError(
        f"Unknown setting {key[:80]} (set to {_SHORT.repr(value)}). Did you mean {guess}?"
    )


def _refuse(key: str, value: Any, wanted: str) -> NoReturn:
    raise ConfigError(f"{key} is {_SHORT.repr(value)}, but must be {wanted}.")


def _checked(key: str, kind: Any, value: Any) -> Any:
    try:
        return _convert(key, kind, value)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, re.error) as cause:
        wanted = _describe(kind)
        words = _words(kind)
        if isinstance(cause, re.error):
            wanted += f" ({cause})"
        elif words and isinstance(value, str):
            wanted += f". The nearest is {nearest(value, words)}"
        _refuse(key, value, wanted)


def _convert(key: str, kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        if value is None and type(None) in arguments:
            return None
        *others, last = (option for option in arguments if option is not type(None))
        for option in others:
            try:
                return _convert(key, option, value)
            except (ValueError, TypeError):
                continue
        return _convert(key, last, value)
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return tuple(_checked(key, arguments[0], item) for item in items)
    if origin is dict:
        if not isinstance(value, Mapping | None):
            raise TypeError
        return {
            _checked(f"A key of {key}", arguments[0], name): _checked(
                f"{key}.{name}", arguments[1], item
            )
            for name, item in (value or {}).items()
        }
    if origin is Literal:
        return arguments[arguments.index(_text(value).strip().lower())]
    if origin is Annotated:
        number = _number(arguments[0], value)
        if not arguments[1].ge <= number <= arguments[1].le:
            raise ValueError
        return number
    if kind is bool:
        return value if isinstance(value, bool) else _BOOLEANS[_text(value).lower()]
    if kind is int:
        return _number(int, value)
    if kind in _CHECKED_TEXT and not _CHECKED_TEXT[kind][0](_text(value)):
        raise ValueError
    return _text(value)


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike):
        raise TypeError
    text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if not text or "\0" in text:
        raise ValueError
    return text


def _number(kind: type, value: Any) -> float:
    number = float(value)
    if isinstance(value, bool) or not math.isfinite(number) or (kind is int and number % 1):
        raise ValueError
    return int(number) if kind is int else number


def _words(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [word for part in get_args(kind) for word in _words(part)]


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Literal:
        return "one of " + ", ".join(arguments)
    if origin is Annotated:
        limits = arguments[1]
        return str(
            limits.description or f"{_describe(arguments[0])} from {limits.ge} to {limits.le}"
        )
    if kind in _CHECKED_TEXT:
        return _CHECKED_TEXT[kind][1]
    plain: dict[Any, str] = {
        tuple: "a list", dict: "keys and values", bool: "true or false", int: "a whole number",
        float: "a number", str: "text", type(None): "null",
    }  # fmt: skip
    return plain[origin or kind]
