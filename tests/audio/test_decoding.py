"""Every file is read whole, or fails by name."""

import csv
import os
import socket
import struct
from itertools import permutations

import numpy as np
import pytest
import soundfile

import audionorm
from tests import kit
from tests.kit import clips, ffmpeg, manifest, needs_ffmpeg, noise, sources, tone, write

EXPENSIVE_FFMPEG = pytest.param("ffmpeg", marks=[needs_ffmpeg, pytest.mark.full])
"""The decoder for tests of many files: each starts a process."""


def expectations(folder):
    with open(folder / "expected.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize(
    "program", [pytest.param(True, marks=[needs_ffmpeg, pytest.mark.full]), False]
)
@pytest.mark.parametrize("name", ["cases", kit.full("corpus")])
def test_every_expected_row_holds_with_and_without_the_program(out, monkeypatch, name, program):
    folder = kit.real_data(name)
    if not program:
        monkeypatch.setenv("PATH", "")
    audionorm.normalize(input=folder, output=out)
    rows, wanted = sources(out), expectations(folder)
    assert len(wanted) > 50
    for case in wanted:
        row = rows[case["path"]]
        if case["expect"] == "fail" or (case["expect"] == "either" and row["status"] == "failed"):
            assert row["status"] == "failed", row
            assert row["clips"] == 0, row
            assert row["reason"] in ("unreadable", "damaged", "no_audio"), row
        else:
            assert row["status"] in ("ok", "dropped"), row
            seconds = row["source_samples"] / row["source_rate"]
            assert abs(seconds - float(case["seconds"])) <= float(case["tolerance"]), row


@pytest.mark.parametrize("decoder", ["auto", EXPENSIVE_FFMPEG])
def test_the_cases_sound_right(out, decoder):
    folder = kit.real_data("cases")
    audionorm.normalize(input=folder, output=out, sample_rate=16000, decoder=decoder)
    rows, made = sources(out), {row["source"]: row for row in manifest(out)}
    for case in expectations(folder):
        name, also = case["path"], case["also"] or ""
        assert (rows[name]["status"] == "failed") == (case["expect"] == "fail"), rows[name]
        if "clip peak" in also:
            assert clips(out, name)[0].max() / 32768 == pytest.approx(0.5, abs=0.04), name
        if "clip peak" in also and "flagged" in also:
            assert {"antiphase", "dead_channel"} & set(rows[name]["flags"]), name
        if "scaled down" in also:
            assert made[name]["gain_db"] < 0, name
        if "right pitch" in also:
            assert "format_change" in rows[name]["flags"]
    assert made["rifx.wav"]["sha256"] == made["clean.wav"]["sha256"]
    assert made["wav_size_stale.wav"]["sha256"] == made["clean.wav"]["sha256"]
    assert rows["all_silent.wav"]["reason"] == "silent"
    assert rows["one_sample.wav"]["reason"] == "too_short"


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_plain_samples_equal_libsndfiles(raw, out, run, subtype, endian):
    path = write(raw / "a.wav", noise(70001, channels=3), subtype=subtype, endian=endian)
    run(downmix=2)
    assert np.array_equal(
        clips(out)[0], np.rint(soundfile.read(path, dtype="float32")[0][:, 2] * 32768)
    )


@pytest.mark.parametrize("suffix", ["ogg", "mp3"])
def test_short_lossy_files_have_their_exact_length_and_no_delay(raw, out, run, suffix):
    lengths = (300, 1500, 4000, 16001, 70000)
    paths = [write(raw / f"{frames:05d}.{suffix}", noise(frames, frames)) for frames in lengths]
    run()
    assert tuple(map(len, clips(out))) == lengths
    for path, samples in zip(paths, clips(out), strict=True):
        assert np.abs(samples - soundfile.read(path)[0] * 32768).max() < 1


