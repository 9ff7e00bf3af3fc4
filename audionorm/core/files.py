"""Write files so that a crash leaves either the old content or the new."""

import errno
import filecmp
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from audionorm.core.errors import IN_USE, ConfigError
from audionorm.core.threads import in_order

UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.ENOLCK)
"""What a file system answers to a lock or a flush that it does not have."""

_FICLONE = 0x40049409
_SYNC_THREADS = 16
_RETRY_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 1, 2)


def require_local(what: str, path: str) -> None:
    """Refuse a URL, which would otherwise become a local folder such as `s3:`."""
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", path):
        remedy = "Give a local or mounted path"
        if what == "output":
            remedy += ", then upload the result with `audionorm export --to URL`"
        raise ConfigError(f"{what} is a URL, {path.partition(':')[0]}://... {remedy}.")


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


def read_if_there(path: str) -> bytes | None:
    """A file's content, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def write_new(path: str, chunks: Iterable[bytes]) -> str:
    """Write a file through to the disk, and return its hash."""
    digest = hashlib.sha256()
    with open(path, "wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        sync(file.fileno())
    return digest.hexdigest()


def _retry_while_in_use(action: Callable[..., None], *paths: str) -> None:
    """Rename or delete, waiting for a virus scanner or an indexer on Windows to close the file."""
    for seconds in _RETRY_SECONDS:
        try:
            return action(*paths)
        except PermissionError as cause:
            if getattr(cause, "winerror", None) not in IN_USE:
                raise
            time.sleep(seconds)
    return action(*paths)


def move(source: str, target: str) -> None:
    """Rename a file over `target`, making folders as needed. It may go to another disk."""
    try:
        _retry_while_in_use(os.replace, source, target)
    except FileNotFoundError:
        os.stat(source)  # Raises if it is the source that is missing.
        os.makedirs(os.path.dirname(target), exist_ok=True)
        move(source, target)
    except OSError as cause:
        if cause.errno != errno.EXDEV:
            raise
        _move_to_other_disk(source, target)


def _move_to_other_disk(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    temporary = f"{target}.tmp"  # After a crash, the same move is made again and replaces it.
    try:
        shutil.copyfile(source, temporary)
        if not filecmp.cmp(source, temporary, shallow=False):
            raise OSError(errno.EIO, "what was read back differs from what was written", target)
        sync_file(temporary)
        _retry_while_in_use(os.replace, temporary, target)
    finally:
        remove(temporary)
    remove(source)


def write_whole(path: str, data: bytes | Iterable[bytes], scratch: str | None = None) -> None:
    """Put `data` at `path` in one step, by way of a file in the folder `scratch`.

    It is on the disk when this returns.
    """
    temporary = os.path.join(scratch or os.path.dirname(path), f".{unique()}.tmp")
    try:
        write_new(temporary, [data] if isinstance(data, bytes) else data)
        move(temporary, path)
    finally:
        remove(temporary)
    sync_folder(os.path.dirname(path) or os.curdir)


def link_or_copy(source: str, target: str) -> None:
    """Give a file a second name, or copy it where hard links are not possible."""
    try:
        os.link(source, target)
    except (FileNotFoundError, FileExistsError):
        raise
    except OSError:
        shutil.copyfile(source, target)


def clone_or_copy(source: str, target: str) -> None:
    """Copy a file. Btrfs, XFS and ZFS share the blocks until either file is changed."""
    if sys.platform == "linux":
        import fcntl

        with open(source, "rb") as original, open(target, "wb") as clone, suppress(OSError):
            fcntl.ioctl(clone, _FICLONE, original.fileno())
            return
    shutil.copyfile(source, target)


def sync(descriptor: int) -> None:
    """Flush a file to the disk itself. On macOS, fsync stops at the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Network volumes do not have it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_file(path: str) -> None:
    with open(path, "r+b") as file:
        sync(file.fileno())


def sync_all(paths: Iterable[str]) -> None:
    """Flush files and their folders. Many wait at once, so that the disk can take them together."""
    folders: set[str] = set()

    def sync_if_there(path: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            sync_file(path)
            folders.add(os.path.dirname(path))

    for _ in in_order(sync_if_there, paths, _SYNC_THREADS):
        pass
    for folder in folders | set(map(os.path.dirname, folders)):
        sync_folder(folder)


def sync_folder(path: str) -> None:
    """Flush a folder's entries to the disk, where the platform and the file system can."""
    with suppress(PermissionError):  # Windows cannot open a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as cause:
            if cause.errno not in UNSUPPORTED:
                raise
        finally:
            os.close(descriptor)


def remove(path: str) -> None:
    """Delete a file if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        _retry_while_in_use(os.unlink, path)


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
    if relative.startswith("/") or "\\" in relative or ":" in relative or "\0" in relative:
        return False
    return ".." not in relative.split("/")


def folders_above(path: str) -> Iterator[str]:
    """The folder of an absolute path, and each above that."""
    while (folder := os.path.dirname(path)) != path:
        yield folder
        path = folder


def is_above(folder: str, path: str) -> bool:
    """Whether `path` is `folder` or lies under it. Both are absolute and normalized."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def state_of(status: os.stat_result) -> str:
    """A file's size and time, as text. It changes when the file is replaced."""
    return f"{status.st_size}:{status.st_mtime_ns}"


def stamp_of(status: os.stat_result) -> str:
    """A file's inode and time of change, which no program can set. A copy has another stamp."""
    return f"{status.st_ino:x}:{status.st_ctime_ns:x}"
