"""ELAN's .eaf files, and the text with tabs that it exports. Each tier of speech is a speaker's."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import takewhile

from audionorm.audio import has_audio_extension
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.lists.listing import Lines
from audionorm.metadata.lists.marks import Header, find_header, first_lines, is_filler
from audionorm.metadata.lists.records import data_records, lines_under, split_records
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.timed.timed_file import TimedFile, TimedFormat
from audionorm.metadata.times import is_time, parse_seconds

_HAS_WORD = r"(?i)(?<![a-z])(?:{})s?(?![a-z])"
_SPEECH = _HAS_WORD.format(
    "tx|txt|text|transcript(ion)?|trs|ortho?|orthography|utterance|utt|sentence|phrase|speech|spch"
)
_NOT_SPEECH = _HAS_WORD.format(
    "ref|id|segnum|ft|fte|gls|gloss|ge|mb|morph|morpheme|ps|pos|lit|nt|note|comment|remark|transl|trad|"
    "translation|traduction|free|gesture|gest|gaze|phone|phoneme|ipa|word|title|topic|noise|event"
)
_TIME_HEADER = r"(?i) - (hh:mm:ss\.ms|ss\.msec|msec)\s*$"
"""The words before it are in the user's language."""

_Annotation = tuple[str, str, Sequence[str], str]
"""Its tier, its participant, its times with the start first, and its text."""


@dataclass
class _Tier:
    name: str
    participant: str = ""
    kind: str = ""
    """ELAN's linguistic type."""

    is_dependent: bool = False
    intervals: list[Segment] = field(default_factory=list)


def _utterances(file: TimedFile, tiers: Sequence[_Tier]) -> list[Segment]:
    """The speech or, in a file without any, the labels."""
    from audionorm.metadata.timed.intervals import are_classes, as_classes
    from audionorm.metadata.timed.tiers import utterances_of_tiers

    tiers = [tier for tier in tiers if tier.intervals]
    with_classes = [tier for tier in tiers if are_classes(tier.intervals)]
    if not file.styles and tiers and len(with_classes) == len(tiers):
        return as_classes([interval for tier in tiers for interval in tier.intervals])
    with_words = [
        tier for tier in tiers if tier not in with_classes or _is_called_speech(tier.name)
    ]
    return utterances_of_tiers(
        file.path,
        {tier.name: tier.intervals for tier in tiers},
        file.styles or _speech_tiers(with_words),
        {tier.name: tier.participant for tier in tiers},
    )


def _is_called_speech(name: str) -> bool:
    return re.search(_SPEECH, name.partition("@")[0]) is not None


def _speech_tiers(tiers: Sequence[_Tier]) -> list[str]:
    """The tiers that are called speech. A participant who has none has the tiers at the top."""
    candidates = [
        tier
        for tier in tiers
        if not re.search(_NOT_SPEECH, f"{tier.name.partition('@')[0]} {tier.kind}")
    ]
    by_name = [tier for tier in candidates if _is_called_speech(tier.name)]
    named = by_name or [tier for tier in candidates if _is_called_speech(tier.kind)]
    covered = {tier.participant for tier in named}
    others = [
        tier
        for tier in candidates
        if not tier.is_dependent and (not named or tier.participant not in ("", *covered))
    ]
    return [tier.name for tier in (*named, *others)]


def _interval(path: str, start: Decimal, end: Decimal, text: str) -> list[Segment]:
    """An annotation, or nothing if it is empty."""
    words = " ".join(text.split())
    return [Segment(start=start, end=end, text=words, file=path)] if words and end > start else []


# .eaf


def _is_eaf(text: str) -> bool:
    return "<ANNOTATION_DOCUMENT" in text[:2000]


def _read_eaf(file: TimedFile) -> list[Segment]:
    try:
        tiers = _parse_eaf(file)
    except ValueError as cause:
        raise ConfigError(f"{file.path} cannot be read ({cause}). Save it again in ELAN.") from None
    return _utterances(file, tiers)


