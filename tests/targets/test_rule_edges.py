"""The rules of the trainers with JSON lines, folders or captions, called at both sides of each edge."""

import pytest
from msgspec.structs import replace

import audionorm
from audionorm.core.records import AudioInfo, Segment
from audionorm.targets import DatasetStats, TrainerClip, check_clip, check_dataset, load_settings
from audionorm.targets.rules import ListRule
from tests.targets import trainer_table


def target_of(profile, **settings):
    return load_settings({"profile": profile, **settings}).target


def judged(findings):
    return [f"{finding.severity} {finding.code}" for finding in findings]


def clip(samples=48000, text=None, rate=16000, **fields):
    return TrainerClip(sample_rate=rate, num_samples=samples, text=text, **fields)


def file(rate=16000, path="a.wav", peak_db=-6.0, **fields):
    info = AudioInfo(
        container="wav",
        codec="pcm_s16le",
        decoder="sndfile",
        sample_format="int16",
        sample_rate=rate,
        channels=1,
        num_frames=3 * rate,
        peak_db=peak_db,
    )
    return clip(3 * rate, rate=rate, path=path, info=info, **fields)


def bucketed(frames):
    """The fewest samples of a WAV that Style-Bert-VITS2 counts as so many frames."""
    return (1024 * frames - 44) // 2


def lasting(profile, rate, fit, unfit, code):
    return profile, {}, clip(fit, rate=rate), clip(unfit, rate=rate), f"error {code}"


def saying(profile, fit, unfit, finding, samples=48000, **settings):
    return profile, settings, clip(samples, fit), clip(samples, unfit), finding


CLIP_EDGES = [
    lasting("whisper", 16000, 480000, 480001, "too_long"),
    lasting("ctc", 16000, 3280, 3279, "too_short"),
    lasting("cosyvoice", 24000, 24000, 23999, "too_short"),
    lasting("cosyvoice", 24000, 720000, 720001, "too_long"),
    lasting("orpheus", 24000, 290 * 2048, 290 * 2048 + 1, "too_long"),
    lasting("style-bert-vits2", 44100, bucketed(33), bucketed(33) - 1, "too_short"),
    lasting("style-bert-vits2", 44100, bucketed(1001) - 1, bucketed(1001), "too_long"),
    # 3,280 samples make 10 frames.
    saying("ctc", "abcdefghi", "abcdefghij", "error text_length", 3280),
    saying("ctc", "aabcdefg", "aabbcdef", "error text_length", 3280),
    saying("ctc", "twelve", "12", "error symbols"),
    saying("ctc", "यह मेरी किताब है", "ten %", "error symbols"),
    saying("cosyvoice", "a" * 617, "a" * 618, "warning text_length"),
    saying("cosyvoice", "雨" * 185, "雨" * 278, "error text_length"),
    saying("orpheus", "a" * 212, "a" * 213, "warning text_length", 383_000),
    saying("voxcpm", "a" * 330, "a" * 331, "warning text_length", **{"trainer.batch_size": 64}),
    saying("fish-speech", "a < b", "a <b> c", "warning symbols"),
    saying("whisper", "ɛyɛ ɔdɔ", "Привет", "error symbols", language="en"),
    (
        "style-bert-vits2",
        {},
        clip(text="a", language="en"),
        clip(text="a", language="de"),
        "error bad_row",
    ),
    ("cosyvoice", {}, file(16000), file(15999), "error sample_rate"),
    ("stable-audio", {}, file(path="a.aif"), file(path="a.aiff"), "error sample_format"),
    (
        "voxcpm",
        {},
        file(line=1, extra={"duration": 3.5}),
        file(line=1, extra={"duration": 3.6}),
        "error bad_row",
    ),
    (
        "musicgen",
        {},
        file(line=1, extra={"duration": 3}),
        file(line=1, extra={"duration": 3000}),
        "error bad_row",
    ),
]


