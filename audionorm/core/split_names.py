"""The splits that the names of folders and lists stand for."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "development"], "val"),
    **dict.fromkeys(["eval", "evaluation"], "val"),
    **dict.fromkeys(["test", "testing", "holdout", "heldout"], "test"),
}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_WORDS)})(?:set|data|list)?(?![a-z])")

_KALDI_NAMES = {
    re.compile(r"train_dev|^dt\d\d"): "dev",
    re.compile(r"^tr(ain)?_no_?dev|^tr\d\d"): "train",
    re.compile(r"^et\d\d"): "test",
}
"""What Kaldi's and ESPnet's recipes call their splits."""


@lru_cache(maxsize=256)  # Every row of a list may ask for the same name.
def split_word(name: str) -> str | None:
    """The word for a split in a name such as `train-clean-100` or `cuts_dev.jsonl`."""
    name = re.sub(r" (set|data|split|list)\b", r"_\1", name.lower())
    if " " in name:  # Such as "Blood test results".
        return None
    for pattern, word in _KALDI_NAMES.items():
        name = pattern.sub(word, name)
    words = _WORD.findall(name)
    splits = {SPLIT_WORDS[word] for word in words}
    return words[0] if len(splits) == 1 or (splits and "train" not in splits) else None


def split_named(name: str) -> str | None:
    return SPLIT_WORDS.get(split_word(name) or "")


def has_word_for_test(name: str) -> bool:
    """Whether a name says `test`, as `development_set_test` does beside its first word."""
    return any(SPLIT_WORDS[word] == "test" for word in _WORD.findall(name.lower()))


def lies_in_split(split: str, folder: str) -> bool:
    """Whether some part of a folder's path is named for a split."""
    return split in map(split_named, folder.split(os.sep))


def split_of_list(path: str) -> str:
    """The split that a list's name suggests."""
    return split_named(os.path.basename(path)) or "train"


def held_out_first(splits: Iterable[str | None]) -> str | None:
    """Of the splits that several lists give a clip, the one that keeps it furthest from training."""
    return max(splits, key=[None, "train", "val", "test"].index, default=None)
