"""Only words become texts, labels and speakers, and words that a list has are not lost."""

import json
import re

import pytest

from tests.metadata.described import describe
from tests.metadata.test_strays import AUDIO, WORDS, rows

SENTENCES = [f"And so {words} again." for words in WORDS]
SENTENCE = "And so {words} again."


def objects(make):
    return "".join(json.dumps(make(n, words)) + "\n" for n, words in enumerate(SENTENCES, 1))


@pytest.mark.parametrize(
    "row",
    [
        "utt_00{n} /exp/mfcc/raw_mfcc.1.ark:{n}3",
        "utt_00{n} /data/features/{n}",
        'utt_00{n}.wav,"[1{n}, 230, 4.5e-3]"',
        "utt_00{n}.wav|" + "{n} 7 12 " * 8,
    ],
)
def test_a_path_or_an_array_is_neither_a_text_nor_a_label(row):
    described = describe(AUDIO | {"all.txt": rows(row)})
    assert described.errors() == []
    assert described.wholes("text") == [None] * 6
    assert described.wholes("labels") == [()] * 6


def test_a_few_digits_are_still_a_text():
    described = describe(AUDIO | {"text.txt": rows("utt_00{n}.wav|4 0 {n}")})
    assert described.wholes("text")[0] == "4 0 1"


@pytest.mark.parametrize(
    ("name", "row", "speaker"),
    [
        ("all.txt", f"utt_00{{n}}.wav|{SENTENCE}|[{{n}}, 517, 819]", None),
        ("all.txt", f"utt_00{{n}}|ann|{{{{AE1 N D S OW{{n}}}}}}|{SENTENCE}", "ann"),
        ("all.csv", f"utt_00{{n}}.wav,29{{n}}764,{SENTENCE}", None),
        ("all.csv", f"utt_00{{n}}.wav,10246,{SENTENCE}", "10246"),
        ("path_text_speaker.txt", f"utt_00{{n}}.wav|{SENTENCE}|ann", "ann"),
    ],
    ids=["tokens", "phones", "bytes", "id", "named for its columns"],
)
def test_the_text_and_the_speaker_are_found_beside_other_columns(name, row, speaker):
    described = describe(AUDIO | {name: rows(row)})
    assert described.wholes("text") == SENTENCES
    assert described.wholes("speaker") == [speaker] * 6


def test_a_pipe_inside_a_cell_does_not_make_transcripts():
    table = "file,tempo,genre,meter,mix\n" + rows("utt_00{n},9{n},rock,4|4,Take {words}")
    assert describe(AUDIO | {"metadata.csv": table}).wholes("text") == [None] * 6


def test_a_list_that_is_named_for_labels_and_gives_a_classifier_none_is_an_error():
    files = AUDIO | {"labels.csv": "file,patient,finding\n" + rows("utt_00{n},{n},wheeze")}
    assert describe(files, profile="classification").error_files() == ["labels.csv"]


@pytest.mark.parametrize(
    ("name", "table", "labels"),
    [
        ("labels.csv", "file,labels\n" + rows('utt_00{n},"[0, 7]"'), ("0", "7")),
        ("labels.csv", rows("utt_00{n},/animal/pet/cat"), ("/animal/pet/cat",)),
        ("labels.csv", "file,toxicity\n" + rows("utt_00{n},clean"), ("clean",)),
        ("gender_labels.csv", rows("utt_00{n},female"), ("female",)),
    ],
    ids=["ids", "paths", "unknown heading", "gender"],
)
def test_classes_are_kept_in_any_form(name, table, labels):
    assert describe(AUDIO | {name: table}).wholes("labels") == [labels] * 6


def test_spoken_commands_about_sound_are_no_captions():
    commands = ["Play some music in room {}.", "Turn the sound up to {}.", "Call number {} now."]
    commands += ["Set a timer for {} minutes.", "Open the door of room {}."]
    table = "file,text\n" + "".join(f"c{n}.wav,{commands[n % 5].format(n)}\n" for n in range(100))
    audio = {f"c{n}.wav": "" for n in range(100)}
    assert describe(audio | {"all.csv": table}).errors() == []


def test_a_class_with_a_long_name_is_no_transcript():
    classes = ["Air horn, truck horn", "Car alarm", "Car alarm"] * 2
    table = "".join(f"utt_00{n}.wav\t{label}\n" for n, label in enumerate(classes, 1))
    described = describe(AUDIO | {"weak_labels.csv": table})
    assert described.wholes("labels") == [(label,) for label in classes]


