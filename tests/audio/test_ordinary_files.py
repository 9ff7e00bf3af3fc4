"""Files as phones, cameras, editors and pipes really write them."""

import io
import struct

import numpy as np
import pytest
import soundfile

from tests import kit
from tests.kit import clips, found, manifest, noise, sources, tone, write


def speech(seconds, level=0.2, seed=0):
    """Noise in syllables."""
    samples = noise(round(seconds * 16000), seed, level)
    return samples * (0.3 + 0.7 * np.abs(tone(seconds, hertz=2, level=1)))


def room(seconds, seed=99, level=1e-4):
    return noise(round(seconds * 16000), seed, level)


@pytest.mark.parametrize("size", [0x7FFF0000, 0x7FFFEFFC, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_streamed_wav_is_read_whole(raw, out, run, size):
    path = write(raw / "a.wav", noise(16000))
    samples, data = kit.read_wave(path)[0], path.read_bytes()
    path.write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    run()
    assert np.array_equal(clips(out)[0], samples)


def test_a_signature_after_the_samples_is_not_audio(raw, out, run):
    path = write(raw / "a.wav", noise(16000))
    samples = kit.read_wave(path)[0]
    path.write_bytes(path.read_bytes() + b"Made with an unregistered copy of Some Editor 1.0\r\n\0")
    run()
    assert np.array_equal(clips(out)[0], samples)


def _vorbis():
    file = io.BytesIO()
    soundfile.write(file, noise(48000), 16000, format="OGG")
    return file.getvalue()


def _with_checksum(page):
    page[22:26], crc = bytes(4), 0
    for byte in page:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    page[22:26] = struct.pack("<I", crc)
    return page


def test_a_whole_ogg_file_needs_no_end_flag(raw, out, run):
    data = _vorbis()
    last = data.rindex(b"OggS")
    page = bytearray(data[last:])
    page[5] &= ~4
    (raw / "phone.ogg").write_bytes(data[:last] + _with_checksum(page))
    (raw / "cut.ogg").write_bytes(data[:-100])
    run()
    rows = sources(out)
    assert rows["cut.ogg"]["reason"] == "damaged"
    assert "no_end_flag" in rows["phone.ogg"]["flags"]
    assert 48000 <= rows["phone.ogg"]["source_samples"] < 49100  # The flag trims the last packet.


def test_vorbis_inside_a_wav(raw, out, run):
    data = _vorbis()
    header = struct.pack("<4sIHHIIHH", b"fmt ", 16, 0x674F, 1, 16000, 4000, 1, 16)
    body = b"WAVE" + header + b"data" + struct.pack("<I", len(data)) + data
    (raw / "a.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    run()
    assert np.allclose(clips(out)[0] / 32768, soundfile.read(io.BytesIO(data))[0], atol=1e-4)


def test_the_pauses_of_an_amr_call_keep_their_length(raw, out, run):
    random = np.random.default_rng(0)
    talk = b"".join(b"\x3c" + random.bytes(31) for _ in range(50))  # Any bits decode to some sound.
    comfort_noise, no_data = b"\x44" + bytes(5), b"\x7c"
    (raw / "call.amr").write_bytes(b"#!AMR\n" + talk + comfort_noise + no_data * 49 + talk)
    run(sample_rate=8000)
    (clip,) = clips(out)
    assert len(clip) == 3 * 8000
    assert not clip[8000:16000].any()


def test_silk_fails_by_its_name(raw, out, run):
    (raw / "msg.amr").write_bytes(b"\2#!SILK_V3" + bytes(range(200)))
    run()
    assert "SILK" in sources(out)["msg.amr"]["message"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_timecode_channel_is_left_out_of_the_mix(raw, out, run, side):
    bits = np.random.default_rng(0).integers(0, 2, 4000)
    changes = np.column_stack([np.ones_like(bits), bits]).ravel()
    timecode = np.repeat(np.cumsum(changes) % 2 - 0.5, 4)
    talk = speech(2, 0.05)
    channels = [timecode, talk] if side == "left" else [talk, timecode]
    write(raw / "cam.wav", np.column_stack(channels))
    write(raw / "tone.wav", np.column_stack([tone(2), talk]))
    assert found(run(), "timecode") == [("timecode", "cam.wav")]
    assert np.allclose(clips(out, "cam.wav")[0] / 32768, talk, atol=1e-4)


def test_trimming_passes_over_a_lone_click(raw, out, run):
    click = noise(80, 1, 0.3)
    write(raw / "a.wav", np.concatenate([room(0.2), click, room(1.5), speech(2), room(1), click]))
    run(trim=True)
    assert manifest(out)[0]["duration"] == pytest.approx(2.2, abs=0.05)


def _phrases(raw):
    parts = [speech(2), speech(2, 0.2 / 80, 1), speech(2, seed=2)]
    joined = np.concatenate([piece for part in parts for piece in (np.zeros(48000), part)])
    write(raw / "a.wav", joined + room(15, level=4e-5), subtype="FLOAT")


def test_a_quiet_phrase_is_a_clip_unless_silence_db_is_over_it(raw, out, run):
    _phrases(raw)
    for silence_db, starts in [(None, [3, 8, 13]), (-40, [3, 13]), (-70, [3, 8, 13])]:
        run(chunk={"mode": "silence", "silence_db": silence_db})
        assert [round(row["start_sample"] / 16000) for row in manifest(out)] == starts


def test_a_clip_that_is_raised_far_more_than_its_source_is_named(raw, out, run):
    _phrases(raw)
    settings = {"chunk": {"mode": "silence"}, "loudness": {"lufs": -23}}
    assert found(run(**settings), "uneven_gain") == [("uneven_gain", "a.wav")]
    assert ["uneven_gain" in row["flags"] for row in manifest(out)] == [False, True, False]
    assert run(**settings, filters={"drop": "uneven_gain"}).totals["clips"] == 2
    settings["loudness"]["scope"] = "source"
    assert found(run(**settings), "uneven_gain") == []
