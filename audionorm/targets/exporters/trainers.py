"""The export for any trainer that has a profile. Its target writes the lists, and its rules apply."""

import heapq
import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.errors import ConfigError
from audionorm.core.findings import as_warning, warning
from audionorm.core.formatting import some
from audionorm.core.ids import clip_key, hash64, split_extension
from audionorm.core.lengths import ceil_div
from audionorm.core.rows import ClipRow
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.store import EXPORT_RECORD
from audionorm.targets.checking import check_dataset, check_length, screen_text
from audionorm.targets.clips import TrainerClip
from audionorm.targets.exporters.parts import Export, File, text_file
from audionorm.targets.phonemes import is_ipa
from audionorm.targets.settings import load_settings, recorded_settings
from audionorm.targets.stats import SAMPLE_TEXTS, DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers import TARGETS

_CLIPS_PER_DRAWN = 50
_DRAWN = f"{EXPORT_RECORD}.val"
"""The clips that the export drew for validation."""


def screen_for_trainer(export: Export) -> None:
    """Leave out each clip that the trainer would lose."""
    target = export.trainer = _target(export)
    texts = [row.text or "" for row in islice(export.rows, SAMPLE_TEXTS)]
    target.check_languages(Counter(row.language for row in export.rows), texts)
    faults = ((row.id, _fault(row, target, export)) for row in export.rows)
    export.leave_out({identifier: code for identifier, code in faults if code})


def for_trainer(export: Export) -> Iterator[File]:
    """A folder of clips, and the lists beside it."""
    target = export.trainer
    assert target is not None
    assert target.lists is not None
    layout, loader = target.lists.exported, target.loader
    if loader.takes_first_rate:
        export.require_plain(target.title, mono=False)
    elif not (loader.converts_audio or loader.takes_any_rate):
        export.require_plain(
            target.title, mono=not loader.takes_stereo, sample_formats=loader.sample_formats
        )
    drawn = _draw_validation(target, export)
    rows = export.rows.changed(lambda row: replace(row, split="val") if row.id in drawn else row)
    exported = rows.changed(lambda row: _exported_row(row, layout.audio_folder))
    speaker_ids = read_speaker_ids(export.output.path(SPEAKERS))
    stats = DatasetStats(path=export.folder, exported=True, speaker_ids=speaker_ids)
    export.findings += check_dataset(target, map(_clip, exported), stats)
    export.next_steps = target.next_steps(stats)

    has_only_links = target.links and target.links.has_every_clip
    if not has_only_links:
        for row, exported_row in zip(rows, exported, strict=True):
            for (name, _), (path, _) in zip(exported_row.files(), row.files(), strict=False):
                yield File(name, path)
    for name, row in target.linked_clips(rows, stats):
        yield File(f"{split_extension(name)[0]}.wav" if has_only_links else name, row.path)
    if layout.rows_hold_ids:
        exported = rows.changed(lambda row: replace(row, path=row.id))
    names = {target.name_of_list(split): name for split, name in layout.list_names.items()}
    prefix = export.absolute("").replace(os.sep, "/")
    for name, lines in target.write_lists(exported, prefix, stats).items():
        yield text_file(names.get(name, name), lines)
    if drawn:
        yield text_file(_DRAWN, sorted(map(clip_key, drawn)))


def _target(export: Export) -> Target:
    """The target, with the output's own trainer settings if it was made for this trainer."""
    info = export.output.info()
    recorded = info.settings if info else {}
    if recorded.get("profile") == export.kind:
        return recorded_settings(info, {"output": export.folder}).target
    config = export.settings.config
    settings: dict[str, object] = {
        "profile": export.kind,
        "output": export.folder,
        "sample_rate": export.first.sample_rate,
        "text.cleaned": config.text.cleaned,
        "text.case": config.text.case,
        "ignore": list(config.ignore),
    }
    if TARGETS[export.kind].loader.takes_stereo:
        settings["channels"] = "stereo" if export.first.channels == 2 else "mono"
    if TARGETS[export.kind].takes_pairs:
        if not export.first.paths:
            raise ConfigError(
                f"The format {export.kind} needs pairs, and this output has none. Run normalize "
                f"with --profile {export.kind}."
            )
        settings["pairs"] = recorded.get("pairs")
    return load_settings(settings).target


def _clip(row: ClipRow) -> TrainerClip:
    # The manifest does not say which texts came from a `.cleaned` list.
    return replace(TrainerClip.from_row(row), cleaned=is_ipa(row.text or ""))


def _exported_row(row: ClipRow, folder: str) -> ClipRow:
    """A row with the paths that its files have in the export."""
    if not row.paths:
        return replace(row, path=f"{folder}/{row.id}.wav", paths=None)
    extension = os.path.splitext(row.path)[1]
    paths = {role: f"{folder}/{role}/{row.id}{extension}" for role in row.paths}
    return replace(row, path=next(iter(paths.values())), paths=paths)


def _fault(row: ClipRow, target: Target, export: Export) -> str | None:
    """Why the trainer cannot take a clip, if it cannot. The export gets a warning for each fault."""
    clip = replace(_clip(row), path=export.output.path(row.path))
    findings = list(check_length(target, clip))
    if row.text:
        findings += screen_text(target, clip, row.text)
    findings = [finding for finding in findings if finding.code not in target.config.ignore]
    errors = [finding for finding in findings if finding.severity == "error"]
    export.findings += [finding for finding in findings if finding.severity != "error"]
    for finding in errors:
        message = f"{finding.message} It was left out."
        export.findings.append(replace(as_warning(finding), message=message))
    return errors[0].code if errors else None


def _draw_validation(target: Target, export: Export) -> set[str]:
    """If the output has no validation rows, a trainer that needs some gets a fiftieth or more.

    Those that an earlier export into the folder drew stay. The rest come from few sources.
    A clip takes its duplicates along.
    """
    rows = export.rows
    train, needed = rows.in_split("train"), target.limits_at(None).min_val
    if not needed or len(train) < 2 * needed or rows.in_split("val"):
        return set()
    content = files.read_if_there(export.absolute(_DRAWN)) or b""
    earlier = set(content.decode(errors="replace").split())
    drawn_hashes = [row.sha256 for row in train if clip_key(row.id) in earlier]
    lacking = max(needed, ceil_div(len(train), _CLIPS_PER_DRAWN)) - len(drawn_hashes)
    others = (row for row in train if clip_key(row.id) not in earlier)
    added = heapq.nsmallest(lacking, others, key=lambda row: (hash64(row.source), row.id))
    hashes = {*drawn_hashes, *(row.sha256 for row in added)}
    drawn = [row.id for row in train if row.sha256 in hashes]
    message = f"The output has no validation split, so {some(drawn, 2)} went from train to one."
    fix = "To choose it, and keep each source on one side, run normalize with split.val."
    export.findings.append(warning("uneven_split", export.folder, message, fix))
    return set(drawn)
