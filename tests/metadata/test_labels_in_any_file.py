"""A file's name does not hide its labels, and a real log, player or program causes no error."""

import json

import pytest

from audionorm import ConfigError
from tests.kit import fill
from tests.metadata.described import describe
from tests.metadata.test_strays import AUDIO, WORDS, for_each, rows

CLASSES = ["dog", "rain", "dog", "dog", "rain", "dog"]
PAGE = "<!DOCTYPE html>\n<html><body>\n{}</body></html>\n"
PLAYER = '<audio controls src="wav/utt_00{n}.wav"></audio>'


def of_classes(pattern):
    return "".join(pattern.format(n=n, label=label) + "\n" for n, label in enumerate(CLASSES, 1))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.js", "const d = [\n" + rows('  {{file: "utt_00{n}.wav", said: "{words}"}},') + "];"),
        ("min.js", "d={" + rows("'wav/utt_00{n}.wav':'{words}',").replace("\n", "") + "}"),
        ("map.js", "export default {\n" + of_classes('"utt_00{n}.wav": "{label}",') + "}"),
        ("items.ts", of_classes("add({{\n src: 'utt_00{n}.wav',\n label: '{label}',\n}});")),
        ("refs.py", "R = [\n" + rows('    ("utt_00{n}", "{words}"),') + "]\n"),
        ("say.sh", "#!/bin/sh\n" + rows("tts --out utt_00{n}.wav --say {words}")),
        ("index.html", PAGE.format(rows("<div>\n<p>{words}</p>\n" + PLAYER + "\n</div>"))),
        ("t.html", PAGE.format(of_classes("<tr><td>utt_00{n}.wav</td>\n<td>{label}</td></tr>"))),
        ("long.html", PAGE.format("<br>\n" * 9000 + rows(PLAYER + "<p>{words}</p>"))),
        ("log.txt", rows("Recorded utt_00{n}.wav with the words {words}")),
        ("wav/utt_001.html", PAGE.format("<p>we go now</p>")),
        ("ann.mat", "MATLAB 5.0\0\0\0"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("folder", ["", "wav"])
def test_labels_in_a_form_that_is_not_read_are_an_error(name, content, folder):
    assert describe(AUDIO | {name: content}, folder).end_of(name) == "unused_metadata"


@pytest.mark.parametrize("row", ["utt_00{n}.wav|{words}", "utt_00{n} {words}"])
def test_a_list_that_is_called_a_log_gives_its_texts(row):
    assert describe(AUDIO | {"log.txt": rows(row)}).wholes("text") == WORDS


def test_a_list_that_is_called_a_log_gives_its_classes():
    described = describe(AUDIO | {"log.txt": of_classes("utt_00{n}.wav,{label}")})
    assert described.wholes("labels") == [(label,) for label in CLASSES]


def test_a_page_that_repeats_the_transcripts_is_no_error():
    page = PAGE.format(rows(PLAYER + "<p>{words}</p>"))
    files = for_each("wav/utt_00{n}.txt", "WORDS") | {"index.html": page}
    assert describe(AUDIO | files).errors() == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("index.html", PAGE.format(rows("<h3>Sample {n}</h3>" + PLAYER))),
        ("player.js", rows('q.push({{src: "utt_00{n}.wav", title: "{words}"}});')),
        ("load.py", rows('take_{n} = load("utt_00{n}.wav", mono=True)')),
        ("log.txt", rows("utt_00{n}.wav,ok,1.{n}").replace("ok", "failed", 2)),
        ("log.txt", rows("Trimmed utt_00{n}.wav by {n} ms").replace("Trimmed", "Padded", 2)),
        ("asr.log", rows("2024-05-01 10:00:0{n} INFO utt_00{n}.wav: {words}")),
        ("probe.log", rows("Input #0, wav, from 'utt_00{n}.wav':\n  Duration: 0:0{n}, mono")),
        ("README.txt", rows("utt_00{n}.wav: {words}")),
        ("all.m3u", rows("#EXTINF:3,{words}\nwav/utt_00{n}.wav")),
    ],
    ids=lambda value: value[:12],
)
def test_players_programs_and_logs_give_no_labels_and_no_error(name, content):
    described = describe(AUDIO | {name: content})
    assert described.errors() == []
    assert described.metadata.list_formats == {}


def test_a_word_after_the_text_of_a_given_list_is_not_taken_for_a_voice(raw, run):
    fill(raw, 3)
    (raw / "list.txt").write_text("f000|We go now.|order\nf001|Do we?|question\nf002|Sit.|order\n")
    with pytest.raises(ConfigError, match="column 3 may hold the speaker, or labels"):
        run(profile="vits", text={"file": [str(raw / "list.txt")]})


