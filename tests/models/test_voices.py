"""Voices, music and noise, with the real models on real speech."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.models.voices.detector import SEGMENTATION_MODEL
from audionorm.store import Output, dropped_clips, read_voices
from benchmarks.voices import RATE, read
from tests import kit
from tests.imitations import append
from tests.kit import found, manifest, sources, write
from tests.models.speaker_model import speaker_model
from tests.models.speech import TINY, lj, require_model

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("shared_process")]

PAUSE = np.zeros(RATE // 2, np.float32)


@pytest.fixture
def models(monkeypatch):
    """The defaults that users have, with the tests' copy of the speaker model."""
    require_model(SEGMENTATION_MODEL.removesuffix("/onnx/model.onnx"))
    monkeypatch.delenv("AUDIONORM_VOICES_DETECT")
    monkeypatch.delenv("AUDIONORM_SCORES_DNSMOS")
    monkeypatch.setenv("AUDIONORM_VOICES_MODEL", speaker_model())


def host(number):
    return read(lj(f"LJ001-{number:04d}"))


def vctk(speaker, number):
    return read(sorted(kit.real_data(f"speech/vctk/{speaker}").iterdir())[number])


def music(seconds):
    return read(next(kit.real_data("corpus/music").glob("Hungarian*")), 40)[: round(seconds * RATE)]


def podcast(path, *parts):
    """Join pairs of a name and samples. Returns a function that gives the names in a clip."""
    samples = np.concatenate([piece for _, part in parts for piece in (part, PAUSE)])
    write(path, samples, RATE)
    ends = np.cumsum([len(part) + len(PAUSE) for _, part in parts])
    spans = [
        (end - len(PAUSE) - len(part), end - len(PAUSE))
        for end, (_, part) in zip(ends, parts, strict=True)
    ]

    def names_in(row):
        start = row["start_sample"] * RATE // row["sample_rate"]
        end = start + row["duration"] * RATE
        overlaps = [min(end, last) - max(start, first) for first, last in spans]
        return {
            name for (name, _), shared in zip(parts, overlaps, strict=True) if shared > RATE / 4
        }

    return names_in


@pytest.fixture
def episode(raw, models):
    both = host(8)
    both = both + 2 * vctk("p226", 3)[RATE : RATE + len(both)]
    parts = [("jingle", music(4)), ("host", host(4)), ("guest", vctk("p226", 1)), ("both", both)]
    return podcast(raw / "episode.wav", *parts, ("host", host(6)), ("host", host(2)))


def names_of(rows, names_in):
    return set().union(*map(names_in, rows))


def test_a_podcast_gives_one_voice_and_the_choice_runs_no_model(raw, out, run, episode):
    first = run(profile="rvc")
    [error] = [finding for finding in first.findings if finding.severity == "error"]
    assert error.code == "several_voices"
    assert not list(out.glob("clips/*"))
    assert str(out) not in (out / "report.html").read_text("utf-8")
    samples = re.findall(r"voice_\d \(.*?\) as in (\S+\.wav)", error.message)
    assert [soundfile.info(path).duration > 2 for path in samples] == [True, True]

    for keep, wanted in (("main", {"host"}), ("voice_2", {"guest"}), ("all", {"host", "guest"})):
        result = run(profile="rvc", voices={"keep": keep})
        assert names_of(manifest(out), episode) == wanted
        assert (result.details["model_results"], result.details["decoded"]) == (0, 0)
        assert sorted(row["path"] for row in manifest(out)) == sorted(
            f"clips/{path.name}" for path in out.glob("clips/*")
        )
    speakers = {(row["speaker"], *episode(row)) for row in manifest(out)}
    assert speakers == {("voice_1", "host"), ("voice_2", "guest")}
    assert "that each speaker is one voice" in audionorm.verify(out).details["checked"]
    unused = sources(out)["episode.wav"]["unused"]
    assert unused["overlap"] > 40000 < unused["not_speech"]

    run(profile="rvc", voices={"keep": "all"}, speaker={"names": ["voice_1"]})
    assert names_of(manifest(out), episode) == {"host"}
    moved = next(row["id"] for row in manifest(out) if row["speaker"] == "voice_1")
    (out / "corrections.jsonl").write_text(json.dumps({"clip": moved, "speaker": "Eve"}) + "\n")
    run(profile="rvc", voices={"keep": "all"})
    assert [row["id"] for row in manifest(out) if row["speaker"] == "Eve"] == [moved]

    # The guest now has the most speech, and keeps its name.
    podcast(raw / "more.wav", *[("guest", vctk("p226", number)) for number in (2, 4, 5)])
    example = write("example.wav", vctk("p226", 6), RATE)
    run(profile="rvc", voices={"keep": example}, speaker={"aliases": {"voice_2": "Bob"}})
    rows = manifest(out)
    assert {row["speaker"] for row in rows} == {"Bob"}
    assert names_of([row for row in rows if row["source"] == "episode.wav"], episode) == {"guest"}
    with pytest.raises(audionorm.ConfigError, match="is not in the input"):
        run(profile="rvc", voices={"keep": write("stranger.wav", vctk("p225", 2), RATE)})
    with pytest.raises(audionorm.ConfigError, match=r"The voices are voice_2 \(.*voice_1"):
        run(profile="rvc", voices={"keep": "voice_3"})


