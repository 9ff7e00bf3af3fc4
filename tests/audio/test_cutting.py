"""Cutting at silences, trimming, and typing the texts of such clips."""

import numpy as np
import pytest
import soundfile

from tests import kit
from tests.kit import (
    clips,
    decibels,
    found,
    lines,
    manifest,
    noise,
    rms,
    sources,
    write,
)


def bursts(*seconds, rate=16000):
    """Sound and pause in turn, over faint hiss."""
    parts = [
        noise(round(s * rate), index, 0.0003 if index % 2 else 0.1)
        for index, s in enumerate(seconds)
    ]
    return np.concatenate(parts)


def spans(out, source=None):
    rows = [row for row in manifest(out) if source in (None, row["source"])]
    return [(row["start_sample"], row["start_sample"] + row["num_samples"]) for row in rows]


def test_read_speech_at_two_levels_clean_and_in_noise(raw, out, run):
    rate = 22050
    chance = np.random.default_rng(5)
    parts, sentences = [], []
    for path in sorted(kit.real_data("corpus/speech/ljspeech").iterdir()):
        speech = soundfile.read(path)[0]
        offset = sum(map(len, parts))
        sentences.append(slice(offset, offset + len(speech)))
        parts += [speech, np.zeros(int(chance.uniform(0.3, 1.5) * rate))]
    clean = np.concatenate(parts) * 0.8
    level = rms(np.concatenate(parts[::2])) * 0.8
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
        assert min(rms(kept[part]) ** 2 / rms(clean[part]) ** 2 for part in sentences) > 0.99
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
