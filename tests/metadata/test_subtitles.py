"""Subtitles as people get them become utterances."""

import json
from pathlib import Path

import pytest

from audionorm.core.config.schema import Cues
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.inputs import InputFileSystem
from audionorm.metadata.timed.formats import read_recording_file
from tests import kit
from tests.audio.cues import CUES, speech, srt
from tests.kit import ffmpeg, found, manifest, needs_ffmpeg, write


def read(text, name="a.srt"):
    Path(name).write_text(text, "utf-8")
    return [
        (row.code, row.line)
        if isinstance(row, Finding)
        else (float(row.start), float(row.end), row.speaker, row.text)
        for row in read_recording_file(InputFileSystem(), name, "utf-8", Cues())
    ]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("[SPEAKER_01]: We go.", ("SPEAKER_01", "We go.")),
        (">> MRS. LEE (on phone): We go.", ("MRS. LEE", "We go.")),
        ("<v Ann Lee>We go,</v>\n<v Ann Lee>now.</v>", ("Ann Lee", "We go, now.")),
        ("（ミナ）\n外(そと)で飲もうか", ("ミナ", "外で飲もうか")),
        ("<v Lee, Ann [X] (Guest)>We go.</v>", ("Lee, Ann [X] (Guest)", "We go.")),
        ("(speaker 0) We go.", ("speaker 0", "We go.")),
        ("[Gunshot] We [ __ ] go.", (None, "We [ __ ] go.")),
        ("[inaudible]", None),
        ("Note: it is 10:30.", (None, "Note: it is 10:30.")),
        ("(sighs) We go [door\nslams] now. (LAUGHS)", (None, "We go now.")),
        (
            "He was (sober at last) in the union (EU).",
            (None, "He was (sober at last) in the union (EU)."),
        ),
        ("(And I mean it) *really* go.", (None, "(And I mean it) *really* go.")),
        ("OK: the answer is\n-x plus one.", (None, "OK: the answer is -x plus one.")),
        ("It was (in my view) late.", (None, "It was (in my view) late.")),
        ("- [gasps]\n- We go.", (None, "We go.")),
        ("-5 degrees, well-\nknown", (None, "-5 degrees, well- known")),
        ("It was in\n1984", (None, "It was in 1984")),
        ("（ドアの音）", None),
        ("*sighs*", None),
        ("♪ La la, my love ♪", None),
        ("- Who?\n- Me.", "bad_row"),
        ("ANN: Who?\nBO: Me.", "bad_row"),
        ("Who is it? >> Me.", "bad_row"),
    ],
)
def test_only_the_words_of_one_voice_are_kept(text, wanted):
    rows = read(srt((1, 2, text), (8, 9, "An end.")))
    rows.remove((8, 9, None, "An end."))
    assert rows == ([(wanted, 2)] if wanted == "bad_row" else [(1, 2, *wanted)] if wanted else [])


@pytest.mark.parametrize("form", ["{}: ", "[{}] "])
def test_a_prefix_that_recurs_is_a_name(form):
    names = ["Ann", "Bo", "Ann"] if "[" in form else ["john smith", "Ann's iPhone", "john smith"]
    rows = read(
        srt(
            *(
                (index, index + 1, form.format(name) + f"Line {index}.")
                for index, name in enumerate(names)
            )
        )
    )
    assert [row[2:] for row in rows] == [
        (name, f"Line {index}.") for index, name in enumerate(names)
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ["Remember: go."] * 3 + ["We go."] * 5,
        ["他说：走吧。", "他说：快点。"],
        ["Fazit: gut.", "Beispiel: Haus.", "Ja.", "Nein."],
    ],
)
def test_other_words_before_a_colon_are_spoken(texts):
    rows = read(srt(*((2 * index, 2 * index + 1, text) for index, text in enumerate(texts))))
    assert [row[2:] for row in rows] == [(None, text) for text in texts]


@pytest.mark.parametrize(("profile", "is_error"), [("generic", False), ("vits", True)])
def test_nameless_turns_matter_only_where_voices_are_learned(profile, is_error, raw, run):
    write(raw / "talk.wav", kit.noise(80_000))
    (raw / "talk.srt").write_text(srt((0.2, 1.5, ">> We go."), (1.7, 3, ">> Or stay.")))
    result = run(profile=profile, chunk={"mode": "cues"})
    assert (("several_voices", "talk.srt") in found(result)) == is_error


