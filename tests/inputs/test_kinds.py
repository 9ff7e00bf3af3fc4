"""What cannot be read is named for what it is."""

import gzip

import pytest

from audionorm.inputs.kinds import Kind, kind_by_content
from tests.inputs.packing import tar_of, wav, zip_of
from tests.kit import sources

SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c\0\4" + bytes(40)
ZSTANDARD = b"\x28\xb5\x2f\xfd" + bytes(40)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 5000\n" % (b"0" * 64)
ZIP = zip_of([("take1.wav", b"")])

UNREAD = {
    "voice.7z": (SEVEN_ZIP, "7z"),
    "renamed.zip": (SEVEN_ZIP, "7z"),
    "voice.part1.rar": (b"Rar!\x1a\x07\1\0" + bytes(40), "RAR"),
    "shard.tar.zst": (ZSTANDARD, "Zstandard"),
    "message.aud": (b"\2#!SILK_V3" + bytes(40), "SILK"),
    "message.mp3": (b"#!SILK_V3" + bytes(40), "SILK"),
    "take.pcm": (b"\1\0\xff\xff" * 50, "raw PCM"),
    "take.wav": (POINTER, "git lfs pull"),
    "pointer.rar": (POINTER, "git lfs pull"),
    "train.parquet": (POINTER, "git lfs pull"),
    "train.tar.gz": (POINTER, "git lfs pull"),
    "take.wav.gz": (gzip.compress(b"RIFF"), "unpack"),
    "set.zip.001": (ZIP, "join the parts"),
    "download": (ZIP, "extension"),
}


@pytest.mark.parametrize("packed", [False, True])
def test_each_kind_fails_by_name_with_its_remedy(packed, raw, out, run):
    files = [("good.wav", wav(0)), *((name, data) for name, (data, _) in UNREAD.items())]
    for name, data in [("all.tar", tar_of(files))] if packed else files:
        (raw / name).write_bytes(data)
    run(input=raw / "all.tar" if packed else raw)
    messages = {name: row["message"] for name, row in sources(out).items()}
    assert [name for name, (_, words) in UNREAD.items() if words not in messages[name]] == []


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("labels.xlsx", zip_of([("[Content_Types].xml", b"<Types/>")])),
        ("set.tar.gz.md5", b"d41d8cd98f00b204e9800998ecf8427e  set.tar.gz\n"),
        ("take1.wav.npz", zip_of([("take1.wav.npy", b"")])),
        ("notes.raw", b"plain text\n"),
        ("model.onnx", POINTER),
        ("list.jsonl.gz", gzip.compress(b'{"audio": "take1.wav"}' * 50, mtime=0)),
    ],
)
def test_other_files_are_not_taken_for_audio(name, head):
    assert kind_by_content(name, head) == Kind(is_audio=False)


@pytest.mark.parametrize(("name", "head"), [("a.jsonl.zst", ZSTANDARD), ("a.csv", POINTER)])
def test_a_list_that_cannot_be_read_has_a_fault_and_is_no_audio(name, head):
    kind = kind_by_content(name, head)
    assert not kind.is_audio
    assert kind.fault


def test_a_pcm_file_with_a_header_is_audio():
    assert kind_by_content("take.pcm", wav(0)) == Kind(is_audio=True)
