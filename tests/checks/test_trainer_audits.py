"""`audit` on sets in each trainer's own layout: whose they are, their faults, and the printed fix."""

import os
import shlex
from pathlib import Path

import numpy as np
import pytest

import audionorm
from audionorm.cli.main import main
from tests import kit
from tests.kit import fill, found, manifest, noise, write
from tests.voices import LISTS, Voice, needs_espeak, read_as_trainer


def faults(result):
    """A row's fault by its line, and a file's by its name."""
    return sorted(
        (
            finding.code,
            str(finding.line)
            if finding.line and finding.code != "missing"
            else Path(finding.path).name,
        )
        for finding in result.findings
        if finding.code != "text_rate"
    )


def run_the_fix(result):
    words = shlex.split(result.next_steps[1])
    assert main(words[1:]) == 0
    assert audionorm.audit(words[-1]).exit_code == audionorm.verify(words[-1]).exit_code == 0
    return Path(words[-1])


@pytest.mark.parametrize("trainer", LISTS)
def test_a_sound_set_is_recognized_and_passes(trainer):
    voice = Voice(trainer)
    for paths in (voice.lists, voice.folder):
        result = audionorm.audit(paths)
        assert result.details["profile"] == trainer
        assert result.findings == ()
        assert f"a set for {trainer}" in result.details["recognized"][0].lower()
        assert result.totals["files"] == len(voice.rows)


def plant_piper(voice):
    voice.add(rate=44100, channels=2)
    voice.add("short.wav", frames=8191, text="Oh.", is_kept=False)
    quote = voice.add(text='"This line opens a quote, and no more.')
    pipe = voice.add(text="A stray pipe | is in this line.")
    blank = voice.add_line("")
    voice.add("empty.wav", is_kept=False)
    (voice.folder / "wavs/empty.wav").write_bytes(b"")
    return [
        ("too_short", "short.wav"),
        ("unreadable", "empty.wav"),
        *(("bad_row", n) for n in (quote, pipe, blank)),
    ]


def plant_coqui(voice):
    voice.add("stereo.wav", channels=2)
    voice.add("fast.wav", rate=44100)
    voice.add("other.ogg")
    voice.add("loud.wav")
    write(voice.folder / "wavs/loud.wav", noise(66150, level=0.4), 22050, "FLOAT")
    voice.add_line("")
    return [
        ("channels", "stereo.wav"),
        ("sample_rate", "fast.wav"),
        ("sample_format", "other.ogg"),
        ("sample_format", "loud.wav"),
    ]


def plant_xtts(voice):
    voice.add(rate=48000, channels=2)
    voice.add("long.wav", frames=255996, is_kept=False)
    voice.add("short.wav", frames=11024, text="Oh.", is_kept=False)
    symbol = voice.add(text="This line has a symbol ☃ in it.", is_kept=False)
    return [("too_long", "long.wav"), ("too_short", "short.wav"), ("symbols", symbol)]


def plant_gpt_sovits(voice):
    voice.add(rate=48000, channels=2)
    voice.add(text="今天的天气很好，我们出去走走吧。", language="ZH")
    voice.add(text="今日はとても良い天気ですね。", language="JP")
    voice.add("a/same.wav")
    voice.add("b/same.wav")
    german = voice.add(language="de", is_kept=False)
    word = voice.add(language="English")
    script = voice.add(text="今天的天气很好，我们出去走走吧。", is_kept=False)
    slow = voice.add(text="Oh.", is_kept=False)
    short = voice.add_line("wavs/take1.wav|bob|no language here")
    return [
        *[("name_collision", "same.wav")] * 2,
        *(("bad_row", n) for n in (german, word, short)),
        ("symbols", script),
        ("text_length", slow),
    ]


SLOW_LINE = (
    "This line is read very slowly, with a long breath after each of its words, so that the whole of "
    "it lasts over half a minute."
)


def plant_f5(voice):
    voice.add(rate=16000, channels=2)
    relative = voice.add("near.wav", path="wavs/near.wav")
    script = voice.add(text="यह मेरी किताब है और वह घर जाता है", is_kept=False)
    voice.add("long.wav", frames=720001, text=SLOW_LINE, is_kept=False)
    return [("bad_row", relative), ("symbols", script), ("too_long", "long.wav")]


