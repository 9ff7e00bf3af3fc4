"""A new format is one file and one line in a table. These tests add two to a copy of the package."""

import os
import shutil
from pathlib import Path

import pytest

import audionorm
from tests.kit import cli_json, fill, manifest

ARROWS = '''
"""Rows such as `a1 => Some words.`"""

from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing
from audionorm.metadata.lists.rows import make_row


def _read(file: ListFile) -> Listing:
    def rows():
        for number, line in file.lines:
            name, _, text = line.partition(" => ")
            yield make_row(file.path, number, {"path": name, "text": text})

    return Listing(rows=rows())


ARROWS = ListFormat(read=_read, recognizes=lambda file: " => " in "".join(file.head))
'''

TICKS = '''
"""Rows such as `10;25;Some words.`, with times in tenths of a second."""

from decimal import Decimal

from audionorm.core.records import Segment
from audionorm.metadata.timed.timed_file import TimedFile, TimedFormat


def _read(file: TimedFile):
    for number, line in file.lines():
        start, end, text = line.split(";")
        yield Segment(
            start=Decimal(start) / 10, end=Decimal(end) / 10, text=text, file=file.path, line=number
        )


TICKS = TimedFormat(read=_read, recognizes=lambda text: text.split(";")[0].isdecimal())
'''


def add_format(package, name, source, table, row):
    """Write the module `name` into a package, and put a row for it at the top of a table."""
    (package / f"{name}.py").write_text(source)
    formats = package / "formats.py"
    lines = formats.read_text("utf-8").splitlines()
    start = next(index for index, line in enumerate(lines) if line.startswith(f"{table}:"))
    lines.insert(start + 1, f"    {row},")
    formats.write_text("\n".join(lines), "utf-8")


@pytest.fixture(scope="module")
def extended_environment(tmp_path_factory):
    """The environment of a command that has the two formats."""
    folder = tmp_path_factory.mktemp("extended")
    metadata = shutil.copytree(Path(audionorm.__file__).parent, folder / "audionorm") / "metadata"
    add_format(metadata / "lists", "arrows", ARROWS, "LIST_FORMATS", '"arrows": "arrows:ARROWS"')
    add_format(
        metadata / "timed", "ticks", TICKS, "TIMED_FORMATS", '".ticks": Extension("ticks:TICKS")'
    )
    return os.environ | {"PYTHONPATH": str(folder), "AUDIONORM_DEVICE": "cpu"}


@pytest.fixture
def normalize(raw, out, extended_environment):
    def run_command(*options):
        arguments = ["-i", raw, "-o", out, "--set", "sample_rate=16000", *options]
        answer = cli_json("normalize", *arguments, env=extended_environment)
        assert answer["findings"] == []
        return manifest(out)

    return run_command


def test_a_new_list_format_is_found_by_what_it_holds(raw, normalize):
    fill(raw, 2)
    (raw / "lines.arrows").write_text("f000 => We go.\nf001 => Or stay.\n")
    assert [row["text"] for row in normalize()] == ["We go.", "Or stay."]


def test_a_new_list_format_can_be_named_in_the_settings(raw, normalize):
    fill(raw, 1)
    Path("lines.dat").write_text("f000 => We go.\n")
    rows = normalize("--set", "text.file=lines.dat", "--set", "text.format=arrows")
    assert [row["text"] for row in rows] == ["We go."]


def test_a_new_timed_format_cuts_the_recording_beside_it(raw, normalize):
    fill(raw, 1, frames=64000)
    (raw / "f000.ticks").write_text("5;15;We go.\n20;35;Or stay.\n")
    clips = [(row["text"], row["num_samples"]) for row in normalize()]
    assert clips == [("We go.", 16000), ("Or stay.", 24000)]
