"""Cutting by subtitles: the times follow the video's, and the cuts are kept out of speech."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audionorm
from audionorm.audio.chunking.cues import AFTER_A_PHRASE, IN_A_PHRASE, NEW_SPEAKER, Cue, cut_cues
from audionorm.audio.chunking.pauses import Pauses
from audionorm.audio.chunking.spans import ChunkOptions
from tests import kit
from tests.audio.cues import CUES, speech, srt
from tests.audio.test_cutting import spans
from tests.kit import clips, ffmpeg, found, manifest, needs_ffmpeg, noise, sources, write


def marked(seconds, starts, rate=48000):
    """Quiet sound with a click at each start."""
    sound = noise(round(seconds * rate), level=0.01)
    for start in starts:
        sound[round(start * rate) - 24 : round(start * rate) + 25] += 0.8 * np.hanning(49)
    return sound


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "codec", "delay", "decoder"),
    [
        ("mp4", "aac", 0.5, "auto"),
        kit.full("mp4", "aac", 0, "auto"),
        kit.full("mkv", "flac", 0.5, "auto"),
        kit.full("webm", "libopus", 0, "auto"),
        kit.full("mkv", "flac", 0.5, "ffmpeg"),
    ],
)
def test_a_video_with_subtitles_becomes_a_vits_list(raw, out, run, name, codec, delay, decoder):
    starts = [1.0, 3.217, 5.5]
    write("sound.wav", marked(7.5, [start - delay for start in starts]), 48000)
    inputs = f"-f lavfi -i color=s=16x16:r=5:d=8 -itsoffset {delay} -i sound.wav"
    ffmpeg(*inputs.split(), "-c:a", codec, raw / f"film.{name}")
    (raw / "film.ja.srt").write_text(
        srt(*((start, start + 1.5, f"line {index}") for index, start in enumerate(starts)))
    )
    assert run(profile="vits", decoder=decoder, ignore="cut_in_speech").exit_code == 0
    assert [row["text"] for row in manifest(out)] == ["line 0", "line 1", "line 2"]
    assert [np.argmax(clip) / 22050 for clip in clips(out)] == pytest.approx([0.1] * 3, abs=0.002)
    assert audionorm.audit(out / "filelists/train.txt", out / "filelists/val.txt").exit_code == 0


@needs_ffmpeg
def test_a_gap_in_the_timestamps_is_filled_for_cues_and_otherwise_closed(raw, out, run):
    write("sound.wav", marked(4, [3]), 48000)
    ffmpeg(
        "-i", "sound.wav", "-af", r"asetpts=PTS+gte(T\,2)/TB", "-c:a", "pcm_s16le", raw / "a.mka"
    )
    (raw / "a.srt").write_text(srt((4, 4.5, "late")))
    run(cues={"cut": False})
    assert sources(out)["a.mka"]["total_samples"] == 64000
    assert sources(out)["a.mka"]["flags"] == ["timestamp_gap"]
    run(chunk={"mode": "cues"})
    assert np.argmax(clips(out)[0]) == pytest.approx(1600, abs=32)


def test_cues_that_overlap_or_pass_the_end_are_left_out(raw, out, run):
    kit.fill(raw, 2, 160000)
    cues = [(1, 2, "one"), (2.1, 3, "two"), (4, 6, "both"), (5, 7, "at once"), (9.5, 11, "cut off")]
    (raw / "f000.en.srt").write_text(srt(*cues))
    (raw / "f000.de.srt").write_text(srt((0, 1, "eins")))
    with pytest.raises(audionorm.ConfigError, match=r"de, en\. Choose with cues\.language"):
        run(chunk={"mode": "cues"})
    settings = {"chunk": {"mode": "cues"}, "cues": {"language": "en"}}
    run(**settings)
    assert spans(out) == [(14400, 32800), (32800, 49600)]
    assert sources(out)["f000.wav"]["unused"] == {"filtered": 56000, "no_cue": 68800}
    assert sources(out)["f001.wav"]["reason"] == "no_cue"
    (raw / "f000.en.srt").write_text(srt(*cues).replace("one", "mended"))
    assert run(**settings).details["decoded"] == 0
    assert manifest(out)[0]["text"] == "mended"
    run(**settings | {"cues": {"language": "de", "offset_seconds": 0.5}})
    assert spans(out) == [(6400, 25600)]


def cut(raw, out, run, cues, **settings):
    (raw / "a.srt").write_text(srt(*cues))
    result = run(**CUES | settings)
    rows = [
        (row["start_sample"] / 16000, row["duration"], row["text"], row["flags"])
        for row in manifest(out)
    ]
    return result, [
        (round(start, 1), round(start + length, 1), *rest) for start, length, *rest in rows
    ]


def test_a_cut_moves_to_the_pause_after_a_phrase_and_is_joined_within_one(raw, out, run):
    write(raw / "a.wav", speech((0.5, 2), (3, 4.8), (5, 7)))
    cues = [(0.5, 3.25, "We go."), (3.25, 5.2, "And then"), (5.2, 8.4, "we stay.")]
    result, rows = cut(raw, out, run, cues)
    assert rows == [(0.4, 2.1, "We go.", []), (2.9, 8, "And then we stay.", [])]
    assert found(result, "cut_in_speech") == []
    short = {"mode": "cues", "max_seconds": 4}
    result, rows = cut(raw, out, run, cues, chunk=short)
    assert [row[2:] for row in rows] == [
        ("We go.", []),
        ("And then", ["cut_in_speech"]),
        ("we stay.", ["cut_in_speech"]),
    ]
    assert found(result, "cut_in_speech") == [("cut_in_speech", "a.wav")]
    assert run(chunk=short, filters={"drop": "cut_in_speech"}).totals["clips"] == 1


def test_two_speakers_are_never_joined_and_a_folder_that_merges_them_is_reported(raw, out, run):
    write(raw / "a.wav", speech((1, 6)))
    result, rows = cut(
        raw, out, run, [(1, 3.5, "ANN: We go"), (3.5, 6, "BO: or stay")], speaker={"by": "folder"}
    )
    assert [row[2:] for row in rows] == [
        ("We go", ["cut_in_speech"]),
        ("or stay", ["cut_in_speech"]),
    ]
    merged = [finding for finding in result.findings if finding.code == "speaker_id"]
    assert "ANN, BO" in merged[0].message


def test_cues_an_hour_late_name_the_setting(raw, out, run):
    write(raw / "a.wav", speech((1, 3)))
    (raw / "a.srt").write_text(srt((1, 3, "We go to town.")).replace("00:00:0", "01:00:0"))
    assert any("cues.offset_seconds" in finding.fix for finding in run(**CUES).findings)
    assert run(**CUES, cues={"offset_seconds": -3600}).totals["clips"] == 1


@given(
    st.lists(st.integers(1, 120), min_size=2, max_size=20),
    st.lists(st.tuples(st.sampled_from([0, 0, 30, 400]), st.integers(1, 1500)), max_size=10),
    st.sampled_from([IN_A_PHRASE, AFTER_A_PHRASE, NEW_SPEAKER]),
    st.integers(0, 300),
)
def test_checked_cuts_keep_their_order_their_limits_and_every_cue_once(runs, times, border, margin):
    power = np.concatenate(
        [np.full(frames, 1e-8 if index % 2 else 1e-2) for index, frames in enumerate(runs)]
    )
    total, cues = len(power) * 10, []
    for index, (gap, length) in enumerate(times):
        start = gap + (cues[-1].end if cues else 0)
        cues.append(
            Cue(
                start,
                start + length,
                border if times[index + 1 :] and times[index + 1][0] < 50 else None,
            )
        )
    pauses = Pauses(power, 10, total)
    all_spans = cut_cues(
        cues, total, ChunkOptions(shortest=50, longest=2000, margin=margin), 1000, pauses
    )
    kept = [span for span in all_spans if not span.reason]
    edges = [0, *(edge for span in kept for edge in span[:2]), total]
    assert edges == sorted(edges)
    assert all(50 <= span.end - span.start <= 2000 for span in kept)
    assert all(span.in_speech for span in kept if pauses.cuts_speech(span.start, span.end))
    held = [
        index
        for span in all_spans
        if span.segment is not None
        for index in range(span.segment, span.segment + span.joined + 1)
    ]
    assert sorted(held) == list(range(len(cues)))


@needs_ffmpeg
@pytest.mark.parametrize("settings", [CUES, CUES | {"profile": "vits"}], ids=["generic", "vits"])
@pytest.mark.full
def test_whispers_cues_on_a_real_audiobook(settings, out, run):
    folder = kit.real_data("speech/whisper-cues")
    run(input=folder, **settings)
    rows = manifest(out)
    in_speech = 0
    levels = {
        name: kit.rms(
            np.frombuffer(ffmpeg("-i", folder / name, "-ac", 1, "-f", "s16le", "-").stdout, "<i2")
        )
        for name in {row["source"] for row in rows}
    }
    for row, samples in zip(rows, clips(out), strict=True):
        edge = row["sample_rate"] // 50
        edge_level = max(kit.rms(samples[:edge]), kit.rms(samples[-edge:]))
        if kit.decibels(edge_level / levels[row["source"]]) > -12:
            in_speech += 1
            assert "cut_in_speech" in row["flags"]
    assert sum(row["duration"] for row in rows) >= 195
    assert in_speech <= len(rows) / 5


@pytest.mark.parametrize(("longest", "joined"), [(4500, [3]), (3500, [0, 1, 0])])
def test_cues_that_cannot_all_be_joined_are_cut_at_each_sentence(longest, joined):
    cues = [
        Cue(0, 1000, AFTER_A_PHRASE, ends_sentence=True),
        Cue(1000, 2000, IN_A_PHRASE),
        Cue(2000, 3000, AFTER_A_PHRASE, ends_sentence=True),
        Cue(3000, 4000),
    ]
    pauses = Pauses(np.repeat([1e-2, 1e-8], [400, 200]), 10, 6000)
    options = ChunkOptions(longest=longest, at_sentences=True)
    clips = [span for span in cut_cues(cues, 6000, options, 1000, pauses) if not span.reason]
    assert [clip.joined for clip in clips] == joined
