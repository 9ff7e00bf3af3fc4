"""What the start of one file shows: that it is a list, that it holds no labels, or neither."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from audionorm.audio import has_audio_extension
from audionorm.core.split_names import split_word
from audionorm.metadata import heads, hints
from audionorm.metadata.heads import Head, Mentions
from audionorm.metadata.lists.columns import label_positions, name_columns
from audionorm.metadata.lists.formats import starts_as_known_list
from audionorm.metadata.timed.formats import ALWAYS_TIMED, timed_format_of

_MARK = r"[\t|;]|,(?! )"
_KEY = r"(- )?[\w.]+ ?[:=]"
"""The start of a line of YAML, or of a format like it."""

_JSON_STRING = r'(?P<is_value>:\s*)?(?P<string>"(?:[^"\\]|\\.)*+")(?=(?P<is_key>\s*:))?'
_OVER_MEASURES = re.compile(r"\s*:\s*\[[-\s\[\d,]{0,99}\d\.\d")
"""What follows a key whose value is an array of measures, such as features, and no label."""

_ENOUGH_NAMES = 30


@dataclass
class Evidence:
    """`path` starts at the file's input. `is_sidecar` is whether it is named after a recording."""

    path: str
    head: Head
    is_known_audio: Callable[[str], bool]
    audio_count: int
    is_sidecar: bool

    @cached_property
    def name(self) -> str:
        return os.path.basename(self.path)

    @cached_property
    def lines(self) -> list[str]:
        return self.head.lines()

    @cached_property
    def mentions(self) -> Mentions:
        if self._is_json:
            names = set(filter(self.is_known_audio, self._json_cells))
            return Mentions(names, len(names), has_cell=bool(names))
        return heads.mentions_in(self.lines, self.is_known_audio)

    @cached_property
    def _is_json(self) -> bool:
        return self.head.is_nested and not self.head.text.lstrip().startswith("<")

    @cached_property
    def _json_cells(self) -> list[str]:
        """The keys and their values. An array counts if it is of audio, and no setting or result."""
        cells, items = [], []
        key = ""
        for match in re.finditer(_JSON_STRING, self.head.text):
            string = _unescaped(match["string"])
            if _OVER_MEASURES.match(self.head.text, match.end()):
                continue
            key = string if match["is_key"] else key
            is_of_audio = split_word(key) or re.search("audio|wav|file|path|clip", key)
            if match["is_key"] or match["is_value"] or is_of_audio:
                cells.append(string)
            else:
                items.append(string)
        names = sum(1 for item in items if has_audio_extension(item) or self.is_known_audio(item))
        return cells + items if 3 * names >= 2 * len(items) and names >= len(cells) else cells

    @cached_property
    def _header(self) -> set[str]:
        """Which of `path`, `text`, `caption` and `labels` the first line names."""
        cells = re.split(_MARK, self.lines[0][:2000]) if self.lines else []
        if len(cells) < 2:
            return set()
        columns = set(name_columns(cells, {})) & {"path", "text", "caption"}
        return columns | {"labels"} if label_positions(cells) else columns

    def reason_to_set_aside(self) -> str | None:
        """Why it holds no labels. A header with texts says more than a name such as `call_log`."""
        why = hints.reason_to_set_aside(self.name)
        if why and why != hints.PREDICTIONS and self._header & {"text", "labels"}:
            return None
        return why or heads.reason_to_set_aside(self.head)

    def is_list(self) -> bool:
        """Whether it has rows, and some of them name audio of the input."""
        mentions = self.mentions
        if starts_as_known_list(self.head.text, self.is_known_audio):
            return True
        if not mentions.names or (self.head.is_nested and timed_format_of(self.head.text)):
            return False
        if self.is_sidecar and (self.head.is_nested or not mentions.are_distinctive):
            return mentions.are_distinctive and mentions.are_several
        if not mentions.are_distinctive:
            return self._means_plain_names()
        if self.head.is_nested:
            return mentions.has_cell
        return self._has_rows()

    def _has_rows(self) -> bool:
        """Prose and logs mention audio too, in the middle of a sentence."""
        mentions, lines = self.mentions, self.lines
        most_name_audio = 3 * mentions.lines >= 2 * len(lines)
        first_words = [line.split()[0].rstrip(":") for line in lines]
        if not mentions.has_cell:
            are_sentences = all(map(str.isalpha, first_words)) and all(
                line.count(" ") > 1 for line in lines
            )
            return not are_sentences and (most_name_audio or heads.has_an_id_in_most(lines))
        cells = (re.split(_MARK, line) for line in lines)
        if any(cell.strip(' "') in mentions.names for row in cells if row[1:] for cell in row):
            return True
        return most_name_audio or mentions.lines > 2 or heads.has_an_id_in_most(first_words)

    def _means_plain_names(self) -> bool:
        """Whether numbers or words that are the names of recordings are meant as such."""
        mentions, lines = self.mentions, self.lines
        if "path" in self._header:
            return True
        names = mentions.names
        if not self.head.is_nested:
            first_cells = {re.split(r'[\s|,;:"]', line.lstrip('"'))[0] for line in lines}
            names = {name for name in names if name in first_cells or " " in name}
        if len(names) >= min(_ENOUGH_NAMES, self.audio_count / 2):
            return self.head.is_nested or 2 * mentions.lines >= min(len(lines), _ENOUGH_NAMES)
        is_named_as_list = split_word(self.name) or re.search(
            "transcri|metadata", self.name.lower()
        )
        return bool(names and is_named_as_list)

    def lists_audio_files(self) -> bool:
        """Whether its rows name audio files, whether or not the input has them."""
        if self._is_json:
            return any(has_audio_extension(cell) and " " not in cell for cell in self._json_cells)
        has_rows = self.head.is_nested or heads.has_an_id_in_most(self.lines)
        return has_rows and heads.names_audio_files(self.lines)

    def is_prose_about_audio(self) -> bool:
        """Whether it mentions audio, and is neither subtitles nor keys with their values."""
        with_keys = sum(1 for line in self.lines if re.match(_KEY, line))
        has_keys = 3 * with_keys >= 2 * len(self.lines) and self.mentions.are_several
        return self.mentions.are_distinctive and not (has_keys or timed_format_of(self.head.text))

    def seems_to_hold_labels(self) -> bool:
        """Whether it looks like texts or labels, though it is no list of this audio."""
        if self.name.lower().endswith(ALWAYS_TIMED) or timed_format_of(self.head.text):
            return True
        if not self.lines:
            return False
        if self.mentions.are_distinctive or self.lists_audio_files():
            return True
        if hints.holds_texts(self.name) or hints.promises_texts(self.path):
            return True
        if self.head.is_nested and self.head.is_whole:  # Such as a dataset's title and licence.
            return False
        has_a_row_for_most = not self.head.is_whole or 2 * len(self.lines) >= self.audio_count
        return has_a_row_for_most and bool(
            self._header - {"path"} or hints.promises_labels(self.name)
        )


def _unescaped(string: str) -> str:
    try:
        return str(json.loads(string))
    except ValueError:
        return string[1:-1]
