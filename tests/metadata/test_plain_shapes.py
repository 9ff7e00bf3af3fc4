"""Folders that a person reads at a glance are read, and those with two readings are not."""

import gc
import json
import os

import pytest

from audionorm.core.findings import Finding
from audionorm.metadata.lists.rows import make_row
from audionorm.metadata.row_matcher import RowMatcher
from tests.metadata.described import describe
from tests.metadata.test_strays import AUDIO, WORDS, for_each, rows

SENTENCES = [f"And so {words}." for words in WORDS]


@pytest.mark.parametrize(
    "files",
    [
        for_each("sound/audio_{n}.wav") | for_each("sound/text_{n}.txt", "And so WORDS."),
        for_each("s{n}_16k.wav") | for_each("txt/s{n}.txt", "And so WORDS."),
        for_each("s{n}.wav") | for_each("s{n}_ref.txt", "And so WORDS."),
        for_each("s{n}.wav") | for_each("s{n}.json", '{"expected": "And so WORDS."}'),
        for_each("s{n}/take.wav") | for_each("s{n}/ground_truth.txt", "And so WORDS."),
        for_each("s{n}/take.wav") | for_each("s{n}/s{n}.txt", "And so WORDS."),
    ],
    ids=lambda files: list(files)[-1],
)
def test_a_sidecar_may_be_named_for_what_it_is(files):
    assert describe(files).wholes("text") == SENTENCES


def test_a_text_that_fits_two_recordings_by_its_number_is_an_error():
    files = for_each("audio_{n}.wav") | for_each("{n}_16k.wav") | for_each("text_{n}.txt", "WORDS")
    assert describe(files).end_of("text_1.txt") == "unused_metadata"


@pytest.mark.parametrize(
    "content",
    [
        rows("utt_00{n}.wav -> And so {words}."),
        rows("utt_00{n}.wav \u2013 And so {words}."),
        rows("utt_00{n}.wav::And so {words}."),
        rows('utt_00{n}.wav: "And so {words}."'),
        rows("utt_00{n}.wav:\nAnd so {words}.\n"),
        "file,script,take,voice\n" + rows("utt_00{n}.wav,And so {words}.,{n},a"),
        "file,ground_truth,transcription\n" + rows("utt_00{n}.wav,And so {words}.,an so {words}"),
        "src_wav,src_text,text\n" + rows("utt_00{n}.wav,And so {words}.,Satz Nummer {n} hier."),
        rows('{{"file": "utt_00{n}.wav", "expected": {{"transcript": "And so {words}."}}}}'),
    ],
    ids=lambda content: content[:24],
)
def test_a_list_gives_just_the_spoken_words(content):
    assert describe(AUDIO | {"a.txt": content}).wholes("text") == SENTENCES


@pytest.mark.parametrize(
    "content",
    [
        rows("utt_00{n}.wav:\nSpeaker: Ann\nSaid: {words}"),
        "file,source_text,target_text\n" + rows("utt_00{n}.wav,So {words}.,Satz Nummer {n} hier."),
        "file,expected_text,text\n" + rows("utt_00{n}.wav,And so {words}.,an so {words}"),
        "file,question,take,gain\n" + rows("utt_00{n}.wav,So {words}?,{n},1"),
        "file,term,take,gain\n" + rows("utt_00{n}.wav,{words},{n},1"),
    ],
    ids=lambda content: content[:24],
)
def test_words_whose_meaning_is_in_doubt_are_an_error(content):
    assert describe(AUDIO | {"a.txt": content}).error_files() == ["a.txt"]


def test_each_column_of_audio_gets_the_text_that_is_named_like_it():
    table = "slow_wav,fast_wav,fast_text,slow_text\na1.wav,b1.wav,We run.,We stroll.\n"
    described = describe({"a1.wav": "", "b1.wav": "", "a.csv": table})
    assert described.wholes("text") == ["We stroll.", "We run."]


def test_a_file_of_labels_may_list_the_audio_under_each_class():
    labels = json.dumps({"dog": ["a1.wav"], "cat": ["b1.wav"]})
    described = describe({"a1.wav": "", "b1.wav": "", "labels.json": labels})
    assert described.wholes("labels") == [("dog",), ("cat",)]


