"""The layouts of public corpora. `layouts.py` recognizes them, and general readers do the rest."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.core.records import Segment
from audionorm.metadata.lists.noise_words import with_text

SPLIT_TABLES = {"train.tsv": "train", "dev.tsv": "val", "test.tsv": "test"}
VALIDATED_TABLE = "validated.tsv"
"""Common Voice's lists."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a corpus keeps what. Paths start at an audio file's folder, and `{name}` is a group."""

    name: str
    """Its value of the setting `corpus`."""

    title: str
    folder: str
    stem: str = ".*"
    """Patterns for the end of an audio file's folder, and for its stem, in any letter case. The
    groups `speaker` and `language` are those labels, `subset` may name a split, and all but the
    first two go to `extra`."""

    needs: str | None = None
    """What has to exist for the corpus to be recognized. By default, one of its lists."""

    lists: Mapping[str, str | None] = field(default_factory=dict)
    """Each list, and the split of its rows."""

    format: str = "auto"
    columns: tuple[str, ...] | Mapping[str, str] = ()
    tidy: Callable[[Segment], Segment | None] = lambda row: row
    """Takes the corpus's own conventions out of a row. None leaves the row out."""

    transcript: str | None = None
    """The text file of one recording."""

    speakers: tuple[str, str] | None = None
    """A table of speakers, and a pattern for its rows, whose groups go to `extra`."""

    language: str | None = None
    group: str | None = None
    """The column under `extra` whose clips stay on one side of a split."""

    only_listed: bool = False
    """Whether audio that none of its lists names is left out."""

    others: str = "(?!)"
    """A pattern for the names of its files that name audio, and that are not to be read."""

    note: str = ""


def _separate_pinyin(row: Segment) -> Segment:
    """AISHELL-3 gives each character and its pinyin in turn."""
    words = (row.text or "").split()
    return replace(row, text="".join(words[::2]) or None, extra={"pinyin": " ".join(words[1::2])})


def _tidy_tedlium(row: Segment) -> Segment | None:
    """TED-LIUM writes `it 's`, and its first releases end a row with its id.

    Its words are the talk's captions. `<unk>` is a noise between them, or a few frames of padding
    (kaldi-asr/kaldi#2442). Lhotse removes it too.
    """
    text = re.sub(r"<unk>|\(\S+-\S+\)$", "", row.text or "")
    text = re.sub(r"(?<=\w) (?='(?:s|t|d|m|re|ve|ll|clock|am)\b)", "", " ".join(text.split()))
    return with_text(row, text)


_SPLIT = "(?P<subset>train|dev|test)"
_CHAPTER = r"(?:(?P<subset>(?:train|dev|test)-[^/]+)/)?(?P<speaker>\d+)/(?P<chapter>\d+)"
_READERS = "../../../SPEAKERS.TXT", r"(?P<speaker>\d+) *\| *(?P<gender>[MF])"
_FSD50K_FILES = r"(collection_|vocabulary|pp_pnp|class_info).*"

