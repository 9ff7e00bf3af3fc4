"""What VITS keeps from earlier runs and trusts without a check. Nothing here is unpickled."""

import os
from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.ids import hash64, named_clip_key
from audionorm.core.text_files import read_lines
from audionorm.targets.target import Target

SPECTROGRAM = ".spec.pt"


def stale_spectrogram(target: Target, path: str, num_samples: int) -> Iterator[Finding]:
    """The error for a clip's cached spectrogram, if that is from other audio or other settings."""
    cache = path.removesuffix(".wav") + SPECTROGRAM
    if not os.path.isfile(cache):
        return
    options = target.trainer
    wanted = (options.filter_length // 2 + 1) * (num_samples // options.hop_length)
    stored = _stored_floats(cache)
    # A clip whose name holds its hash cannot have been replaced, so its age says nothing.
    if not named_clip_key(path) and os.stat(cache).st_mtime_ns < os.stat(path).st_mtime_ns:
        problem = "It is older than its audio"
    elif stored not in (None, wanted):
        problem = f"It holds {stored} values, and its audio and the STFT settings give {wanted}"
    else:
        return
    message = f"{problem}. VITS trusts it, and crashes at random."
    yield error("stale_cache", cache, message, "Delete it. VITS makes it again.")


def _stored_floats(path: str) -> int | None:
    """The size of the one tensor in a file of torch.save, from the directory of its zip."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            tensors = [item for item in archive.infolist() if "/data/" in item.filename]
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return None
    return tensors[0].file_size // 4 if len(tensors) == 1 else None


def stale_cleaned_list(path: str) -> Iterator[Finding]:
    """The error for a `.cleaned` list that was made from an earlier version of its list."""
    path = path.removesuffix(".cleaned")
    cleaned = path + ".cleaned"
    if not (os.path.isfile(cleaned) and os.path.isfile(path)):
        return
    try:
        has_other_rows = _digest_without_texts(cleaned) != _digest_without_texts(path)
    except ConfigError:
        return
    if has_other_rows or os.stat(cleaned).st_mtime_ns < os.stat(path).st_mtime_ns:
        message = (
            f"It no longer matches {os.path.basename(path)}, and it is the list that VITS reads."
        )
        yield error(
            "stale_cache", cleaned, message, "Delete it, or run VITS's preprocess.py again."
        )


def _digest_without_texts(path: str) -> int:
    """A checksum of a list's paths and speakers, which is the same in any order of its rows."""
    return sum(hash64(row.rpartition("|")[0]) for row in read_lines(path) if row)