def test_the_genders_of_speakers_are_not_their_names():
    assert describe(AUDIO | {"spk2gender": rows("utt_00{n} f")}).wholes("speaker") == [None] * 6


def test_a_column_of_paths_tells_files_of_one_name_apart():
    table = "file_name,wav_path,text\n01,ann/01.wav,We go.\n01,bob/01.wav,We stay.\n"
    described = describe({"ann/01.wav": "a", "bob/01.wav": "b", "all.csv": table})
    assert described.wholes("text") == ["We go.", "We stay."]


def test_a_group_in_json_may_be_called_as_one_recording_is():
    groups = {
        "price": {"price.wav": "It costs ten pounds."},
        "hours": {"open.wav": "We open at nine."},
        "thanks": {"bye.wav": "Thank you, and goodbye."},
    }
    files = {"bye.wav": "", "open.wav": "", "price.wav": "", "all.json": json.dumps(groups)}
    assert describe(files).sources["open.wav"].whole.text == "We open at nine."


@pytest.mark.parametrize(
    "files",
    [
        {"all.jsonl": objects(lambda n, s: {"file": f"utt_00{n}.wav", "transcriptions": {"a": s}})},
        {
            "all.jsonl": objects(
                lambda n, s: {"file": f"utt_00{n}.wav", "shortCaption": s, "longCaption": s + s}
            )
        },
        {"predictions.csv": "id,reference,guess\n" + rows(f"utt_00{{n}},{SENTENCE},{{words}}")},
    ],
    ids=["nested", "two captions", "references of results"],
)
def test_words_that_would_be_lost_are_an_error(files):
    assert describe(AUDIO | files).error_files() == list(files)


def test_results_with_references_are_set_aside_beside_a_list_of_texts():
    files = {
        "predictions.csv": "id,reference,guess\n" + rows(f"utt_00{{n}},{SENTENCE},{{words}}"),
        "all.csv": "id,text\n" + rows("utt_00{n},{words}"),
    }
    assert describe(AUDIO | files).end_of("predictions.csv") == "set_aside"


def test_many_captions_are_no_speech_though_under_half_have_a_word_for_sound():
    captions = ["A dog barks at gate {}.", "A man opens box {}.", "Rain falls on roof {}."]
    captions += ["A car passes house {}.", "A door shuts in room {}."]
    table = "".join(f"c{n}.wav|{captions[n % 5].format(n)}\n" for n in range(100))
    audio = {f"c{n}.wav": "" for n in range(100)}
    assert describe(audio | {"all.txt": table}).error_files() == ["all.txt"]


@pytest.mark.parametrize("separator", ["\n", ", "])
def test_samples_that_are_saved_as_text_are_no_labels(separator):
    samples = separator.join(str(n % 200 - 150) for n in range(4000))
    described = describe({"a.wav": "", "a.txt": samples}, profile="classification")
    assert described.end_of("a.txt") == "set_aside"
    assert described.wholes("labels") == [()]


def test_a_short_column_of_negative_numbers_is_no_list_of_labels():
    described = describe({"a.wav": "", "a.txt": "-1\n-2\n-3\n-4\n"}, profile="classification")
    assert described.error_files() == ["a.txt"]


def test_a_row_may_name_the_features_of_its_audio():
    described = describe(AUDIO | {"list.txt": rows(f"/content/mels/utt_00{{n}}.npy|{SENTENCE}")})
    assert described.wholes("text") == SENTENCES


def test_rows_that_lack_a_cell_do_not_give_the_next_column_as_the_text():
    table = "id,raw_text,normalized_text,gender\n" + rows(f"utt_00{{n}},{SENTENCE},female")
    assert describe(AUDIO | {"all.csv": table}).error_files() == ["all.csv"]


@pytest.mark.parametrize(
    ("header", "errors"),
    [
        ("en_audio,hi_text", ["all.csv"]),
        ("sl_no,hindi_text", []),
        ("en_audio,english_text", []),
        ("audio,hi_text", []),
        ("source,target", []),
        ("audio_id,en_text", []),
    ],
)
def test_a_text_in_another_language_than_its_audio_is_in_doubt(header, errors):
    table = f"{header}\n" + rows(f"utt_00{{n}}.wav,{SENTENCE}")
    assert describe(AUDIO | {"all.csv": table}).error_files() == errors


@pytest.mark.parametrize(
    ("row", "errors"),
    [("ann_[a|b]_take0{n}", ["all.csv"]), ("ann_a_take1{n}", []), ("ann_b_take0{n}", [])],
)
def test_rows_that_nearly_name_the_audio_without_a_row_are_an_error(row, errors):
    audio = {f"ann_a_take0{n}.wav": "" for n in range(1, 7)}
    table = "id,text\n" + rows("utt_00{n},{words}") + rows(row + ",{words}")
    assert describe(AUDIO | audio | {"all.csv": table}).error_files() == errors


