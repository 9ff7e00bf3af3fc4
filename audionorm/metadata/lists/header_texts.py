"""Find the spoken words or the caption among the columns under a header. Doubt raises AmbiguousError."""

import re

from audionorm.core.languages import is_known_language, language_code
from audionorm.core.texts import letters
from audionorm.metadata.finding.hints import is_reference
from audionorm.metadata.lists.cells import (
    AmbiguousError,
    Column,
    Kind,
    describe_sounds,
    has_codes,
    has_digits,
    is_machine_data,
    most_varied,
)
from audionorm.metadata.lists.columns import (
    COLUMN_NAMES,
    audio_text_pairs,
    names_words,
    plain_header,
)
from audionorm.metadata.lists.headed import (
    A_CAPTION,
    FLAG,
    HeadedColumn,
    HeadedColumns,
    is_sentence,
    named,
)
from audionorm.metadata.lists.listing import ListFile

NOT_SPOKEN = re.compile(
    r"descri|title|note|comment|remark|label|categor|class|tag|transla|artist|album|licen[cs]e|url|"
    r"genre|source|release|author|name|summary|mids|phon|prompt|hyp|pred|emotion|location|date|defini|"
    r"caption|keyword|credit|attribution|copyright|composer|work|detail|status|message|error|"
    r"song|track|question|answer|aspect|device|path|file|speaker|gender|sex|accent|country|hash|"
    r"event|sum$",
    re.IGNORECASE,
)
"""Headers of columns that hold words, but not those of the audio."""

_SPOKEN = re.compile(
    r"(.*_)?(transcript(ion)?s?|text|sentence|utterance|spoken|ref(erence)?|gt|(ground)?truth|trg)"
    r"(_.*)?|expected|gold|script|content"
)
"""Headers of the audio's words, if they stand over phrases."""

_MAY_BE_ABOUT_AUDIO = re.compile(r"(?i)^(prompt|question|answer|message|source)|caption|descri")
"""Those of `NOT_SPOKEN` that also stand over the audio's words, or over its caption."""

_CAPTION = re.compile("(?i)prompt|desc|summary|caption")
_BEST_TEXT = re.compile(r"normali|clean|correct|ref|truth|expected|human|^gt", re.IGNORECASE)
_VOICE_SAMPLE = re.compile(r"(prompt|ref|reference)_(audio|wav|speech)")
_PLACES = ("district", "province", "city", "region")
_FEW_COLUMNS = 2


def choose_text(file: ListFile, columns: HeadedColumns) -> None:
    """Check the column that a heading calls the text or, if there is none, look for one."""
    _choose_text_of_path(columns)
    _choose_reference(columns)
    if text := named(columns, "text"):
        _check_text(file, text, columns)
    elif not (named(columns, "caption", FLAG) or "caption" in file.headers):
        _choose_words(file, columns)
    _require_one_language(columns)


def _require_one_language(columns: HeadedColumns) -> None:
    """Beside `en_audio`, `hi_text` is not what is spoken."""
    path, text = named(columns, "path"), named(columns, "text")
    if not (path and text):
        return
    spoken, written = _language_in(path.heading), _language_in(text.heading)
    if spoken and written and spoken != written:
        raise text.doubt(f"words in another language than those of {path.heading!r}")


def _language_in(heading: str) -> str | None:
    """In a heading such as `file_id` or `sl_no`, the words are no languages."""
    words = plain_header(heading).split("_")
    if {"id", "no"} & set(words):
        return None
    return next(map(language_code, filter(is_known_language, words)), None)


def is_spoken_header(header: str) -> bool:
    """Whether phrases under this header or key are the audio's words."""
    return _SPOKEN.fullmatch(plain_header(header)) is not None


def _choose_text_of_path(columns: HeadedColumns) -> None:
    """The text of `prompt_audio` is `prompt_text`. Beside it, `text` is yet to be spoken."""
    path, text = named(columns, "path"), named(columns, "text")
    if not path or plain_header(path.heading) in COLUMN_NAMES["path"]:
        return
    position = audio_text_pairs([column.heading for column in columns]).get(path.position)
    if position is None:
        if text and _VOICE_SAMPLE.match(plain_header(path.heading)):
            raise text.doubt("words for a model to say in that voice")
    elif columns[position].is_extra and not columns[position].mostly(is_machine_data):
        if text:
            text.make_extra()
        columns[position].name = "text"


def _choose_reference(columns: HeadedColumns) -> None:
    """Beside a `ground_truth` that it resembles, `transcription` is a recognizer's guess."""
    text = named(columns, "text")
    if not text or not text.values or _BEST_TEXT.search(text.heading):
        return
    for column in columns:
        is_rival = column.is_extra and column.values and column.cells != text.cells
        if is_rival and is_reference(plain_header(column.heading)) and column.resembles(text):
            if NOT_SPOKEN.search(column.heading) or column.mostly(has_codes):
                continue
            if "expected" in column.heading.lower():  # A reader may have strayed from it.
                raise AmbiguousError(f"the text may be {text.heading!r} or {column.heading!r}")
            text.make_extra()
            column.name = "text"
            return