ENCODINGS = {
    "wav": [],
    "flac": [],
    "mp3": [],
    "ogg": [],
    "opus": [],
    "aiff": [],
    "au": [],
    "caf": [],
    "w64": [],
    "m4a": ["-movflags", "faststart"],
    "aac": [],
    "ac3": [],
    "mka": ["-c:a", "flac"],
    "webm": [],
    "wma": [],
    "wv": [],
    "tta": [],
    "avi": [],
    "mov": [],
    "mp2": [],
    "flv": [],
    "ulaw.wav": ["-c:a", "pcm_mulaw"],
    "bare.mp3": ["-write_xing", "0"],
}


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoded")
    source = write(tmp_path_factory.mktemp("source") / "a.wav", noise(4 * 44100, channels=2), 44100)
    outputs = []
    for suffix, options in ENCODINGS.items():
        outputs += [*options, folder / f"a.{suffix}"]
    ffmpeg("-i", source, *outputs)
    return folder


@needs_ffmpeg
def test_every_format_is_read_by_content(raw, out, run, encoded):
    for path in encoded.iterdir():
        (raw / f"{path.name}.WAV").write_bytes(path.read_bytes())
    run()
    assert len(sources(out)) == len(ENCODINGS)
    for row in sources(out).values():
        assert (row["status"], row["flags"]) in (("ok", []), ("ok", ["duplicate"])), row
        assert row["total_samples"] == pytest.approx(64000, abs=1000), row


@needs_ffmpeg
def test_a_cut_off_file_of_any_format_fails_and_can_be_salvaged(raw, out, run, encoded):
    for path in encoded.iterdir():
        for percent in (41, 77, 96):
            (raw / f"{percent}-{path.name}").write_bytes(
                path.read_bytes()[: path.stat().st_size * percent // 100]
            )
    run()
    assert [name for name, row in sources(out).items() if row["status"] != "failed"] == []
    result = run(on_damage="salvage")
    for suffix in ("wav", "flac", "mp3", "ogg", "m4a", "mka", "aiff"):
        row = sources(out)[f"77-a.{suffix}"]
        assert row["status"] == "ok", row
        assert "damaged" in row["flags"], row
        assert 30000 < row["total_samples"] < 52000
        assert ("damaged", row["source"]) in kit.found(result)


@needs_ffmpeg
@pytest.mark.parametrize(
    "suffix", ["flac", "mp3", "bare.mp3", "ogg", "opus", "m4a", "aac", "mka", "webm"]
)
def test_a_hole_or_a_missing_stretch_is_damage(raw, out, run, encoded, suffix):
    data = (encoded / f"a.{suffix}").read_bytes()
    middle = len(data) // 2
    (raw / f"zeros.{suffix}").write_bytes(data[:middle] + bytes(3001) + data[middle + 3001 :])
    (raw / f"missing.{suffix}").write_bytes(data[:middle] + data[middle + 3001 :])
    run()
    assert {name: row["reason"] for name, row in sources(out).items()} == dict.fromkeys(
        sources(out), "damaged"
    )


@needs_ffmpeg
def test_joined_files_are_read_whole_or_fail(raw, out, run, encoded):
    for path in encoded.iterdir():
        (raw / path.name).write_bytes(path.read_bytes() * 2)
    run()
    rows = sources(out)
    for suffix in ("flac", "mp3", "bare.mp3", "ogg", "opus", "aac", "m4a", "aiff", "webm"):
        assert rows[f"a.{suffix}"]["status"] == "ok", suffix
    del rows["a.tta"]  # A known limit: we do not read its size, so the second part is lost.
    for row in rows.values():
        assert row["status"] == "failed" or row["total_samples"] == pytest.approx(
            128000, abs=2000
        ), row


@needs_ffmpeg
def test_files_of_two_formats_that_were_joined_fail(raw, out, run, encoded):
    suffixes = ("wav", "flac", "mp3", "opus", "m4a", "aiff", "webm")
    for first, second in permutations(suffixes, 2):
        parts = [(encoded / f"a.{suffix}").read_bytes() for suffix in (first, second)]
        (raw / f"{second}.{first}").write_bytes(b"".join(parts))
    run()
    assert [row["reason"] for row in sources(out).values()] == ["damaged"] * 42
    assert "another kind (flac) is joined" in sources(out)["flac.m4a"]["message"]


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "flac"])
def test_a_change_of_rate_and_channels_keeps_pitch_and_length(raw, out, run, suffix):
    first = write(f"1.{suffix}", tone(1, 44100), 44100)
    second = write(f"2.{suffix}", np.outer(tone(1, 22050), (1, 1)), 22050)
    (raw / f"a.{suffix}").write_bytes(first.read_bytes() + second.read_bytes())
    run()
    assert sources(out)[f"a.{suffix}"]["source_samples"] == 88200
    assert sources(out)[f"a.{suffix}"]["source_rate"] == 44100
    for half in np.split(clips(out)[0], 2):
        assert np.argmax(np.abs(np.fft.rfft(half))) == 440


