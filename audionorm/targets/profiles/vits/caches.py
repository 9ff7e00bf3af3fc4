"""What VITS keeps from earlier runs and trusts without a check. Nothing here is unpickled."""

import os
from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.ids import hash64, named_clip_key
from audionorm.core.text_files import read_lines
from audionorm.targets.profiles.vits.options import VitsOptions

SPECTROGRAM = ".spec.pt"


def stale_spectrogram(path: str, num_samples: int, trainer: VitsOptions) -> Iterator[Finding]:
    """The error for a clip's cached spectrogram, if that is from other audio or other settings."""
    cache = path.removesuffix(".wav") + SPECTROGRAM
    if not os.path.isfile(cache):
        return
    wanted = (trainer.filter_length // 2 + 1) * (num_samples // trainer.hop_length)
    found = _stored_floats(cache)
    # A clip whose name holds its hash cannot have been replaced, so its age says nothing.
    if not named_clip_key(path) and os.stat(cache).st_mtime_ns < os.stat(path).st_mtime_ns:
        problem = "It is older than its audio"
    elif found not in (None, wanted):
        problem = f"It holds {found} values, and its audio and the STFT settings give {wanted}"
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
    """A `.cleaned` list that was made from an earlier version of the list at `path`."""
    cleaned = path + ".cleaned"
    if not (os.path.isfile(cleaned) and os.path.isfile(path)):
        return
    try:
        theirs, ours = (  # The sum is the same in any order of the rows.
            sum(hash64(row.rpartition("|")[0]) for row in read_lines(at) if row)
            for at in (cleaned, path)
        )
    except ConfigError:
        return
    if theirs != ours or os.stat(cleaned).st_mtime_ns < os.stat(path).st_mtime_ns:
        message = (
            f"It no longer matches {os.path.basename(path)}, and it is the list that VITS reads."
        )
        yield error(
            "stale_cache", cleaned, message, "Delete it, or run VITS's preprocess.py again."
        )
