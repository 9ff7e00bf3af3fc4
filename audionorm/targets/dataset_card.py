"""The README.md from which Hugging Face's `load_dataset` takes a folder's splits and columns."""

import json
from collections.abc import Mapping
from typing import Any


def split_name(split: str) -> str:
    return "validation" if split == "val" else split


def card_lines(
    files: Mapping[str, str], features: list[dict[str, Any]], checksum: int
) -> list[str]:
    """The card for the files of each split. JSON is YAML.

    datasets keeps a copy of the rows, which it knows only by the folder's name and by this card. So
    the card holds a checksum of the set, and a changed set is read again.
    """
    config = {
        "config_name": f"set_{checksum:08x}",
        "default": True,
        "data_files": [{"split": split_name(split), "path": path} for split, path in files.items()],
        "features": features,
    }
    return ["---", json.dumps({"configs": [config]}, ensure_ascii=False, indent=2), "---"]
