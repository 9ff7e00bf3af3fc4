"""A clip whose text is in doubt waits outside a speech trainer's lists."""

import json

import numpy as np
import pytest

import audionorm
from audionorm.core.doubts import doubts_among, text_doubts
from tests.audio.cues import srt
from tests.kit import found, lines, manifest, noise, tone, write

RATE = 22050


def syllables(seconds, seed):
    """Noise that swells and fades four times a second, as speech does."""
    times = np.arange(round(seconds * RATE)) / RATE
    return noise(len(times), seed) * (0.01 + np.sin(4 * np.pi * times) ** 4)


def room(seconds, seed):
    return noise(round(seconds * RATE), seed, level=0.003)


def chord(seconds, seed):
    """As loud as speech, between quiet pauses."""
    return sum(tone(seconds, RATE, hertz, level=0.1) for hertz in (262, 330, 392))


def add_lines(raw, texts):
    for index, text in enumerate(texts):
        path = write(raw / f"{index}.wav", syllables(1.5, index), RATE)
        path.with_suffix(".txt").write_text(text, "utf-8")


def add_talk(raw, cues):
    """A recording and its subtitles. Each cue is a text, and a function that gives its sound."""
    parts, times = [room(1, 99)], []
    for index, (text, sound) in enumerate(cues):
        parts += [sound(2, index), room(1, 50 + index)]
        times.append((1 + 3 * index, 3 + 3 * index, text))
    write(raw / "talk.wav", np.concatenate(parts), RATE)
    (raw / "talk.srt").write_text(srt(*times), "utf-8")


def listed_texts(out):
    rows = lines(out / "filelists/train.txt") + lines(out / "filelists/val.txt")
    return sorted(row.rpartition("|")[2] for row in rows)


def doubts_by_text(out):
    return {row["text"]: row["doubts"] for row in manifest(out) if row.get("doubts")}


def correct(out, text, changes):
    (clip_id,) = (row["id"] for row in manifest(out) if row["text"] == text)
    (out / "corrections.jsonl").write_text(json.dumps({"clip": clip_id, **changes}) + "\n")


GOOD = ["A first line.", "One more line."]


@pytest.mark.parametrize(
    ("text", "text_source", "codes"),
    [
        ("The ferry leaves at noon.", "cues", []),
        ("No, no, no, I said no.", "cues", []),
        ("I think, I think that it is so.", "cues", []),
        ("はい、はい、わかりました。", "cues", []),
        ("1984", "list", []),
        ("[JA]こんにちは[JA][EN]Hello[EN]", "list", []),
        ("seven seven seven seven seven seven", "list", []),
        ("seven seven seven seven seven seven", "cues", ["repeated_text"]),
        ("Thank you. Thank you. Thank you.", "list", ["repeated_text"]),
        ("So we left. Like and subscribe now! like and subscribe now", "list", ["repeated_text"]),
        ("Продолжение следует... Продолжение следует...", "cues", ["repeated_text"]),
        ("谢谢观看谢谢观看谢谢观看", "list", ["repeated_text"]),
        ("감사합니다. 감사합니다. 감사합니다.", "cues", ["repeated_text"]),
        ("شكرا للمشاهدة شكرا للمشاهدة شكرا للمشاهدة", "cues", ["repeated_text"]),
        ("ขอบคุณที่รับชมขอบคุณที่รับชมขอบคุณที่รับชม", "cues", ["repeated_text"]),
        ("…", "list", ["no_text"]),
        ("。、", "list", ["no_text"]),
        ("___", "list", ["no_text"]),
        ("We met <unk> there.", "list", ["markup"]),
        ("Oh", "list", ["text_rate"]),
    ],
)
def test_what_a_text_shows_by_itself(text, text_source, codes):
    seconds = 10 if text == "Oh" else 3
    assert [finding.code for finding in text_doubts("a.wav", text, seconds, text_source)] == codes


def test_keeping_a_clip_ends_every_doubt_but_a_text_without_letters():
    flags = ["clipping", "no_text", "cut_in_speech"]
    assert doubts_among(flags, [], confirmed=True) == ("no_text",)


def test_a_doubtful_clip_waits_in_the_manifest_and_is_counted(raw, out, run):
    add_lines(raw, [*GOOD, "...", "It is <unk> now."])
    result = run(profile="piper", ignore="too_few_clips")
    assert doubts_by_text(out) == {"...": ["no_text"], "It is <unk> now.": ["markup"]}
    assert len(lines(out / "filelists/train.csv")) == 2
    assert result.totals["waiting"] == {"no_text": 1, "markup": 1}
    assert result.totals["waiting_seconds"] == 3
    assert len(audionorm.ClipDataset(out)) == 2
    assert audionorm.verify(out).exit_code == 0
    assert audionorm.export(out, "nemo", "nemo").totals["clips"] == 2


def test_subtitles_over_noise_wait_even_where_they_are_the_most(raw, out, run):
    made_up = [("Danke fürs Zuschauen!", room), ("See you soon.", chord), ("Bye for now.", room)]
    add_talk(raw, [(text, syllables) for text in GOOD] + made_up)
    result = run(profile="vits", ignore="cut_in_speech")
    assert found(result, severity="error") == [("low_yield", "out")]
    assert listed_texts(out) == GOOD
    assert found(result, "no_speech") == [("no_speech", "talk.wav")]


def test_without_a_trainer_such_a_clip_is_flagged_and_does_not_wait(raw, out, run):
    add_talk(raw, [(GOOD[0], syllables), ("See you soon.", room)])
    run(chunk={"mode": "cues"})
    assert ["no_speech" in row["flags"] for row in manifest(out)] == [False, True]
    assert doubts_by_text(out) == {}


