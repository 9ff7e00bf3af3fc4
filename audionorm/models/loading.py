"""Load a model, on a GPU if one works, or say why that cannot be done."""

import importlib
import os
import warnings
from typing import Any

from audionorm.core.errors import RunError
from audionorm.core.extras import install_advice
from audionorm.workers import usable_cores

INSTALL = install_advice("speech")


def load_model(where: str, name: str, device: str) -> Any:
    """An instance of the class at `module:name`, for a hub name or a folder. Raises RunError."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    # oneDNN would keep a convolution for each length of clip that it has seen, which takes gigabytes.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    warnings.simplefilter("ignore")  # This process does nothing else, and its stderr is the user's.
    if os.path.isabs(name) and not os.path.isdir(name):
        raise RunError(
            f"The model {name} cannot be loaded: there is no such folder. Check its path."
        )
    module, _, kind = where.partition(":")
    try:
        import torch

        make = getattr(importlib.import_module(module), kind)
    except (ImportError, OSError) as cause:
        raise RunError(
            f"The settings under `speech` need libraries that cannot be loaded ({cause}). {INSTALL}."
        ) from None
    torch.set_grad_enabled(False)
    torch.set_num_threads(usable_cores())
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return make(name, torch.device(device))
    except Exception as cause:  # The hub, the files and the device each raise their own kinds.
        reason = str(cause).strip().partition("\n")[0] or repr(cause)
        raise RunError(
            f"The model {name or 'silero-vad'} cannot be loaded on {device}: {reason[:300]} Check its "
            "name and the connection to huggingface.co, or give the folder of a copy."
        ) from None
