"""Files that hold more audio than their first part or track."""

import pytest

from tests.inputs.packing import wav
from tests.kit import clips, ffmpeg, found, needs_ffmpeg, noise, sources, write

TAG = b"LIST\4\0\0\0INFO"


@pytest.mark.parametrize("between", [b"", TAG], ids=["nothing", "a tag"])
def test_salvage_keeps_every_part_of_joined_wavs(between, raw, out, run):
    parts = [wav(seed, 8000) for seed in range(3)]
    (raw / "a.wav").write_bytes(between.join(parts))
    run(on_damage="salvage")
    assert clips(out)[0].tobytes() == b"".join(part[44:] for part in parts)


def test_a_tag_between_joined_wavs_does_not_hide_the_second(raw, out, run):
    (raw / "a.wav").write_bytes(wav(0) + TAG + wav(1))
    run()
    assert "joined" in sources(out)["a.wav"]["message"]


def test_joined_wavs_may_differ_in_rate(raw, out, run):
    (raw / "a.wav").write_bytes(wav(0) + write("b.wav", noise(8000), 8000).read_bytes())
    run(on_damage="salvage")
    assert len(clips(out)[0]) == 32000


@needs_ffmpeg
@pytest.mark.parametrize("decoder", ["auto", "ffmpeg"])
def test_a_second_audio_track_is_reported_until_one_is_chosen(decoder, raw, run):
    inputs = ["-i", write("a.wav", noise(16000)), "-i", write("b.wav", noise(16000, 1))]
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c:a", "flac", raw / "call.mka")
    assert found(run(decoder=decoder)) == [("other_tracks", "call.mka")]
    assert found(run(decoder=decoder, track=1)) == []
