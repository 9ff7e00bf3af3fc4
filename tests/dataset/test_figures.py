"""The terminal, the report and the findings give the same figures, and say what has changed."""

import json
import re
import tarfile
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

import audionorm
from audionorm.cli.summary import summary
from audionorm.pipeline.results import changes_since_last_run
from audionorm.store import Output, StagedFile, encode_rows
from tests.kit import ffmpeg, fill, found, needs_ffmpeg, noise, write


def terminal(result):
    return "\n".join(line if isinstance(line, str) else line[1] for line in summary(result))


def report_data(out):
    page = (out / "report.html").read_text("utf-8")
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])


def test_one_share_is_given_everywhere(raw, out, run):
    fill(raw, 5, 16000)
    fill(raw, 8, 8000, name="short{}.wav", seed=10)
    write(raw / "unwanted.wav", noise(48000, 30))
    result = run(chunk={"min_seconds": 0.9}, filters={"where": ["duration < 2"]})
    (finding,) = result.findings
    # 5 s of 12 s is 41.7%.
    assert finding.message.startswith(
        "41% of the input was kept. The largest loss is 4 s, which went"
    )
    assert "Kept       5 s (41%)" in terminal(result)
    assert report_data(out)["hours"][0] == ["kept", 5, 41]


def test_what_the_user_filtered_out_is_no_low_yield(raw, run):
    fill(raw, 1, 8000)
    fill(raw, 3, 32000, name="long{}.wav", seed=10)
    assert run(filters={"where": ["duration < 1"]}).findings == ()


def test_a_held_out_speakers_trimmed_ends_are_no_low_yield(raw, run):
    fill(raw / "ann", 2)
    write(raw / "bob" / "a.wav", np.pad(noise(16000, 9), 8000))
    result = run(speaker={"by": "folder"}, trim=True, holdout=[raw / "bob"])
    assert found(result, "low_yield") == []


@needs_ffmpeg
def test_a_video_without_sound_is_no_lost_audio(raw, run):
    fill(raw, 1, 1600)
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64:d=1", raw / "mute.mp4")
    result = run()
    assert result.exit_code == 0
    assert found(result) == [("unreadable", "mute.mp4")]
    assert "(100%)" in terminal(result)


def test_a_damaged_archive_counts_as_the_recordings_in_it(raw, run, tmp_path):
    for shard in range(2):
        with tarfile.open(raw / f"{shard}.tar.gz", "w:gz") as archive:
            for path in fill(tmp_path / str(shard), 30, 1600, seed=100 * shard):
                archive.add(path, path.name)
    data = bytearray((raw / "1.tar.gz").read_bytes())
    data[len(data) // 2] ^= 255
    (raw / "1.tar.gz").write_bytes(data)
    result = run()
    assert result.exit_code == 3
    assert result.totals["lost_recordings"] == pytest.approx(30, rel=0.5)


def test_audio_at_a_lower_rate_is_one_warning(raw, run):
    fill(raw, 3)
    assert found(run(sample_rate=44100)) == [("low_bandwidth", "out")]


def changes(out, before, after, corrected=()):
    """`corrected` are the keys of the corrections that hold for each clip."""
    (out / "manifest.jsonl").write_bytes(b"torn\n" + b"".join(encode_rows(before)))
    (out / "staged").write_bytes(b"".join(encode_rows(after)))
    dataset = SimpleNamespace(
        clips={row.id: [SimpleNamespace(corrected=corrected)] for row in after}
    )
    return changes_since_last_run(Output(out), dataset, StagedFile(out / "staged", ""))


def test_changes_are_counted_by_id(raw, out, run):
    fill(raw, 6, 1600)
    run()
    rows = list(audionorm.read_manifest(out))
    after = [rows[0], replace(rows[2], text="New."), replace(rows[3], split="val"), rows[4]]
    assert changes(out, rows[1:], after) == {"added": 1, "removed": 2, "corrected": 1, "moved": 1}


def test_a_new_text_from_a_model_is_no_correction(raw, out, run):
    fill(raw, 1, 1600)
    run()
    (row,) = audionorm.read_manifest(out)
    heard = replace(row, text="Won.", text_source="recognized")

    def counted(old, new, corrected=()):
        return [name for name, clips in changes(out, [old], [new], corrected).items() if clips]

    assert counted(heard, replace(heard, text="One.", doubts=("text_rate",))) == ["transcribed"]
    assert counted(row, heard) == ["transcribed"]
    assert counted(heard, replace(heard, text="One.", text_source="corrected")) == ["corrected"]
    assert counted(replace(heard, doubts=("text_rate",)), heard, ("drop",)) == ["corrected"]
    assert counted(heard, replace(heard, speaker="ann")) == ["corrected"]


def test_the_summary_says_what_has_changed(raw, run):
    fill(raw, 2, 1600)
    first = run()
    assert first.details["changes"] == {"added": 2, "removed": 0, "corrected": 0, "moved": 0}
    assert "Changes" not in terminal(first)
    assert "Changes    none since the last run" in terminal(run())
    write(raw / "new.wav", noise(1600, 9))
    (raw / "f000.txt").write_text("Hi.")
    assert "Changes    1 added, 1 corrected since the last run" in terminal(run())
