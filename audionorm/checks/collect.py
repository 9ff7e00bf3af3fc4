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
from audionorm.core.record import Record
from audionorm.core.records import AudioRef, Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.speaker_ids import similar_names
from audionorm.core.split_names import held_out_first, split_named, split_of_list
from audionorm.core.spool import Spool
from audionorm.core.text_files import read_lines
from audionorm.dataset import PathLabels
from audionorm.inputs import InputFiles, InputFileSystem, discover_path, folder_prefix, local_file
from audionorm.metadata import read_manifests, read_metadata
from audionorm.store import LISTS, ManifestRows, Output, missing_clip
from audionorm.targets import (
    Target,
    check_folder,
    locator,
    reads_list,
)


class Item(Record, frozen=True, kw_only=True):
    """A file of the audited set. Its name starts with its role, if it has one."""

    file: AudioRef
    row: Segment = Segment()
    split: str = "train"
    segments: tuple[Segment, ...] = ()
    events: tuple[Segment, ...] = ()


@dataclass
class Collection:
    """The items that the given paths lead to, and what was wrong on the way."""

    output: Output | None = None
    """Set if the audited set is one of our own outputs."""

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

    lacks_a_header: bool = False

    lists_only_texts: bool = False
    """Whether the set has texts, and its trainer is given only the files that have one."""

    def is_unlisted(self, item: Item) -> bool:
        return self.lists_only_texts and item.row.text is None and not item.segments

    def note_encoding(self, path: str, target: Target) -> None:
        try:
            read_lines(path, target.config.text.encoding)
        except ConfigError:
            self.undecodable.append(path)

    def add_list(self, path: str, target: Target, locate: Callable[[str], str] = str) -> None:
        """Add a list of the trainer's own kind."""
        contents = target.read_list(path, locate)
        self.findings += contents.findings
        self.notes += contents.notes
        if contents.rows:
            self.columns.add(contents.columns)
            self.lacks_a_header |= bool(contents.columns) and not contents.has_header
        self.note_encoding(path, target)
        split = target.split_of_list(path)
        for row in contents.rows:
            if path in self.undecodable:
                row = replace(row, text=None)
            self.items.append(Item(file=local_file(row.audio, row.audio), row=row, split=split))


def collect(
    fs: InputFileSystem, paths: Sequence[str], target: Target, recognized: Recognized
) -> Collection:
    """The items of folders, audio files and lists. With pairs, each path is a role's folder."""
    collection = Collection()
    if target.takes_pairs:
        collection.roles = _role_names(paths, target)
    if recognized.sentence:
        collection.recognized.append(recognized.sentence)
    for index, path in enumerate(paths):
        lists = recognized.lists.get(path, [path] if is_list(path) else [])
        if is_list(path) and len(lists) > 1:
            collection.notes.append(
                f"{target.title} needs {some(lists[1:])} too, so that was audited with it."
            )
        if lists and not (recognized.is_guess and os.path.isdir(path)):
            for list_path in lists:
                _collect_list(fs, list_path, target, collection)
            continue
        collection.folders.append(path)
        role = collection.roles[index] if collection.roles else None
        prefix = folder_prefix(fs, path) if len(paths) > 1 else ""
        _collect_input(fs, path, target, collection, role, prefix)
        for list_path in lists:  # The folder may be any trainer's, so all its audio has counted.
            _add_strict_faults(list_path, target, collection)
    if target.needs_text and not collection.undecodable:
        collection.lists_only_texts = any(item.row.text for item in collection.items)
    speakers = {item.row.speaker for item in collection.items if item.row.speaker}
    collection.findings += similar_names(speakers, paths[0])
    return collection


def _role_names(paths: Sequence[str], target: Target) -> list[str]:
    """The names of the folders, or numbered names if those cannot be told apart."""
    if len(paths) < 2 or not all(map(os.path.isdir, paths)):
        raise ConfigError(
            f"With the {target.config.profile} profile, give each role's folder, the mixture first."
        )
    names = [safe_name(os.path.basename(path)) for path in paths]
    usable = {name for name in names if name.isascii() and name[0].isalnum()}
    if len(usable) == len(paths):
        return names
    return [f"role{number}" for number in range(1, len(paths) + 1)]


def _add_strict_faults(path: str, target: Target, collection: Collection) -> None:
    """Add what is wrong with a list for its trainer, though `normalize` can read it."""
    contents = target.read_list(path)
    message = f"{target.title} reads no text in the row."
    fix = "Put the text in its last column."
    faults = contents.findings + [
        error("no_text", path, message, fix, row.line) for row in contents.rows if not row.text
    ]
    known = {(finding.code, finding.line) for finding in collection.findings}
    collection.findings += [fault for fault in faults if (fault.code, fault.line) not in known]
    collection.note_encoding(path, target)


