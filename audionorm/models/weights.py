"""Which weights a model's name stands for on this machine. Only `onnx_file` downloads."""

import os
import re

from audionorm.core import files
from audionorm.core.records import AudioRef
from audionorm.inputs import local_file

_NOT_WEIGHTS = (".md", ".log")
_ON_THE_HUB = re.compile(r"(\w[\w.-]*/[\w.-]+)/(.+\.onnx)")


def onnx_file(checkpoint: str) -> str:
    """The path of a model: a file, the one in a folder, or OWNER/REPOSITORY/FILE on the hub."""
    paths = [file.path for file in weight_files(checkpoint) if file.path.endswith(".onnx")]
    if len(paths) == 1:
        return paths[0]
    if os.path.exists(checkpoint) or not _ON_THE_HUB.fullmatch(checkpoint):
        raise ValueError(
            "it is not an .onnx file, a folder with one, or OWNER/REPOSITORY/FILE.onnx."
        )
    from huggingface_hub import hf_hub_download

    return hf_hub_download(*_ON_THE_HUB.findall(checkpoint)[0])


def weight_files(checkpoint: str) -> list[AudioRef]:
    """The files of a model that are here. A folder's subfolders, with earlier steps, do not count."""
    if os.path.isfile(checkpoint):
        return [local_file(checkpoint)]
    if on_the_hub := _ON_THE_HUB.fullmatch(checkpoint):
        path = _downloaded(*on_the_hub.groups())
        return [local_file(path)] if path else []
    paths = [
        os.path.join(checkpoint, name)
        for name in files.names_in(checkpoint)
        if not name.startswith(".") and not name.endswith(_NOT_WEIGHTS)
    ]
    return [local_file(path) for path in paths if os.path.isfile(path)]


def hub_commit(checkpoint: str) -> str | None:
    """The commit of a model from the hub, if it has been downloaded."""
    path = _downloaded(checkpoint, "config.json")
    return os.path.basename(os.path.dirname(path)) if path else None


def _downloaded(repository: str, name: str) -> str | None:
    try:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(repository, name)
    except (ImportError, ValueError):  # Loading the model names the fault.
        return None
    return path if isinstance(path, str) else None
