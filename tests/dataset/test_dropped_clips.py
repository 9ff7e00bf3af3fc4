"""A run lists the clips that it leaves out, and a correction takes back those that it safely can."""

import json
import shutil

import pytest

from audionorm.store import Output, dropped_clips
from tests.imitations import append
from tests.kit import full, manifest, noise, read_wave, write


def dropped(out):
    return list(dropped_clips(Output(out)))


@pytest.fixture
def takes(raw):
    for seconds, name in enumerate(["ann/a", "bob/b"], 1):
        write(raw / f"{name}.wav", noise(16000 * seconds, seconds))
        (raw / f"{name}.txt").write_text(f"Take {seconds} of it.")


@pytest.mark.parametrize(
    ("settings", "can_accept"),
    [
        ({"filters": {"where": ["duration < 1.5"]}}, True),
        ({"filters": {"where": ["speaker == ann"]}}, False),
        full({"speaker": {"by": "folder", "max_seconds": 1.5}}, False),
    ],
)
def test_a_filter_on_a_measure_can_be_overruled(takes, out, run, settings, can_accept):
    run(speaker={"by": "folder"})
    clip = manifest(out)[1]["id"]
    settings = {"speaker": {"by": "folder"}} | settings
    append(out / "corrections.jsonl", json.dumps({"clip": clip, "language": "en"}))
    run(**settings)
    (row,) = dropped(out)
    assert (row.reason, row.can_accept) == ("filtered", can_accept)
    assert (row.clip.id, row.clip.text, row.clip.speaker) == (clip, "Take 2 of it.", "bob")
    assert len(read_wave(out / row.clip.path)[0]) == 32000

    append(out / "corrections.jsonl", json.dumps({"clip": clip, "drop": False}))
    run(**settings)
    assert (len(manifest(out)), len(dropped(out))) == ((2, 0) if can_accept else (1, 1))
    append(out / "corrections.jsonl", json.dumps({"clip": clip, "drop": None}))
    run(**settings)
    assert len(manifest(out)) == 1


def test_drops_and_duplicates_are_listed_and_replaced_clips_are_not(takes, raw, out, run):
    run()
    first, second = (row["id"] for row in manifest(out))
    shutil.copy(raw / "bob/b.wav", raw / "bob/c.wav")
    append(out / "corrections.jsonl", json.dumps({"clip": first, "drop": True}))
    cuts = [{"start": 0.1, "end": 2}]
    append(out / "corrections.jsonl", json.dumps({"clip": second, "cuts": cuts}))
    run(duplicates="drop")
    assert [(row.clip.source, row.reason, row.can_accept) for row in dropped(out)] == [
        ("ann/a.wav", "drop_list", True),
        ("bob/c.wav", "duplicate", False),
    ]


def test_a_renamed_speaker_keeps_its_id(takes, out, run):
    run(speaker={"by": "folder"})
    run(speaker={"by": "folder", "aliases": {"ann": "zoe"}})
    assert json.loads((out / "filelists/speakers.json").read_text()) == {"zoe": 0, "bob": 1}
