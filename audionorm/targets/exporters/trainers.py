"""The export for any trainer that has a profile. Its target writes the lists, and its rules apply."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from audionorm.core.errors import ConfigError
from audionorm.core.findings import as_warning, error, warning
from audionorm.core.formatting import some
from audionorm.core.rows import ClipRow
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.targets.checking import check_dataset, check_length, screen_text
from audionorm.targets.clips import TrainerClip
from audionorm.targets.exporters.parts import Export, File, Rows, text_file
from audionorm.targets.phonemes import is_ipa
from audionorm.targets.settings import load_settings, recorded_settings
from audionorm.targets.stats import SAMPLE_TEXTS, DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers import TARGETS

_VALIDATION_STEP = 50


def for_trainer(export: Export) -> Iterator[File]:
    """Clips in wavs/, and the lists beside it. A clip that the trainer would lose is left out."""
    rows = export.transcribed() if TARGETS[export.kind].needs_text else export.rows
    target = _target(export)
    loader = target.loader
    if not (loader.converts_audio or loader.takes_any_rate):
        export.require_plain(target.title, mono=not loader.takes_stereo, int16=loader.only_int16)
    _check_languages(target, rows)
    export.has_all_roles = target.takes_pairs

    left_out = {row.id for row in rows if not _is_taken(row, target, export)}
    rows = _with_validation(rows.where(lambda row: row.id not in left_out), target, export)
    exported = rows.changed(lambda row: _exported_row(row, target))
    speaker_ids = read_speaker_ids(export.output.path(SPEAKERS))
    stats = DatasetStats(path=export.folder, exported=True, speaker_ids=speaker_ids)
    export.findings += check_dataset(target, map(_clip, exported), stats)
    if not stats.clips:
        fix = f"Run normalize with --profile {export.kind}, which cuts the audio to fit."
        export.findings.append(
            error("no_clips", export.folder, f"{target.title} takes no clip.", fix)
        )
    export.next_steps = target.next_steps(stats)

    for row in rows:
        for (name, _), (path, _) in zip(
            _exported_row(row, target).files(), row.files(), strict=False
        ):
            yield File(name, path)
    for name, row in target.linked_clips(rows, stats):
        yield File(name, row.path)
    prefix = export.absolute("").replace(os.sep, "/")
    for name, lines in target.write_lists(exported, prefix, stats).items():
        yield text_file(name, lines)


def _target(export: Export) -> Target:
    """The target, with the output's own trainer settings if it was made for this trainer."""
    info = export.output.info()
    recorded = info.settings if info else {}
    if recorded.get("profile") == export.kind:
        return recorded_settings(info, {"output": export.folder}).target
    settings = {
        "profile": export.kind,
        "output": export.folder,
        "sample_rate": export.first.sample_rate,
        "text.cleaned": recorded.get("text", {}).get("cleaned", False),
    }
    if TARGETS[export.kind].takes_pairs:
        if not export.first.paths:
            raise ConfigError(
                f"The format {export.kind} needs pairs, and this output has none. Run normalize "
                f"with --profile {export.kind}."
            )
        settings["pairs"] = recorded.get("pairs")
    return load_settings(settings).target


def _check_languages(target: Target, rows: Rows) -> None:
    languages = Counter(row.language for row in rows)
    try:
        target.check_languages(languages, [row.text or "" for row in islice(rows, SAMPLE_TEXTS)])
    except ConfigError as cause:
        raise ConfigError(
            f"{cause} These are settings of `audionorm normalize`, which decodes nothing again for them."
        ) from None


def _clip(row: ClipRow) -> TrainerClip:
    # The manifest does not say which texts came from a `.cleaned` list.
    return replace(TrainerClip.from_row(row), cleaned=is_ipa(row.text or ""))


def _exported_row(row: ClipRow, target: Target) -> ClipRow:
    """A row with the paths that its files have in the export."""
    if not (target.takes_pairs and row.paths):
        return replace(row, path=f"wavs/{row.id}.wav", paths=None)
    extension = os.path.splitext(row.path)[1]
    paths = {role: f"wavs/{role}/{row.id}{extension}" for role in row.paths}
    return replace(row, path=next(iter(paths.values())), paths=paths)


def _is_taken(row: ClipRow, target: Target, export: Export) -> bool:
    """Whether the trainer takes a clip. The export gets a warning for each of its faults."""
    clip = replace(_clip(row), path=export.output.path(row.path))
    findings = list(check_length(target, clip))
    if row.text:
        findings += screen_text(target, clip, row.text)
    errors = [finding for finding in findings if finding.severity == "error"]
    export.findings += [finding for finding in findings if finding.severity != "error"]
    for finding in errors:
        message = f"{finding.message} It was left out."
        export.findings.append(replace(as_warning(finding), message=message))
    if errors:
        export.left_out[errors[0].code] = export.left_out.get(errors[0].code, 0) + 1
    return not errors


def _with_validation(rows: Rows, target: Target, export: Export) -> Rows:
    """If the output has no validation rows, a trainer that needs some gets every fiftieth or more."""
    train, needed = rows.in_split("train"), target.limits_at(None).min_val
    if not needed or len(train) < 2 * needed or rows.in_split("val"):
        return rows
    step = min(_VALIDATION_STEP, len(train) // needed)
    drawn = [row.id for row in islice(train, 0, None, step)]
    message = f"The output has no validation split, so {some(drawn, 2)} went from train to one."
    fix = "To choose it, and keep each source on one side, run normalize with split.val."
    export.findings.append(warning("uneven_split", export.folder, message, fix))
    chosen = set(drawn)
    return rows.changed(lambda row: replace(row, split="val") if row.id in chosen else row)
