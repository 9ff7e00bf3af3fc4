"""Without `prune`, no sequence of runs costs a clip that cannot be made again, or a typed text."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import audionorm
from audionorm import ConfigError
from tests import kit
from tests.kit import fill, found, full, manifest, noise, snapshot, sources, stored_clips, write


def _unreadable(path):
    path.write_bytes(b"")
    return {}


def _gone(path):
    path.unlink()
    return {}


def _gone_but_listed(path):
    shutil.rmtree(path.parent)
    Path("inputs.txt").write_text("ann/a.wav\nbob/b.wav\n")
    return {"input_list": "inputs.txt"}


def _hidden(path):
    (path.parent / ".audionorm").mkdir()
    return {}


def _renamed_without_extension(path):
    path.rename(path.with_suffix(""))
    return {}


def _without_its_text(path):
    path.with_suffix(".txt").unlink()
    path.write_bytes(b"")
    return {}


LOSSES = [
    _unreadable,
    _gone,
    _gone_but_listed,
    _hidden,
    _renamed_without_extension,
    _without_its_text,
    lambda _: {"exclude": "bob"},
]


def _garble_a_record(out):
    journal = next((out / ".audionorm/journal").iterdir())
    journal.write_bytes(journal.read_bytes().replace(b'"bob/b.wav"', b'"bob/c.wav"'))


HARMS = {
    "none": lambda _: None,
    "a garbled record": _garble_a_record,
    "no private folder": lambda out: shutil.rmtree(out / ".audionorm"),
    "half a description": lambda out: os.truncate(out / "dataset.json", 50),
    "no manifest": lambda out: (out / "manifest.jsonl").unlink(),
}


@pytest.mark.parametrize(
    "harm", [name if name in ("none", "no private folder") else full(name) for name in HARMS]
)
@pytest.mark.parametrize("lose", LOSSES)
def test_an_unavailable_source_keeps_its_clips_until_prune(raw, out, run, lose, harm):
    for seed, name in enumerate(["ann/a", "bob/b"]):
        write(raw / f"{name}.wav", noise(16000, seed)).with_suffix(".txt").write_text("hello")
    settings = {"text": {"required": True}, "workers": 1}
    run(**settings)
    clip = manifest(out)[1]["sha256"]
    HARMS[harm](out)
    settings |= lose(raw / "bob/b.wav")
    with suppress(ConfigError):  # It refuses to go on when the source has gone.
        run(**settings)
    assert clip in stored_clips(out)
    run(**settings, prune=True)
    if lose is not _renamed_without_extension:  # That file is found by its content.
        assert clip not in stored_clips(out)
    assert audionorm.verify(out).exit_code == 0


def test_one_missing_clip_does_not_cost_the_others(raw, out, run):
    fill(raw, 2, 64000)
    run(chunk={"seconds": 1})
    first, *others = [row for row in manifest(out) if row["source"] == "f000.wav"]
    (out / first["path"]).unlink()
    (raw / "f000.wav").write_bytes(b"")
    result = run(chunk={"seconds": 1})
    assert {row["sha256"] for row in others} <= stored_clips(out)
    assert "f000.wav" in " ".join(result.notes)


def test_a_run_without_clips_keeps_a_dataset_whose_description_is_damaged(raw, out, run):
    fill(raw, 2)
    run()
    before = snapshot(out)
    os.truncate(out / "dataset.json", 50)
    assert run(chunk={"seconds": 30}).exit_code == 1
    assert snapshot(out) == before


def test_no_changed_byte_of_our_state_gives_a_wrong_dataset(raw, out, run):
    fill(raw, 2, 4000)
    run(workers=1)
    clean, random = snapshot(out), np.random.default_rng(0)
    for name in [
        "dataset.json",
        "manifest.jsonl",
        ".audionorm/history.json",
        ".audionorm/journal/*",
    ]:
        for _ in range(8):
            path = next(out.glob(name))
            data = bytearray(path.read_bytes())
            data[random.integers(len(data))] ^= 1 << random.integers(7)
            path.write_bytes(data)
            assert audionorm.verify(out).exit_code in (0, 1)
            assert run(workers=1).exit_code == 0
            assert snapshot(out) == clean


def test_a_copy_without_the_hidden_folder_is_still_an_output(raw, out, run):
    for path in fill(raw, 4, 22050, 22050):
        path.with_suffix(".txt").write_text("hello there")
    run(profile="vits")
    shutil.copytree(out, "copy", ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree(out)
    assert ("missing", "filelists") in found(audionorm.verify("copy"), severity="error")
    assert run(profile="vits", output="copy").findings == ()
    assert audionorm.audit("copy/filelists/train.txt", "copy/filelists/val.txt").exit_code == 0


@kit.needs_linux
def test_clips_may_lie_on_another_disk(raw, out, run):
    fill(raw, 1)
    run()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        shutil.move(out / "clips", other)
        (out / "clips").symlink_to(f"{other}/clips")
        fill(raw, 2)
        assert run().totals["clips"] == len(os.listdir(f"{other}/clips")) == 2
        assert audionorm.verify(out).findings == ()


def test_another_folder_with_the_same_names_sizes_and_times_is_read(out, run):
    for seed, folder in enumerate(["noisy", "clean"]):
        for path in fill(folder, 3, seed=10 * seed):
            os.utime(path, (1.6e9, 1.6e9))
    run(input="noisy")
    first = stored_clips(out)
    run(input="clean")
    run(input="clean", output="fresh")
    assert manifest(out) == manifest("fresh")
    assert first < stored_clips(out)


def _type_texts(out, text="typed words"):
    form = out / "filelists/untranscribed.txt"
    form.write_text(form.read_text().replace("|\n", f"|{text}\n"))


def _transcribed(folder, out, run):
    fill(folder, 3, 22050, 22050)
    run(profile="vits", input=folder)
    _type_texts(out)
    run(profile="vits", input=folder)


def test_another_folder_does_not_get_the_texts_that_were_typed_for_the_first(out, run):
    _transcribed("ann", out, run)
    fill("bob", 3, 22050, 22050, seed=10)
    run(profile="vits", input="bob", prune=True)
    assert [row["text"] for row in manifest(out)] == [None] * 3
    assert manifest(out)[0]["source"] == "bob/f000.wav"


def test_a_replaced_take_keeps_its_clip_and_its_text_apart_from_the_new_one(raw, out, run):
    def texts(**settings):
        run(profile="vits", **settings)
        return [row["text"] for row in manifest(out)]

    take, touched, _ = fill(raw, 3, 22050, 22050)
    run(profile="vits")
    _type_texts(out, "first")
    assert texts() == ["first"] * 3
    before = stored_clips(out)
    os.rename(take, "old.wav")
    os.utime(touched, (1e9, 1e9))
    write(take, noise(22050, 77), 22050)
    assert texts() == [None, "first", "first"]
    assert before < stored_clips(out)
    _type_texts(out, "second")
    assert texts() == ["second", "first", "first"]
    os.replace("old.wav", take)
    assert texts() == texts(prune=True) == texts() == ["first"] * 3
    write(take, noise(22050, 78), 22050)
    assert texts(loudness={"peak_db": -3}) == [None, "first", "first"]


def test_a_moved_input_and_a_second_one_change_no_id_and_keep_typed_text(out, run):
    _transcribed("ann", out, run)
    fill("bob", 1, 22050, 22050, seed=10)
    typed = {(row["id"], row["text"]) for row in manifest(out)}
    assert {text for _, text in typed} == {"typed words"}
    os.renames("ann", "disk/anne")
    for inputs, decoded in [("disk/anne", 0), (["disk/anne", "bob"], 1), (["bob", "disk/anne"], 0)]:
        assert run(profile="vits", input=inputs).details["decoded"] == decoded
        assert {(row["id"], row["text"]) for row in manifest(out) if row["text"]} == typed


def test_a_renamed_input_is_known_even_when_a_new_one_has_its_old_path(raw, out, run):
    fill(raw, 3)
    run()
    before = {row["id"] for row in manifest(out)}
    raw.rename("day1")
    fill(raw, 3, seed=10)
    for decoded in (3, 0):
        assert run(input=[raw, "day1"]).details["decoded"] == decoded
        assert before < {row["id"] for row in manifest(out)}


def test_a_row_reaches_only_its_own_clip_when_two_sources_share_a_key(raw, out, run):
    for seed, name in enumerate(["160654", "728068"]):
        write(raw / name / "audio.wav", noise(16000, seed))
    run()
    one, other = manifest(out)
    assert one["id"][:-8] == other["id"][:-8]
    Path("texts.txt").write_text(f"{one['path']}|only this one\n")
    run(text={"file": "texts.txt"})
    assert [row["text"] for row in manifest(out)] == ["only this one", None]
    Path("drops.txt").write_text(one["id"])
    run(drop_list="drops.txt")
    assert [row["id"] for row in manifest(out)] == [other["id"]]


def test_sparse_signals_are_duplicates_only_when_they_are_equal(raw, out, run):
    for name, position in [("a", 1001), ("b", 2003), ("copy", 1001)]:
        write(raw / f"{name}.wav", 0.5 * (np.arange(16000) == position))
    run(duplicates="drop")
    assert {name: row["reason"] for name, row in sources(out).items()} == {
        "a.wav": None,
        "b.wav": None,
        "copy.wav": "duplicate",
    }


@pytest.mark.parametrize("held_out", ["a.wav", "z.wav"])
def test_dropping_duplicates_removes_the_training_copy(raw, out, run, held_out):
    fill(raw, 2, seed=1)
    for name in ("a.wav", "z.wav"):
        write(raw / name, noise(16000))
    run(duplicates="drop", split={"assign": {"test": held_out}})
    assert {row["source"]: row["split"] for row in manifest(out)} == {
        held_out: "test",
        "f000.wav": "train",
        "f001.wav": "train",
    }


def test_an_export_into_the_input_hides_only_its_own_files(raw, out, run):
    for seed, name in enumerate(["ann/a", "bob/b"]):
        write(raw / f"{name}.wav", noise(16000, seed)).with_suffix(".txt").write_text("hello")
    run()
    before = snapshot(out)
    audionorm.export(out, "ljspeech", raw / "bob")
    run()
    assert snapshot(out) == before


def test_a_users_report_is_neither_replaced_nor_deleted(raw, out, run):
    fill(raw, 1)
    run(report=False)
    (out / "report.html").write_text("my own notes")
    run(report=False)
    assert "<html" in Path(run().details["report"]).read_text()
    assert (out / "report.html").read_text() == "my own notes"


def test_empty_folders_in_a_new_output_are_fine(raw, out, run):
    fill(raw, 1)
    (out / "filelists/train").mkdir(parents=True)
    assert run().exit_code == 0


@pytest.mark.parametrize("url", ["s3://bucket/out", "gs:/bucket/out"])
def test_a_url_as_the_output_is_refused_and_makes_no_folder(raw, run, url):
    fill(raw, 1)
    with pytest.raises(ConfigError, match="a URL"):
        run(output=url)
    assert os.listdir() == ["raw"]


def test_each_line_of_an_input_list_is_read_or_fails_by_name(raw, out, run):
    for seed, name in enumerate(["a", "b", "sub/c"]):
        write(raw / f"{name}.wav", noise(16000, seed))
    Path("inputs.txt").write_text("a.wav\nb\nsub\n")
    run(input_list="inputs.txt")
    statuses = {name: row["status"] for name, row in sources(out).items()}
    assert statuses == {"a.wav": "ok", "b": "failed", "sub/c.wav": "ok"}


def test_a_failed_pair_of_release_1_counts_as_done_in_a_merge(out):
    fill("noisy", 3, seed=5)
    fill("clean", 3)
    Path("clean/f001.wav").write_bytes(b"RIFF")
    settings = {"profile": "paired", "pairs": {"noisy": "noisy", "clean": "clean"}, "output": out}
    audionorm.normalize(settings, shard="0/1")
    (journal,) = (out / ".audionorm/journal").iterdir()
    rows = kit.json_lines(journal)
    for row in rows:  # Release 1 had no checksum on a row, and no partners for a failure.
        row.pop("crc", None)
        if row.get("failure"):
            del row["partners"]
    journal.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert audionorm.merge(out).totals["clips"] == 2
