"""A file that describes audio is found by what it holds, and is used, set aside or an error."""

import gzip
import json

import pytest

from audionorm.metadata.finding import heads
from tests.kit import fill, sources
from tests.metadata.described import describe

AUDIO = {"wav/u01.wav": "", "wav/u02.wav": "", "wav/u03.wav": ""}
TEXTS = ["We go now.", "Or we stay, then.", "It is late."]
SRT = "1\n00:00:00,100 --> 00:00:00,900\n{}\n"


def rows(pattern, header=""):
    return header + "".join(
        pattern.format(f"u0{n}", text) + "\n" for n, text in enumerate(TEXTS, 1)
    )


def for_each(name, content="{}"):
    return {name.format(f"u0{n}"): content.replace("{}", text) for n, text in enumerate(TEXTS, 1)}


@pytest.mark.parametrize(
    "files",
    [
        {"sheet_v2.dat": rows("{}|{}")},
        {"PROMPTS": rows("speaker/mfc/{} {}")},
        {"doc/x.csv": rows('/mnt/gone/{}.wav,64,"{}"', "wav_filename,wav_filesize,transcript\n")},
        {"x.lst": rows("id-{0} /mnt/{0}.wav 1.25 {1}")},
        {"call_log.txt": rows("{}\t{}", "file\ttext\n")},
        {"x.csv": rows('{}.wav,"{}"', "My lines\nMade in May\nBy Ann\n```\nfile,text\n")},
        {"all.txt.gz": gzip.compress(rows("{}\t{}").encode())},
        {"vocab.txt": rows("{}.wav|{}")},
        {"wide.txt": rows("{}\t{}").encode("utf-16")},
        {
            "d.json": json.dumps(
                {"v": 1, "data": [{"a": f"u0{n}", "txt": t} for n, t in enumerate(TEXTS, 1)]}
            )
        },
        {
            "long.tsv": "".join(f"x{n}\tAbout other audio.\n" for n in range(900, 2000))
            + rows("{}\t{}")
        },
        {"one.txt": rows("{}|{}"), "two.txt": rows("{}|{}").upper().replace(".", "")},
        for_each("txt/{}.txt"),
        for_each("wav/{}.wav.txt"),
        for_each("wav/{}.md"),
        for_each("wav/{}.txt", "Text:  {}\nConf:  4\n"),
        for_each("wav/{}_transcript.txt"),
        for_each("wav/{}.normalized.txt") | for_each("wav/{}.original.txt", "Other: {}"),
        for_each("wav/{}.json", '{"sentence": "{}", "take": 2}'),
    ],
    ids=lambda files: next(iter(files)),
)
@pytest.mark.parametrize("folder", ["", "wav"])
def test_texts_are_found_under_any_name_in_the_input_or_beside_it(files, folder):
    described = describe(AUDIO | files, folder)
    assert described.errors() == []
    assert described.wholes("text") == TEXTS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sums", rows("0123456789abcdef0123456789abcdef  wav/{}.wav")),
        ("sums.txt", rows("MD5 ({}.wav) = 0123456789abcdef0123456789abcdef")),
        ("checked.txt", rows("{}.wav: OK")),
        ("mix.txt", rows("#EXTINF:3,{1}\nwav/{0}.wav", "#EXTM3U\n")),
        ("files.txt", rows("wav/{}.wav")),
        ("sources.txt", rows("{}.wav by Ann Lee, under CC BY 4.0")),
        ("LICENSE", rows("{}.wav is mine.")),
        ("run.txt", rows("2024-05-01 10:00:00,120 INFO wrote {}.wav")),
        ("convert.txt", rows("Converted {}.wav to 16 kHz")),
        ("README.md", rows("| {}.wav | {} |")),
        ("about.txt", "Made in a kitchen.\nThanks to all.\nu02.wav has a cough in it.\n"),
        ("wav/u01.info.json", '{"description": "Like and subscribe"}'),
    ],
)
def test_a_file_that_holds_no_labels_is_set_aside(name, content):
    described = describe(AUDIO | {name: content})
    assert described.errors() == []
    assert described.end_of(name) == "set_aside"
    assert described.wholes("text") == [None] * 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lines.txt", rows("{}|Café: {}").encode("cp1252")),
        ("lines.txt", rows("{0}|{1}|Some other sentence, for {0}.")),
        ("lines.xml", rows('<u file="{}.wav">{}</u>', '<?xml version="1.0"?>\n')),
        ("lines.csv", rows("take-{}.wav|{}")),
        ("lines.yaml", rows("- file: {}.wav\n  said: {}")),
        ("wav/u01.txt", "Wer,Was\nann,Wir gehen\nbo,Wir bleiben"),
        ("transcript.txt", "\n".join(TEXTS)),
        ("keyed.yaml", rows("{}.wav:\n  text: {}\n  take: 1")),
        ("lines.toml", rows('[[clip]]\nfile = "{}.wav"\ntext = "{}"')),
        ("lines.ini", rows("[{}]\ntext = {}")),
        ("wav/u01.md", "# Take one\nWe go now."),
        ("wav/other.vtt", "WEBVTT\n"),
        ("wav/u01.docx", b"PK\0"),
        ("wav/u01.txt", "1\tann\tWe go\n2\tbo\tOr stay"),
        ("wav/u01.txt", "dog\ncat\nrain"),
        ("wav/u01_b.txt", "Perhaps a translation."),
    ],
)
def test_a_file_that_describes_audio_and_is_not_used_is_an_error(name, content):
    described = describe(AUDIO | {name: content})
    assert described.end_of(name) == "unused_metadata"
    assert described.wholes("text") == [None] * 3
    assert describe({}, exclude=[name]).errors() == []


