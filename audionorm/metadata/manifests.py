"""An input that holds no audio itself: a list, a folder of manifests, or one of our outputs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from audionorm.audio import has_audio_extension
from audionorm.core.config.schema import Config, Text
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.input_paths import is_archive, is_url, normpath
from audionorm.core.records import AudioRef, Root, Segment
from audionorm.core.split_names import split_word
from audionorm.inputs import InputFileSystem, discover_path, is_resource_fork, may_be_text
from audionorm.metadata.finding.heads import head_or_nothing
from audionorm.metadata.finding.mentions import has_an_id_in_most
from audionorm.metadata.lists.formats import known_format, open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.store import MANIFEST, Output

_EXTENSIONS_OF_IDS = ("", ".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")


def read_manifests(
    fs: InputFileSystem, root: Root, config: Config, contents: Sequence[AudioRef]
) -> tuple[list[str], Iterator[AudioRef]]:
    """An input's lists, and the audio that they name. `contents` are the files in the input."""
    manifests = _find_manifests(fs, root.path, contents, config.corpus)
    return manifests, _named_audio(fs, root.path, manifests, config.text)


def list_holdout(fs: InputFileSystem, config: Config) -> Table[AudioRef]:
    """The audio of `holdout`, by path. Each entry is read as an input is, with all its archives."""
    plain_config = Config(
        profile=config.profile,
        archives=True,
        text=Text(encoding=config.text.encoding),
    )
    holdout = Table(AudioRef)
    fix = "Give audio, a folder or a list."
    for path in config.holdout:
        if not fs.exists(path):
            raise ConfigError(f"holdout names {path}, which does not exist. {fix}")
        audio = discover_path(fs, path, plain_config, read_manifests, output=config.output).audio
        if not audio:
            raise ConfigError(f"holdout names {path}, which holds no audio. {fix}")
        for file in audio:
            holdout.add(file.path, file)
    return holdout


def _find_manifests(
    fs: InputFileSystem, path: str, contents: Iterable[AudioRef], corpus: str
) -> list[str]:
    if fs.home(path) != path:  # The input is one file.
        return [] if is_archive(path) else [path]
    output = Output(path)
    if output.exists():
        if unfinished := output.incomplete():
            raise ConfigError(f"The input {path} is an incomplete output. {unfinished.fix}")
        return [output.path(MANIFEST)]
    return [file.path for file in contents if _is_manifest(fs, file.path, corpus)]


def _is_manifest(fs: InputFileSystem, path: str, corpus: str) -> bool:
    """Whether a file names audio files, or may do so by bare ids."""
    from audionorm.metadata.finding.evidence import Evidence

    name = os.path.basename(path)
    if name == "metadata.csv":
        return True
    if corpus == "none" or is_resource_fork(name) or not may_be_text(name):
        return False
    evidence = Evidence(path, head_or_nothing(fs, path))
    if evidence.reason_to_set_aside() or evidence.is_program:
        return False
    has_rows = evidence.head.is_nested or has_an_id_in_most(evidence.lines)
    if not evidence.head.is_binary and (evidence.lists_audio_files or split_word(name)):
        return has_rows
    return known_format(ListFile(path=path, fs=fs)) is not None


def _named_audio(
    fs: InputFileSystem, input_path: str, manifests: Iterable[str], text: Text
) -> Iterator[AudioRef]:
    """Each file is named by its path from the input. Faulty rows are reported when they are matched."""
    home = fs.home(input_path)
    seen = Table(bool)
    first_fault = None
    for path in manifests:
        file = ListFile(
            path=path, fs=fs, encoding=text.encoding, format=text.format, columns=text.columns
        )
        try:
            rows = open_list(file).rows
        except ConfigError:
            if path == input_path:
                raise
            continue
        for row in rows:
            if isinstance(row, Finding):
                first_fault = first_fault or row
            elif (key := f"{path}\0{row.audio}") not in seen:
                seen.add(key, True)
                if audio_path := locate_audio(fs, row):
                    yield fs.file_at(audio_path, _relative_name(audio_path, home))
    if first_fault and not seen:
        place = f"{first_fault.path}, line {first_fault.line}"
        raise ConfigError(f"{place}: {first_fault.message} {first_fault.fix}")


def _relative_name(path: str, home: str) -> str:
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        path = os.path.relpath(path, home)
    return path.replace(os.sep, "/")


def locate_audio(fs: InputFileSystem, row: Segment) -> str | None:
    """The file that a row names. A relative path may start at its list, above that, or here."""
    named = row.audio if os.sep == "\\" else row.audio.replace("\\", "/")
    candidates = _candidate_paths(named, os.path.dirname(row.file))
    if is_url(row.file):  # A remote list names only files in its own bucket.
        bucket = "/".join(row.file.replace(os.sep, "/").split("/")[:3]) + "/"
        candidates = [
            path for path in (named, *candidates) if path.replace(os.sep, "/").startswith(bucket)
        ]
    return next((normpath(path) for path in candidates if fs.isfile(path)), None)


def _candidate_paths(named: str, list_folder: str) -> list[str]:
    parent = os.path.join(list_folder, os.pardir)
    grandparent = os.path.join(parent, os.pardir)
    audio_folders = [os.path.join(list_folder, name) for name in AUDIO_FOLDERS]
    starts = [list_folder, *audio_folders, parent, grandparent, os.getcwd()]
    extensions = [""] if has_audio_extension(named) else _EXTENSIONS_OF_IDS
    paths = [os.path.join(start, named + ending) for ending in extensions for start in starts]
    parts = named.split("/")
    # The set may have been moved since its list was written.
    for first in range(1, len(parts) - 1):
        tail = "/".join(parts[first:])
        paths += [os.path.join(start, tail) for start in (list_folder, parent, grandparent)]
    return paths
