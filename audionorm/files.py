"""Write files so that a crash leaves either the old content or the new."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress


def unique() -> str:
    """A name that no other process uses."""
    return os.urandom(6).hex()


def sha256_of(path: str) -> str | None:
    """A file's hash, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_new(path: str, chunks: Iterable[bytes]) -> str:
    """Write a file through to the disk, and return its hash."""
    digest = hashlib.sha256()
    with open(path, "wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()


def move(source: str, target: str) -> None:
    """Rename a file over `target`, making folders as needed."""
    try:
        os.replace(source, target)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(source, target)


def write_whole(path: str, data: bytes, scratch: str | None = None) -> None:
    """Put `data` at `path` in one step, by way of a file in the folder `scratch`."""
    temporary = os.path.join(scratch or os.path.dirname(path), f".{unique()}.tmp")
    try:
        write_new(temporary, [data])
        move(temporary, path)
    finally:
        remove(temporary)


def link_or_copy(source: str, target: str) -> None:
    """Give a file a second name, or copy it where hard links are not possible."""
    try:
        os.link(source, target)
    except (FileNotFoundError, FileExistsError):
        raise
    except OSError:
        shutil.copyfile(source, target)


def sync_folder(path: str) -> None:
    """Flush a folder's entries to the disk, where the platform can."""
    with suppress(PermissionError):  # Windows cannot open a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: str) -> None:
    """Delete a file if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def remove_empty_parents(root: str, relative: str) -> None:
    """Delete the folders of `relative` that are empty, up to but not including `root`."""
    with suppress(OSError):
        while relative := relative.rpartition("/")[0]:
            os.rmdir(os.path.join(root, relative))


def names_in(folder: str) -> list[str]:
    """The sorted entries of a folder that may not exist."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_inside(relative: str) -> bool:
    """Whether a recorded path stays under the folder that it is relative to."""
    return not (
        relative.startswith("/") or "\\" in relative or ":" in relative or "\0" in relative
    ) and ".." not in relative.split("/")


def is_above(folder: str, path: str) -> bool:
    """Whether `path` is `folder` or lies under it. Both are absolute and normalized."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
