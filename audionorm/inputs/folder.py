"""Walk a folder, and tell audio from other files."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from audionorm.core import input_paths
from audionorm.core.files import is_above
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.kinds import HEAD_BYTES, kind_by_content, kind_by_name
from audionorm.inputs.unpacked import LooseFiles, archive_contents
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord


def classify(file: AudioRef, mode: int = stat.S_IFREG) -> tuple[AudioRef, bool]:
    """A file, with its fault if it is of a kind that is not read, and whether it counts as audio."""
    kind = kind_by_name(file.name)
    if kind is None and file.stored:
        is_row = input_paths.is_table(os.path.dirname(file.path)) and file.path[-1].isdecimal()
        return file, is_row or file.fault is not None
    if kind is None:
        if not stat.S_ISREG(mode) or input_paths.is_archive(file.name):
            return file, False
        kind = kind_by_content(file.name, _head_of(file.path))
    return replace(file, fault=kind.fault) if kind.fault else file, kind.is_audio


def is_audio(file: AudioRef) -> bool:
    """Whether a file has the extension or the signature of audio or video."""
    return classify(file)[1]


def _head_of(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def names_under(fs: InputFileSystem, root: str, output: str | None) -> Iterator[tuple[str, str]]:
    """The name and the path of each file under a folder. Only folders are read, and no link."""
    if not os.path.isdir(root):
        yield from ((file.name, file.path) for file, _ in fs.tree.walk(root, output) if file.name)
    for folder, folders, names in os.walk(root):
        if PRIVATE in folders or (EXPORT_RECORD in names and folder != root) or folder == output:
            folders.clear()
            continue
        prefix = f"{os.path.relpath(folder, root)}/".replace(os.sep, "/").removeprefix("./")
        yield from ((prefix + name, os.path.join(folder, name)) for name in names)


def search_input(
    fs: InputFileSystem,
    root: str,
    output: str | None = None,
    archives: bool | str = "auto",
    is_excluded: Callable[[str], bool] = lambda _: False,
) -> Iterator[tuple[AudioRef, bool]]:
    """`search`, with the members of the archives that the setting `archives` opens."""
    unopened = []
    has_loose_audio = False
    for file, file_is_audio in search(fs, root, output):
        if not file_is_audio and input_paths.is_archive(file.name) and not is_excluded(file.name):
            unopened.append(file)
            continue
        if file_is_audio and not file.fault and not is_excluded(file.name):
            has_loose_audio = True
        yield file, file_is_audio
    if not (archives and unopened):
        yield from ((archive, False) for archive in unopened)
        return
    loose = None
    if archives == "auto" and has_loose_audio:
        loose = LooseFiles(fs.tree, search(fs, root, output))
    yield from archive_contents(fs.tree, unopened, root, loose)


def search(
    fs: InputFileSystem, root: str, output: str | None = None
) -> Iterator[tuple[AudioRef, bool]]:
    """Each file under `root`, and whether it is audio.

    Links are followed, after the real folders, and no folder is entered twice. Outputs of
    audionorm are passed over, and so are links into `output` and the files that an export wrote.
    An export that is itself the root is read, unless it was made from `output`.
    """
    if os.path.isdir(root):
        yield from _search_disk(fs, root, output)
        return
    file, mode = fs.stat(root, os.path.basename(root))
    if stat.S_ISDIR(mode):
        yield from fs.tree.walk(root, output)
    else:
        yield classify(file, mode)


def _search_disk(
    fs: InputFileSystem, root: str, output: str | None
) -> Iterator[tuple[AudioRef, bool]]:
    real_folders = [("", root)]
    linked_folders = deque[tuple[str, str]]()
    visited = Table(bool)
    exported_versions = Table(str)
    real_output = output and os.path.realpath(output)
    while real_folders or linked_folders:
        prefix, folder = real_folders.pop() if real_folders else linked_folders.popleft()
        try:
            real_path = os.path.realpath(folder)
            names = _sorted_names(folder)
        except OSError:  # It counts as audio, so that it fails as such.
            yield AudioRef(name=prefix.rstrip("/") or ".", path=folder), True
            continue
        is_output = PRIVATE in names or (real_output and is_above(real_output, real_path))
        if is_output or real_path in visited:
            continue
        visited.add(real_path, True)
        if EXPORT_RECORD in names:
            record = ExportRecord(folder)
            if prefix or (output and record.is_from(output)):
                for _, name, version in record:
                    exported_versions.add(prefix + name, version)
        for name in names:
            if name.startswith(EXPORT_RECORD):
                continue
            file, mode = fs.stat(f"{folder}{os.sep}{name}", prefix + name)
            if exported_versions and file.version in exported_versions.get(file.name):
                continue
            if not stat.S_ISDIR(mode):
                yield classify(file, mode)
            elif not os.path.islink(file.path):
                real_folders.append((f"{file.name}/", file.path))
            elif not is_above(os.path.realpath(file.path), real_path):
                linked_folders.append((f"{file.name}/", file.path))


def _sorted_names(folder: str) -> Table[str]:
    """A table, since Common Voice has millions of files in one folder."""
    names = Table(str)
    with os.scandir(folder) as entries:
        for entry in entries:
            names.add(entry.name, entry.name)
    return names