def test_a_flac_whose_count_is_too_low_is_read_to_its_end(raw, out, run):
    data = bytearray(write(raw / "a.flac", noise(50000)).read_bytes())
    data[22:26] = (20000).to_bytes(4, "big")
    (raw / "a.flac").write_bytes(data)
    run()
    assert sources(out)["a.flac"]["source_samples"] == 50000
    assert sources(out)["a.flac"]["flags"] == ["stale_header"]


@pytest.mark.parametrize(
    "trailer", [b"LIST\4\0\0\0INFO", b"TAG" + b"x" * 125, b"abcd\2\0\0\0hi", bytes(300)]
)
def test_what_follows_a_wavs_samples_is_not_audio(raw, out, run, trailer):
    (raw / "a.wav").write_bytes(write(raw / "a.wav", noise(5000)).read_bytes() + trailer)
    run()
    assert sources(out)["a.wav"]["source_samples"] == 5000


@needs_ffmpeg
@pytest.mark.parametrize("decoder", ["auto", "ffmpeg"])
def test_track_chooses_by_index_or_language(raw, out, run, decoder):
    write("1.wav", tone(1))
    write("2.wav", tone(2))
    command = "-i 1.wav -i 2.wav -map 0 -map 1 -c:a flac -metadata:s:a:1 language=jpn"
    ffmpeg(*command.split(), raw / "a.mkv")
    for track, samples in ((0, 16000), (1, 32000), ("jpn", 32000)):
        run(track=track, decoder=decoder)
        assert manifest(out)[0]["num_samples"] == samples
    assert "no audio track deu" in run(track="deu", decoder=decoder).findings[1].message


@needs_ffmpeg
def test_eight_planar_channels(raw, out, run, tmp_path):
    ffmpeg("-i", write(tmp_path / "a.wav", np.outer(tone(1), [1] * 8) * 0.4), raw / "a.m4a")
    run(downmix=0)
    assert kit.rms(clips(out)[0][2000:14000] / 32768) == pytest.approx(0.2 / 2**0.5, rel=0.05)


@kit.needs_linux
@pytest.mark.parametrize("decoder", ["auto", EXPENSIVE_FFMPEG])
def test_names_as_they_come(raw, out, run, decoder):
    names = [
        "UPPER.WAV",
        "-i.wav",
        "a:b.flac",
        "http:x.mp3",
        "p|q.wav",
        "100%d.wav",
        'it\'s "so".wav',
        "two\nlines.wav",
        "dots.v1.2.wav",
        ".hidden.wav",
        "e\u0301.wav",
        "\u00e9.wav",
        "x" * 251 + ".wav",
        "same.wav",
        "Same.wav",
        "same.flac",
        "x.wav/inner.wav",
        "back\\slash.ogg",
        "日本語.wav",
        "a,,b,.wav",
        os.fsdecode(b"caf\xe9.flac"),
        "caf\\xe9.flac",
    ]
    for index, name in enumerate(names):
        write(raw / name, noise(4000, index))
    write(raw / "no extension", noise(4000, 99), format="FLAC")
    for name in ("._UPPER.WAV", "__MACOSX/a.wav"):
        write(raw / name, noise(10))
    result = run(decoder=decoder)
    assert [finding for finding in result.findings if finding.code != "duplicate"] == []
    assert result.exit_code == 0
    assert result.totals["ok"] == len(names) + 1
    assert result.totals["skipped"] == 2
    assert len({row["id"] for row in manifest(out)}) == len(names) + 1
    assert all(
        len(row["id"]) <= 80 and set(row["id"]) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")
        for row in manifest(out)
    )
    escaped = [row for row in kit.json_lines(out / "sources.jsonl") if "source_hex" in row]
    assert [(row["source"], bytes.fromhex(row["source_hex"])) for row in escaped] == [
        ("caf\\xe9.flac", b"caf\xe9.flac")
    ]
    assert run(decoder=decoder).details["decoded"] == 0


