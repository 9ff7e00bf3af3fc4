"""Give each source, or each clip that a list names, its row of text."""

import os
import re
from collections.abc import Iterable, Iterator

from audionorm.config.schema import Config
from audionorm.errors import ConfigError
from audionorm.names import folded, id_prefix, named_place, prefix_of, stem
from audionorm.phrases import some
from audionorm.pipeline.companions import Companions
from audionorm.pipeline.discover import Inventory, search
from audionorm.profiles.settings import PROFILES
from audionorm.records import Finding, warning
from audionorm.store.files import is_above, names_in
from audionorm.text.lists import read_list, read_sidecar
from audionorm.text.matching import Matcher
from audionorm.text.rows import TextRow, bad_row
from audionorm.work.job import InputFile

_UNASKED = "metadata.csv"


class Transcripts:
    """`text.file` ranks over a metadata.csv in the input, and that over a file beside the audio."""

    def __init__(self, config: Config, inventory: Inventory, homes: Iterable[str]) -> None:
        self.findings: list[Finding] = []
        self.by_place: dict[str, TextRow] = {}
        """The rows that name clips."""
        self.companions = Companions(config)
        self._text, self._inventory = config.text, inventory
        self._by_path: dict[str, tuple[tuple[int, int], TextRow]] = {}
        self._matcher: Matcher | None = None
        self._prefixes: set[str] | None = None
        self.any = False
        """Whether any text was found at all."""
        for path in config.text.file:
            self._take(self._given(path), rank=1)
        unasked = {os.path.join(home, _UNASKED) for home in homes}
        unasked |= {file.path for file in inventory.skipped if file.name.endswith("/" + _UNASKED)}
        for path in sorted(unasked - set(config.text.file)):
            if os.path.isfile(path):
                self._take(self._unasked(path), rank=0)
        for path in _typed_lists(config):
            self._take(
                (row for row in self._unasked(path) if isinstance(row, Finding) or row.text), rank=1
            )

    def _given(self, path: str) -> Iterator[TextRow | Finding]:
        if not os.path.isdir(path):
            yield from read_list(path, self._text.encoding, self._text.columns)
            return
        for file, _ in search(path):
            for suffix in () if stem(file.name).startswith("._") else self.companions.suffixes:
                if folded(file.name).endswith(suffix):
                    yield self._sidecar(file.path, file.name[: -len(suffix)] + ".wav")

    def _unasked(self, path: str) -> Iterator[TextRow | Finding]:
        """A metadata.csv may be about anything, so one that is no list does not stop the run."""
        try:
            return read_list(path, self._text.encoding, self._text.columns)
        except ConfigError as cause:
            return iter([unusable(path, cause)])

    def _sidecar(self, path: str, audio: str) -> TextRow | Finding:
        try:
            return read_sidecar(path, audio, self._text.encoding)
        except ConfigError as cause:
            return unusable(path, cause)

    def _take(self, rows: Iterable[TextRow | Finding], rank: int) -> None:
        for row in rows:
            if isinstance(row, Finding):
                self.findings.append(row)
            else:
                self.any = self.any or row.text is not None
                self._match(row, rank)

    def _is_our_clip(self, place: str) -> bool:
        if self._prefixes is None:
            self._prefixes = {id_prefix(file.name) for file in self._inventory.audio}
        return prefix_of(place) in self._prefixes

    def _match(self, row: TextRow, rank: int) -> None:
        if (place := named_place(row.path)) and self._is_our_clip(place):
            if row.text or (row.speaker and place not in self.by_place):
                self.by_place[place] = row
            return
        if self._matcher is None:
            paths = [file.path for file in self._inventory.audio] + self._inventory.excluded
            self._matcher = Matcher(paths, self._text.key)
        paths, fit = self._matcher.find(row.path, row.file)
        if rank == 0:  # A metadata.csv speaks of its own folder.
            paths = [path for path in paths if is_above(os.path.dirname(row.file), path)]
        # With a key, recordings in one folder may share a text, as VCTK's two microphones do.
        shared = self._text.key and len(set(map(os.path.dirname, paths[:100]))) == 1
        if not paths:
            self.findings.append(missing_audio(row))
        elif len(paths) > 1 and not shared:
            fix = "Write more of the path in the row, or leave the others out with `exclude`."
            self.findings.append(
                bad_row(row.file, row.line, f"{row.path} fits {some(paths, 3)}", fix)
            )
        else:
            for path in paths:
                self._assign(path, row, (rank, fit))

    def _assign(self, path: str, row: TextRow, merit: tuple[int, int]) -> None:
        held_merit, held = self._by_path.setdefault(path, (merit, row))
        if held is row or (held.speaker, held.text) == (row.speaker, row.text):
            return
        winner, loser = held, row
        if (row.text is not None, merit) > (held.text is not None, held_merit):
            winner, loser = row, held
            self._by_path[path] = merit, row
        if merit[0] == held_merit[0] and loser.text is not None:
            problem = f"line {winner.line} of {winner.file} gives {loser.path} another text"
            self.findings.append(bad_row(loser.file, loser.line, problem, "Keep one of the rows."))

    def row_of(self, file: InputFile) -> TextRow | None:
        """The row of a whole source."""
        (_, fit), row = self._by_path.get(file.path, ((0, 0), None))
        if row is not None and row.text is not None and fit:
            return row
        match = re.search(self._text.key, stem(file.name)) if self._text.key else None
        path = self.companions.transcript(file.path, match and match[match.lastindex or 0])
        if path is None or path in self._text.file:
            return row
        beside = self._sidecar(path, file.path)
        if isinstance(beside, Finding):
            self.findings.append(beside)
            return row
        self.any = True
        return beside._replace(speaker=row.speaker if row and (fit or not row.text) else None)


def _typed_lists(config: Config) -> list[str]:
    """The output's lists of untranscribed clips. What was typed there counts, asked for or not."""
    if not config.output:
        return []
    folder = os.path.join(config.output, "filelists")
    names = filter(PROFILES[config.profile].is_form, names_in(folder))
    paths = (os.path.join(folder, name) for name in sorted(names, key=len))
    return [path for path in paths if path not in config.text.file]


def unusable(path: str, cause: ConfigError) -> Finding:
    """The finding for a text file that nobody asked for by name, and that cannot be read."""
    return warning(
        "bad_row", path, f"It was not used. {cause}", "Mend it, if it holds transcripts."
    )


def missing_audio(row: TextRow) -> Finding:
    """The finding for a row that matches nothing."""
    fix = "Mend the path, or remove the row. If the names differ by a pattern, set text.key."
    return warning("missing", row.file, f"No audio matches {row.path}.", fix, row.line)
