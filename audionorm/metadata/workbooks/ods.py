"""OpenDocument's workbooks. They store the text that each cell shows, so they need no library."""

import re
from collections.abc import Iterator
from itertools import takewhile

from audionorm.core import limits
from audionorm.metadata.documents import Package, Tag
from audionorm.metadata.workbooks.sheet import Sheets

_CELLS = ("table-cell", "covered-table-cell")


def read_ods(package: Package) -> Sheets:
    """Raises ValueError."""
    sheets = Sheets()
    hidden_styles = set()
    style = name = ""
    is_hidden = False
    number = 0
    tags = package.tags("content.xml")
    for tag in tags:
        if tag.name == "style":
            style = tag.attributes.get("name", "")
        elif tag.name == "table-properties" and tag.attributes.get("display") == "false":
            hidden_styles.add(style)
        elif tag.name == "table":
            name, number = tag.attributes.get("name", ""), 0
            is_hidden = tag.attributes.get("style-name") in hidden_styles
        elif tag.name == "table-row":
            first = number + 1
            number += _count(tag, "number-rows-repeated")
            if (cells := _cells(_until("/table-row", tags))) and not is_hidden:
                for row_number in range(first, number + 1):
                    sheets.add_row(name, row_number, cells)
    return sheets


def _until(name: str, tags: Iterator[Tag]) -> Iterator[Tag]:
    return takewhile(lambda tag: tag.name != name, tags)


def _count(tag: Tag, attribute: str) -> int:
    return max(1, int(tag.attributes.get(attribute, "1")))


def _cells(tags: Iterator[Tag]) -> list[str]:
    """The cells of a row, up to the last that holds something."""
    cells: list[str] = []
    width = 0
    for tag in tags:
        if tag.name not in _CELLS:
            continue
        text = _shown(tag, _text(_until("/" + tag.name, tags)))
        start = width
        width += _count(tag, "number-columns-repeated")
        if text and width > limits.MAX_COLUMNS:
            raise ValueError(f"a sheet has over {limits.MAX_COLUMNS:,} columns")
        if text:
            cells += [""] * (start - len(cells)) + [text] * (width - start)
    return cells


def _text(tags: Iterator[Tag]) -> str:
    parts = []
    for tag in tags:
        if tag.name == "annotation":  # A comment on the cell.
            for _ in _until("/annotation", tags):
                pass
        elif tag.name in ("s", "tab", "line-break", "/p"):
            parts.append(" ")
        else:
            parts += tag.text
    return "".join(parts).strip()


def _shown(cell: Tag, text: str) -> str:
    """A plain number keeps all its digits, since it may place a cut."""
    value = cell.attributes.get("value")
    is_plain = re.fullmatch(r"(?!0\d)[-+\d.,\sE]*", text)
    return f"{float(value):.15g}" if value and is_plain else text
