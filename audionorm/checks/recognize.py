"""Tell from a set's lists and folders which trainer it is for."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from audionorm.core import files
from audionorm.core.input_paths import is_archive
from audionorm.core.records import AudioRef
from audionorm.inputs import InputFileSystem, is_audio
from audionorm.metadata import split_named, split_word
from audionorm.targets import Likeness, ListSample, Profile, all_profiles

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


def recognize(fs: InputFileSystem, paths: Sequence[str], named: str | None) -> Recognized:
    """`named` is the profile that the user has asked for."""
    profiles, given = all_profiles(), list(filter(is_list, paths))
    inside = {path: _lists_in(fs, path) for path in paths if os.path.isdir(path)}
    samples = {path: ListSample.of_file(path) for own in (given, *inside.values()) for path in own}

    def likeness(kind: type[Profile]) -> Likeness:
        found = [kind.likeness(sample) for sample in samples.values()]
        with suppress(OSError):
            found += map(kind.folder_likeness, inside)
        return max(found, default=Likeness.NONE)

    # A profile that is listed later is the more particular, as XTTS is among Coqui's models.
    name = named or max(reversed(profiles), key=lambda name: likeness(profiles[name]))
    least = Likeness.POSSIBLE if named else likeness(profiles[name])
    if not named and least < Likeness.LIKELY:
        readers = (name for name, kind in profiles.items() if any(map(kind.reads_list, given)))
        name = next((name for name in readers if profiles[name].takes_unknown_lists), "")
        if not name:
            return Recognized()
        inside, least = {}, Likeness.SURE
    kind, is_guess = profiles[name], least == Likeness.LIKELY
    lists, settings = {}, {"profile": name}
    for folder, own in inside.items():
        # If none is in the named trainer's format, those that are there have faults.
        faulty = [] if kind.takes_unknown_lists or not kind.needs_text else own
        lists[folder] = _without_wholes([at for at in own if kind.likeness(samples[at])] or faulty)
    if kind.reads_val and len(paths) == len(given) == 1:
        lists[given[0]] = [given[0], *_held_out_beside(given[0])]
        samples |= {path: ListSample.of_file(path) for path in lists[given[0]][1:]}
    for path in chain(given, *lists.values()):
        settings |= kind.settings_of(samples[path])
    sentence = (
        f"The layout looks like a set for {kind.title}. For another trainer's rules, give --profile"
    )
    return Recognized(
        lists=lists, is_guess=is_guess, sentence=None if named else sentence, settings=settings
    )


def _held_out_beside(path: str) -> list[str]:
    """The lists that are named as a training list is, but for the word of their split."""
    folder, name = os.path.split(path)

    def shape(name: str) -> str:
        return name.lower().replace(split_word(name) or "", "|")

    others = (at for at in files.names_in(folder) if split_named(at) in ("val", "test"))
    beside = (os.path.join(folder, at) for at in others if shape(at) == shape(name))
    return sorted(filter(os.path.isfile, beside)) if split_named(name) == "train" else []


def _lists_in(fs: InputFileSystem, folder: str) -> list[str]:
    tops = {below.partition(os.sep)[0] for below in _FOLDERS_OF_LISTS}.intersection(
        fs.listdir(folder)
    )
    present = (below for below in _FOLDERS_OF_LISTS if below.partition(os.sep)[0] in tops)
    homes = [folder, *(os.path.join(folder, below) for below in present)]
    paths = (
        os.path.join(at, name)
        for at in homes
        for name in fs.listdir(at)
        if _is_named_as_a_list(name)
    )
    return sorted(filter(os.path.isfile, paths))


def _is_named_as_a_list(path: str) -> bool:
    name = os.path.basename(path).lower()
    if not name.endswith((".csv", ".txt", ".list")) or _COPIES.search(name):
        return False
    return name.endswith(".list") or name.startswith("metadata") or bool(split_named(name))


def _without_wholes(lists: list[str]) -> list[str]:
    """A list of all rows often lies beside those of its splits."""
    splits = {path: split_named(os.path.basename(path)) for path in lists}
    return [path for path in lists if splits[path] or "train" not in splits.values()]
