"""AAC and Opus are decoded with restarts, so that ranges give the bits of the whole."""

import os
from pathlib import Path

import numpy as np
import pytest

import audionorm
from audionorm.audio.decoders.pyav import packets
from audionorm.audio.downmixing import downmix
from audionorm.audio.dsp.soxr_resampler import SoxrResampler
from audionorm.audio.long_file import LongFile, even_ranges
from audionorm.audio.probing import probe
from audionorm.audio.resampling import resample
from audionorm.audio.stream import DecodeOptions
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioRef, Source
from tests import kit
from tests.kit import noise, write
from tests.releases import unpack

pytestmark = kit.needs_ffmpeg

RESTARTS = DecodeOptions(restarts=True)
AAC = "-c:a aac -aac_coder fast -b:a 32k"
OPUS = "-c:a libopus -compression_level 0 -application voip -b:a 24k"


def file_at(name):
    return AudioRef(path=os.path.abspath(name), name=name, size=os.path.getsize(name))


def encode(name, codec=AAC, copies=1, options="", before=""):
    """Two seconds of a tone in noise, encoded once and repeated. Gives 87 AAC packets a copy."""
    tone = 0.3 * np.sin(np.arange(88_000) / 9) + 0.2 * noise(88_000)
    kit.ffmpeg("-i", write("part.wav", tone, 44100), *codec.split(), "-f", "mp4", "-y", "part")
    loop = "-stream_loop", str(copies - 1), *before.split()
    kit.ffmpeg(*loop, "-i", "part", "-c", "copy", "-strict", "-2", *options.split(), name)
    return file_at(name)


def read(file, options=RESTARTS, start=0):
    with probe(file, options) as stream:
        if start:
            stream.seek(start)
        return stream.read(10**7)[:, 0]


def resampled(file, part=None, options=RESTARTS):
    with probe(file, options) as stream:
        return resample(downmix(stream, "mean"), 8000, SoxrResampler(), "staging", part=part)


def joined(file, count, options=RESTARTS):
    """The first range with the others added to it, or None if they do not fit."""
    ranges = [resampled(file, part, options) for part in even_ranges(count)]
    return ranges[0] if LongFile(Source(files=(file,)), count).join(ranges) else None


@pytest.fixture
def early_restarts(monkeypatch):
    monkeypatch.setattr(packets, "_RESTART_PACKETS", 200)


def test_a_restart_changes_only_the_noise_and_only_from_packet_4096_on():
    file = encode("book.m4b", copies=50)
    unbroken, restarted = read(file, DecodeOptions()), read(file)
    assert len(restarted) == len(unbroken)
    difference = restarted - unbroken
    seam = 4095 * 1024  # The first packet gives no samples.
    assert seam <= np.flatnonzero(difference)[0] < seam + 88_000
    assert np.abs(difference).max() < 0.1  # The noise is 0.02 strong, and the tone 0.3.


@pytest.mark.parametrize(
    ("name", "codec", "options", "before"),
    [
        ("book.m4b", AAC, "", ""),
        kit.full("edited.m4a", AAC, "", "-ss 0.73"),
        kit.full("fragments.m4a", AAC, "-movflags empty_moov -frag_duration 999999", ""),
        kit.full("radio.aac", AAC, "", ""),
        kit.full("film.mkv", AAC, "", ""),
        kit.full("talk.webm", OPUS, "", ""),
    ],
)
def test_a_seek_gives_the_bits_of_the_whole(early_restarts, name, codec, options, before):
    file = encode(name, codec, 8, options, before)
    whole = read(file)
    for frame in (1, 200 * 1024 - 1, 200 * 1024, 500_001, len(whole) - 1):
        assert np.array_equal(read(file, start=frame), whole[frame:])


@pytest.mark.full
@pytest.mark.parametrize("factor", [0.7, 3])
def test_ranges_cover_a_file_whose_header_is_wrong_about_its_length(early_restarts, factor):
    file = encode("book.m4b", copies=20)
    ranges = []
    for part in even_ranges(3):
        with probe(file, RESTARTS) as stream:
            stream.seekable_frames = round(factor * stream.seekable_frames)
            mixed = downmix(stream, "mean")
            ranges.append(resample(mixed, 8000, SoxrResampler(), "staging", part=part))
    assert LongFile(Source(files=(file,)), 3).join(ranges)
    assert ranges[0].describe() == resampled(file).describe()


@pytest.mark.full
def test_a_gap_in_the_first_range_is_flagged_or_else_filled_by_one_worker(early_restarts):
    shift = r"-bsf:a setts=ts=TS+gte(N\,250)*300-gte(N\,300)*300"
    kit.ffmpeg("-i", encode("book.m4b", copies=20).path, "-c", "copy", *shift.split(), "film.mkv")
    file = file_at("film.mkv")
    assert "timestamp_gap" in joined(file, 2).info.flags
    timed = DecodeOptions(restarts=True, timeline=True)
    in_ranges = joined(file, 2, timed)
    assert in_ranges is None or in_ranges.describe() == resampled(file, None, timed).describe()


@pytest.mark.full
def test_ranges_of_packets_of_several_lengths_give_the_whole(early_restarts):
    encode("short.webm", f"{OPUS} -frame_duration 20", 2)
    encode("long.webm", f"{OPUS} -frame_duration 40", 20)
    Path("list").write_text("file short.webm\nfile long.webm\n")
    kit.ffmpeg("-f", "concat", "-i", "list", "-c", "copy", "talk.webm")
    file = file_at("talk.webm")
    assert joined(file, 2).describe() == resampled(file).describe()


@pytest.mark.full
def test_a_decoder_is_not_restarted_for_a_format_that_the_file_has_left(early_restarts):
    encode("first.aac", f"{AAC} -aac_pns 0")
    encode("second.aac", f"{AAC} -aac_pns 0 -ar 32000 -ac 2", 8)
    Path("both.aac").write_bytes(Path("first.aac").read_bytes() + Path("second.aac").read_bytes())
    file = file_at("both.aac")
    assert np.array_equal(read(file), read(file, DecodeOptions()))


@pytest.mark.full
@pytest.mark.parametrize("share", [0.25, 0.75])
def test_a_bad_packet_is_found_by_its_range(early_restarts, share):
    file = encode("book.m4b", copies=20)
    data = bytearray(Path(file.path).read_bytes())
    start = int(share * len(data))
    data[start : start + 1000] = b"\x55" * 1000
    Path(file.path).write_bytes(data)
    with pytest.raises(DecodeError, match="is bad"):
        resampled(file, even_ranges(2)[round(share)])


@kit.needs_linux
@pytest.mark.full
def test_an_output_of_release_2_goes_on_without_restarts(early_restarts):
    unpack(2, "generic")
    os.mkdir("books")
    encode("books/book.m4b", copies=5)

    def clip_ids(output, **settings):
        audionorm.normalize("config.yaml", input="books", output=output, workers=1, **settings)
        return {row["id"] for row in kit.manifest(Path(output)) if "book" in row["source"]}

    unbroken = clip_ids("unbroken", decoder_restarts=False)
    assert clip_ids("out", prune=True) == unbroken
    assert clip_ids("new") != unbroken


def test_a_file_has_no_ranges_without_restarts():
    with probe(encode("book.m4b")) as stream:
        assert stream.seekable_frames is None
