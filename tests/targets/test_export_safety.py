"""An export cannot harm an output or another export, and gives a trainer only what is right."""

import csv
import os
import shutil
from pathlib import Path

import pytest

import audionorm
from tests.kit import fill, found, json_lines, lines, manifest


def transcribed(folder, count, seed=0):
    paths = fill(folder, count, 22050, 22050, seed=seed)
    for path in paths:
        path.with_suffix(".txt").write_text("Some words are said.")
    return paths


def flip_last_byte(path):
    """Change a file in place, and put its size and time back."""
    before = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(-1, os.SEEK_END)
        last = file.read(1)[0]
        file.seek(-1, os.SEEK_END)
        file.write(bytes([last ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_editing_an_export_leaves_the_output_as_it_was(raw, out, run):
    fill(raw, 1)
    run()
    audionorm.export(out, "mirror", "to")
    flip_last_byte("to/f000.wav")
    assert audionorm.verify(out).exit_code == 0


@pytest.mark.full
def test_a_hard_link_of_an_earlier_export_becomes_a_copy(raw, out, run):
    fill(raw, 1)
    run()
    audionorm.export(out, "mirror", "to")
    clip = out / manifest(out)[0]["path"]
    clip.unlink()
    os.link("to/f000.wav", clip)
    assert audionorm.export(out, "mirror", "to").exit_code == 0
    assert not clip.samefile("to/f000.wav")


@pytest.mark.parametrize("kind", ["mirror", "webdataset"])
def test_a_clip_that_was_changed_is_not_passed_on(raw, out, run, kind):
    fill(raw, 2)
    run()
    clip = out / manifest(out)[1]["path"]
    flip_last_byte(clip)
    assert found(audionorm.export(out, kind, "to")) == [("checksum", clip.name)]
    assert not Path("to").exists()


@pytest.mark.parametrize("kind", ["mirror", "webdataset"])
def test_an_output_that_is_made_again_from_other_audio_leaves_the_export(raw, out, run, kind):
    fill(raw, 2)
    run()
    audionorm.export(out, kind, "to")
    before = contents("to")
    shutil.rmtree(out)
    fill(raw, 2, seed=10)
    run()
    with pytest.raises(audionorm.ConfigError, match="another output"):
        audionorm.export(out, kind, "to")
    assert contents("to") == before


def test_a_copy_of_an_output_that_has_changed_leaves_the_export(raw, out, run):
    fill(raw, 2)
    run()
    audionorm.export(out, "nemo", "to")
    shutil.copytree(out, "copy")
    run(output="copy", sample_rate=8000)
    with pytest.raises(audionorm.ConfigError, match="another output"):
        audionorm.export("copy", "nemo", "to")


def test_an_output_that_is_made_again_with_more_audio_replaces_the_export(raw, out, run):
    fill(raw, 2)
    run()
    audionorm.export(out, "nemo", "to")
    shutil.rmtree(out)
    fill(raw, 3)
    run()
    assert audionorm.export(out, "nemo", "to").totals["clips"] == 3


@pytest.mark.full
def test_an_output_that_has_moved_and_changed_replaces_its_export(raw, out, run):
    fill(raw, 2)
    run()
    audionorm.export(out, "nemo", "to")
    out.rename("moved")
    run(output="moved", sample_rate=8000)
    audionorm.export("moved", "nemo", "to")
    assert sorted(os.listdir("to/audio")) == sorted(os.listdir("moved/clips"))


@pytest.mark.parametrize(
    ("kind", "name"),
    [("nemo", "train.jsonl"), ("kaldi", "wav.scp"), ("huggingface", "train/metadata.jsonl")],
)
def test_a_format_for_text_lists_only_clips_that_have_one(raw, out, run, kind, name):
    transcribed(raw, 3)[0].with_suffix(".txt").unlink()
    run()
    result = audionorm.export(out, kind, "to")
    assert result.totals["left_out"] == {"no_text": 1}
    assert ["f000" in line for line in lines(f"to/{name}")] == [False, False]


def test_a_set_without_any_text_is_exported_with_no_place_for_one(raw, out, run):
    fill(raw, 2)
    run()
    audionorm.export(out, "nemo", "to")
    assert ["text" in row for row in json_lines("to/train.jsonl")] == [False, False]


@pytest.mark.parametrize(("profile", "kind"), [("vits", "lhotse"), ("generic", "nemo")])
def test_a_clip_in_doubt_is_left_out(raw, out, run, profile, kind):
    transcribed(raw, 4)[0].with_suffix(".txt").write_text("Some <unk> words are said.")
    run(profile=profile)
    assert audionorm.export(out, kind, "to").totals["left_out"] == {"markup": 1}
    assert not list(Path("to").rglob("f000*"))


def test_kaldi_gets_no_word_that_it_keeps_for_itself(raw, out, run):
    transcribed(raw, 2)[0].with_suffix(".txt").write_text("Track #0 is playing.")
    run()
    assert audionorm.export(out, "kaldi", "to").totals["left_out"] == {"symbols": 1}


def test_nemo_is_not_told_the_rate_of_the_input(raw, out, run):
    fill(raw, 1, 8000, 8000)
    (raw / "metadata.csv").write_text("file_name,text,sampling_rate\nf000.wav,Some words.,8000\n")
    run()
    audionorm.export(out, "nemo", "to")
    assert "sampling_rate" not in json_lines("to/train.jsonl")[0]


def test_speakers_are_not_merged_until_the_output_has_none(raw, out, run):
    transcribed(raw / "ann", 1)
    transcribed(raw / "bob", 1, seed=5)
    run(speaker={"by": "folder"})
    assert found(audionorm.export(out, "ljspeech", "to")) == [("speaker_id", "out")]
    assert not Path("to").exists()
    run(speaker={"by": "none"})
    assert audionorm.export(out, "ljspeech", "to").totals["clips"] == 2


@pytest.mark.parametrize("kind", ["nemo", "hifigan"])
def test_a_format_with_one_role_refuses_pairs(out, kind):
    fill("noisy", 2)
    fill("clean", 2, seed=5)
    audionorm.normalize(profile="paired", pairs={"noisy": "noisy", "clean": "clean"}, output=out)
    assert found(audionorm.export(out, kind, "to"), severity="error") == [("pair_mismatch", "out")]
    assert not Path("to").exists()


def test_piper_is_given_the_training_clips_by_their_ids(raw, out, run):
    transcribed(raw, 12)
    run(split={"val": 1, "test": 1})
    command = audionorm.export(out, "piper", "to").next_steps[-1].split()
    options = dict(zip(command[4::2], command[5::2], strict=True))
    listed = [name for name, _ in csv.reader(lines(options["--data.csv_path"]), delimiter="|")]
    assert options["--data.csv_path"] == os.path.abspath("to/metadata.csv")
    assert listed == [row["id"] for row in manifest(out) if row["split"] == "train"]
    assert all(Path(options["--data.audio_dir"], f"{name}.wav").is_file() for name in listed)


@pytest.mark.full
def test_a_clip_that_an_export_drew_for_validation_stays_there(raw, out, run):
    drawn = set()
    for count in (4, 8, 16):
        transcribed(raw, count)
        run(sample_rate=22050)
        audionorm.export(out, "vits", "to")
        drawn |= set(lines("to/val.txt"))
    assert drawn
    assert drawn.isdisjoint(lines("to/train.txt"))