@pytest.mark.parametrize(("profile", "settings", "fit", "unfit", "finding"), CLIP_EDGES)
def test_a_rule_on_clips(profile, settings, fit, unfit, finding):
    target = target_of(profile, **settings)
    assert judged(check_clip(target, fit)) == []
    assert judged(check_clip(target, unfit)) == [finding]


def test_the_quietest_file_of_stable_audio():
    target = target_of("stable-audio")
    assert judged(check_clip(target, file(peak_db=-60.0))) == []
    assert "error silent" in judged(check_clip(target, file(peak_db=-60.1)))


def said(*texts, **fields):
    return [clip(text=text, screened=True, **fields) for text in texts]


def described(count, **fields):
    return [clip(path=f"{number}.wav", screened=True, **fields) for number in range(count)]


def in_a_folder(count):
    """Each makes 64 codes, one word and ten tokens of prompt."""
    return [replace(file(path="ann/a.wav", text="Yes"), screened=True)] * count


TRAIN = said("A cat.")
SET_EDGES = [
    (
        "whisper",
        TRAIN + said("A cap.", split="test"),
        TRAIN + said("a cat", split="test"),
        "warning leakage",
    ),
    (
        "ctc",
        TRAIN + said("Act.", split="val"),
        TRAIN + said("A CAT!", split="val"),
        "warning leakage",
    ),
    ("whisper", said("Oh", language="jv"), said("Oh", language="lg"), "warning trainer_config"),
    (
        "whisper",
        said("a", "b", language="de"),
        said("a", language="de") + said("b", language="fr"),
        "error trainer_config",
    ),
    ("ctc", said("café", "thé", "été"), said("café", "thé", "quiz"), "warning symbols"),
    (
        "qwen3-tts",
        said("a", "b", speaker="ann"),
        said("a", speaker="ann") + said("b", speaker="bob"),
        "error speaker_id",
    ),
    ("fish-speech", said("a", "b"), said("a") + said("b", speaker="bob"), "error speaker_id"),
    ("voxcpm", said("a", "b"), said("a"), "error too_few_clips"),
    ("cosyvoice", TRAIN + said("b", split="val"), TRAIN, "error too_few_clips"),
    ("fish-speech", in_a_folder(54), in_a_folder(55), "error low_yield"),
    (
        "stable-audio",
        described(4, caption="Rain"),
        described(3, caption="Rain"),
        "error too_few_clips",
    ),
    ("stable-audio", described(4, labels=("rain",)), described(4), "error no_labels"),
    (
        "musicgen",
        described(1, extra={"Genre": "jazz"}),
        described(1, extra={"year": 1959}),
        "error no_labels",
    ),
]


@pytest.mark.parametrize(("profile", "fit", "unfit", "finding"), SET_EDGES)
def test_a_rule_on_sets(profile, fit, unfit, finding):
    target = target_of(profile)
    assert judged(check_dataset(target, fit, DatasetStats(path="set"))) == []
    assert judged(check_dataset(target, unfit, DatasetStats(path="set"))) == [finding]


@pytest.mark.parametrize(
    ("samples", "findings"), [(319_999, []), (320_000, ["warning trainer_config"])]
)
def test_the_longest_clip_that_the_scripts_keep_by_default(samples, findings):
    stats = DatasetStats(path="set", audited=True)
    assert judged(check_dataset(target_of("ctc"), [clip(samples, "a")], stats)) == findings


@pytest.mark.parametrize(
    ("profile", "fit", "unfit", "finding"),
    [
        (
            "whisper",
            {"text": "<|0.00|> a<|30.00|>"},
            {"text": "<|0.00|> a<|30.02|>"},
            "error symbols",
        ),
        ("whisper", {"text": "<|1.02|> a"}, {"text": "<|1.01|> a"}, "error symbols"),
        ("whisper", {"text": "<|1.20|> a"}, {"text": "<|1.2|> a"}, "error symbols"),
        ("style-bert-vits2", {"language": "JP"}, {"language": "ja"}, "error bad_row"),
    ],
)
def test_a_rule_on_rows(profile, fit, unfit, finding):
    target = target_of(profile)
    (rule,) = target.rules_of(ListRule)
    assert judged(rule.check(target, [Segment(**fit)])) == []
    assert judged(rule.check(target, [Segment(**unfit)])) == [finding]


