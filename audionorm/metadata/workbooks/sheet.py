"""A sheet as text, within the limits of a list."""

from audionorm.core import limits
from audionorm.core.spool import Spool
from audionorm.metadata.documents import MAX_UNPACKED_BYTES

MAX_ROWS = 2**20
"""As in Excel and LibreOffice."""


class Sheets:
    """The visible sheets of a workbook, each as the lines that a table with tabs would have.

    A workbook can repeat a long cell at no cost, so the text is counted. Raises ValueError.
    """

    def __init__(self) -> None:
        self.lines: dict[str, Spool[tuple[int, str]]] = {}
        """The rows that are not empty, with their numbers, by the name of their sheet."""

        self._characters = 0

    def add_row(self, sheet: str, number: int, cells: list[str]) -> None:
        if len(cells) > limits.MAX_COLUMNS or number > MAX_ROWS:
            raise ValueError(
                f"sheet {sheet} has over {limits.MAX_COLUMNS:,} columns or {MAX_ROWS:,} rows"
            )
        length = len(cells) + sum(map(len, cells))
        self._characters += length
        if length > limits.MAX_LINE_CHARACTERS or self._characters > MAX_UNPACKED_BYTES:
            raise ValueError(f"at row {number:,} of sheet {sheet}, it holds too much text")
        if line := "\t".join(map(_as_field, cells)).rstrip("\t"):
            self.lines.setdefault(sheet, Spool()).append((number, line))


def _as_field(cell: str) -> str:
    text = " ".join(cell.replace("\t", " ").replace("\0", "").strip().splitlines())
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
