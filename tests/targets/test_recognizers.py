"""Whisper's windows and labels, the alphabet of a CTC model, and `text.case`."""

import json
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import audionorm
from audionorm.audio.chunking.chunk import chunk
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.core.texts import in_case
from audionorm.targets import TrainerClip, check_clip, load_settings, with_windows
from audionorm.targets.trainers import whisper as whisper_trainer
from tests import kit
from tests.audio.cues import speech, srt
from tests.kit import found, manifest, noise, write
from tests.targets.test_rule_edges import file

WORDS = ("apples", "bridges", "candles", "dragons", "engines", "forests", "gardens", "harbours")


@pytest.fixture
def no_tokenizer(monkeypatch):
    monkeypatch.setattr(whisper_trainer, "find_spec", lambda name: None)


def sentence(number):
    return f"We saw {WORDS[number % 8]} and {WORDS[number // 8]}."


def rows(count, seconds=5):
    return [
        Segment(text=sentence(n), start=Decimal(seconds * n), end=Decimal(seconds * (n + 1)))
        for n in range(count)
    ]


def changed(segments, index, **fields):
    return [replace(row, **fields) if n == index else row for n, row in enumerate(segments)]


@pytest.mark.parametrize(
    ("segments", "settings", "sizes"),
    [
        (rows(7), {}, [6, 1]),
        (changed(rows(6), 5, end=Decimal("30.001")), {}, [5, 1]),
        (rows(7), {"chunk.max_seconds": 15}, [3, 3, 1]),
        (changed(rows(4), 2, speaker="bob"), {}, [2, 1, 1]),
        (changed(rows(4), 3, split="test"), {}, [3, 1]),
        (changed(rows(4), 1, text="We heard [inaudible] today."), {}, [1, 1, 2]),
        (changed(rows(4), 1, start=Decimal(4)), {}, [1, 3]),
        (changed(rows(2), 1, start=Decimal(10), end=Decimal(14)), {}, [2]),
        (changed(rows(2), 1, start=Decimal("10.1"), end=Decimal(14)), {}, [1, 1]),
        (changed(rows(3), 2, extra={"snr": 3}), {}, [3]),
        (changed(rows(3), 2, extra={"snr": 3}), {"filters.where": ["extra.snr > 5"]}, [2, 1]),
        (
            [
                replace(row, text=f"{WORDS[n]} यह मेरी नई किताब है और वह अपने घर जाता है")
                for n, row in enumerate(rows(5))
            ],
            {},
            [3, 2],
        ),
        (rows(3), {"profile": "ctc"}, [1, 1, 1]),
    ],
)
def test_where_a_window_ends(segments, settings, sizes, no_tokenizer):
    loaded = load_settings({"profile": "whisper", **settings})
    source = Source(files=(AudioRef(path="a.wav"),), mode="segments", segments=tuple(segments))
    marked = with_windows(loaded.target, source).segments
    info = replace(file().info, num_frames=60 * 16000)
    spans = chunk([info], None, marked, loaded.recipe.for_mode("segments").chunk, 16000)
    assert [span.joined + 1 for span in spans if not span.reason] == sizes


def write_talk(cues, unlisted=()):
    """Sounds of 2 s, a second apart, with a subtitle for each that is not `unlisted`."""
    sounds = [np.concatenate([np.zeros(16000), noise(32000, n)]) for n in range(cues)]
    write("raw/talk.wav", np.concatenate([*sounds, np.zeros(16000)]))
    timed = [(3 * n + 1, 3 * n + 3, sentence(n)) for n in range(cues) if n not in unlisted]
    Path("raw/talk.srt").write_text(srt(*timed))


def whisper(**settings):
    plain = {
        "chunk": {"mode": "cues"},
        "split": {"val": 0},
        "ignore": ["no_speech"],
        "report": False,
    }
    return audionorm.normalize(input="raw", output="out", profile="whisper", **plain | settings)


def listed_texts():
    return [row["text"] for row in kit.json_lines("out/filelists/train.jsonl")]


def test_sound_without_a_subtitle_is_in_no_window(no_tokenizer):
    write_talk(5, unlisted=[2])
    whisper()
    assert listed_texts() == [f"{sentence(n)} {sentence(n + 1)}" for n in (0, 3)]


@pytest.mark.full
def test_a_dry_run_judges_a_window_by_all_its_texts(no_tokenizer):
    write_talk(8)
    assert found(whisper(dry_run=True)) == []


@pytest.mark.full
def test_cues_that_part_in_speech_are_not_joined_past_the_limit_on_labels(no_tokenizer):
    write("raw/talk.wav", speech((1, 25), seconds=28))
    text = "यह मेरी नई किताब है और वह अपने घर जाता है"
    Path("raw/talk.srt").write_text(
        srt(*((1 + 4 * n, 5 + 4 * n, f"{WORDS[n]} {text}") for n in range(6))), "utf-8"
    )
    assert found(whisper(language="hi"), "text_length") == []


