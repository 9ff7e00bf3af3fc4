"""Files that name no audio: those that correspond to it are errors, and a project's own are not."""

import json

import pytest

from tests.metadata.described import describe

WORDS = ["we go now", "or we stay", "it is late", "shut the gate", "bring more rope", "sit down"]
AUDIO = {f"wav/utt_{n:03}.wav": "" for n in range(1, 7)}


def rows(pattern):
    return "".join(pattern.format(n=n, words=words) + "\n" for n, words in enumerate(WORDS, 1))


def for_each(name, content=""):
    return {name.format(n=n): content.replace("WORDS", words) for n, words in enumerate(WORDS, 1)}


@pytest.mark.parametrize(
    "files",
    [
        {"by_order.dat": rows("{words}")},
        {"by_number.dat": rows("{n},{words}") + "7,one more\n8,and another\n"},
        {"htk.dat": rows('"*/utt_00{n}.lab"\nWE\nGO\n.')},
        {"words_first.dat": rows("{words} utt_00{n}.wav")},
        {"pairs.json": json.dumps([[f"utt_00{n}.wav", WORDS[n]] for n in range(1, 5)])[:-1]},
        {"track.dat": "0.5\t1.5\tdog\n2\t3\tcat\n"},
        {"transcripts.docx": b"PK\0"},
        {"sentences.pdf": b"%PDF\0"},
        {"labels/utt_001.npy": b"\x93NUMPY"},
        {"items.json": json.dumps([{"n": n, "text": words} for n, words in enumerate(WORDS)])},
        {"array.json": json.dumps([f"and so {words}" for words in WORDS])},
        {"labels.pkl": b"\x80\x04\0\0"},
        for_each("ref/script{n}.dat", "WORDS"),
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_file_that_corresponds_to_undescribed_audio_is_an_error(files):
    assert describe(AUDIO | files).end_of(next(iter(files))) == "unused_metadata"


def test_such_a_file_is_set_aside_once_the_audio_has_texts():
    described = describe(AUDIO | {"a.dat": rows("{words}"), "b.dat": rows("utt_00{n}|{words}")})
    assert described.errors() == []


@pytest.mark.parametrize(
    ("name", "content"), [("text.txt", "WORDS"), ("meta.json", '{"text": "WORDS"}')]
)
def test_a_recording_with_a_folder_of_its_own_takes_the_text_in_it(name, content):
    described = describe(for_each("s{n}/audio.wav") | for_each("s{n}/" + name, content))
    assert described.wholes("text") == WORDS


@pytest.mark.parametrize(("name", "text"), [("transcript.txt", "dog, cat"), ("labels.txt", None)])
def test_a_single_recording_takes_a_transcript_and_no_list_of_classes(name, text):
    whole = describe({"talk.wav": "", name: "dog, cat"}).sources["talk.wav"].whole
    assert (whole.text, whole.labels) == (text, ())


def test_rows_that_name_who_speaks_are_no_settings():
    assert None not in describe(AUDIO | {"a.dat": rows("utt_00{n} Ann: {words}")}).wholes("text")


def test_a_list_of_absent_audio_is_not_the_text_of_a_lone_recording():
    files = {"a/x.wav": "", "b/y.wav": "", "a/transcripts.txt": rows("gone_{n} {words}")}
    assert describe(files).wholes("text") == [None, None]


def test_a_list_of_the_classes_that_the_folders_show_is_no_error():
    files = {"dog/a1.wav": "", "cat/b1.wav": "", "labels.txt": "0 cat\n1 dog\n"}
    assert describe(files).errors() == []


PROJECT = {
    "SHA256SUMS": rows("a" * 64 + "  wav/utt_00{n}.wav"),
    "all.m3u": rows("wav/utt_00{n}.wav"),
    "COPYING": "You may copy utt_001.wav.\n",
    "README.txt": "Six takes.\nutt_002.wav has a cough in it.\n",
    "record.log": rows("2024-05-01 10:00:0{n} wrote utt_00{n}.wav"),
    "run": "#!/bin/sh\n" + rows("sox wav/utt_00{n}.wav out/{n}.flac"),
    "main.go": 'package main\nfunc main() {\n\tplay("utt_001.wav")\n\tplay("utt_002.wav")\n}\n',
    "Files.cs": 'class A {\n string[] f = {\n "utt_001.wav",\n "utt_002.wav",\n };\n}\n',
    "transcripts.lua": "local count = 1\nprint(count)\n",
    "CMakeLists.txt": rows("add_test(NAME t{n} COMMAND play wav/utt_00{n}.wav)"),
    "infer.yml": "reference: wav/utt_001.wav\nsource: wav/utt_002.wav\nsteps: 4\n",
    "text_to_music.yaml": "model:\n  dim: 4\n  name: small\n",
    "config.json": json.dumps({"rate": 1, "speaker_wav": "wav/utt_001.wav"}, indent=1),
    "test_config.json": '{"audio": "absent.wav", "rate": 0.1}',
    "pom.xml": '<?xml version="1.0"?>\n<project><sample>wav/utt_001.wav</sample></project>',
    "configs/utt.json": '{"batch_size": 32, "model": "small"}',
    "pyproject.toml": '[project]\nname = "x"\nsample = "wav/utt_001.wav"\n',
    "USAGE.md": "# Use\n\nTry `play wav/utt_001.wav`.\n",
    "notes.txt": "utt_001.wav has a cough\nutt_002.wav is too quiet\n",
    "requirements.txt": rows("package{n}>=1.{n}"),
    "history.csv": "epoch,loss\n" + rows("{n},0.{n}") + "7,0.1\n",
}


@pytest.mark.parametrize("folder", ["", "wav"])
def test_a_project_s_own_files_beside_tidy_audio_cause_no_error(folder):
    described = describe(AUDIO | PROJECT, folder)
    assert described.errors() == []
    assert described.metadata.list_formats == {}


@pytest.mark.parametrize(("folder", "errors"), [("wav", ["chat.json"]), ("elsewhere", [])])
def test_a_file_beside_the_input_that_names_its_audio_and_is_not_read_is_an_error(folder, errors):
    chats = [{"turns": [{"said": "Hi"}], "audios": [f"{folder}/utt_00{n}.wav"] * 2} for n in (1, 2)]
    assert describe(AUDIO | {"chat.json": json.dumps(chats)}, "wav").error_files() == errors


def test_records_beside_the_input_are_an_error():
    files = {"all.yaml": rows("- file: utt_00{n}.wav\n  said: {words}")}
    assert describe(AUDIO | files, "wav").error_files() == ["all.yaml"]


def test_an_editor_s_hidden_copy_of_a_list_is_not_read():
    files = {"a.txt": rows("utt_00{n}|{words}"), ".checkpoints/a.txt": rows("utt_00{n}|Old words.")}
    assert describe(AUDIO | files).wholes("text") == WORDS


def test_videos_without_a_text_do_not_make_another_table_an_error():
    files = {"a.txt": rows("utt_00{n}|{words}"), "b.csv": "id,label\n" + rows("z{n}0,cat")}
    assert describe(AUDIO | for_each("film{n}.mp4") | files).errors() == []


def test_ids_made_of_the_files_names_are_no_labels():
    files = {"a/yes.wav": "", "a/no.wav": "", "x.scp": "ann_yes a/yes.wav\nann_no a/no.wav\n"}
    assert describe(files).wholes("labels") == [(), ()]


def test_an_annotation_of_bare_numbers_is_an_error():
    files = {"annotations/utt_001.csv": "0.548,1.1\n0.993,1.2\n1.461,1.3\n"}
    assert describe(AUDIO | files).error_files() == ["utt_001.csv"]


@pytest.mark.parametrize(
    "files", [{"all.dat": rows("{words}")}, for_each("ref/utt_00{n}.dat", "WORDS")]
)
def test_a_file_that_corresponds_to_the_folder_of_audio_beside_it_is_an_error(files):
    assert describe(AUDIO | files, "wav").end_of(next(iter(files))) == "unused_metadata"


def test_sentences_in_the_audio_s_order_are_an_error_though_it_has_classes():
    files = {"said.dat": rows("and then {words}"), "x.csv": "id,label\n" + rows("utt_00{n},calm")}
    assert describe(AUDIO | files).error_files() == ["said.dat"]


@pytest.mark.parametrize(
    ("contents", "field"),
    [
        (WORDS, "text"),
        (["今日は天気がいい" + word for word in "あいうえおか"], "text"),
        (["a dog bark"] * 6, "labels"),
    ],
)
def test_files_called_labels_are_texts_if_their_phrases_do_not_recur(contents, field):
    files = {f"label/utt_00{n}.txt": content for n, content in enumerate(contents, 1)}
    assert all(describe(AUDIO | files).wholes(field))


def test_numbers_far_down_in_a_long_table_beside_the_input_are_found():
    table = "".join(f"{n}|Words number {n}, {'and more ' * 20}\n" for n in range(1, 300))
    described = describe({"got/280.wav": "", "got/290.wav": "", "transcripts.csv": table}, "got")
    assert None not in described.wholes("text")


@pytest.mark.parametrize(
    "content",
    ["f01|We go now\nf02|Or we stay\n", "signal a\n#\n\t0.18\t125\tH*\n\t0.25\t125\tL-\n"],
)
def test_ids_and_colours_in_a_sidecar_are_not_taken_for_words_or_times(content):
    assert describe(AUDIO | {"wav/utt_001.lab": content}).error_files() == ["utt_001.lab"]


def test_a_list_of_scores_gives_no_classes():
    assert describe(AUDIO | {"human_score": rows("utt_00{n} 4")}).wholes("labels") == [()] * 6


@pytest.mark.parametrize(
    "content", ['{"label": "so WORDS in time"}', '{"a": {"text": "so WORDS in time"}}']
)
def test_a_sentence_in_a_sidecar_is_its_text_as_a_label_or_one_level_down(content):
    described = describe(AUDIO | for_each("wav/utt_00{n}.json", content))
    assert described.wholes("text") == [f"so {words} in time" for words in WORDS]


def test_a_sentence_under_an_unknown_key_is_asked_about():
    files = {"wav/utt_001.json": '{"said": "we go to the market now"}'}
    assert describe(AUDIO | files).error_files() == ["utt_001.json"]
    assert describe({}, text={"columns": ["text"]}).wholes("text")[0] == "we go to the market now"


@pytest.mark.parametrize(
    ("other", "errors"), [("We go at five now.", 0), ("Wir gehen um fünf.", 1)]
)
def test_a_text_with_a_number_agrees_only_with_one_that_spells_it_out(other, errors):
    files = {"one/utt_001.txt": "We go at 5 now.", "two/utt_001.txt": other}
    assert len(describe(AUDIO | files).errors()) == errors


@pytest.mark.parametrize(
    "content", ['{"Ann": "We go now.", "Bo": "Or stay."}', "Ann|We go.\nBo|Or stay."]
)
def test_rows_for_the_starts_of_the_names_are_an_error_until_a_key_is_set(content):
    files = {"Ann_prompt.wav": "", "Bo_prompt.wav": "", "voices": content}
    assert describe(files).error_files() == ["voices"]
    assert None not in describe({}, text={"key": "^[^_]+"}).wholes("text")


def test_a_column_of_measures_gives_no_classes():
    files = {"annotations/utt_001.csv": "0.54,1.15,nan\n1.29,1.52,nan\n1.66,1.93,1.93\n"}
    assert describe(AUDIO | files).error_files() == ["utt_001.csv"]


def test_a_tier_of_long_intervals_with_single_words_gives_events():
    intervals = "".join(
        f'{n * 5}\n{n * 5 + 5}\n"{word}"\n' for n, word in enumerate(["music", "male"] * 2)
    )
    grid = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n20\n<exists>\n1\n'
    grid += '"IntervalTier"\n"found"\n0\n20\n4\n' + intervals
    source = describe({"a.wav": "", "a.TextGrid": grid}).sources["a.wav"]
    assert [event.labels for event in source.events] == [("music",), ("male",)] * 2


@pytest.mark.parametrize(("name", "errors"), [("transcripts.txt", 1), ("shopping.txt", 0)])
def test_beside_any_other_input_a_file_must_also_be_named_as_labels_are(name, errors):
    files = for_each("monday/take{n}.wav") | {name: rows("{words}")}
    assert len(describe(files, "monday").errors()) == errors


def test_a_list_that_may_be_for_the_input_or_for_its_neighbour_is_an_error():
    files = for_each("raw/a0{n}.wav") | for_each("cut/a0{n}.wav") | {"x.csv": rows("a0{n}.wav,dog")}
    assert describe(files, "raw").error_files() == ["x.csv"]


def test_arrays_of_times_are_not_lost_in_silence():
    files = {"wav/utt_001.json": '{"onset": [0.1, 2], "offset": [1, 3], "species": "owl"}'}
    assert describe(AUDIO | files).error_files() == ["utt_001.json"]


def test_an_aligner_s_table_gives_its_words_and_no_phones():
    table = "Begin,End,Label,Type\n0.1,0.4,we,words\n0.4,0.8,go,words\n0.1,0.2,W,phones\n"
    source = describe({"a1.wav": "", "a1.csv": table}).sources["a1.wav"]
    assert [(row.text, row.labels) for row in source.segments] == [("we go", ())]


def test_a_table_of_timings_neither_names_recordings_nor_is_their_script():
    timings = "load  1.5403\nsort  2.2534\nsave  3.3431\nquit  4.0964\n"
    assert describe(AUDIO | {"timings.txt": timings * 2}).errors() == []


@pytest.mark.parametrize(
    ("listed", "exclude", "end"),
    [(0, [], "unused_metadata"), (6, [], "set_aside"), (0, ["wav/utt_*"], "set_aside")],
)
def test_an_unread_file_is_needed_if_its_own_recordings_have_no_text(listed, exclude, end):
    others = [f"more_{n}" for n in range(20)]
    names = others + [f"utt_00{n + 1}" for n in range(listed)]
    files = {f"wav/{name}.wav": "" for name in others} | {
        "all.csv": "id,text\n" + "".join(f"{name},We say {name}.\n" for name in names),
        "part2.yml": rows("utt_00{n}.wav:\n  gloss: {words}\n  tones: high"),
    }
    assert describe(AUDIO | files, exclude=exclude).end_of("part2.yml") == end


def test_a_folder_of_texts_that_gives_none_is_an_error(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/prompts").write_text(rows("utt_00{n} {words}"))
    assert describe(AUDIO, text={"file": [str(tmp_path / "texts")]}).error_files() == ["texts"]