def test_only_the_kept_voice_is_transcribed(out, run, episode):
    require_model(TINY)
    speech = {"transcribe": True, "model": TINY, "check": False}
    settings = {"profile": "coqui", "language": "en", "speech": speech, "split": {"val": 1}}

    def recognized():
        return "".join(path.read_text() for path in out.glob(".audionorm/models/whisper/*"))

    run(**settings)
    assert recognized() == ""
    result = run(**settings, voices={"keep": "voice_1"})
    assert names_of(manifest(out), episode) == {"host"}
    assert "comparatively modern" in " ".join(row["text"] for row in manifest(out))
    assert "comparatively" in recognized()
    assert "these things" not in recognized()
    assert result.exit_code == 0
    run(**settings, voices={"keep": "all"})
    assert "these things" in recognized()


def snapshot_of(folder):
    return sorted(path.read_bytes() for path in folder.iterdir())


def correct(out, **row):
    append(out / "corrections.jsonl", json.dumps(row))


def test_corrections_name_and_choose_voices_and_a_name_keeps_its_id(out, run, episode):
    def speakers():
        return {(row["speaker"], *episode(row)) for row in manifest(out)}

    def ids():
        return json.loads((out / "filelists/speakers.json").read_text())

    run(profile="rvc")
    left_out = {row.clip.id: row.clip for row in dropped_clips(Output(out))}
    voices = read_voices(Output(out))
    assert [(row.voice, row.kept, episode(left_out[row.clips[0]])) for row in voices] == [
        ("voice_1", None, {"host"}),
        ("voice_2", None, {"guest"}),
    ]
    correct(out, voice="voice_2", keep=True)
    run(profile="rvc")
    assert speakers() == {("voice_2", "guest")}
    assert not any(row.can_accept for row in dropped_clips(Output(out)))
    for name in ("Bo", "Bob"):
        correct(out, voice="voice_2", name=name)
        run(profile="rvc")
        assert (speakers(), ids()) == ({(name, "guest")}, {name: 0})
    run(profile="rvc", voices={"keep": "main"}, speaker={"aliases": {"voice_1": "Ann"}})
    assert speakers() == {("Ann", "host"), ("Bob", "guest")}
    correct(out, voice="voice_1", keep=False)
    run(profile="rvc", voices={"keep": "main"})
    assert speakers() == {("Bob", "guest")}
    assert found(run(profile="rvc", voices={"detect": False}), "missing", "error")


def test_a_mended_sentence_keeps_its_text_and_no_other_is_heard_again(out, run, episode):
    require_model(TINY)
    speech = {"transcribe": True, "model": TINY, "check": False}
    settings = {"profile": "coqui", "language": "en", "speech": speech, "split": {"val": 1}}
    settings["voices"] = {"keep": "main"}
    run(**settings)
    first, *others, last = manifest(out)
    start = last["start_sample"] / last["sample_rate"]
    correct(out, clip=last["id"], cuts=[{"start": start - 0.05, "end": start + last["duration"]}])
    correct(out, clip=first["id"], drop=True)
    recognized = snapshot_of(out / ".audionorm/models/whisper")
    run(**settings)
    *now, mended = manifest(out)
    assert now == others
    assert mended["id"] != last["id"]
    assert (mended["text"], mended["split"]) == (last["text"], last["split"])
    assert snapshot_of(out / ".audionorm/models/whisper") == recognized != []
    assert first["text"] in [row.clip.text for row in dropped_clips(Output(out))]


def test_shards_choose_as_one_run_does(raw, out, run, models, tmp_path):
    for number in (4, 6, 9):
        write(raw / f"host{number}.wav", host(number), RATE)
    write(raw / "guest.wav", vctk("p226", 2), RATE)
    settings = {"profile": "rvc", "voices": {"keep": "main"}, "scores": {"dnsmos": False}}
    for shard in range(3):
        run(**settings, shard=f"{shard}/3")
    audionorm.merge(out)
    run(**settings, output=tmp_path / "whole")
    assert manifest(out) == manifest(tmp_path / "whole")
    assert {row["source"] for row in manifest(out)} == {"host4.wav", "host6.wav", "host9.wav"}


