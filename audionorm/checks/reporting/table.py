"""The report's table of clips. If not all fit, each speaker or class gets an equal share."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from audionorm.checks.reporting.paths import ShortPaths
from audionorm.checks.reporting.template import embedded
from audionorm.core.rows import Event

TABLE_ROWS = 20_000
_TABLE_BYTES = 6_000_000
_TEXT_CHARACTERS = 300
_EVENTS_OF_A_CLIP = 20


class TableRow(Struct, frozen=True, array_like=True, gc=False):
    """A clip. `address` is a URL, absolute or relative to the report."""

    id: str
    address: str
    seconds: float
    peak_db: float | None
    speaker: str | None
    split: str
    flags: tuple[str, ...]
    text: str | None
    source: str
    rms_db: float | None = None
    start: float | None = None
    labels: tuple[str, ...] = ()
    caption: str | None = None
    events: tuple[Event, ...] = ()
    position: int = 0
    """Its place among all clips, by which a finding links to it."""

    @property
    def group(self) -> str:
        return self.speaker or next(iter(self.labels), "")


class ClipTable:
    """Holds at most twice `TABLE_ROWS` rows, however many are added."""

    def __init__(self, paths: ShortPaths) -> None:
        self._paths = paths
        self._linked: list[TableRow] = []
        self._flagged: dict[str, list[TableRow]] = defaultdict(list)
        self._plain: dict[str, list[TableRow]] = defaultdict(list)
        self._share = TABLE_ROWS
        self._held = 0

    def add(self, row: TableRow, *, is_linked: bool) -> None:
        """Keep a clip if its group has room. One that a finding links to is always kept."""
        if is_linked:
            self._linked.append(self._shortened(row))
            return
        rows = (self._flagged if row.flags else self._plain)[row.group]
        if len(rows) < self._share:
            rows.append(self._shortened(row))
            self._held += 1
        if self._held >= 2 * TABLE_ROWS:
            self._trim()

    def rows(self) -> list[TableRow]:
        """The rows that fit the page, with the flagged ones first."""
        rows = self._linked + [row for _, row in self._in_turns()]
        del rows[max(TABLE_ROWS, len(self._linked)) :]
        while len(embedded(rows)) > _TABLE_BYTES:
            del rows[len(rows) * 3 // 4 :]
        return sorted(rows, key=lambda row: (not row.flags, row.position))

    def _in_turns(self) -> list[tuple[int, TableRow]]:
        """The first clip of each group, then the second of each, and so on. Flagged ones lead."""
        turns = [
            turn
            for group in self._flagged | self._plain
            for turn in enumerate(self._flagged[group] + self._plain[group])
        ]
        return sorted(turns, key=lambda turn: (turn[0], not turn[1].flags, turn[1].position))

    def _trim(self) -> None:
        """Lower the share to the least that fills the table, and forget the rows beyond it."""
        kept = self._in_turns()[:TABLE_ROWS]
        self._share, self._held = kept[-1][0] + 1, len(kept)
        positions = {row.position for _, row in kept}
        for rows in (*self._flagged.values(), *self._plain.values()):
            rows[:] = [row for row in rows if row.position in positions]

    def _shortened(self, row: TableRow) -> TableRow:
        return replace(
            row,
            id=self._paths.of_path(row.id),
            source=self._paths.of_path(row.source),
            speaker=row.speaker and self._paths.of_path(row.speaker),
            text=self._short_text(row.text),
            labels=tuple(map(self._paths.in_text, row.labels)),
            caption=self._short_text(row.caption),
            events=row.events[:_EVENTS_OF_A_CLIP],
        )

    def _short_text(self, text: str | None) -> str | None:
        if not text:
            return text
        text = self._paths.in_text(text)
        return text if len(text) <= _TEXT_CHARACTERS else f"{text[:_TEXT_CHARACTERS]}…"
