"""The exceptions that audionorm raises, each with the exit code that it stands for."""

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

REMEDIES = {
    "unreadable": "Check that it plays, or get it again",
    "unsupported": "Once that is done, or if you do not need it, name it in `exclude`",
    "damaged": "Get it again, or set on_damage: salvage to keep what decodes",
    "no_audio": "Remove it or, if it has several tracks, choose another `track`",
    "limit": "Check that its header is right, or convert or split it",
    "timeout": "Check that it plays, or raise timeout_seconds",
    "crashed": "Check that it plays, and convert it with another program",
}
"""The reasons for which an input file fails, and what to do about each."""


IN_USE = (5, 32, 33)
"""The errors that Windows gives for a file that another program has open."""

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class AudionormError(Exception):
    """The root of every error that audionorm raises on purpose."""

    exit_code = 1


class ConfigError(AudionormError):
    """Bad usage or settings. Nothing was changed."""

    exit_code = 2


class RunError(AudionormError):
    """The surroundings stopped the run. The same call carries on once they are fixed."""

    exit_code = 4


class ResamplerLostError(RunError):
    """The torchaudio server has stopped. On a cluster, another takes its place."""


class DecodeError(Exception):
    """A fault of one input file, and never of our code. `reason` is a key of REMEDIES."""

    audio: Any = None
    """The file's AudioRef, which `probe` sets."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message


def broken_install(problem: object) -> RunError:
    """The error for a library that is absent or cannot be loaded."""
    return RunError(
        f"A library that audionorm needs cannot be loaded: {problem}. Install audionorm again, in "
        "a virtual environment of its own. `audionorm doctor` shows what is broken."
    )


def no_temporary_space(cause: object) -> RunError:
    """The error for a temporary file that cannot be written."""
    return RunError(
        f"Cannot write to the temporary folder ({cause}). Free some space there, or set TMPDIR "
        "to a folder on a larger disk, and run the same command."
    )


@contextmanager
def writing_temporary() -> Iterator[None]:
    """Turn a lack of temporary space into RunError, so that the file being read is not blamed."""
    try:
        yield
    except OSError as cause:
        # The tempfile module raises ENOENT if it can write to none of its folders.
        is_full = cause.errno in _NO_SPACE or "No usable temporary directory" in str(cause)
        if not is_full:
            raise
        raise no_temporary_space(cause.strerror) from cause


@contextmanager
def importing() -> Iterator[None]:
    """Turn a failed import into the error for a broken install, so that no input file is blamed."""
    try:
        yield
    except Exception as cause:
        # A library can fail to load with any exception, such as OSError for a missing DLL.
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)]
        loading = [
            frame.f_globals["__name__"] for frame in frames if frame.f_code.co_name == "<module>"
        ]
        in_library = any(not name.startswith("audionorm") for name in loading)
        if isinstance(cause, ImportError) or (in_library and not isinstance(cause, MemoryError)):
            raise broken_install(cause) from cause
        raise


@contextmanager
def writing_to(folder: object) -> Iterator[None]:
    """Turn a failure of the file system into a RunError that gives its remedy."""
    try:
        yield
    except OSError as cause:
        if cause.filename2 and getattr(cause, "winerror", None) in IN_USE:
            # Windows reports a sharing violation for the file that is moved, and else denies access.
            blocked = cause.filename2 if cause.winerror == 5 else cause.filename  # type: ignore[attr-defined]
            raise RunError(
                f"{blocked} is open in another program, or is read-only. Close it, or have the virus "
                "scanner leave this folder out, then run the same command to carry on."
            ) from cause
        if getattr(cause, "winerror", None) == 32:
            remedy = "Close the program that has this file open"
        elif cause.errno in _NO_SPACE:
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