@kit.needs_linux
def test_links_are_followed_and_traps_do_not_hang(raw, out, run, tmp_path):
    kit.fill(raw / "real", 1)
    kit.fill(tmp_path / "far", 1, seed=5)
    write(tmp_path / "beside.wav", noise(99))
    for name, target in (
        ("linked", "../far"),
        ("real/loop", ".."),
        ("up", ".."),
        ("a_twin", "real"),
        ("dangling.wav", "gone"),
        ("self.wav", "self.wav"),
    ):
        (raw / name).symlink_to(target)
    os.mkfifo(raw / "pipe.wav")
    os.mkfifo(raw / "pipe")
    run()
    assert {name: row["status"] for name, row in sources(out).items()} == {
        "real/f000.wav": "ok",
        "linked/f000.wav": "ok",
        "dangling.wav": "failed",
        "self.wav": "failed",
        "pipe.wav": "failed",
        "pipe": "skipped",
    }


@pytest.mark.parametrize("decoder", ["auto", pytest.param("ffmpeg", marks=needs_ffmpeg)])
def test_playlists_open_nothing(raw, out, run, decoder):
    write(raw / "secret.flac", tone(1))
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        scripts = {
            "concat": "ffconcat version 1.0\nfile secret.flac\n",
            "list": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
        }
        for name, script in scripts.items():
            (raw / f"{name}.mp3").write_text(script)
            # Our own look at the first bytes passes these, so FFmpeg's list of demuxers must stop them.
            (raw / f"{name}-padded.mp3").write_text(script + "#\0\n")
            (raw / f"{name}-tagged.mp3").write_bytes(b"ID3\4\0\0\0\0\0\0" + script.encode())
        run(decoder=decoder, exclude=["secret.flac"], timeout_seconds=5)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [row["reason"] for row in sources(out).values()] == ["unreadable"] * 6


@pytest.mark.parametrize("decoder", ["auto", pytest.param("ffmpeg", marks=needs_ffmpeg)])
def test_absurd_headers_are_refused(raw, out, run, decoder):
    def header(rate, channels):
        fmt = struct.pack("<IHHIIHH", 16, 1, channels, rate, 0, channels, 8)
        return b"RIFF" + bytes(4) + b"WAVEfmt " + fmt + b"data" + bytes(4)

    (raw / "slow.wav").write_bytes(header(1, 1) + bytes(range(250)) * 400)
    (raw / "wide.wav").write_bytes(header(8000, 65535) + bytes(200000))
    (raw / "fast.wav").write_bytes(header(2**31, 1) + bytes(1000))
    write(raw / "slow.flac", noise(9000), 1)
    endless = bytearray(write(raw / "endless.flac", noise(9000), 8000).read_bytes())
    endless[21:26] = b"\xff" * 5
    (raw / "endless.flac").write_bytes(endless)
    run(decoder=decoder)
    assert [row["reason"] for row in sources(out).values()] == ["limit"] * 5


@pytest.mark.parametrize("size", [2**50, 2**64 - 2])
def test_a_size_beyond_any_file_is_a_broken_header(raw, out, run, size):
    ds64 = b"ds64" + struct.pack("<IQQQI", 28, 0, size, 0, 0)
    (raw / "a.wav").write_bytes(
        b"RF64\xff\xff\xff\xffWAVE" + ds64 + b"data\xff\xff\xff\xff" + bytes(99)
    )
    run()
    assert "WAV header is incomplete" in sources(out)["a.wav"]["message"]
