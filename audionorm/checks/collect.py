"""Turn the paths of an audit into items: audio files, each with what a list says about it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.checks.recognize import Recognized, is_list
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, as_error, error
from audionorm.core.formatting import some
from audionorm.core.ids import safe_name
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Record, Root, Segment
from audionorm.core.rows import SPLITS
from audionorm.core.spool import Spool
from audionorm.core.text_files import read_lines
from audionorm.inputs import InputFiles, InputFileSystem, local_file
from audionorm.metadata import (
    Metadata,
    NamedSplits,
    Scope,
    Shared,
    SpeakerNames,
    held_out_first,
    list_inputs,
    report_leftovers,
    similar_names,
    split_named,
    split_of_list,
)
from audionorm.store import ManifestRows, Output, missing_clip
from audionorm.targets import Profile, Settings, check_output_folder, check_place, locator


class Item(Record, frozen=True, kw_only=True):
    """A file of the audited set. Its name starts with its role, if it has one."""

    file: AudioRef
    row: Segment = Segment()
    split: str = "train"
    segments: tuple[Segment, ...] = ()


@dataclass
class Collection:
    """The items that the given paths lead to, and what was wrong on the way."""

    items: Spool[Item] = field(default_factory=Spool)
    findings: Spool[Finding] = field(default_factory=Spool)
    folders: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    recognized: list[str] = field(default_factory=list)
    undecodable: list[str] = field(default_factory=list)
    """The lists that are in an encoding which was not given."""

    columns: set[tuple[str, ...]] = field(default_factory=set)
    """What the trainer takes the fields of its lists for."""

    def add_row(self, row: Segment) -> None:
        """Add a row of a list, whose `audio` is the path of a file."""
        file = local_file(row.audio, row.audio)
        self.items.append(Item(file=file, row=row, split=split_of_list(row.file)))

    def note_encoding(self, path: str, profile: Profile) -> None:
        try:
            read_lines(path, profile.config.text.encoding)
        except ConfigError:
            self.undecodable.append(path)

    def add_list(self, path: str, profile: Profile, locate: Callable[[str], str] = str) -> None:
        """Add a list of the trainer's own kind."""
        contents = profile.read_list(path, locate)
        self.findings += contents.findings
        self.notes += contents.notes
        if contents.rows:
            self.columns.add(contents.columns)
        self.note_encoding(path, profile)
        for row in contents.rows:
            self.add_row(replace(row, text=None) if path in self.undecodable else row)


def collect(
    fs: InputFileSystem, paths: Sequence[str], settings: Settings, recognized: Recognized
) -> Collection:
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
    found.recognized += filter(None, [recognized.sentence])
    for at, path in enumerate(paths):
        lists = recognized.lists.get(path, [path] if is_list(path) else [])
        if is_list(path) and lists[1:]:
            found.notes.append(
                f"{profile.title} needs {some(lists[1:])} too, so that was audited with it."
            )
        if lists and not (recognized.is_guess and os.path.isdir(path)):
            for each in lists:
                _collect_list(fs, each, settings, found)
            continue
        found.folders.append(path)
        _collect_input(fs, path, f"{found.roles[at]}/" if found.roles else "", settings, found)
        for each in lists:  # The folder may be any trainer's, so all its audio counts.
            _add_strict_faults(each, profile, found)
    found.findings += similar_names(
        {item.row.speaker for item in found.items if item.row.speaker}, paths[0]
    )
    return found


def _add_strict_faults(path: str, profile: Profile, found: Collection) -> None:
    """Add what is wrong with a list for its trainer, though `normalize` can read it."""
    known, contents = {(each.code, each.line) for each in found.findings}, profile.read_list(path)
    empty = (row for row in contents.rows if not row.text)
    message, fix = f"{profile.title} reads no text in the row.", "Put the text in its last column."
    faults = [*contents.findings, *(error("no_text", path, message, fix, at.line) for at in empty)]
    found.findings += [each for each in faults if (each.code, each.line) not in known]
    found.note_encoding(path, profile)


def _collect_list(fs: InputFileSystem, path: str, settings: Settings, found: Collection) -> None:
    profile, before = settings.profile, len(found.items)
    found.lists.append(path)
    if not profile.reads_list(path):
        _collect_input(fs, path, "", settings, found)
        return
    found.add_list(path, profile)
    found.findings += profile.check_cache(path)
    if len(found.items) == before and not profile.takes_unknown_lists:
        # The trainer finds no audio in it. If `normalize` does, a fix can still be given.
        ours = Collection()
        with suppress(ConfigError):
            _collect_input(fs, path, "", settings, ours)
        found.items += ours.items


