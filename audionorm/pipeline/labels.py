"""What a clip says, who says it, whether it stays, and where it lives."""

from collections.abc import Iterator
from typing import NamedTuple

from audionorm.names import hash64, named_place, place_of, prefix_of, safe_name
from audionorm.phrases import one_field
from audionorm.pipeline.places import Places
from audionorm.pipeline.plan import Plan, Source
from audionorm.pipeline.speakers import Speakers
from audionorm.profiles.facts import Line
from audionorm.profiles.settings import Settings
from audionorm.records import Finding, softened, warning
from audionorm.store.journal import Record, StoredClip
from audionorm.store.output import CLIPS, HELD
from audionorm.text.encoding import read_names
from audionorm.text.rows import TextRow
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
        f"Its text, {text[:30]!r}, has {rate:.1f} letters a second, and speech has {SLOWEST} to "
        f"{FASTEST}."
    )
    fix = "Check that text and audio belong together, or set filters.drop: [text_rate]."
    return warning("text_rate", path, message, fix, line)


class Labeller:
    """Labels depend on text files and settings alone, so changing them decodes nothing."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self._config, self._profile = settings.config, settings.profile
        self._speakers = Speakers(settings)
        self._roles = [f"{role}/" for role in self._config.pairs] or [""]
        dropped: dict[str, int] = {}
        if path := self._config.drop_list:
            for number, line in read_names(path, self._config.text.encoding):
                name = line.replace("\t", "|").replace(";", "|").partition("|")[0].strip(' ",')
                if not name.startswith("#"):
                    dropped[named_place(name) or name] = number
        self._rows, self._drops = Places(plan.clip_rows), Places(dropped)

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

    def label_all(
        self, source: Source, record: Record, *, duplicate: bool = False
    ) -> tuple[list[Label], list[Finding]]:
        """The labels of a source's clips, and what is wrong with their texts."""
        findings: list[Finding] = []
        places = [place_of(clip.id) for clip in record.clips]
        rows, dropped = self._rows.nearest(places), self._drops.nearest(places)
        labels = [
            self._label(
                source, record, clip, rows.get(place), place in dropped, duplicate, findings
            )
            for clip, place in zip(record.clips, places, strict=True)
        ]
        return labels, findings

    def _label(
        self,
        source: Source,
        record: Record,
        clip: StoredClip,
        own: TextRow | None,
        dropped: bool,
        duplicate: bool,
        findings: list[Finding],
    ) -> Label:
        config = self._config
        speaker, text, file = self._words(source, record, clip, own)
        cleaned = config.text.cleaned or file.endswith(".cleaned")
        flags = (*clip.flags, "duplicate") if duplicate else clip.flags
        reason = None
        if text is not None:
            path, length = source.unit.files[0].path, clip.end - clip.start
            if odd := text_rate_finding(path, text, length / config.sample_rate):
                findings += [] if "text_rate" in config.filters.drop else [odd]
                flags = (*flags, "text_rate")
            line = Line(path, None, one_field(text), cleaned)
            for finding in self._profile.check_text(line, length + clip.pad):
                if finding.severity == "error" and finding.code not in config.ignore:
                    reason = _REASONS[finding.code]
                findings.append(softened(finding))
        if dropped:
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
        self, source: Source, record: Record, clip: StoredClip, own: TextRow | None
    ) -> tuple[str | None, str | None, str]:
        """The speaker, the text, and the file that the text is from."""
        speaker, text, file = source.speaker, None, ""
        listed, cued = source.row and source.row.speaker, None
        if clip.cue is not None:
            text, cued = source.cues[clip.cue].text, source.cues[clip.cue].speaker
            speaker = self._speakers.of(source.unit.name, listed, cued)
        elif source.row and is_whole(source, record):
            text, file = source.row.text, source.row.file
        if own:
            speaker = self._speakers.of(source.unit.name, own.speaker or listed, cued)
            text, file = (own.text, own.file) if own.text else (text, file)
        return speaker, text, file

    def unmatched(self) -> Iterator[Finding]:
        """The rows that name a clip which does not exist. Call this after all labels."""
        for _, row in self._rows.unmatched():
            fix = "It names a clip that was cut with other settings. Go back to those to use its text."
            yield warning("missing", row.file, f"No clip matches {row.path}.", fix, row.line)
        for place, number in self._drops.unmatched():
            fix = "Give the `id` of a row of manifest.jsonl, or remove the line."
            yield warning(
                "missing", self._config.drop_list, f"No clip matches {place}.", fix, number
            )


def is_whole(source: Source, record: Record) -> bool:
    """Whether a source's one clip holds all that was said in it, and so may carry its transcript."""
    if "damaged" in record.files[0].flags:
        return False
    lost = record.unused.keys() - {"trimmed", "pause"}
    return source.unit.mode == "none" or (len(record.clips) == 1 and not lost)
