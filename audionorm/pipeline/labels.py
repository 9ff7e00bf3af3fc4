"""What a clip says, who says it, whether it stays, and where it lives."""

from collections.abc import Iterator
from typing import NamedTuple

from audionorm.names import hash64, named_place, place_of, prefix_of, safe_name
from audionorm.phrases import one_field
from audionorm.pipeline.plan import Plan, Source
from audionorm.pipeline.speakers import Speakers
from audionorm.pipeline.transcripts import missing_audio
from audionorm.profiles.facts import Line
from audionorm.profiles.settings import Settings
from audionorm.records import Finding, softened, warning
from audionorm.store.journal import Record, StoredClip
from audionorm.store.output import CLIPS, HELD
from audionorm.text.encoding import read_names
from audionorm.text.scripts import FASTEST, SLOWEST, odd_text_rate

_REASONS = {"text_length": "text_length", "symbols": "filtered"}


class Label(NamedTuple):
    """With a `reason`, the clip is held back."""

    speaker: str | None
    text: str | None
    cleaned: bool
    flags: tuple[str, ...]
    reason: str | None


def text_rate_finding(
    path: str, text: str, seconds: float, line: int | None = None
) -> Finding | None:
    """A text that is far too long or too short for its audio."""
    if (rate := odd_text_rate(text, seconds)) is None:
        return None
    message = (
        f"Its text has {rate:.1f} letters for each second, and speech has {SLOWEST} to {FASTEST}."
    )
    fix = "Check that text and audio belong together, or set filters.drop: [text_rate]."
    return warning("text_rate", path, message, fix, line)


class Labeller:
    """Labels depend on text files and settings alone, so changing them decodes nothing."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self.findings: list[Finding] = []
        self._config, self._profile, self._plan = settings.config, settings.profile, plan
        self._speakers = Speakers(settings)
        self._roles = [f"{role}/" for role in self._config.pairs] or [""]
        self._seen: set[str] = set()
        self._dropped: dict[str, int] = {}
        if path := self._config.drop_list:
            for number, line in read_names(path, self._config.text.encoding):
                name = line.replace("\t", "|").replace(";", "|").partition("|")[0].strip(' ",')
                if not name.startswith("#"):
                    self._dropped[named_place(name) or name] = number

    def paths(
        self, clip: StoredClip, speaker: str | None, *, held: bool = False
    ) -> tuple[str, ...]:
        """Where the file of each role belongs."""
        layout, folder = self._config.layout, ""
        if layout == "speaker" and not held:
            folder = f"{safe_name(speaker or 'unknown')}/"
        elif layout == "hashed":
            digits = f"{hash64(prefix_of(place_of(clip.id))):016x}"
            folder = f"{digits[:2]}/{digits[2]}/"
        top = HELD if held else CLIPS
        return tuple(
            [f"{top}/{role}{folder}{clip.id}.{self._config.format}" for role in self._roles]
        )

    def label(self, source: Source, record: Record, clip: StoredClip, *, duplicate: bool) -> Label:
        """The label of one clip."""
        config, place = self._config, place_of(clip.id)
        speaker, text, file = self._words(source, record, clip, place)
        cleaned = config.text.cleaned or file.endswith(".cleaned")
        flags = (*clip.flags, "duplicate") if duplicate else clip.flags
        reason = None
        if text is not None:
            path, length = source.unit.files[0].path, clip.end - clip.start
            if odd := text_rate_finding(path, text, length / config.sample_rate):
                self.findings.append(odd)
                flags = (*flags, "text_rate")
            line = Line(path, None, one_field(text), cleaned)
            for finding in self._profile.check_text(line, length + clip.pad):
                if finding.severity == "error" and finding.code not in config.ignore:
                    reason = _REASONS[finding.code]
                self.findings.append(softened(finding))
        if place in self._dropped:
            self._seen.add(place)
            reason = "drop_list"
        elif duplicate and config.duplicates == "drop":
            reason = "duplicate"
        elif text is None and config.text.required:
            reason = "no_text"
        elif self._speakers.is_unwanted(speaker) or any(
            flag in flags for flag in config.filters.drop
        ):
            reason = reason or "filtered"
        return Label(speaker, text, cleaned, flags, reason)

    def _words(
        self, source: Source, record: Record, clip: StoredClip, place: str
    ) -> tuple[str | None, str | None, str]:
        """The speaker, the text, and the file that the text is from."""
        speaker, text, file = source.speaker, None, ""
        listed, cued = source.row and source.row.speaker, None
        if clip.cue is not None:
            text, cued = source.cues[clip.cue].text, source.cues[clip.cue].speaker
            speaker = self._speakers.of(source.unit.name, listed, cued)
        elif source.row and is_whole(source, record):
            text, file = source.row.text, source.row.file
        if own := self._plan.clip_rows.get(place):
            self._seen.add(place)
            speaker = self._speakers.of(source.unit.name, own.speaker or listed, cued)
            text, file = (own.text, own.file) if own.text else (text, file)
        return speaker, text, file

    def unmatched(self) -> Iterator[Finding]:
        """The rows that name a clip which does not exist. Call this after all labels."""
        for place, row in self._plan.clip_rows.items():
            if place not in self._seen:
                yield missing_audio(row)
        for place, number in self._dropped.items():
            if place not in self._seen:
                fix = "Give the `id` of a row of manifest.jsonl, or remove the line."
                yield warning(
                    "missing", self._config.drop_list, f"No clip matches {place}.", fix, number
                )


def is_whole(source: Source, record: Record) -> bool:
    """Whether a source's one clip holds all that was said in it, and so may carry its transcript."""
    lost = record.unused.keys() - {"trimmed", "pause"}
    return source.unit.mode == "none" or (len(record.clips) == 1 and not lost)
