"""Excel's workbooks. They store values, which are written here as their cells' formats show them."""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

from audionorm.core import limits
from audionorm.metadata.documents import Package, xml_tags
from audionorm.metadata.workbooks.sheet import MAX_ROWS, Sheets

_NOT_NEEDED = r"calcChain|pivot|externalLinks|customXml|theme|comments"
_STRICT_NAMES = {
    b"purl.oclc.org/ooxml/spreadsheetml/": b"schemas.openxmlformats.org/spreadsheetml/2006/",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
}
"""openpyxl finds no cells in a Strict Open XML workbook, which differs in these."""

_MAX_CELLS = 2**25
_LOCAL_DATE = "mm-dd-yy"
"""openpyxl's name for the format that follows the computer's language."""

_DATE_PARTS = {
    "yyyy": "{0.year}",
    "yy": "{0:%y}",
    "mmmm": "{0:%B}",
    "mmm": "{0:%b}",
    "mm": "{0.month:02}",
    "m": "{0.month}",
    "dddd": "{0:%A}",
    "ddd": "{0:%a}",
    "dd": "{0.day:02}",
    "d": "{0.day}",
}


def read_xlsx(package: Package) -> Sheets:
    """Raises ValueError."""
    import openpyxl

    sheets = Sheets()
    checked = _checked_copy(package)
    try:
        with warnings.catch_warnings(action="ignore"):  # About the features that it passes over.
            book = openpyxl.load_workbook(checked, read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    _add_rows(sheet, sheets)
    except Exception as cause:  # openpyxl lets many kinds of exception out.
        raise ValueError(str(cause)[:200]) from None
    return sheets


def _checked_copy(package: Package) -> io.BytesIO:
    """The parts that hold cells. openpyxl has no limits, so it reads only what has passed ours."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as parts:
        for name in dict.fromkeys(package.names):
            if name.endswith((".xml", ".rels")) and not re.search(_NOT_NEEDED, name):
                data = package.read(name)
                _require_modest_tree(data)
                for strict, usual in _STRICT_NAMES.items():
                    data = data.replace(strict, usual)
                parts.writestr(name, data)
    return copy


def _require_modest_tree(data: bytes) -> None:
    """openpyxl keeps all elements in memory, except those of rows and strings that it has read."""
    kept = inside = 0
    for tag in xml_tags(data):
        if tag.name in ("/row", "/si"):
            kept -= inside
        elif tag.name in ("row", "si"):
            inside = 0
        elif not tag.name.startswith("/"):
            kept += 1
            inside += 1
        if kept > 500_000:
            raise ValueError("it holds too much besides its cells")


def _add_rows(sheet: Any, sheets: Sheets) -> None:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    visited = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        visited += len(row)
        if number > MAX_ROWS or visited > _MAX_CELLS:
            raise ValueError(f"sheet {sheet.title} has too many cells")
        cells = [
            "" if cell.value is None else shown(cell.value, cell.number_format) for cell in row
        ]
        if any(cells):
            if not any(cells[limits.MAX_COLUMNS :]):
                del cells[limits.MAX_COLUMNS :]
            sheets.add_row(sheet.title, number, cells)


def shown(value: object, number_format: str) -> str:
    """A cell's text. A plain number or a time keeps all its digits, since it may place a cut."""
    if isinstance(value, str):
        return re.sub("_x000[9AD]_", " ", value)
    if isinstance(value, bool):
        return str(value).upper()
    # Take out colours, languages and padding, and keep a sign of currency.
    plain = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r"\1", number_format[:200].split(";")[0])
    plain = re.sub(r'("[^"]*"|\\.)|\[[^\]]*\]|[_*].', r"\1", plain)
    if isinstance(value, int | float):
        return _number(value, plain)
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        return _time(value, plain)
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        return value.isoformat(" ")
    return _date(value, plain) if isinstance(value, datetime.date) else str(value)


def _number(value: float, number_format: str) -> str:
    """`007`, `50%`, `$5.00` or `take_01`."""
    digits = re.search(r'(?:"[^"]*"|\\.|[^#0"\\])*+([#0][#0,]*)(?:\.([0#]*))?', number_format)
    if not digits or digits.start() or re.search(r"[eE][-+]|[?/]", number_format):
        return f"{value:.15g}"
    before = re.sub(r'["\\]', "", number_format[: digits.start(1)])
    after = re.sub(r'["\\]', "", number_format[digits.end() :])
    least_digits = digits[1].count("0")
    if not (before + after).strip() and least_digits < 2:
        return f"{value:.15g}"
    if "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
        value *= 100
    comma = "," if "," in digits[1] else ""
    whole, point, fraction = f"{abs(value):{comma}.{len(digits[2] or '')}f}".partition(".")
    sign = "-" if value < 0 else ""
    return f"{sign}{before}{whole.zfill(least_digits)}{point}{fraction}{after}"


def _time(time: datetime.timedelta, number_format: str) -> str:
    """Excel takes a typed `1:02` for hours and minutes, and shows it as it was typed."""
    minutes, seconds = divmod(round(time.total_seconds(), 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    if "s" not in number_format.lower() and not seconds:
        return f"{hours}:{minutes:02}"
    return f"{hours}:{minutes:02}:{seconds:06.3f}".removesuffix(".000")


def _date(date: datetime.date, number_format: str) -> str:
    if number_format == _LOCAL_DATE or "h" in number_format.lower():
        return date.isoformat()[:10]

    def part(match: re.Match[str]) -> str:
        if match[3]:
            return _DATE_PARTS.get(match[3].lower(), "").format(date)
        return match[1] or match[2] or ""

    return re.sub(r'(?i)"([^"]*)"|\\(.)|(y+|m+|d+)', part, number_format)