def _check_text(file: ListFile, column: HeadedColumn, columns: HeadedColumns) -> None:
    """Many lists of captions call them `text`. Rows that lack a cell have the text further left."""
    if column.values and column.repeats and column.kind <= Kind.NAME:
        for other in columns:
            is_spoken = other.is_extra and other.values and is_spoken_header(other.heading)
            if is_spoken and other.kind == Kind.SENTENCE and not other.repeats:
                raise AmbiguousError(f"the text may be {column.heading!r} or {other.heading!r}")
    if column.mostly(lambda value: re.match(r"\[\s*[{\"'].*\]$", value, re.DOTALL)):
        raise AmbiguousError(f"{column.heading!r} holds several texts in each cell")
    may_be_caption = file.meaning != "text" and plain_header(column.heading) == "text"
    if may_be_caption and describe_sounds(column.values):
        raise column.doubt(A_CAPTION)


def _choose_words(file: ListFile, columns: HeadedColumns) -> None:
    """Find the text, the caption or the labels under a header in which we know no word for them."""
    unknown = [column for column in columns if column.values and column.is_extra]
    with_words = [column for column in unknown if not column.mostly(is_machine_data)]
    if file.meaning != "text":
        captions = [column for column in unknown if describe_sounds(column.values)]
        if file.default_meaning == "caption":
            captions = [column for column in unknown if _CAPTION.search(column.heading)]
        if len(captions) == 1 and _CAPTION.search(captions[0].heading):
            captions[0].name = "caption"
            return
    free = [
        column
        for column in with_words
        if not NOT_SPOKEN.search(column.heading) and not column.mostly(has_codes)
    ]
    doubtful = [
        column
        for column in with_words
        if _MAY_BE_ABOUT_AUDIO.search(column.heading) and column.mostly(is_sentence)
    ]
    all_phrases = [column for column in free if column.kind >= Kind.PHRASE]
    spoken = [column for column in all_phrases + doubtful if is_spoken_header(column.heading)]
    phrases = most_varied(all_phrases)
    sentences = [column for column in phrases if column.kind == Kind.SENTENCE]
    words = [
        column for column in free if column.kind == Kind.NAME and not column.mostly(has_digits)
    ]
    is_for_text = "text" in (file.meaning, file.default_meaning) or len(unknown) <= _FEW_COLUMNS
    has_labels = named(columns, "labels")
    if spoken:
        _choose_among(spoken)
    elif phrases and is_for_text and not has_labels:
        # A short text is a word, and then the sentences beside it may be remarks.
        rivals = [column for column in words if column.is_unique and len(column.values) > 1]
        _choose_among(phrases + rivals)
    elif sentences and is_for_text:
        _choose_among(sentences)
    elif any(not column.repeats for column in sentences):
        raise sentences[0].doubt("remarks")
    elif len(unknown) == len(words) == 1 and not has_labels and not file.recording:
        if not words[0].repeats and file.meaning is None:
            raise words[0].doubt("labels")
        if file.meaning != "text":
            words[0].name = "labels"
    elif not has_labels:
        for column in doubtful + phrases + words:
            if _would_be_missed(column, named(columns, "path")):
                raise column.doubt("a caption, labels or remarks")
        unknown_words = [column for column in words if not names_words(column.heading)]
        if (
            file.meaning == file.default_meaning == "labels"
            and unknown_words
            and not file.recording
        ):
            headings = [repr(column.heading) for column in unknown_words]
            raise AmbiguousError(f"the labels may be {' or '.join(headings)}")


def _would_be_missed(column: HeadedColumn, path: Column | None) -> bool:
    """Whether ignoring a column would lose words: its cells vary, and are not in the file names."""
    if not path or column.repeats or len(column.values) <= _FEW_COLUMNS:
        return False
    if plain_header(column.heading) in _PLACES:
        return False
    rows = zip(column.cells, path.cells, strict=True)
    return 2 * sum(letters(cell) not in letters(name) for cell, name in rows) > len(column.cells)


def _choose_among(candidates: HeadedColumns) -> None:
    """Of columns that are one text in several forms, the one that its heading calls the best."""
    best = [column for column in candidates if _BEST_TEXT.search(column.heading)]
    if len(best) == 1 and all(best[0].resembles(column) for column in candidates):
        candidates = best
    if len(candidates) > 1:
        headings = [repr(column.heading) for column in candidates]
        raise AmbiguousError(f"the text may be {' or '.join(headings)}")
    (column,) = candidates
    if describe_sounds(column.values):
        raise column.doubt(A_CAPTION)
    if column.distinct > len(column.cells) / 4:
        column.name = "text"