def plant_styletts2(voice):
    voice.add("stereo.wav", channels=2)
    voice.add("fast.wav", rate=22050)
    voice.add("short.wav", frames=14299, text="ˈoʊ .", is_kept=False)
    plain = voice.add(text="These are plain letters.", is_kept=False)
    digit = voice.add(text="ɪn 1465 ðeɪ bɪɡˈæn tə pɹˈɪnt .", is_kept=False)
    long = voice.add(text="lˈɑː " * 102 + "a", frames=480000, is_kept=False)
    voice.add("two.wav", is_kept=False)
    voice.lines.pop()
    lacking = voice.add_line("two.wav|ðɪs hæz nˈoʊ spˈiːkɚ .")
    return [
        ("channels", "stereo.wav"),
        ("sample_rate", "fast.wav"),
        ("too_short", "short.wav"),
        ("symbols", plain),
        ("symbols", digit),
        ("text_length", long),
        ("bad_row", lacking),
    ]


@pytest.mark.parametrize(
    "trainer", [name if name in ("xtts", "gpt-sovits") else kit.full(name) for name in LISTS]
)
def test_planted_faults_are_named_and_the_fix_keeps_texts_and_speakers(trainer):
    voice = Voice(trainer)
    planted = globals()[f"plant_{trainer.replace('-', '_')}"](voice)
    voice.add("gone.wav", is_kept=False)
    (voice.folder / "wavs/gone.wav").unlink()
    planted += [("missing", "gone.wav"), ("no_text", voice.add(text="", is_kept=False))]
    # Piper's layout is also other trainers', whose rules would refuse its stereo file.
    result = audionorm.audit(voice.lists, **({"profile": trainer} if trainer == "piper" else {}))
    assert result.exit_code == 1
    assert result.details["profile"] == trainer
    assert faults(result) == sorted((code, str(place)) for code, place in planted)

    fixed = run_the_fix(result)
    assert sorted((row["speaker"], row["text"]) for row in manifest(fixed)) == sorted(voice.rows)
    listed = read_as_trainer(trainer, fixed / "filelists")
    assert sorted(row[1:] for row in listed) == sorted(
        (who, text.replace(" | ", " ")) for who, text in voice.rows
    )
    assert all(os.path.isfile(fixed / "filelists" / row[0]) for row in listed)


@needs_espeak
def test_a_styletts2_list_of_plain_words_is_phonemized_by_the_fix():
    voice = Voice("styletts2", 0)
    for number in range(12):
        voice.add(text=f"This is the line with the number {number}.")
    result = audionorm.audit(voice.list)
    assert {finding.code for finding in result.findings} == {"symbols"}
    assert "language for en" in result.next_steps[0]
    listed = read_as_trainer("styletts2", run_the_fix(result) / "filelists")
    assert sum("nˈʌmbɚ" in text for _, _, text in listed) == 12


