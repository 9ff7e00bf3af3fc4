"""JSON lines, Kaldi folders and sidecars: what we write, what an edit does, and what `audit` names."""

import json
import shlex
from pathlib import Path

import pytest

import audionorm
from audionorm.cli.main import main
from tests import kit
from tests.kit import found, full, json_lines, lines, manifest, noise, write
from tests.models.speech import require_model

WORDS = ("apples", "bridges", "candles", "dragons", "engines", "forests")
VOICES = (
    "whisper",
    "ctc",
    "qwen3-tts",
    "voxcpm",
    "cosyvoice",
    "orpheus",
    "fish-speech",
    "style-bert-vits2",
)


def write_input(column="text", seconds=2):
    rows = []
    for index, word in enumerate(WORDS):
        write(f"raw/{index}.flac", noise(seconds * 24000, index), 24000)
        rows.append({"path": f"{index}.flac", column: f"we saw some {word}"})
        if column == "caption":
            rows[-1]["bpm"] = 90 + index
    write_rows("raw/metadata.jsonl", rows)


def write_rows(path, rows):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Path(path).write_text(
        "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)
    )


def make(profile, **settings):
    return audionorm.normalize(
        input="raw", output="out", profile=profile, language="en", report=False, **settings
    )


def training_rows(profile, folder):
    """The audio and the text of each row, read as the trainer does."""
    folder = Path(folder)
    if profile == "cosyvoice":
        scp, texts = (
            dict(line.split(" ", 1) for line in lines(folder / "train" / name))
            for name in ("wav.scp", "text")
        )
        return [(Path(scp[utterance]), texts[utterance]) for utterance in scp]
    if profile == "fish-speech":
        return [
            (path, lines(path.with_suffix(".lab"))[0]) for path in folder.glob("data/train/*/*.wav")
        ]
    if profile == "style-bert-vits2":
        rows = (line.split("|") for line in lines(folder / "esd.list"))
        return [
            (folder / "raw" / path, text) for path, _, language, text in rows if language == "EN"
        ]
    if profile == "stable-audio":
        module = {}
        (dataset,) = json.loads((folder / "train.json").read_text())["datasets"]
        exec(Path(dataset["custom_metadata_module"]).read_text(), module)
        paths = Path(dataset["path"]).glob("*.wav")
        prompts = [
            (path, module["get_custom_metadata"]({"path": path}, None)["prompt"]) for path in paths
        ]
        return [(path, prompt.rpartition(", ")[0]) for path, prompt in prompts]
    if profile == "musicgen":
        paths = [Path(row["path"]) for row in json_lines(folder / "train/data.jsonl")]
        return [
            (path, json.loads(path.with_suffix(".json").read_text())["description"])
            for path in paths
        ]
    return [(Path(row["audio"]), row["text"]) for row in json_lines(folder / "train.jsonl")]


def assert_trains_on_train(profile, folder):
    listed = training_rows(profile, folder)
    rows = [row for row in manifest("out") if row["split"] == "train"]
    assert {path.stem: text for path, text in listed} == {
        row["id"]: row["text"] or row["caption"] for row in rows
    }
    assert all(path.is_file() for path, _ in listed)


@pytest.mark.parametrize("profile", [*map(full, VOICES), full("stable-audio"), "musicgen"])
def test_an_output_and_its_export_give_the_trainer_just_the_training_clips(profile):
    write_input("text" if profile in VOICES else "caption")
    assert make(profile, split={"val": 1, "test": 1}).exit_code == 0
    assert_trains_on_train(profile, "out/filelists")
    assert found(audionorm.verify("out")) == []
    assert found(audionorm.audit("out"), severity="error") == []
    assert audionorm.export("out", profile, "theirs").exit_code == 0
    assert_trains_on_train(profile, "theirs")
    assert len(list(Path("theirs").rglob("*.wav"))) == len(WORDS)
    assert found(audionorm.audit("theirs", profile=profile), severity="error") == []


