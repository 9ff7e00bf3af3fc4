"""The splits that the names of folders and lists stand for."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable

SPLIT_WORDS = {
    "train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val",
    "dev": "val", "development": "val", "eval": "val", "evaluation": "val", "test": "test",
    "testing": "test", "holdout": "test", "heldout": "test",
}  # fmt: skip
_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_WORDS)})(?:set|data|list)?(?![a-z])")


_KALDI_NAMES = {
    re.compile(pattern): word
    for pattern, word in (
        (r"train_dev|^dt\d\d", "dev"), (r"^tr(ain)?_no_?dev|^tr\d\d", "train"), (r"^et\d\d", "test"),
    )
}  # fmt: skip
"""What Kaldi's and ESPnet's recipes call their splits."""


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


def split_of_list(path: str) -> str:
    """The split that a list's name suggests."""
    return split_named(os.path.basename(path)) or "train"


def held_out_first(splits: Iterable[str | None]) -> str | None:
    """Of the splits that several lists give a clip, the one that keeps it furthest from training."""
    return max(splits, key=[None, "train", "val", "test"].index, default=None)


class NamedSplits:
    """Folders and lists are splits where a train and another split lie side by side."""

    def __init__(self, paths: Iterable[str]) -> None:
        words = defaultdict[str, dict[str, str]](dict)
        seen = set()
        for path in map(_slashed, paths):
            while path and path not in seen:
                seen.add(path)
                parent, _, name = path.rpartition("/")
                if word := split_word(name):
                    words[parent][path] = word
                path = parent
        self._splits: dict[str, str] = {}
        for siblings in words.values():
            splits = {path: SPLIT_WORDS[word] for path, word in siblings.items()}
            evals = [path for path, word in siblings.items() if word.startswith("eval")]
            if sum(split == "val" for split in splits.values()) > len(evals):
                splits |= dict.fromkeys(evals, "test")  # Beside a dev set, eval is the test set.
            if {"train"} < set(splits.values()):
                self._splits |= splits

    def of(self, path: str) -> str | None:
        """The split of a path. The outermost name counts: test/train/ may hold sounds of trains."""
        split, path = None, _slashed(path) if self._splits else ""
        while path:
            split = self._splits.get(path, split)
            path = path.rpartition("/")[0]
        return split


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
