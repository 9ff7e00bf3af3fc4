"""Give one value the type of its setting, or say what it should have been.

msgspec checks types, ranges and choices. This module offers it each thing that a typed value may
mean, so the schema decides and YAML does not: the speaker `007` and the language `no` stay text.
"""

import math
import os
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from audionorm.core.config import schema
from audionorm.core.errors import ConfigError
from audionorm.core.files import require_local
from audionorm.core.formatting import did_you_mean
from audionorm.core.input_paths import checked_url, is_url
from audionorm.core.languages import language_code

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_KEYS_THAT_TAKE_URLS = r"input|path|holdout|text\.file|pairs\..*"
_SHORT = reprlib.Repr()
_SHORT.maxstring = 80
_SHORT.maxlevel = 2


def _is_shard(text: str) -> bool:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text, re.ASCII)
    return match is not None and int(match[1]) < int(match[2])


_TEXT_CHECKS: dict[object, Callable[[str], object]] = {
    schema.Regex: re.compile,
    schema.Encoding: "a".encode,
    schema.Language: language_code,
    schema.Shard: _is_shard,
    schema.Device: re.compile("auto|cpu|cuda(:[0-9]{1,3})?").fullmatch,
    schema.SplitKey: re.compile(r"auto|source|clip|speaker|text|extra\..+").fullmatch,
}
"""For the kinds of text that msgspec cannot check. A check fails by raising, or by returning false."""

_DESCRIPTIONS: dict[object, str] = {
    schema.Regex: "a regular expression",
    schema.Encoding: "the name of an encoding, such as cp932",
    schema.Language: "a language's code, such as en",
    schema.Shard: "I/N with I from 0 to N-1, such as 0/4",
    schema.Device: "auto, cpu, cuda or cuda:N",
    schema.SplitKey: "auto, source, clip, speaker, text or extra.NAME",
    tuple: "a list",
    dict: "keys and values",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    NoneType: "null",
}


def convert(key: str, kind: Any, value: Any) -> Any:
    """The value of the setting `key`, as the type `kind`. Where a list is wanted, one item will do.

    Lists and mappings are converted item by item, so that an error names the item.
    """
    if kind == schema.Replacement:
        return _replacement(key, value)
    mapping_type = _choice_of(kind, dict)
    if mapping_type and isinstance(value, Mapping | None):
        key_type, item_type = get_args(mapping_type)
        return {
            convert(f"A key of {key}", key_type, name): convert(f"{key}.{name}", item_type, item)
            for name, item in (value or {}).items()
        }
    if list_type := _choice_of(kind, tuple):
        item_type = get_args(list_type)[0]
        return tuple(convert(key, item_type, item) for item in _as_list(value))
    return _scalar(key, kind, value)


def takes_mapping(kind: Any) -> bool:
    return _choice_of(kind, dict) is not None


def shown(value: Any) -> str:
    """A value as an error shows it, shortened if it is long."""
    return "empty" if value is None else _SHORT.repr(value)


def wrong_value(key: str, value: Any, wanted: str, hint: str = "") -> ConfigError:
    return ConfigError(f"{key} is {shown(value)}, but must be {wanted}.{hint}")


def _choices(kind: Any) -> tuple[Any, ...]:
    """The members of a union, or else the type itself."""
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _choice_of(kind: Any, origin: Any) -> Any:
    return next((choice for choice in _choices(kind) if get_origin(choice) is origin), None)


def _as_list(value: Any) -> list[Any] | tuple[Any, ...]:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _replacement(key: str, pair: Any) -> tuple[str, str]:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise wrong_value(f"An item of {key}", pair, "a pair, as in [['Mr\\.', Mister]]")
    pattern = _scalar(key, schema.Regex, pair[0])
    if pair[1] in (None, ""):
        return pattern, ""
    return pattern, _scalar(key, str, pair[1])


def _scalar(key: str, kind: Any, value: Any) -> Any:
    choices = _choices(kind)
    is_path = schema.Path in choices or schema.PathText in choices
    if is_path and isinstance(value, schema.Escaped):
        raise ConfigError(
            f"{key} is {shown(str(value))}: in double quotes, a backslash starts an escape. "
            "Put Windows paths in single quotes."
        )
    checks = [_TEXT_CHECKS[choice] for choice in choices if choice in _TEXT_CHECKS]
    for meaning in _meanings(value):
        try:
            result = msgspec.convert(meaning, kind)
            if result is None:
                return None
            if schema.Path in choices:
                return _absolute(key, result)
            if all(check(result) for check in checks):
                return result
        except re.error as cause:
            raise wrong_value(key, value, f"{_describe(kind)} ({cause})") from None
        except (ValueError, LookupError, OverflowError, RecursionError):
            continue
    words = get_args(_choice_of(kind, Literal))
    hint = did_you_mean(value, words) if isinstance(value, str) else ""
    raise wrong_value(key, value, _describe(kind), hint)


def _meanings(value: Any) -> Iterator[Any]:
    """What a value may mean, in order: a number, the text as typed, and a word in any letter case."""
    if value is None or isinstance(value, bool):
        yield value
        return
    with suppress(TypeError, ValueError, OverflowError):
        number = float(value)
        if math.isfinite(number):
            yield int(number) if number.is_integer() else number
    if isinstance(value, str | int | os.PathLike):
        text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
        if text and "\0" not in text:
            yield text
            word = text.strip().lower()
            yield _BOOLEANS.get(word, word)


def _absolute(key: str, path: str) -> str:
    if is_url(path) and re.fullmatch(_KEYS_THAT_TAKE_URLS, key):
        return checked_url(key, path)
    require_local(key, path)
    return os.path.abspath(os.path.expanduser(path))


def _describe(kind: Any) -> str:
    """A type in words, to follow "must be"."""
    origin = get_origin(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, get_args(kind)))
    if origin is Literal:
        words = get_args(kind)
        return f"one of {', '.join(words)}" if len(words) > 1 else str(words[0])
    if origin is Annotated:
        number, limits = get_args(kind)
        return str(limits.description or f"{_describe(number)} from {limits.ge} to {limits.le}")
    return _DESCRIPTIONS.get(origin or kind, "text")