@pytest.mark.full
@pytest.mark.parametrize("profile", ["qwen3-tts", "cosyvoice", "fish-speech", "style-bert-vits2"])
def test_an_edited_text_is_a_correction(profile):
    write_input()
    make(profile)
    files = (
        path
        for path in Path("out/filelists").rglob("*")
        if path.is_file() and path.suffix != ".wav"
    )
    (path,) = (path for path in files if "dragons" in path.read_text())
    path.write_text(path.read_text().replace("dragons", "wagons"))
    assert found(make(profile), "edited_list") == []
    assert [row["text"] for row in json_lines("out/corrections.jsonl")] == ["we saw some wagons"]
    assert_trains_on_train(profile, "out/filelists")


@pytest.mark.full
def test_links_and_sidecars_follow_the_set():
    write_input(seconds=30)
    make("fish-speech", ignore=["text_rate", "no_speech"])
    assert sorted(
        len(list(folder.glob("*.wav"))) for folder in Path("out/filelists/data/train").iterdir()
    ) == [1, 5]
    for path in Path("out/filelists").rglob("*.wav"):
        path.with_suffix(".npy").touch()
    assert found(audionorm.verify("out")) == []
    make("voxcpm")
    assert not Path("out/filelists/data").exists()


@pytest.mark.full
def test_each_cut_has_its_recordings_caption_and_tags():
    write("raw/jazz/a.wav", noise(96000, channels=2), 24000)
    write_rows(
        "raw/metadata.jsonl",
        [{"path": "jazz/a.wav", "caption": "Slow piano.", "instrument": "piano; bass", "bpm": 80}],
    )
    make("stable-audio", chunk={"seconds": 1}, labels={"by": "folder"})
    prompts = [json.loads(path.read_text()) for path in Path("out/filelists/audio").rglob("*.json")]
    assert prompts == [{"prompt": "Slow piano, bass, jazz, 80 BPM"}] * 4
    assert {row["channels"] for row in manifest("out")} == {2}


@pytest.mark.parametrize("column", ["text", full("prompt")])
def test_a_music_model_takes_another_column_for_the_caption(column):
    write_input(column)
    result = make("musicgen", chunk={"seconds": 1})
    assert found(result, "no_text") + found(result, severity="error") == []
    captions = [text for _, text in training_rows("musicgen", "out/filelists")]
    assert sorted(captions) == sorted([f"we saw some {word}" for word in WORDS] * 2)


def take(number, rate=24000, seconds=2, folder="theirs/wavs", extension="wav"):
    samples = noise(round(seconds * rate), number)
    return str(write(Path(f"{folder}/{number}.{extension}").absolute(), samples, rate))


def text(number):
    return f"we saw some {WORDS[number % 6]} and {WORDS[number // 6]}"


def plant_in_json_lines(**keys):
    rows = [{"audio": take(n), "text": text(n), **keys} for n in range(7)]
    rows[3]["audio"] = rows[3]["audio"].replace("3.wav", "gone.wav")
    rows[4]["text"] = ""
    rows[5]["text"] = 12
    del rows[6]["text"]
    rows.append(json.dumps(rows[0])[:-1])
    return rows, [
        ("missing", "gone.wav"),
        ("no_text", 5),
        ("bad_row", 6),
        ("bad_row", 7),
        ("bad_row", 8),
    ]


def plant_qwen3_tts():
    rows, faults = plant_in_json_lines(ref_audio=take(20, 16000))
    other = {"audio": take(9, 44100), "text": text(9), "ref_audio": take(21)}
    write_rows("theirs/train_raw.jsonl", [*rows, "", other])
    return [*faults, ("bad_row", 9), ("bad_row", 10), ("sample_rate", "20.wav")]


def plant_voxcpm():
    rows, faults = plant_in_json_lines(duration=2)
    write_rows(
        "theirs/train.jsonl", [*rows, "", {"audio": take(9), "text": text(9), "duration": 2000}]
    )
    return [*faults, ("bad_row", 10)]


