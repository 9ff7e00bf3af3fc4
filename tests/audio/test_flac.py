"""We find the frames of FLAC ourselves. libFLAC says what is in them."""

import io

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.audio.containers import flac
from audionorm.audio.dsp.arrays import as_float
from audionorm.audio.probing import probe
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioRef
from tests import kit
from tests.kit import ffmpeg, needs_ffmpeg, noise, write


def read(path, start=0):
    """The decoder of a file, and its samples from a frame on."""
    with probe(AudioRef(path=str(path))) as stream:
        if start:
            stream.seek(start)
        blocks = []
        while (block := stream.read(100_003)) is not None:
            blocks.append(as_float(block))
        return stream.info.decoder, np.concatenate(blocks)


def with_silences(channels=2):
    parts = [noise(90_001, 1, channels=channels), np.zeros((700_000, channels))]
    return np.concatenate([*parts, noise(150_000, 2, 0.001, channels), *parts])


def assert_read_from_anywhere(path, decoder):
    wanted = soundfile.read(path, dtype="float32", always_2d=True)[0]
    starts = np.random.default_rng(0).integers(1, len(wanted), 4).tolist()
    for start in (0, 4096, len(wanted) - 1, *starts):
        used, samples = read(path, start)
        assert used == decoder
        assert np.array_equal(samples, wanted[start:]), start


@pytest.mark.parametrize(
    ("subtype", "channels", "rate", "decoder"),
    [
        ("PCM_16", 2, 44100, "pyav"),
        ("PCM_16", 1, 11025, "pyav"),  # The headers of its frames spell the rate out.
        ("PCM_S8", 1, 9000, "pyav"),
        ("PCM_24", 2, 96000, "pyav"),
        ("PCM_16", 3, 48000, "soundfile"),
    ],
)
def test_flac_equals_libflacs_from_any_frame(raw, subtype, channels, rate, decoder):
    path = write(raw / "a.flac", with_silences(channels), rate, subtype)
    assert_read_from_anywhere(path, decoder)


@needs_ffmpeg
@pytest.mark.parametrize(
    ("block", "decoder"), [kit.full(200, "pyav"), (4607, "pyav"), (8192, "soundfile")]
)
def test_flac_with_other_blocks_and_with_tags(raw, block, decoder):
    path = raw / "a.flac"
    source = write("a.wav", with_silences()[:900_000], 44100)
    ffmpeg("-i", source, "-frame_size", str(block), "-metadata", f"title={'x' * 70_000}", path)
    assert_read_from_anywhere(path, decoder)
    tagged = raw / "tagged.flac"
    tagged.write_bytes(b"ID3\4\0\0\0\0\0\5" + bytes(5) + path.read_bytes() + b"TAG" + bytes(125))
    assert np.array_equal(read(tagged)[1], read(path)[1])


@pytest.mark.full
def test_real_flac_equals_libflacs():
    compared = 0
    for path in kit.real_data("corpus").rglob("*.flac"):
        try:
            wanted = soundfile.read(path, dtype="float32", always_2d=True)[0]
        except (soundfile.SoundFileError, ValueError):
            continue
        assert np.array_equal(read(path)[1], wanted), path
        compared += 1
    assert compared > 3


@pytest.mark.parametrize("frames", [1, 15, 4095, 4096, 4097, 8192])
def test_a_flac_of_a_frame_or_two(raw, frames):
    path = write(raw / "a.flac", noise(frames))
    assert np.array_equal(read(path)[1][:, 0], soundfile.read(path, dtype="float32")[0])


def test_frames_that_do_not_compress_end_anywhere(raw):
    samples = np.random.default_rng(0).uniform(-1, 1, (50_000, 2))
    for frames in range(8000, 50_000, 1021):
        path = write(raw / "a.flac", samples[:frames], subtype="PCM_24")
        assert np.array_equal(read(path)[1], soundfile.read(path, dtype="float32")[0])