def _collect_list(fs: InputFileSystem, path: str, target: Target, collection: Collection) -> None:
    collection.lists.append(path)
    if not reads_list(target, path):
        _collect_input(fs, path, target, collection)
        return
    items_before = len(collection.items)
    collection.add_list(path, target)
    collection.findings += target.caches.check_list(path)
    if len(collection.items) == items_before and not target.recognition.takes_unknown_lists:
        # The trainer finds no audio in it. If `normalize` does, a fix can still be given.
        as_input = Collection()
        with suppress(ConfigError):
            _collect_input(fs, path, target, as_input)
        collection.items += as_input.items


def _collect_input(
    fs: InputFileSystem,
    path: str,
    target: Target,
    collection: Collection,
    role: str | None = None,
    prefix: str = "",
) -> None:
    """Add a folder, a file or a list, with its metadata, as `normalize` would read it.

    Of several folders, each has its name as a `prefix`, which may be its class.
    """
    files = discover_path(fs, path, target.config, read_manifests)
    audio = Spool(files.audio)
    if os.path.isdir(path):
        if target.loader.loads_every_entry:
            audio = Spool(file for file in audio if "/" not in file.name)
            collection.findings += _other_entries(path, files)
        others = [file.name for file in files.skipped if "/" not in file.name]
        collection.findings += check_folder(
            target, path, Spool(file.name for file in audio), others
        )

    sources, metadata = read_metadata(files, audio, needs_labels=target.needs_labels)
    default_split = split_of_list(path) if is_list(path) else "train"
    path_labels = PathLabels(sources, [prefix])
    for source in sources:
        file = source.files[0]
        labels = path_labels.of(source, target)
        if labels is None:
            labels = source.labels
        split = held_out_first(row.split for row in (source.whole, *source.segments))
        item = Item(
            file=replace(file, name=f"{role}/{file.name}") if role else file,
            row=replace(
                source.whole, speaker=source.speaker, labels=labels, file=file.path, line=None
            ),
            split=split or default_split,
            segments=source.segments,
            events=source.events,
        )
        collection.items.append(item)
    if role:
        return

    # A loader stumbles over a bad row of its list. It never meets those that a corpus is known to have.
    for finding in metadata.findings:
        is_in_a_list = files.manifests or finding.path in metadata.list_formats
        is_fatal = is_in_a_list and finding.code in ("missing", "bad_row")
        collection.findings.append(as_error(finding) if is_fatal else finding)
    for list_path, list_format in metadata.list_formats.items():
        if list_format == "pipes" and split_named(os.path.basename(list_path)):
            collection.findings += _faults_for_the_trainer(fs, list_path, target)
    collection.findings += metadata.inventory.findings()
    collection.recognized += metadata.inventory.lines()


def _faults_for_the_trainer(fs: InputFileSystem, path: str, target: Target) -> Iterator[Finding]:
    """What the trainer would refuse in a list, which may lie in an archive or at a URL."""
    local_path = fs.local_path(path)
    if not reads_list(target, local_path):
        return
    for finding in target.read_list(local_path).findings:
        if finding.code != "missing":
            yield replace(finding, path=path) if finding.path == local_path else finding


def _other_entries(folder: str, files: InputFiles) -> Iterator[Finding]:
    message = (
        "It is not audio, and the trainer loads every entry of the folder, often crashing only after "
        "an epoch."
    )
    fix = "Move it out of the folder."
    for name in sorted(os.listdir(folder)):
        if name not in files.audio and name not in files.excluded:
            yield error("not_audio", os.path.join(folder, name), message, fix)


def collect_output(output: Output, target: Target) -> Collection:
    """The items of one of our own outputs, by way of its trainer's lists if it has any."""
    collection, rows, info = Collection(output), ManifestRows(output), output.info()
    if unfinished := output.incomplete():
        collection.findings.append(unfinished)
    lists = [output.path(f"{LISTS}/{target.name_of_list(split)}") for split in SPLITS]
    lists = [path for path in lists if os.path.isfile(path) and reads_list(target, path)]
    for path in lists:
        collection.add_list(path, target, locator(output, info))
    if not lists:
        collection.roles = list(target.config.pairs)
        for row in rows:
            _collect_row(output, row, collection)
    return collection


def _collect_row(output: Output, row: ClipRow, collection: Collection) -> None:
    for path, _ in row.files():
        file = local_file(output.path(path), path.partition("/")[2])
        if os.path.isfile(file.path):
            labels = Segment(
                text=row.text,
                labels=row.labels,
                speaker=row.speaker,
                language=row.language,
                file=file.path,
            )
            collection.items.append(Item(file=file, row=labels, split=row.split))
        else:
            collection.findings.append(missing_clip(file.path))
