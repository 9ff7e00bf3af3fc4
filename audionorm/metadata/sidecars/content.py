"""Read a file about one recording, by what it holds: times, a table, keys, a text or labels."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA
from audionorm.core.config.schema import Cues
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.text_files import unquoted
from audionorm.metadata.finding.hints import is_reference
from audionorm.metadata.listed_rows import is_event
from audionorm.metadata.lists.cells import Kind, has_codes, kind_of, mentions_sound
from audionorm.metadata.lists.columns import label_positions, name_columns
from audionorm.metadata.lists.events import with_events
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.header_texts import NOT_SPOKEN, is_spoken_header
from audionorm.metadata.lists.json_lists import is_manifest_row, object_row
from audionorm.metadata.lists.json_values import json_document
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.marks import first_lines, has_header
from audionorm.metadata.match import bare_name
from audionorm.metadata.sidecars.index import TRANSCRIPTS, Sidecar
from audionorm.metadata.timed.formats import ALWAYS_TIMED, read_recording_file, timed_format_of
from audionorm.metadata.timed.intervals import as_utterances
from audionorm.metadata.timed.plain_text import read_plain_text
from audionorm.metadata.timed.timed_file import TimedFile

_CELLS = r"^\S*\d[\t|]|^(?=\S*_)\S*\d |\S[\t|]\S.*[\t|]|[A-Za-z][,;][A-Za-z\"]"
_ESPS = r"(\w+ .*\n){0,9}#\s*\n\s*[\d.e+-]+\s+\d+\s"
"""Its rows start with an end and a colour, which other readers would take for a start and an end."""

_ONLY_MEASURES = r"(?s)(?=.*?(\[|\d\.\d+\D.*\d\.\d))[\W\d]+"
"""No letter, and a bracket or two fractions. A few digits alone may be spoken."""

_KEY_OF_WORDS = r'"(text|transcript|caption|label)\w{0,3}":\s*"[^"]'
_LICENCE = r"(?i)creative ?commons|public ?domain|freesound\.org|licen[cs]e"
_LONGEST_CREDITS = 1000
_MOST_MARKS = 2000
"""A shorter column of numbers may be the times of beats or onsets."""

_MAX_ITEMS = 50
"""A longer array in a JSON file is data, such as features, and no label."""

_Rows = Sequence[Segment | Finding]


def read_sidecar(file: ListFile, sidecar: Sidecar, text: str, cues: Cues) -> _Rows:
    """An untimed row, timed ones, or both. Raises ConfigError for a file that cannot be used.

    `file.meaning` and `file.default_meaning` say what bare words in it are.
    """
    path = file.path
    if re.match(_ESPS, text):
        raise _unread(path, "ESPS labels")
    if path.lower().endswith(ALWAYS_TIMED) or timed_format_of(text):
        return read_recording_file(file.fs, path, file.encoding, cues)
    if path.lower().endswith(".json") or re.match(r'\s*(\{\s*"|\[\s*\{)', text):
        return _read_json(file, text)
    lines = [line for line in text.split("\n") if line.strip()]
    if not lines or _holds_samples(text):
        return []
    if has_header(first_lines(text)) or _names_its_recording(file, lines):
        return _read_table(file)
    if keys := _keys(lines, least=2 if path.lower().endswith(TRANSCRIPTS) else 1):
        return [_whole_of(file, keys)]
    is_markup = text.lstrip().startswith("<") and not path.lower().endswith(TRANSCRIPTS)
    if is_markup or re.match(r"(?i)\s*(<\?xml|<!doctype|<html|\{\\rtf)", text):
        raise _unread(path, "markup")
    if len(lines) > 1 and re.fullmatch(r"([a-z]+[1-5]\s*){2,}", lines[1]):
        return [Segment(text=lines[0].strip(), extra={"pinyin": lines[1].strip()}, file=path)]
    text = re.sub(r"(?m)^(\d+\.\d+), +(\d+\.\d+), +", r"\1\t\2\t", text)
    rows = read_plain_text(TimedFile(path, text, cues.styles, file.meaning or file.default_meaning))
    whole = rows[0] if rows else None
    if isinstance(whole, Segment) and whole.start is None:
        return [_as_meant(file, sidecar, whole, lines)]
    has_more_columns = any(isinstance(row, Segment) and "\t" in (row.text or "") for row in rows)
    return _read_table(file) if has_more_columns else rows


def timed_words(rows: _Rows) -> str | None:
    """Whether the timed rows of a file hold `text` or `labels`."""
    timed = [row for row in rows if isinstance(row, Segment) and row.start is not None]
    if any(row.text for row in timed):
        return "text"
    return "labels" if any(row.labels for row in timed) else None


def _holds_samples(text: str) -> bool:
    """Whether a file is one long column or row of numbers, as samples and features are."""
    if not re.fullmatch(r"[-+\d.eE,;\s]*", text):
        return False
    lines = text.strip().split("\n")
    numbers = len(re.findall(r"[^,;\s]+", text))
    return numbers > _MOST_MARKS and len(lines) in (1, numbers)


def _unread(path: str, what: str) -> ConfigError:
    return ConfigError(
        f"{path} holds {what} in a form that is not read. Save it as CSV with a header, such as "
        "start,end,text or start,end,label."
    )


def _keys(lines: list[str], least: int) -> dict[str, str]:
    """The values of lines such as `text: We go.`. In a dialogue, no name is a header that we know."""
    matches = takewhile(bool, (re.fullmatch(r"(\w+): +(.*)", line.strip()) for line in lines))
    keys = {match[1]: unquoted(match[2]) for match in matches if match}
    meanings = {"text", "caption"} if least > 1 else {"text", "caption", "speaker", "language"}
    is_known = meanings & set(name_columns(list(keys), {})) or label_positions(list(keys))
    return keys if len(keys) >= least and is_known else {}


def _whole_of(file: ListFile, values: Mapping[str, Any]) -> Segment:
    """Times among the keys of a whole file are those of a longer recording."""
    row = object_row(file, None, values, file.recording)
    return replace(row, start=None, end=None) if isinstance(row, Segment) else Segment()


def _names_its_recording(file: ListFile, lines: list[str]) -> bool:
    """Whether it has rows such as `talk.wav|Some words.`. A text may start with `yes`, in yes.txt."""
    first, mark, *_ = *re.split(r"([\t|,; ])", lines[0].strip(), maxsplit=1), ""
    if not mark or bare_name(first) != bare_name(file.recording or ""):
        return False
    return mark in "\t|" or "." in first or bool(re.search(r"\d\D|\D\d|_", first))


def _read_table(file: ListFile) -> _Rows:
    rows = list(open_list(file).rows)
    segments = [row for row in rows if isinstance(row, Segment)]
    if any(bare_name(row.audio) != bare_name(file.recording or "") for row in segments):
        raise ConfigError(f"{file.path} has rows for other audio too. Give it as text.file.")
    is_timed = all(row.start is not None for row in segments)
    has_words = any(row.text or row.labels or row.caption or row.speaker for row in segments)
    if len(segments) > 1 and not (is_timed and has_words):
        raise _unread(file.path, "a table")
    return _spoken_words(segments) or rows


def _spoken_words(segments: list[Segment]) -> list[Segment]:
    """The phrases of an aligner's table, in which a column says that a row is of words or of phones."""
    words = [row for row in segments if row.labels and row.extra.get("Type") == "words"]
    return as_utterances([replace(row, text=row.labels[0], labels=(), extra={}) for row in words])


