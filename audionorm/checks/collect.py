"""Turn the paths of an audit into items: audio files, each with what a list says about it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from audionorm.dataset.output_folder import check_output_folder
from audionorm.dataset.trainer_lists import check_place, locator
from audionorm.errors import ConfigError
from audionorm.findings import Finding, as_error, error
from audionorm.ids import safe_name
from audionorm.metadata.columns import folder_of, missing_rows
from audionorm.metadata.formats import read_list, split_of_list
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.metadata.transcripts import Transcripts
from audionorm.profiles.base import Profile
from audionorm.rows import SPLITS
from audionorm.settings import Settings
from audionorm.sources.discover import DiscoverOptions, list_files
from audionorm.sources.folder import is_audio, look_at
from audionorm.store.history import Root
from audionorm.store.manifest import ManifestRows, missing_clip
from audionorm.store.output import Output
from audionorm.types import AudioRef, Record, Segment


class Item(Record, frozen=True, kw_only=True):
    """A file of the audited set. Its name starts with its role, if it has one."""

    file: AudioRef
    row: Segment = Segment()
    split: str = "train"


@dataclass
class Collection:
    """The items that the given paths lead to, and what was wrong on the way."""

    items: list[Item] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_row(self, row: Segment) -> None:
        """Add a row of a list, whose `audio` is the path of a file."""
        file, _ = look_at(row.audio, row.audio)
        self.items.append(Item(file=file, row=row, split=split_of_list(row.file)))

    def add_list(self, path: str, profile: Profile, locate: Callable[[str], str] = str) -> None:
        """Add a list of the trainer's own kind."""
        contents = profile.read_list(path, locate)
        self.findings += contents.findings
        self.notes += contents.notes
        for row in contents.rows:
            self.add_row(row)


def is_list(path: str) -> bool:
    """Whether a path is a file, and no audio."""
    return os.path.isfile(path) and not is_audio(AudioRef(name=os.path.basename(path), path=path))


def collect(paths: Sequence[str], settings: Settings) -> Collection:
    """The items of folders, audio files and lists. With pairs, each path is a role's folder."""
    found, profile = Collection(), settings.profile
    if profile.takes_pairs:
        if len(paths) < 2 or not all(map(os.path.isdir, paths)):
            name = settings.config.profile
            raise ConfigError(
                f"With the {name} profile, give each role's folder, the mixture first."
            )
        found.roles = [safe_name(os.path.basename(path)) for path in paths]
        usable = {name for name in found.roles if name.isascii() and name[0].isalnum()}
        if len(usable) < len(paths):
            found.roles = [f"role{number}" for number in range(1, len(paths) + 1)]
    for at, path in enumerate(paths):
        if not is_list(path):
            found.folders.append(path)
            _collect_folder(path, f"{found.roles[at]}/" if found.roles else "", settings, found)
            continue
        found.lists.append(path)
        if profile.reads_list(path):
            found.add_list(path, profile)
            found.findings += profile.check_cache(path)
        else:
            _collect_table(path, settings, found)
    return found


def _collect_folder(root: str, role: str, settings: Settings, found: Collection) -> None:
    config = settings.config
    roots = (Root(path=root),)
    inputs = list_files(
        DiscoverOptions(roots=roots, include=config.include, exclude=config.exclude)
    )
    audio = list(inputs.audio)
    if settings.profile.loads_every_entry and os.path.isdir(root):
        audio = [file for file in audio if "/" not in file.name]
        message = (
            "It is not audio, and the trainer loads every entry of the folder, often crashing "
            "only after an epoch."
        )
        for name in sorted(os.listdir(root)):
            if name not in inputs.audio and name not in inputs.excluded:
                path = os.path.join(root, name)
                found.findings.append(
                    error("not_audio", path, message, "Move it out of the folder.")
                )
    transcripts = Transcripts(config.text, inputs, [root])
    for file in audio:
        row = replace(transcripts.row_of(file) or Segment(), file=file.path, line=None)
        found.items.append(Item(file=replace(file, name=role + file.name), row=row))
    if not role:
        found.findings += transcripts.findings


def _collect_table(path: str, settings: Settings, found: Collection) -> None:
    text, home = settings.config.text, os.path.dirname(path)
    folders = (home, *(os.path.join(home, name) for name in AUDIO_FOLDERS), os.getcwd())
    unmatched, matched_folders = [], set()
    for row in read_list(path, text.encoding, text.columns):
        if isinstance(row, Finding):
            found.findings.append(as_error(row))
            continue
        places = (os.path.join(at, row.audio + end) for end in ("", ".wav") for at in folders)
        if audio := next(filter(os.path.isfile, places), None):
            matched_folders.add(folder_of(row))
            found.add_row(replace(row, audio=os.path.abspath(audio)))
        else:
            unmatched.append(row)
    fix = "Fix the path, or remove the row."
    found.findings += map(as_error, missing_rows(unmatched, matched_folders, fix))


def collect_output(
    output: Output, settings: Settings, description: Mapping[str, Any]
) -> Collection:
    """The items of one of our own outputs, by way of its trainer's lists if it has any."""
    found, rows, profile = Collection(), ManifestRows(output), settings.profile
    if unfinished := output.incomplete():
        found.findings.append(unfinished)
    recorded = description.get("settings", {})
    found.findings += check_place(output, recorded)
    locate = locator(output, recorded.get("path_prefix") or recorded.get("output"))
    lists = [output.path(f"filelists/{split}.txt") for split in SPLITS]
    lists = [path for path in lists if os.path.isfile(path) and profile.reads_list(path)]
    for path in lists:
        found.add_list(path, profile, locate)
    if not lists:
        found.roles = list(settings.config.pairs)
        for row in rows:
            for at, _ in row.files():
                file, _ = look_at(at.partition("/")[2], output.path(at))
                if os.path.isfile(file.path):
                    text = Segment(text=row.text, speaker=row.speaker, file=file.path)
                    found.items.append(Item(file=file, row=text, split=row.split))
                else:
                    found.findings.append(missing_clip(file.path))
    found.findings += [*check_output_folder(output, profile, rows), *rows.findings]
    return found
