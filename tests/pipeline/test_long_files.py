"""Workers share a long file, and give the clips that one would."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audionorm.pipeline import decoding, long_files
from tests import kit
from tests.kit import clips, found, noise, write


@pytest.mark.parametrize("suffix", ["wav", kit.full("flac")])
def test_workers_that_share_a_long_file_give_the_bytes_of_one(raw, out, run, tmp_path, suffix):
    write(raw / f"long.{suffix}", noise(6_000_011, channels=2), 44100)
    kit.fill(raw, 5, 100_000, 48000)
    for workers in (1, 2, 3):
        run(output=tmp_path / f"w{workers}", workers=workers, chunk={"seconds": 2, "tail": "keep"})
    assert kit.snapshot(tmp_path / "w2") == kit.snapshot(tmp_path / "w1")
    assert kit.snapshot(tmp_path / "w3") == kit.snapshot(tmp_path / "w1")
    assert not (tmp_path / "w2/.audionorm/staging").exists()


@pytest.mark.parametrize("workers", [kit.full(1), 2])
def test_a_long_flac_is_exact_in_24_bits_and_fails_when_a_frame_is_missing(raw, out, run, workers):
    path = write(raw / "long.flac", noise(6_500_000), subtype="PCM_24")
    run(workers=workers)
    assert np.array_equal(clips(out)[0], np.rint(soundfile.read(path)[0] * 32768))
    data = path.read_bytes()
    first, second = (data.index(b"\xff\xf8\xc5\x0c" + bytes([number])) for number in (100, 101))
    path.write_bytes(data[:first] + data[second:])
    assert "damaged" in dict(found(run(workers=workers)))


def test_a_shared_file_whose_channels_cancel_is_done_again(raw, out, run):
    write(raw / "long.wav", np.outer(noise(4_500_000), (1, -1)))
    run(workers=2)
    assert kit.rms(clips(out)[0] / 32768) == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(("frames", "rate"), [(6_000_011, 44100), kit.full(10 * 2**19, 16000)])
def test_many_small_ranges_give_the_bytes_of_one(raw, run, tmp_path, monkeypatch, frames, rate):
    write(raw / "long.flac", noise(frames, channels=2), rate)
    run(output=tmp_path / "whole", workers=1, chunk={"seconds": 2})
    monkeypatch.setattr(long_files, "RANGE_BYTES", 2**19)
    monkeypatch.setattr("audionorm.audio.long_file._MIN_TAPERED_BYTES", 0)
    monkeypatch.setattr(decoding, "process_source", len)  # It fails, if the file is left to it.
    run(output=tmp_path / "shared", workers=2, chunk={"seconds": 2})
    assert kit.snapshot(tmp_path / "whole") == kit.snapshot(tmp_path / "shared")


@pytest.fixture
def small_ranges(monkeypatch):
    monkeypatch.setattr(long_files, "RANGE_BYTES", 2**15)
    monkeypatch.setattr("audionorm.workers.make.RANGE_BYTES", 2**15)


def test_workers_share_a_file_whose_cuts_are_mended(raw, run, monkeypatch, small_ranges):
    write(raw / "long.flac", noise(1_700_000), 44100)
    for output, workers in (("whole", 1), ("shared", 2)):
        run(output=output, workers=workers, chunk={"mode": "silence", "max_seconds": 5})
        cuts = [{"start": 0.5, "end": 1.5}, {"start": 2, "end": 2.8}]
        mended = {"clip": kit.manifest(output)[0]["id"], "cuts": cuts}
        Path(output, "corrections.jsonl").write_text(json.dumps(mended))
        run(output=output, workers=workers, chunk={"mode": "silence", "max_seconds": 5})
        monkeypatch.setattr(decoding, "process_source", len)  # It fails, if the file is left to it.
    assert [row["duration"] for row in kit.manifest("shared")[:2]] == pytest.approx([1, 0.8])
    assert kit.snapshot("whole") == kit.snapshot("shared")


def book(path):
    phrases = noise(1_700_000) * np.repeat(np.arange(85) % 4 > 0, 20_000)
    kit.ffmpeg("-i", write("book.wav", phrases, 44100), path)
    return path


@kit.needs_ffmpeg
@pytest.mark.parametrize(
    "name", ["book.mp3", kit.full("joined.mp3"), kit.full("book.m4b"), kit.full("book.opus")]
)
def test_workers_that_share_a_lossy_file_give_the_bytes_of_one(
    raw, run, monkeypatch, small_ranges, name
):
    path = book(raw / name)
    if name == "joined.mp3":
        path.write_bytes(path.read_bytes() * 2)
    else:
        monkeypatch.setattr(long_files, "_MIN_LOAD_IF_WHOLE", 99)  # Only ranges are left.
    chunk = {"mode": "silence", "max_seconds": 3}
    run(output="whole", workers=1, chunk=chunk)
    monkeypatch.setattr(decoding, "process_source", len)  # It fails, if the file is left to it.
    assert run(output="shared", workers=2, chunk=chunk).totals["clips"] > 10
    assert kit.snapshot("whole") == kit.snapshot("shared")


@kit.needs_ffmpeg
@pytest.mark.full
@pytest.mark.parametrize("share", [0.25, 0.75])
def test_a_hole_in_any_range_of_an_mp3_is_found(raw, run, small_ranges, share):
    path = book(raw / "book.mp3")
    data = path.read_bytes()
    start = int(share * len(data))
    path.write_bytes(data[:start] + bytes(4096) + data[start + 4096 :])
    assert "damaged" in dict(found(run(workers=2)))