def _parse_eaf(file: TimedFile) -> list[_Tier]:
    """An annotation has two time slots, or refers to another. A word's slots may have no time."""
    from audionorm.metadata.documents import xml_tags

    slots: dict[str | None, Decimal] = {}
    tiers: list[_Tier] = []
    attributes_by_id: dict[str | None, dict[str, str]] = {}
    annotations = []
    current: dict[str, str] = {}
    origin = None
    for name, attributes, text in xml_tags(file.text.lstrip().encode(), "utf-8"):
        if name == "MEDIA_DESCRIPTOR" and (
            origin is None or "audio" in attributes.get("MIME_TYPE", "")
        ):
            origin = parse_seconds(attributes.get("TIME_ORIGIN", "0"), per_second=1000)
        elif name == "TIME_SLOT" and "TIME_VALUE" in attributes:
            time = parse_seconds(attributes["TIME_VALUE"], per_second=1000)
            slots[attributes.get("TIME_SLOT_ID")] = time + (origin or 0)
        elif name == "TIER":
            tiers.append(_tier(attributes))
        elif name in ("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
            current = attributes_by_id[attributes.get("ANNOTATION_ID")] = attributes
        elif name == "ANNOTATION_VALUE" and tiers:
            annotations.append((tiers[-1], current, "".join(text)))
    divided = {
        tier.name for tier, attributes, _ in annotations if "PREVIOUS_ANNOTATION" in attributes
    }
    for tier, attributes, value in annotations:
        for _ in range(10):  # Tiers are not nested deeper, and a loop must end.
            attributes = attributes_by_id.get(attributes.get("ANNOTATION_REF", ""), attributes)
        start, end = (slots.get(attributes.get(f"TIME_SLOT_REF{edge}")) for edge in (1, 2))
        if start is not None and end is not None and tier.name not in divided:
            tier.intervals += _interval(file.path, start, end, value)
    return tiers


def _tier(attributes: dict[str, str]) -> _Tier:
    name = attributes.get("TIER_ID", "")
    participant = attributes.get("PARTICIPANT", "").strip() or name.partition("@")[2]
    kind = attributes.get("LINGUISTIC_TYPE_REF", "")
    return _Tier(name, participant, kind, is_dependent="PARENT_REF" in attributes)


# The export


def _is_export(text: str) -> bool:
    """Each tier has a column. Or a row has a tier, perhaps a participant, times and a text."""
    lines = first_lines(text)
    return bool(find_header(lines, _is_header) or _first_row(lines))


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 2 and any(re.search(_TIME_HEADER, cell) for cell in cells)


def _first_row(lines: Lines) -> Header | None:
    """Other tables have commas too, so there the times must be in ELAN's first form."""
    row = find_header(lines, _is_row)
    if not row:
        return None
    above = [
        line for _, line in lines[: row.position] if not (is_filler(line) or line.startswith('"#'))
    ]
    has_only_titles_above = not any(row.mark in line.strip(row.mark) for line in above)
    has_clock_times = any(re.fullmatch(r"\d\d:\d\d:\d\d\.\d{3}", cell) for cell in row.cells)
    return row if has_only_titles_above and (row.mark == "\t" or has_clock_times) else None


def _is_row(cells: list[str]) -> bool:
    if len(cells) < 4 or is_time(cells[0]) or any(map(has_audio_extension, cells[:2])):
        return False
    times = cells[1:3] if is_time(cells[1]) else cells[2:4]
    return all(map(is_time, times)) and not all(map(is_time, cells[3:]))


def _read_export(file: TimedFile) -> Iterator[Segment | Finding]:
    lines = file.lines()
    header = find_header(lines, _is_header)
    if not (start := header or _first_row(lines)):
        raise ConfigError(f"{file.path} is not as ELAN exports it. Export it again.")
    body = lines_under(lines, start if header else start._replace(position=start.position - 1))
    tiers: dict[str, _Tier] = {}
    for number, cells in data_records(split_records(body, start.mark), header and header.cells):
        for name, participant, times, text in _annotations(cells, header):
            try:
                interval = _interval(file.path, *_start_and_end(times), text)
            except ValueError as cause:
                yield bad_row(
                    file.path, number, str(cause), "Give it a Begin Time and an End Time."
                )
                break
            tier = _Tier(name, participant or name.partition("@")[2])
            key = unicodedata.normalize("NFKC", name)
            tiers.setdefault(key, tier).intervals += interval
    yield from _utterances(file, list(tiers.values()))


def _annotations(cells: list[str], header: Header | None) -> Iterator[_Annotation]:
    if header is None or header.cells[0].lower().startswith("tier"):
        name, *rest = cells
        participant = rest.pop(0) if rest and not is_time(rest[0]) else ""
        rest.append("")  # An empty annotation may have lost its last tab.
        times = list(takewhile(is_time, rest[: max(2, len(rest) - 2)]))
        yield name, participant, times, "".join(rest[len(times) :][:1])
        return
    columns = list(zip(header.cells, cells, strict=False))
    time_columns = [column for column in columns if re.search(_TIME_HEADER, column[0])]
    time_columns.sort(key=lambda column: _place_of_time(column[0]))
    for name, text in columns:
        if not re.search(_TIME_HEADER, name) and name.lower() not in ("", "file", "file path"):
            yield name, "", [cell for _, cell in time_columns], text


def _place_of_time(heading: str) -> int:
    """The start comes before the end, and the duration last."""
    if re.match("(?i)begin|start|anfang|d[ée]but|in[ií]cio|temps de d|tiempo de i", heading):
        return 0
    return 2 if re.match("(?i)dur|dauer", heading) else 1


def _start_and_end(cells: Sequence[str]) -> tuple[Decimal, Decimal]:
    """Each time comes in up to three forms, of which whole numbers are milliseconds."""
    per_second = 1000 if all(map(str.isdecimal, cells)) else 1
    forms = [cell for cell in cells if per_second == 1000 or not cell.isdecimal()]
    times = [parse_seconds(cell, per_second) for cell in (forms if len(forms) > 1 else cells)]
    if end := next((time for time in times if time > times[0]), None):
        return times[0], end
    raise ValueError("it has no start and end")


EAF = TimedFormat(read=_read_eaf, recognizes=_is_eaf)
ELAN_EXPORT = TimedFormat(read=_read_export, recognizes=_is_export)
