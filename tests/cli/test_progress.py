"""The display of progress."""

from audionorm.cli import progress
from audionorm.core.progress import Meter


def test_progress_names_its_stage_and_never_goes_back(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0)
    display = progress.Display()
    for stage in ("Finding speech", "Recognizing speech", "Recognizing speech"):
        meter = Meter(4, display, stage, 0.5)
        meter(10, 1)
        meter(30, 3)
    lines = capsys.readouterr().err.splitlines()
    assert [int(line.partition("%")[0]) for line in lines] == [12, 50, 56, 75, 78, 88]
    assert lines[2].startswith(" 56%  Recognizing speech: 10 s of about 40 s")
