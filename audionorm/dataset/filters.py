"""Decide which clips stay. One that is left out gets a `drop_reason`, and is held, not deleted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA
from audionorm.core.findings import Finding, as_warning
from audionorm.core.records import Clip, Segment, Source, SourceResult
from audionorm.metadata import ClipMatcher, Metadata, check_text_rate, find_markup, markup_finding
from audionorm.targets import Profile


@dataclass(kw_only=True)
class Filters:
    """The profile's rules on text, the drop list, and an input's settings that leave clips out."""

    profile: Profile
    drops: ClipMatcher
    metadata: Metadata

    def __post_init__(self) -> None:
        self._config = self.metadata.config

    def apply(
        self,
        source: Source,
        result: SourceResult,
        clips: Sequence[Clip],
        findings: list[Finding],
        reason_for_all: str | None = None,
    ) -> list[Clip]:
        """The labelled clips of a source, with reasons. Faults of text are added to `findings`."""
        dropped, filtered = self.drops.match(clips, replaced=result.replaced), []
        for at, clip in enumerate(clips):
            if at in dropped or clip.drop_reason:
                filtered.append(replace(clip, drop_reason=clip.drop_reason or "drop_list"))
                continue
            if clip.text is not None:
                clip = self._check_text(source.path, clip, clip.text, findings)
            reason = reason_for_all or self._reason(clip)
            filtered.append(replace(clip, drop_reason=reason) if reason else clip)
        marked = [
            clip.text
            for clip in filtered
            if clip.text and "markup" in clip.flags and not clip.drop_reason
        ]
        if marked:
            findings.append(markup_finding(source.path, marked))
        return filtered

    def _check_text(self, path: str, clip: Clip, text: str, findings: list[Finding]) -> Clip:
        if find_markup(text):
            clip = replace(clip, flags=(*clip.flags, "markup"))
            if self._config.text.strip_markup:  # What is left could not be stripped.
                return replace(clip, drop_reason="filtered")
        if odd := check_text_rate(path, text, (clip.end - clip.start) / clip.rate):
            clip = replace(clip, flags=(*clip.flags, "text_rate"))
            if "text_rate" not in self._config.filters.drop:
                findings.append(odd)
        listed = self.profile.list_text(text, clip.language)
        row = Segment(text=listed, language=clip.language, file=path, cleaned=clip.cleaned)
        findings += self.profile.check_left_out(path, text, clip.language)
        for finding in self.profile.check_text(row, clip.num_samples):
            findings.append(as_warning(finding))  # The trainer will not meet the clip.
            if finding.severity == "error" and finding.code not in self._config.ignore:
                reason = "text_length" if finding.code == "text_length" else "filtered"
                clip = replace(clip, drop_reason=reason)
        return clip

    def _reason(self, clip: Clip) -> str | None:
        if self._config.text.required and clip.text is None:
            return "no_text"
        is_unwanted = (
            any(flag in clip.flags for flag in self._config.filters.drop)
            or self.metadata.speakers.is_unwanted(clip.speaker)
            or not all(
                each.holds(self._field(clip, each.field)) for each in self.metadata.conditions
            )
        )
        return clip.drop_reason or ("filtered" if is_unwanted else None)

    def _field(self, clip: Clip, name: str) -> Any:
        """A field of a clip's row in the manifest."""
        if name.startswith(EXTRA):
            return clip.extra.get(name.removeprefix(EXTRA))
        if name.startswith("scores."):
            return clip.scores.get(name.removeprefix("scores."))
        if name == "duration":
            return clip.seconds
        return getattr(clip, {"start_sample": "start", "pad_samples": "pad"}.get(name, name))
