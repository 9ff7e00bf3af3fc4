"""Workbooks. Each visible sheet is a list, as if it had been saved as text with tabs."""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from audionorm.core.records import Segment
from audionorm.core.split_names import split_named
from audionorm.core.spool import Spool
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import Lines, ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import has_header


def is_workbook(file: ListFile) -> bool:
    from audionorm.metadata.documents import document_kind

    return document_kind(file.fs, file.path) in ("xlsx", "ods")


def _read(file: ListFile) -> Listing:
    listings = {name: open_list(sheet) for name, sheet in _tables(file).items()}
    first = next(iter(listings.values()), Listing(rows=iter(())))
    return dataclasses.replace(first, rows=_rows(file.path, listings))


def workbook_text(file: ListFile) -> str:
    """The lines of the sheet that is most likely a list. Raises ConfigError."""
    first = next(iter(_tables(file).values()), None)
    return "\n".join(first.all_lines) if first else ""


def _tables(file: ListFile) -> dict[str, ListFile]:
    """The sheets that name audio, or else have a header. The others hold notes or totals."""
    sheets = _read_sheets(file)
    with_audio = {name: sheet for name, sheet in sheets.items() if _names_audio(sheet)}
    with_header = {name: sheet for name, sheet in sheets.items() if has_header(sheet.lines)}
    return with_audio or with_header or sheets


def _read_sheets(file: ListFile) -> dict[str, ListFile]:
    """The sheets that hold something, by name. A line's number is that of its row."""
    from audionorm.metadata.documents import open_package
    from audionorm.metadata.workbooks.ods import read_ods
    from audionorm.metadata.workbooks.xlsx import read_xlsx

    with open_package(
        file.fs, file.path, "Save it with no password, or its sheet as CSV UTF-8."
    ) as package:
        sheets = read_ods(package) if "content.xml" in package.names else read_xlsx(package)
    files = {}
    for name, lines in sheets.lines.items():
        files[name] = dataclasses.replace(file, path=f"{file.path} (sheet {name})", format="auto")
        files[name].all_lines = Spool(_with_blank_lines(lines))
    return files


def _with_blank_lines(lines: Lines) -> Iterator[str]:
    previous = 0
    for number, line in lines:
        yield from [""] * (number - previous - 1)
        yield line
        previous = number


def _names_audio(sheet: ListFile) -> bool:
    rows = (line.replace("|", "\t").split("\t") for _, line in sheet.lines)
    return any(_is_row(sheet, cells) for cells in rows)


def _is_row(sheet: ListFile, cells: Sequence[str]) -> bool:
    """A note may end in a file's name too, and stands alone on its line."""
    return len(list(filter(None, cells))) > 1 and any(map(sheet.names_audio, cells))


def _rows(path: str, listings: dict[str, Listing]) -> Rows:
    """A sheet that is called `test`, beside one called `train`, gives its rows that split."""
    has_splits = "train" in map(split_named, listings) and len(listings) > 1
    for name, listing in listings.items():
        split = split_named(name) if has_splits else None
        for row in listing.rows:
            if isinstance(row, Segment):
                yield replace(row, file=path, split=row.split or split)
            else:
                yield replace(row, path=path, message=f"Sheet {name}: {row.message}")


WORKBOOK = ListFormat(read=_read, recognizes=is_workbook)
