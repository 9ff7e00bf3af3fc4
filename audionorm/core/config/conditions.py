"""The conditions of `filters.where`, such as `duration < 10`. They are parsed, never evaluated."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.core.formatting import did_you_mean

EXTRA = "extra."
SCORES = "scores."
"""Any name may follow. The models say which scores there are."""

_NUMBER_FIELDS = (
    "duration",
    "num_samples",
    "start_sample",
    "pad_samples",
    "gain_db",
    "peak_db",
    "rms_db",
)
LABEL_FIELDS = (
    "source",
    "speaker",
    "language",
    "text",
    "text_source",
    "labels",
    "caption",
    "events",
)
"""The fields that hold text, so that 007 is not 7."""

_FIELDS = (*_NUMBER_FIELDS, *LABEL_FIELDS, "id", "flags")
_ORDERS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITION = re.compile(r"([^<>=!]+?)(==|!=|<=|>=|<|>|=| not in | in | contains )(.+)", re.DOTALL)
_VALUE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,"'\s][^,]*))""")


class Condition(NamedTuple):
    """A field, an operator, and the value or values on its right. `null` is None."""

    field: str
    operator: str
    values: tuple[str | None, ...]

    def holds(self, actual: Any) -> bool:
        """Whether a clip whose field is `actual` stays. Of a list, one item has to fit."""
        items = (actual or [None]) if isinstance(actual, list | tuple) else [actual]
        if self.field == "events":
            items = [event and event["label"] for event in items]
        fits = any(self._fits(item, value) for item in items for value in self.values)
        if self.operator in ("!=", "not in"):
            return not fits
        return fits

    def _fits(self, item: Any, value: str | None) -> bool:
        if item is None or value is None:
            return item is None and value is None
        if self.operator == "contains":
            return value in str(item)
        left, right = _number(item), _number(value)
        if self.operator in _ORDERS:
            return left is not None and right is not None and _ORDERS[self.operator](left, right)
        if str(item).lower() in ("true", "false"):
            return str(item).lower() == value.lower()
        are_numbers = left is not None and self.field not in LABEL_FIELDS
        return str(item) == value or (are_numbers and left == right)


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    return None


def _value(text: str) -> str | None:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1]:
        return text[1:-1]
    if not text or re.search(r"[<>]|[=!]=|^[='\"]| (?:and|or) ", text):
        raise ValueError("give one comparison in each item, and put a value with signs in quotes")
    return None if text == "null" else text


def parse_condition(text: str, setting: str = "filters.where") -> Condition:
    """One item of a setting. Raises ConfigError."""
    try:
        return _parse(text)
    except ValueError as cause:
        raise ConfigError(f"{setting} holds {text[:80]!r}: {cause}.") from None


def is_condition(text: str) -> bool:
    """Whether an item of `split.assign` is a condition, and not a glob such as `language=en/*`."""
    match = _CONDITION.fullmatch(text)
    if not match or (match[2] == "=" and re.search(r"[/*]", text)):
        return False
    field = match[1].strip()
    return match[2] == "==" or field in _FIELDS or field.startswith((EXTRA, SCORES))


def _parse(text: str) -> Condition:
    match = _CONDITION.fullmatch(text)
    if not match:
        raise ValueError("write a field, an operator and a value, as in `duration < 10`")
    field, sign, right_side = (part.strip() for part in match.groups())
    _check_field(field)
    if sign in ("in", "not in"):
        items = [item[0] for item in _VALUE.finditer(right_side.strip("[]()"))]
    else:
        items = [right_side]
    values = tuple(map(_value, items))
    needs_numbers = sign in _ORDERS or field in _NUMBER_FIELDS or field.startswith(SCORES)
    if needs_numbers and any(_number(value) is None for value in values):
        raise ValueError(f"{right_side} is not a number")
    return Condition(field, sign, values)


def _check_field(field: str) -> None:
    if field == "split":
        raise ValueError(
            "splits are made after filtering. Choose a corpus's subsets with `include`"
        )
    if field not in _FIELDS and not field.startswith((EXTRA, SCORES)):
        raise ValueError(
            f"clips have no field {field}.{did_you_mean(field, _FIELDS)} A list's own columns are "
            f"{EXTRA}NAME"
        )
