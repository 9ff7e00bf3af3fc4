"""Give each speaker of a set its id, and say what is doubtful about the speakers."""

from collections.abc import Collection

from audionorm.core.findings import Finding, warning
from audionorm.core.speaker_ids import (
    SPEAKERS,
    check_ids,
    is_id,
    number_speakers,
    read_speaker_ids,
    similar_names,
)
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import Selection
from audionorm.dataset.voices import earlier_voice_names
from audionorm.targets import Target

_MANY_SPEAKERS = 8


def assign_speaker_ids(
    selection: Selection, plan: Plan, target: Target
) -> tuple[dict[str, int], list[Finding]]:
    """The id of each speaker, and the findings. A speaker keeps the id that earlier runs gave."""
    names, path = selection.speakers, plan.output.path(SPEAKERS)
    listed_ids = set(filter(is_id, names))
    if listed_ids:
        listed_ids &= _listed_speakers(plan)
    in_id_order = dict.fromkeys(
        name for speakers in plan.metadata.speakers.values() for name in speakers.in_id_order
    )
    history = read_speaker_ids(path)
    for old, new in _renamings(plan, history):
        if old in history and old not in names and new in names and new not in history:
            history[new] = history.pop(old)
    ids = number_speakers(names, history, list(in_id_order), listed_ids)

    findings = list(similar_names(names, plan.output.root))
    if len(names) == len(selection.clips) >= _MANY_SPEAKERS:
        message = (
            f"Each of the {len(names):,} clips has a speaker of its own, such as {min(names)}."
        )
        fix = "If that column is not the speaker, mark it `skip` in text.columns."
        findings.append(warning("speaker_id", plan.output.root, message, fix))
    if target.numbers_speakers:
        findings += check_ids(path, history, ids)
    return ids, findings


def _renamings(plan: Plan, names: Collection[str]) -> list[tuple[str, str]]:
    """Names that a speaker may have had in an earlier run, each with the name that it has now."""
    pairs = list(earlier_voice_names(plan))
    for speakers in plan.metadata.speakers.values():
        pairs += [(name, speakers.renamed(name)) for name in names]
    return pairs


def _listed_speakers(plan: Plan) -> set[str | None]:
    """The speakers that lists name. Their ids are kept. A corpus's have large gaps, and are not."""
    names = {row.speaker for row in plan.metadata.clip_rows.rows}
    for source in plan.sources:
        if not source.corpus_speaker and plan.metadata.speakers[source.input].by == "auto":
            names |= {row.speaker for row in (source.whole, *source.segments) if row.audio}
    return names
