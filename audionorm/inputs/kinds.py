"""What a file is, by its name and its first bytes."""

import io
import re
from typing import NamedTuple

from audionorm.audio import (
    has_audio_extension,
    identify,
    misnamed_archive,
    pointer_kind,
    unsupported_kind,
)
from audionorm.core.ids import split_extension

HEAD_BYTES = 2**14

_NEVER_AUDIO = frozenset({".txt", ".lab", ".json", ".jpg", ".png", ".srt", ".textgrid", ".pt"})
_IMAGES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".pdf")
_MODELS = (".pt", ".pth", ".ckpt", ".safetensors")
_ARRAYS = (".npy", ".npz", ".pkl", ".h5", ".hdf5", ".mat", ".ark")
_OTHER_BINARIES = (".bin", ".raw", ".pcm", ".mid", ".midi", ".7z", ".rar", ".zst")
_NEVER_TEXT = frozenset({*_IMAGES, *_MODELS, *_ARRAYS, *_OTHER_BINARIES})
_LIST_NAME = re.compile(r"\.(?:csv|tsv|txt|jsonl?|xlsx|ods|srt|vtt)(?:\.\w+)?$", re.IGNORECASE)


class Kind(NamedTuple):
    """`fault` is as in `AudioRef`. What hides audio counts as audio, so that it fails as such."""

    is_audio: bool
    fault: tuple[str, str] | None = None


def kind_by_name(name: str) -> Kind | None:
    """The kind of a file, if there is no need to look inside it."""
    if is_resource_fork(name):
        return Kind(is_audio=False)
    if has_audio_extension(name):
        return Kind(is_audio=True)
    return Kind(is_audio=False) if split_extension(name)[1].lower() in _NEVER_AUDIO else None


def kind_by_content(name: str, head: bytes | None) -> Kind:
    """The kind of any other file but an archive. The `head` of a remote file is not known."""
    if head and identify(io.BytesIO(head))[0]:
        return Kind(is_audio=True)
    is_list = _LIST_NAME.search(name) is not None
    if head and (problem := pointer_kind(head)):
        is_audio = not is_list and unsupported_kind(name, None) is not None
        return Kind(is_audio, ("unreadable", problem) if is_audio or is_list else None)
    problem = unsupported_kind(name, head) or misnamed_archive(name, head or b"")
    return Kind(not is_list, ("unsupported", problem)) if problem else Kind(is_audio=False)


def is_resource_fork(name: str) -> bool:
    """macOS puts one beside each file that it copies or packs."""
    marked = "/" + name
    return marked.rpartition("/")[2].startswith("._") or "/__MACOSX/" in marked


def may_be_text(name: str) -> bool:
    return split_extension(name)[1].lower() not in _NEVER_TEXT
