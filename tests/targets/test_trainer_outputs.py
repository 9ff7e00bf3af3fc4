"""Our outputs and exports for each trainer: their lists, their commands, and changing between them."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import audionorm
from audionorm.core.rows import SPLITS
from audionorm.targets.phonemes import phonemize
from tests import kit
from tests.kit import found, manifest, noise, write
from tests.voices import LISTS, needs_espeak, read_as_trainer

TEXTS = [
    '"Come in," she said.',
    '"It is never closed.',
    "One | two, and three.",
    *(f"This is line {n} of it." for n in range(11)),
]
TRAINERS = [pytest.param(name, marks=[needs_espeak] * (name == "styletts2")) for name in LISTS]


def make_input(texts=TEXTS, speakers=("19", "A|B")):
    rows = []
    for index, text in enumerate(texts):
        write(f"raw/{index}.flac", noise(33000 + index, index), 22050)
        rows.append(
            {"path": f"{index}.flac", "text": text, "speaker": speakers[index % len(speakers)]}
        )
    Path("raw/metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))


def make(profile, **settings):
    return audionorm.normalize(
        input="raw", output="out", profile=profile, **({"language": "en"} | settings)
    )


def assert_lists_hold(trainer, folder, rows, root=""):
    listed = {
        Path(path).stem: (speaker, text) for path, speaker, text in read_as_trainer(trainer, folder)
    }
    assert all(Path(root, row[0]).is_file() for row in read_as_trainer(trainer, folder))
    assert listed.keys() == {row["id"] for row in rows}
    for row in rows:
        speaker, text = row["speaker"].replace("|", " "), row["text"].replace(" | ", " ")
        if trainer == "styletts2":
            speaker = str(
                json.loads(Path("out/filelists/speakers.json").read_text())[row["speaker"]]
            )
            text = phonemize(text, "en-us")
        assert listed[row["id"]] == (None if trainer == "f5" else speaker, text)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_an_output_holds_every_row_and_passes_its_audit(trainer):
    make_input()
    result = make(trainer)
    assert found(result, severity="error") == []
    assert sorted(row["text"] for row in manifest("out")) == sorted(TEXTS)
    assert_lists_hold(trainer, "out/filelists", manifest("out"), root="out/filelists")
    assert audionorm.verify("out").exit_code == audionorm.audit("out").exit_code == 0
    assert audionorm.audit("out/filelists", profile=trainer).exit_code == 0
    named = re.findall(r"/\S+/filelists/\w+\.\w+", " ".join(result.next_steps))
    assert named
    assert all(map(os.path.isfile, named))


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("speakers", [("19", "0"), (None,)])
def test_an_edit_of_a_list_becomes_one_correction_and_renames_the_cache(trainer, speakers):
    make_input(speakers=speakers)
    before = make(trainer)
    path = next(Path("out/filelists").glob("train.*"))
    old, new = ("lˈaɪn", "pˈɑːɹt") if trainer == "styletts2" else ("line", "part")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    after = make(trainer)
    assert after.exit_code == 0
    assert found(after, "edited_list") == []
    (correction,) = kit.json_lines("out/corrections.jsonl")
    assert correction.keys() == {"clip", "text"}
    assert sum(new in row["text"] for row in manifest("out")) == 1
    assert (before.next_steps == after.next_steps) == (trainer in ("xtts", "styletts2"))


@pytest.mark.parametrize("trainer", TRAINERS)
def test_an_export_leaves_out_what_the_trainer_would_lose(trainer):
    make_input([*TEXTS, "Oh."])
    write(f"raw/{len(TEXTS)}.flac", noise(300), 22050)
    make("generic")
    result = audionorm.export("out", format=trainer, to="theirs")
    rows = [row for row in manifest("out") if row["text"] != "Oh."]
    assert result.exit_code == 0
    assert result.totals["left_out"] == {"too_short": 1}
    assert len(found(result, "too_short")) == 1
    assert bool(found(result, "sample_rate")) == (trainer == "styletts2")
    if trainer != "piper":  # test_export_safety.py reads its own layout.
        assert_lists_hold(trainer, "theirs", rows, root="theirs")
    # The lists of these two are also those of other trainers.
    asked = {"profile": trainer} if trainer in ("piper", "xtts") else {}
    audited = audionorm.audit("theirs", **asked)
    assert audited.exit_code == 0
    assert audited.details["profile"] == trainer


@pytest.mark.parametrize(
    "trainer", [*(case for case in TRAINERS if case.values != ("piper",)), "vits"]
)
def test_an_export_holds_the_rows_of_its_profiles_lists_in_their_splits(trainer):
    def rows_by_list(folder):
        return {
            path.name: [re.sub(r"[^|]*(clips|wavs)/", "", line) for line in kit.lines(path)]
            for split in SPLITS
            for path in Path(folder).glob(f"{split}.*")
        }

    make_input()
    make(trainer, split={"val": 1, "test": 1})
    assert audionorm.export("out", format=trainer, to="theirs").exit_code == 0
    assert len(rows_by_list("theirs")) == 3
    assert rows_by_list("theirs") == rows_by_list("out/filelists")


def test_a_vits_export_is_16_bit_wav_and_its_command_names_its_lists():
    make_input()
    make("generic", format="flac")
    result = audionorm.export("out", format="vits", to="theirs")
    lists = [os.path.abspath(f"theirs/{split}.txt") for split in ("train", "val")]
    assert f"--filelists {' '.join(lists)} " in result.next_steps[1]
    assert found(audionorm.audit(*lists), severity="error") == []
    make("generic", sample_format="int24")
    result = audionorm.export("out", format="vits", to="theirs")
    assert found(result, severity="error") == [("sample_format", "out")]


def test_a_vits_export_of_phonemes_is_not_to_be_cleaned_again():
    make_input(["ðɪs ɪz ðə lˈaɪn"] * 3)
    make("generic")
    result = audionorm.export("out", format="vits", to="theirs")
    assert result.exit_code == 0
    assert "preprocess.py" not in " ".join(result.next_steps)


@needs_espeak
def test_an_export_of_too_few_clips_or_no_language():
    make_input(TEXTS[:5])
    make("generic", language=None)
    with pytest.raises(audionorm.ConfigError, match="needs the language"):
        audionorm.export("out", format="gpt-sovits", to="theirs")
    make("generic")
    result = audionorm.export("out", format="styletts2", to="theirs")
    assert found(result, severity="error") == [("too_few_clips", "theirs")]


@pytest.mark.parametrize("trim", [False, True])
def test_another_profile_decodes_only_what_it_would_cut_otherwise(trim):
    make_input([*TEXTS, "Oh.", "Ah."])
    write(f"raw/{len(TEXTS)}.flac", noise(9000), 22050)
    write(f"raw/{len(TEXTS) + 1}.flac", noise(900), 22050)
    make("vits", trim=trim)
    decoded = [
        make(name, trim=trim).details["decoded"] for name in ("piper", "coqui", "xtts", "xtts")
    ]
    assert decoded == ([1, 0, 2, 0] if trim else [0, 0, 1, 0])
    audionorm.normalize(input="raw", output="fresh", profile="xtts", language="en", trim=trim)
    assert manifest("out") == manifest("fresh")
    assert kit.sources("out") == kit.sources("fresh")
    assert sorted(os.listdir("out/filelists")) == ["speakers.json", "train.csv", "val.csv"]


@needs_espeak
def test_an_edit_is_read_as_the_profile_that_wrote_the_list():
    make_input()
    make("vits")
    path = Path("out/filelists/train.txt")
    path.write_text(path.read_text().replace("line", "part", 1))
    assert make("styletts2").exit_code == 0
    assert [row.keys() for row in kit.json_lines("out/corrections.jsonl")] == [{"clip", "text"}]
    assert path.read_text("utf-8").count("pˈɑːɹt") == 1


@pytest.mark.parametrize("trainer", ["xtts", "gpt-sovits", "styletts2", "piper", "coqui"])
def test_a_language_is_asked_for_before_any_work(trainer):
    make_input(["Das ist der Satz, und er ist nicht lang."] * 12)
    with pytest.raises(audionorm.ConfigError, match="--set language=de"):
        make(trainer, language=None)
    assert not Path("out").exists()


def test_a_language_and_a_spreadsheets_commas_in_an_edited_list():
    make_input([text for text in TEXTS if "," not in text and '"' not in text])
    make("gpt-sovits")
    path = Path("out/filelists/train.list")
    path.write_text(path.read_text().replace("|en|", "|ko|", 1).replace("\n", ",,\n"))
    assert found(make("gpt-sovits"), severity="error") == []
    assert ",," not in path.read_text()
    assert [list(row.items())[1:] for row in kit.json_lines("out/corrections.jsonl")] == [
        [("language", "ko")]
    ]
    assert sum(row["language"] == "ko" for row in manifest("out")) == 1


def test_piper_says_that_it_assumes_english_and_refuses_two_languages():
    make_input()
    assert "taken for English" in make("piper", language=None).next_steps[0]
    assert "--data.espeak_voice de " in make("piper", language="de").next_steps[-1]
    text = Path("raw/metadata.jsonl").read_text()
    Path("raw/metadata.jsonl").write_text(text.replace("{", '{"language": "de", ', 3))
    assert found(make("piper"), severity="error") == [("trainer_config", "out")]


def test_styletts2_takes_ipa_without_espeak(monkeypatch):
    monkeypatch.setenv("PATH", "")
    make_input()
    with pytest.raises(audionorm.AudionormError, match="espeak-ng is not on the PATH") as raised:
        make("styletts2")
    assert raised.value.exit_code == 4
    assert not Path("out").exists()
    assert make("styletts2", text={"cleaned": True}).exit_code == 1
    make_input([f"ðɪs ɪz lˈaɪn {'ə' * n} ." for n in range(1, 12)])
    assert make("styletts2", language=None, text={"cleaned": True}).exit_code == 0


@needs_espeak
def test_phonemes_are_espeaks_own_with_the_punctuation_kept():
    def said(words):
        return subprocess.check_output(
            ["espeak-ng", "-q", "--ipa", "-v", "en-us", words], text=True
        ).strip()

    assert phonemize("“It costs 3.50, [[a]] -v”—no?", "en-us") == (
        f"“ {said('It costs 3.50')} , {said('a -v')} ” — {said('no')} ?"
    )
    make_input(["今日はとても良い天気ですね。"] * 12)
    with pytest.raises(audionorm.ConfigError, match="cannot read ja"):
        make("styletts2", language="ja")
    with pytest.raises(audionorm.ConfigError, match="no voice xx"):
        make("styletts2", language="xx")


def test_rvc_and_rave_get_one_folder_that_they_use_whole():
    write("raw/long.flac", noise(60 * 48000, channels=2), 48000)
    result = audionorm.normalize(input="raw", output="out", profile="rvc")
    assert all(30300 <= row["num_samples"] <= 270285 for row in manifest("out"))
    assert sum(row["duration"] for row in manifest("out")) == 60
    assert f"--dataset-path {os.path.abspath('out/clips')} " in result.next_steps[1]
    result = audionorm.normalize(input="raw", output="out", profile="rave")
    assert [row["num_samples"] for row in manifest("out")] == [262144] * 10
    assert result.findings == ()
    assert audionorm.audit("out").findings == ()


def test_xtts_takes_only_paths_that_start_in_its_lists_folder():
    make_input()
    make("xtts")
    folder = Path("out/filelists").absolute()
    paths = [folder / row[0] for row in read_as_trainer("xtts", folder)]
    assert [path.is_relative_to(folder) for path in paths] == [True] * len(TEXTS)
    Path("lists").mkdir()
    for name in ("train.csv", "val.csv"):
        rows = (folder / name).read_text("utf-8").replace("../", f"{folder.parent}/")
        Path("lists", name).write_text(rows, "utf-8")
    lists, settings = ["lists/train.csv", "lists/val.csv"], {"profile": "xtts", "language": "en"}
    faults = found(audionorm.audit(lists, **settings), severity="error")
    assert faults == [("bad_row", "train.csv"), ("bad_row", "val.csv")]
    assert audionorm.audit(lists, **settings, trainer={"audio_dir": "out"}).exit_code == 0


def test_an_edited_list_of_an_earlier_profile_is_taken_in_and_goes():
    def edit(name, old, new):
        path = Path("out/filelists", name)
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    make_input()
    make("xtts", sample_rate=32000)
    edit("train.csv", "line 1 of", "part 1 of")
    make("gpt-sovits")
    edit("train.list", "line 3 of", "part 3 of")
    make("gpt-sovits")
    assert not Path("out/filelists/train.csv").exists()
    assert sorted(path.suffix for path in Path("out/backups").iterdir()) == [".csv", ".list"]
    make("xtts", sample_rate=32000)
    make("xtts", sample_rate=32000)
    assert sum("part" in row["text"] for row in manifest("out")) == 2
    assert found(make("xtts", sample_rate=32000), "edited_list") == []


@pytest.mark.parametrize("trainer", ["piper", "coqui", "gpt-sovits", "f5"])
@pytest.mark.parametrize("speakers", [("ann", "ann", None), ("ann", "bo"), (None,)])
def test_clips_without_a_speaker_among_named_ones(trainer, speakers):
    make_input(speakers=speakers)
    result = make(trainer)
    listed = {speaker for _, speaker, _ in read_as_trainer(trainer, "out/filelists")}
    is_one_more = "unknown" in listed and len(listed) > 1
    assert len(found(result, "speaker_id")) == is_one_more
    assert is_one_more == (len(speakers) == 3 and trainer != "f5")
