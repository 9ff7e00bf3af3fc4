"""Pick strings out of the start of a JSON file, which cannot be parsed since it is cut off."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable

from audionorm.audio import has_audio_extension
from audionorm.core.split_names import split_word
from audionorm.metadata.lists.columns import (
    is_link_header,
    label_positions,
    name_columns,
    names_words,
)

_STRING = r'(?P<is_value>:\s*)?(?P<string>"(?:[^"\\]|\\.)*+")(?=(?P<is_key>\s*:))?'
_OVER_MEASURES = re.compile(r"\s*:\s*\[[-\s\[\d,]{0,99}\d\.\d")
"""What follows a key whose value is an array of measures, such as features, and no label."""

_MAX_KEYS = 50


def strings(text: str) -> list[str]:
    return [_unescaped(match["string"]) for match in re.finditer(_STRING, text)]


def keys_over_words(text: str) -> list[str]:
    """The keys whose values are strings that start with a word."""
    return re.findall(r'"([^"]{1,99})"\s*:\s*"[^"\w]{0,9}[^\W\d]', text)


def is_map_to_audio(text: str) -> bool:
    """Whether it is one object in which every value is an audio file."""
    values = re.findall(r'"\s*:\s*"([^"]*)"', text)
    is_flat = text.count("{") == 1 and "[" not in text
    return is_flat and bool(values) and all(map(has_audio_extension, values))


def count_objects_with_words(text: str) -> int:
    """How often the most frequent key for a text, a caption or a label comes."""
    keys = Counter(re.findall(r'"(\w+)"\s*:\s*"', text))
    return next((times for key, times in keys.most_common() if names_words(key)), 0)


def cells(text: str, is_known_audio: Callable[[str], bool]) -> list[str]:
    """The keys, the values of rows, and arrays of audio. A key that comes once is a setting."""
    table_cells, items = [], []
    values: dict[str, list[str]] = defaultdict(list)
    key = ""
    for match in re.finditer(_STRING, text):
        string = _unescaped(match["string"])
        if _OVER_MEASURES.match(text, match.end()) and not names_words(string):
            continue
        key = string if match["is_key"] else key
        is_of_audio = split_word(key) or re.search("audio|wav|file|path|clip", key)
        if match["is_value"]:
            values[key].append(string)
        elif match["is_key"] or is_of_audio:
            table_cells.append(string)
        else:
            items.append(string)
    is_row = text.lstrip()[0] == "[" or any(map(_is_of_a_row, table_cells[:_MAX_KEYS]))
    for key, of_one_key in values.items():
        if (len(of_one_key) > 1 or is_row) and not is_link_header(key):
            table_cells += of_one_key
    names = sum(1 for item in items if has_audio_extension(item) or is_known_audio(item))
    are_rows = re.match(r"\s*\[\s*\[", text)
    are_names = 3 * names >= 2 * len(items) and names >= len(table_cells)
    return table_cells + items if are_rows or are_names else table_cells


def _is_of_a_row(key: str) -> bool:
    """Whether a key of JSON is an id, or a column that settings do not have."""
    if re.search(r"^\d|\d\d", key) or key == "audio_filepath" or label_positions([key]):
        return True
    return name_columns([key], {})[0] in ("text", "caption", "speaker", "split", "duration")


def _unescaped(string: str) -> str:
    try:
        return str(json.loads(string))
    except ValueError:
        return string[1:-1]
