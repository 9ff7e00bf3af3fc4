"""The classes that the paths of the sources show."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Self

from audionorm.core.config.schema import DEFAULT_PROFILE, Labels
from audionorm.core.formatting import some
from audionorm.core.ids import as_text, stem
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH
from audionorm.core.records import Source
from audionorm.core.split_names import split_named
from audionorm.dataset.plan import Plan
from audionorm.inputs import folder_prefix
from audionorm.metadata import AUDIO_FOLDERS, NamedSplits
from audionorm.targets import DatasetStats, Target, profile_for_labels

_PART_OF_A_SET = re.compile(r"(fold|part|batch|shard|split)[-_ ]?\d+")
_STARTS_OF_NAMES = (r"([^/_. -]+)[^/]*$", r"([A-Za-z]+)[^/]*$")
_SEVERAL = 3
_MAX_NAMES = 100
_NESTED = (
    "The folders nest, so it is not clear which are the classes. For the nearest, add --set "
    "labels.by=folder. For the outermost, add --set 'labels.pattern=^([^/]+)/'."
)
_HELD_OUT = (
    "A folder is named for testing, and none beside it for training, so it may be no class. Put the "
    "classes' folders under train/ and test/. If it is a class, add --set labels.by=folder."
)
_SAME_NAMES = (
    "All folders hold files of the same names, so it is not clear which are the classes. For the "
    "folders, add --set labels.by=folder."
)


class PathLabels:
    """Takes a source's label from its folder, or from a pattern on its path.

    `prefixes` go before the names of each input's sources.
    """

    def __init__(self, sources: Table[Source], prefixes: Sequence[str]) -> None:
        self._sources = sources
        self._prefixes = prefixes
        self._names_by_folder: dict[str, tuple[str, ...]] = {}

    @classmethod
    def for_plan(cls, plan: Plan) -> Self:
        """Of several inputs, the first keeps its bare names. Its folder may be a class all the same."""
        prefixes = [
            folder_prefix(plan.fs, root.path) if len(plan.roots) > 1 and not root.prefix else ""
            for root in plan.roots
        ]
        return cls(plan.sources, prefixes)

    def of(self, source: Source, target: Target) -> tuple[str, ...] | None:
        """A source's labels, or None if the settings of its input leave them to the lists."""
        options = target.config.labels
        if options.by == "none":
            return ()
        if options.pattern:
            match = re.search(options.pattern, self._path(source))
            label = match[1 if match.groups() else 0] if match else None
        elif options.by == "folder" or (target.needs_labels and source.input not in self._listed):
            if options.by == "auto" and source.input in self.doubts:
                return ()
            label = self._folder_label(self._folder(source))
        else:
            return None
        return (unicodedata.normalize("NFC", as_text(label)),) if label else ()

    def folder_labels(self) -> list[str]:
        """The labels that `labels.by: folder` would give."""
        return sorted({as_text(label) for label in map(self._folder_label, self._folders) if label})

    def _path(self, source: Source) -> str:
        return self._prefixes[source.input] + source.name

    def _folder(self, source: Source) -> str:
        return self._path(source).rpartition("/")[0]

    @cached_property
    def _listed(self) -> set[int]:
        """The inputs that have labels in their lists."""
        return {source.input for source in self._sources if source.labels}

    @cached_property
    def doubts(self) -> dict[int, str]:
        """For each input whose nearest folders may not be its classes, why, and how to choose."""
        names = defaultdict[int, dict[tuple[str, ...], set[str]]](lambda: defaultdict(set))
        with_splits = set()
        for source in self._sources:
            if source.whole.split:
                with_splits.add(source.input)
            chain = self._named_folders(self._folder(source))
            if chain and source.input not in self._listed:
                in_folder = names[source.input][chain]
                if len(in_folder) < _MAX_NAMES:
                    in_folder.add(stem(source.name))
        return {
            position: doubt
            for position, by_chain in names.items()
            if (doubt := _doubt_about(by_chain, has_splits=position in with_splits))
        }

    @cached_property
    def _folders(self) -> set[str]:
        return set(map(self._folder, self._sources))

    @cached_property
    def _split_folders(self) -> set[tuple[int, str]]:
        """The depth and the name of each folder that is a split. A class may lack its test folder."""
        splits, folders = NamedSplits(self._folders), set()
        for folder in self._folders:
            while folder:
                parent, _, name = folder.rpartition("/")
                if splits.of(folder) and not splits.of(parent):
                    folders.add((folder.count("/"), name))
                folder = parent
        return folders

    def _folder_label(self, folder: str) -> str | None:
        return next(reversed(self._named_folders(folder)), None)

    def _named_folders(self, folder: str) -> tuple[str, ...]:
        """The folders of a path, without splits and mere containers such as `wavs`."""
        if folder and folder not in self._names_by_folder:
            parent, _, name = folder.rpartition("/")
            is_split = (folder.count("/"), name) in self._split_folders
            name = ARCHIVE_IN_PATH.sub("", name)
            is_container = name.lower() in AUDIO_FOLDERS or _PART_OF_A_SET.fullmatch(name.lower())
            above = self._named_folders(parent)
            self._names_by_folder[folder] = above if is_split or is_container else (*above, name)
        return self._names_by_folder.get(folder, ())


