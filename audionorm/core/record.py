"""The base of all records. They are frozen, and are stored by field name."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

SMALL_WEIGHT = 0.25
"""The weight of a name, a number, or a record of a few of those."""


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """The base of the records. A field with a default can be added without a migration."""

    @property
    def weight(self) -> float:
        """The memory that it takes, where 1 is that of a clip, about 2 kB. A `Table` counts it."""
        return 1


def changed_fields(options: Record) -> dict[str, Any]:
    """The fields that differ from their defaults. A hash of these survives the adding of a field."""
    defaults = asdict(type(options)())
    return {
        name: changed_fields(value) if isinstance(value, Record) else value
        for name, value in asdict(options).items()
        if value != defaults[name]
    }