def _collect_input(
    fs: InputFileSystem, path: str, role: str, settings: Settings, found: Collection
) -> None:
    """Add a folder, a file or a list, with its metadata, as `normalize` would read it."""
    config, profile, shared = settings.config, settings.profile, Shared()
    scope = Scope(fs=fs, config=config, roots={0: Root(path=path)}, files=InputFiles())
    list_inputs([scope], None)
    audio = Spool(scope.files.audio)
    if profile.loads_every_entry and os.path.isdir(path):
        audio = Spool(file for file in audio if "/" not in file.name)
        found.findings += _other_entries(path, scope.files)
    if os.path.isdir(path):
        others = [file.name for file in scope.files.skipped if "/" not in file.name]
        found.findings += profile.check_folder(path, Spool(file.name for file in audio), others)
    shared.folder_splits = NamedSplits({file.name.rpartition("/")[0] for file in audio})
    metadata = Metadata(
        scope, shared, SpeakerNames(config.speaker), _any_times, [path], takes_subtitles=True
    )
    metadata.texts.beside.needs_a_choice = False
    without_text = Table(bool)
    for file in audio:
        source = metadata.attach((file,))
        split = held_out_first(row.split for row in (source.whole, *source.segments))
        row = replace(source.whole, speaker=source.speaker, file=file.path, line=None)
        item = Item(file=replace(file, name=role + file.name), row=row, segments=source.segments)
        found.items.append(
            replace(item, split=split or (split_of_list(path) if is_list(path) else "train"))
        )
        if not (row.text or source.segments):
            without_text.add(file.name, True)
    if role:
        return
    report_leftovers(scope, metadata.reader, shared.inventory, without_text.__contains__)
    # A loader stumbles over a bad row of its list. It never meets those that a corpus is known to have.
    formats = metadata.reader.formats
    for finding in shared.findings:
        is_fatal = finding.code in ("missing", "bad_row") and (
            scope.stand_ins or finding.path in formats
        )
        found.findings.append(as_error(finding) if is_fatal else finding)
    for name, kind in formats.items():
        if kind == "pipes" and split_named(os.path.basename(name)):
            found.findings += _faults_for_the_trainer(fs, name, profile)
    found.findings += shared.inventory.findings()
    found.recognized += shared.inventory.lines()


def _faults_for_the_trainer(fs: InputFileSystem, path: str, profile: Profile) -> Iterator[Finding]:
    """What the trainer would refuse in a list, which may lie in an archive or at a URL."""
    local_path = fs.local_path(path)
    if not profile.reads_list(local_path):
        return
    for finding in profile.read_list(local_path).findings:
        if finding.code != "missing":
            yield replace(finding, path=path) if finding.path == local_path else finding


def _any_times(*, timed: str | None, text: str | None) -> str:
    return timed or "none"


def _other_entries(folder: str, inputs: InputFiles) -> Iterator[Finding]:
    message = (
        "It is not audio, and the trainer loads every entry of the folder, often crashing only after "
        "an epoch."
    )
    for name in sorted(os.listdir(folder)):
        if name not in inputs.audio and name not in inputs.excluded:
            yield error(
                "not_audio", os.path.join(folder, name), message, "Move it out of the folder."
            )


def collect_output(output: Output, settings: Settings) -> Collection:
    """The items of one of our own outputs, by way of its trainer's lists if it has any."""
    found, rows, profile = Collection(), ManifestRows(output), settings.profile
    if unfinished := output.incomplete():
        found.findings.append(unfinished)
    info = output.info()
    found.findings += check_place(output, info)
    locate = locator(output, info and (info.path_prefix or info.written_at))
    lists = [output.path(f"filelists/{profile.name_of_list(split)}") for split in SPLITS]
    lists = [path for path in lists if os.path.isfile(path) and profile.reads_list(path)]
    for path in lists:
        found.add_list(path, profile, locate)
    if not lists:
        found.roles = list(settings.config.pairs)
        for row in rows:
            for at, _ in row.files():
                file = local_file(output.path(at), at.partition("/")[2])
                if os.path.isfile(file.path):
                    text = Segment(
                        text=row.text, speaker=row.speaker, language=row.language, file=file.path
                    )
                    found.items.append(Item(file=file, row=text, split=row.split))
                else:
                    found.findings.append(missing_clip(file.path))
    found.findings += [*check_output_folder(output, profile, rows), *rows.findings]
    return found