@pytest.mark.parametrize("harm", ["flip", "zeros", "gap", "frame", "twice"])
def test_damage_anywhere_in_a_flac_is_found(raw, harm):
    path = write(raw / "a.flac", noise(300_000, channels=2))
    data = path.read_bytes()

    def frame_offset(number):
        headers = (bytes([255, 248, 0xC5, mode, number]) for mode in b"\x18\x88\x98\xa8")
        return min(data.index(header) for header in headers if header in data)

    for number in (1, 20, 41, 71):
        start, after = frame_offset(number), frame_offset(number + 1)
        inside = start + 999
        path.write_bytes(
            {
                "flip": data[:inside] + bytes([data[inside] ^ 1]) + data[inside + 1 :],
                "zeros": data[:inside] + bytes(100_000) + data[inside:],
                "gap": data[:inside] + data[inside + 10 :],
                "frame": data[:start] + data[after:],
                "twice": data[:after] + data[start:],
            }[harm]
        )
        with pytest.raises(DecodeError) as fault:
            read(path)
        assert fault.value.reason == "damaged"


def test_a_seam_is_found_at_any_offset(raw):
    head = write(raw / "a.flac", noise(100)).read_bytes()
    for offset in (0, 1, 2, 3, *range(2**18 - 9, 2**18 + 3)):
        (raw / "a").write_bytes(b"fLaC fLLa"[:offset].ljust(offset) + head)
        with open(raw / "a", "rb") as file:
            assert flac._seams(file, 0, offset + len(head)) == [offset]


@pytest.mark.parametrize("channels", [2, 3])
@pytest.mark.parametrize("levels", [(0.2, 0.2), (0, 0.2), (0.2, 0), (0.2, 0.0001, 0.2)])
def test_large_files_of_equal_length_that_were_joined_are_read_whole(raw, levels, channels):
    parts = [
        write(raw / f"{seed}.flac", noise(2_500_000, seed, level, channels))
        for seed, level in enumerate(levels)
    ]
    (raw / "joined.flac").write_bytes(b"".join(part.read_bytes() for part in parts))
    expected = np.concatenate([soundfile.read(part, dtype="float32")[0] for part in parts])
    assert np.array_equal(read(raw / "joined.flac")[1], expected)


def test_a_join_that_the_spots_miss_fails_by_name(raw, monkeypatch):
    monkeypatch.setattr(flac, "_counts_up", lambda *_: True)
    path = write(raw / "a.flac", noise(300_000, channels=2))
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(DecodeError, match="frames are missing or bad"):
        read(path)


def test_probing_a_large_file_reads_a_small_part_of_it(raw):
    class Counting(io.BytesIO):
        bytes_read = 0

        def read(self, size=-1):
            self.bytes_read += len(data := super().read(size))
            return data

    data = write(raw / "a.flac", noise(5_000_000, channels=2)).read_bytes()
    file = Counting(data)
    assert flac.probe_flac(file, 0, len(data)).header_length_exact
    assert 0 < file.bytes_read < len(data) / 5


def test_audit_names_a_flac_whose_samples_are_whole_but_which_soundfile_refuses(raw):
    for index, name in enumerate(("good.flac", "bad.flac")):
        soundfile.write(raw / name, np.random.default_rng(index).normal(0, 0.1, 30000), 22050)
    data = bytearray((raw / "bad.flac").read_bytes())
    data[data.index(b"reference libFLAC") - 1] ^= 0x40  # The length of the comment's first text.
    (raw / "bad.flac").write_bytes(data)
    with pytest.raises(soundfile.SoundFileError):
        soundfile.read(raw / "bad.flac")
    for quick in (False, True):
        findings = audionorm.audit(raw, quick=quick).findings
        damaged = [finding.path for finding in findings if finding.code == "damaged"]
        assert damaged == [str(raw / "bad.flac")]
