"""A column under a heading, while its meaning is being decided."""

import re

from audionorm.core.config.conditions import EXTRA
from audionorm.metadata.lists.cells import (
    AmbiguousError,
    Column,
    Kind,
    kind_of,
)

FLAG = "has_label"
"""Our name for a column that stands for one class, with 1 where that is heard."""

A_CAPTION = "a caption of the sound"


class HeadedColumn(Column):
    """`name` is ours for the column, as far as it has been decided."""

    def __init__(self, column: Column, heading: str, name: str) -> None:
        super().__init__(column.position, column.cells)
        self.heading = heading
        self.name = name

    @property
    def is_extra(self) -> bool:
        return self.name.startswith(EXTRA)

    def make_extra(self) -> None:
        self.name = EXTRA + self.heading

    def doubt(self, other_meaning: str) -> AmbiguousError:
        return AmbiguousError(f"{self.heading!r} may hold spoken words, or {other_meaning}")


HeadedColumns = list[HeadedColumn]


def named(columns: HeadedColumns, *names: str) -> HeadedColumn | None:
    return next((column for column in columns if column.name in names), None)


def is_sentence(value: str) -> bool:
    """Several labels have marks between them, and no space after a comma."""
    if re.search(r"[;|]|,[^\s\d]|^\[", value):
        return False
    return kind_of(value) == Kind.SENTENCE