def test_a_clip_in_the_wrong_folder_and_a_voice_with_two_names_are_named(raw, out, run, models):
    folders = {"ann": ("p225", (1, 2)), "anna": ("p225", (3, 4)), "bob": ("p226", (1, 2))}
    for name, (speaker, numbers) in folders.items():
        for number in numbers:
            write(raw / name / f"{number}.wav", vctk(speaker, number), RATE)
    intruder = write(raw / "bob/intruder.wav", vctk("p227", 1)[: 3 * RATE], RATE)
    audited = audionorm.audit(raw, voices={"detect": True})
    assert [(f.code, f.path) for f in audited.findings if f.severity == "error"] == [
        ("other_voice", str(intruder))
    ]

    settings = {"voices": {"detect": True}, "speaker": {"by": "folder"}}
    result = run(**settings, split={"assign": {"test": ["anna/*"]}})
    assert sources(out)["bob/intruder.wav"]["reason"] == "other_voice"
    assert len(manifest(out)) == 6
    [leak] = [finding for finding in result.findings if finding.severity == "error"]
    assert (
        leak.message == "The speaker anna is held out, but has the voice of ann, who is in train."
    )
    [warning] = [finding for finding in result.findings if finding.code == "other_voice"]
    correction = {"clip": re.search(r"Its clip (\S+)", warning.message)[1], "drop": False}
    (out / "corrections.jsonl").write_text(json.dumps(correction) + "\n")
    run(**settings, split={"assign": {"test": ["anna/*"]}})
    assert sources(out)["bob/intruder.wav"]["status"] == "ok"
    audited = audionorm.audit(out, voices={"detect": True})
    assert [f.message for f in audited.findings if f.code == "leakage"].count(leak.message) == 2


def test_a_short_file_is_left_out_only_if_it_has_two_voices(raw, out, run, models):
    for number in (2, 4, 8):
        write(raw / f"host{number}.wav", host(number), RATE)
    write(raw / "both.wav", host(8) + 2 * vctk("p226", 3)[RATE : RATE + len(host(8))], RATE)
    run(profile="rvc", voices={"keep": "main"}, scores={"dnsmos": False})
    assert {row["source"] for row in manifest(out)} == {"host2.wav", "host4.wav", "host8.wav"}


def test_a_passage_over_music_waits(raw, out, run, models):
    speech = host(4)
    bed = music(len(speech) / RATE + 1)[: len(speech)]
    over_music = speech + bed * speech.std() / bed.std() / 10**0.5
    parts = [("clean", host(6)), ("music", over_music), ("clean", host(11)), ("clean", host(2))]
    names_in = podcast(raw / "talk.wav", *parts)
    result = run(profile="gpt-sovits", language="en")
    rows = manifest(out)
    assert {(*names_in(row), *row.get("doubts", ())) for row in rows} == {
        ("clean",),
        ("music", "background"),
    }
    assert len(found(result, "background")) == 1

    run(profile="rvc")
    assert names_of(manifest(out), names_in) == {"clean"}
    run(profile="rvc", ignore=["background"])
    assert names_of(manifest(out), names_in) == {"clean", "music"}


@pytest.mark.parametrize("detect", ["auto", False])
def test_rvc_gets_a_song_and_no_jingle(raw, out, run, models, detect):
    song = read(next(kit.real_data("corpus/music").glob("Karissa*")), 35)[20 * RATE :]
    write(raw / "song.wav", song, RATE)
    write(raw / "jingle.wav", music(10), RATE)
    run(profile="rvc", voices={"detect": detect})
    assert sources(out)["jingle.wav"]["reason"] == "not_speech"
    assert sum(row["duration"] for row in manifest(out)) > 9


def test_without_the_model_a_run_goes_on_unless_voices_are_asked_for(raw, out, run, models):
    write(raw / "talk.wav", host(4), RATE)
    Path("broken.onnx").write_text("Not a model.")
    result = run(profile="rvc", voices={"model": "broken.onnx"})
    assert manifest(out)
    assert "that there is one voice (voices.detect: true)" in result.details["not_checked"]
    assert any("broken.onnx cannot be loaded" in note for note in result.notes)
    shutil.rmtree(out)
    with pytest.raises(audionorm.RunError, match=r"broken\.onnx cannot be loaded"):
        run(profile="rvc", voices={"model": "broken.onnx", "keep": "main"})
    assert not out.exists()


def test_the_marks_are_near_those_of_the_makers_own_code(raw, out, run):
    from speechmos import dnsmos

    clean = host(1)[: int(9.01 * RATE)]
    for name, level in (("clean", 0), ("noisy", 0.02)):
        samples = clean + np.random.default_rng(0).normal(0, level, len(clean))
        write(raw / f"{name}.wav", samples * 10 ** (-26 / 20) / samples.std(), RATE)
    run(scores={"dnsmos": True})
    for row in manifest(out):
        theirs = dnsmos.run(str(raw / row["source"]), RATE)
        assert row["scores"]["background"] == pytest.approx(theirs["bak_mos"], abs=0.05)
        assert row["scores"]["quality"] == pytest.approx(theirs["ovrl_mos"], abs=0.05)
