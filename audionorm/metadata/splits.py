"""The splits that the names of folders and lists stand for, and those that `split.assign` gives.

The conditions in `split.assign` are about clips, so the dataset's steps apply them.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from audionorm.core.config.conditions import is_condition
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.index import Table
from audionorm.core.input_paths import glob_test
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.core.split_names import SPLIT_WORDS, split_word
from audionorm.inputs import InputFiles, InputFileSystem
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import AUDIO_FOLDERS, PathMatcher

_SAMPLE_LINES = 20


class NamedSplits:
    """Folders and lists are splits where a train and another split lie side by side.

    Beside a folder that is just called `test` or `dev`, one such as `wavs` stands for train.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        words_by_parent = defaultdict[str, dict[str, str]](dict)
        seen = set()
        audio_folders: dict[str, str] = {}
        for path in map(_slashed, paths):
            while path and path not in seen:
                seen.add(path)
                parent, _, name = path.rpartition("/")
                if word := split_word(name):
                    words_by_parent[parent][path] = word
                elif name.lower() in AUDIO_FOLDERS:
                    audio_folders[parent] = path
                path = parent
        self._splits: dict[str, str] = {}
        for parent, words in words_by_parent.items():
            splits = _splits_of_siblings(words)
            if not splits and (rest := audio_folders.get(parent)):
                bare = {path: word for path, word in words.items() if _is_called(path, word)}
                splits = _splits_of_siblings(bare | {rest: "train"})
                splits.pop(rest, None)  # It may have splits of its own.
            self._splits |= splits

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
    if "train" not in splits.values() and {"evaluation", "validation"} & set(words.values()):
        # As in Clotho and in DCASE's other sets.
        splits |= {path: "train" for path, word in words.items() if word == "development"}
    names = set(splits.values())
    return splits if "train" in names and len(names) > 1 else {}


def _is_called(path: str, word: str) -> bool:
    return path.rpartition("/")[2].lower() == word


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def assign_splits(
    files: InputFiles, config: Config, sources: Table[Source], inventory: Inventory
) -> Table[str]:
    """The splits of each source, by its path. An input's own entries come before the run's."""
    splits = Table(str)

    def assign(config: Config, audio: Sequence[AudioRef], prefix: str) -> None:
        for split, entries in config.split.assign.items():
            for entry in filterfalse(is_condition, entries):
                if os.path.isabs(entry) and os.path.isfile(entry):
                    paths = _paths_in_list(files.fs, entry, audio, config)
                else:
                    paths = _paths_matching(entry, audio, prefix, has_roles=bool(config.pairs))
                if audio and not paths:
                    raise ConfigError(
                        f"split.assign.{split} holds {entry!r}, which matches no source. Give a "
                        f"glob on names such as {audio[0].name!r}, or the path of a list."
                    )
                for path in paths:
                    splits.add(path, split)
                inventory.pass_over(entry)

    for group in files.groups:
        if group.config.split.assign != config.split.assign:
            ((position, root),) = group.roots.items()
            audio = [source.files[0] for source in sources if source.input == position]
            assign(group.config, audio, root.prefix)
    if any(config.split.assign.values()):
        assign(config, [source.files[0] for source in sources], "")
    return splits


def _paths_matching(
    glob: str, audio: Sequence[AudioRef], prefix: str, *, has_roles: bool
) -> list[str]:
    """A glob may leave out the prefix of an input, or the role of a pair."""
    matches = glob_test([glob])
    paths = []
    for file in audio:
        short_name = file.name.partition("/")[2] if has_roles else file.name.removeprefix(prefix)
        if matches(file.name) or matches(short_name):
            paths.append(file.path)
    return paths


def _paths_in_list(
    fs: InputFileSystem, list_path: str, audio: Sequence[AudioRef], config: Config
) -> list[str]:
    audio_paths = (file.path for file in audio)
    matcher = PathMatcher(audio_paths, config.text.key, [os.path.dirname(list_path)])
    file = ListFile(
        path=list_path, fs=fs, encoding=config.text.encoding, is_known_audio=matcher.knows
    )
    return [path for name in _audio_names(file) for path in matcher.find(name, list_path)[0]]


def _audio_names(file: ListFile) -> list[str]:
    """The audio of a list's rows. Its other columns do not matter, so they may be ambiguous."""
    lines = [line for _, line in file.fs.read_names(file.path, file.encoding)]
    if all(map(file.names_audio, lines[:_SAMPLE_LINES])):
        return lines
    try:
        return [row.audio for row in open_list(file).rows if isinstance(row, Segment)]
    except ConfigError:
        return [line.replace("\t", "|").partition("|")[0] for line in lines]
