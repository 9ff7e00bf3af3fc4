"""The findings for corrections that a run could not apply."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from audionorm.core.clip_set import ClipSet
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import some
from audionorm.core.ids import clip_key, clip_name, named_clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.core.stretches import is_within, recording_hashes, stretches_of
from audionorm.dataset.corrections import RECUT, Change, Correction, Corrections
from audionorm.dataset.cuts import SourceCuts
from audionorm.store import NAMED_CLIPS
from audionorm.targets import Settings


def correction_findings(
    corrections: Corrections, clips: ClipSet, settings: Settings
) -> Iterator[Finding]:
    """One finding for each id whose labels wait for the user, or whose audio is in no clip."""
    if not corrections:
        return
    matched = Table(bool)
    is_estimate = False
    for source in clips.sources:
        result = clips.result_of(source)
        if not (result and result.clips):
            continue
        hashes = recording_hashes(result)
        is_estimate |= not hashes
        if not corrections.of_recording(hashes):
            continue
        cuts = SourceCuts(corrections, source, result, settings)
        for order in (*cuts.rows_for_parts, *(root.correction.order for root in cuts.roots)):
            matched.add(str(order), True)
        pairs = zip(result.clips, stretches_of(result, source.segments), strict=True)
        stretches = [stretch for clip, stretch in pairs if not clip.is_mended]
        inexact = set()
        for touching in corrections.touching(stretches, cuts.rows_for_parts).values():
            for correction, is_exact in touching:
                matched.add(str(correction.order), True)
                if not is_exact:
                    inexact.add(correction.order)
        if inexact:
            originals = [clip for clip in clips.clips_of(source).clips if not clip.is_mended]
            yield from _waiting(corrections.changes(stretches, cuts.rows_for_parts), originals)
            yield from _cuts_of_other_clips(cuts, inexact)
    if is_estimate:  # A dry run cannot tell what a source holds that it has not read.
        return

    left = [correction for correction in corrections if str(correction.order) not in matched]
    if not left:
        return
    prefixes = _id_prefixes(clips)
    left.sort(key=lambda correction: correction.order)
    for correction in {_name(correction): correction for correction in left}.values():
        yield _without_audio(correction, prefixes)


def _id_prefixes(clips: ClipSet) -> Table[bool]:
    prefixes = Table(bool)
    for result in filter(None, map(clips.result_of, clips.sources)):
        for prefix in {prefix_of(clip_key(clip.id)) for clip in result.clips}:
            prefixes.add(prefix, True)
    return prefixes


def _name(correction: Correction) -> str:
    return clip_name(correction.row.audio) or correction.row.audio


def _waiting(changes: Mapping[int, list[Change]], clips: Sequence[LabelledClip]) -> list[Finding]:
    waiting_ids = defaultdict[int, list[str]](list)
    by_order: dict[int, Correction] = {}
    for position, clip_changes in sorted(changes.items()):
        clip = clips[position]
        if RECUT not in clip.flags or "cuts" in clip.corrected:
            continue
        drops = [
            change.correction.stretch
            for change in clip_changes
            if change.label == "drop" and change.value
        ]
        doubtful = {
            change.correction.order: change.correction
            for change in clip_changes
            if not (change.is_certain or is_within(change.correction.stretch, drops))
        }
        by_order |= doubtful
        for order in doubtful:
            waiting_ids[order].append(clip.id)

    findings = []
    fix = "Type the labels of those clips in `audionorm review`, or go back to the earlier cuts."
    for order, correction in sorted(by_order.items()):
        row, text = correction.row, correction.changes.get("text")
        message = (
            f"The audio of {_name(correction)} is cut or mixed differently now, so this row was not "
            f"applied to {some(waiting_ids[order], 3)}."
        )
        if text:
            message += f' Its text is "{text}".'
        findings.append(warning(RECUT, row.file, message, fix, row.line))
    return findings


def _cuts_of_other_clips(cuts: SourceCuts, inexact: Container[int]) -> Iterator[Finding]:
    """The warnings for `cuts` whose clip the settings no longer give."""
    for root in cuts.roots:
        if root.parts and root.correction.order in inexact:
            row = root.correction.row
            message = (
                f"The audio of {_name(root.correction)} is cut differently now. This row's spans "
                "replace every clip that holds some of it."
            )
            fix = "Check those clips in `audionorm review`, or go back to the earlier settings."
            yield warning(RECUT, row.file, message, fix, row.line)


def _without_audio(correction: Correction, prefixes: Table[bool]) -> Finding:
    """It is an error if the row may be about audio that the set holds, uncorrected."""
    row = correction.row
    key = named_clip_key(row.audio)
    if key and (correction.stretch.recordings or prefix_of(key) not in prefixes):
        message = f"No clip holds the audio of {row.audio}."
        fix = (
            "Its source is left out, holds other audio now, or is read from another channel. "
            "Keep the row: it counts again when its audio is back."
        )
        return warning("missing", row.file, message, fix, row.line)
    message = f"This output has no record of a clip {row.audio}, so the row was not applied."
    fix = (
        "Give the `id` of a row of manifest.jsonl, or remove the row. If it is from another "
        f"output, copy that output's {NAMED_CLIPS} here."
    )
    return error("missing", row.file, message, fix, row.line)
