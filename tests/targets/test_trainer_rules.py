"""Each trainer's rules, at both sides of their edges."""

from pathlib import Path

import pytest

import audionorm
from audionorm.core.records import Segment
from audionorm.targets.settings import load_settings
from tests import kit
from tests.kit import fill, found, noise, write
from tests.voices import Voice


def bucket_edge(bytes_per_sample, header, bytes_per_frame, frames):
    """The fewest samples of a file whose size a sampler counts as so many frames."""
    return next(
        n for n in range(10**7) if (header + bytes_per_sample * n) // bytes_per_frame >= frames
    )


def styletts2_crop(samples):
    frames = (samples + 10000) // 300 + 1
    return 2 * int((frames - frames % 2) / 2 - 1)


LENGTHS = [
    ("piper", {}, 22050, 8192, None),
    ("coqui", {}, 22050, 385, None),
    ("xtts", {}, 22050, 11025, 255995),
    ("gpt-sovits", {}, 32000, bucket_edge(2, 44, 1280, 33), bucket_edge(2, 44, 1280, 1901) - 1),
    ("f5", {}, 24000, 7200, 720000),
    ("f5", {"web_page": True, "batch_frames": 1600}, 24000, 24000, 1600 * 256),
    ("styletts2", {}, 24000, next(n for n in range(10**5) if styletts2_crop(n) >= 80), None),
    ("rvc", {}, 40000, bucket_edge(4, 0, 1200, 101), None),
    ("rvc", {"applio": True, "cutting": "skip"}, 40000, 15300, bucket_edge(4, 58, 1200, 901) - 1),
    ("rvc", {"cutting": "simple"}, 40000, 120000, None),
    ("rave", {}, 44100, 262144, None),
    ("rave", {"num_signal": 4096}, 44100, 8192, None),
]


@pytest.mark.parametrize(("profile", "trainer", "rate", "least", "most"), LENGTHS)
def test_lengths(profile, trainer, rate, least, most, out):
    lengths = {"under": least - 1, "least": least} | (
        {"most": most, "over": most + 1} if most else {}
    )
    for name, length in lengths.items():
        write(f"raw/{name}.wav", noise(length), rate)
    wanted = [("too_long", "over.wav")] * bool(most) + [("too_short", "under.wav")]
    result = audionorm.audit("raw", profile=profile, trainer=trainer)
    assert sorted(found(result, "too_short") + found(result, "too_long")) == wanted
    chunk = {"mode": "none", "min_seconds": None}
    audionorm.normalize(
        input="raw",
        output=out,
        profile=profile,
        trainer=trainer,
        language="en",
        chunk=chunk,
        text={"cleaned": True},
    )
    reasons = [(row["reason"], name) for name, row in kit.sources(out).items() if row["reason"]]
    assert sorted(reasons) == wanted


def severities(profile, text, seconds, language="en", **trainer):
    target = load_settings({"profile": profile, "trainer": trainer}).target
    length = round(seconds * target.config.output_rate)
    findings = target.check_text(Segment(text=text, language=language), length)
    return [(finding.code, finding.severity) for finding in findings]


TOO_MUCH, DOUBT = [("text_length", "error")], [("text_length", "warning")]
UNKNOWN, MAYBE_UNKNOWN = [("symbols", "error")], [("symbols", "warning")]


@pytest.mark.parametrize(
    ("profile", "text", "seconds", "options", "wanted"),
    [
        ("xtts", "a" * 313, 11, {}, []),
        ("xtts", "a" * 314, 11, {}, DOUBT),
        ("xtts", "a" * 383, 11, {}, DOUBT),
        ("xtts", "a" * 384, 11, {}, TOO_MUCH),
        ("xtts", "नाव 12 बजे है।", 3, {"language": "hi"}, UNKNOWN),
        ("xtts", "It is 12 now.", 3, {}, []),
        ("xtts", "雨" * 126, 11, {"language": "zh"}, TOO_MUCH),
        ("xtts", "It is 20° — “warm”, isn’t it?", 3, {}, []),
        ("xtts", "It is *warm*.", 3, {}, UNKNOWN),
        ("xtts", "It is теплый today.", 3, {}, UNKNOWN),
        ("xtts", "Сегодня тепло.", 3, {"language": "ru"}, []),
        ("xtts", "Det är varmt.", 3, {"language": "sv"}, [("bad_row", "error")]),
        ("gpt-sovits", "雨" * 13, 10, {"language": "zh"}, TOO_MUCH),
        ("gpt-sovits", "雨" * 14, 10, {"language": "zh"}, DOUBT),
        ("gpt-sovits", "雨" * 18, 10, {"language": "zh"}, []),
        ("gpt-sovits", "雨" * 108, 10, {"language": "zh"}, []),
        ("gpt-sovits", "雨" * 109, 10, {"language": "zh"}, DOUBT),
        ("gpt-sovits", "雨" * 148, 10, {"language": "zh"}, TOO_MUCH),
        ("gpt-sovits", "雨" * 234, 37, {"language": "zh"}, []),
        ("gpt-sovits", "雨" * 318, 37, {"language": "zh"}, TOO_MUCH),
        ("gpt-sovits", "今天我们用AI工作。", 2, {"language": "zh"}, UNKNOWN),
        ("gpt-sovits", "オレンジがとてもおいしい。", 2, {"language": "zh"}, UNKNOWN),
        ("f5", "a" * 94, 1, {}, []),
        ("f5", "a" * 95, 1, {}, TOO_MUCH),
        ("f5", "雨" * 47, 1, {"language": None}, []),
        ("f5", "雨" * 48, 1, {"language": None}, TOO_MUCH),
        ("f5", "Yes", 1, {"web_page": True}, []),
        ("f5", "No", 1, {"web_page": True}, TOO_MUCH),
        ("f5", "“Café”; it’s 5%…", 1, {}, []),
        ("f5", "Żółć, Äpfel, Straße", 1, {}, []),
        ("f5", "おいしい", 1, {"language": "ja"}, UNKNOWN),
        ("f5", "x ^ 2", 1, {}, UNKNOWN),
        ("styletts2", "ˈa" * 255, 30, {}, []),
        ("styletts2", "ˈa" * 255 + "a", 30, {}, TOO_MUCH),
        ("styletts2", "nˈoʊ (jˈɛs)", 1, {}, MAYBE_UNKNOWN),
        ("styletts2", "bˈɔ̃", 1, {}, UNKNOWN),
        ("styletts2", "bˈɔ̃", 1, {"symbols": ["bˈɔ̃"]}, []),
        ("styletts2", "Hello there.", 1, {}, UNKNOWN),
        ("f5", "ðɪs ɪz ɐ lˈaɪn", 2, {}, UNKNOWN),
        ("piper", "Это русский текст.", 2, {}, UNKNOWN),
        ("piper", "Это русский текст.", 2, {"language": "ru"}, []),
    ],
)
def test_texts(profile, text, seconds, options, wanted):
    assert severities(profile, text, seconds, **options) == wanted