@pytest.mark.parametrize("rival", [{"b.txt": "u02|Other words."}, {"wav/u02.txt": "Other words."}])
def test_a_contradiction_is_an_error_until_the_right_list_is_given(rival, tmp_path):
    assert len(describe(AUDIO | {"a.txt": rows("{}|{}")} | rival).errors()) == 1
    described = describe({}, text={"file": [str(tmp_path / "set/a.txt")]})
    assert described.errors() == []
    assert described.wholes("text") == TEXTS


@pytest.mark.parametrize("name", ["testing_list.txt", "lists/set.test.lst"])
def test_a_list_of_bare_names_holds_them_out(name):
    assert describe(AUDIO | {name: "u02\n"}).wholes("split") == [None, "test", None]


def test_a_lone_test_list_of_all_the_audio_is_no_split():
    assert describe(AUDIO | {"test.txt": rows("{}|{}")}).wholes("split") == [None] * 3


def test_a_faulty_row_of_a_held_out_list_is_an_error():
    audio = {f"u{n}.wav": "" for n in range(10, 40)}
    lines = [f"u{n}|Some words." for n in range(10, 40)]
    lines[29] += "|and|more"
    files = {"train.txt": "\n".join(lines[:10]), "test.txt": "\n".join(lines[10:])}
    assert describe(audio | files).error_files() == ["test.txt"]


def test_the_lists_of_several_folds_are_an_error():
    files = {}
    for n in (1, 2, 3):
        files[f"fold{n}_test.txt"] = f"u0{n}.wav"
        files[f"fold{n}_train.txt"] = "\n".join(f"u0{m}.wav" for m in (1, 2, 3) if m != n)
    assert len(describe(AUDIO | files).errors()) == 1
    assert describe({}, exclude=["fold[23]*"]).wholes("split") == ["test", "train", "train"]


def test_a_list_beside_the_input_does_not_pass_the_texts_of_a_neighbour():
    files = {"ann/u01.wav": "", "ann/u02.wav": "", "bob/u01.wav": "", "bob/u02.wav": ""}
    files["all.txt"] = "ann/u01.wav|Hers.\nbob/u01.wav|His.\nbob/u02.wav|His too."
    files["bob/metadata.csv"] = "u02|His own."
    assert describe(files, "ann").wholes("text") == ["Hers.", None]


def test_the_text_of_an_absent_take_does_not_pass_to_another():
    files = {
        "take.wav": "",
        "take_2.txt": "Of take two.",
        "b/u01.wav": "",
        "u01.txt": "Of another.",
    }
    assert describe(files).wholes("text") == [None, None]


def test_subtitles_are_chosen_by_the_language_in_their_names():
    files = {
        f"talk_{tag}.vtt": SRT.format(f"In {tag}.") for tag in ("captions_en", "de", "chapters_en")
    }
    described = describe({"talk.wav": ""} | files, needs_text=True, language="en")
    assert described.errors() == []
    assert [cue.text for cue in described.sources["talk.wav"].segments] == ["In captions_en."]


