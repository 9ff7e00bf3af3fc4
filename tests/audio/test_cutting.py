"""Cutting at silences and by subtitles, and trimming."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.core.config.schema import Cues
from audionorm.inputs import InputFileSystem
from audionorm.metadata.timed.formats import read_recording_file
from tests import kit
from tests.kit import (
    clips,
    decibels,
    ffmpeg,
    found,
    lines,
    manifest,
    needs_ffmpeg,
    noise,
    rms,
    sources,
    write,
)


def bursts(*seconds, rate=16000):
    """Sound and pause in turn, over faint hiss."""
    parts = [noise(round(s * rate), at, 0.0003 if at % 2 else 0.1) for at, s in enumerate(seconds)]
    return np.concatenate(parts)


def spans(out, source=None):
    rows = [row for row in manifest(out) if source in (None, row["source"])]
    return [(row["start_sample"], row["start_sample"] + row["num_samples"]) for row in rows]


def test_read_speech_at_two_levels_clean_and_in_noise(raw, out, run):
    rate, chance, parts, sentences = 22050, np.random.default_rng(5), [], []
    for path in sorted(kit.real_data("corpus/speech/ljspeech").iterdir()):
        speech, at = soundfile.read(path)[0], sum(map(len, parts))
        sentences.append(slice(at, at + len(speech)))
        parts += [speech, np.zeros(int(chance.uniform(0.3, 1.5) * rate))]
    clean, level = np.concatenate(parts) * 0.8, rms(np.concatenate(parts[::2])) * 0.8
    for gain in (1, 0.1):
        write(raw / f"clean {gain}.wav", gain * clean, rate)
        write(
            raw / f"noisy {gain}.wav",
            gain * (clean + noise(len(clean), level=level * 10 ** (-25 / 20))),
            rate,
        )
    run(sample_rate=rate, chunk={"mode": "silence", "min_seconds": 2, "max_seconds": 10})
    assert len(sources(out)) == 4
    for name in sources(out):
        kept = np.zeros(len(clean))
        for start, end in spans(out, name):
            assert 2 * rate <= end - start <= 10 * rate
            kept[start:end] = clean[start:end]
        assert min(rms(kept[each]) ** 2 / rms(clean[each]) ** 2 for each in sentences) > 0.99
        around = [
            decibels(rms(clean[max(0, cut - 550) : cut + 550]) / level)
            for span in spans(out, name)
            for cut in span
        ]
        assert np.mean(np.array(around) <= -20) >= 0.95, name


def test_pauses_margins_joining_and_forced_cuts(raw, out, run):
    write(raw / "a.wav", bursts(0, 1, 3, 1, 0.5, 0.4, 2, 1))
    steady = noise(16000 * 7)
    steady[60000:60800] *= 0.4
    write(raw / "b.wav", steady)
    run(chunk={"mode": "silence", "min_seconds": 2, "max_seconds": 4})
    assert spans(out, "a.wav") == [(14400, 65600), (78400, 128000)]
    assert sources(out)["a.wav"]["unused"] == {"pause": 41600}
    (_, cut), (again, end) = spans(out, "b.wav")
    assert 60000 < cut == again < 60800
    assert end == len(steady)
    assert [row["flags"] for row in manifest(out)] == [[], [], ["forced_cut"], ["forced_cut"]]


@pytest.mark.parametrize("mode", ["silence", "none"])
def test_multiple_of(raw, out, run, mode):
    write(raw / "a.wav", bursts(1.013, 1, 2.2, 0.5, 1.234))
    run(chunk={"mode": mode, "multiple_of": 256})
    assert {len(clip) % 256 for clip in clips(out)} == {0}
    assert sources(out)["a.wav"]["clips"] == (3 if mode == "silence" else 1)


def test_trim_keeps_a_margin_and_the_place_in_the_source(raw, out, run):
    whole = kit.read_wave(write(raw / "a.wav", bursts(0, 1, 1, 0.5, 1, 2)))[0]
    run(trim=True, chunk={"margin_seconds": 0.05})
    assert np.array_equal(clips(out)[0], whole[15200:56800])
    assert spans(out) == [(15200, 56800)]
    assert sources(out)["a.wav"]["unused"] == {"trimmed": 46400}


SUBTITLES = {
    "srt": r"""1
00:00:01,000 --> 00:00:02,500
{\an8}<i>Tom &amp; Jerry</i>
<font color=red>1 < 2</font>

2
00:00:03,000 --> 00:00:04,000
1984
""",
    "vtt": """WEBVTT

intro
00:01.000 --> 00:02.500 line:0
<v.loud Ann>Tom &amp; <00:01.500><c>Jerry</c>
1 &lt; 2</v>

NOTE skip me

