"""Find labels in a file that is not read, such as a web page, a program or a log.

Such a file has an entry for each recording: the text from its name up to the next one's. The entries
have one shape, and differ in their words. A log or a player repeats its words.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import islice, pairwise

from audionorm.audio import EXTENSIONS
from audionorm.metadata.finding.mentions import is_like_an_id, mentions_in, recording_named
from audionorm.metadata.lists.columns import names_words

AUDIO_EXTENSION = rf"(?i:{'|'.join(map(re.escape, EXTENSIONS))})\b"
_AUDIO_EXTENSION = re.compile(AUDIO_EXTENSION)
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
_MOST_MESSAGES = 10
"""A log has no more ways of saying what became of a file."""

Words = tuple[str, ...]


def words_of_entries(
    text: str, known_names: Collection[str], is_known_audio: Callable[[str], bool]
) -> list[Words]:
    """The words that a text gives each recording. There are none unless they may be labels.

    `known_names` have been found in the text already. Others are found by their extensions.
    """
    text = f"\n{text[:_MAX_CHARACTERS]}\n"
    if not (known_names or _AUDIO_EXTENSION.search(text)):
        return []
    lines = (line[:_LONGEST_LINE] for line in text.split("\n") if _AUDIO_EXTENSION.search(line))
    further_names = mentions_in(islice(lines, _MAX_LINES), is_known_audio).names
    names = [name for name in {*known_names, *further_names} if is_like_an_id(name)]
    entries = _of_one_shape(_entries(text, names))
    name_words = set(words_in(" ".join(names).replace("_", " ")))
    words = [
        tuple(word for word in words_in(_values(entry)) if word not in name_words)
        for entry in entries
    ]
    return words if _may_be_labels(entries, words) else []


def _entries(text: str, names: Iterable[str]) -> list[str]:
    """Each starts with the character before its recording's name. The last ends with its line."""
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
    """The entries with the most usual brackets and line breaks, if over half have those.

    The rows of a page's tables count whatever their shapes, if most have words of their own.
    """
    shapes = [re.sub(r"[^<>{}\n]", "", entry) for entry in entries]
    for usual, times in Counter(shapes).most_common(1):
        if 2 * times > len(entries):
            return [entry for entry, shape in zip(entries, shapes, strict=True) if shape == usual]
    rows = [entry for entry in entries if "</td>" in entry]
    different_rows = {tuple(words_in(_values(row))) for row in rows}
    return rows if 3 * len(different_rows) > 2 * len(entries) else []


def _values(entry: str) -> str:
    """An entry without the tags of markup, or without the code around a program's strings."""
    if "</" in entry:
        return " ".join(re.findall(r">([^<>]*)", entry))
    if entry[0] in "\"'`":
        return " ".join(match[2] for match in re.finditer(r"""(["'`])(.*?)\1""", entry))
    return entry


def words_in(text: str) -> list[str]:
    """Words with digits are names, times or measures."""
    words = re.findall(r"\w+", text.lower())
    return [word for word in words if not (re.search("[0-9]", word) or _LOG_WORDS.fullmatch(word))]


def _may_be_labels(entries: list[str], words: list[Words]) -> bool:
    """Texts differ from one recording to the next. Classes recur, so a key or a cell must show them."""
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
