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
    for index, name in enumerate(["p225_001", "p225_002", "s5_001", "p315_001"]):
        speaker = name.split("_")[0]
        for mic in (1, 2):
            put(
                f"VCTK-Corpus-0.92/wav48_silence_trimmed/{speaker}/{name}_mic{mic}.flac",
                2 * index + mic,
            )
        if speaker != "p315":
            note(f"VCTK-Corpus-0.92/txt/{speaker}/{name}.txt", f"Line {index}.\n")
    assert [row[:2] for row in prepared("vctk")] == [
        ("p225", "Line 0."),
        ("p225", "Line 1."),
        ("s5", "Line 2."),
    ]


def test_voicebank_demand():
    for index, speaker in enumerate(["p226", "p227", "p287"]):
        for role in ("noisy", "clean"):
            put(f"VoiceBank-DEMAND/{role}_trainset_28spk_wav/{speaker}_001.wav", index)
    assert prepared("voicebank_demand", trainer={"batch_size": 1}) == [
        ("p226", None, "val"),
        ("p227", None, "train"),
        ("p287", None, "val"),
    ]
