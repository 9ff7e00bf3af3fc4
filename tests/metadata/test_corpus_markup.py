"""A corpus that is read with no settings gives what is spoken, and all the clips that leak nothing."""

import json

import pytest

from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.noise_words import spoken_words
from tests import imitations
from tests.imitations import append
from tests.kit import fill, found, manifest, sources


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("WE GO <COMMA> NOW <QUESTIONMARK>", "WE GO, NOW?"),
        ("<s> ++BREATH++ THE(2) ++UM++ END </s>", "THE UM END"),
        ("{SMACK} so {UH}(2) we <sil> go", "so uh we go"),
        ("!SIL yes [vocalized-noise] no [laughter]", "yes no"),
        ("I was [disfluency] late [noise].", "I was late."),
        ("<MUSIC> <PERIOD>", ""),
        ("[noise] <unk>", "<unk>"),
        ("we <SPOKEN_NOISE> go", "we <SPOKEN_NOISE> go"),
        ("Stop !  See page (2) of C++.", "Stop !  See page (2) of C++."),
    ],
)
def test_noise_words_go_and_the_rest_stays(text, spoken):
    assert spoken_words(text) == spoken


def texts_of(path):
    return [row.text for row in open_list(ListFile(path=str(path))).rows]


def test_kaldi_has_no_row_for_a_segment_of_noise(tmp_path):
    append(tmp_path / "wav.scp", "talk talk.wav")
    append(tmp_path / "segments", "a talk 0 1", "b talk 1 2")
    append(tmp_path / "text", "a [noise]", "b yes [laughter] no")
    assert texts_of(tmp_path / "wav.scp") == ["yes no"]


def test_the_optional_words_of_an_stm_are_spoken(tmp_path):
    append(tmp_path / "reference", "call A ann 0.5 2 <O,en,F> (uh) we (st-) stay")
    assert texts_of(tmp_path / "reference") == ["uh we st- stay"]


def test_gigaspeech_has_punctuation_and_no_clip_of_music(out, run):
    folder, _ = imitations.build("gigaspeech")
    corpus = json.loads((folder / "GigaSpeech.json").read_text())
    for audio in corpus["audios"]:
        (said,) = audio["segments"]
        music = said | {"begin_time": 0, "end_time": 1, "text_tn": "<MUSIC>"}
        audio["segments"] = [music, said | {"text_tn": "SO <COMMA> GO <PERIOD>"}]
    (folder / "GigaSpeech.json").write_text(json.dumps(corpus))
    run(input=folder)
    assert [row["text"] for row in manifest(out)] == ["SO, GO."] * 3


def test_tedlium_loses_its_own_marks(out, run):
    folder, _ = imitations.build("tedlium")
    talk = "Talk.train_2009"
    (folder / f"legacy/train/stm/{talk}.stm").write_text(
        f"{talk} 1 {talk} 0 0.5 <NA> <unk> it 's <unk> me\n"
        f"{talk} 1 {talk} 1 1.5 <NA> <unk>\n"
        f"{talk} 1 {talk} 2 2.5 <F0_M> to(2) go <sil> ({talk}-2.00-2.50-F0_M-S1)\n"
    )
    run(input=folder)
    assert [row["text"] for row in manifest(out) if row["split"] == "train"] == ["it's me", "to go"]


def test_common_voice_trains_on_the_validated_clips_that_leak_nothing(out, run):
    folder, _ = imitations.build("common_voice")
    run(input=folder)
    before = {row["id"]: row["split"] for row in manifest(out)}
    further = [("c9", "Neu."), ("c1", "Ein Sprecher von dev."), ("c9", "ja gut")]
    clips = fill(folder / "clips", 3, name="common_voice_de_9{}.wav", seed=90)
    for clip, (speaker, text) in zip(clips, further, strict=True):
        append(folder / "validated.tsv", f"{speaker}\t{clip.name}\t{text}\t2\t\tde")
    run(input=folder)
    rows = manifest(out)
    assert [(row["text"], row["split"]) for row in rows if row["id"] not in before] == [
        ("Neu.", "train")
    ]
    assert {row["id"]: row["split"] for row in rows}.items() >= before.items()


def test_spontaneous_speech_gives_its_validated_answers(raw, out, run):
    rows = [
        ("ann", '"Yes" [noise] I do', "train"),
        ("bo", "No, never", "dev"),
        ("cy", "Now and then", "unassigned"),
        ("bo", "I am held out", "unassigned"),
        ("di", "Nobody checked", ""),
    ]
    table = raw / "ss-corpus-sco.tsv"
    append(table, "client_id\taudio_id\taudio_file\tprompt\ttranscription\tlanguage\tsplit")
    clips = fill(raw / "audios", len(rows), name="spontaneous-speech-sco-{}.wav")
    for clip, (speaker, text, split) in zip(clips, rows, strict=True):
        append(table, f"{speaker}\t1\t{clip.name}\tDo you cook?\t{text}\tScots\t{split}")
    append(raw / "ss-reported-audios-sco.tsv", "audio_file\treason", f"{clips[4].name}\tother")
    result = run()
    assert [(row["speaker"], row["text"], row["split"]) for row in manifest(out)] == [
        ("ann", '"Yes" I do', "train"),
        ("bo", "No, never", "val"),
        ("cy", "Now and then", "train"),
    ]
    assert {row["language"] for row in manifest(out)} == {"sco"}
    assert sources(out)[f"audios/{clips[4].name}"]["reason"] == "unlisted"
    assert found(result) == []
