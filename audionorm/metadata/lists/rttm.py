"""NIST's RTTM: who speaks when. Each stretch in which one person speaks alone is a row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby, pairwise

from msgspec.structs import replace

from audionorm.core.ids import stem
from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, make_row
from audionorm.metadata.lists.stm import channel_of

_OTHER_TYPES = (
    "SPKR-INFO SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P"
)
_TURN = r"SPEAKER\s+\S+\s+\S+\s+[\d.]+\s+[\d.]+\s"
_SHORTEST_PIECE_SECONDS = Decimal("0.25")
"""What is left of a turn beside an overlap may be a sliver."""


def _is_rttm(file: ListFile) -> bool:
    return any(re.match(_TURN, line) or line.startswith("SPKR-INFO ") for line in file.head)


def _read(file: ListFile) -> Listing:
    return Listing(rows=_rows(file))


def _rows(file: ListFile) -> Rows:
    turns = Table(Segment)
    recordings = set()
    for row in _turns(file):
        if isinstance(row, Segment):
            turns.add(row.audio, row)
            recordings.add(row.audio)
        else:
            yield row
    for audio in sorted(recordings):
        recording = _recording_meant(file, audio) if len(recordings) == 1 else audio
        by_channel = defaultdict(list)
        for turn in turns.get(audio):
            by_channel[turn.extra.get("side", "")].append(turn)
        for name, channel_turns in by_channel.items():
            channel = channel_of(name, set(by_channel))
            for piece in _alone(channel_turns):
                yield replace(piece, audio=recording, channel=channel, extra={})


def _recording_meant(file: ListFile, audio: str) -> str:
    """pyannote calls audio that it was given in memory `waveform`. The file's name then says which."""
    name = stem(file.name)
    return name if not file.names_audio(audio) and file.names_audio(name) else audio


def _turns(file: ListFile) -> Rows:
    for number, line in file.lines:
        kind, *fields = line.split()
        if kind.startswith((";", "#")) or kind in _OTHER_TYPES.split():
            continue
        if kind != "SPEAKER" or len(fields) < 7:
            fix = "Write it as: SPEAKER file 1 start duration <NA> <NA> name <NA> <NA>."
            yield bad_row(file.path, number, "it is no speaker's turn", fix)
            continue
        audio, channel, start, duration, _, _, speaker, *_ = fields
        if duration.strip("0."):
            cells = {
                "path": audio,
                "extra.side": channel,
                "start": start,
                "duration": duration,
                "speaker": None if speaker == "<NA>" else speaker,
            }
            yield make_row(file.path, number, cells)


def _alone(turns: Sequence[Segment]) -> Iterator[Segment]:
    """The parts of some turns in which nobody else speaks. One speaker's turns may overlap."""
    starting = defaultdict(list)
    ending = defaultdict(list)
    for turn in turns:
        starting[turn.start or Decimal(0)].append(turn)
        ending[turn.end or Decimal(0)].append(turn)
    whole_turns = {(turn.start, turn.end) for turn in turns}
    for turn, steps in groupby(_steps(starting, ending), key=lambda step: step[0]):
        times = [time for _, *edges in steps for time in edges]
        start, end = times[0], times[-1]
        if turn and ((start, end) in whole_turns or end - start >= _SHORTEST_PIECE_SECONDS):
            yield replace(turn, start=start, end=end)


def _steps(
    starting: dict[Decimal, list[Segment]], ending: dict[Decimal, list[Segment]]
) -> Iterator[tuple[Segment | None, Decimal, Decimal]]:
    """From each edge to the next: the turn of the one person who speaks, and the two times."""
    open_turns = Counter[str | None]()
    first_turn: dict[str | None, Segment] = {}
    for start, end in pairwise(sorted({*starting, *ending})):
        for turn in ending[start]:
            open_turns[turn.speaker] -= 1
            if not open_turns[turn.speaker]:
                del first_turn[turn.speaker]
        for turn in starting[start]:
            open_turns[turn.speaker] += 1
            first_turn.setdefault(turn.speaker, turn)
        yield (next(iter(first_turn.values())) if len(first_turn) == 1 else None), start, end


RTTM = ListFormat(read=_read, recognizes=_is_rttm)
