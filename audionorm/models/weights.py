"""Which weights a model's name stands for on this machine. Nothing is downloaded."""

import os

from audionorm.core import files
from audionorm.core.records import AudioRef
from audionorm.inputs import local_file

_NOT_WEIGHTS = (".md", ".log")


def weight_files(checkpoint: str) -> list[AudioRef]:
    """The files of a model in a folder. Its subfolders, such as earlier checkpoints, are not loaded."""
    paths = [
        os.path.join(checkpoint, name)
        for name in files.names_in(checkpoint)
        if not name.startswith(".") and not name.endswith(_NOT_WEIGHTS)
    ]
    return [local_file(path) for path in paths if os.path.isfile(path)]


def hub_commit(checkpoint: str) -> str | None:
    """The commit of a model from the hub, if it has been downloaded."""
    try:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(checkpoint, "config.json")
    except (ImportError, ValueError):  # Loading the model names the fault.
        return None
    return os.path.basename(os.path.dirname(path)) if isinstance(path, str) else None
