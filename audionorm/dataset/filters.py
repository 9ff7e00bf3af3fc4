"""Decide which clips stay. One that is left out gets a `drop_reason`, and is held, not deleted."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from audionorm.findings import Finding, as_warning, warning
from audionorm.formatting import one_field, some
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.speaking_rate import check_text_rate
from audionorm.profiles.base import Profile
from audionorm.types import Clip, Segment


@dataclass(kw_only=True)
class Filters:
    """The profile's rules on text, the drop list, and the settings that leave clips out."""

    profile: Profile
    drops: ClipMatcher
    speakers: SpeakerNames
    sample_rate: int
    drop_flags: Sequence[str]
    text_required: bool
    ignore: Sequence[str]

    def apply(
        self,
        path: str,
        clips: Sequence[Clip],
        findings: list[Finding],
        reason_for_all: str | None = None,
    ) -> list[Clip]:
        """The clips of the source at `path`, with reasons. Faults of text are added to `findings`."""
        dropped, filtered = self.drops.match(clips), []
        for at, clip in enumerate(clips):
            if clip.text is not None:
                clip = self._check_text(path, clip, clip.text, findings)
            reason = "drop_list" if at in dropped else reason_for_all or self._reason(clip)
            filtered.append(replace(clip, drop_reason=reason) if reason else clip)
        return filtered

    def _check_text(self, path: str, clip: Clip, text: str, findings: list[Finding]) -> Clip:
        if odd := check_text_rate(path, text, (clip.end - clip.start) / self.sample_rate):
            clip = replace(clip, flags=(*clip.flags, "text_rate"))
            if "text_rate" not in self.drop_flags:
                findings.append(odd)
        row = Segment(text=self.profile.list_text(text), file=path, cleaned=clip.cleaned)
        if removed := sorted(set(one_field(text)) - set(row.text or "") - {" "}):
            message = f"The trainer has no symbol for {some(removed)}, so the lists leave that out."
            fix = "If the words in brackets are not spoken, take them out of the transcript."
            findings.append(warning("symbols", path, message, fix))
        for finding in self.profile.check_text(row, clip.num_samples):
            findings.append(as_warning(finding))  # The trainer will not meet the clip.
            if finding.severity == "error" and finding.code not in self.ignore:
                reason = "text_length" if finding.code == "text_length" else "filtered"
                clip = replace(clip, drop_reason=reason)
        return clip

    def _reason(self, clip: Clip) -> str | None:
        if self.text_required and clip.text is None:
            return "no_text"
        flagged = any(flag in clip.flags for flag in self.drop_flags)
        if flagged or self.speakers.is_unwanted(clip.speaker):
            return clip.drop_reason or "filtered"
        return clip.drop_reason
