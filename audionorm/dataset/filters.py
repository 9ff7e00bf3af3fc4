"""Decide which clips stay. One that is left out gets a `drop_reason`, and is held, not deleted."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.config.conditions import EXTRA, Condition, parse_condition
from audionorm.core.doubts import doubts_among
from audionorm.core.findings import Finding, as_warning
from audionorm.core.ids import clip_key, hash64
from audionorm.core.index import Table
from audionorm.core.lengths import resampled_length
from audionorm.core.record import Record
from audionorm.core.records import LabelledClip
from audionorm.core.texts import in_case
from audionorm.dataset.doubts import flag_texts, hold_back
from audionorm.dataset.plan import Plan
from audionorm.metadata import SpeakerNames
from audionorm.targets import Settings, Target, TrainerClip, screen_text

_CLIP_FIELDS = {"duration": "seconds", "start_sample": "start", "pad_samples": "pad"}
"""The fields of a manifest's row that a `LabelledClip` has under another name."""

_MEASURES = ("duration", "num_samples", "peak_db", "rms_db", "gain_db", "flags", "scores.")
"""A condition on these judges a clip, and the user may overrule it. Others say what the set is of."""


def apply_filters(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """Leave out the clips that a filter refuses, and then those over `speaker.max_seconds`.

    Of the rest, those that are in doubt are held back.
    """
    clips = filter_clips(clips, plan, settings)
    configs = [settings.of_input(position).config for position in range(len(plan.roots))]
    if any(config.speaker.max_seconds for config in configs):
        all_clips = (clip for entry in clips for clip in entry.clips)
        clips = leave_out(clips, _clips_over_the_cap(all_clips, settings).last)
    return clips.map(lambda entry: hold_back(entry, settings.target))


def filter_clips(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """Apply the filters that judge each clip alone."""
    filters = {
        position: _ClipFilter(settings.of_input(position).target, speakers)
        for position, speakers in plan.metadata.speakers.items()
    }
    return clips.map(lambda entry: filters[entry.source.input].apply(flag_texts(entry)))


def leave_out(clips: ClipSet, reason_for: Callable[[str], str | None]) -> ClipSet:
    """Give some clips a `drop_reason`, by their ids."""

    def with_reason(clip: LabelledClip) -> LabelledClip:
        reason = reason_for(clip.id)
        return replace(clip, drop_reason=reason) if reason else clip

    return clips.map(lambda entry: replace(entry, clips=list(map(with_reason, entry.clips))))


class _ClipFilter:
    """The trainer's rules on text, and an input's settings that leave clips out."""

    def __init__(self, target: Target, speakers: SpeakerNames) -> None:
        """`target` holds the settings of the input."""
        self._target = target
        self._config = target.config
        self._speakers = speakers
        conditions = [parse_condition(text) for text in target.config.filters.where]
        self._on_measures = [where for where in conditions if where.field.startswith(_MEASURES)]
        self._on_labels = [where for where in conditions if where not in self._on_measures]

    def apply(self, entry: SourceClips) -> SourceClips:
        """Give reasons to the clips of a source, and add the faults of their texts to its findings."""
        source, findings = entry.source, list(entry.findings)
        filtered = []
        for clip in entry.clips:
            if clip.drop_reason:
                filtered.append(clip)
                continue
            if clip.text is not None:
                case = (
                    "keep" if clip.cleaned or self._config.text.cleaned else self._config.text.case
                )
                if (text := in_case(clip.text, case, clip.language)) != clip.text:
                    clip = replace(clip, text=text)
                clip = self._check_text(source.path, clip, text, findings)
            reason = entry.drop_reason or self._reason(clip)
            if reason:
                clip = replace(clip, drop_reason=reason)
            elif self._is_poor(clip) and not clip.is_accepted:
                clip = replace(clip, drop_reason="filtered", can_accept=True)
            filtered.append(clip)
        return replace(entry, clips=filtered, findings=tuple(findings))

    def _check_text(
        self, path: str, clip: LabelledClip, text: str, findings: list[Finding]
    ) -> LabelledClip:
        if "markup" in clip.flags and self._config.text.strip_markup:
            return replace(clip, drop_reason="filtered")  # What is left could not be stripped.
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

    def _reason(self, clip: LabelledClip) -> str | None:
        if self._config.text.required and clip.text is None:
            return "no_text"
        is_unwanted = self._speakers.is_unwanted(clip.speaker) or _fails(clip, self._on_labels)
        return clip.drop_reason or ("filtered" if is_unwanted else None)

    def _is_poor(self, clip: LabelledClip) -> bool:
        has_flag = any(flag in clip.flags for flag in self._config.filters.drop)
        return has_flag or _fails(clip, self._on_measures)


def _fails(clip: LabelledClip, conditions: Iterable[Condition]) -> bool:
    return not all(where.holds(clip_field(clip, where.field)) for where in conditions)


def clip_field(clip: LabelledClip, name: str) -> Any:
    """A field of a clip's row in the manifest."""
    if name.startswith(EXTRA):
        return clip.extra.get(name.removeprefix(EXTRA))
    if name.startswith("scores."):
        return clip.scores.get(name.removeprefix("scores."))
    return getattr(clip, _CLIP_FIELDS.get(name, name))


class _CappedClip(Record, frozen=True, kw_only=True):
    id: str
    speaker: str | None
    samples: int
    max_samples: float


def _clips_over_the_cap(clips: Iterable[LabelledClip], settings: Settings) -> Table[str]:
    """The reason for each clip over `speaker.max_seconds`, by its id.

    Clips are kept in the order of a hash, and those that can be listed first.
    """
    rate = settings.recipe.output.sample_rate
    candidates = Table(_CappedClip)
    for clip in clips:
        max_seconds = settings.of_input(clip.input).config.speaker.max_seconds
        if not max_seconds or clip.drop_reason:
            continue
        candidate = _CappedClip(
            id=clip.id,
            speaker=clip.speaker,
            samples=resampled_length(clip.num_samples, clip.rate, rate),
            max_samples=max_seconds * rate,
        )
        in_doubt = doubts_among(clip.flags, settings.config.ignore, confirmed=clip.confirmed)
        priority = "1" if clip.text is None or in_doubt else "0"
        candidates.add(f"{priority}{hash64(clip_key(clip.id)):016x}", candidate)

    over, kept_samples = Table(str), Counter[str | None]()
    for candidate in candidates:
        if kept_samples[candidate.speaker] + candidate.samples <= candidate.max_samples:
            kept_samples[candidate.speaker] += candidate.samples
        else:
            over.add(candidate.id, "filtered")
    return over
