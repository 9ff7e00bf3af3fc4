"""What the name of a file adds to its content.

Content cannot tell a class from a spoken word, nor a list of credits from one of transcripts. There,
and only there, a word in the name decides.
"""

import os
import re
from collections.abc import Iterable

from audionorm.core.config.conditions import EXTRA
from audionorm.core.ids import split_extension

_MEANINGS = {
    f"{EXTRA}translation": r"transla\w*",
    f"{EXTRA}phonemes": r"phon\w*|phn|ipa|pinyin",
    f"{EXTRA}notes": r"notes?|comments?|remarks?|titles?|info",
    f"{EXTRA}score": r"scores?|ratings?|mos",
    "speaker": r"(utt)?spk\w*|speakers?",
    "language": r"lang|languages?",
    "split": r"splits?|partitions?",
    "caption": r"captions?|caps?|descriptions?",
    "text": (
        r"transcri\w*|trans|wrd|texts?|sentences?|"
        r"phrases|utterances|script|lyrics|normali[sz]ed|original"
    ),
    "labels": (
        r"labels?|annotations?|class(es)?|cls|tags?|categor\w+|genres?|emotions?|keys?|moods?|events?|scenes?"
    ),
}
"""The meaning of a column with no header, by a word in the name. The first that fits counts."""

_METADATA = r"meta(data|\b)|manifest|prompts|annot|label|transcri|caption|truth"
_METADATA_FOLDER = rf"{_METADATA}|meta|te?xt|list|split|etc|csv|json|excel|xls|sheet|sub|^data$"
_REFERENCE = r"(?<![a-z])(ref|references?|gt|(ground)?truth|gold|expected)(?![a-z])"
_KINDS = (
    r"(?<![a-z])(audio|wav|recording|speech|clip|te?xt|transcript(ion)?|labels?)(?![a-z])|"
    r"(?<=[_-])(8|16|22|24|32|44|48)k(hz)?$"
)
"""Words that only say what kind of file one is."""

_PACKED_TABLES = (".xls", ".numbers", ".mat", ".rds", ".rdata")
"""Their bytes do not show what they hold."""

WORKBOOKS = (".xlsx", ".ods")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt")
_TABLES = (".pkl", ".pickle", ".db", ".sqlite", ".mid", ".midi")
ARRAYS = (".npy", ".npz", ".h5", ".hdf5")
"""One that is named after a recording holds its features, unless its name says more."""

UNREAD = (*_PACKED_TABLES, *_DOCUMENTS, *_TABLES, *ARRAYS)
"""The formats that are not text, and in which people keep labels."""

_AUDIO_FOLDER = (
    r"(.*[^a-z])?(wavs?|waves?|audios?|clips|flacs?|mp3s?|recordings|sounds)(files)?([^a-z].*)?"
)


def meaning_in(names: Iterable[str]) -> str | None:
    """What the first of some names to say so says that a column holds. Give no file's extension."""
    for name in names:
        words = re.findall(r"[a-z]+", name.lower().removeprefix("spk2"))  # As in spk2gender.
        for meaning, pattern in _MEANINGS.items():
            if any(re.fullmatch(pattern, word) for word in words):
                return meaning
        if name.lower() in ("txt", "lab") or name.lower().endswith(".trn"):
            return "text"
    return None


def without_plain_extension(name: str) -> str:
    """`.txt` is the extension of every kind of list. `.trn` says more, unless `.txt` follows it."""
    base, extension = split_extension(name.removesuffix(".gz"))
    return base.removesuffix(".trn") if extension.lower() == ".txt" else name


def is_in_a_hidden_folder(path: str) -> bool:
    """Such as `.ipynb_checkpoints`, which holds old copies of files."""
    return re.search(r"[/\\]\.[^./\\]+[/\\]", path) is not None


def is_in_a_folder_of_settings(path: str) -> bool:
    return re.fullmatch(r"conf(ig)?s?", os.path.basename(os.path.dirname(path)).lower()) is not None


def meaning_of_file(name: str) -> str | None:
    return meaning_in([without_plain_extension(name)])


def is_reference(name: str) -> bool:
    """Whether a name says that a file, a folder or a column holds the right answers of a test."""
    return re.search(_REFERENCE, name.lower()) is not None


def without_kinds(stem: str) -> str:
    """What `audio_7`, `7_16k` and `transcript-7` have in common."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(_KINDS, "_", stem.lower())))


def is_common_noun(name: str) -> bool:
    """Whether a name such as `text.txt` says what a file holds, and nothing else."""
    word = split_extension(name)[0].lower()
    if name.endswith(".json") and word in ("meta", "metadata", "info"):
        return True
    if name.endswith(".txt") and is_reference(word):
        return True
    return word.isalpha() and meaning_in([word]) in ("text", "caption", "labels")


def promises_labels(name: str) -> bool:
    """Whether a file's name, or a folder's, says that it holds texts or labels."""
    return re.search(_METADATA, name.lower()) is not None


def may_hide_labels(path: str) -> bool:
    """Whether a file in an `UNREAD` format is a packed table, or it or its folder is named for labels."""
    folder, name = os.path.split(path.lower())
    if name.endswith(_DOCUMENTS) and meaning_of_file(name) == "text":
        return True
    return name.endswith(_PACKED_TABLES) or promises_labels(f"{os.path.basename(folder)}/{name}")


def is_metadata_folder(name: str) -> bool:
    return re.search(_METADATA_FOLDER, name.lower()) is not None or is_reference(name)


def is_named_for_results(path: str) -> bool:
    """Whether a file or one of its folders is named as a model's output is."""
    return (
        re.search(r"result|output|pred|infer|decod|whisper|\b(logs?|runs?|exp)\b", path.lower())
        is not None
    )


def is_part_of_a_project(name: str) -> bool:
    """Whether a folder is named so that the lists of its audio may lie outside it."""
    parts = (
        "data",
        "dataset",
        "datasets",
        "raw",
        "assets",
        "public",
        "static",
        "resources",
        "media",
    )
    return name.lower() in parts or is_audio_folder(name)


def is_audio_folder(name: str) -> bool:
    """Whether a folder is named as the audio of a dataset is, whose lists lie beside it."""
    return re.fullmatch(_AUDIO_FOLDER, name.lower()) is not None
