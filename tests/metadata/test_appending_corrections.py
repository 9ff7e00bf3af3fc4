"""Rows are added to corrections.jsonl at its end, in whatever form the user has saved it."""

import errno

import pytest

from audionorm.core import files
from audionorm.metadata import (
    append_corrections,
    correction,
    read_corrections,
    remove_last_corrections,
)

FIRST = '{"clip": "a", "text": "für"}'
PLAIN = '{"clip": "p", "text": "plain"}\n'
ROWS = [correction("b", {"text": "größer"}, "")]


def texts(path, encoding="cp1252"):
    return [row.extra["text"] for row in read_corrections(str(path), encoding)]


@pytest.mark.parametrize("end", ["", "\r\n", "\n" + PLAIN * 3000], ids=["none", "crlf", "far"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_row_is_added_in_the_files_encoding(tmp_path, encoding, end):
    path = tmp_path / "corrections.jsonl"
    path.write_bytes((FIRST + end).encode(encoding))
    append_corrections(str(path), ROWS, str(tmp_path))
    first, *_, last = texts(path)
    assert (first, last) == ("für", "größer")
    assert remove_last_corrections(str(path), ROWS)
    assert not remove_last_corrections(str(path), ROWS)
    assert "größer" not in texts(path)


def test_a_row_is_added_without_writing_the_others_again(tmp_path):
    path = tmp_path / "corrections.jsonl"
    path.write_text(PLAIN)
    with path.open("rb") as opened_before:
        append_corrections(str(path), ROWS, str(tmp_path))
        assert opened_before.read().decode().endswith('"größer"}\n')


def test_a_failed_write_leaves_no_part_of_a_row(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "corrections.jsonl"
    path.write_text(PLAIN)
    monkeypatch.setattr(files, "sync", fail)
    with pytest.raises(OSError, match="No space"):
        append_corrections(str(path), ROWS, str(tmp_path))
    assert path.read_text() == PLAIN
