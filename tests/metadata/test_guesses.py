"""What is not known is not guessed: files that are not read, and columns with several meanings."""

import json
import pickle

import pytest

from tests.kit import fill
from tests.metadata.described import describe
from tests.metadata.test_strays import AUDIO, WORDS, for_each, rows
from tests.metadata.timed_rows import save_grid

INTENTS = [{"language": language, "intent": "order"} for language in ("de", "en", "fr")]


@pytest.mark.parametrize(
    "files",
    [
        for_each("wav/utt_00{n}.mat", "MATLAB 5.0\0\0\0"),
        for_each("scores/utt_00{n}.mid", "MThd\0\0\0"),
        {"all.pkl": pickle.dumps({"utt_001": "dog", "utt_002": "cat"})},
        {"frames.txt": json.dumps({"path": "wav/utt_001.wav", "label": [[1, 0.5], [0, 0.25]]})},
        {".test/cases.json": json.dumps({"cases": INTENTS})},
        {"iden_split.txt": "1 utt_001.wav\n1 utt_002.wav\n3 utt_003.wav\n"},
        {"numbers.csv": "utt_001,1\nutt_002,1\nutt_003,2\n"},
        {"list.txt": "utt_001|We go now.|order\nutt_002|Do we?|question\nutt_003|Sit.|order\n"},
        {"ANNOTATIONS": "utt_001 m english\nutt_002 f french\nutt_003 m english\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_labels_that_are_unread_or_unclear_are_an_error(files):
    assert next(iter(files)).rpartition("/")[2] in describe(AUDIO | files).error_files()


@pytest.mark.parametrize("name", ["wav/utt_00{n}.npy", "wav/utt_00{n}.spec.pt", "utt_00{n}.png"])
def test_features_and_pictures_are_no_error(name):
    assert describe(AUDIO | for_each(name, "\0\0\0")).errors() == []


def test_numbers_are_classes_for_a_classifier():
    files = {"a1.wav": "", "a2.wav": "", "numbers.csv": "a1,0\na2,1\n"}
    assert describe(files, profile="classification").wholes("labels") == [("0",), ("1",)]


def test_names_after_the_text_are_speakers_if_the_paths_have_them():
    files = {"ann/a.wav": "", "bo/b.wav": "", "l.txt": "ann/a.wav|We go.|ann\nbo/b.wav|Do we?|bo\n"}
    assert describe(files).wholes("speaker") == ["ann", "bo"]


@pytest.mark.parametrize(
    "files",
    [
        {"train.tsv": "/data/wav\n" + rows("utt_00{n}.wav\t1600{n}"), "train.wrd": rows("{words}")},
        {"a_wav.scp": rows("ID{n} wav/utt_00{n}.wav"), "a_text.txt": rows("ID{n} {words}")},
    ],
    ids=["fairseq", "funasr"],
)
def test_texts_in_a_second_file_reach_their_audio(files):
    assert describe(AUDIO | files).wholes("text") == WORDS


def test_fairseq_texts_that_lack_a_line_are_an_error():
    files = {"train.tsv": "/data/wav\n" + rows("utt_00{n}.wav\t1600{n}"), "train.wrd": "we go\n"}
    assert "train.tsv" in describe(AUDIO | files).error_files()


def test_bakers_texts_lose_their_marks_for_pauses():
    text = "000001\t今天#2下雨#4。\r\n\tjin1 tian1 xia4 yu3\r\n000002\t好#4。\r\n\thao3\r\n"
    described = describe({"Wave/000001.wav": "", "Wave/000002.wav": "", "prosody.txt": text})
    assert described.wholes("text") == ["今天下雨。", "好。"]


@pytest.mark.parametrize("mark", ",. ")
def test_whispers_milliseconds_may_have_thousands_marks(mark):
    table = "start\tend\ttext\n500\t3_750\tWe go.\n4_250\t8_500\tOr we stay.\n".replace("_", mark)
    (source,) = describe({"talk.wav": "", "talk.tsv": table}).sources.values()
    assert [(row.start, row.end) for row in source.segments] == [(0.5, 3.75), (4.25, 8.5)]


def test_a_tier_that_only_marks_the_utterances_gives_way_to_the_words():
    grid = (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n2\n'
        '"IntervalTier"\n"utterances"\n0\n1\n1\n0\n1\n"first"\n'
        '"IntervalTier"\n"words"\n0\n1\n2\n0\n0.5\n"we"\n0.5\n1\n"go"\n'
    )
    (source,) = describe({"talk.wav": "", "talk.TextGrid": grid}).sources.values()
    assert [row.text for row in source.segments] == ["we go"]


@pytest.mark.parametrize(
    ("name", "speaker"),
    [
        ("ann/day1/a.wav", "ann"),
        ("train/ann/day1/a.wav", "ann"),
        ("wav/close_talk/ann/1-ann-b.wav", "ann"),
        ("wav/a.wav", "wav"),
    ],
)
def test_the_folder_of_a_speaker_lies_under_those_for_audio_and_splits(name, speaker):
    assert describe({name: ""}, speaker={"by": "folder"}).sources[name].speaker == speaker


def grid_of(name, *labels):
    intervals = "".join(f'{n}\n{n + 1}\n"{label}"\n' for n, label in enumerate(labels))
    return (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n{len(labels)}\n<exists>\n1\n'
        f'"IntervalTier"\n"{name}"\n0\n{len(labels)}\n{len(labels)}\n{intervals}'
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("talk.TextGrid", grid_of("VOT", "NEG_VOT")),
        ("talk.TextGrid", grid_of("Window", "window")),
        ("talk.TextGrid", grid_of("utterances", "01", "02")),
        ("talk.txt", "A waltz, by Ann.\nhttps://creativecommons.org/licenses/by/4.0/\n"),
    ],
    ids=["code", "tier's name", "numbers", "credits"],
)
def test_marks_and_credits_are_no_spoken_words(name, content):
    described = describe({"talk.wav": "", name: content})
    source = described.sources["talk.wav"]
    assert [row.text for row in (source.whole, *source.segments) if row.text] == []
    assert described.errors() == []


def test_words_in_nested_cells_are_not_lost_in_silence():
    row = {"audio": "a1.wav", "duration": 1, "sources": [{"onset": 0, "caption": "A dog barks."}]}
    assert describe({"a1.wav": "", "mix.jsonl": json.dumps(row)}).error_files() == ["mix.jsonl"]


def test_subtitles_that_lose_a_sound_still_cut_their_transcript():
    lines = [
        "We go to the market now, and buy all that we need.",
        "(sighs) Or we stay at home today.",
    ]
    cues = "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{line}\n\n" for n, line in enumerate(lines))
    described = describe({"talk.wav": "", "talk.txt": "\n".join(lines), "talk.vtt": cues})
    assert len(described.sources["talk.wav"].segments) == 2


def test_development_is_the_training_set_beside_evaluation():
    folders = {"development": "train", "evaluation": "test", "validation": "val"}
    described = describe({f"{folder}/{folder}1.wav": "" for folder in folders})
    assert described.wholes("split") == list(folders.values())


def test_a_file_without_a_caption_among_others_is_named():
    files = {"a1.wav": "", "a2.wav": "", "list.csv": "path,caption\na1.wav,A dog barks.\n"}
    (finding,) = describe(files).metadata.findings
    assert finding.path.endswith("a2.wav")


def test_a_set_with_no_training_clip_is_not_fit(raw, run):
    fill(raw, 2, 8000, 16000)
    assert run(split={"assign": {"test": ["*"]}}).exit_code == 1


def test_slow_words_in_a_tier_of_words_are_one_phrase():
    files = {"talk.wav": "", "talk.TextGrid": grid_of("words", "SHE", "RESEARCHES", "COMPANIES")}
    (segment,) = describe(files).sources["talk.wav"].segments
    assert segment.text == "SHE RESEARCHES COMPANIES"


def test_a_tier_with_a_few_marks_does_not_replace_the_words(tmp_path):
    words = [(n / 2, n / 2 + 0.5, word) for n, word in enumerate(["we", "go", "there", "now"])]
    save_grid(tmp_path / "grid", {"word": words, "missing": [(3, 3.45, "e5")]})
    files = {"talk.wav": "", "talk.TextGrid": (tmp_path / "grid").read_bytes()}
    (error,) = describe(files).errors()
    assert "cues.styles: [word]" in error.message
