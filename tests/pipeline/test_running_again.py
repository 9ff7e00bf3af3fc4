"""A second run does only what changed, and leaves what a fresh run would."""

import os
import shutil

import pytest

import audionorm
from tests import kit
from tests.kit import fill, manifest, noise, snapshot, write


@pytest.fixture
def like_fresh(run, out, tmp_path):
    """Run, hold the result against a run into an empty folder, and return how much was decoded."""

    def check(**settings):
        settings = {"chunk": {"seconds": 0.5}, **settings}
        decoded = run(**settings).details["decoded"]
        shutil.rmtree(tmp_path / "fresh", ignore_errors=True)
        run(**settings, output=tmp_path / "fresh")
        assert snapshot(out) == snapshot(tmp_path / "fresh")
        assert audionorm.verify(out).findings == ()
        return decoded

    return check


@pytest.mark.full
def test_changes_to_the_input(raw, like_fresh):
    paths = fill(raw, 4)
    assert like_fresh() == 4
    assert like_fresh() == 0
    write(raw / "new.wav", noise(9000, 9))
    write(paths[0], noise(24000, 8))
    os.utime(paths[1], ns=(1, 1))
    assert like_fresh() == 3
    paths[2].unlink()
    assert like_fresh(prune=True) == 0
    assert like_fresh(exclude=["f003.wav"]) == 0


@pytest.mark.full
def test_changes_to_the_settings(raw, like_fresh, tmp_path):
    fill(raw, 6)
    like_fresh()
    (tmp_path / "t.txt").write_text("f000|Some words.\n")
    for cheap in (
        {"split": {"val": 2}},
        {"layout": "hashed"},
        {"text": {"file": "t.txt"}},
        {"workers": 1, "durable": True},
    ):
        assert like_fresh(**cheap) == 0
    for dear in ({"format": "flac"}, {"sample_rate": 8000}, {"loudness": {"lufs": -20}}):
        assert like_fresh(**dear) == 6


@pytest.mark.full
def test_lost_clips_are_made_again(raw, out, like_fresh):
    fill(raw, 4)
    like_fresh()
    gone, cut, altered = (out / manifest(out)[index]["path"] for index in (0, 2, 4))
    gone.unlink()
    os.truncate(cut, 100)
    altered.write_bytes(altered.read_bytes()[:-1] + b"?")
    assert len(audionorm.verify(out).findings) == 3
    assert like_fresh() == 3
    assert like_fresh() == 0


def test_a_failed_source_is_tried_again(raw, out, run):
    path = fill(raw, 2)[0]
    good, before = path.read_bytes(), path.stat()
    path.write_bytes(bytes(len(good)))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run().totals["failed"] == 1
    path.write_bytes(good)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run().totals["failed"] == 0


def test_a_run_with_nothing_to_do_touches_nothing(raw, out, run):
    fill(raw, 3, 12000, 22050)
    (raw / "metadata.csv").write_text("f000|a\nf001|b\n")
    (raw / "bad.wav").touch()
    run(profile="vits")
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*") if path.is_file()}
    run(profile="vits")
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*") if path.is_file()} == before


def test_clips_of_a_source_that_has_gone_need_prune(raw, out, run):
    fill(raw, 2)[0].with_name("bad.wav").touch()
    run()
    (raw / "bad.wav").unlink()  # It has no clips, so nothing is at stake.
    run()
    before = snapshot(out)
    (raw / "f000.wav").unlink()
    with pytest.raises(audionorm.ConfigError, match=r"f000\.wav.*--prune"):
        run()
    (raw / "f001.wav").unlink()
    with pytest.raises(audionorm.ConfigError, match="holds no audio"):
        run(prune=True)
    with pytest.raises(audionorm.ConfigError, match="inside the output"):
        run(input=out / "clips", prune=True)
    assert snapshot(out) == before
    assert audionorm.verify(out).exit_code == 0