def test_cuts_without_texts_do_not_make_a_file_of_texts_needless():
    files = {"cuts.txt": rows("utt_00{n}\t0.{n}\t1.{n}"), "text": rows("id_{n}0 {words}")}
    assert describe(AUDIO | files).error_files() == ["text"]


def test_a_column_of_progress_is_not_the_classes():
    described = describe(AUDIO | {"labels.csv": of_classes("utt_00{n}.wav,{label},checked")})
    assert described.wholes("labels") == [(label,) for label in CLASSES]


def test_bakers_list_may_have_a_title_and_its_ids_last():
    text = "Takes\n今天#2下雨#4。\t000001\njin1 tian1 xia4 yu3\t\n好#4。\t000002\nhao3\t\n"
    described = describe({"000001.wav": "", "000002.wav": "", "prosody.txt": text})
    assert described.wholes("text") == ["今天下雨。", "好。"]


@pytest.mark.parametrize("row", ['"{}"\t"{}"\t"{}"\n', "{};{};{}\n"])
def test_common_voice_s_table_may_have_been_saved_again(row):
    table = row.format("client_id", "path", "sentence")
    table += row.format("ann", "common_voice_1.mp3", "We go.")
    described = describe({"clips/common_voice_1.mp3": "", "train.tsv": table})
    assert described.wholes("text") == ["We go."]


def test_a_program_s_settings_beside_each_recording_are_no_error():
    settings = "".join(f"edit/{key}=false\n" for key in ("a", "b", "c", "d", "e", "f"))
    assert describe(AUDIO | for_each("wav/utt_00{n}.wav.import", settings)).errors() == []


def test_two_lists_agree_if_one_only_adds_marks_for_noises():
    files = {"a.txt": rows("utt_00{n}|{words}"), "b.txt": rows("utt_00{n}|[sighs] {words}")}
    assert describe(AUDIO | files).errors() == []


def test_a_capital_before_every_text_is_no_word_and_no_speaker():
    described = describe(AUDIO | {"a.txt": rows("utt_00{n} M {words}").replace("M", "F", 2)})
    assert described.wholes("text") == WORDS
    assert described.wholes("speaker") == [None] * 6


@pytest.mark.parametrize(("texts", "errors"), [(rows("utt_00{n}|{words}"), []), ("", ["runs.csv"])])
def test_a_recognizer_s_unclear_results_matter_only_while_texts_are_lacking(texts, errors):
    table = "file,old_text,new_text,wer\n" + rows("utt_00{n},so {words},and {words},0.{n}")
    assert describe(AUDIO | {"a.txt": texts, "runs.csv": table}).error_files() == errors


def test_timed_rows_that_each_name_their_audio_are_a_list():
    objects = [
        {"timestamp": "0 - 1", "text": words, "audio": f"utt_00{n}.wav"}
        for n, words in enumerate(WORDS, 1)
    ]
    assert describe(AUDIO | {"parts.json": json.dumps(objects)}).wholes("text") == WORDS


def test_json_may_have_the_words_as_its_keys():
    by_words = {words: f"utt_00{n}.wav" for n, words in enumerate(WORDS, 1)}
    assert describe(AUDIO | {"a.json": json.dumps(by_words)}).wholes("text") == WORDS


def test_a_count_of_species_is_no_class():
    table = "file,unique_species\n" + rows("utt_00{n}.wav,2")
    assert describe(AUDIO | {"a.csv": table}).wholes("labels") == [()] * 6


def test_kaldi_s_files_may_all_end_in_scp():
    files = {"wav.scp": rows("id{n} wav/utt_00{n}.wav"), "text.scp": rows("id{n} {words}")}
    assert describe(AUDIO | files).wholes("text") == WORDS


def test_an_id_of_kaldi_with_several_texts_gives_none_of_them():
    files = {"wav.scp": rows("id wav/utt_00{n}.wav"), "text": rows("id {words}")}
    assert describe(AUDIO | files).wholes("text") == [None] * 6


def test_headers_may_be_in_camel_case():
    table = "wavPath,referenceText,a,b,c\n" + rows("utt_00{n}.wav,{words},1,2,3")
    assert describe(AUDIO | {"a.csv": table}).wholes("text") == WORDS


def test_a_list_of_numbered_recordings_may_be_named_as_one_of_them_is():
    audio = {f"{n}.wav": "" for n in range(1, 41)}
    table = "".join(f"{n}\tThese are the words of take {n}.\n" for n in range(1, 41))
    assert None not in describe(audio | {"1_transcript.txt": table}).wholes("text")


def test_a_transcript_in_another_folder_is_for_the_copy_that_has_none():
    files = {
        "a/u01.wav": "same",
        "b/u01.wav": "same",
        "b/u01.txt": "WE GO",
        "txt/u01.txt": "We go.",
    }
    assert describe(files).wholes("text") == ["We go.", "WE GO"]