def test_the_ids_of_rows_are_no_part_of_a_transcript():
    files = {"talk.wav": "", "talk.txt": "ann_1 We go now.\nann_2 Or we stay.\n"}
    assert describe(files).error_files() == ["talk.txt"]


def test_quotes_around_every_text_are_no_part_of_it():
    described = describe(AUDIO | {"all.list": rows(f'utt_00{{n}}.wav|"{SENTENCE}"')})
    assert described.wholes("text") == SENTENCES


@pytest.mark.parametrize(("others", "codes"), [({}, ["missing"]), ({"more/utt_007.wav": ""}, [])])
def test_a_row_beside_the_input_is_missing_unless_other_audio_lies_there(others, codes):
    table = rows(f"utt_00{{n}}|{SENTENCE}") + "utt_007|And one more.\n"
    described = describe(AUDIO | others | {"metadata.csv": table}, "wav")
    assert [finding.code for finding in described.metadata.findings] == codes


def test_the_summary_names_a_kaldi_folder_by_its_list_of_recordings():
    files = {
        "data/feats.scp": rows("utt_00{n} /exp/feats.ark:{n}"),
        "data/text": rows("utt_00{n} {words}"),
        "data/wav.scp": rows("utt_00{n} wav/utt_00{n}.wav"),
    }
    (line,) = describe(AUDIO | files).metadata.inventory.lines()
    assert line.endswith("wav.scp as kaldi: 6 rows")


def test_labels_that_count_the_stretches_are_no_classes():
    files = {"taps.wav": "", "taps.txt": "".join(f"{n}.25\t{n}.50\t{n}\n" for n in range(1, 6))}
    assert describe(files, profile="classification").error_files() == ["taps.txt"]


def test_codes_that_all_differ_are_no_classes():
    audio = {f"wav_{n:03}.wav": "" for n in range(12)}
    table = "".join(f"wav_{n:03}.wav,wav_{n:03}.label\n" for n in range(12))
    assert describe(audio | {"all.csv": table}).wholes("labels") == [()] * 12


@pytest.mark.parametrize(
    ("name", "content"),
    [("utt_001.txt", "192 755 662 12 8 41"), ("all.csv", rows("utt_00{n},192 755 6{n} 12 8 41"))],
    ids=["sidecar", "list"],
)
def test_the_ids_of_tokens_are_no_transcript(name, content):
    assert describe(AUDIO | {f"labels/{name}": content}).error_files() == [name]


def test_the_meanings_that_an_error_offers_for_a_column_can_be_set():
    table = "file,place\n" + rows("utt_00{n}.wav,{words}")
    files = AUDIO | {"all.csv": table.replace(" ", "")}
    (error,) = describe(files).errors()
    offered = re.findall(r"\w+", error.message.rpartition("may be")[2].replace(" or ", " "))
    assert len(offered) == 4
    for meaning in offered:
        assert describe(files, text={"columns": {meaning: "place"}}).errors() == []


@pytest.mark.parametrize(
    ("content", "errors"),
    [("[0 -1;0.23 1;1.79 -1]", ["a.txt"]), ("0.23 1.79", ["a.txt"]), ("4 0 1", []), ("3.14", [])],
)
def test_measures_beside_a_recording_are_no_transcript(content, errors):
    assert describe({"a.wav": "", "a.txt": content}).error_files() == errors


def test_timed_codes_are_events_and_no_speech():
    source = describe({"a.wav": "", "a.txt": "0.10 0.35 l 0\n0.35 0.80 h 1\n"}).sources["a.wav"]
    assert [event.labels for event in source.events] == [("l 0",), ("h 1",)]


def test_a_list_that_gives_no_words_does_not_replace_the_prompts():
    files = {
        "code.scp": rows("wav/utt_00{n}.wav mfcc/sample{n}.mfcc"),
        "prompts.txt": rows("*/sample{n}x {words}") + "*/more1 GO\n*/more2 STOP\n",
    }
    assert describe(AUDIO | files).error_files() == ["prompts.txt"]


def test_a_table_of_features_does_not_name_numbered_recordings():
    table = "1, 2, 3, 10, label\n" + "".join(f"{n}.31,0.5,0.25,0.75,{n % 2}\n" for n in range(1, 9))
    described = describe({f"{n}.wav": "" for n in range(1, 7)} | {"train.csv": table})
    assert described.error_files() == ["train.csv"]
