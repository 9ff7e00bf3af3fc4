"""What a verdict rests on, and what matters to the trainer and was not checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from audionorm.core.config.schema import DEFAULT_PROFILE
from audionorm.core.formatting import count
from audionorm.targets import Target

_TEXTS = "that the texts match the audio"


@dataclass
class Coverage:
    """Phrases that follow "Checked:" and "Not checked:". The latter name the setting, if there is one."""

    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    def add(self, claim: str, is_checked: bool, remedy: str | None = None) -> None:
        if is_checked:
            self.checked.append(claim)
        else:
            self.not_checked.append(f"{claim} ({remedy})" if remedy else claim)

    def details(self) -> dict[str, list[str]]:
        """The keys of `--json`."""
        return {"checked": self.checked, "not_checked": self.not_checked}


def coverage_of(
    target: Target,
    totals: Mapping[str, Any],
    settings: Mapping[str, Any],
    *,
    audio_was_read: bool = True,
) -> Coverage:
    """The coverage for a set, given its totals and its settings as dataset.json holds them."""
    config, coverage = target.config, Coverage()
    coverage.add("that each file can be read whole", audio_was_read)
    if config.profile == DEFAULT_PROFILE:
        coverage.add("the rules that all trainers share", True)
        coverage.add("your trainer's own rules", False, "--profile")
    else:
        coverage.add(f"the rules of the {config.profile} profile", True)

    texts = totals.get("texts", {})
    will_be_recognized = not texts and settings.get("speech", {}).get("transcribe")
    if texts.get("recognized") or will_be_recognized:
        coverage.add("that the texts which a model wrote are right", False, "audionorm review")
    if texts.get("given") or (target.needs_text and not (texts or will_be_recognized)):
        claim = _TEXTS
        if texts.get("checked"):
            claim = f"that {texts['given']:,} of the texts match the audio"
        was_asked_for = settings.get("speech", {}).get("check") is True
        coverage.add(claim, False, None if was_asked_for else "speech.check: true")
    elif texts.keys() == {"checked"}:
        coverage.add(_TEXTS, True)

    _add_voices(coverage, target, totals)
    if totals.get("classes"):
        coverage.add("that the labels fit the audio", False)
    if target.takes_pairs:
        coverage.add("that the files of each pair start together", False)
    has_holdout = bool(settings.get("holdout"))
    if has_holdout or totals.get("splits", {}).keys() - {"train"}:
        coverage.add("that train has no copy of held-out audio", audio_was_read)
        if audio_was_read:
            claim = "that train has no trimmed copy of held-out audio"
            coverage.add(claim, has_holdout, "holdout: FOLDER")
    return coverage


def _add_voices(coverage: Coverage, target: Target, totals: Mapping[str, Any]) -> None:
    clips, scored = totals.get("clips", 0), totals.get("scored", {})
    heard = scored.get("voice_match", 0)
    claim = f"that {'each speaker' if totals.get('speakers', 0) > 1 else 'there'} is one voice"
    if {"several_voices", "other_voice", "overlap"}.intersection(target.config.ignore) and heard:
        coverage.add(claim, False, "ignore")
    elif heard:
        coverage.add(claim if heard >= clips else f"{claim}, in {count(heard, 'clip')}", True)
        if heard < clips:
            coverage.add(f"the voice of {count(clips - heard, 'clip')}", False)
    elif target.learns_voices and totals.get("clips") != 0:
        coverage.add(claim, False, "voices.detect: true")
    if scored.get("background"):
        coverage.add("for music and noise under the speech", True)
