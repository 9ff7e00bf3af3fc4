"""What a run says about its dataset is true, and every command and the report say the same."""

import html
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import cli, fill, found, lines, manifest, noise, write


def voice(folder, count, seed=0, text="hello there"):
    for path in fill(folder, count, 22050, 22050, seed=seed):
        path.with_suffix(".txt").write_text(text, "utf-8")


def summary(*more):
    return " ".join(cli("normalize", "-i", "raw", "-o", "out", *more).stderr.split())


def in_report(text, path="out/report.html"):
    return text in html.unescape(Path(path).read_text("utf-8"))


def test_clips_without_text_are_not_counted_as_kept(raw):
    voice(raw / "typed", 3)
    fill(raw / "untyped", 5, 22050, 22050, seed=9)
    said = summary("--profile", "vits")
    assert "Kept 3 s (37%)" in said
    assert "train 2 (2 s), val 1 (1 s)" in said
    assert "No text 5 clips (5 s)" in said


def test_failed_files_count_in_the_share_as_an_estimate_and_the_report_says_so(raw):
    for path in fill(raw, 20)[:12]:
        os.truncate(path, 20)
    said = summary()
    assert "about 40%, with an estimate" in said
    assert "Fit to train on" not in said
    verdict = "The clips are fit to train on, but too many files failed."
    assert verdict in said
    assert in_report(verdict)
    audionorm.report("out")
    assert in_report(verdict)


def test_a_dry_run_calls_its_verdict_an_estimate(raw, run):
    fill(raw, 2)
    assert run(dry_run=True).details["verdict"] == "By the estimate: fit to train on."


def test_a_quick_audit_says_what_it_did_not_check(raw):
    fill(raw, 2)
    verdict = audionorm.audit(raw, quick=True, report="audit.html").details["verdict"]
    assert verdict.startswith("Fit to train on, as far as was checked")
    assert in_report(verdict, "audit.html")


def test_the_report_shows_what_verify_found_until_it_is_mended(raw, out, run):
    fill(raw, 2)
    run()
    clip = out / manifest(out)[0]["path"]
    clip.write_bytes(clip.read_bytes()[:-2] + b"\1\1")
    assert audionorm.verify(out).exit_code == 1
    assert in_report("Not fit to train on.")
    run()
    assert in_report("Fit to train on.")
    assert not in_report("Not fit")


@pytest.mark.parametrize("change", ["moved", "second speaker", "other ids"])
def test_an_edited_list_follows_later_changes_of_the_set(raw, out, run, change):
    voice(raw / "ann", 5)
    if change == "other ids":
        voice(raw / "bob", 5, seed=9)
    settings = {"profile": "vits", "speaker": {"by": "folder"}}
    run(**settings)
    train = out / "filelists/train.txt"
    train.write_text(train.read_text().replace("hello", "hullo", 1))
    if change == "moved":
        out = out.rename("moved")
    elif change == "other ids":
        settings["speaker"]["names"] = ["bob", "ann"]
    else:
        voice(raw / "bob", 5, seed=9)
    assert run(**settings, output=out).exit_code == 0
    assert audionorm.verify(out).exit_code == 0
    lists = [out / "filelists/train.txt", out / "filelists/val.txt"]
    assert found(audionorm.audit(*lists, profile="vits"), severity="error") == []
    assert sum(path.read_text().count("hullo") for path in lists) == 1


def test_rows_taken_out_of_a_list_are_not_kept_and_an_export_waits_for_the_run(raw, out, run):
    voice(raw, 5)
    run(profile="vits")
    train = out / "filelists/train.txt"
    train.write_text(f"{lines(train)[0]}\n")
    assert found(audionorm.export(out, "ljspeech", "lj")) == [("edited_list", "corrections.jsonl")]
    assert "Kept 2 s (40%)" in summary("--profile", "vits")
    result = audionorm.export(out, "ljspeech", "lj")
    assert found(result) == []
    assert result.totals["clips"] == 2