@pytest.mark.full
def test_timestamps_count_from_the_clips_start_and_outlive_an_edit(no_tokenizer):
    write_talk(5, unlisted=[2])
    whisper(trainer={"timestamps": True})
    timed = "<|0.10|> {}<|2.10|><|3.10|> {}<|5.10|>"
    assert listed_texts() == [timed.format(sentence(n), sentence(n + 1)) for n in (0, 3)]
    assert found(audionorm.audit("out"), severity="error") == []

    path = Path("out/filelists/train.jsonl")
    path.write_text(path.read_text().replace("engines", "pigeons"))
    whisper(trainer={"timestamps": True})
    corrected = f"{sentence(3)} We saw pigeons and apples."
    assert [row["text"] for row in kit.json_lines("out/corrections.jsonl")] == [corrected]
    assert listed_texts() == [
        timed.format(sentence(0), sentence(1)),
        f"<|0.00|> {corrected}<|5.20|>",
    ]


def label_findings(text, **trainer):
    target = load_settings({"profile": "whisper", "trainer": trainer}).target
    return [
        finding.code for finding in check_clip(target, TrainerClip(sample_rate=16000, text=text))
    ]


def test_without_the_tokenizer_a_byte_is_a_label(no_tokenizer):
    assert label_findings("a" * 443) == []
    assert label_findings("a" * 444) == ["text_length"]


@pytest.mark.full
@pytest.mark.parametrize(("timestamps", "most"), [(False, 443), (True, 442)])
def test_labels_are_counted_by_the_checkpoints_tokenizer(timestamps, most):
    tokenizers = pytest.importorskip("tokenizers")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"word": 0}))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    words.save("tokenizer.json")
    assert label_findings("word " * most, checkpoint=".", timestamps=timestamps) == []
    assert label_findings("word " * (most + 1), checkpoint=".", timestamps=timestamps) == [
        "text_length"
    ]


def test_a_checkpoint_without_a_tokenizer_is_named():
    pytest.importorskip("tokenizers")
    with pytest.raises(audionorm.AudionormError, match=r"trainer\.checkpoint"):
        label_findings("word " * 100, checkpoint=".")


@pytest.mark.parametrize(
    ("text", "language", "listed"),
    [
        ("“Don’t,” she said—twice… 'Really?'", "en", "don't she said twice really"),
        ("Cafe\u0301 well-known ﬁsh | hy\u00adphen", "fr", "café well known fish hyphen"),
        ("IŞIK İÇİN", "tr", "ışık için"),
        ("यह मेरी किताब है।", "hi", "यह मेरी किताब है"),
        ("你好，ＡＢ。", "zh", "你好 ab"),
        ("می\u200cروم؟", "fa", "می\u200cروم"),
    ],
)
def test_the_text_of_a_ctc_model(text, language, listed):
    assert load_settings({"profile": "ctc"}).target.list_text(text, language) == listed


@pytest.mark.parametrize(
    ("case", "language", "cased"),
    [("keep", "tr", "Iki"), ("lower", "en", "iki"), ("lower", "tr", "ıki"), ("upper", "tr", "IKİ")],
)
def test_case(case, language, cased):
    assert in_case("Iki", case, language) == cased


@pytest.mark.full
def test_text_case_reaches_the_manifest_the_lists_and_the_vocabulary(run, raw, out):
    kit.fill(raw, 2)
    (raw / "metadata.csv").write_text("f000.wav|A bad cab.\nf001.wav|A dab, Abe!\n")
    run(profile="ctc", text={"case": "upper"}, split={"val": 0})
    assert [row["text"] for row in manifest(out)] == ["A BAD CAB.", "A DAB, ABE!"]
    assert listed_texts() == ["A BAD CAB", "A DAB ABE"]
    assert list(json.loads((out / "filelists/vocab.json").read_text())) == [
        *"|ABCDE",
        "[UNK]",
        "[PAD]",
    ]


@pytest.mark.full
def test_a_split_by_text_ends_the_report_of_shared_texts(run, raw):
    kit.fill(raw, 12, 32000)
    texts = [re.sub(r"\W+$", "!" * (n % 2), sentence(n // 3)) for n in range(12)]
    (raw / "metadata.csv").write_text("".join(f"f{n:03d}.wav|{texts[n]}\n" for n in range(12)))

    def shared_texts(by):
        result = run(profile="whisper", split={"val": 0, "test": 2, "by": by})
        return [finding for finding in result.findings if "has the text of" in finding.message]

    assert len(shared_texts("source")) == 1
    assert shared_texts("text") == []
