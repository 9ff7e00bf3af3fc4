"""Exports for the trainers that have a profile. The profile writes the lists, and its rules apply."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from audionorm.audio import OutputFormat
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, as_warning, warning
from audionorm.core.formatting import some
from audionorm.core.records import AudioInfo, AudioRef, Segment
from audionorm.core.rows import ClipRow
from audionorm.metadata import SPEAKERS, read_speaker_ids
from audionorm.targets.exporters.parts import Export, File, Rows, text_file, wav_files
from audionorm.targets.profiles.base import Profile
from audionorm.targets.profiles.stats import SAMPLE_TEXTS, DatasetStats
from audionorm.targets.settings import load_settings, recorded_settings


def for_trainer(export: Export) -> Iterator[File]:
    """Clips in wavs/, and the lists beside it. A clip that the trainer would lose is left out."""
    rows, profile = export.transcribed(), _profile(export)
    if not profile.converts_audio:
        export.require_plain(profile.title)
    try:
        profile.check_languages(
            Counter(row.language for row in rows),
            [row.text or "" for row in islice(rows, SAMPLE_TEXTS)],
        )
    except ConfigError as cause:
        raise ConfigError(
            f"{cause} These are settings of `audionorm normalize`, which decodes nothing again for them."
        ) from None
    lost = {row.id for row in rows if not _is_taken(row, profile, export)}
    rows = _with_validation(rows.where(lambda row: row.id not in lost), profile, export)
    listed = rows.changed(lambda row: replace(row, path=f"wavs/{row.id}.wav"))
    stats = _count(listed, profile, export)
    export.findings += profile.check_set(stats) if rows else [_nothing_fits(profile, export)]
    export.next_steps = profile.next_steps(stats)
    yield from wav_files(rows, "wavs")
    prefix = export.absolute("").replace(os.sep, "/")
    for name, lines in profile.write_lists(listed, prefix, stats).items():
        yield text_file(name, lines)


def _profile(export: Export) -> Profile:
    """With the output's own trainer settings, if it was made for this trainer."""
    info = export.output.info()
    recorded = info.settings if info else {}
    if recorded.get("profile") == export.kind:
        return recorded_settings(info, {"output": export.folder}).profile
    settings = {
        "profile": export.kind, "output": export.folder, "sample_rate": export.first.sample_rate,
        "text.cleaned": recorded.get("text", {}).get("cleaned", False),
    }  # fmt: skip
    return load_settings(settings).profile


def _is_taken(row: ClipRow, profile: Profile, export: Export) -> bool:
    path = export.output.path(row.path)
    info = AudioInfo(
        codec="pcm_s16le", sample_rate=row.sample_rate, channels=1, num_frames=row.num_samples
    )
    text = Segment(
        text=profile.list_text(row.text or "", row.language), language=row.language, file=path
    )
    findings = [
        *profile.check_audio(AudioRef(path=path), info),
        *profile.check_text(text, round(row.duration * profile.config.sample_rate)),
        *profile.check_left_out(path, row.text or "", row.language),
    ]
    faults = [finding for finding in findings if finding.severity == "error"]
    export.findings += (finding for finding in findings if finding not in faults)
    export.findings += (
        replace(as_warning(fault), message=f"{fault.message} It was left out.") for fault in faults
    )
    if faults:
        export.left_out[faults[0].code] = export.left_out.get(faults[0].code, 0) + 1
    return not faults


def _with_validation(rows: Rows, profile: Profile, export: Export) -> Rows:
    """A trainer that needs validation rows gets every fiftieth, if the output has none."""
    train = rows.in_split("train")
    if not profile.limits().min_val or len(train) < 2 or any(row.split == "val" for row in rows):
        return rows
    drawn = [row.id for row in islice(train, 0, None, 50)]
    message = f"The output has no validation split, so {some(drawn, 2)} went from train to one."
    fix = "To choose it, and keep each source on one side, run normalize with split.val."
    export.findings.append(warning("uneven_split", export.folder, message, fix))
    chosen = set(drawn)
    return rows.changed(lambda row: replace(row, split="val") if row.id in chosen else row)


def _count(rows: Rows, profile: Profile, export: Export) -> DatasetStats:
    stats = profile.new_stats(export.folder)
    stats.exported, stats.speaker_ids = True, read_speaker_ids(export.output.path(SPEAKERS))
    for row in rows:
        size = OutputFormat.file_size(row.num_samples)
        stats.add(row.split, size, row.num_samples, row.speaker, row.text, row.language, row.path)
    return stats


def _nothing_fits(profile: Profile, export: Export) -> Finding:
    fix = f"Run normalize with --profile {export.kind}, which cuts the audio to fit."
    return Finding("no_clips", "error", export.folder, None, f"{profile.title} takes no clip.", fix)
