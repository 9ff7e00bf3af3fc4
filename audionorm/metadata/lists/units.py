"""Find out what the times of a table mean, by the lengths of the recordings that it names."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from audionorm.audio import OVERSHOOT_SECONDS
from audionorm.core.records import AudioInfo
from audionorm.metadata.lists.cells import AmbiguousError
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point
from audionorm.metadata.times import parse_seconds

_FILES_MEASURED = 16
_ROUNDING_SECONDS = 0.1
_SOON_SECONDS = 30

_Spans = list[tuple[float, float]]


class Unit(Enum):
    SECONDS = auto()
    MILLISECONDS = auto()
    SAMPLES = auto()
    ELSEWHERE = auto()
    """The times say where each file was cut from a longer recording."""


def unit_of_times(
    file: ListFile, names: Sequence[str], rows: Sequence[Sequence[str]], counts_samples: bool
) -> Unit:
    """The first meaning that fits most recordings. Raises AmbiguousError for times past their ends."""
    if not (file.read_headers and {"start", "end"} <= set(names)):
        return Unit.SECONDS
    spans = _spans_by_audio(file, names, rows)
    if file.recording and _are_plainly_seconds(spans.get(file.recording, [])):
        # To measure now would start workers for each recording. Decoding checks these times.
        return Unit.SECONDS
    known = [name for name in spans if not file.is_known_audio or file.is_known_audio(name)]
    chosen = known[:: max(1, len(known) // _FILES_MEASURED)]
    infos = file.read_headers(chosen, file.path) if chosen else {}
    measured = [(spans[name], info) for name, info in infos.items()]
    if not measured:
        return Unit.SAMPLES if counts_samples else Unit.SECONDS
    units = [Unit.SECONDS]
    if counts_samples:
        units = [Unit.SAMPLES]
    elif all(time.is_integer() for times, _ in measured for span in times for time in span):
        units += [Unit.MILLISECONDS, Unit.SAMPLES]
    if len(units) > 1 and _were_cut_at_whole_seconds(spans, measured):
        return Unit.ELSEWHERE
    for unit in units:
        scaled = [(_scaled(times, unit, info), info.seconds) for times, info in measured]
        if _most([_is_all_of(times, seconds) for times, seconds in scaled]):
            # A text belongs to exactly its span, so each of those is compared when it is cut.
            any_past = any(times[0][1] > seconds + _ROUNDING_SECONDS for times, seconds in scaled)
            return Unit.ELSEWHERE if any_past and "text" not in names else unit
    has_one_span_each = all(len(times) == 1 for times, _ in measured) and "text" not in names
    any_starts_past = any(times[0][0] > info.seconds for times, info in measured)
    if has_one_span_each and any_starts_past and len(units) == 1:
        return Unit.ELSEWHERE
    for unit in units:
        scaled = [(_scaled(times, unit, info), info.seconds) for times, info in measured]
        if _most([_lie_within(times, seconds) for times, seconds in scaled]):
            return unit
    if has_one_span_each:
        return Unit.ELSEWHERE
    raise AmbiguousError(
        "its times lie past the ends of the recordings, as seconds, milliseconds or samples, so they "
        "may be no cuts"
    )


def _were_cut_at_whole_seconds(
    spans: dict[str, _Spans], measured: list[tuple[_Spans, AudioInfo]]
) -> bool:
    """Whether each file has one span, which lies after its end, and is its length when rounded."""
    if any(len(set(times)) > 1 for times in spans.values()):
        return False
    firsts = [(*times[0], info.seconds) for times, info in measured]
    are_lengths = all(abs(end - start - seconds) <= 1 for start, end, seconds in firsts)
    return are_lengths and _most([start >= seconds for start, _, seconds in firsts])


def _are_plainly_seconds(times: _Spans) -> bool:
    """Several spans with fractions, of which the first would end too soon in any other unit."""
    has_fractions = not all(time.is_integer() for span in times for time in span)
    return has_fractions and len(set(times)) > 1 and min(end for _, end in times) < _SOON_SECONDS


def _spans_by_audio(
    file: ListFile, names: Sequence[str], rows: Sequence[Sequence[str]]
) -> dict[str, _Spans]:
    spans = defaultdict(list)
    for row in rows:
        cells = dict(zip(names, row, strict=False))
        with suppress(KeyError, ValueError):
            span = _number(cells["start"]), _number(cells["end"])
            spans[file.recording or cells["path"]].append(span)
    return spans


def _number(cell: str) -> float:
    whole = without_point(cell)
    return float(whole) if whole.isdecimal() else float(parse_seconds(cell))


def _per_second(unit: Unit, info: AudioInfo | None) -> int:
    if unit is Unit.SAMPLES:  # A file that cannot be opened gives no clip at any rate.
        return info.sample_rate if info else 16000
    return 1000 if unit is Unit.MILLISECONDS else 1


def _scaled(times: _Spans, unit: Unit, info: AudioInfo) -> _Spans:
    per_second = _per_second(unit, info)
    return [(start / per_second, end / per_second) for start, end in times]


def _is_all_of(times: _Spans, seconds: float) -> bool:
    """Whether a file has one span, of its own length."""
    start, end = times[0]
    return len(set(times)) == 1 and abs(end - start - seconds) <= _ROUNDING_SECONDS


def _lie_within(times: _Spans, seconds: float) -> bool:
    return _most([end <= seconds + OVERSHOOT_SECONDS for _, end in times])


def _most(answers: Sequence[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def in_seconds(file: ListFile, unit: Unit, rows: Sequence[list[tuple[str, Any]]]) -> None:
    """Change the starts and the ends among the named cells of some rows into seconds."""
    paths = [str(dict(cells)["path"]) for cells in rows]
    infos = {}
    if unit is Unit.SAMPLES and file.read_headers:
        infos = dict(file.read_headers(set(paths), file.path))
    for path, cells in zip(paths, rows, strict=True):
        per_second = _per_second(unit, infos.get(path))
        for position, (name, cell) in enumerate(cells):
            if name in ("start", "end"):
                with suppress(ValueError):  # `make_row` reports it.
                    cells[position] = name, f"{parse_seconds(str(cell), per_second):.9f}"