def test_an_input_that_holds_speakers_and_counts_as_one_is_named(out, run):
    for seed, folder in enumerate(["raw/ann", "more/ann", "more/carl"]):
        fill(folder, 1, seed=seed)
    result = run(input=["raw", "more"], speaker={"by": "folder"})
    assert found(result) == [("speaker_id", "more")]
    run(input=["raw", {"path": "more", "speaker": {"by": "folder"}}], speaker={"by": "folder"})
    assert {row["speaker"] for row in manifest(out)} == {"raw", "ann", "carl"}
    run(input=[{"path": path, "speaker": {"by": "folder"}} for path in ("raw", "more")])
    assert sorted(row["speaker"] for row in manifest(out)) == ["ann", "ann", "carl"]


def test_three_chapters_give_a_small_validation_split(raw, out, run):
    fill(raw, 3, 50 * 4000)
    settings = {"chunk": {"samples": 4000}}
    assert found(run(**settings, split={"val": 0.02})) == [("uneven_split", "out")]
    result = run(**settings, split={"val": 0.02, "by": "auto"}, output="auto")
    val = [row for row in manifest("auto") if row["split"] == "val"]
    assert len(val) == 3
    assert result.findings == ()
    assert val[-1]["start_sample"] - val[0]["start_sample"] == 2 * 4000


def test_a_missing_folder_is_one_finding(raw, run):
    fill(raw, 1)
    Path("list.txt").write_text(
        "".join(f"DUMMY2/p{index % 7}/{index}.wav|hi\n" for index in range(500))
    )
    (finding,) = [
        finding for finding in audionorm.audit("list.txt").findings if finding.code == "missing"
    ]
    assert finding.path.endswith("DUMMY2")
    assert "500 files" in finding.message
    Path("list.txt").write_text("".join(f"wavs/{index}.wav|hi\n" for index in range(500)))
    assert len(found(run(text={"file": "list.txt"}), "missing")) == 1


def test_brackets_never_reach_the_english_cleaners(raw, out, run):
    voice(raw, 4)
    (raw / "f000.txt").write_text("it (they say) rains")
    (raw / "f001.txt").write_text("it [noise] rains")
    result = run(profile="vits")
    listed = lines(out / "filelists/train.txt") + lines(out / "filelists/val.txt")
    texts = sorted(line.partition("|")[2] for line in listed)
    assert texts == ["hello there", "hello there", "it they say rains"]
    assert manifest(out)[0]["text"] == "it (they say) rains"
    assert result.exit_code == 0
    assert len(found(result, "symbols", "warning")) == 2
    for bracket in "()[]{}":
        Path("list.txt").write_text(f"raw/f000.wav|it {bracket} rains\n")
        assert found(audionorm.audit("list.txt")) == [("symbols", "list.txt")]


def trainer(n_speakers, **model):
    data = {"sampling_rate": 22050, "n_speakers": n_speakers, "cleaned_text": True}
    Path("t.json").write_text(json.dumps({"data": data, "model": model}))
    return {"profile": "vits", "trainer": {"config": "t.json"}, "speaker": {"by": "folder"}}


def test_several_speakers_need_gin_channels(raw, run):
    voice(raw / "ann", 3)
    voice(raw / "bob", 3, seed=9)
    assert found(run(**trainer(2))) == [("trainer_config", "t.json")]
    assert run(**trainer(2, gin_channels=256)).findings == ()


def test_one_speaker_is_trained_with_n_speakers_0(raw, out, run):
    voice(raw / "ann", 3)
    steps = " ".join(run(**trainer(1, gin_channels=256)).next_steps)
    assert "n_speakers to 0" in steps
    assert "python train.py" in steps
    assert {line.count("|") for line in lines(out / "filelists/train.txt")} == {1}


def test_the_cleaners_must_fit_the_script(raw, run):
    voice(raw, 3, text="こんにちは")
    assert found(run(profile="vits")) == [("trainer_config", "out")]
    assert run(profile="vits", trainer={"text_cleaners": "japanese_cleaners"}).findings == ()


