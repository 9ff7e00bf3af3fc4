"""Decide which clips stay. One that is left out gets a `drop_reason`, and is held, not deleted."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.core.config.conditions import EXTRA, parse_condition
from audionorm.core.findings import Finding, as_warning
from audionorm.core.markup import find_markup, markup_finding
from audionorm.core.records import Clip, Source, SourceResult
from audionorm.core.texts import check_text_rate
from audionorm.metadata import ClipMatcher, SpeakerNames
from audionorm.targets import Target, TrainerClip, screen_text

_CLIP_FIELDS = {"duration": "seconds", "start_sample": "start", "pad_samples": "pad"}
"""The fields of a manifest's row that a `Clip` has under another name."""


class ClipFilter:
    """The trainer's rules on text, the drop list, and an input's settings that leave clips out."""

    def __init__(self, target: Target, drops: ClipMatcher, speakers: SpeakerNames) -> None:
        """`target` holds the settings of the input."""
        self._target = target
        self._config = target.config
        self._drops = drops
        self._speakers = speakers
        self._conditions = [parse_condition(text) for text in target.config.filters.where]

    def apply(
        self,
        source: Source,
        result: SourceResult,
        clips: Sequence[Clip],
        findings: list[Finding],
        reason_for_all: str | None = None,
    ) -> list[Clip]:
        """The labelled clips of a source, with reasons. Faults of text are added to `findings`."""
        dropped = self._drops.match(clips, replaced=result.replaced)
        filtered = []
        for index, clip in enumerate(clips):
            if index in dropped or clip.drop_reason:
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
        if odd_rate := check_text_rate(path, text, (clip.end - clip.start) / clip.rate):
            clip = replace(clip, flags=(*clip.flags, "text_rate"))
            if "text_rate" not in self._config.filters.drop:
                findings.append(odd_rate)
        trainer_clip = TrainerClip(
            path=path,
            sample_rate=clip.rate,
            num_samples=clip.num_samples,
            language=clip.language,
            cleaned=clip.cleaned,
        )
        for finding in screen_text(self._target, trainer_clip, text):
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
            or self._speakers.is_unwanted(clip.speaker)
            or not all(where.holds(_field(clip, where.field)) for where in self._conditions)
        )
        return clip.drop_reason or ("filtered" if is_unwanted else None)


def _field(clip: Clip, name: str) -> Any:
    """A field of a clip's row in the manifest."""
    if name.startswith(EXTRA):
        return clip.extra.get(name.removeprefix(EXTRA))
    if name.startswith("scores."):
        return clip.scores.get(name.removeprefix("scores."))
    return getattr(clip, _CLIP_FIELDS.get(name, name))


class Filters(ClipFilter):
    """This name goes once its caller has changed."""

    def __init__(self, *, profile: Target, drops: ClipMatcher, metadata: Any) -> None:
        super().__init__(profile, drops, metadata.speakers)
