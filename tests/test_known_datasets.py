"""The example configs, on small imitations of the datasets as they are downloaded."""

from pathlib import Path

import audionorm
from tests import kit
from tests.kit import noise, write


def put(path, seed, rate=48000):
    return write(Path("data", path), noise(rate * 5 // 4, seed), rate)


def note(path, text):
    Path("data", path).parent.mkdir(parents=True, exist_ok=True)
    Path("data", path).write_text(text)


def prepared(name, **settings):
    result = audionorm.normalize(kit.ROOT / f"configs/{name}.yaml", **settings)
    assert result.exit_code == audionorm.audit(f"data/{name}").exit_code == 0
    return [(row["speaker"], row["text"], row["split"]) for row in kit.manifest(f"data/{name}")]


def test_vctk():
    for at, name in enumerate(["p225_001", "p225_002", "s5_001", "p315_001"]):
        speaker = name.split("_")[0]
        for mic in (1, 2):
            put(
                f"VCTK-Corpus-0.92/wav48_silence_trimmed/{speaker}/{name}_mic{mic}.flac",
                2 * at + mic,
            )
        if speaker != "p315":
            note(f"VCTK-Corpus-0.92/txt/{speaker}/{name}.txt", f"Line {at}.\n")
    assert [row[:2] for row in prepared("vctk")] == [
        ("p225", "Line 0."),
        ("p225", "Line 1."),
        ("s5", "Line 2."),
    ]


def test_libritts():
    for at, (subset, speaker) in enumerate(
        [("train-clean-100", 19), ("dev-clean", 84), ("test-clean", 61)]
    ):
        base = f"LibriTTS/{subset}/{speaker}/198/{speaker}_198_000000_000000"
        put(f"{base}.wav", at, 24000)
        note(f"{base}.original.txt", "Mr. B")
        note(f"{base}.normalized.txt", "Mister B")
    note("LibriTTS/SPEAKERS.txt", "; readers")
    assert prepared("libritts") == [("19", "Mister B", "train"), ("84", "Mister B", "val")]


def test_common_voice():
    for at, name in enumerate(["train", "dev", "test", "other"]):
        put(f"cv-corpus/en/clips/common_voice_en_{at}.mp3", at, 32000)
        header = "client_id\tpath\tsentence_id\tsentence\tsentence_domain\tup_votes\tdown_votes\n"
        note(
            f"cv-corpus/en/{name}.tsv",
            f'{header}c{at}f\tcommon_voice_en_{at}.mp3\tab\t"Go," I said.\t\t2\t0\n',
        )
    assert prepared("common_voice") == [
        (f"c{at}f", '"Go," I said.', split) for at, split in enumerate(["train", "val", "test"])
    ]


def test_voicebank_demand():
    for at, speaker in enumerate(["p226", "p227", "p287"]):
        for role in ("noisy", "clean"):
            put(f"VoiceBank-DEMAND/{role}_trainset_28spk_wav/{speaker}_001.wav", at)
    assert prepared("voicebank_demand", trainer={"batch_size": 1}) == [
        ("p226", None, "val"),
        ("p227", None, "train"),
        ("p287", None, "val"),
    ]
