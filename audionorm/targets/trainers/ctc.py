"""wav2vec2, MMS and other CTC models, as run_speech_recognition_ctc.py of transformers tunes them.

Each character is a label. The lists hold one case and no punctuation, and the manifest keeps both.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import some
from audionorm.core.texts import HAN, HANGUL, KANA, in_case
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import lists_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Files, Lists
from audionorm.targets.rules import SetRule, TextRule
from audionorm.targets.shared_rules import CHECK_THE_PAIR
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.hugging_face import (
    DEFAULTS,
    FORMATS,
    RECOGNIZER,
    CheckpointOptions,
    dataset_card,
    script_command,
)
from audionorm.targets.traits import Transcripts

_RATE = 16000
_SPOKEN_MARKS = "%‰&@#§"
_SILENT_SYMBOLS = "|~^`\u00b4♪♫"
_JOINERS = "\u200c\u200d"
_APOSTROPHE = r"(?<=\w)['\u2019\u02bc`\u00b4](?=\w)"
_NEVER_RARE = f"[a-zA-Z' ]|{HAN}|{KANA}|{HANGUL}"
"""Any small set has few of some of these."""

_TOKENIZER = {
    "tokenizer_class": "Wav2Vec2CTCTokenizer",
    "unk_token": "[UNK]",
    "pad_token": "[PAD]",
    "word_delimiter_token": "|",
    "bos_token": None,
    "eos_token": None,
}


def _is_punctuation(character: str) -> bool:
    if character in _SPOKEN_MARKS or character in _JOINERS:
        return False
    return unicodedata.category(character)[0] in "PZC" or character in _SILENT_SYMBOLS


def _to_list(target: Target, text: str, language: str | None) -> str:
    """The words in one case. An apostrophe inside a word stays."""
    text = re.sub(
        "[\ufb00-\ufb06\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text
    )
    case = "upper" if target.config.text.case == "upper" else "lower"
    text = unicodedata.normalize("NFC", in_case(text.replace("\u00ad", ""), case, language))
    pieces = (
        "".join(" " if _is_punctuation(character) else character for character in piece)
        for piece in re.split(_APOSTROPHE, text)
    )
    return " ".join("'".join(pieces).split())


def _characters(target: Target, clip: TrainerClip) -> Counter[str]:
    """A held-out character is in the vocabulary, and counts for nothing."""
    text = clip.text or ""
    text = text.lower() if clip.info else target.list_text(text, clip.language)
    return Counter(text if clip.split == "train" else dict.fromkeys(text, 0))


def _only_letters(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    unspelled = {
        character
        for character in text
        if unicodedata.category(character)[0] not in "LM"
        and character not in _JOINERS
        and not _is_punctuation(character)
    }
    if unspelled:
        shown = some([repr(character) for character in sorted(unspelled)])
        message = f"Its text holds {shown}, and a CTC model learns only the letters that it hears."
        fix = "Write that in words. To keep such labels, set ignore: [symbols]."
        yield clip.text_error("symbols", message, fix)


def _frames_cover_labels(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    """A blank must part equal labels, and the script adds a space to each text."""
    if clip.seconds is None:
        return
    frames = (round(clip.seconds * _RATE) - 400) // 320 + 1
    needed = len(text) + 1 + sum(one == other for one, other in pairwise(text.lower()))
    if needed > frames:
        message = (
            f"Its text needs {needed} frames, of {max(0, frames)}. The loss would be infinite."
        )
        yield clip.text_error("text_length", message, CHECK_THE_PAIR)


def _clean_alphabet(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    marks = sorted(mark for mark in stats.tally if _is_punctuation(mark) and mark not in "' ")
    if marks:
        message = (
            f"The texts hold {some(list(map(repr, marks)), 10)}, which would be learned as sounds."
        )
        yield warning(
            "symbols", stats.path, message, "Take them out, as `audionorm normalize` does."
        )
    least = min(50, max(3, stats.tally.total() // 10_000))
    rare = [
        f"{character!r} ({times})"
        for character, times in sorted(stats.tally.items(), key=lambda item: item[::-1])
        if times < least and character.isalpha() and not re.fullmatch(_NEVER_RARE, character)
    ]
    if rare and stats.splits["train"]:
        message = f"Training has too few of these characters to learn them: {some(rare, 20)}."
        fix = "Add clips that have them, or change them with text.replace."
        yield warning("symbols", stats.path, message, fix)


def _files(target: Target, stats: DatasetStats) -> Files:
    tokens = ["|", *sorted(stats.tally.keys() - {" "}), "[UNK]", "[PAD]"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    # The script makes texts lower case, and this setting makes them upper case again.
    tokenizer = _TOKENIZER | {"do_lower_case": target.config.text.case == "upper"}
    return dataset_card(target, stats) | {
        "vocab.json": [json.dumps(vocabulary, ensure_ascii=False, indent=2)],
        "tokenizer_config.json": [json.dumps(tokenizer, indent=2)],
    }


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    values = {
        "model_name_or_path": target.trainer.checkpoint or "facebook/wav2vec2-xls-r-300m",
        "tokenizer_name_or_path": lists_folder(target, stats),
    }
    return [
        "In examples/pytorch/speech-recognition, run:",
        script_command("run_speech_recognition_ctc.py", target, stats, values),
    ]


TARGET = replace(
    RECOGNIZER,
    title="A CTC model",
    other_names=("wav2vec2", "wav2vec", "w2v2", "mms", "xls-r", "hubert", "wavlm"),
    options=CheckpointOptions,
    defaults=DEFAULTS | {"chunk.max_seconds": 30.0},
    limits=Limits(rate=_RATE, min_samples=3280, fate="cannot mask"),
    transcripts=Transcripts(to_list=_to_list, left_out=lambda target, text, language: set()),
    lists=Lists(name="{split}.jsonl", formats=FORMATS, reads_val=True, other_files=_files),
    tally=_characters,
    rules=(
        *RECOGNIZER.rules,
        TextRule(_only_letters),
        TextRule(_frames_cover_labels),
        SetRule(_clean_alphabet),
    ),
    commands=_commands,
)
