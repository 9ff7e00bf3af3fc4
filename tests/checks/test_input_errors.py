"""An error about the input stands until the next run, for `verify`, `audit` and `export`."""

from pathlib import Path

import pytest

import audionorm
from tests.kit import fill, found


@pytest.fixture
def two_lists(raw):
    """The lists contradict each other."""
    fill(raw, 2)
    (raw / "a.csv").write_text("path,text\nf000.wav,Some words.\nf001.wav,More words.\n")
    (raw / "b.csv").write_text("path,text\nf000.wav,Another text.\nf001.wav,And a last one.\n")


def codes(result):
    return {code for code, _ in found(result, severity="error")}


@pytest.mark.usefixtures("two_lists")
def test_it_stands_until_a_run_ends_it(out, run):
    assert codes(run()) == {"unused_metadata"}
    assert codes(audionorm.verify(out)) == {"unused_metadata"}
    assert codes(audionorm.audit(out)) == {"unused_metadata"}
    assert codes(audionorm.export(out, "nemo", "to")) == {"unused_metadata"}
    assert not Path("to").exists()
    run(exclude=["b.csv"])
    assert audionorm.verify(out).exit_code == 0
    assert audionorm.export(out, "nemo", "to").exit_code == 0


@pytest.mark.usefixtures("two_lists")
def test_one_that_is_ignored_stops_no_export(out, run):
    run(ignore=["unused_metadata"])
    assert audionorm.export(out, "nemo", "to").exit_code == 0


@pytest.mark.usefixtures("two_lists")
def test_one_about_texts_stops_no_export_of_the_audio_alone(out, run):
    run()
    assert audionorm.export(out, "mirror", "to").exit_code == 0


@pytest.mark.parametrize("max_failed", [0, 1])
def test_a_file_that_failed_stops_no_export(raw, out, run, max_failed):
    fill(raw, 2)
    (raw / "broken.wav").write_bytes(b"RIFF" + bytes(100))
    run(max_failed=max_failed)
    assert audionorm.export(out, "nemo", "to").totals["clips"] == 2


def test_a_rule_of_the_outputs_trainer_stops_no_export_for_another(raw, out, run):
    fill(raw, 2)
    assert codes(run(profile="samplernn", chunk={"seconds": 1})) == {"too_few_clips"}
    assert audionorm.export(out, "nemo", "to").totals["clips"] == 2


def test_an_archive_that_cannot_be_opened_is_an_error_however_small(raw, run):
    fill(raw, 1)
    (raw / "texts.7z").write_bytes(b"7z\xbc\xaf\x27\x1c\0\4" + bytes(40))
    assert found(run(max_failed=1), severity="error") == [("unreadable", "texts.7z")]