def test_short_labels_that_last_as_words_do_are_no_phones():
    labels = "0.0\t0.5\tsil\n0.5\t1.3\tup\n1.7\t2.5\tgo\n2.9\t3.7\tleft\n"
    source = describe({"a.wav": "", "a.txt": labels}).sources["a.wav"]
    assert [row.text for row in source.segments] == ["up", "go", "left"]


def test_a_cache_of_hashes_holds_no_labels():
    cache = {f"{n}f" * 8: f"utt_00{n}.wav" for n in range(1, 7)}
    assert describe(AUDIO | {"manifest.json": json.dumps(cache)}).errors() == []


@pytest.mark.parametrize(("names", "errors"), [("123456", ["items.json"]), ("abcdef", [])])
def test_rows_without_names_beside_the_input_can_follow_only_numbered_audio(names, errors):
    files = {f"audio/theme_{name}.wav": "" for name in names}
    files["items.json"] = json.dumps([{"description": words} for words in WORDS])
    assert describe(files, "audio").error_files() == errors


@pytest.mark.parametrize("audio", [AUDIO, {"talk.wav": ""}], ids=["numbered", "single"])
def test_sentences_that_may_have_been_read_out_are_an_error(audio):
    assert describe(audio | {"poem.txt": rows("And so {words}.") * 3}).error_files() == ["poem.txt"]


def test_a_page_with_one_sentence_for_the_recordings_of_several_models_is_an_error():
    players = "".join(f'<audio src="{model}_{{n}}.wav"></audio>' for model in "abc")
    files = {f"{model}_{n}.wav": "" for model in "abc" for n in range(1, 7)}
    files["index.html"] = "<html>\n" + rows("<p>And so {words}.</p>\n" + players)
    assert describe(files).error_files() == ["index.html"]


def test_a_speaker_in_a_sidecar_does_not_hide_its_nested_texts():
    sidecar = json.dumps({"speaker": "ann", "turns": [{"text": "We go."}, {"text": "We stay."}]})
    assert describe({"a.wav": "", "a.json": sidecar}).error_files() == ["a.json"]


def test_sentences_for_a_part_of_the_audio_are_an_error():
    files = AUDIO | {
        "demo.wav": "",
        "source.de": "Wir gehen jetzt alle heim.\nOder wir bleiben noch hier.",
    }
    assert describe(files).error_files() == ["source.de"]


@pytest.mark.parametrize(
    "lists",
    [
        {"train.csv": "file,text\n1.wav,We go.", "test.csv": "file,text\n1.wav,We stay."},
        {"all.csv": "file,split,text\n1.wav,train,We go.\n1.wav,test,We stay."},
    ],
    ids=["by name", "by column"],
)
def test_a_row_s_split_chooses_between_files_of_one_name(lists):
    described = describe({"a/train/1.wav": "a", "b/test/1.wav": "b"} | lists)
    assert described.wholes("text") == ["We go.", "We stay."]


@pytest.mark.parametrize(("deep", "errors"), [("b1.wav", ["a.json"]), ("a1.wav", [])])
def test_audio_that_json_names_only_deep_beside_its_rows_is_an_error(deep, errors):
    document = {
        "heard": [{"file": "a1.wav", "text": "We go."}],
        "made": [{"text": "We stay.", "takes": [{"file": deep}]}],
    }
    files = {"a1.wav": "", "b1.wav": "", "a.json": json.dumps(document)}
    assert describe(files).error_files() == errors


def test_ids_of_further_audio_that_get_no_labels_are_an_error():
    table = "heart_id,lung_id,label\nh01,l01,ill\nh02,l02,well\n"
    files = {f"{name}.wav": "" for name in ("h01", "h02", "l01", "l02")}
    assert describe(files | {"mix.csv": table}).error_files() == ["mix.csv"]


