"""Find the folders and lists that are the splits of a corpus."""

import os
from collections import defaultdict
from collections.abc import Iterable

from audionorm.core.split_names import SPLIT_WORDS, split_word


class NamedSplits:
    """Folders and lists are splits where a train and another split lie side by side."""

    def __init__(self, paths: Iterable[str]) -> None:
        words_by_parent = defaultdict[str, dict[str, str]](dict)
        seen = set()
        for path in map(_slashed, paths):
            while path and path not in seen:
                seen.add(path)
                parent, _, name = path.rpartition("/")
                if word := split_word(name):
                    words_by_parent[parent][path] = word
                path = parent
        self._splits: dict[str, str] = {}
        for words in words_by_parent.values():
            self._splits |= _splits_of_siblings(words)

    def of(self, path: str) -> str | None:
        """The split of a path. The outermost name counts: test/train/ may hold sounds of trains."""
        if not self._splits:
            return None
        split = None
        path = _slashed(path)
        while path:
            split = self._splits.get(path, split)
            path = path.rpartition("/")[0]
        return split


def _splits_of_siblings(words: dict[str, str]) -> dict[str, str]:
    """The splits of the paths in one folder, given the word for a split in each one's name."""
    splits = {path: SPLIT_WORDS[word] for path, word in words.items()}
    evals = [path for path, word in words.items() if word.startswith("eval")]
    has_dev = any(split == "val" and path not in evals for path, split in splits.items())
    if has_dev:  # Then `eval` is the test set.
        splits |= dict.fromkeys(evals, "test")
    names = set(splits.values())
    return splits if "train" in names and len(names) > 1 else {}


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
