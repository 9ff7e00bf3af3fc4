"""A result is reused only if its audio, its decoder and its clips are proven to be the same."""

import os
import shutil
import subprocess
import sys
import tarfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

import audionorm
from audionorm.core import files
from audionorm.core.records import Clip, ClipFile, SourceResult
from audionorm.pipeline import proving
from audionorm.store import Output
from audionorm.store.clip_checks import ClipChecks
from tests.kit import (
    clips,
    fill,
    manifest,
    needs_linux,
    noise,
    read_wave,
    snapshot,
    stored_clips,
    write,
)
from tests.releases import unpack

TIME = (1.6e9, 1.6e9)


def twins(folder):
    """Two files of one size and time."""
    paths = fill(folder, 2)
    for path in paths:
        os.utime(path, TIME)
    return paths


def swap(one, other):
    os.rename(one, "spare")
    os.rename(other, one)
    os.rename("spare", other)


def overwrite(path, content):
    """Write into a file, and put its time back."""
    before = os.stat(path)
    Path(path).write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_swapped_files_give_each_others_clips(raw, out, run):
    one, other = twins(raw)
    run()
    swap(one, other)
    run()
    assert np.array_equal(clips(out, one.name)[0], read_wave(one)[0])


@pytest.mark.full
def test_swapped_folders_give_each_others_clips(raw, out, run):
    for seed, folder in enumerate("ab"):
        os.utime(write(raw / folder / "take.wav", noise(16000, seed)), TIME)
    run()
    swap(raw / "a", raw / "b")
    run()
    assert np.array_equal(clips(out, "a/take.wav")[0], read_wave(raw / "a/take.wav")[0])


def test_one_sample_that_is_rewritten_in_place_is_noticed_and_the_old_clip_is_held(raw, out, run):
    path, _ = twins(raw)
    run()
    before = stored_clips(out)
    content = bytearray(path.read_bytes())
    content[-4] ^= 1
    overwrite(path, content)
    assert run().details["decoded"] == 1
    assert before < stored_clips(out)


def _pack_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, member in zip(("a.wav", "b.wav"), members, strict=True):
            archive.add(member, name)


def _pack_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in zip(("a.wav", "b.wav"), members, strict=True):
            archive.write(member, name)


@pytest.mark.parametrize(("name", "pack"), [("set.tar", _pack_tar), ("set.zip", _pack_zip)])
def test_an_archive_of_the_same_size_and_time_with_other_members(raw, out, run, name, pack):
    one, other = twins("loose")
    pack(raw / name, [one, other])
    run()
    pack("next", [other, one])
    overwrite(raw / name, Path("next").read_bytes())
    run()
    assert np.array_equal(clips(out, f"{name}/a.wav")[0], read_wave(other)[0])


def test_a_copied_input_and_output_are_compared_once_and_keep_their_clips(
    raw, out, run, monkeypatch
):
    fill(raw, 2, 44100, 44100, name="f{}.mp3")
    run()
    before = snapshot(out)
    for folder in (raw, out):
        folder.rename("old")
        shutil.copytree("old", folder)
        shutil.rmtree("old")
    assert run().details["decoded"] == 0
    assert snapshot(out) == before
    monkeypatch.setattr(proving, "map_files", None)
    assert run().details["decoded"] == 0


@pytest.mark.parametrize("change", [{"sample_rate": 8000}, {"loudness": {"peak_db": -3}}])
def test_a_new_setting_deletes_the_old_clips_of_a_copy_and_holds_those_of_other_audio(
    raw, out, run, change
):
    copied, replaced = twins(raw)
    run()
    of_copied, of_replaced = (row["sha256"] for row in manifest(out))
    copied.write_bytes(copied.read_bytes())
    os.utime(write(replaced, noise(16000, 9)), TIME)
    run(**change)
    assert stored_clips(out) & {of_copied, of_replaced} == {of_replaced}