def test_a_test_list_may_be_a_part_of_a_development_set():
    lists = {"dev_enrol.txt": "a1.wav\na2.wav\n", "dev_test.txt": "a3.wav\n"}
    files = {f"a{n}.wav": "" for n in (1, 2, 3)}
    assert describe(files | lists).wholes("split") == [None, None, "test"]


def test_a_header_may_say_what_kind_of_label_it_has():
    described = describe(
        {"a1.wav": "", "a.csv": "file,label:species,label:call\na1.wav,owl,song\n"}
    )
    assert described.wholes("labels") == [("owl",)]


def test_a_model_s_candidates_are_not_merged_with_the_captions():
    files = {"cands.csv": "file,caption\na1.wav,A guess\n", "z.csv": "file,caption\na1.wav,Rain\n"}
    assert describe(files | {"a1.wav": ""}).wholes("caption") == ["Rain"]


def test_of_two_transcripts_the_one_that_spells_out_its_numbers_counts():
    files = {"script/a01.txt": "We go at 5 now.", "transcript/a01.txt": "We go at five now."}
    assert describe(files | {"wav/a01.wav": ""}).wholes("text") == ["We go at five now."]


def test_the_tables_of_rows_are_freed_without_the_garbage_collector():
    def matchers():
        return sum(type(item) is RowMatcher for item in gc.get_objects())

    gc.disable()
    try:
        before = matchers()
        describe(AUDIO | {"a.txt": rows("utt_00{n}|{words}")})
        assert matchers() == before
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("path", "text", "is_refused"),
    [
        ("r19-2041-0003.flac", "THE END 19-2041-0004 AND THEN", True),
        ("wavs/take_7.wav", "The end.take_8 And then", True),
        ("covid-2.wav", "They had covid-19 twice.", False),
        ("555-0100.wav", "Call 555-0100 now.", False),
        ("7.wav", "It was 8 or 9.", False),
        ("Track 1.wav", "Track 2 comes next.", False),
    ],
)
def test_two_rows_on_one_line_give_no_text(path, text, is_refused):
    assert isinstance(make_row("list.txt", 1, {"path": path, "text": text}), Finding) == is_refused


@pytest.mark.parametrize(("start", "mode"), [(2, "none"), (40, "segments")])
def test_aligned_words_cut_only_a_recording_that_is_longer_than_an_utterance(start, mode):
    labels = f"0.1\t0.9\twe go now\n{start}\t{start + 1}\tor we stay\n"
    files = {"a.wav": "", "a.txt": "We go now, or we stay.", "a.lab": labels}
    assert describe(files).sources["a.wav"].mode == mode


def test_a_header_is_found_above_a_row_without_audio():
    table = "take,room,gain\nwav/all,both,3.5\n" + rows("wav/utt_00{n}.wav,hall,{n}.5")
    assert [extra["room"] for extra in describe(AUDIO | {"t.csv": table}).wholes("extra")] == [
        "hall"
    ] * len(AUDIO)


CAPTIONS = {
    "heard.csv": "path,caption\n" + rows("utt_00{n}.wav,A man says that {words}"),
    "other.csv": "path,caption\n" + rows("utt_00{n}.wav,A dog barks {n} times"),
}


def test_two_lists_with_other_captions_are_an_error():
    assert describe(AUDIO | CAPTIONS).error_files() == ["other.csv"]


@pytest.mark.parametrize(("given", "captions"), [(["other.csv"], 1), (list(CAPTIONS), 2)])
def test_only_the_lists_that_are_given_add_their_captions(given, captions):
    paths = [os.path.abspath(f"set/{name}") for name in given]
    described = describe(AUDIO | CAPTIONS, text={"file": paths})
    whole = described.sources["wav/utt_001.wav"].whole
    assert described.errors() == []
    assert len(whole.extra.get("captions", [whole.caption])) == captions


def test_settings_that_give_each_recording_its_words_are_an_error():
    records = rows('[[samples]]\naudio = "utt_00{n}.wav"\nreference = "{words}"\n')
    described = describe(AUDIO | {"bench.toml": f'models = [\n  "a",\n]\nruns = 1\n{records}'})
    assert described.error_files() == ["bench.toml"]
