"""Turn the input into units of work, each with its text, its speaker and its way of cutting."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from audionorm.errors import ConfigError
from audionorm.lengths import rescale
from audionorm.names import hash64, id_prefix, prefix_of
from audionorm.pipeline.discover import Inventory, home_of, roots_of
from audionorm.pipeline.pairing import pair_up
from audionorm.pipeline.speakers import Speakers, is_id
from audionorm.pipeline.transcripts import Transcripts, unusable
from audionorm.profiles.settings import Settings
from audionorm.records import Finding, warning
from audionorm.text.rows import TextRow
from audionorm.text.subtitles import Cue, read_cues
from audionorm.work.job import InputFile, Unit


class Source(NamedTuple):
    """A unit, and what is known about it before decoding."""

    unit: Unit
    speaker: str | None = None
    row: TextRow | None = None
    cues: Sequence[Cue] = ()
    dropped: str | None = None
    """The reason for which it is not even decoded."""

    message: str | None = None


@dataclass
class Plan:
    """Everything that a run knows from names and text files alone."""

    sources: list[Source] = field(default_factory=list)
    skipped: list[InputFile] = field(default_factory=list)
    clip_rows: dict[str, TextRow] = field(default_factory=dict)
    listed_ids: set[str] = field(default_factory=set)
    """The speakers that a list gives as integers."""

    findings: list[Finding] = field(default_factory=list)


def shard_of(name: str, count: int) -> int:
    """The shard that a source belongs to."""
    return hash64(name) % count


def make_plan(
    settings: Settings, inventory: Inventory, mine: Callable[[str], bool] = lambda _: True
) -> Plan:
    """The plan for the sources for which `mine` holds."""
    config = settings.config
    plan = Plan(skipped=inventory.skipped)
    sets: list[tuple[InputFile, ...]] = [(file,) for file in inventory.audio]
    if config.pairs:
        sets, unpaired = pair_up(inventory.audio, list(config.pairs), config.pair_key)
        for file, message, fix in unpaired:
            plan.sources.append(Source(Unit((file,)), dropped="pair_mismatch", message=message))
            plan.findings.append(warning("pair_mismatch", file.path, message, fix))
        inventory = Inventory([files[0] for files in sets], inventory.skipped, inventory.excluded)
    homes = [home_of(root) for root, _ in roots_of(config) if os.path.isdir(root)]
    planner = _Planner(settings, Transcripts(config, inventory, homes), plan)
    plan.sources += [planner.source(files) for files in sets if mine(files[0].name)]
    planner.finish()
    return plan


class _Planner:
    def __init__(self, settings: Settings, transcripts: Transcripts, plan: Plan) -> None:
        self._config, self._profile = settings.config, settings.profile
        self._transcripts, self._plan, self._speakers = transcripts, plan, Speakers(settings)
        self._named = {prefix_of(place) for place in transcripts.by_place}
        self._uses_cues = self._profile.chunk_mode(has_cues=True, has_text=False) == "cues"
        plan.clip_rows = transcripts.by_place

    def source(self, files: tuple[InputFile, ...]) -> Source:
        first = files[0]
        row = self._transcripts.row_of(first)
        cues = self._cues(first) if self._uses_cues else []
        has_text = row is not None and row.text is not None
        mode = self._profile.chunk_mode(has_cues=bool(cues), has_text=has_text)
        speaker = self._speakers.of(first.name, row and row.speaker)
        source = Source(Unit(files, mode, tuple(map(self._times, cues))), speaker, row, cues)
        if mode == "cues":
            message = "it has no subtitles with text beside it"
            return source if cues else source._replace(dropped="no_cue", message=message)
        if self._named and id_prefix(first.name) in self._named:
            return source
        if self._config.text.required and not has_text:
            return source._replace(dropped="no_text")
        if self._speakers.is_unwanted(speaker):
            return source._replace(dropped="filtered", message=f"speaker.names lacks {speaker}")
        return source

    def _times(self, cue: Cue) -> tuple[int, int]:
        offset, rate = round(1000 * self._config.cues.offset_seconds), self._config.sample_rate
        return rescale(cue.start_ms + offset, 1000, rate), rescale(cue.end_ms + offset, 1000, rate)

    def _cues(self, file: InputFile) -> list[Cue]:
        path, languages = self._transcripts.companions.subtitles(file.path)
        if languages and not self._config.cues.language:
            raise ConfigError(
                f"{file.path} has subtitles in {', '.join(languages)}. Choose with cues.language."
            )
        try:
            return (
                read_cues(path, self._config.text.encoding, self._config.cues.styles)
                if path
                else []
            )
        except ConfigError as cause:
            self._plan.findings.append(unusable(str(path), cause))
            return []

    def finish(self) -> None:
        plan = self._plan
        plan.findings += self._transcripts.findings
        if self._config.speaker.by == "auto":
            rows = [*(source.row for source in plan.sources), *plan.clip_rows.values()]
            plan.listed_ids = {
                row.speaker for row in rows if row and row.speaker and is_id(row.speaker)
            }
        if not (self._transcripts.any or self._config.text.required or self._config.text.file):
            return
        fix = f"{self._profile.advice('no_text')}."
        for source in plan.sources:
            lacks = not (source.row and source.row.text) and not source.cues
            if (
                lacks
                and source.dropped in (None, "no_text")
                and id_prefix(source.unit.name) not in self._named
            ):
                plan.findings.append(
                    warning("no_text", source.unit.files[0].path, "It has no transcript.", fix)
                )