next
00:03.000 --> 00:04.000
<v Bo>1984
""",
    "ass": r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:04.00,Main,Bo,0,0,0,,1984
Comment: 0,0:00:00.00,0:00:09.00,Main,,0,0,0,,no
Dialogue: 0,0:00:01.00,0:00:02.50,Main,Ann,0,0,0,,{\i1}Tom & Jerry\N1 < 2
Dialogue: 0,0:00:01.00,0:00:05.00,Sign,,0,0,0,,EXIT
""",
}


def read_cues(path, encoding, styles=()):
    cues = read_recording_file(InputFileSystem(), path, encoding, Cues(styles=styles))
    return [(1000 * cue.start, 1000 * cue.end, cue.text, cue.speaker) for cue in cues]


@pytest.mark.parametrize("kind", SUBTITLES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_subtitles_lose_their_markup(kind, encoding, end):
    Path(f"a.{kind}").write_bytes(SUBTITLES[kind].replace("\n", end).encode(encoding))
    ann, bo = (None, None) if kind == "srt" else ("Ann", "Bo")
    assert read_cues(f"a.{kind}", "utf-8", ["Main"]) == [
        (1000, 2500, "Tom & Jerry 1 < 2", ann),
        (3000, 4000, "1984", bo),
    ]


def srt(*cues):
    def stamp(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    return "".join(
        f"{at}\n{stamp(start)} --> {stamp(end)}\n{text}\n\n"
        for at, (start, end, text) in enumerate(cues, 1)
    )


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
        ("mp4", "aac", 0, "auto"),
        ("mp4", "aac", 0.5, "auto"),
        ("mkv", "flac", 0.5, "auto"),
        ("webm", "libopus", 0, "auto"),
        ("mkv", "flac", 0.5, "ffmpeg"),
    ],
)
def test_a_video_with_subtitles_becomes_a_vits_list(raw, out, name, codec, delay, decoder):
    starts = [1.0, 3.217, 5.5]
    write("sound.wav", marked(7.5, [start - delay for start in starts]), 48000)
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "color=s=16x16:r=5:d=8",
        "-itsoffset",
        delay,
        "-i",
        "sound.wav",
        "-c:a",
        codec,
        raw / f"film.{name}",
    )
    (raw / "film.ja.srt").write_text(
        srt(*((start, start + 1.5, f"line {at}") for at, start in enumerate(starts)))
    )
    assert (
        kit.cli(
            "normalize", "-i", raw, "-o", out, "--profile", "vits", "--set", f"decoder={decoder}"
        ).returncode
        == 0
    )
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
    run()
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


def test_untranscribed_clips_are_filled_in_without_decoding(raw, out, run):
    write(raw / "talk.wav", bursts(1, 1, 1.5, 1, 2, 1, 1, rate=22050), 22050)
    result = run(profile="vits")
    todo = out / "filelists/untranscribed.txt"
    assert found(result, severity="error") == [("no_text", "untranscribed.txt")]
    rows = lines(todo)
    assert rows == [f"{out / row['path']}|" for row in manifest(out)]
    typed = f"{rows[0]}first\n{rows[1]}second\n{rows[2]}third\n{rows[3]}\n"
    todo.write_text(typed)
    run(profile="vits")
    result = run(profile="vits", text={"file": todo})
    assert result.exit_code == 0
    assert result.details["decoded"] == 0
    assert lines(todo) == rows[3:]
    run(profile="vits", text={"file": todo}, loudness={"lufs": -30})
    listed = lines(out / "filelists/train.txt") + lines(out / "filelists/val.txt")
    assert sorted(row.split("|")[1] for row in listed) == ["first", "second", "third"]
    assert [path.read_text() for path in out.glob("backups/*")] == [typed]


def test_text_typed_in_two_sittings_outlives_a_change_of_rate(raw, out, run):
    write(raw / "talk.wav", bursts(1.013, 1, 1.507, 1.004, 2, 1, 1, rate=48000), 48000)
    run(profile="vits")
    todo = out / "filelists/untranscribed.txt"
    for text in ("first", "second"):
        todo.write_text(todo.read_text().replace("|\n", f"|{text}\n", 2))
        run(profile="vits", text={"file": todo})
    for rate in (22050, 16000, 24000):
        assert run(profile="vits", sample_rate=rate, text={"file": todo}).exit_code == 0
        assert [row["text"] for row in manifest(out)] == ["first", "first", "second", "second"]


def test_cues_that_are_not_speech_are_passed_over():
    Path("a.srt").write_text(srt((1, 2, "[music]"), (3, 4, "♪ ♪"), (5, 6, "- Who, me?")), "utf-8")
    assert read_cues("a.srt", "utf-8") == [(5000, 6000, "Who, me?", None)]
