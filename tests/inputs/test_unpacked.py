"""Archives beside loose files, and what a damaged archive has lost."""

import pytest

from audionorm.inputs import InputFileSystem, search_input
from tests.inputs.packing import tar_of, wav, zip_of

PACKERS = {
    "set.zip": zip_of,
    "set.tar": tar_of,
    "set.tgz": lambda members: tar_of(members, "w:gz"),
}


@pytest.fixture
def members():
    return [(f"ann/{number}.wav", wav(number, 800)) for number in range(4)]


def unpack(members, folder):
    for name, data in members:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def audio_in(folder, archives="auto"):
    with InputFileSystem() as fs:
        files = search_input(fs, str(folder), archives=archives)
        return {file.name: file for file, is_audio in files if is_audio}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_stays_open_beside_one_of_its_own_files(name, members, raw):
    (raw / name).write_bytes(PACKERS[name](members))
    unpack(members[:1], raw)
    assert audio_in(raw).keys() == {"ann/0.wav", *(f"{name}/{member}" for member, _ in members)}


@pytest.mark.parametrize("folder", [".", "set", "some/other"])
@pytest.mark.parametrize("name", PACKERS)
def test_an_unpacked_archive_adds_nothing(name, folder, members, raw):
    (raw / name).write_bytes(PACKERS[name](members))
    unpack(members, raw / folder)
    assert [file.stored for file in audio_in(raw).values()] == [None] * 4


def test_archives_true_reads_an_unpacked_archive_too(members, raw):
    (raw / "set.zip").write_bytes(zip_of(members))
    unpack(members, raw)
    assert len(audio_in(raw, archives=True)) == 8


def test_other_audio_with_the_same_names_and_sizes_is_not_taken_for_a_copy(members, raw):
    (raw / "set.zip").write_bytes(zip_of(members))
    unpack([(f"bob/{number}.wav", wav(10 + number, 800)) for number in range(4)], raw)
    assert len(audio_in(raw)) == 8


def test_an_archive_fails_for_the_files_that_were_not_unpacked(members, raw):
    (raw / "set.zip").write_bytes(zip_of(members))
    unpack(members[:3], raw)
    archive = audio_in(raw)["set.zip"]
    assert "1 of its 4 recordings are absent or differ, such as ann/3.wav" in archive.fault[1]
    assert archive.size == len(members[3][1])


def test_originals_are_not_mixed_with_their_edited_versions(members, raw):
    (raw / "set.zip").write_bytes(zip_of(members))
    unpack([(name.replace(".wav", ".flac"), b"edited") for name, _ in members], raw / "set")
    assert "4 of its 4 recordings" in audio_in(raw)["set.zip"].fault[1]


def test_an_archive_of_texts_is_opened_beside_loose_audio(members, raw):
    unpack(members, raw)
    (raw / "texts.zip").write_bytes(zip_of([("ann/0.txt", b"said")]))
    with InputFileSystem() as fs:
        others = [file.name for file, is_audio in search_input(fs, str(raw)) if not is_audio]
    assert others == ["texts.zip/ann/0.txt"]


def test_texts_with_the_names_of_its_members_do_not_close_an_archive(members, raw):
    (raw / "set.zip").write_bytes(zip_of(members))
    unpack([(name.replace(".wav", ".txt"), b"said") for name, _ in members], raw)
    unpack([("stray.wav", wav(9))], raw)
    assert len(audio_in(raw)) == 5


@pytest.mark.parametrize("mark", ["out/.audionorm/history.json", "export/.audionorm-export"])
def test_a_packed_output_is_not_read_back(mark, members, raw):
    unpack(members, raw)
    (raw / "upload.zip").write_bytes(zip_of([(mark, b"{}"), ("clips/a.wav", wav(9))]))
    assert "holds an output or an export" in audio_in(raw)["upload.zip"].fault[1]


def test_a_shard_that_is_cut_off_early_counts_as_much_as_the_others(members, raw):
    data = tar_of(members, "w:gz")
    (raw / "0.tgz").write_bytes(data)
    (raw / "1.tgz").write_bytes(data[:100])
    assert audio_in(raw)["1.tgz"].size == sum(len(data) for _, data in members)


def test_a_damaged_archive_counts_by_its_unpacked_size(raw):
    data = bytearray(tar_of([(f"{number}.wav", bytes(10**5)) for number in range(5)], "w:gz"))
    data[-6] ^= 1  # In its checksum.
    (raw / "a.tgz").write_bytes(data)
    assert audio_in(raw)["a.tgz"].size == 5 * 10**5