def _read_json(file: ListFile, text: str) -> _Rows:
    """An object describes all of its recording. An array has an object for each part."""
    document = json_document(file.path, text)
    if not document:
        return []
    values = document if isinstance(document, dict) else {"parts": document}
    if is_manifest_row(values):
        return list(with_events([_whole_of(file, values)]))
    arrays = [key for key, value in values.items() if isinstance(value, list) and value]
    if {"start", "end"} <= set(name_columns(arrays, {})):
        raise _unread(file.path, "arrays of times")
    flat = {key: value for key, value in values.items() if _is_flat(key, value)}
    whole = _whole_of(file, flat)
    parts = _timed_parts(file, values)
    if not (whole.text or whole.caption or parts):
        whole = _with_sentence(file, whole, values)
    if whole.text:
        parts = list(filter(is_event, parts))
    has_only_a_speaker = whole.speaker and not re.search(_KEY_OF_WORDS, text)
    if parts or whole.text or whole.labels or whole.caption or has_only_a_speaker or flat == values:
        return [whole, *parts]
    if not re.search(r'"\s*[,\]}]', text):  # Its only strings are keys, so it holds features.
        return []
    raise _unread(file.path, "nested data")


def _with_sentence(file: ListFile, whole: Segment, values: dict[str, Any]) -> Segment:
    """Find the text under another key, or one level down. Raises ConfigError if it is in doubt."""
    if (
        len(whole.labels) == 1
        and _is_sentence(whole.labels[0])
        and file.default_meaning != "labels"
    ):
        return replace(whole, text=whole.labels[0], labels=())
    objects = [values, *(value for value in values.values() if isinstance(value, dict))]
    sentences = [
        (key, value)
        for pairs in objects
        for key, value in pairs.items()
        if isinstance(value, str) and _may_be_spoken(key, value) and not NOT_SPOKEN.search(key)
    ]
    if whole.labels or not sentences:
        return whole
    key, words = sentences[0]
    is_spoken = is_spoken_header(key) and not mentions_sound(words)
    meaning = file.meaning or ("text" if is_spoken else name_columns([key], {})[0])
    if len(sentences) == 1 and meaning in ("text", "caption"):
        return replace(whole, text=words) if meaning == "text" else replace(whole, caption=words)
    raise ConfigError(
        f"{file.path} has a sentence under {key!r}, which may be spoken or a caption. Rename that "
        "key to text or caption or, if it is the only one, set text.columns to [text] or [caption]."
    )


