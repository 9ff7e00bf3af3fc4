"""Public corpora come through with no settings, whole or as one subset."""

import json
from typing import get_args

import pytest

import audionorm
from audionorm.core.config.schema import Corpus
from audionorm.metadata.corpora import LAYOUTS
from tests import imitations
from tests.imitations import append
from tests.kit import fill, found, manifest, sources

LANGUAGES = {
    "common_voice": "de",
    "mls": "pl",
    "aishell1": "zh",
    "aishell3": "zh",
    "fleurs": "zh",
    "jsut": "ja",
    "jvs": "ja",
    "esc50": None,
    "fsd50k": None,
}


def assert_holds(out, folder, utterances):
    rows = {(folder / row["source"], row["start_sample"] / 16000): row for row in manifest(out)}
    assert rows.keys() == {(utterance.path, utterance.start) for utterance in utterances}
    for utterance in utterances:
        row = rows[utterance.path, utterance.start]
        assert row["text"] == utterance.text
        assert row["speaker"] == utterance.speaker
        assert row["split"] == utterance.split
        assert row["extra"].items() >= utterance.extra.items()
        assert row["duration"] == 0.5


@pytest.mark.parametrize("name", imitations.BUILDERS)
def test_a_download_needs_no_settings(name, out, run):
    folder, utterances = imitations.build(name)
    result = run(input=folder)
    assert_holds(out, folder, utterances)
    assert {code for code, _ in found(result)} <= {"low_bandwidth"}
    assert {row["language"] for row in manifest(out)} == {LANGUAGES.get(name, "en")}
    title = next(layout.title for layout in LAYOUTS if layout.name == name)
    assert result.details["recognized"][0].startswith(title)
    assert run(input=folder, corpus=name).details["decoded"] == 0
    assert_holds(out, folder, utterances)


@pytest.mark.parametrize("name", imitations.BUILDERS)
def test_the_folder_of_the_last_utterance_is_enough(name, out, run):
    _, utterances = imitations.build(name)
    folder = utterances[-1].path.parent
    result = run(input=folder)
    assert_holds(
        out, folder, [utterance for utterance in utterances if utterance.path.parent == folder]
    )
    errors = {finding.code for finding in result.findings if finding.severity == "error"}
    has_train = "train" in {row["split"] for row in manifest(out)}
    assert errors == (set() if has_train else {"too_few_clips"})
    assert found(result, "missing") == []


def test_the_setting_names_every_layout():
    toolkits = {"auto", "none", "kaldi", "nemo", "lhotse", "audiofolder"}
    assert set(get_args(Corpus)) == {layout.name for layout in LAYOUTS} | toolkits


def test_a_corpus_that_is_named_has_to_be_there_and_none_recognizes_nothing(out, run):
    folder, _ = imitations.build("librispeech")
    with pytest.raises(audionorm.ConfigError, match="corpus is vctk"):
        run(input=folder, corpus="vctk")
    run(input=folder, corpus="none")
    assert {(row["text"], row["speaker"], row["split"]) for row in manifest(out)} == {
        (None, None, "train")
    }


def test_only_a_split_that_the_corpus_lacks_is_drawn(out, run):
    folder, utterances = imitations.build("aishell3")
    test = {
        str(utterance.path.relative_to(folder))
        for utterance in utterances
        if utterance.split == "test"
    }
    run(input=folder, split={"val": 1, "test": 0.5, "by": "clip"})
    assert {row["source"] for row in manifest(out) if row["split"] == "test"} == test
    assert sorted(row["split"] for row in manifest(out)) == ["test", "test", "train", "val"]
    run(input=folder, split={"official": False})
    assert {row["split"] for row in manifest(out)} == {"train"}


def test_a_held_out_subset_alone_is_not_trained_on(out, run):
    folder, _ = imitations.build("librispeech")
    assert found(run(input=folder / "dev-clean")) == [("too_few_clips", "out")]
    result = run(input=folder / "dev-clean", profile="vits", sample_rate=22050)
    assert ("too_few_clips", "out") in found(result, severity="error")


def test_a_corpus_gets_speaker_ids_without_gaps_and_its_own_validation(out, run):
    folder, _ = imitations.build("librispeech")
    assert run(input=folder, profile="vits").exit_code == 0
    assert json.loads((out / "filelists/speakers.json").read_text()) == {
        "1040": 0,
        "1041": 1,
        "1042": 2,
    }
    assert {row["speaker"] for row in manifest(out) if row["split"] == "val"} == {"1041"}


def test_the_takes_of_one_recording_stay_together(out, run):
    folder, _ = imitations.build("esc50")
    for seed in range(3):
        run(input=folder, split={"val": 3, "seed": seed})
        splits = {(row["extra"]["src_file"], row["split"]) for row in manifest(out)}
        assert len(splits) == 6
        assert {split for _, split in splits} == {"train", "val"}


def test_explicit_settings_win(out, run):
    folder, utterances = imitations.build("libritts")
    run(input=folder, text={"suffix": ".original.txt"}, speaker={"pattern": r"^(\w+)-"})
    assert {row["text"] for row in manifest(out)} == {
        utterance.extra["original"] for utterance in utterances
    }
    assert {row["speaker"] for row in manifest(out)} == {"train", "dev", "test"}
    assert ("speaker_id", "LibriTTS_R") not in found(run(input=folder, speaker={"by": "folder"}))
    (folder / "dev-clean/20").rename(folder / "train-clean-100/20")
    assert ("speaker_id", "LibriTTS_R") in found(
        run(input=folder, speaker={"by": "folder"}, prune=True)
    )


def test_more_of_common_voice_leaves_its_held_out_clips_where_they_are(out, run):
    folder, _ = imitations.build("common_voice")
    run(input=folder)
    assert sources(out)["clips/common_voice_de_30.mp3"]["reason"] == "unlisted"
    append(folder / "validated.tsv", "c3\tcommon_voice_de_30.mp3\tMehr.\t2\t\tde")
    run(input=folder, text={"file": folder / "validated.tsv"})
    assert [row["split"] for row in manifest(out)] == [
        "train",
        "train",
        "val",
        "val",
        "test",
        "test",
        "train",
    ]


def test_a_row_of_a_corpus_does_not_pass_to_a_namesake(out, run):
    folder, _ = imitations.build("jvs")
    fill(folder / "jvs002/whisper10/wav24kHz16bit", 1, name="VOICE_002.wav", seed=99)
    append(folder / "jvs001/whisper10/transcripts_utf8.txt", "VOICE_002:ない。")
    result = run(input=folder)
    assert found(result) == [("missing", "transcripts_utf8.txt"), ("no_text", "VOICE_002.wav")]


@pytest.mark.parametrize(
    ("name", "labels"),
    [("esc50", ("dog",)), ("fsd50k", ("Bark", "Dog", "Domestic animals and pets"))],
)
def test_the_classes_of_a_corpus_are_labels(name, labels, out, run):
    run(input=imitations.build(name)[0])
    assert {tuple(row["labels"]) for row in manifest(out)} == {labels}