def test_a_prompt_and_keys_describe_the_sound():
    files = {"a1.wav": "", "a1_prompt.txt": "pop, synth, 120 bpm, female vocals", "b2.wav": ""}
    files["b2.json"] = '{"description": "A cool song.", "genre": "funk", "moods": ["up"]}'
    described = describe(files)
    assert described.wholes("caption") == ["pop, synth, 120 bpm, female vocals", "A cool song."]
    assert described.wholes("text") == [None, None]
    assert described.sources["b2.wav"].whole.extra["moods"] == ["up"]


def test_text_files_that_read_as_captions_are_asked_about():
    captions = ["A dog barks twice.", "Rain on a roof.", "Slow piano music."]
    files = {f"wav/u0{n}.txt": caption for n, caption in enumerate(captions, 1)}
    assert "text.columns" in describe(AUDIO | files).errors()[0].message
    assert describe({}, text={"columns": ["caption"]}).wholes("caption") == captions


def test_each_other_file_is_opened_once_and_no_transcript_twice(monkeypatch):
    opened = []
    read_head = heads.read_head
    monkeypatch.setattr(
        heads, "read_head", lambda *given: opened.append(given[1]) or read_head(*given)
    )
    describe(AUDIO | {f"junk/{n}.dat": "nothing" for n in range(50)})
    assert len(opened) == 50


def test_sources_jsonl_and_the_summary_show_what_became_of_each_file(raw, out, run):
    fill(raw, 2)
    (raw / "words").write_text("f000|We go now.\nf001|Or we stay.")
    (raw / "all.m3u").write_text("f000.wav\nf001.wav")
    (raw / "more").write_bytes("f000|Café.".encode("cp1252"))
    (raw / "cover.jpg").write_bytes(b"\xff\xd8")
    result = run()
    reasons = {
        name: row["reason"] for name, row in sources(out).items() if row["status"] == "skipped"
    }
    assert reasons == {
        "words": "used",
        "all.m3u": "set_aside",
        "more": "unused_metadata",
        "cover.jpg": None,
    }
    assert f"Set aside {raw / 'all.m3u'}: it is a playlist" in result.details["recognized"]
    assert result.exit_code == 1


def test_a_held_out_list_whose_names_are_in_another_encoding_is_an_error():
    files = {"один.wav": "", "один.txt": "We go.", "test.lst": "один.wav".encode("cp1251")}
    assert describe(files).error_files() == ["test.lst"]


def test_speakers_that_two_inputs_only_number_alike_are_an_error(raw, run):
    for seed, name in enumerate(["calls", "talks"]):
        fill(raw / name, 1, seed=seed)
        (raw / name / "metadata.csv").write_text("f000|0|We go now.")
    result = run(input=[raw / "calls", raw / "talks"])
    assert [finding.code for finding in result.findings if finding.severity == "error"] == [
        "speaker_id"
    ]


def test_a_description_of_the_whole_dataset_is_no_error():
    card = json.dumps({"title": "Birds", "licenses": [{"name": "CC0"}]}, indent=2)
    assert describe(AUDIO | {"dataset-metadata.json": card}).errors() == []


def test_a_program_s_json_that_mentions_audio_is_no_error():
    job = {"note": "Try u01.wav", "args": ["-i", "u02.wav"], "result": {"failed": ["u03.wav"]}}
    job["levels"] = {"u01.wav": [0.5, 0.25]}
    described = describe(AUDIO | {"job.json": json.dumps(job, indent=1)})
    assert described.errors() == []
    assert described.wholes("extra") == [{}] * 3


def test_names_that_json_has_escaped_are_found():
    described = describe({"声_1.wav": "", "x.json": json.dumps({"声_1.wav": "We go now, then."})})
    assert described.wholes("text") == ["We go now, then."]


def test_the_files_that_other_settings_name_are_not_read_as_lists(tmp_path):
    files = {"mos.csv": "id,label\nu01,good\nu02,bad\n", "test_drop.txt": "u02\n"}
    settings = {"drop_list": str(tmp_path / "set/test_drop.txt")}
    described = describe(AUDIO | files, scores={"file": str(tmp_path / "set/mos.csv")}, **settings)
    assert described.errors() == []
    assert described.wholes("labels") == [()] * 3
    assert described.wholes("split") == [None] * 3