def _may_be_spoken(key: str, words: str) -> bool:
    is_phrase = kind_of(words) >= Kind.PHRASE and not has_codes(words)
    return _is_sentence(words) or (is_phrase and is_spoken_header(key))


def _is_sentence(words: str) -> bool:
    return any(len(part.split()) > 4 for part in words.split(","))


def _timed_parts(file: ListFile, values: dict[str, Any]) -> list[Segment]:
    """The first array whose objects all have times, and labels or phrases."""
    for parts in values.values():
        if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
            rows = [object_row(file, None, part, file.recording) for part in parts]
            timed = [row for row in rows if isinstance(row, Segment) and row.start is not None]
            if len(timed) == len(rows) and any(
                row.labels or " " in (row.text or "") for row in timed
            ):
                return timed
    return []


def _is_flat(key: str, value: object) -> bool:
    if isinstance(value, list):
        return len(value) <= _MAX_ITEMS and not any(isinstance(item, list | dict) for item in value)
    return key == "extra" or not isinstance(value, dict)


def _as_meant(file: ListFile, sidecar: Sidecar, whole: Segment, lines: list[str]) -> Segment:
    """A file's words as a text, a caption or labels. Raises ConfigError if they could be several."""
    words = whole.text
    if not words:
        return whole
    if len(words) < _LONGEST_CREDITS and re.search(_LICENCE, words) and "://" in words:
        return replace(whole, text=None, extra={"credits": words})
    if _is_table(lines) and not (file.meaning == "labels" and len(lines) == 1):
        raise _unread(file.path, "a table or times")
    meaning = file.meaning or _meaning(file, sidecar, words, lines)
    if sidecar.meaning == "labels" and len(lines) == 1 and _is_sentence(words):
        if not any(map(str.isalpha, words)):
            raise _unread(file.path, "numbers, such as the ids of tokens,")
        meaning = "text"  # Some corpora call their transcripts labels.
    row = replace(whole, text=None)
    if meaning == "labels":
        labels = (label.strip() for line in lines for label in re.split("[,;\t]", line))
        return replace(row, labels=tuple(dict.fromkeys(filter(None, labels))))
    if meaning == "caption":
        return replace(row, caption=words)
    if meaning == "speaker":
        return replace(row, speaker=words)
    if meaning != "text":
        return replace(row, extra={meaning.removeprefix(EXTRA): words})
    return whole


