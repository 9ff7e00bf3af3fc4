"""Files that have a path of their own on a disk."""

import os

from audionorm.core.files import stamp_of, state_of
from audionorm.core.records import AudioRef


def stat_file(path: str, name: str = "") -> tuple[AudioRef, int]:
    """A file with its size and version, and its mode. The mode is 0 if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return AudioRef(name=name, path=path), 0
    file = AudioRef(
        name=name, path=path, size=status.st_size, version=state_of(status), stamp=stamp_of(status)
    )
    return file, status.st_mode


def local_file(path: str, name: str = "") -> AudioRef:
    """The file at a path on a disk. One that is absent fails when it is opened."""
    return stat_file(path, name)[0]