@pytest.mark.parametrize(
    "settings",
    [{"chunk": {"seconds": 60}}, {"sample_rate": 22050, "filters": {"drop": ["low_bandwidth"]}}],
)
def test_a_run_without_clips_leaves_the_previous_dataset(raw, out, run, settings):
    fill(raw, 2)
    run()
    before = snapshot(out)
    result = run(**settings)
    assert result.exit_code == 1
    assert result.findings[0].code == "no_clips"
    assert snapshot(out) == before
    assert audionorm.verify(out).findings == ()
    assert run().details["decoded"] == 0
    assert snapshot(out) == before


def test_only_our_own_files_are_deleted_and_input_is_never_written(raw, out, run):
    fill(raw, 2)
    before = {path: path.read_bytes() for path in raw.iterdir()}
    run()
    (out / "clips/favourites").mkdir()
    theirs = [
        out / "clips/mine.wav",
        out / "notes.txt",
        out / "clips/favourites" / manifest(out)[0]["path"][6:],
    ]
    for path in theirs:
        path.write_text("mine")
    assert len(kit.found(run(sample_rate=8000, prune=True), "stray_file")) == 2
    assert all(path.read_text() == "mine" for path in theirs)
    assert {path: path.read_bytes() for path in raw.iterdir()} == before


def test_an_output_inside_the_input_is_passed_over(raw, run):
    fill(raw, 2)
    run(output=raw / "prepared")
    assert run(output=raw / "prepared").totals["files"] == 2


def test_a_drop_list_outlives_a_change_of_rate_and_can_be_undone_without_decoding(
    raw, out, run, tmp_path
):
    fill(raw, 2, 32000)
    run(chunk={"seconds": 1})
    (tmp_path / "drop.txt").write_text(f"{manifest(out)[1]['id']}\r\nno-such-clip\r\n")
    result = run(chunk={"seconds": 1}, sample_rate=8000, drop_list="drop.txt")
    assert [(finding.code, finding.line) for finding in result.findings] == [("missing", 2)]
    assert kit.sources(out)["f000.wav"]["unused"] == {"drop_list": 8000}
    assert len(list(out.glob("clips/*"))) == 3
    assert run(chunk={"seconds": 1}, sample_rate=8000).details["decoded"] == 0
    assert len(list(out.glob("clips/*"))) == 4


def test_a_later_format_is_refused(raw, out, run):
    fill(raw, 1)
    run()
    (out / "dataset.json").write_text('{"format_version": 2}')
    for call in (run, lambda: audionorm.verify(out)):
        with pytest.raises(audionorm.ConfigError, match="Upgrade"):
            call()


@pytest.mark.full
def test_the_clips_of_a_source_that_now_fails_are_held_until_prune(raw, out, run, like_fresh):
    path = fill(raw, 2)[0]
    run(chunk={"seconds": 0.5})
    before = {clip.name: clip.read_bytes() for clip in out.glob("clips/f000*")}
    path.write_bytes(b"")
    for _ in range(2):
        like_fresh()
        assert {clip.name: clip.read_bytes() for clip in out.glob(".audionorm/held/*")} == before
    like_fresh(prune=True)
    assert not list(out.glob(".audionorm/held/*"))


def test_a_marked_clip_is_not_revived_from_its_held_link(raw, out, run, tmp_path):
    fill(raw, 1)
    run()
    (clip,) = out.glob("clips/*")
    (tmp_path / "drop.txt").write_text(clip.name)
    run(drop_list="drop.txt")
    clip.write_bytes(clip.read_bytes()[:-1] + b"?")
    assert audionorm.verify(out).exit_code == 1
    run()
    assert audionorm.verify(out).exit_code == 0


@kit.needs_linux
def test_our_own_clips_and_exports_never_become_input(raw, out, run):
    fill(raw, 1)
    run()
    (raw / "link").symlink_to(out / "clips")
    audionorm.export(out, "mirror", raw / "exported")
    assert run().totals["files"] == 1


def test_replacing_a_dataset_of_another_kind_is_said(raw, run):
    fill(raw, 1)
    run()
    assert "sample_rate was 16000" in run(sample_rate=8000).notes[0]
