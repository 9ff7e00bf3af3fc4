"""Work out what the columns under a header mean. What they hold checks each heading, and fills in for
those that we do not know. Doubt raises AmbiguousError.
"""

import re
from collections.abc import Sequence

from audionorm.core.config.conditions import EXTRA
from audionorm.core.texts import letters
from audionorm.metadata.finding.hints import is_reference
from audionorm.metadata.lists.cells import (
    AmbiguousError,
    Column,
    Kind,
    columns_of,
    describe_sounds,
    has_codes,
    has_digits,
    is_like_a_file,
    kind_of,
    most_varied,
    path_position,
)
from audionorm.metadata.lists.columns import (
    COLUMN_NAMES,
    audio_text_pairs,
    is_link_header,
    label_positions,
    name_columns,
    plain_header,
)
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point
from audionorm.metadata.times import is_time

FLAG = "has_label"
"""Our name for a column that stands for one class, with 1 where that is heard."""

NOT_SPOKEN = re.compile(
    r"descri|title|note|comment|remark|label|categor|class|tag|transla|artist|album|licen[cs]e|url|"
    r"genre|source|author|name|summary|mids|phon|prompt|hyp|pred|emotion|location|date|defini|"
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

_MAY_BE_SPOKEN = re.compile(r"(?i)prompt|question|answer|message|source")
"""Those of `NOT_SPOKEN` that also stand over the audio's words."""

_CAPTION = re.compile("prompt|desc|summary")
_BEST_TEXT = re.compile(r"normali|clean|correct|ref|truth|expected|human|^gt", re.IGNORECASE)
_TIME = (
    r"((segment|seg|utt|event|time|t)_?)?({})"
    r"(_?(time|timestamp|zeit|point|时间|時間))?(_(in_)?(sec\w*|samples?|frames?|min\w*|[hms:.]+))?"
)
_START = re.compile(
    _TIME.format("start|begin|onset|anfang|beginn|d[ée]but|in[ií][cz]io|начало|开始|開始")
    + "|in|t[01]"
)
_END = re.compile(_TIME.format("end|stop|offset|ende|fin|fim|fine|конец|结束|終了") + "|out|t[12]")
_VOICE_SAMPLE = re.compile(r"(prompt|ref|reference)_(audio|wav|speech)")
_TIMECODE = re.compile(r"\d\d([:;]\d\d){3}")
_IS_SET = {"1": True, "true": True, "x": True, "0": False, "false": False, "": False}
_FEW_COLUMNS = 2
_A_CAPTION = "a caption of the sound"


class _HeadedColumn(Column):
    """`name` is ours for the column, as far as it has been decided."""

    def __init__(self, column: Column, heading: str, name: str) -> None:
        super().__init__(column.position, column.cells)
        self.heading = heading
        self.name = name

    @property
    def is_extra(self) -> bool:
        return self.name.startswith(EXTRA)

    def make_extra(self) -> None:
        self.name = EXTRA + self.heading

    def doubt(self, other_meaning: str) -> AmbiguousError:
        return AmbiguousError(f"{self.heading!r} may hold spoken words, or {other_meaning}")


_Columns = list[_HeadedColumn]


def names_by_header(file: ListFile, header: Sequence[str], rows: list[list[str]]) -> list[str]:
    """Our name for each column."""
    names = name_columns(header, file.headers)
    columns = list(map(_HeadedColumn, columns_of(rows, len(header)), header, names))
    for column in columns:
        if column.name not in file.headers and _belies_its_heading(column):
            column.make_extra()
    if not _named(columns, "start", "start_ms"):
        _choose_times(file, columns)
    if rows and "path" not in file.headers:
        _choose_path(file, columns, rows)
    if not _named(columns, "labels"):
        _choose_labels(file, columns)
    if not _named(columns, "labels", "text", "caption"):
        _choose_flags(columns)
    if "text" not in file.headers:
        _choose_text_of_path(columns)
        _choose_reference(columns)
        if text := _named(columns, "text"):
            _check_text(file, text)
        elif not (_named(columns, "caption", FLAG) or "caption" in file.headers):
            _choose_words(file, columns)
    return [column.name for column in columns]


def is_spoken_header(header: str) -> bool:
    """Whether phrases under this header or key are the audio's words."""
    return _SPOKEN.fullmatch(plain_header(header)) is not None


def _named(columns: _Columns, *names: str) -> _HeadedColumn | None:
    return next((column for column in columns if column.name in names), None)


def _choose_text_of_path(columns: _Columns) -> None:
    """The text of `prompt_audio` is `prompt_text`. Beside it, `text` is yet to be spoken."""
    path, text = _named(columns, "path"), _named(columns, "text")
    if not path or plain_header(path.heading) in COLUMN_NAMES["path"]:
        return
    position = audio_text_pairs([column.heading for column in columns]).get(path.position)
    if position is None:
        if text and _VOICE_SAMPLE.match(plain_header(path.heading)):
            raise text.doubt("words for a model to say in that voice")
    elif columns[position].is_extra and not columns[position].mostly(is_like_a_file):
        if text:
            text.make_extra()
        columns[position].name = "text"


def _choose_reference(columns: _Columns) -> None:
    """Beside a `ground_truth` that it resembles, `transcription` is a recognizer's guess."""
    text = _named(columns, "text")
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


def _belies_its_heading(column: _HeadedColumn) -> bool:
    """`from` and `to` also stand over dates and languages, and `utterance` over ids."""
    if column.name in ("start", "end"):
        has_timecodes = column.mostly(_TIMECODE.fullmatch)  # Their rows say that they are no times.
        return bool(column.values) and not (has_timecodes or any(map(is_time, column.values[:50])))
    return column.name == "text" and column.mostly(_is_an_id)


def _is_an_id(value: str) -> bool:
    if " " not in value and has_codes(value) and has_digits(value):
        return True
    return re.fullmatch(r"[A-Za-z]+\d\d+", value) is not None


def _choose_times(file: ListFile, columns: _Columns) -> None:
    """Times that went unnoticed would give the text of a part to the whole recording."""
    times = [column for column in columns if column.is_extra and column.mostly(is_time)]
    starts = (column for column in times if _START.fullmatch(plain_header(column.heading)))
    if (start := next(starts, None)) is None:
        return
    ends = (column for column in times if _END.fullmatch(plain_header(column.heading)))
    if (end := next((column for column in ends if column is not start), None)) is None:
        return
    if not re.search("frame|min", start.heading, re.IGNORECASE):
        start.name, end.name = "start", "end"
    elif not file.headers:
        raise AmbiguousError(
            f"{start.heading!r} may place a part of the audio, and would then have to be in seconds"
        )


def _choose_path(file: ListFile, columns: _Columns, rows: list[list[str]]) -> None:
    """A header such as `id` may only number the rows. Then the column that names audio counts."""
    by_heading = _named(columns, "path")
    if file.recording:
        if by_heading:
            by_heading.make_extra()
        return
    is_id = by_heading and plain_header(by_heading.heading).endswith("id")
    if by_heading and not is_id and any(map(file.names_audio, by_heading.values[:50])):
        return
    # A column with no heading numbers the rows, as pandas writes it, or has their ids.
    free = {
        column.position
        for column in columns
        if (column.is_extra or column.name in ("path", "skip"))
        and not is_link_header(column.heading)
    }
    free_cells = [
        [cell if position in free else "" for position, cell in enumerate(row)] for row in rows
    ]
    by_content = columns[path_position(file, free_cells, len(columns))]
    if is_link_header(by_content.heading):
        return
    if (not by_heading and by_content.is_extra) or any(map(file.names_audio, by_content.values)):
        if by_heading:
            by_heading.make_extra()
        by_content.name = "path"


def _choose_labels(file: ListFile, columns: _Columns) -> None:
    """The classes' names are better than their numbers."""
    positions = label_positions([column.heading for column in columns])
    free = [columns[position] for position in positions if columns[position].is_extra]
    words = [column for column in free if column.values and column.kind >= Kind.NAME]
    integers = [column for column in free if not column.values or column.kind == Kind.INTEGER]
    are_known_as_classes = file.recording and file.default_meaning == "labels"
    for column in words + integers:
        if not (column.repeats or are_known_as_classes) and column.mostly(_is_sentence):
            if _named(columns, "text"):
                continue
            if len(column.values) < 3 or describe_sounds(column.values):
                raise column.doubt("labels")
            column.name = "text"  # Some corpora call their transcripts labels.
            return
        if column.has_unique_phrases and not (are_known_as_classes or _named(columns, "text")):
            raise column.doubt("labels")
        if not column.mostly(is_like_a_file):
            column.name = "labels"
            return


def _choose_flags(columns: _Columns) -> None:
    free = [column for column in columns if column.is_extra]
    flags = list(filter(_holds_flags, free))
    if len(flags) >= max(_FEW_COLUMNS + 1, len(free) / 2):
        for column in flags:
            column.name = FLAG


def flag_of(cell: str) -> bool | None:
    """Whether a cell says that its column's class is heard. None if it says neither."""
    return _IS_SET.get(without_point(cell).lower())


def _holds_flags(column: Column) -> bool:
    """A word among them is a mistake in its row. Another number shows that the column counts."""
    others = [value for value in column.values if flag_of(value) is None]
    return 2 * len(others) < len(column.values) and all(
        kind_of(value) >= Kind.NAME for value in others
    )


def _is_sentence(value: str) -> bool:
    """Several labels have marks between them, and no space after a comma."""
    if re.search(r"[;|]|,[^\s\d]|^\[", value):
        return False
    return kind_of(value) == Kind.SENTENCE


def _check_text(file: ListFile, column: _HeadedColumn) -> None:
    """Many lists of captions call them `text`."""
    if column.mostly(lambda value: re.match(r"\[\s*[{\"'].*\]$", value, re.DOTALL)):
        raise AmbiguousError(f"{column.heading!r} holds several texts in each cell")
    may_be_caption = file.meaning != "text" and plain_header(column.heading) == "text"
    if may_be_caption and describe_sounds(column.values):
        raise column.doubt(_A_CAPTION)


def _choose_words(file: ListFile, columns: _Columns) -> None:
    """Find the text, the caption or the labels under a header in which we know no word for them."""
    unknown = [column for column in columns if column.values and column.is_extra]
    if file.meaning != "text":
        captions = [column for column in unknown if describe_sounds(column.values)]
        if file.default_meaning == "caption":
            captions = [column for column in unknown if _CAPTION.search(column.heading)]
        if len(captions) == 1 and _CAPTION.search(captions[0].heading):
            captions[0].name = "caption"
            return
    free = [
        column
        for column in unknown
        if not NOT_SPOKEN.search(column.heading) and not column.mostly(has_codes)
    ]
    doubtful = [
        column
        for column in unknown
        if _MAY_BE_SPOKEN.match(column.heading) and column.mostly(_is_sentence)
    ]
    all_phrases = [column for column in free if column.kind >= Kind.PHRASE]
    spoken = [column for column in all_phrases + doubtful if is_spoken_header(column.heading)]
    phrases = most_varied(all_phrases)
    sentences = [column for column in phrases if column.kind == Kind.SENTENCE]
    words = [
        column for column in free if column.kind == Kind.NAME and not column.mostly(has_digits)
    ]
    is_for_text = "text" in (file.meaning, file.default_meaning) or len(unknown) <= _FEW_COLUMNS
    has_labels = _named(columns, "labels")
    if spoken:
        _choose_text(spoken)
    elif phrases and is_for_text and not has_labels:
        # A short text is a word, and then the sentences beside it may be remarks.
        rivals = [column for column in words if column.is_unique and len(column.values) > 1]
        _choose_text(phrases + rivals)
    elif sentences and is_for_text:
        _choose_text(sentences)
    elif any(not column.repeats for column in sentences):
        raise sentences[0].doubt("remarks")
    elif len(unknown) == len(words) == 1 and not has_labels and not file.recording:
        if not words[0].repeats and file.meaning is None:
            raise words[0].doubt("labels")
        if file.meaning != "text":
            words[0].name = "labels"
    elif not has_labels:
        for column in doubtful + phrases + words:
            if _would_be_missed(column, _named(columns, "path")):
                raise column.doubt("a caption, labels or remarks")


def _would_be_missed(column: Column, path: Column | None) -> bool:
    """Whether ignoring a column would lose words: its cells vary, and are not in the file names."""
    if not path or column.repeats or len(column.values) <= _FEW_COLUMNS:
        return False
    rows = zip(column.cells, path.cells, strict=True)
    return 2 * sum(letters(cell) not in letters(name) for cell, name in rows) > len(column.cells)


def _choose_text(candidates: _Columns) -> None:
    """Of columns that are one text in several forms, the one that its heading calls the best."""
    best = [column for column in candidates if _BEST_TEXT.search(column.heading)]
    if len(best) == 1 and all(best[0].resembles(column) for column in candidates):
        candidates = best
    if len(candidates) > 1:
        headings = [repr(column.heading) for column in candidates]
        raise AmbiguousError(f"the text may be {' or '.join(headings)}")
    (column,) = candidates
    if describe_sounds(column.values):
        raise column.doubt(_A_CAPTION)
    if column.distinct > len(column.cells) / 4:
        column.name = "text"
