"""The clips that a format is given, and the sets that it must refuse."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from audionorm.core.doubts import DOUBTS, doubts_among, is_plausible
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.rows import ClipRow
from audionorm.targets.exporters.parts import Export, Format
from audionorm.targets.target import Target


def select_rows(export: Export, export_format: Format) -> None:
    """Leave out the clips that wait and, where texts are what is learned, those without one."""
    output_target = export.settings.target
    has_text = any(row.text for row in export.rows)
    if export_format.text == "required" and not has_text:
        raise ConfigError(
            "This format needs transcripts, and no clip has one. Set text.file, and run "
            "normalize again."
        )
    is_for_text = export_format.text == "required"
    if export_format.text in ("all_or_none", "optional") and has_text:
        is_for_text = not (output_target.needs_labels or all(row.caption for row in export.rows))
    had_train = _has_train(export)
    if is_for_text and export_format.text != "optional":
        _leave_out(export, lambda row: None if row.text else "no_text")
    export_format.screen(export)
    _leave_out(export, partial(_doubt, output_target, is_for_text))
    if export_format.text == "all_or_none" and has_text and not is_for_text:
        _drop_partial_texts(export)
    if had_train and not _has_train(export) and export.rows:
        message = "Every training clip was left out, so the export holds only held-out clips."
        export.findings.append(
            error("too_few_clips", export.output.root, message, "See the warnings.")
        )


def _has_train(export: Export) -> bool:
    return any(row.split == "train" for row in export.rows)


def _doubt(output_target: Target, is_for_text: bool, row: ClipRow) -> str | None:
    """A profile that takes no text has flagged the doubts, and has made no clip wait for them."""
    doubts = row.doubts
    if is_for_text and row.text and not output_target.needs_text:
        ignore = output_target.config.ignore
        seconds = (row.num_samples - row.pad_samples) / row.sample_rate
        confirmed = row.text_source == "corrected" and is_plausible(row.text, seconds, ignore)
        doubts = doubts_among(row.flags, ignore, confirmed=confirmed)
    return next(iter(doubts), None)


def _leave_out(export: Export, reason_for: Callable[[ClipRow], str | None]) -> None:
    reasons = {row.id: reason for row in export.rows if (reason := reason_for(row))}
    export.leave_out(reasons)
    for code, clips in Counter(reasons.values()).items():
        export.findings.append(_left_out(export, code, clips))


def _drop_partial_texts(export: Export) -> None:
    """A loader takes a missing text for silence, so a set of classes has texts for all or none."""
    if not all(row.text for row in export.rows):
        export.rows = export.rows.changed(lambda row: replace(row, text=None))
        export.notes.append("Only some clips have a text, so the export has no texts.")


def _left_out(export: Export, code: str, clips: int) -> Finding:
    if code == "no_text":
        message = f"Left out: {count(clips, 'clip')} without text."
        return warning(code, export.output.root, message, "Give them text with text.file.")
    message = f"Left out: {count(clips, 'clip')} in doubt. Each {DOUBTS[code].problem}."
    fix = f"See to them with `audionorm review`, or run normalize with ignore: {code}."
    return warning(code, export.output.root, message, fix)


def refusals(export: Export, export_format: Format) -> Iterator[Finding]:
    """The errors for what a format would lose without a trace."""
    root = export.output.root
    if not export.rows:
        fix = "See the warnings."
        if export.trainer:
            fix = f"Run normalize with --profile {export.kind}, which cuts the audio to fit."
        yield error("no_clips", root, "Every clip was left out.", fix)
        return
    if export.first.paths and not export_format.holds_pairs:
        roles = some(list(export.first.paths))
        message = (
            f"The clips are pairs ({roles}), and {export.kind} would hold only the first role."
        )
        fix = "Export in a format that holds all roles, such as huggingface or mirror."
        yield error("pair_mismatch", root, message, fix)
    if not export_format.holds_speakers:
        speakers = sorted({row.speaker or "none" for row in export.rows})
        if len(speakers) > 1:
            message = (
                f"The clips have {len(speakers)} speakers ({some(speakers, 3)}). {export.kind} has "
                "no place for them, so a trainer would learn them as one voice."
            )
            fix = (
                "Export in your trainer's own format, or choose one speaker with speaker.names. "
                "If they are one voice, run normalize with speaker.by: none."
            )
            yield error("speaker_id", root, message, fix)
