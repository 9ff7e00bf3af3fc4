"""Tell from a set's lists and folders which trainer it is for."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any

from audionorm.core import files
from audionorm.core.input_paths import is_archive
from audionorm.core.records import AudioRef
from audionorm.core.split_names import split_named, split_word
from audionorm.inputs import InputFileSystem, is_audio
from audionorm.targets import TARGETS, ListSample, Match, Target, reads_list

_FOLDERS_OF_LISTS = ("filelists", "Data", "data", "asr_opt", os.path.join("output", "asr_opt"))
_COPIES = re.compile(r"^\.|(?<![a-z])(new|old|bak|backup|copy)(?![a-z])")


@dataclass(frozen=True, kw_only=True)
class Recognized:
    """The settings of an audit, such as its profile, and its trainer's lists for each given path."""

    lists: dict[str, list[str]] = field(default_factory=dict)
    is_guess: bool = False
    """Whether other trainers take the same layout."""

    sentence: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def is_list(path: str) -> bool:
    """Whether a path is a file, and neither audio nor an archive."""
    if is_archive(path):
        return False
    return os.path.isfile(path) and not is_audio(AudioRef(name=os.path.basename(path), path=path))


def recognize(fs: InputFileSystem, paths: Sequence[str], asked_profile: str | None) -> Recognized:
    """Choose the profile, unless the user has asked for one, and find its lists."""
    given_lists = list(filter(is_list, paths))
    lists_by_folder = {path: _lists_in(fs, path) for path in paths if os.path.isdir(path)}
    sample_of = cache(ListSample.of_file)

    profile, match = asked_profile, Match.SURE
    if profile is None:
        samples = [sample_of(path) for path in chain(given_lists, *lists_by_folder.values())]
        profile, match = _best_match(samples, list(lists_by_folder))
    if match < Match.LIKELY:
        profile, lists_by_folder = _profile_for_unknown_lists(given_lists), {}
    if profile is None:
        return Recognized()

    target = TARGETS[profile]
    lists = {
        folder: _lists_for(target, map(sample_of, candidates))
        for folder, candidates in lists_by_folder.items()
    }
    if target.lists and target.lists.has_split_folders and not target.takes_pairs:
        name = os.path.basename(target.lists.name)
        lists = {folder: _lists_named(folder, name) for folder in lists}
    elif target.lists and target.lists.reads_val and len(paths) == len(given_lists) == 1:
        lists[paths[0]] = [paths[0], *_held_out_beside(paths[0])]
    settings = {"profile": profile}
    if target.recognition.list_settings:
        for path in chain(given_lists, *lists.values()):
            settings |= target.recognition.list_settings(sample_of(path))
    advice = "For another trainer's rules, give --profile"
    sentence = f"The layout looks like a set for {target.title}. {advice}"
    return Recognized(
        lists=lists,
        is_guess=match == Match.LIKELY,
        sentence=None if asked_profile else sentence,
        settings=settings,
    )


def _match_list(target: Target, sample: ListSample) -> Match:
    if target.recognition.match_list:
        return target.recognition.match_list(sample)
    return sample.match_formats(target.lists.formats_for(target)) if target.lists else Match.NONE


def _best_match(samples: Sequence[ListSample], folders: Sequence[str]) -> tuple[str, Match]:
    """The profile that some lists and folders match best, and how well."""
    best = {}
    for name, target in TARGETS.items():
        matches = [_match_list(target, sample) for sample in samples]
        if target.recognition.match_folder:
            with suppress(OSError):
                matches += map(target.recognition.match_folder, folders)
        best[name] = max(matches, default=Match.NONE)
    # A profile that is listed later is the more particular, as XTTS is among Coqui's models.
    name = max(reversed(best), key=lambda name: best[name])
    return name, best[name]


def _profile_for_unknown_lists(paths: Sequence[str]) -> str | None:
    for name, target in TARGETS.items():
        if target.recognition.takes_unknown_lists and any(
            reads_list(target, path) for path in paths
        ):
            return name
    return None


def _lists_for(target: Target, candidates: Iterable[ListSample]) -> list[str]:
    """Those of a folder's lists that are meant for a trainer."""
    samples = [sample for sample in candidates if _may_be_its_own(target, sample)]
    paths = [sample.path for sample in samples if _match_list(target, sample)]
    if not paths and target.needs_text and not target.recognition.takes_unknown_lists:
        paths = [sample.path for sample in samples]  # They are the trainer's, but have faults.
    # A list of all rows often lies beside those of its splits.
    splits = {path: split_named(os.path.basename(path)) for path in paths}
    return [path for path in paths if splits[path] or "train" not in splits.values()]


def _may_be_its_own(target: Target, sample: ListSample) -> bool:
    if not target.lists:
        return True
    is_json = sample.name.endswith(".jsonl")
    return target.lists.can_be_read and is_json == target.lists.holds_json(target)


def _lists_named(folder: str, name: str) -> list[str]:
    """The files of one name in a folder, or else in its subfolders."""
    for pattern in (name, os.path.join("*", name)):
        if paths := glob.glob(os.path.join(glob.escape(folder), pattern)):
            return sorted(paths)
    return []


def _held_out_beside(path: str) -> list[str]:
    """The lists that are named as a training list is, but for the word of their split."""
    folder, train_name = os.path.split(path)
    if split_named(train_name) != "train":
        return []

    def without_split(name: str) -> str:
        return name.lower().replace(split_word(name) or "", "|")

    paths = [
        os.path.join(folder, name)
        for name in files.names_in(folder)
        if split_named(name) in ("val", "test") and without_split(name) == without_split(train_name)
    ]
    return sorted(filter(os.path.isfile, paths))


def _lists_in(fs: InputFileSystem, folder: str) -> list[str]:
    """The files that are named as lists are, in a folder or in one of its usual subfolders."""
    entries = set(fs.listdir(folder))
    folders = [folder] + [
        os.path.join(folder, subfolder)
        for subfolder in _FOLDERS_OF_LISTS
        if subfolder.partition(os.sep)[0] in entries
    ]
    paths = [
        os.path.join(parent, name)
        for parent in folders
        for name in fs.listdir(parent)
        if _is_named_as_a_list(name)
    ]
    return sorted(filter(os.path.isfile, paths))


def _is_named_as_a_list(path: str) -> bool:
    name = os.path.basename(path).lower()
    if not name.endswith((".csv", ".txt", ".list", ".jsonl")) or _COPIES.search(name):
        return False
    return (
        name.endswith(".list")
        or name.startswith(("metadata", "data.jsonl"))
        or bool(split_named(name))
    )