def plant_orpheus():
    rows, faults = plant_in_json_lines()
    write_rows("theirs/train.jsonl", [*rows, {"audio": take(9, 16000), "text": text(9)}])
    return [*faults, ("sample_rate", "9.wav")]


def plant_whisper():
    rows, faults = plant_in_json_lines()
    timed = [{"audio": take(n), "text": f"<|0.00|> {text(n)}<|1.9{n - 10}|>"} for n in (10, 11)]
    write_rows("theirs/train.jsonl", [*rows, *timed])
    return [*faults, ("symbols", 10)]


def plant_ctc():
    rows, faults = plant_in_json_lines()
    more = [
        {"audio": take(9), "text": "we saw 12 apples there"},
        {"audio": take(10, seconds=0.2), "text": "oh"},
    ]
    write_rows("theirs/train.jsonl", [*rows, *more])
    return [*faults, ("symbols", 9), ("too_short", "10.wav")]


def plant_cosyvoice():
    paths = [
        take(0),
        take(1),
        take(2, folder="theirs/my wavs"),
        take(3, 8000),
        take(4, seconds=0.9),
        take(5),
    ]
    write_rows("theirs/train/wav.scp", [f"u{n} {path}" for n, path in enumerate(paths)])
    write_rows("theirs/train/text", [*(f"u{n} {text(n)[:16]}" for n in range(6)), ""])
    write_rows("theirs/train/utt2spk", [f"u{n} ann" for n in range(5)])
    on_rows = [("bad_row", 3), ("bad_row", 6), ("bad_row", 7)]
    return [
        *on_rows,
        ("sample_rate", "3.wav"),
        ("too_short", "4.wav"),
        ("trainer_config", "instruct"),
    ]


def plant_style_bert_vits2():
    for number, extension in enumerate(("wav", "flac", "flac", "wav", "wav")):
        take(number, folder="theirs/raw", extension=extension)
    take(5, seconds=0.38, folder="theirs/raw")
    starts = ("0.wav|a|EN", "1.wav|a|EN", "2.flac|a|EN", "3.wav|a|en", "4.wav|EN")
    rows = [f"{start}|{text(n)}" for n, start in enumerate(starts)]
    write_rows("theirs/esd.list", [*rows, "5.wav|a|EN|oh", f"gone.wav|a|EN|{text(6)}"])
    return [
        ("bad_row", 3),
        ("bad_row", 4),
        ("bad_row", 5),
        ("too_short", "5.wav"),
        ("missing", "gone.wav"),
    ]


def plant_fish_speech():
    for number in range(4):
        path = Path(take(number, folder="theirs/ann"))
        path.with_suffix(".txt" if number == 3 else ".lab").write_text(text(number))
    return [("no_text", "3.wav")]


def plant_musicgen():
    rows = [{"path": take(n), "duration": 2, "sample_rate": 24000} for n in range(5)]
    info = dict.fromkeys(
        ("title", "artist", "key", "bpm", "genre", "moods", "name", "instrument", "description")
    )
    for number, content in enumerate((info, info, {"description": "Rain"})):
        write_rows(f"theirs/wavs/{number}.json", [content])
    rows[1]["duration"] = 30
    del rows[4]["sample_rate"]
    write_rows("theirs/data.jsonl", rows)
    return [("bad_row", 2), ("bad_row", "2.json"), ("no_labels", "3.wav"), ("bad_row", 5)]


@pytest.mark.parametrize("profile", [*VOICES, "musicgen"])
def test_audit_names_the_planted_faults_and_no_others(profile):
    planted = globals()[f"plant_{profile.replace('-', '_')}"]()
    is_recognized = profile in ("qwen3-tts", "style-bert-vits2", "musicgen")
    result = audionorm.audit("theirs", **({} if is_recognized else {"profile": profile}))
    named = [
        (
            finding.code,
            finding.line if finding.line and finding.code != "missing" else Path(finding.path).name,
        )
        for finding in result.findings
    ]
    assert sorted(named, key=str) == sorted(planted, key=str)


