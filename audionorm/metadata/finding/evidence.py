"""What the start of one file shows: that it is a list, that it holds no labels, or neither."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from audionorm.audio import has_audio_extension
from audionorm.core.ids import stem
from audionorm.core.split_names import split_word
from audionorm.metadata.finding import hints, json_text, no_labels
from audionorm.metadata.finding.entries import Words, words_in_entries, words_in_rows
from audionorm.metadata.finding.heads import Head
from audionorm.metadata.finding.mentions import (
    Mentions,
    has_an_id_in_most,
    ids_in,
    mentions_in,
    names_audio_files,
)
from audionorm.metadata.finding.no_labels import NoLabels
from audionorm.metadata.lists.cells import has_digits
from audionorm.metadata.lists.columns import label_positions, name_columns, names_words
from audionorm.metadata.lists.formats import starts_as_known_list
from audionorm.metadata.timed.formats import ALWAYS_TIMED, timed_format_of

_MARK = r"[\t|;]|,(?! )"
_SETTING = re.compile(
    r"(?:- )?(?:\w+ ){0,2}-{0,2}(?P<key>[A-Za-z_$][\w./\[\]-]*) ?(?::(?= |$)|[:+=>]?=) ?(?P<value>.*)"
)
"""A line of YAML or of INI, or an assignment."""

_SENTENCE = re.compile(r"[^\W\d][^=({]*( [^=({ ]+){3}")
_REST_OF_A_NAME = r"\d+\)|[\w -]+\)[\w-]*(\.\w{2,4})?[\t|,;] ?[^\s/#]"
"""What follows the bracket in `take(2)` or in the row `song(live).wav,rock`, which are no calls."""

_CODE = re.compile(
    rf"(\w+ ){{0,3}}[\w.:!$]+\((?!{_REST_OF_A_NAME}).*|"
    r".*(^|[ )])[{\[(]|[\])}].{0,2}|//.*|\S+[=>~]=\d\S*|\"[^\"]*\",|"
    r"(import|package|using|from \S+ import|include|recursive-include) \S+( \S+)?"
)
"""A call, the start or the end of a block, a comment, a version, an item or an import."""

_WEB_PAGE = r"(?i)\s*<(!doctype html|!--|html|head|body|div|table|meta|audio|h\d|p>)"
_WORDS = r"( [^\W\d_]+,?){3}|[\u0e00-\ud7ff]{6}"
_TIMED_LABEL = re.compile(r"[\d.]+[\s,]+[\d.]+[\s,]+[^\W\d]")

ENOUGH_NAMES = 30
_FEW_NAMES = 3
_MANY_SETTINGS = 6


@dataclass
class Evidence:
    """`path` starts at the file's input. `is_sidecar` is whether it is named after a recording."""

    path: str
    head: Head
    is_known_audio: Callable[[str], bool] = lambda name: False
    audio_count: int = 0
    is_sidecar: bool = False
    read_whole: Callable[[], str] = lambda: ""
    sample_of_names: Collection[str] = ()

    @cached_property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def about_half(self) -> float:
        """How many rows show that a file is about most of the recordings."""
        return min(ENOUGH_NAMES, self.audio_count / 2)

    @cached_property
    def whole_text(self) -> str:
        return self.head.text if self.head.is_whole else self.read_whole()

    @cached_property
    def lines(self) -> list[str]:
        return self.head.lines()

    @cached_property
    def mentions(self) -> Mentions:
        if self._is_json:
            names = set(filter(self.is_known_audio, self._json_cells))
            return Mentions(names, len(names), has_cell=bool(names))
        return mentions_in(self.lines, self.is_known_audio)

    @cached_property
    def _is_json(self) -> bool:
        return self.head.is_nested and not self.head.text.lstrip().startswith("<")

    @cached_property
    def _json_cells(self) -> list[str]:
        return json_text.cells(self.head.text, self.is_known_audio)

    @cached_property
    def _header(self) -> set[str]:
        """Which of `path`, `text`, `caption` and `labels` the first line names."""
        cells = re.split(_MARK, self.lines[0][:2000]) if self.lines else []
        if len(cells) < 2 or any(cell.strip().count(" ") > 5 for cell in cells[:2]):
            return set()
        columns = set(name_columns(cells, {})) & {"path", "text", "caption"}
        return columns | {"labels"} if label_positions(cells) else columns

    def reason_to_set_aside(self) -> NoLabels | None:
        """Why it holds no labels. Its name counts only where its content does not show any."""
        if no_labels.is_a_toolkits_result(self.path):
            return NoLabels.PREDICTIONS
        by_name = no_labels.kind_by_name(self.name)
        if by_name and by_name != NoLabels.PREDICTIONS and self._has_header_of_labels():
            return None
        if by_content := no_labels.kind_by_content(self.head):
            return by_content
        if self.is_sidecar and self._has_only_settings():
            return NoLabels.PROGRAM
        if by_name in (None, NoLabels.PREDICTIONS, NoLabels.DOCUMENT):
            return by_name  # Those two may give each recording words that are no labels.
        if by_name in (NoLabels.NOTES, NoLabels.DICTIONARY) and (
            self.is_sidecar or self.is_table or hints.promises_labels(self.name)
        ):
            return None
        return None if self.words_of_recordings else by_name

    def has_references(self) -> bool:
        """Whether it gives recordings sentences, and has a heading or a key such as `ground_truth`."""
        headings = re.findall(r'"(\w+)":', self.head.text)
        if self.lines and not self._is_json:
            headings = re.split(_MARK, self.lines[0])
        has_sentences = self.mentions.are_several and self.has_a_sentence_for_most()
        return has_sentences and any(map(hints.is_reference, headings))

    def _has_only_settings(self) -> bool:
        """Whether it has many keys, and no text, label or speaker among them."""
        keys = [key for key, _ in self._settings]
        if len(keys) < max(_MANY_SETTINGS, len(self.lines) / 2) or self.head.is_nested:
            return False
        has_sentence = any(_SENTENCE.fullmatch(value.strip('"')) for _, value in self._settings)
        has_labels = any(map(names_words, keys)) or "speaker" in name_columns(keys, {})
        return not (has_sentence or has_labels or timed_format_of(self.head.text))

    def _has_header_of_labels(self) -> bool:
        if not self._header & {"text", "labels"}:
            return False
        return "path" in self._header or 2 * self.mentions.lines >= len(self.lines)

    @cached_property
    def is_table(self) -> bool:
        """Whether it has a header for labels, or the first cell of most lines is a recording."""
        rows = [line for line in self.lines if self.is_known_audio(re.split(_MARK, line)[0])]
        return 3 * len(rows) >= 2 * len(self.lines) > 0 or self._has_header_of_labels()

    @cached_property
    def words_of_recordings(self) -> list[Words]:
        """The words that it gives each recording, in any form, if it gives most of them some."""
        words = words_in_entries(self.whole_text, self.mentions.names, self.is_known_audio)
        if len(words) < self.about_half:
            words = words_in_rows(self.whole_text, self.sample_of_names)
        return words if len(words) >= self.about_half else []

    @cached_property
    def is_program(self) -> bool:
        """Whether it is code or settings. These may mention audio, but have no row for it."""
        if self.head.text.startswith("#!/"):
            return True
        if self.is_sidecar or self.head.is_nested or timed_format_of(self.head.text):
            return False
        code = sum(1 for line in self.lines if _CODE.fullmatch(line[:500]))
        settings = sum(1 for _, value in self._settings if not _SENTENCE.fullmatch(value))
        is_mostly_so = 2 * (code + settings) >= len(self.lines) > 0
        return is_mostly_so and (code > 0 or not self.has_records)

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        """The key and the value of each line that has them, and that starts with no id."""
        settings = []
        for line in self.lines:
            first_word = re.split(r"[\s:=]", line)[0]
            is_row = re.search(r"\d$|\d\d", first_word) or self.is_known_audio(first_word)
            if not is_row and (match := _SETTING.fullmatch(line[:500])):
                settings.append((match["key"], match["value"]))
        return settings

    @cached_property
    def has_records(self) -> bool:
        """Whether the same keys come for one recording after another, as in YAML. That is not read."""
        keys = Counter(key for key, _ in self._settings)
        repeats = sum(times for times in keys.values() if times > 1)
        has_keys = 3 * repeats >= len(self.lines) and not self.head.is_nested
        return has_keys and (self.mentions.are_several or self.lists_audio_files)

    def is_list(self) -> bool:
        """Whether it has rows, and some of them name audio of the input."""
        mentions = self.mentions
        if starts_as_known_list(self.head.text, self.is_known_audio):
            return True
        if self._is_json and json_text.is_map_to_audio(self.head.text):
            return bool(self.words_of_recordings)
        if not mentions.names or self.has_records or self.is_code:
            return False
        if self.head.is_nested and timed_format_of(self.head.text):
            return False
        if self.is_sidecar and not self._is_about_others():
            return False
        if not mentions.are_distinctive:
            return self._means_plain_names()
        if self.head.is_nested:
            return mentions.has_cell and (self._is_json or self._is_about_several())
        return self._has_rows()

    @property
    def is_code(self) -> bool:
        """Whether it is a program or a web page. Labels in those are not read."""
        is_named_so = no_labels.kind_by_name(self.name) == NoLabels.PROGRAM and not self.is_table
        return is_named_so or self.is_program or re.match(_WEB_PAGE, self.head.text) is not None

    def _is_about_others(self) -> bool:
        """Whether a file that is named after one recording has rows for others. Numbers may count rows."""
        mentions = self.mentions
        if mentions.are_distinctive:
            return mentions.are_several
        are_pairs = all(len(re.findall(r"[\t|]+", line)) == 1 for line in self.lines)
        return are_pairs and len(mentions.names) >= ENOUGH_NAMES

    def _is_about_several(self) -> bool:
        return self.mentions.are_several or self.audio_count == 1

    def _has_rows(self) -> bool:
        """Prose and logs mention audio too, in the middle of a sentence."""
        mentions, lines = self.mentions, self.lines
        header_lines = 1 if re.fullmatch(r"\w+", lines[0]) else 0
        most_name_audio = 3 * mentions.lines >= 2 * (len(lines) - header_lines)
        first_words = [line.split()[0].rstrip(":") for line in lines]
        if not mentions.has_cell:
            sentences = [line for line in lines if re.match(r"[^\W\d_]+ .* ", line)]
            if 3 * len(sentences) >= 2 * len(lines):
                return mentions.lines >= len(lines) - 1 and bool(self.words_of_recordings)
            return most_name_audio or (len(lines) > 3 and has_an_id_in_most(lines))
        rows = [cells for line in lines if (cells := re.split(_MARK, line))[1:]]
        is_table = "path" in self._header or 3 * len(rows) >= len(lines)
        if is_table and any(cell.strip(' "') in mentions.names for row in rows for cell in row):
            return True
        are_many = mentions.lines > max(2, len(lines) / 5)
        return most_name_audio or are_many or has_an_id_in_most(first_words)

    def _means_plain_names(self) -> bool:
        """Whether numbers or words that are the names of recordings are meant as such."""
        mentions, lines = self.mentions, self.lines
        if "path" in self._header:
            return True
        names = mentions.names
        if not self.head.is_nested:
            first_cells = {re.split(r'[\s|,;:"]', line.lstrip('"'))[0] for line in lines}
            names = {name for name in names if name in first_cells or " " in name}
        if len(names) >= self.about_half:
            return self.head.is_nested or 2 * mentions.lines >= min(len(lines), ENOUGH_NAMES)
        return bool(names and (split_word(self.name) or hints.promises_labels(self.name)))

    def names_further_on(self, has_audio: Callable[[str], bool]) -> set[str]:
        """The names of audio in all of a long table. Its header or its name may show that numbers are."""
        has_numbers = "path" in self._header or hints.promises_labels(self.name)
        if not (has_numbers or has_an_id_in_most(self.lines)):
            return set()
        names = set[str]()
        for line in self.whole_text.splitlines():
            first_cell = re.split(r"[\t|,;]", line, maxsplit=1)[0].strip(' "')
            names.update(filter(has_audio, ids_in(line)))
            if has_numbers and first_cell.isdecimal() and has_audio(first_cell):
                names.add(first_cell)
            if len(names) > ENOUGH_NAMES:
                break
        return names

    def row_ids(self) -> set[str]:
        """The first cells and the ids in a file with words, or the keys of JSON that have some."""
        if self._is_json and (keys := json_text.keys_over_words(self.head.text)):
            return set(keys).union(*map(ids_in, self.lines))
        ids = set[str]()
        lines_with_words = 0
        for line in self.lines:
            if row := re.match(r'"?([^\t|,;:"]{1,99})"?[\t|,;:].*[^\W\d]{2}', line):
                ids.add(row[1].strip())
            words = re.split(r"[\s|,;:]+", line)
            ids.update(map(stem, filter(has_digits, [words[0].strip('".'), *ids_in(line)])))
            lines_with_words += 1 if any(map(str.isalpha, words)) else 0
        return ids if lines_with_words >= max(2, self.about_half) else set()

    def has_ids(self) -> bool:
        """Whether its rows start with ids, so that it is not about one recording."""
        if self.head.is_nested:
            return False
        first_words = [re.split(r"[\s|,;]", line)[0] for line in self.lines]
        return has_an_id_in_most(first_words) or self.lists_audio_files

    @cached_property
    def lists_audio_files(self) -> bool:
        """Whether its rows name audio files, whether or not the input has them."""
        if self._is_json:
            return any(has_audio_extension(cell) and " " not in cell for cell in self._json_cells)
        has_rows = self.head.is_nested or has_an_id_in_most(self.lines)
        return has_rows and names_audio_files(self.lines)

    def is_prose_about_audio(self) -> bool:
        """Whether it mentions audio, and nothing shows that it has labels for it."""
        is_more = self.has_records or hints.promises_labels(self.name)
        return self.mentions.are_distinctive and not (is_more or timed_format_of(self.head.text))

    def has_objects_with_words(self) -> bool:
        """Whether it is JSON with a text, a caption or a label for about each recording."""
        enough = max(2, self.about_half)
        return self._is_json and json_text.count_objects_with_words(self.head.text) >= enough

    def has_a_sentence_for_most(self) -> bool:
        """Whether its cells or values hold about as many sentences as there are recordings, or more."""
        if self._is_json:
            cells = json_text.strings(self.head.text)
        else:
            rows = [re.split(_MARK, line) for line in self.lines]
            cells = [cell for row in rows if row[1:] and len(row) == len(rows[-1]) for cell in row]
        sentences = {cell for cell in cells if re.search(_WORDS, cell)}
        return len(sentences) >= max(_FEW_NAMES, self.about_half)

    def seems_to_hold_labels(self) -> bool:
        """Whether it looks like texts or labels, though it is no list of this audio."""
        if self.name.lower().endswith(ALWAYS_TIMED) or timed_format_of(self.head.text):
            return True
        if not self.lines:
            return False
        if all(map(_TIMED_LABEL.match, self.lines)):
            return True
        if self.mentions.are_distinctive or self.lists_audio_files:
            return True
        if hints.meaning_of_file(self.name) == "text" or hints.promises_labels(
            os.path.dirname(self.path)
        ):
            return True
        if self.head.is_nested and self.head.is_whole:  # Such as a dataset's title and licence.
            return False
        has_a_row_for_most = not self.head.is_whole or 2 * len(self.lines) >= self.audio_count
        return has_a_row_for_most and bool(
            self._header - {"path"} or hints.promises_labels(self.name)
        )