def test_a_listed_file_of_noise_waits(raw, out, run):
    add_lines(raw, GOOD)
    write(raw / "hum.wav", room(2, 7), RATE).with_suffix(".txt").write_text("Thank you.")
    run(profile="vits")
    assert doubts_by_text(out) == {"Thank you.": ["no_speech"]}


def test_a_run_of_cues_with_one_text_waits(raw, out, run):
    add_talk(raw, [(text, syllables) for text in [GOOD[0], *["I am sorry."] * 3, GOOD[1]]])
    run(profile="vits", ignore="cut_in_speech")
    assert listed_texts(out) == GOOD


@pytest.mark.full
def test_cuts_in_unbroken_speech_leave_no_set_until_they_are_ignored(raw, out, run):
    write(raw / "talk.wav", np.concatenate([room(1, 1), noise(6 * RATE), room(1, 2)]), RATE)
    turns = [(1, 3, "[ANN]: and so we went"), (3, 5, "[BOB]: up the"), (5, 7, "[ANN]: long hill")]
    (raw / "talk.srt").write_text(srt(*turns))
    assert found(run(profile="vits"), severity="error") == [("too_few_clips", "out")]
    assert listed_texts(out) == []
    run(profile="vits", ignore="cut_in_speech")
    assert len(listed_texts(out)) == 3


@pytest.mark.parametrize(
    ("changes", "text"),
    [({"text": "Thank you."}, "Thank you."), ({"drop": False}, "Thank you. " * 2 + "Thank you.")],
)
def test_a_correction_lets_a_clip_in(raw, out, run, changes, text):
    loop = "Thank you. Thank you. Thank you."
    add_lines(raw, [*GOOD, loop])
    run(profile="vits")
    assert listed_texts(out) == GOOD
    correct(out, loop, changes)
    result = run(profile="vits")
    assert listed_texts(out) == [*GOOD, text]
    assert result.findings == ()
    assert audionorm.audit(out / "filelists/train.txt", out / "filelists/val.txt").exit_code == 0


@pytest.mark.parametrize(
    ("typed", "doubt"),
    [
        ("Unfortunately, somebody misplaced another recording's transcript.", "text_rate"),
        ("A first <unk> line.", "markup"),
    ],
)
def test_a_typed_text_that_is_doubtful_by_itself_waits_until_it_is_accepted(
    raw, out, run, typed, doubt
):
    add_lines(raw, [*GOOD, "A third line."])
    run(profile="coqui")
    correct(out, "A third line.", {"text": typed})
    run(profile="coqui")
    assert doubts_by_text(out) == {typed: [doubt]}
    correct(out, typed, {"text": typed, "drop": False})
    run(profile="coqui")
    assert doubts_by_text(out) == {}


def test_the_subtitled_clips_of_a_salvaged_file_wait(raw, out, run):
    add_talk(raw, [(text, syllables) for text in GOOD])
    data = (raw / "talk.wav").read_bytes()
    (raw / "talk.wav").write_bytes(data[:-RATE])
    run(profile="vits", on_damage="salvage", ignore="cut_in_speech", chunk={"mode": "cues"})
    assert doubts_by_text(out) == {text: ["damaged"] for text in GOOD}


@pytest.mark.parametrize(("ignore", "errors"), [([], [("damaged", "talk.wav")]), (["damaged"], [])])
def test_subtitles_over_a_salvaged_file_are_an_error_where_no_clip_waits(raw, run, ignore, errors):
    add_talk(raw, [(text, syllables) for text in GOOD])
    data = (raw / "talk.wav").read_bytes()
    (raw / "talk.wav").write_bytes(data[:-RATE])
    result = run(on_damage="salvage", ignore=ignore, chunk={"mode": "cues"})
    assert found(result, severity="error") == errors


def test_events_over_a_salvaged_file_are_an_error(raw, run):
    path = write(raw / "yard.wav", noise(6 * RATE), RATE)
    path.write_bytes(path.read_bytes()[:-RATE])
    (raw / "events.csv").write_text(
        "filename,onset,offset,event_label\nyard.wav,0.5,1.5,dog\nyard.wav,3.0,4.5,cat\n"
    )
    assert found(run(on_damage="salvage"), severity="error") == [("damaged", "yard.wav")]


@pytest.mark.parametrize(("typed", "exported"), [("A <unk> line.", 2), ("A sound line.", 3)])
def test_an_export_judges_a_typed_text_that_the_profile_did_not(raw, out, run, typed, exported):
    add_lines(raw, [*GOOD[:2], "A [third] line."])
    run()
    correct(out, "A [third] line.", {"text": typed})
    run()
    assert audionorm.export(out, "nemo", "nemo").totals["clips"] == exported


def test_a_doubt_in_the_list_of_a_known_trainer_stops_an_audit(raw):
    add_lines(raw, GOOD)
    (raw / "list.txt").write_text(f"{raw}/0.wav|{GOOD[0]}\n{raw}/1.wav|?!\n")
    assert found(audionorm.audit(raw / "list.txt"), severity="error") == [("no_text", "1.wav")]


def test_subtitles_that_run_far_past_their_recording_stop_the_verdict(raw, run):
    add_talk(raw, [(text, syllables) for text in GOOD])
    with open(raw / "talk.srt", "a") as file:
        file.write(srt((20, 22, "Of a longer cut."), (30, 32, "And its end.")))
    assert found(run(chunk={"mode": "cues"}), severity="error") == [("bad_row", "talk.srt")]
