"""The base of all records. They are frozen, and are stored by field name."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """The base of the records. A field with a default can be added without a migration."""

    @property
    def weight(self) -> int:
        """About how many small records take as much memory. A `Table` counts it."""
        return 1


def changed_fields(options: Record) -> dict[str, Any]:
    """The fields that differ from their defaults. A hash of these survives the adding of a field."""
    defaults = asdict(type(options)())
    return {
        name: changed_fields(value) if isinstance(value, Record) else value
        for name, value in asdict(options).items()
        if value != defaults[name]
    }