def test_nameless_turns_and_two_languages_are_reported():
    assert read(srt((1, 2, ">> We go."), (2, 3, ">> Or stay.")))[-1] == ("several_voices", None)
    with pytest.raises(ConfigError, match="two scripts"):
        read(srt((1, 2, "We go.\n我们走"), (2, 3, "Or stay.\n或者留下")))


def test_names_before_colons_count_where_they_are_the_rule():
    rows = read(srt((1, 2, "Ann Lee: Look: here."), (3, 4, "Bo: Yes.")))
    assert [row[2:] for row in rows] == [("Ann Lee", "Look: here."), ("Bo", "Yes.")]


WANTED = [
    (1, 3, None, "we go to town"),
    (3, 5, None, "and buy some tea"),
    (5, 7, None, "for all of us"),
]
A, B, C = (text for *_, text in WANTED)


@pytest.mark.parametrize(
    "cues",
    [
        [
            (1, 2.99, f" \n{A}"),
            (2.99, 3, f"{A}\n "),
            (3, 4.99, f"{A}\n{B}"),
            (4.99, 5, B),
            (5, 7, f"{B}\n{C}"),
        ],
        [(1, 3, A), (3, 5, f"{A} {B}"), (5, 7, f"{B} {C}")],
        [(1, 5, A), (3, 7, B), (5, 7, C)],
        [
            (1, 2, "<u>we</u> go to town"),
            (2, 3, "we <u>go</u> to town"),
            (3, 5, B),
            (3, 5, B),
            (5, 7, C),
        ],
        [(1, 2, "we go"), (2, 3, A), (3, 4, "and buy"), (4, 5, B), (5, 6, "for all"), (6, 7, C)],
        [(5, 7, C), (1, 3.2, A), (2.8, 5, "and<00:00:03.500><c> buy some tea</c>")],
    ],
    ids=[
        "rolling",
        "rolling in one line",
        "lingering",
        "repeated",
        "growing",
        "overlapping a little",
    ],
)
def test_captions_for_reading_become_utterances(cues):
    assert read(srt(*cues)) == WANTED


def test_a_word_that_is_said_twice_stays_twice():
    assert [row[3] for row in read(srt((1, 2, "No."), (2, 3, "No."), (3, 4, "No, never.")))] == [
        "No.",
        "No.",
        "No, never.",
    ]


@pytest.mark.parametrize(
    "times", ["00:00:03 --> 00:00:05", "0:03.0-->0:05.0", "00:00:03,000 -> 00:00:05,000 X1:4"]
)
def test_time_lines_as_they_are_typed(times):
    text = srt(*(cue[:2] + cue[3:] for cue in WANTED)).replace(
        "00:00:03,000 --> 00:00:05,000", times
    )
    for saved in (
        text,
        text.replace("\n\n", "\n"),
        text.replace("\n", "\n\n"),
        text.replace("\n\n", "\n \n"),
    ):
        assert read(saved) == WANTED


@pytest.mark.parametrize(
    "times",
    ["00:0O:03,000 --> 00:00:05,000", "00:00:03,000 00:00:05,000", "00:00:03,000 -->", "three"],
)
def test_a_time_line_that_cannot_be_read_is_reported_and_its_text_is_in_no_cue(times):
    text = srt(*(cue[:2] + cue[3:] for cue in WANTED)).replace(
        "00:00:03,000 --> 00:00:05,000", times
    )
    assert read(text) == [("bad_row", 6), WANTED[0], WANTED[2]]


def test_faulty_cues_are_reported_in_the_order_of_their_lines():
    text = srt((2, 1, A), (3, 5, B)).replace("00:00:03,000", "00:0O:03,000")
    assert read(text) == [("bad_row", 2), ("bad_row", 6)]


def ass(*events):
    head = "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    head += "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    return head + "".join(
        f"Dialogue: 0,0:00:0{a}.00,0:00:0{b}.00,{style},,0,0,0,{fx},{text}\n"
        for a, b, style, fx, text in events
    )


