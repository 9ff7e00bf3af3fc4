"""What the next run will say to a text and a length, by the rules that it uses itself."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from audionorm.core.doubts import DOUBTS, text_doubts
from audionorm.core.findings import Finding
from audionorm.core.markup import strip_markup
from audionorm.core.rows import ClipRow
from audionorm.core.texts import in_case
from audionorm.targets import Settings, TrainerClip, check_clip, screen_text


class Part(Struct):
    """A clip, or one of the spans that will replace it. The times are seconds of its source."""

    start: float
    end: float
    text: str | None = None


class Objection(Struct, rename="camel"):
    message: str
    keeps_out: bool
    """Whether the trainer will not be given the clip."""


def objections(row: ClipRow, part: Part, settings: Settings, *, is_kept: bool) -> list[Objection]:
    """The objections to a part of a clip, the gravest first. `is_kept` if the user accepts the clip."""
    rate = row.sample_rate
    num_samples = round(part.end * rate) - round(part.start * rate) + row.pad_samples
    clip = TrainerClip(sample_rate=rate, num_samples=max(1, num_samples), language=row.language)
    raised = [_by_trainer(finding, settings) for finding in check_clip(settings.target, clip)]
    if text := (part.text or "").strip():
        clip = replace(clip, cleaned=settings.config.text.cleaned)
        raised += _to_text(text, clip, settings, is_kept=is_kept)
    elif settings.target.needs_text:
        raised.append(Objection("It has no text.", keeps_out=True))
    return sorted(raised, key=lambda objection: not objection.keeps_out)


def _to_text(
    text: str, clip: TrainerClip, settings: Settings, *, is_kept: bool
) -> Iterator[Objection]:
    config, target = settings.config, settings.target
    if config.text.strip_markup:
        text = strip_markup(text)
    for doubt in text_doubts("", text, clip.seconds or 0, "corrected"):
        is_dropped = doubt.code in config.filters.drop or (
            doubt.code == "markup" and config.text.strip_markup
        )
        waits = target.needs_text and not (
            (is_kept and DOUBTS[doubt.code].can_be_confirmed) or doubt.code in config.ignore
        )
        yield Objection(doubt.message, keeps_out=is_dropped or waits)
    if not clip.cleaned:
        text = in_case(text, config.text.case, clip.language)
    for finding in screen_text(target, clip, text):
        yield _by_trainer(finding, settings)


def _by_trainer(finding: Finding, settings: Settings) -> Objection:
    is_error = finding.severity == "error" and finding.code not in settings.config.ignore
    return Objection(finding.message, keeps_out=is_error)
