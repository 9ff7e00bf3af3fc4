"""Walk a folder, and tell audio from other files."""

import fnmatch
import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from audionorm.audio import EXTENSIONS, has_signature
from audionorm.core import input_paths
from audionorm.core.files import is_above
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.kinds import is_resource_fork, may_be_audio
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord


def glob_test(globs: Iterable[str]) -> Callable[[str], bool]:
    """Whether a relative path, or a folder above it, matches. `*` also crosses folders."""
    forms = set()
    for glob in map(match_key, globs):
        glob = glob.removeprefix("./").rstrip("/")
        for form in (glob, glob.replace("**/", "")):
            forms |= {form, f"{form}/*", *([] if "/" in form else [f"*/{form}", f"*/{form}/*"])}
    pattern = re.compile("|".join(map(fnmatch.translate, forms)) or "(?!)")
    return lambda relative: pattern.match(match_key(relative)) is not None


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
    packed, has_loose_audio = [], False
    for file, audio in search(fs, root, output):
        if not audio and input_paths.is_archive(file.name) and not is_excluded(file.name):
            packed.append(file)
        else:
            has_loose_audio |= audio and not is_excluded(file.name)
            yield file, audio
    if not archives or (archives == "auto" and has_loose_audio):
        yield from ((file, False) for file in packed)
        return
    fs.tree.list_archives(packed)
    for archive in packed:
        is_bare = archive.path == root and not input_paths.is_parquet(root)
        prefix, is_empty = "" if is_bare else f"{archive.name}/", True
        for file, audio in fs.tree.walk(archive.path):
            is_empty = False
            yield replace(file, name=prefix + file.name if file.name else archive.name), audio
        if is_empty:
            yield archive, False


def _names_in(folder: str) -> Table[str]:
    """In order. Common Voice has millions in one folder."""
    names = Table(str)
    with os.scandir(folder) as entries:
        for entry in entries:
            names.add(entry.name, entry.name)
    return names


def search(
    fs: InputFileSystem, root: str, output: str | None = None
) -> Iterator[tuple[AudioRef, bool]]:
    """Each file under `root`, and whether it is audio.

    Links are followed, after the real folders, and no folder is entered twice. Outputs of
    audionorm are passed over, and so are links into `output` and the files that an export wrote.
    An export that is itself the root is read, unless it was made from `output`.
    """
    if not os.path.isdir(root):
        file, mode = fs.stat(root, os.path.basename(root))
        if stat.S_ISDIR(mode):
            yield from fs.tree.walk(root)
        else:
            yield file, is_audio(file, mode)
        return
    real, linked, seen = [("", root)], deque[tuple[str, str]](), Table(bool)
    exported = Table(str)
    real_output = output and os.path.realpath(output)
    while real or linked:
        prefix, folder = real.pop() if real else linked.popleft()
        try:
            identity, names = os.path.realpath(folder), _names_in(folder)
        except OSError:
            yield AudioRef(name=prefix.rstrip("/") or ".", path=folder), True
            continue
        if (
            identity in seen
            or PRIVATE in names
            or (real_output and is_above(real_output, identity))
        ):
            continue
        seen.add(identity, True)
        if EXPORT_RECORD in names:
            record = ExportRecord(folder)
            if prefix or (output and record.is_from(output)):
                for _, name, state in record:
                    exported.add(prefix + name, state)
        for name in names:
            file, mode = fs.stat(f"{folder}{os.sep}{name}", prefix + name)
            if name.startswith(EXPORT_RECORD) or (
                exported and file.version in exported.get(file.name)
            ):
                continue
            if not stat.S_ISDIR(mode):
                yield file, is_audio(file, mode)
            elif not os.path.islink(file.path):
                real.append((f"{file.name}/", file.path))
            elif not is_above(os.path.realpath(file.path), identity):
                linked.append((f"{file.name}/", file.path))
