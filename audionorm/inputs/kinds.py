"""What a file may be, by its name."""

from audionorm.core.ids import split_extension

_NEVER_AUDIO = frozenset({".txt", ".lab", ".json", ".jpg", ".png", ".srt", ".textgrid", ".pt"})
_IMAGES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".pdf")
_MODELS = (".pt", ".pth", ".ckpt", ".safetensors")
_ARRAYS = (".npy", ".npz", ".pkl", ".h5", ".hdf5", ".mat", ".ark", ".arrow")
_OTHER_BINARIES = (".bin", ".raw", ".pcm", ".mid", ".midi", ".7z", ".rar", ".zst")
_NEVER_TEXT = frozenset({*_IMAGES, *_MODELS, *_ARRAYS, *_OTHER_BINARIES})


def is_resource_fork(name: str) -> bool:
    """macOS puts one beside each file that it copies or packs."""
    marked = "/" + name
    return marked.rpartition("/")[2].startswith("._") or "/__MACOSX/" in marked


def may_be_audio(name: str) -> bool:
    return split_extension(name)[1].lower() not in _NEVER_AUDIO


def may_be_text(name: str) -> bool:
    return split_extension(name)[1].lower() not in _NEVER_TEXT