def _is_table(lines: list[str]) -> bool:
    """Whether most lines have several cells with a number among them, or are mostly numbers."""
    if len(lines) == 1 and not re.search(r"\d", lines[0]):
        return False
    if re.fullmatch(_ONLY_MEASURES, "\n".join(lines[:_MAX_ITEMS])):
        return True
    number = r"[-+]?\d+([.:]\d+)+(e[-+]?\d+)?"
    rows = 0
    for line in lines[:_MAX_ITEMS]:
        cells = [cell.strip() for cell in re.split(r"[\t|;]|,(?! )", line.strip())]
        words = re.split(r"[\s,]+", line.strip())
        has_marks = re.search(r"\S *[\t|] *\S", line) and any(map(str.isdecimal, cells))
        has_time = len(cells) > 1 and any(re.fullmatch(number, cell) for cell in cells)
        numbers = sum(1 for word in words if re.fullmatch(rf"{number}|-?\d+", word))
        has_time = has_time or (len(lines) > 1 and re.match(r"\d+\s+\d{3,}\s", line) is not None)
        if has_marks or has_time or (len(lines) > 2 and 2 * numbers >= len(words)):
            rows += 1
    is_sheet = len(lines) > 1 and all(re.search(_CELLS, line) for line in lines)
    return is_sheet or 2 * rows > min(len(lines), _MAX_ITEMS)


def _meaning(file: ListFile, sidecar: Sidecar, words: str, lines: list[str]) -> str:
    """What a file holds whose name does not say. NAME.txt beside NAME.wav is a transcript by custom."""
    is_short = kind_of(words) <= Kind.NAME
    is_column = (
        len(lines) > 2 or (len(lines) > 1 and file.default_meaning == "labels") or "\t" in lines[0]
    )
    is_word_list = is_column and all(len(line.split()) == 1 for line in lines)
    is_word_list = is_word_list and not re.search(r"[.!?\u3000-\uffff]", words)
    has_markdown = any(re.match(r"\s*[-#*|>`]", line) for line in lines)
    is_plain = sidecar.suffix.lower() in TRANSCRIPTS or (
        sidecar.suffix == ".md" and not has_markdown
    )
    if is_reference(sidecar.suffix) and kind_of(words) == Kind.SENTENCE:
        is_plain = True
    is_code = " " not in words and "_" in words and has_codes(words)
    if is_plain and (is_short or is_word_list) and (file.default_meaning == "labels" or is_code):
        return "labels"
    is_like_speech = sidecar.is_beside or not is_short or file.default_meaning == "text"
    if is_plain and is_like_speech and file.default_meaning != "caption" and not is_word_list:
        return "text"
    if not is_plain and kind_of(words) <= Kind.INTEGER:
        return EXTRA + re.sub(r"^[\W_]+|\.txt$", "", sidecar.suffix)
    is_tag_list = words.count(",") * 4 > words.count(" ") > 1 and words[-1] not in ".!?"
    if "prompt" in sidecar.suffix.lower() and (is_tag_list or mentions_sound(words)):
        return "caption"
    remedy = "To say which, set text.columns to [text], [caption] or [labels]."
    if not is_plain:
        remedy = f"If it is the transcript, set text.suffix: {sidecar.suffix}"
        remedy += ". If not, set text.columns to [caption] or [labels]."
    raise ConfigError(f"{file.path} may hold spoken words, a caption or labels. {remedy}")