@pytest.mark.parametrize(
    ("chunk", "segment"), [({"seconds": 2.5}, "2"), ({"mode": "none"}, "2"), ({"seconds": 1}, "1")]
)
def test_asteroid_gets_whole_seconds_and_test_mixtures_with_one_underscore(out, chunk, segment):
    for seed, role in enumerate(["noisy", "clean"]):
        fill(role, 6, 44000, name="p_{}_x.wav", seed=10 * seed)
    result = audionorm.normalize(
        profile="paired",
        pairs={"noisy": "noisy", "clean": "clean"},
        output=out,
        chunk=chunk,
        split={"val": 1, "test": 1},
        trainer={"batch_size": 1},
    )
    words = shlex.split(result.next_steps[-1])
    assert words[words.index("--segment") + 1] == segment
    by_id = {row["id"]: row for row in manifest(out)}
    rows = [
        line.split(",") for line in lines(out / "filelists/test/mixture_test_mix_single.csv")[1:]
    ]
    assert rows
    for clip_id, mixture, *_ in rows:
        assert Path(mixture).name.count("_") == 1
        assert Path(mixture).read_bytes() == (out / by_id[clip_id]["path"]).read_bytes()


def _patched(offset, value):
    return lambda data: data[:offset] + value + data[offset + len(value) :]


HEADERS = {
    "right": lambda data: data,
    "RIFF size": _patched(4, (20).to_bytes(4, "little")),
    "byte rate": _patched(28, (12345).to_bytes(4, "little")),
    "block size": _patched(32, b"\4\0"),
    "ID3": lambda data: b"ID3\3\0\0\0\0\0\x0a" + bytes(10) + data,
}


@pytest.mark.parametrize("fault", HEADERS)
def test_audit_refuses_the_headers_that_scipy_refuses(raw, out, run, fault):
    wavfile = pytest.importorskip("scipy.io.wavfile")
    path = write(raw / "a.wav", noise(22050), 22050)
    samples = kit.read_wave(path)[0]
    path.write_bytes(HEADERS[fault](path.read_bytes()))
    try:
        readable = len(wavfile.read(path)[1]) == 22050
    except (ValueError, UnboundLocalError):
        readable = False
    assert readable == (fault == "right")
    Path("list.txt").write_text(f"{path}|hello there\n")
    assert found(audionorm.audit("list.txt")) == ([] if readable else [("damaged", "a.wav")])
    run(sample_rate=22050)
    assert (kit.clips(out)[0] == samples).all()


def test_an_export_says_what_it_wrote_and_left_out_and_what_comes_next(raw, out, run):
    voice(raw, 10)
    fill(raw / "untyped", 2, seed=99)
    run(sample_rate=22050)
    said = " ".join(cli("export", out, "--format", "piper", "--to", "piper").stderr.split())
    assert len(lines("piper/metadata.csv")) == 10
    assert "10 clips" in said
    assert "Left out 2 clips" in said
    assert "python -m piper.train fit" in said


def test_hifigan_needs_a_validation_row(raw, out, run):
    fill(raw, 3)
    run()
    assert found(audionorm.export(out, "hifigan", "gan")) == [("too_few_clips", "validation.txt")]
    run(split={"val": 1})
    assert audionorm.export(out, "hifigan", "gan").exit_code == 0


def test_the_printed_command_works_when_files_share_a_stem(raw, run):
    write(raw / "take.wav", noise(16000))
    write(raw / "take.flac", noise(16000, 1))
    done = kit.shell(run(output="it's here").next_steps[-1])
    assert done.returncode == 0, done.stderr
    assert len(list(Path("it's here-huggingface").rglob("*.wav"))) == 2


@pytest.mark.full
def test_exports_at_once_put_no_audio_under_a_wrong_name(raw, out, run):
    write(raw / "a.wav", noise(160000))
    run(chunk={"samples": 160})
    for _ in range(2):
        command = [*kit.PROGRAM, "export", "out", "--format", "nemo", "--to", "x"]
        both = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        assert {process.wait() for process in both} <= {0, 4}
        assert audionorm.export(out, "nemo", "x").exit_code == 0
        for row in manifest(out):
            assert Path(f"x/audio/{row['id']}.wav").read_bytes() == (out / row["path"]).read_bytes()
        shutil.rmtree("x")
