"""Walk a folder, and tell audio from other files."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from audionorm.audio import EXTENSIONS, has_signature
from audionorm.core import input_paths
from audionorm.core.files import is_above
from audionorm.core.ids import split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.kinds import is_resource_fork, may_be_audio
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord


def is_audio(file: AudioRef, mode: int = stat.S_IFREG) -> bool:
    """Whether a file has the extension or the signature of audio or video."""
    if is_resource_fork(file.name):
        return False
    if split_extension(file.name)[1].lower() in EXTENSIONS:
        return True
    if file.stored:  # A row of a parquet file has no extension.
        return input_paths.is_parquet(os.path.dirname(file.path)) and file.path[-1].isdecimal()
    return stat.S_ISREG(mode) and may_be_audio(file.name) and has_signature(file.path)


def names_under(fs: InputFileSystem, root: str, output: str | None) -> Iterator[tuple[str, str]]:
    """The name and the path of each file under a folder. Only folders are read, and no link."""
    if not os.path.isdir(root):
        yield from ((file.name, file.path) for file, _ in fs.tree.walk(root) if file.name)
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
        if file_is_audio and not is_excluded(file.name):
            has_loose_audio = True
        yield file, file_is_audio
    if not archives or (archives == "auto" and has_loose_audio):
        yield from ((archive, False) for archive in unopened)
        return
    fs.tree.list_archives(unopened)
    for archive in unopened:
        # The members of an input that is one tar or zip are named as if it were their folder.
        is_the_input = archive.path == root and not input_paths.is_parquet(root)
        yield from _members(fs, archive, "" if is_the_input else f"{archive.name}/")


def _members(
    fs: InputFileSystem, archive: AudioRef, prefix: str
) -> Iterator[tuple[AudioRef, bool]]:
    """Each member and whether it is audio, or the archive itself if it is empty."""
    is_empty = True
    for member, member_is_audio in fs.tree.walk(archive.path):
        is_empty = False
        name = prefix + member.name if member.name else archive.name
        yield replace(member, name=name), member_is_audio
    if is_empty:
        yield archive, False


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
        yield from fs.tree.walk(root)
    else:
        yield file, is_audio(file, mode)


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
                yield file, is_audio(file, mode)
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
