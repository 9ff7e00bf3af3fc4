"""Work out what the columns of a list mean from what they hold alone. Doubt raises AmbiguousError."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from audionorm.audio import has_audio_extension
from audionorm.core.config.conditions import EXTRA
from audionorm.core.ids import stem
from audionorm.core.languages import is_known_language
from audionorm.core.split_names import SPLIT_WORDS
from audionorm.metadata.lists.cells import (
    AmbiguousError,
    Column,
    Kind,
    columns_of,
    describe_sounds,
    has_codes,
    has_digits,
    is_like_a_file,
    is_machine_data,
    kind_of,
    most_varied,
    path_position,
)
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point
from audionorm.metadata.times import is_time, parse_seconds

_EMOTION = re.compile(
    "(?i)neutral|angry|happy|sad|surprised?|fear|disgust|calm|中立|生气|快乐|伤心|惊喜"
)
_IN_BRACES = re.compile(r"\{[^{}]+\}")
_TOKEN_IDS = re.compile(r"(?=.*\d\d)(\d++\s++){4}[\d\s]*+")
_PROGRESS = re.compile(r"(?i)(un)?checked|done|to ?do|redo|fixed|verified|(remark|note|comment)s?")
_RATING = re.compile(r"(?i)ok(ay)?|good|bad|noisy")
"""Beside a text, these are remarks too. Without one, they may be the classes."""


def guess_columns(file: ListFile, rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """Our name for each column of a list that has no header."""
    all_columns = columns_of(rows, width)
    path = path_position(file, rows, width)
    if file.recording and all_columns[path].mostly(is_time):
        path = -1  # The rows of one recording need not name it.
    columns = [column for column in all_columns if _may_be_label(column, path)]
    columns = [
        column for column in columns if path < 0 or not _holds_ids(column, all_columns[path])
    ]
    names = {path: "path"} | _times(
        columns, several_rows_each=path < 0 or all_columns[path].repeats
    )
    for column in columns:
        words = {value.lower() for value in column.values}
        if words <= SPLIT_WORDS.keys() and (len(columns) > 1 or len(words) > 1):
            names[column.position] = "split"
        elif all(map(_EMOTION.fullmatch, words)) and len(columns) > 1:
            names[column.position] = "labels"
        elif _holds_data(file, column, columns) or _holds_remarks(column, columns):
            names[column.position] = _unnamed(column)
    columns = [column for column in columns if column.position not in names]
    has_blank_end = path < width - 1 and not any(row[-1] for row in rows)
    is_about_pairs = sum(column.mostly(has_audio_extension) for column in all_columns) > 1
    if "labels" in names.values() or is_about_pairs:
        names |= _speech(file, columns, all_columns[path]) if any(map(_is_prose, columns)) else {}
    elif not columns:
        names |= {width - 1: "text"} if has_blank_end else {}  # No text has been typed yet.
    elif has_blank_end and file.meaning == "text" and _is_speaker(columns):
        names |= {columns[0].position: "speaker", width - 1: "text"}
    else:
        names |= _other_than_speech(file, columns) or _speech(file, columns, all_columns[path])
    return [names.get(position, "skip") for position in range(width)]


def _holds_data(file: ListFile, column: Column, columns: list[Column]) -> bool:
    """Classes may be written as `[0, 7]` or as paths. FastSpeech 2 has phones in braces."""
    if "labels" in (file.meaning, file.default_meaning) and len(columns) == 1:
        return column.mostly(is_like_a_file)
    are_phones = column is not columns[-1] and column.mostly(_IN_BRACES.fullmatch)
    return are_phones or column.mostly(is_machine_data)


def _holds_remarks(column: Column, columns: list[Column]) -> bool:
    """Whether a further column says `checked`, or follows the text with a phrase in a few rows."""
    if column is not columns[0] and column.mostly(_PROGRESS.fullmatch):
        return True
    texts = [other for other in columns if other.position < column.position and _is_prose(other)]
    if not texts or texts[-1].resembles(column):
        return False
    is_sparse = column.kind >= Kind.PHRASE and 2 * len(column.values) < len(texts[-1].values)
    return is_sparse or column.mostly(
        lambda value: _RATING.fullmatch(value) or _PROGRESS.fullmatch(value)
    )


def _is_speaker(columns: list[Column]) -> bool:
    return len(columns) == 1 and columns[0].kind <= Kind.NAME and columns[0].repeats


def _times(columns: list[Column], *, several_rows_each: bool) -> dict[int, str]:
    """A start and an end. It takes some rows to tell an end from a duration."""
    numbers = [column for column in columns if column.mostly(is_time)]
    for starts, ends in pairwise(numbers):
        has_fractions = Kind.NUMBER in map(kind_of, starts.values + ends.values)
        if ends.position != starts.position + 1 or not has_fractions:
            continue
        spans = list(filter(None, map(_span, starts.cells, ends.cells)))
        if sum(1 for start, _ in spans if start) > 1 and all(start < end for start, end in spans):
            return {starts.position: "start", ends.position: "end"}
        if several_rows_each and starts.kind == ends.kind == Kind.NUMBER:
            raise AmbiguousError(f"{_numbered([starts, ends])} may hold times, or other numbers")
    return {}


def _span(start: str, end: str) -> tuple[Decimal, Decimal] | None:
    try:
        return parse_seconds(start), parse_seconds(end)
    except ValueError:
        return None


def _other_than_speech(file: ListFile, columns: list[Column]) -> dict[int, str]:
    """The names of columns that hold classes, or what the list's name says. Empty for speech."""
    if file.meaning == "text":
        return {}
    names = {column.position: _unnamed(column) for column in columns}
    words = [column for column in columns if column.kind >= Kind.NAME]
    without_ids = [column for column in words if not column.mostly(has_digits)]
    integers = [column for column in columns if column.kind == Kind.INTEGER]
    candidates = without_ids or words or integers
    if not candidates:
        return names if len(columns) == 1 else {}
    prose = [column for column in words if _is_prose(column)]
    if prose and file.meaning is None:
        return {}
    if file.meaning in ("labels", "speaker") and any(map(_has_utterances, prose)):
        return {}  # Some corpora call their transcripts labels, or name a list for all its columns.
    if file.meaning is None and _are_speaker_and_text(columns):
        return {}
    if len(candidates) > 1:
        if file.meaning is None and file.default_meaning == "text":
            return {}
        raise AmbiguousError(f"the {file.meaning or 'labels'} may be in {_numbered(candidates)}")
    if file.meaning == "labels" and candidates[0].has_unique_phrases:
        raise AmbiguousError(f"{_numbered(candidates)} may hold spoken words, or labels")
    if file.meaning == "split":  # Corpora number their splits in several ways.
        raise AmbiguousError(f"{_numbered(candidates)} may hold splits, or labels")
    meaning = file.meaning or _meaning_of_words(file, candidates[0])
    return {} if meaning == "text" else names | {candidates[0].position: meaning}