@pytest.mark.parametrize(
    ("profile", "key", "fit", "unfit"),
    [
        ("qwen3-tts", "sample_rate", 24000, 22050),
        ("cosyvoice", "sample_rate", 16000, 15999),
        ("cosyvoice", "path_prefix", "/my_voice", "/my voice"),
        ("style-bert-vits2", "format", "wav", "flac"),
        ("stable-audio", "filters.min_peak_db", -60, -61),
        ("styletts2", "trainer.batch_size", 2, 1),
    ],
)
def test_a_rule_on_settings(profile, key, fit, unfit):
    target_of(profile, **{key: fit})
    with pytest.raises(audionorm.ConfigError):
        target_of(profile, **{key: unfit})


@pytest.mark.parametrize(
    ("clips", "reference"),
    [
        ({"short": (2.9, 5), "poor": (8, 2), "clean": (3, 4), "long": (10.1, 5)}, "clean"),
        ({"brief": (3, None), "usual": (7, None), "long": (10, None)}, "usual"),
        ({"brief": (1, None), "long": (12, None)}, "long"),
    ],
)
def test_the_reference_clip(clips, reference):
    stats = DatasetStats(path="set")
    stats.add(clip(128000, "a", path="held out", split="val", scores={"quality": 5}), range(0))
    for path, (seconds, quality) in clips.items():
        scores = {"quality": quality} if quality else {}
        stats.add(clip(round(16000 * seconds), "a", path=path, scores=scores), range(0))
    assert stats.reference.path == reference


@pytest.mark.parametrize(
    ("profile", "flag"),
    [("piper", "--ckpt_path"), ("coqui", "--restore_path"), ("vits", "G_0.pth")],
)
@pytest.mark.parametrize(("hours", "is_small"), [(9.9, True), (10, False)])
def test_a_small_set_starts_from_a_checkpoint(profile, flag, hours, is_small):
    stats = DatasetStats(path="set")
    stats.add(clip(round(hours * 3600 * 16000), "a"), range(0))
    assert (flag in " ".join(target_of(profile).next_steps(stats))) == is_small


@pytest.mark.parametrize(("minutes", "updates"), [(10, 180), (6000, 20000)])
def test_the_warm_up_of_f5_is_a_tenth_of_its_training(minutes, updates):
    stats = DatasetStats(path="set")
    stats.add(clip(minutes * 60 * 16000, "a"), range(0))
    assert target_of("f5").next_steps(stats)[-1].endswith(f"--num_warmup_updates {updates}")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("wav2vec2", "ctc"),
        ("Applio", "rvc"),
        ("F5-TTS", "f5"),
        ("gpt_sovits", "gpt-sovits"),
        ("whsiper", "whisper"),
        ("cosyvoice3", "cosyvoice"),
        *(
            (name, None)
            for name in (
                "vits2",
                "bert-vits2",
                "so-vits-svc",
                "styletts",
                "yourtts",
                "audiogen",
                "wave",
            )
        ),
    ],
)
def test_an_unknown_profile_is_only_taken_for_the_same_trainer(typed, meant):
    with pytest.raises(
        audionorm.ConfigError, match=r"whisper, ctc \(speech recognition\)"
    ) as caught:
        target_of(typed)
    assert str(caught.value).partition("Did you mean ")[2] == (f"{meant}?" if meant else "")


def test_the_manuals_table_is_that_of_the_declarations():
    assert trainer_table.PAGE.read_text("utf-8") == trainer_table.updated_page()
