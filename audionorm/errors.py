"""The exceptions that audionorm raises, each with the exit code that it stands for."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class AudionormError(Exception):
    """The root of every error that audionorm raises on purpose."""

    exit_code = 1


class ConfigError(AudionormError):
    """Bad usage or settings. Nothing was changed."""

    exit_code = 2


class RunError(AudionormError):
    """The surroundings stopped the run. The same call carries on once they are mended."""

    exit_code = 4


@contextmanager
def writing_to(folder: object) -> Iterator[None]:
    """Turn a failure of the file system into a RunError that gives its remedy."""
    try:
        yield
    except OSError as cause:
        if cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Free some space"
        elif cause.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            remedy = "Give this user the right to write there"
        else:
            remedy = "Check the path and the disk"
        where = f" ({cause.filename})" if cause.filename else ""
        raise RunError(
            f"Cannot write to {folder}: {cause.strerror or cause}{where}. {remedy}, then run the "
            "same command to carry on."
        ) from cause