def _has_utterances(column: Column) -> bool:
    """Of classes that recur, a few may have long names, such as `Air horn, truck horn`."""
    return column.kind == Kind.SENTENCE if column.repeats else column.has_sentences


def _are_speaker_and_text(columns: list[Column]) -> bool:
    """Whether several ids stand before one phrase. A class's number has a name of its own."""
    if [column.kind for column in columns] != [Kind.INTEGER, Kind.PHRASE]:
        return False
    ids, phrases = columns
    return ids.repeats and phrases.distinct == 1 < ids.distinct


def _are_amounts(column: Column) -> bool:
    """Whether whole numbers are sizes or lengths, and not those of classes."""
    return _are_many_and_unique(column) or column.mostly(
        lambda value: len(without_point(value)) > 3
    )


def _are_many_and_unique(column: Column) -> bool:
    """Classes recur."""
    return column.is_unique and len(column.values) > 9


def _is_prose(column: Column) -> bool:
    has_phrases = column.mostly(lambda value: " " in value or kind_of(value) == Kind.PHRASE)
    if column.repeats:
        is_like_speech = column.kind == Kind.SENTENCE or (has_phrases and column.has_sentences)
    else:
        is_like_speech = has_phrases or column.has_sentences
    return is_like_speech and not column.mostly(has_codes)


def _meaning_of_words(file: ListFile, column: Column) -> str:
    """Whether single words are spoken, or are classes."""
    has_spaces = any(" " in value for value in column.values)
    if not has_spaces and any(map(has_codes, column.values)):
        return _unnamed(column) if _are_many_and_unique(column) else "labels"
    if (
        column.kind == Kind.NAME
        and column.distinct == 1 < len(column.values)
        and column.mostly(has_digits)
    ):
        return _unnamed(column)
    if column.kind == Kind.INTEGER and _are_amounts(column):
        return "text" if file.default_meaning == "text" else _unnamed(column)
    if column.kind == Kind.INTEGER and column.distinct > 1 and not file.default_meaning:
        raise AmbiguousError(f"{_numbered([column])} may number labels, speakers or splits")
    is_like_classes = column.repeats or column.kind == Kind.INTEGER
    if is_like_classes and not has_spaces and file.default_meaning != "text":
        return "labels"
    if file.default_meaning and not (file.default_meaning == "text" and column.repeats):
        return file.default_meaning
    raise AmbiguousError(f"{_numbered([column])} may hold spoken words, or labels")