def test_signs_and_karaoke_are_not_speech_and_two_languages_are_asked_about():
    spoken = [(start, end, "Default", "", text) for start, end, _, text in WANTED]
    others = [
        (1, 4, "Signs", "", "Shop"),
        (2, 3, "Default", "", r"{\pos(1,2)}Tea"),
        (7, 8, "A", "fx", "ka"),
        (8, 9, "B", "", r"{\k20}ze"),
    ]
    assert read(ass(*spoken, *others), "a.ass") == WANTED
    assert (
        read(ass(*((*event[:4], r"{\pos(1,2)}" + event[4]) for event in spoken)), "a.ass") == WANTED
    )
    with pytest.raises(ConfigError, match=r"cues\.styles: \[Default\]"):
        read(ass(*spoken, *((a, b, "CN", "", "茶") for a, b, *_ in spoken)), "a.ass")


@pytest.mark.parametrize(
    "document",
    [
        {
            "text": "all",
            "segments": [
                {"start": a, "end": b, "text": f" {text}", "words": []} for a, b, _, text in WANTED
            ],
        },
        {"chunks": [{"timestamp": [a, b], "text": text} for a, b, _, text in WANTED]},
        {
            "transcription": [
                {"offsets": {"from": 1000 * a, "to": 1000 * b}, "text": t} for a, b, _, t in WANTED
            ]
        },
    ],
)
def test_what_recognizers_write(document):
    assert read(json.dumps(document), "a.json") == WANTED


def test_what_whisper_prints():
    lines = [f"[00:0{start}.000 --> 00:0{end}.000]  {text}\n" for start, end, _, text in WANTED]
    assert read("".join(lines), "a.txt") == WANTED


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [("a.txt", "", "[{}.00s -> {}.00s] {}"), ("a.tsv", "start\tend\ttext", "{}000\t{}000\t{}")],
)
def test_their_other_outputs(name, head, line):
    rows = [line.format(start, end, text) for start, end, _, text in WANTED]
    assert read("\n".join([head, *rows]), name) == WANTED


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


def test_cues_that_are_not_speech_are_passed_over():
    Path("a.srt").write_text(srt((1, 2, "[music]"), (3, 4, "♪ ♪"), (5, 6, "- Who, me?")), "utf-8")
    assert read_cues("a.srt", "utf-8") == [(5000, 6000, "Who, me?", None)]


def test_a_file_in_another_language_than_the_audio_is_not_its_transcript(raw, out, run):
    write(raw / "a.wav", speech((1, 3)))
    (raw / "a.de.srt").write_text(srt((1, 3, "Wir gehen.")))
    assert ("unused_metadata", "a.de.srt") in found(run(**CUES, language="en"))
    (raw / "a.eng.srt").write_text(srt((1, 3, "We go.")))
    run(**CUES, language="en")
    assert manifest(out)[0]["text"] == "We go."


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "codec"),
    [("mkv", "ass"), ("mp4", "mov_text"), kit.full("mkv", "srt"), kit.full("webm", "webvtt")],
)
def test_the_track_in_the_language_of_the_audio_is_used(name, codec, raw, out, run):
    write("a.wav", speech((1, 3), (4, 6)))
    Path("en.srt").write_text(srt((1, 3, "We go."), (4, 6, "We stay.")))
    Path("de.srt").write_text(
        srt((1, 3, "Wir gehen,\nschön."), (4, 6, "<i>Wir bleiben.</i>")), "utf-8"
    )
    tags = ["-metadata:s:s:0", "language=eng", "-metadata:s:s:1", "language=ger", "-c:s", codec]
    inputs = ["-i", "a.wav", "-i", "en.srt", "-i", "de.srt", "-map", 0, "-map", 1, "-map", 2]
    ffmpeg(*inputs, *tags, "-metadata:s:a:0", "language=ger", raw / f"film.{name}")
    assert ("unused_metadata", f"film.{name}") in found(run())
    run(**CUES)
    assert [(row["text"], row["language"], row["text_source"]) for row in manifest(out)] == [
        ("Wir gehen, schön.", "de", "cues"),
        ("Wir bleiben.", "de", "cues"),
    ]
    assert [row["start_sample"] / 16000 for row in manifest(out)] == pytest.approx(
        [0.9, 3.9], abs=0.02
    )
    ffmpeg(*inputs, *tags, "-metadata:s:a:0", "language=jpn", raw / f"film.{name}")
    unused = [finding for finding in run(**CUES).findings if finding.code == "unused_metadata"]
    assert "translation" in unused[0].message
    run(**CUES, cues={"language": "en"})
    assert manifest(out)[0]["text"] == "We go."
