"""Find the words that a file of any form gives each recording, as a web page or a program may.

Such words are probably labels if they differ from one recording to the next. A log or a player
names the recordings too, but says much the same of each.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import islice, pairwise

from audionorm.audio import EXTENSIONS, has_audio_extension
from audionorm.metadata.finding.mentions import is_like_an_id, mentions_in, recording_named
from audionorm.metadata.lists.columns import names_words

_AUDIO_EXTENSION = re.compile(rf"(?i:{'|'.join(map(re.escape, EXTENSIONS))})\b")
_LOG_WORDS = re.compile(
    r"ok|done|pass(ed)?|success\w*|fail\w*|error|warning|info|skip\w*|kept|dropped|(accep|rejec)ted|"
    r"convert\w*|process\w*|resampl\w*|cop(y|ied)|saved|true|false|none|mono|stereo|pcm|k?hz|[km]b"
)
_CELL_AFTER_NAME = re.compile(
    r""".[^\n"'<|,;\t]*+(?:["'] ?[:,] ?["'\[]| ?[|,;\t]|</td>)""", re.DOTALL
)
_MAX_CHARACTERS = 2**20
_MAX_LINES = 200
_LONGEST_LINE = 20_000
_LONGEST_ENTRY = 3000
_FEW_LETTERS = 20
_MOST_MODELS = 8
"""A page that compares models has no more recordings of one sentence."""

_MOST_MESSAGES = 10
"""A log has no more ways of saying what became of a file."""

Words = tuple[str, ...]


def words_in_rows(text: str, names: Iterable[str]) -> list[Words]:
    """For each line in which a cell is one of some names, the words of its other cells."""
    rows = {}
    for name in filter(text.__contains__, names):
        if match := re.search(rf"{re.escape(name)}(?<![\w.-].{{{len(name)}}})(?![\w-])", text):
            before = text[max(0, match.start() - _LONGEST_ENTRY) : match.start()]
            after = text[match.start() : match.end() + _LONGEST_ENTRY]
            line = before.rpartition("\n")[2] + after.partition("\n")[0]
            rows[line] = _other_cells(name, line)
    words = list(filter(None, rows.values()))
    return words if len(set(words)) > 1 else []


def _other_cells(name: str, line: str) -> Words:
    """A lone digit may be a class."""
    cells = [cell.strip(" \"'\r") for cell in re.split(r"[\t|,;]", line)]
    others = [cell for cell in cells if name not in (recording_named(cell), os.path.basename(cell))]
    if len(others) == len(cells):
        return ()
    if len(others) == 1 and re.fullmatch(r"\d", others[0]):
        return tuple(others)
    return tuple(_words_in(" ".join(cell for cell in others if not has_audio_extension(cell))))


def words_in_entries(
    text: str, known_names: Collection[str], is_known_audio: Callable[[str], bool]
) -> list[Words]:
    """The words of each entry, which is the text from one recording's name up to the next one's.

    `known_names` have been found in the text already. Others are found by their extensions.
    """
    text = f"\n{text[:_MAX_CHARACTERS]}\n"
    if not (known_names or _AUDIO_EXTENSION.search(text)):
        return []
    lines = (line[:_LONGEST_LINE] for line in text.split("\n") if _AUDIO_EXTENSION.search(line))
    further_names = mentions_in(islice(lines, _MAX_LINES), is_known_audio).names
    names = [name for name in {*known_names, *further_names} if is_like_an_id(name)]
    name_words = set(_words_in(" ".join(names).replace("_", " ")))

    def words_of(entry: str) -> Words:
        return tuple(word for word in _words_in(_values(entry)) if word not in name_words)

    entries = _entries(text, names)
    alike = _of_one_shape(entries)
    words = list(map(words_of, alike))
    if _may_be_labels(alike, words):
        return words
    words = [words_of(entry) for entry in entries if "</" in entry]
    return words if _fill_a_page(words) else []


def _fill_a_page(words: list[Words]) -> bool:
    """Whether most players have words of their own, or there is a sentence for every few of them."""
    sentences = {entry for entry in words if len(entry) > 3 or len("".join(entry)) > _FEW_LETTERS}
    are_own = 3 * len(set(filter(None, words))) > max(6, 2 * len(words))
    return are_own or len(sentences) >= max(3, len(words) / _MOST_MODELS)


def _entries(text: str, names: Iterable[str]) -> list[str]:
    """Cut a text before each name, keeping any opening quote. The last entry ends with its line."""
    starts: dict[str, int] = {}
    for name in names:
        if match := re.search(rf"{re.escape(name)}(?<![\w./-].{{{len(name)}}})(?!\w)", text):
            recording = recording_named(name)
            starts[recording] = min(match.start() - 1, starts.get(recording, len(text)))
    edges = sorted(set(starts.values()))
    if edges:
        edges.append(text.index("\n", edges[-1] + 1))
    return [text[start:end] for start, end in pairwise(edges) if end - start < _LONGEST_ENTRY]


def _of_one_shape(entries: list[str]) -> list[str]:
    """The entries that share a template, with the same brackets and lines, if over half do."""
    shapes = [re.sub(r"[^<>{}\n]", "", entry) for entry in entries]
    for usual, times in Counter(shapes).most_common(1):
        if 2 * times > len(entries):
            return [entry for entry, shape in zip(entries, shapes, strict=True) if shape == usual]
    return []


def _values(entry: str) -> str:
    """An entry without the tags of markup, or without the code around a program's strings."""
    if "</" in entry:
        return " ".join(re.findall(r">([^<>]*)", entry))
    if entry[0] in "\"'`":
        return " ".join(match[2] for match in re.finditer(r"""(["'`])(.*?)\1""", entry))
    return entry


def _words_in(text: str) -> list[str]:
    """The words of a text, without those of logs, and without names or measures that have digits."""
    words = re.findall(r"\w+", text.lower())
    return [word for word in words if not (re.search("[0-9]", word) or _LOG_WORDS.fullmatch(word))]


def _may_be_labels(entries: list[str], words: list[Words]) -> bool:
    """Whether the words stand under a key such as `label`, fill a cell, or vary as texts do."""
    if len(set(filter(None, words))) < 2:
        return False
    keys = re.findall(r"""(\w+)["']?\s*[:=]""", re.sub(r"[<>][^<>]*>", "", entries[0]))
    if any(map(names_words, keys)):
        return True
    if {"title", "artist"} & set(keys):  # It is a player's list.
        return False
    are_rows = all(
        _CELL_AFTER_NAME.match(entry) and ("</td>" in entry or entry.count("\n") < 2)
        for entry in entries
    )
    return are_rows or _are_varied(words)


def _are_varied(words: list[Words]) -> bool:
    """Whether there are many kinds of entry, or most are unique and differ in several words."""
    counts = Counter(words)
    if len(counts) > _MOST_MESSAGES:
        return True
    unique = [entry for entry, times in counts.items() if times == 1]
    all_words = [word for entry in unique for word in entry]
    shared = set(words[0]).intersection(*words)
    return 2 * len(unique) > len(words) and len("".join(set(all_words) - shared)) > _FEW_LETTERS