def test_the_vocabulary_of_f5():
    Path("vocab.txt").write_text(" \na\nह\n", "utf-8")
    assert severities("f5", "a ह 雨", 1, language=None, vocab="vocab.txt") == []
    assert severities("f5", "a b", 1, vocab="vocab.txt") == UNKNOWN
    with pytest.raises(audionorm.ConfigError, match=r"gone\.txt"):
        load_settings({"profile": "f5", "trainer.vocab": "gone.txt"})


def codes(paths, **settings):
    return [
        (finding.code, finding.severity) for finding in audionorm.audit(paths, **settings).findings
    ]


@pytest.mark.parametrize(("trainer", "fewest"), [("piper", 10), ("styletts2", 8)])
def test_the_fewest_rows(trainer, fewest):
    voice = Voice(trainer, fewest - 1)
    assert codes(voice.lists, profile=trainer) == [("too_few_clips", "error")]
    voice.add()
    assert codes(voice.lists, profile=trainer) == []


@pytest.mark.parametrize(
    ("profile", "trainer", "frames", "fewest", "severity"),
    [
        ("rave", {"num_signal": 4096}, 8192, 9, "error"),
        ("rvc", {"applio": True}, 40000, 17, "error"),
        ("rvc", {"batch_size": 4}, 3 * 44100 + 14000, 5, "error"),
        ("rvc", {}, 40000, 17, "warning"),
    ],
)
def test_the_fewest_pieces(profile, trainer, frames, fewest, severity):
    fill("raw", fewest - 1, frames, 44100)
    assert codes("raw", profile=profile, trainer=trainer) == [("too_few_clips", severity)]
    fill("raw", fewest, frames, 44100)
    assert codes("raw", profile=profile, trainer=trainer) == []


def test_the_tails_that_rave_loses():
    fill("raw", 9, 11702, 44100)
    assert codes("raw", profile="rave", trainer={"num_signal": 4096}) == []
    fill("raw", 9, 11703, 44100)
    assert codes("raw", profile="rave", trainer={"num_signal": 4096}) == [("low_yield", "warning")]


@pytest.mark.parametrize(("given", "wanted"), [(1, [("speaker_id", "error")]), (2, [])])
def test_pipers_number_of_speakers(given, wanted):
    assert codes(Voice("piper").list, profile="piper", trainer={"n_speakers": given}) == wanted


@pytest.mark.parametrize(
    ("frames", "has_one"), [(95999, False), (96000, True), (320000, True), (320001, False)]
)
def test_the_reference_clip_of_gpt_sovits(frames, has_one):
    voice = Voice("gpt-sovits", 0)
    voice.add(frames=frames, text="These words suit three seconds, and they suit ten too.")
    assert codes(voice.list) == ([] if has_one else [("empty_bucket", "warning")])


@pytest.mark.parametrize(("lengths", "is_fit"), [((49, 1), True), ((48, 80), False)])
def test_the_ood_list_of_styletts2(lengths, is_fit):
    """The trainer counts a line's break, and never draws the last line."""
    Path("ood.txt").write_text("".join("a" * length + "\n" for length in lengths))
    wanted = [] if is_fit else [("trainer_config", "error")]
    assert codes(Voice("styletts2").lists, trainer={"ood_list": "ood.txt"}) == wanted


def test_a_speaker_and_a_validation_list_for_styletts2():
    voice = Voice("styletts2")
    voice.add(speaker="07")
    voice.lists[1].write_text("")
    assert sorted(codes(voice.lists)) == [("speaker_id", "error"), ("too_few_clips", "error")]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"profile": "rvc", "sample_rate": 44100}, "32000, 40000 or 48000"),
        ({"profile": "rvc", "layout": "speaker"}, "one folder"),
        ({"profile": "rave", "split.val": 0.1}, "whole folder"),
        ({"profile": "f5", "path_prefix": "data"}, "absolute"),
        ({"profile": "piper", "output": "a|b"}, "cannot take"),
        ({"profile": "gpt-sovits", "language": "de"}, "takes only zh, ja, en, ko, yue"),
    ],
)
def test_settings_that_a_trainer_cannot_take(settings, cause):
    with pytest.raises(audionorm.ConfigError, match=cause):
        load_settings(settings)