@pytest.mark.full
@pytest.mark.parametrize("profile", [*VOICES, "musicgen"])
def test_the_fix_of_an_audit_keeps_the_sound_rows(profile):
    if profile == "whisper":
        require_model("openai/whisper-small")  # For its tokenizer.
    globals()[f"plant_{profile.replace('-', '_')}"]()
    words = shlex.split(audionorm.audit("theirs", profile=profile).next_steps[1])
    main(words[1:])
    rows = {Path(row["source"]).name: row for row in manifest(words[-1])}
    assert profile == "musicgen" or rows["0.wav"]["text"].startswith("we saw some appl")


@pytest.fixture
def labelled():
    """An output with two speakers, a validation clip, a clip without text and a column with a gap."""
    kit.fill("raw", 4, 32000)
    rows = [
        {
            "path": f"f00{n}.wav",
            "text": text(n) if n else "",
            "speaker": "ab"[n % 2],
            "age": n or None,
            "serial": 2**63 + n,
        }
        for n in range(4)
    ]
    write_rows("raw/metadata.jsonl", rows)
    audionorm.normalize(
        input="raw",
        output="out",
        sample_rate=16000,
        split={"assign": {"val": ["f003.wav"]}},
        report=False,
    )
    return manifest("out")


def test_jsonl_has_the_keys_that_are_asked_for(labelled):
    fields = ("wav=relative_path", "says=text", "duration", "years=extra.age", "prompt=reference")
    assert (
        main(
            [
                "export",
                "out",
                "--format",
                "jsonl",
                "--to",
                "to",
                *(f"--field={field}" for field in fields),
            ]
        )
        == 0
    )
    names = [f"audio/{row['id']}.wav" for row in labelled]
    assert json_lines("to/val.jsonl") == [
        {
            "wav": names[3],
            "says": text(3),
            "duration": 2.0,
            "years": 3,
            "prompt": str(Path("to", names[1]).absolute()),
        }
    ]
    assert [row["wav"] for row in json_lines("to/train.jsonl")] == names[1:3]


@pytest.mark.full
@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("jsonl", {"path": "wav"}, "Did you mean wav=path"),
        ("jsonl", {"wav": "path", "who": "speakr"}, "Did you mean speaker"),
        ("jsonl", {"says": "text"}, "No field names the audio"),
        ("nemo", {"wav": "path"}, "Use --format jsonl"),
        ("qwen3-tts", {}, "Use 24000. Give that to `audionorm normalize`, and export again"),
    ],
)
def test_an_export_that_cannot_be_made_says_why(labelled, kind, fields, message):
    with pytest.raises(audionorm.ConfigError, match=message):
        audionorm.export("out", kind, "to", fields=fields)
    assert not Path("to").exists()


@pytest.mark.full
def test_a_number_too_large_for_a_table_is_exported_as_text(labelled):
    audionorm.export("out", "huggingface", "to")
    assert json_lines("to/validation/metadata.jsonl")[0]["serial"] == str(2**63 + 3)


def test_sidecars_lie_beside_each_clip(labelled):
    audionorm.export("out", "sidecar", "to")
    for row in labelled:
        clip = Path("to", row["split"], f"{row['id']}.wav")
        assert json.loads(clip.with_suffix(".json").read_text()) == row | {"path": clip.name}
        assert clip.read_bytes() == Path("out", row["path"]).read_bytes()
    assert sorted(path.read_text() for path in Path("to").rglob("*.txt")) == [
        f"{text(n)}\n" for n in (1, 2, 3)
    ]


@pytest.mark.full
def test_the_advice_after_an_export_can_be_followed():
    write_input()
    make("generic", sample_rate=24000)
    (finding,) = audionorm.export("out", "musicgen", "to").findings
    assert finding.fix.endswith(
        "ignore: [no_labels]. Give that to `audionorm normalize`, and export again."
    )
    make("generic", sample_rate=24000, ignore=["no_labels"])
    assert audionorm.export("out", "musicgen", "to").exit_code == 0