def _speech(file: ListFile, columns: list[Column], paths: Column) -> dict[int, str]:
    """The names of the columns of a list of transcripts."""
    columns = _without_durations(columns)
    texts = _text_columns(columns)
    if file.meaning != "text":
        _require_speech(texts[-1], _numbered(texts[-1:]))
    names = {column.position: "text" for column in texts}
    names |= {
        column.position: _unnamed(column)
        for column in columns
        if _are_sizes(column, paths) and column not in texts
    }
    others = [column for column in columns if column.position not in names]
    languages = [column for column in others if column.mostly(is_known_language)]
    # Alone, and right after the path, `al` or `jo` is a speaker.
    if languages and (len(others) > 1 or others[0].position > 1):
        names[languages[-1].position] = "language"
        others.remove(languages[-1])
    elif [column.position for column in (*others, *texts)] == [1, 2, 3] and len(texts) == 1:
        names[2] = _unnamed(others.pop())  # GPT-SoVITS has its language there.
    if len(others) > 1:
        raise AmbiguousError(f"the speaker may be in any of {_numbered(others)}")
    is_last = others and others[0].position > texts[-1].position
    # GPT-SoVITS has path, speaker, language and text, which also shows from right to left.
    is_mirrored = [column.position for column in (paths, *others, *languages, *texts)] == [
        3,
        2,
        1,
        0,
    ]
    if is_last and not is_mirrored and not _are_people(others[0], paths):
        raise AmbiguousError(f"{_numbered(others)} may hold the speaker, or labels")
    return names | {column.position: "speaker" for column in others}


def _are_sizes(column: Column, paths: Column) -> bool:
    """Whether large numbers count bytes or samples. The ids of speakers recur, or are in the paths."""
    are_large = column.kind == Kind.INTEGER and column.mostly(lambda value: len(value) > 4)
    return are_large and not (column.repeats or _are_in_paths(column, paths))


def _are_people(column: Column, paths: Column) -> bool:
    """Whether words after a text are ids, are one name, or are in the paths of their audio."""
    return column.distinct == 1 or column.mostly(has_digits) or _are_in_paths(column, paths)


def _are_in_paths(column: Column, paths: Column) -> bool:
    rows = zip(column.cells, paths.cells, strict=True)
    return all(cell.lower() in path.lower() for cell, path in rows)


def _require_speech(column: Column, place: str) -> None:
    """Raise AmbiguousError if a column that would be the text may be something else."""
    if describe_sounds(column.values):
        raise AmbiguousError(f"{place} may hold spoken words, or a caption of the sound")
    if column.mostly(has_codes) or column.mostly(_TOKEN_IDS.fullmatch):
        raise AmbiguousError(f"{place} holds codes or numbers, which may be no text")


def _may_be_label(column: Column, path: int) -> bool:
    if column.position == path or set(column.values) <= {"-"}:
        return False
    are_ids = column.kind == Kind.INTEGER or (len(column.values) > 2 and column.mostly(has_digits))
    numbers_the_rows = column.position < path and are_ids and column.is_unique
    return not numbers_the_rows


def _holds_ids(column: Column, paths: Column) -> bool:
    """Whether each cell is its file's name with something added, as in Kaldi's `wav.scp`."""
    rows = zip(column.cells, map(stem, paths.cells), strict=True)
    return column.position < paths.position and all(
        name in cell and name != cell and "_" in cell and " " not in cell for cell, name in rows
    )


def _without_durations(columns: list[Column]) -> list[Column]:
    """One column of numbers holds durations, unless it is the last and may be the text."""
    numbers = [column for column in columns if column.kind == Kind.NUMBER]
    if len(numbers) > 1 or numbers == columns:
        raise AmbiguousError(f"{_numbered(numbers)} may hold times, or other numbers")
    has_sentences = any(column.kind == Kind.SENTENCE for column in columns)
    if numbers == columns[-1:] and not has_sentences:
        return columns
    return [column for column in columns if column not in numbers]


def _text_columns(columns: list[Column]) -> list[Column]:
    """The column of the text, or the two that hold one text as written and as spoken."""
    sentences = most_varied([column for column in columns if column.kind == Kind.SENTENCE])
    for first, second in pairwise(columns):
        if {first, second} >= set(sentences) and first.resembles(second):
            return [first, second]
    if len(columns) == 1 or len(sentences) == 1:
        return sentences or columns
    if not sentences and (text := _short_text(*columns[-2:])):
        return [text]
    raise AmbiguousError(f"the text may be in any of {_numbered(sentences or columns)}")


def _short_text(first: Column, last: Column) -> Column | None:
    """Of two columns without sentences, the text. It comes last, unless the values speak against that."""
    if first.kind <= Kind.INTEGER or first.repeats_beside(last):
        return last
    if first.kind > last.kind:
        if last.repeats_beside(first):
            return first
        return first if (first.kind, last.kind) == (Kind.PHRASE, Kind.INTEGER) else None
    if first.kind == last.kind and (last.repeats_beside(first) or first.kind == Kind.PHRASE):
        return None if first.is_unique else last
    return last


def _unnamed(column: Column) -> str:
    return f"{EXTRA}column {column.position + 1}"


def _numbered(columns: Sequence[Column]) -> str:
    numbers = " and ".join(str(column.position + 1) for column in columns)
    return f"columns {numbers}" if len(columns) > 1 else f"column {numbers}"