def _doubt_about(
    names_by_chain: Mapping[tuple[str, ...], set[str]], *, has_splits: bool
) -> str | None:
    """Numbered folders are often people or sessions. Each chain has the names of its files."""
    outer = {chain[:-1] for chain in names_by_chain}
    numbered = sum(1 for chain in names_by_chain if re.search(r"\d", chain[-1]))
    are_numbered = 2 * numbered > len(names_by_chain)
    have_one_name = len({chain[-1] for chain in names_by_chain}) == 1
    if len(outer) > 1 and (are_numbered or have_one_name or len(set(map(len, outer))) > 1):
        return _NESTED
    if not has_splits and any(split_named(chain[-1]) == "test" for chain in names_by_chain):
        return _HELD_OUT
    shared = set.intersection(*names_by_chain.values())
    words = [name for name in shared if not re.search(r"\d", name)]
    if are_numbered and len(names_by_chain) >= _SEVERAL and len(words) >= _SEVERAL:
        return _SAME_NAMES
    return None


def _notes_on_names(sources: Table[Source]) -> Iterator[str]:
    """The patterns that would take a few classes from the starts of all files' names."""
    for pattern in _STARTS_OF_NAMES:
        matches = (re.search(pattern, source.name) for source in sources)
        starts = {as_text(match[1]) if match else "" for match in matches}
        if "" not in starts and 1 < len(starts) <= len(sources) / 2:
            yield (
                f"The files' names start with {some(sorted(starts), 3)}. If those are the classes, "
                f"add --set 'labels.pattern={pattern}'."
            )


def folder_notes(plan: Plan, target: Target, stats: DatasetStats) -> Iterator[str]:
    """How to take speakers or classes from the folders, if a run took nothing from their names."""
    config = target.config
    is_unlabelled = target.needs_labels and config.labels == Labels() and len(stats.classes) < 2
    if is_unlabelled:
        yield from islice(PathLabels.for_plan(plan).doubts.values(), 1)
        yield from islice(_notes_on_names(plan.sources), 1)
    if config.speaker.by != "auto" or any(stats.clips_by_speaker):
        return
    if target.numbers_speakers or target.needs_text:
        names = (source.name for source in plan.sources)
        folders = sorted({as_text(name.partition("/")[0]) for name in names if "/" in name})
        if len(folders) > 1:
            yield (
                f"All clips count as one speaker. If the folders {some(folders, 3)} are speakers, "
                "add --set speaker.by=folder."
            )
    elif config.profile == DEFAULT_PROFILE and config.labels == Labels() and not stats.classes:
        folders = PathLabels.for_plan(plan).folder_labels()
        if len(folders) > 1:
            yield (
                f"Nothing was taken from the names of the folders {some(folders, 3)}. If they are "
                f"classes, add --profile {profile_for_labels()}. If they are speakers, add "
                "--set speaker.by=folder."
            )
