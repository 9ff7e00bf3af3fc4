"""A workbook is read as its user sees it, and one that is built to be vast is refused."""

import datetime
import zipfile

import openpyxl
import pytest

from audionorm.core.errors import ConfigError
from audionorm.metadata.documents import MAX_UNPACKED_BYTES
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.workbooks.xlsx import shown
from tests.kit import fill, manifest

HEADER = ["file", "text"]


def write_xlsx(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def ods_content(rows, start=""):
    table = f'<table:table table:name="One">{rows}</table:table>'
    return f"{start}<office:document-content>{table}</office:document-content>"


def write_ods(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("content.xml", content)
    return path


def ods_cell(text, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def ods_row(*cells, repeated=1):
    start = f'<table:table-row table:number-rows-repeated="{repeated}">'
    return f"{start}{''.join(cells)}</table:table-row>"


ODS_ROWS = (
    ods_row(*map(ods_cell, ["id", "start", "end", "text"]))
    + ods_row(ods_cell("", 'table:number-columns-repeated="16384"'), repeated=3)
    + ods_row(
        ods_cell("007", 'office:value="7"'),
        ods_cell("0,3", 'office:value="0.25"'),
        ods_cell("00:01,5"),
        "<table:table-cell><office:annotation><text:p>Check.</text:p></office:annotation>"
        "<text:p>We<text:s/><text:span>go</text:span>,</text:p><text:p>now.</text:p>"
        "</table:table-cell>",
    )
    + ods_row(ods_cell(""), repeated=1048570)
)


def rows_of(path):
    return list(open_list(ListFile(path=str(path))).rows)


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (7.0, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (1.2345, "0.0", "1.2345"),
        (7, "0000", "0007"),
        (7, '"take_"00', "take_07"),
        (0.5, "0%", "50%"),
        (1250, '"$"#,##0.00_);[Red]("$"#,##0.00)', "$1,250.00"),
        (5, "#,##0\\ [$€-407]", "5 €"),
        (True, "General", "TRUE"),
        (datetime.time(1, 2), "h:mm", "1:02"),
        (datetime.time(0, 1, 2, 550000), "mm:ss.0", "0:01:02.550"),
        (datetime.timedelta(hours=25), "[h]:mm:ss", "25:00:00"),
        (datetime.datetime(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (datetime.datetime(2024, 3, 4), "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 4, 2024"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, number_format, text):
    assert shown(value, number_format) == text


def test_the_visible_sheets_that_name_audio_are_read(raw, out, run, tmp_path):
    fill(raw, 3)
    book = write_xlsx(
        tmp_path / "script.xlsx",
        notes=[["Recorded in May"], ["takes", 3]],
        train=[["The script"], [], HEADER, ["f000.wav", '"Go," she\nsaid.'], ["f001.wav", 1984]],
        test=[HEADER[::-1], ["Or | stay.", "f002.wav"]],
        hidden=[HEADER, ["f000.wav", "An old text."]],
    )
    run(text={"file": book})
    assert [(row["text"], row["split"]) for row in manifest(out)] == [
        ('"Go," she said.', "train"),
        ("1984", "train"),
        ("Or | stay.", "test"),
    ]


def test_a_bad_row_is_named_by_its_sheet_and_its_number(tmp_path):
    header = ["file", "start", "end"]
    book = write_xlsx(
        tmp_path / "a", May=[header, ["a.wav", 0, 1]], June=[header, [], ["b.wav", 2, 1]]
    )
    finding = rows_of(book)[1]
    assert finding.message.startswith("Sheet June:")
    assert finding.line == 3


def test_a_strict_workbook_is_read(tmp_path):
    usual = b"schemas.openxmlformats.org/spreadsheetml/2006/"
    book = write_xlsx(tmp_path / "a", One=[HEADER, ["a.wav", "We go."]])
    with zipfile.ZipFile(book) as parts, zipfile.ZipFile(tmp_path / "b", "w") as strict:
        for name in parts.namelist():
            data = parts.read(name).replace(usual, b"purl.oclc.org/ooxml/spreadsheetml/")
            strict.writestr(name, data)
    assert [row.text for row in rows_of(tmp_path / "b")] == ["We go."]


def test_an_ods_gives_its_shown_texts_and_its_exact_times(tmp_path):
    (row,) = rows_of(write_ods(tmp_path / "a", ods_content(ODS_ROWS)))
    assert (row.audio, row.start, row.end, row.text) == ("007", 0.25, 1.5, "We go, now.")
    assert row.line == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ods_content(ods_row(ods_cell("&a;")), '<!DOCTYPE a [<!ENTITY a "b">]>'), "entities"),
        (
            ods_content(ods_row(ods_cell("a", 'table:number-columns-repeated="999999999"'))),
            "columns",
        ),
        (ods_content(ods_row(ods_cell("a" * 90000), repeated=10**9)), "too much text"),
        (ods_content("<a>" * 1000), "deep"),
        (ods_content(ODS_ROWS)[:-9], "damaged"),
    ],
    ids=["entities", "columns", "rows", "depth", "damage"],
)
def test_a_vast_or_damaged_workbook_is_refused(content, cause, tmp_path):
    with pytest.raises(ConfigError, match=cause):
        rows_of(write_ods(tmp_path / "a", content))


def test_a_zip_bomb_is_refused_by_the_size_that_it_gives(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as package:
        package.writestr("xl/workbook.xml", "<a/>")
        package.getinfo("xl/workbook.xml").file_size = MAX_UNPACKED_BYTES + 1
    with pytest.raises(ConfigError, match="unpacks to over"):
        rows_of(tmp_path / "a")


def test_an_old_workbook_gets_its_remedy(tmp_path):
    (tmp_path / "a.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500))
    with pytest.raises(ConfigError, match=r"Save it as \.xlsx"):
        rows_of(tmp_path / "a.xls")
