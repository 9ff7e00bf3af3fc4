"""Which column is the text, under the headers that people make up."""

import pytest

from tests.metadata.described import describe

AUDIO = {"u1.wav": "", "u2.wav": "", "u3.wav": ""}
TEXTS = ["we go to town now", "or we stay at home", "it is late in the day"]


def table(header, pattern):
    rows = (pattern.format(n=n, text=text) for n, text in enumerate(TEXTS, 1))
    return {"x.csv": "\n".join([header, *rows])}


@pytest.mark.parametrize(
    "files",
    [
        table("file,room,take,expected_transcript,mic", "u{n},hall,{n},{text},left"),
        table("file,reference,hypothesis,wer,room", "u{n},{text},{text} eh,0.2,hall"),
        table("file,raw_text,clean_text", "u{n},{text}!,{text}"),
    ],
)
def test_a_header_with_a_word_for_text_in_it_is_the_text(files):
    assert describe(AUDIO | files).wholes("text") == TEXTS


@pytest.mark.parametrize(
    "files",
    [
        table("file,source_text,ref_text,english_text", "u{n},a,{text},Wir gehen zum {n}. Mal hin"),
        table("file,prompt,date", "u{n},{text},2024"),
    ],
)
def test_sentences_that_may_be_spoken_or_not_are_asked_about(files):
    assert describe(AUDIO | files).error_files() == ["x.csv"]


def test_the_codes_of_sentences_are_no_texts():
    described = describe(AUDIO | table("file,transcription", "u{n},a0{n}"))
    assert described.wholes("text") == [None] * 3


def test_rows_for_which_there_is_no_file_yet_are_no_error():
    rows = "file,text\nu1,We go now.\n,Or we stay.\n,It is late.\n"
    assert describe(AUDIO | {"x.csv": rows}).errors() == []


@pytest.mark.parametrize(("other", "errors"), [("u{n}_radio.wav", 1), ("u1_radio.wav", 0)])
def test_a_second_recording_of_each_row_is_not_left_without_text_in_silence(other, errors):
    radio = {f"u{n}_radio.wav": "" for n in (1, 2, 3)}
    files = table("file,other,text", "u{n}.wav," + other + ",{text}")
    assert len(describe(AUDIO | radio | files).errors()) == errors


@pytest.mark.parametrize(("locale", "language"), [("zh-HK", "yue"), ("zh-TW", "zh-TW")])
def test_common_voice_s_locale_keeps_its_kind_of_chinese(locale, language):
    name = f"common_voice_{locale}_1.mp3"
    rows = f"client_id\tpath\tsentence\tlocale\nann\t{name}\t你好嗎\t{locale}\n"
    assert describe({f"clips/{name}": "", "train.tsv": rows}).wholes("language") == [language]


def test_the_language_that_is_set_keeps_its_script():
    assert describe(AUDIO, language="zh-TW").wholes("language") == ["zh-TW"] * 3


def test_the_sample_of_a_voice_gets_its_own_text_and_not_the_one_to_be_spoken():
    files = table("text,prompt_audio,prompt_text", "Say this for me {n},u{n}.wav,{text}")
    assert describe(AUDIO | files).wholes("text") == TEXTS
    assert describe(table("text,ref_audio", "{text},u{n}.wav")).error_files() == ["x.csv"]


def test_a_typed_list_may_have_a_stray_space_after_one_name():
    rows = "u1.wav,We go, now.\nu2.wav, Or stay, then, here.\nu3.wav,It is late.\n"
    texts = ["We go, now.", "Or stay, then, here.", "It is late."]
    assert describe(AUDIO | {"x.csv": rows}).wholes("text") == texts


def test_a_single_object_with_a_text_is_a_row():
    files = {"x.jsonl": '{"text": "We go now.", "recorded": "u1.wav"}'}
    assert describe(AUDIO | files).wholes("text") == ["We go now.", None, None]