def test_a_file_that_is_replaced_while_the_journals_are_lost_keeps_its_old_clip(raw, out, run):
    fill(raw, 1)
    run()
    before = stored_clips(out)
    shutil.rmtree(out / ".audionorm")
    fill(raw, 1, seed=5)
    run()
    assert before < stored_clips(out)


@needs_linux  # Only a worker that is forked sees the new revision.
def test_a_new_decoder_that_gives_the_same_samples_changes_nothing(raw, out, run):
    fill(raw, 1, name="f{}.flac")
    run()
    script = (
        "import sys, audionorm, audionorm.audio.libraries as libraries; libraries._REVISION = 1000; "
        "result = audionorm.normalize(input=sys.argv[1], output=sys.argv[2], sample_rate=16000); "
        "print(result.details['decoded'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, raw, out]).strip() == b"0"
    assert b'"decoders":"1000' in b"".join(map(Path.read_bytes, out.glob(".audionorm/journal/*")))


@needs_linux  # The name is not UTF-8.
@pytest.mark.parametrize("release", [1, 2])
def test_a_file_that_changed_unseen_under_an_earlier_release_is_read_again(release, out):
    unpack(release, "generic")
    path = next(Path("raw").glob("caf*.wav"))
    content = path.read_bytes()
    overwrite(path, content[:-2000] + content[-4000:-2000])
    assert audionorm.normalize("config.yaml").details["decoded"] == 1


def test_a_clip_that_is_rewritten_in_place_is_made_again(raw, out, run):
    fill(raw, 2)
    run()
    before = snapshot(out)
    clip = out / manifest(out)[0]["path"]
    overwrite(clip, bytes(clip.stat().st_size))
    run()
    assert snapshot(out) == before


@pytest.mark.full
def test_a_clip_that_was_damaged_while_it_was_held_does_not_come_back(raw, out, run):
    fill(raw, 2)
    run()
    before = snapshot(out)
    run(exclude="f000.wav")
    (held,) = out.glob(".audionorm/held/*")
    overwrite(held, bytes(held.stat().st_size))
    run(exclude="f000.wav")
    run()
    assert snapshot(out) == before


@pytest.mark.parametrize(("has_restarted", "is_read"), [(False, False), (True, True)])
def test_the_last_clips_of_a_run_are_read_only_after_a_restart(
    out, monkeypatch, has_restarted, is_read
):
    output = Output(str(out))
    size = write(out / "clips/a.wav", noise(100)).stat().st_size
    file = ClipFile(path="clips/a.wav", sha256="not its hash", size=size)
    result = SourceResult(source="a.wav", clips=(Clip(id="a", start=0, end=100, files=(file,)),))
    ClipChecks(output).record(None)
    finished = time.time() + 5
    os.utime(out / ".audionorm/checked/0-1", (finished, finished))
    if has_restarted:
        monkeypatch.setattr(time, "monotonic_ns", lambda: -(10**11))
    assert ClipChecks(output).are_intact(result, read_all=False) != is_read


def test_new_clips_are_flushed_before_old_ones_are_deleted_and_not_in_a_first_run(
    raw, out, run, monkeypatch
):
    events = []
    for name in ("sync_file", "remove"):
        monkeypatch.setattr(files, name, _recorded(getattr(files, name), events))
    fill(raw, 2)
    run()
    assert events == []
    run(sample_rate=8000)
    assert events == ["sync_file", "sync_file", "remove", "remove"]


def _recorded(function, events):
    def call(path):
        if path.endswith(".wav"):
            events.append(function.__name__)
        function(path)

    return call


def test_a_merge_does_not_prune_because_its_shards_were_told_to(raw, out, run):
    fill(raw, 2)
    run()
    before = stored_clips(out)
    run(shard="0/1", prune=True, exclude="f000.wav")
    audionorm.merge(out)
    assert stored_clips(out) == before
