"""Small imitations of public corpora. Each builder returns its folder, and notes what it holds."""

import json
from pathlib import Path
from typing import NamedTuple

from tests.kit import noise, write

SUBSETS = [("train", "train"), ("dev", "val"), ("test", "test")]


class Utterance(NamedTuple):
    path: Path
    start: float
    text: str | None
    speaker: str | None
    split: str
    extra: dict


class Imitation:
    def __init__(self):
        self.utterances, self._files = [], 0

    def audio(self, path, seconds=0.5, **options):
        self._files += 1
        return write(path, noise(round(seconds * 16000), self._files), **options).absolute()

    def add(self, path, text, speaker=None, split="train", extra=None, **options):
        self.utterances.append(
            Utterance(self.audio(path, **options), 0, text, speaker, split, extra or {})
        )

    def add_segment(self, path, start, text, speaker, split, extra):
        self.utterances.append(Utterance(path, start, text, speaker, split, extra))


def append(path, *lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def librispeech(corpus):
    for speaker, (name, split) in enumerate(SUBSETS, 1040):
        subset = f"{name}-clean" + "-100" * (name == "train")
        append(
            "LibriSpeech/SPEAKERS.TXT",
            ";ID |SEX| SUBSET",
            f"{speaker} | F | {subset} | 25.0 | |CBW|Sam",
        )
        for chapter in (7, 81):
            base = f"LibriSpeech/{subset}/{speaker}/{chapter}/{speaker}-{chapter}"
            for number in range(2):
                text = f"IT'S {chapter} {number}"
                corpus.add(
                    f"{base}-000{number}.flac",
                    text,
                    str(speaker),
                    split,
                    {"gender": "F", "subset": subset},
                )
                append(f"{base}.trans.txt", f"{speaker}-{chapter}-000{number} {text}")
    return "LibriSpeech"


def libritts(corpus):
    for speaker, (name, split) in enumerate(SUBSETS, 19):
        subset = f"{name}-clean" + "-100" * (name == "train")
        base = f"LibriTTS_R/{subset}/{speaker}/5/{speaker}_5"
        append("LibriTTS_R/SPEAKERS.txt", f"{speaker} | M | {subset}")
        for number, text in enumerate(['"Yes, mister."', '"Open quote', 'closed."']):
            tail, original = f"_00000{number}_000000", text.replace("mister", "Mr")
            corpus.add(
                f"{base}{tail}.wav",
                text,
                str(speaker),
                split,
                {"original": original, "gender": "M"},
            )
            append(f"{base}.trans.tsv", f"{speaker}_5{tail}\t{original}\t{text}")
            append(f"{base}.book.tsv", f"{speaker}_5{tail}\t{original}\t{text}\t9.5")
            append(f"{base}{tail}.original.txt", original)
            append(f"{base}{tail}.normalized.txt", text)
        append(f"{Path(base).parent}/._{speaker}_5.trans.tsv", "\0\5")
    return "LibriTTS_R"


def vctk(corpus):
    """The older release: one microphone, and no `p` in the table of speakers."""
    append(
        "VCTK/speaker-info.txt", "ID  AGE  GENDER  ACCENTS  REGION", "225  23  F  English  Surrey"
    )
    append("VCTK/speaker-info.txt", "226  22  M  Irish  Cork")
    for speaker, gender in (("p225", "F"), ("p226", "M")):
        for take in (f"{speaker}_001", f"{speaker}_002"):
            corpus.add(
                f"VCTK/wav48/{speaker}/{take}.wav",
                f"Say {take[-1]}.",
                speaker,
                extra={"gender": gender},
            )
            append(f"VCTK/txt/{speaker}/{take}.txt", f"Say {take[-1]}.")
    return "VCTK"


def common_voice(corpus):
    header = "client_id\tpath\tsentence\tup_votes\tage\tlocale"
    append("cv/de/validated.tsv", header)
    for index, (name, split) in enumerate([*SUBSETS, ("other", None)]):
        append(f"cv/de/{name}.tsv", header)
        for number, text in enumerate(['"Ja, gut."', '"Offen']):
            clip = f"common_voice_de_{index}{number}.mp3"
            row = f"c{index}\t{clip}\t{text}\t2\tteens\tde"
            append(f"cv/de/{name}.tsv", row)
            if split:
                corpus.add(f"cv/de/clips/{clip}", text, f"c{index}", split, {"age": "teens"})
                append("cv/de/validated.tsv", row)
            else:
                corpus.audio(f"cv/de/clips/{clip}")
    return "cv/de"


def mls(corpus):
    append("mls/mls_polish/metainfo.txt", "SPEAKER | GENDER | PARTITION")
    for speaker, (name, split) in enumerate(SUBSETS, 6892):
        append("mls/mls_polish/metainfo.txt", f"  {speaker}   |   M   | {name}")
        for clip in (f"{speaker}_33_000000", f"{speaker}_33_000001"):
            text = f"żółw {clip[-1]}"
            corpus.add(
                f"mls/mls_polish/{name}/audio/{speaker}/33/{clip}.flac",
                text,
                str(speaker),
                split,
                {"gender": "M"},
            )
            append(f"mls/mls_polish/{name}/transcripts.txt", f"{clip}\t{text}")
    return "mls"


def aishell1(corpus):
    for index, (name, split) in enumerate(SUBSETS):
        for number, text in enumerate(["山水 风月", "天地"]):
            clip = f"BAC009S000{index}W012{number}"
            corpus.add(
                f"data_aishell/wav/{name}/S000{index}/{clip}.wav", text, f"S000{index}", split
            )
            append("data_aishell/transcript/aishell_transcript_v0.8.txt", f"{clip}  {text} ")
    return "data_aishell"


def aishell3(corpus):
    append("aishell3/spk-info.txt", "# name; age; gender; accent", "SSB0005\tB\tmale\tsouth")
    for index, name in enumerate(["train", "test"]):
        for clip in (f"SSB00050{index}01", f"SSB00050{index}02"):
            extra = {"pinyin": "shan1 shui3", "gender": "male"}
            corpus.add(f"aishell3/{name}/wav/SSB0005/{clip}.wav", "山水", "SSB0005", name, extra)
            append(f"aishell3/{name}/content.txt", f"{clip}.wav\t山 shan1 水 shui3")
            append("aishell3/train/label_train-set.txt", f"{clip}|shan1 shui3 $|山水$")
    return "aishell3"


def tedlium(corpus):
    for name, split in SUBSETS:
        talk = f"Talk.{name}_2009"
        path = corpus.audio(f"TEDLIUM/legacy/{name}/sph/{talk}.sph", 3, format="NIST")
        gap = f"{talk} 1 gap 0 0.5 <o,,unknown> ignore_time_segment_in_scoring"
        append(f"TEDLIUM/legacy/{name}/stm/{talk}.stm", ";; a comment", gap)
        for start in (0.5, 1.75):
            append(
                f"TEDLIUM/legacy/{name}/stm/{talk}.stm",
                f"{talk} 1 {talk} {start} {start + 0.5} <o,f0,male> we go",
            )
            corpus.add_segment(path, start, "we go", talk, split, {"gender": "male"})
    return "TEDLIUM"


def gigaspeech(corpus):
    audios = []
    for index, (subsets, split) in enumerate(
        [(["{XL}", "{S}"], "train"), (["{DEV}"], "val"), (["{TEST}"], "test")]
    ):
        name = f"audio/podcast/P000{index}/POD{index}.ogg"
        path = corpus.audio(f"GigaSpeech/{name}", 2)
        said = {"sid": "S1", "speaker": "N/A", "begin_time": 1, "end_time": 1.5, "text_tn": "WE GO"}
        audios.append({"path": name, "segments": [said | {"subsets": subsets}]})
        corpus.add_segment(path, 1, "WE GO", None, split, {"subsets": subsets})
    corpus.audio("GigaSpeech/audio/podcast/P0000/POD9.ogg")
    append(
        "GigaSpeech/GigaSpeech.json",
        json.dumps({"dataset": "GigaSpeech", "audios": audios}, indent=1),
    )
    return "GigaSpeech"


def fleurs(corpus):
    for index, (name, split) in enumerate(SUBSETS):
        for clip in (f"{index}01.wav", f"{index}02.wav"):
            corpus.add(
                f"fleurs/cmn_hans_cn/audio/{name}/{clip}",
                "a b",
                None,
                split,
                {"raw_text": '"A b."'},
            )
            append(f"fleurs/cmn_hans_cn/{name}.tsv", f'7\t{clip}\t"A b."\ta b\ta | b |\t8000\tMALE')
    return "fleurs"


def timit(corpus):
    for name, speaker in (("train", "fcjf0"), ("train", "marc0"), ("test", "mdab0")):
        base, text = f"timit/{name}/dr1/{speaker}/sa1", f"12 {speaker}."
        corpus.add(f"{base}.wav", text, speaker, name, {"dialect": "dr1"}, format="NIST")
        append(f"{base}.txt", f"0 8000 {text}")
        append(f"{base}.phn", "0 3050 h#", "3050 8000 sh")
        append(f"{base}.wrd", "3050 8000 she")
    return "timit"


def jsut(corpus):
    for number in (1, 2):
        corpus.add(
            f"jsut/basic5000/wav/BASIC_{number}.wav",
            f"{number}:00です。",
            extra={"subset": "basic5000"},
        )
        append("jsut/basic5000/transcript_utf8.txt", f"BASIC_{number}:{number}:00です。")
    return "jsut"


def jvs(corpus):
    for speaker in ("jvs001", "jvs002"):
        append("jvs/gender_f0range.txt", f"{speaker} F 70 250")
        for style in ("parallel100", "whisper10"):
            text, extra = f"{speaker[-1]}{style[0]}です。", {"style": style, "gender": "F"}
            corpus.add(
                f"jvs/{speaker}/{style}/wav24kHz16bit/VOICE_001.wav", text, speaker, extra=extra
            )
            append(f"jvs/{speaker}/{style}/transcripts_utf8.txt", f"VOICE_001:{text}")
            append(f"jvs/{speaker}/{style}/lab/mon/VOICE_001.lab", "0.0 0.2 sil", "0.2 0.3 m")
    return "jvs"


def emilia(corpus):
    for index, speaker in enumerate(["EN_B00000_S00000", "EN_B00000_S00001"]):
        name = f"EN_B00000/{speaker}/mp3/{speaker}_W000000.mp3"
        row = {
            "wav": name,
            "text": " We go.",
            "duration": 0.5,
            "speaker": speaker,
            "language": "en",
            "dnsmos": 3.25,
        }
        path = f"Emilia/EN/{name}" if index else f"Emilia/unpacked/{Path(name).name}"
        corpus.add(path, "We go.", speaker, extra={"dnsmos": 3.25})
        append(
            "Emilia/EN/EN_B00000.jsonl" if index else Path(path).with_suffix(".json"),
            json.dumps(row),
        )
    return "Emilia"


def esc50(corpus):
    append("ESC-50/meta/esc50.csv", "filename,fold,target,category,esc10,src_file,take")
    for number in range(12):
        name = f"1-{number // 2}-{'AB'[number % 2]}-0.wav"
        corpus.add(f"ESC-50/audio/{name}", None, extra={"category": "dog", "fold": "1"})
        append("ESC-50/meta/esc50.csv", f"{name},1,0,dog,True,{number // 2},{'AB'[number % 2]}")
    return "ESC-50"


def fsd50k(corpus):
    truth, labels = "FSD50K/FSD50K.ground_truth", "Bark,Dog,Domestic animals and pets"
    append(f"{truth}/dev.csv", "fname,labels,mids,split")
    append(f"{truth}/eval.csv", "fname,labels,mids", f'3,"{labels}","/m/1,/m/2"')
    append(f"{truth}/vocabulary.csv", "1,Bark,/m/1", "2,Dog,/m/2")
    for number, split in enumerate(["train", "val"], 1):
        append(f"{truth}/dev.csv", f'{number},"{labels}","/m/1,/m/2",{split}')
        corpus.add(
            f"FSD50K/FSD50K.dev_audio/{number}.wav",
            None,
            None,
            split,
            {"labels": labels, "license": "CC0"},
        )
    corpus.add("FSD50K/FSD50K.eval_audio/3.wav", None, None, "test", {"labels": labels})
    info = {
        number: {"title": "A dog.", "description": "It barks at me.", "license": "CC0"}
        for number in "12"
    }
    append("FSD50K/FSD50K.metadata/dev_clips_info_FSD50K.json", json.dumps(info))
    return "FSD50K"


BUILDERS = {
    build.__name__: build
    for build in (
        librispeech, libritts, vctk, common_voice, mls, aishell1, aishell3, tedlium, gigaspeech, fleurs,
        timit, jsut, jvs, emilia, esc50, fsd50k,
    )
}  # fmt: skip


def build(name):
    """The folder of an imitation in the working directory, and its utterances."""
    corpus = Imitation()
    return Path(BUILDERS[name](corpus)).absolute(), corpus.utterances
