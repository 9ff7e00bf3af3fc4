"""Find the folders and lists that are the splits of a corpus."""

import os
from collections import defaultdict
from collections.abc import Iterable

from audionorm.core.split_names import SPLIT_WORDS, held_out_first, split_named, split_word

__all__ = ["SPLIT_WORDS", "NamedSplits", "held_out_first", "split_named", "split_word"]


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