def test_a_held_out_list_may_have_a_header_and_one_name():
    described = describe(AUDIO | {"test.csv": "file\ndata/wav/u02.wav\n"})
    assert described.wholes("split") == [None, "test", None]


@pytest.mark.parametrize(("other", "texts"), [("same", ["We go now."] * 2), ("diff", [None] * 2)])
def test_a_row_that_fits_two_files_is_for_both_only_if_they_are_copies(other, texts):
    files = {"a/u01.wav": "same", "b/u01.wav": other, "all.txt": "u01.wav|We go now."}
    assert describe(files).wholes("text") == texts


@pytest.mark.parametrize(("events", "errors"), [("0.5\t1\tdog\n2\t3\tdog\n", 0), ("", 2)])
def test_an_empty_list_of_events_replaces_an_unread_file_if_a_full_one_does(events, errors):
    files = {"a1.wav": "", "a1.txt": "", "a2.wav": "", "a2.txt": events}
    files |= {f"a{n}.dat": '{"tracks": [{"data": ["dog"]}]}' for n in (1, 2)}
    assert len(describe(files).errors()) == errors


def test_a_protocol_whose_name_abbreviates_train_holds_no_texts():
    protocol = "A1 u01 - - spoof\nA1 u02 - - spoof\nA2 u03 - - genuine\n"
    assert describe(AUDIO | {"cm.trn.txt": protocol}).wholes("text") == [None] * 3


def test_a_file_that_names_only_its_own_recording_is_no_list():
    files = {"wav/u01.hea": "u01 2 2000 71332\nu01.wav 16+44 1 16 0 PCG\n"}
    described = describe(AUDIO | files | {"classes.csv": "u01,ill\nu02,well\nu03,ill\n"})
    assert described.errors() == []
    assert described.wholes("text") == [None] * 3


def test_json_s_rows_may_be_arrays():
    pairs = [[f"u0{n}.wav", text] for n, text in enumerate(TEXTS, 1)]
    assert describe(AUDIO | {"d.json": json.dumps(pairs)}).wholes("text") == TEXTS


def test_a_sidecar_whose_rows_are_mostly_faulty_is_an_error():
    table = "start,end,label\n2,1,dog\n4,3,dog\n5,6,cat\n"
    assert set(describe(AUDIO | {"wav/u01.csv": table}).error_files()) == {"u01.csv"}


def test_subtitles_that_are_a_recording_s_only_text_are_used_unasked():
    source = describe({"talk.wav": "", "talk.srt": SRT.format("We go.")}).sources["talk.wav"]
    assert (source.mode, [cue.text for cue in source.segments]) == ("cues", ["We go."])
    assert describe({}, cues={"cut": False}).error_files() == ["talk.srt"]
    assert describe({"talk.txt": "We go."}).sources["talk.wav"].mode == "cues"
    assert describe({"talk.txt": "We go on."}).sources["talk.wav"].mode == "none"


def test_a_sidecar_may_have_a_single_key():
    described = describe(AUDIO | for_each("wav/{}.txt") | for_each("wav/{}.meta", "speaker: Ann"))
    assert described.wholes("speaker") == ["Ann"] * 3


def test_a_notebook_with_one_row_of_names_is_no_list():
    notebook = "Some words about it\n" * 9 + 'files <- c("u03.wav","u01.wav","u02.wav")\n'
    assert describe(AUDIO | {"tour.qmd": notebook}).errors() == []


def test_a_transcript_above_the_only_recording_is_its_text():
    assert describe({"audio/a.wav": "", "transcript.txt": "We go."}).wholes("text") == ["We go."]


def test_the_only_list_is_an_error_in_a_hidden_folder_until_it_is_given(tmp_path):
    assert describe(AUDIO | {".test/a.txt": rows("{}|{}")}).error_files() == ["a.txt"]
    assert describe({}, text={"file": [str(tmp_path / "set/.test/a.txt")]}).wholes("text") == TEXTS


def test_the_paths_of_absent_transcripts_are_no_texts():
    table = rows("{0}.wav,text/{0}.txt", "Audio,Text\n")
    assert describe(AUDIO | {"x.csv": table}).wholes("text") == [None] * 3


def test_a_readme_whose_first_line_is_like_a_header_is_no_list():
    readme = "This is a set of some sounds (2 classes,\n" + rows("{}.wav is by Ann")
    assert describe(AUDIO | {"README.txt": readme}).end_of("README.txt") == "set_aside"