LAYOUTS = (
    Layout(
        name="librispeech",
        title="LibriSpeech",
        folder=_CHAPTER,
        language="en",
        lists={"{speaker}-{chapter}.trans.txt": None},
        format="spaces",
        speakers=_READERS,
    ),
    Layout(
        name="libritts",
        title="LibriTTS",
        folder=_CHAPTER,
        stem=r"\d+_\d+_\d+_\d+",
        needs=".",
        lists={"{speaker}_{chapter}.trans.tsv": None},
        format="tsv",
        columns=("path", "extra.original", "text"),
        transcript="{stem}.normalized.txt",
        speakers=_READERS,
        language="en",
        others=r"eval_sentences.*|.*\.(book\.tsv|(original|normalized)\.txt)",
    ),
    Layout(
        name="vctk",
        title="VCTK",
        folder=r"wav\d\d\w*/(?P<speaker>[ps]\d+)",
        stem=r"(?P<take>[ps]\d+_\d+)(?:_(?P<mic>mic\d))?",
        needs="../../txt",
        transcript="../../txt/{speaker}/{take}.txt",
        language="en",
        group="take",
        speakers=(
            "../../speaker-info.txt",
            r"(?P<speaker>[ps]?\d+)\s+(?P<age>\d+)\s+(?P<gender>[MF])\s+(?P<accent>\S+)(?P<region>[^(]*)",
        ),
        others=r"[ps]\d+_\d+\.txt",
        note="If each take has two microphones, keep one with include: ['*_mic1.flac']",
    ),
    Layout(
        name="common_voice",
        title="Common Voice",
        folder="clips",
        stem=r"common_voice_.*|[0-9a-f]{128}",
        lists={f"../{name}": SPLIT_TABLES.get(name) for name in (*SPLIT_TABLES, VALIDATED_TABLE)},
        format="common_voice",
        others=r"(\w*validated\w*|other|reported|clip_durations|times)\.t(sv|xt)",
        only_listed=True,
    ),
    Layout(
        name="common_voice",
        title="Common Voice Spontaneous Speech",
        folder="audios",
        stem=r"spontaneous-speech-(?P<language>.+)-\d+",
        lists={"../ss-corpus-{language}.tsv": None},
        format="common_voice",
        others=r"ss-reported-audios-.*\.tsv|ss-corpus-.*\.qa-summary\.json",
        only_listed=True,
    ),
    Layout(
        name="mls",
        title="Multilingual LibriSpeech",
        folder=rf"(?:mls_(?P<language>[a-z]+)\w*/)?{_SPLIT}/audio/(?P<speaker>\d+)/(?P<book>\d+)",
        lists={"../../../transcripts.txt": None},
        format="tsv",
        columns=("path", "text"),
        speakers=("../../../../metainfo.txt", r" *(?P<speaker>\d+) *\| *(?P<gender>[MF])"),
        others=r"(segments|handles)\.txt",
    ),
    Layout(
        name="aishell1",
        title="AISHELL-1",
        folder=rf"wav/{_SPLIT}/(?P<speaker>S\d+)",
        language="zh",
        lists={"../../../transcript/aishell_transcript_v0.8.txt": None},
        format="spaces",
    ),
    Layout(
        name="aishell3",
        title="AISHELL-3",
        folder=rf"{_SPLIT}/wav/(?P<speaker>SSB\d+)",
        language="zh",
        lists={"../../content.txt": None},
        format="tsv",
        columns=("path", "text"),
        tidy=_separate_pinyin,
        speakers=(
            "../../../spk-info.txt",
            r"(?P<speaker>\w+)\t(?P<age>\w+)\t(?P<gender>\w+)\t(?P<accent>\w+)",
        ),
        others=r"\w*label_train-set\.txt",
    ),
    Layout(
        name="tedlium",
        title="TED-LIUM",
        folder=rf"(?:{_SPLIT}/)?sph",
        language="en",
        lists={"../stm/{stem}.stm": None},
        format="stm",
        tidy=_tidy_tedlium,
        only_listed=True,
    ),
    Layout(
        name="gigaspeech",
        title="GigaSpeech",
        folder=r"audio/(?P<kind>\w+)/P\d+",
        language="en",
        lists={"../../../GigaSpeech.json": None},
        format="gigaspeech",
        only_listed=True,
    ),
    Layout(
        name="fleurs",
        title="FLEURS",
        stem=r"\d+",
        folder=rf"(?:(?P<language>[a-z]{{2,3}}_\w+)/)?audio/{_SPLIT}",
        lists={"../../{subset}.tsv": None},
        format="tsv",
        columns=(
            "extra.sentence_id",
            "path",
            "extra.raw_text",
            "text",
            "skip",
            "skip",
            "extra.gender",
        ),
    ),
    Layout(
        name="timit",
        title="TIMIT",
        language="en",
        needs=".",
        transcript="{name}.txt",
        folder=rf"{_SPLIT}/(?P<dialect>DR\d)/(?P<speaker>(?P<gender>[FM])[A-Z]{{3}}\d)",
        stem=r"(?P<name>S[AIX]\d+)(?:\.wav)?",
        others=r".*\.(phn|wrd)|(prompts|spkrinfo|spkrsent|timitdic)\.txt|(train|test)_data\.csv",
    ),
    Layout(
        name="jsut",
        title="JSUT",
        folder=r"(?P<subset>[^/]+)/wav",
        language="ja",
        lists={"../transcript_utf8.txt": None},
        format="colons",
        others=r"recording_info\.txt",
    ),
    Layout(
        name="jvs",
        title="JVS",
        folder=r"(?P<speaker>jvs\d+)/(?P<style>[^/]+)/wav24kHz16bit",
        lists={"../transcripts_utf8.txt": None},
        format="colons",
        language="ja",
        speakers=("../../../gender_f0range.txt", r"(?P<speaker>jvs\d+)\s+(?P<gender>[MF])"),
        others=r".*\.lab",
    ),
    Layout(
        name="emilia",
        title="Emilia",
        folder=r"(?P<batch>[A-Z]{2}_B\d+)/[^/]+/mp3",
        lists={"../../../{batch}.jsonl": None},
        format="jsonl",
    ),
    Layout(
        name="emilia", title="Emilia", folder="[^/]*", stem=r"[A-Z]{2}_B\d+_S\d+_W\d+", needs="."
    ),
    Layout(
        name="esc50",
        title="ESC-50",
        folder="audio",
        lists={"../meta/esc50.csv": None},
        group="src_file",
        others=r"esc50-human\.xlsx",
    ),
    Layout(
        name="fsd50k",
        title="FSD50K",
        folder=r"FSD50K\.dev_audio",
        columns={"labels": "labels"},
        others=_FSD50K_FILES,
        only_listed=True,
        lists={
            "../FSD50K.ground_truth/dev.csv": None,
            "../FSD50K.metadata/dev_clips_info_FSD50K.json": None,
        },
    ),
    Layout(
        name="fsd50k",
        title="FSD50K",
        folder=r"FSD50K\.eval_audio",
        columns={"labels": "labels"},
        others=_FSD50K_FILES,
        only_listed=True,
        lists={
            "../FSD50K.ground_truth/eval.csv": "test",
            "../FSD50K.metadata/eval_clips_info_FSD50K.json": None,
        },
    ),
    Layout(
        name="audionorm",
        title="An output of audionorm",
        folder="clips",
        needs="../sources.jsonl",
        lists={"../manifest.jsonl": None},
        format="jsonl",
        only_listed=True,
        others=r"dataset\.json|(sources|findings|corrections)\.jsonl|speakers\.json|(train|val|test)\.txt",
    ),
)
"""The first that fits a file counts."""
