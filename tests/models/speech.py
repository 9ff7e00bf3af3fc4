"""The real models and recordings that tests use."""

import os

import pytest

from tests import kit

TINY = "openai/whisper-tiny"
SAID = {
    "LJ001-0002": "in being comparatively modern.",
    "LJ001-0008": "has never been surpassed.",
    "LJ001-0013": "than in the same operations with ugly ones.",
}


def require_model(name):
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(name, "config.json")
    except Exception as cause:
        if os.environ.get("AUDIONORM_TEST_MODELS") == "required":
            raise
        pytest.skip(f"{name} cannot be downloaded: {cause}")


def lj(name):
    return next(kit.real_data("corpus").glob(f"**/{name}.wav"))