@pytest.mark.parametrize(("trainer", "is_fatal"), [(name, name != "f5") for name in LISTS])
def test_a_byte_order_mark(trainer, is_fatal):
    voice = Voice(trainer)
    voice.list.write_text(voice.list.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    result = audionorm.audit(voice.lists)
    assert result.details["profile"] == trainer
    assert faults(result) == [("bad_row", "1")] * is_fatal


@pytest.mark.parametrize("trainer", ["coqui", "f5"])
def test_a_list_without_its_header(trainer):
    voice = Voice(trainer)
    voice.list.write_text("\n".join(voice.lines[1:]), "utf-8")
    result = audionorm.audit(voice.lists, profile=trainer)
    assert faults(result) == [("bad_row", "1")]
    assert len(manifest(run_the_fix(result))) == len(voice.rows)


def test_a_list_in_another_format_gets_a_fix():
    paths = fill("theirs", 12, 40000, 22050)
    Path("theirs/list.csv").write_text(
        "path,text\n" + "".join(f"{path.name},Some words here.\n" for path in paths)
    )
    result = audionorm.audit("theirs/list.csv", profile="piper")
    assert result.exit_code == 1
    assert [row["text"] for row in manifest(run_the_fix(result))] == ["Some words here."] * 12


def test_ljspeechs_layout_may_be_any_trainers():
    paths = fill("lj/wavs", 99, 9000, 22050)
    Path("lj/metadata.csv").write_text("".join(f"{path.stem}|Hello.|Hello.\n" for path in paths))
    guessed = audionorm.audit("lj")
    assert guessed.details["profile"] == "coqui"
    assert guessed.findings == ()
    assert guessed.notes[0].startswith("It is too small for Coqui")
    assert "needs 100" in guessed.notes[0]
    assert found(audionorm.audit("lj", profile="coqui")) == [("too_few_clips", "lj")]
    write("lj/wavs/last.wav", noise(9000, 100), 22050)
    with open("lj/metadata.csv", "a") as file:
        file.write("last|Bye.|Bye.\n")
    assert audionorm.audit("lj", profile="coqui").findings == ()


@pytest.mark.parametrize(
    ("shape", "profile", "code", "speakers"),
    [
        kit.full("{stem}|{text}|", None, "no_text", 1),
        ("{stem}|{text}|", "coqui", "no_text", 1),
        ("{stem}|{text}", "coqui", "bad_row", 1),
        kit.full("{stem}.wav|{text}|{text}", "coqui", "missing", 1),
        kit.full("{stem}|{speaker}|{text}", "coqui", "speaker_id", 2),
        kit.full("{stem}|{text},,,", None, "bad_row", 1),
        kit.full('"{stem}|{text}"', None, "bad_row", 1),
        kit.full("{upper}|{text}", None, "missing", 1),
    ],
)
@kit.needs_linux
def test_the_usual_mistakes_in_ljspeechs_layout(shape, profile, code, speakers):
    texts, rows = [f"This is line {index} of it." for index in range(12)], []
    for index, path in enumerate(fill("lj/wavs", 12, 33000, 22050)):
        names = {"stem": path.stem, "upper": path.stem if index else path.stem.upper()}
        rows.append(shape.format(text=texts[index], speaker=("ann", "bob")[index % 2], **names))
    Path("lj/metadata.csv").write_text("\n".join(rows))
    result = audionorm.audit("lj", **({"profile": profile} if profile else {}))
    assert {name for name, _ in found(result, severity="error")} - {"too_few_clips"} == {code}
    fixed = manifest(run_the_fix(result))
    assert sorted(row["text"] for row in fixed) == sorted(texts)
    assert len({row["speaker"] for row in fixed}) == speakers


def test_a_fix_keeps_a_clip_that_only_our_own_limit_would_drop():
    voice = Voice("piper", 9)
    voice.add(frames=43 * 22050, text=" ".join(f"Word number {n}." for n in range(40)))
    voice.add_line("")
    assert len(manifest(run_the_fix(audionorm.audit(voice.list)))) == 10


def test_a_list_in_a_legacy_encoding():
    voice = Voice("gpt-sovits", 0)
    voice.add(text="今日はとても良い天気ですね。", language="JP")
    voice.list.write_text(voice.list.read_text("utf-8"), "cp932")
    result = audionorm.audit(voice.list)
    assert faults(result) == [("bad_row", "1")]
    assert "text.encoding" in result.next_steps[0]
    fixed = run_the_fix(audionorm.audit(voice.list, text={"encoding": "cp932"}))
    assert manifest(fixed)[0]["text"] == voice.rows[0][1]


def test_a_project_of_f5s_web_page():
    paths = fill("voice_char/wavs", 12, 30000, 24000)
    Path("voice_char/metadata.csv").write_text(
        "".join(f"{path.stem}|Some words.\n" for path in paths), "utf-8-sig"
    )
    result = audionorm.audit("voice_char")
    assert result.details["profile"] == "f5"
    assert result.findings == ()


def test_a_guess_of_piper_keeps_the_rules_of_any_trainer():
    voice = Voice("piper")
    voice.add("stereo.wav", channels=2)
    assert faults(audionorm.audit(voice.folder)) == [("channels", "stereo.wav")]


def test_a_gpt_sovits_list_from_another_machine():
    voice = Voice("gpt-sovits")
    voice.list.write_text(
        voice.list.read_text()
        .replace(f"{voice.folder}/wavs/", '"D:\\voice\\')
        .replace(".wav", '.wav"')
    )
    result = audionorm.audit(voice.list)
    assert result.findings == ()
    assert f"under {voice.folder / 'wavs'}" in result.notes[0]
    os.rename("theirs/wavs", "elsewhere")
    assert audionorm.audit(voice.list).exit_code == 1
    assert audionorm.audit(voice.list, trainer={"audio_dir": "elsewhere"}).findings == ()


@pytest.mark.parametrize(
    ("trainer", "cached", "is_found"),
    [
        ("piper", "theirs/cache/1_This.audio.pt", True),
        ("coqui", "theirs/cache/bmFtZQ==_phoneme.npy", True),
        ("f5", "theirs/raw.arrow", True),
        ("gpt-sovits", "logs/2-name2text.txt", False),
        ("rvc", "logs/2a_f0/0_1.wav.npy", False),
        ("rave", "logs/data.mdb", False),
    ],
)
def test_a_cache_from_before_a_change(trainer, cached, is_found):
    paths = Voice(trainer).lists if trainer in LISTS else fill("theirs", 1, 2_500_000, 44100)
    Path(cached).parent.mkdir(parents=True, exist_ok=True)
    Path(cached).touch()
    settings = {"profile": trainer, "trainer": {} if is_found else {"cache": "logs"}}
    assert audionorm.audit(paths, **settings).findings == ()
    os.utime(cached, (0, paths[0].stat().st_mtime - 1))
    assert [finding.code for finding in audionorm.audit(paths, **settings).findings] == [
        "stale_cache"
    ]


def test_a_broken_rvc_folder():
    fill("voice", 9, 200_000, 40000)
    write("voice/stereo.flac", noise(200_000, 50, channels=2), 48000)
    write("voice/other.aiff", noise(200_000, 51), 40000)
    write("voice/short.wav", noise(30299, 52), 40000)
    write("voice/more takes/a.wav", noise(200_000, 53), 40000)
    Path("voice/notes.txt").write_text("to do")
    result = audionorm.audit("voice", profile="rvc", trainer={"batch_size": 4})
    assert faults(result) == [
        ("bad_name", "more takes"),
        ("not_audio", "notes.txt"),
        ("sample_format", "other.aiff"),
        ("too_short", "short.wav"),
    ]
    fixed = run_the_fix(result)
    assert len({row["source"] for row in manifest(fixed)}) == 12
    assert audionorm.audit(fixed / "clips", profile="rvc", trainer={"batch_size": 4}).findings == ()


def test_applios_numbered_speakers_stay_apart():
    for number in range(2):
        fill(f"voices/{number}", 9, 120_000, 40000, seed=10 * number)
    write("voices/1/short.wav", noise(9000, 50), 40000)
    result = audionorm.audit("voices")
    assert result.details["profile"] == "rvc"
    assert faults(result) == [("too_short", "short.wav")]
    fixed = run_the_fix(result)
    for row in manifest(fixed):
        assert (fixed / "filelists/speakers" / row["source"][0] / Path(row["path"]).name).exists()


@kit.needs_ffmpeg
def test_a_broken_rave_folder():
    write("music/long.flac", noise(8 * 262144), 44100)
    write("music/deep/fast.wav", noise(2 * 286000, 1), 48000)
    write("music/stereo.wav", noise(262144, 2, channels=2), 44100)
    write("music/short.wav", noise(262143, 3), 44100)
    kit.ffmpeg("-i", write("a.wav", noise(270000, 4), 44100), "-c:a", "alac", "music/other.m4a")
    Path("music/cover.jpg").write_bytes(b"\xff\xd8")
    result = audionorm.audit("music", profile="rave")
    assert faults(result) == [
        ("channels", "stereo.wav"),
        ("sample_format", "other.m4a"),
        ("too_short", "short.wav"),
    ]
    assert [row["num_samples"] for row in manifest(run_the_fix(result))] == [262144] * 12


def test_a_constant_clip_for_gpt_sovits():
    voice = Voice("gpt-sovits")
    write("theirs/wavs/take1.wav", np.zeros(96000), 32000)
    assert found(audionorm.audit(voice.list), severity="error") == [("silent", "take1.wav")]


@pytest.mark.parametrize("trainer", ["coqui", "xtts"])
def test_a_training_list_is_audited_with_its_validation_list(trainer):
    voice = Voice(trainer)
    voice.add_line("wavs/gone.wav|It is not there.|bob")
    (voice.folder / "other_val.csv").write_text("Not this set's.")
    result = audionorm.audit(voice.list)
    assert faults(result) == [("missing", "gone.wav")]
    assert str(voice.lists[1]) in " ".join(result.notes)
    rows = manifest(run_the_fix(result))
    assert sorted((row["speaker"], row["text"]) for row in rows) == sorted(voice.rows)
    assert [row["source"] for row in rows if row["split"] == "val"] == ["take1.wav"]
