"""Put the clips that the user has cut in the place of those that they replace.

A replaced clip is still made, and is left out as a dropped one is. Its parts take its labels.
"""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import asdict, replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.findings import Finding, error, warning
from audionorm.core.records import Clip, Cut, LabelledClip, Stretch
from audionorm.core.split_names import held_out_first
from audionorm.core.stretches import overlap_ms
from audionorm.core.texts import TIMED_TEXTS
from audionorm.dataset.corrections import RECUT, Change, Timeline
from audionorm.dataset.cuts import Part, SourceCuts
from audionorm.dataset.plan import Plan
from audionorm.targets import Settings

_MARGIN_MS = 250
"""So much of a neighbour may be its margin, and hold none of its words."""

_SMALL_MOVE_MS = 500

Corrector = Callable[[LabelledClip, Sequence[Change]], LabelledClip]


def mend(
    clips: list[LabelledClip], cuts: SourceCuts, correct: Corrector, *, expects_text: bool
) -> list[LabelledClip]:
    """The clips of a source, in the same order. `expects_text` says that a clip needs one."""
    originals = [clip for clip in clips if not clip.is_mended]
    timeline = Timeline([clip.stretch for clip in originals])
    positions = _positions(clips)
    mended = [_replaced(clip) if clip.is_mended else clip for clip in clips]
    for root in cuts.roots:
        if root.parts:
            for index in timeline.find(root.stretch)[0]:
                mended[positions[_cut_of(originals[index])]] = _replaced(originals[index])

    for root in cuts.roots:
        replaced = [originals[index] for index in timeline.find(root.stretch)[0]]
        for part in root.leaves():
            if part.cut not in positions:
                continue
            clip = clips[positions[part.cut]]
            base = max(
                replaced, key=lambda old: overlap_ms(old.stretch, clip.stretch), default=clip
            )
            nearby = timeline.overlapping(_hull(root.stretch, part.stretch))
            neighbours = [originals[index] for index in nearby if originals[index] is not base]
            clip = _with_labels_of(base, clip)
            changes = dict(part.changes)
            if not _keeps_text(part, base, neighbours):
                had_text = changes.pop("text", None) or clip.text
                if had_text or expects_text:
                    flags = (*clip.flags, RECUT)
                    clip = replace(clip, text=None, text_source="corrected", flags=flags)
            clip = correct(clip, list(changes.values()))
            clip = _held_out_with(clip, changes.get("split"), neighbours)
            is_dropped = clip.drop_reason is not None
            if clip.confirmed and clip.text:
                clip = replace(clip, flags=tuple(flag for flag in clip.flags if flag != RECUT))
            mended[positions[part.cut]] = replace(clip, is_accepted=not is_dropped)
    return mended


def _cut_of(clip: Clip) -> Cut:
    return Cut(clip.start, clip.end, clip.channel)


def _positions(clips: Sequence[Clip]) -> dict[Cut | None, int]:
    return {_cut_of(clip): position for position, clip in enumerate(clips)}


def _hull(one: Stretch, other: Stretch) -> Stretch:
    start_ms, end_ms = min(one.start_ms, other.start_ms), max(one.end_ms, other.end_ms)
    return replace(one, start_ms=start_ms, end_ms=end_ms)


def _replaced(clip: LabelledClip) -> LabelledClip:
    return replace(clip, drop_reason="drop_list", corrected=(*clip.corrected, "cuts"))


def _with_labels_of(base: LabelledClip, clip: LabelledClip) -> LabelledClip:
    audio = {name: value for name, value in asdict(clip).items() if name in Clip.__struct_fields__}
    audio |= {"segment": base.segment, "joined": base.joined}
    audio["flags"] = tuple(flag for flag in clip.flags if flag != RECUT)
    extra = {name: value for name, value in base.extra.items() if name != TIMED_TEXTS}
    return replace(
        base,
        **audio,
        stretch=clip.stretch,
        extra=extra,
        confirmed=False,
        drop_reason=None,
        can_accept=False,
    )


def _keeps_text(part: Part, base: LabelledClip, neighbours: Sequence[LabelledClip]) -> bool:
    """Whether a part's edges lie near enough to those that its text was written for."""
    typed = part.changes.get("text")
    if typed and typed.is_exact:
        return True
    if part.is_divided or (not typed and (RECUT in base.flags or base.is_mended)):
        return False
    old, new = typed.correction.stretch if typed else base.stretch, part.stretch
    for neighbour in neighbours:
        moved_ms = overlap_ms(new, neighbour.stretch) - overlap_ms(old, neighbour.stretch)
        if _may_hold_words(abs(moved_ms), neighbour.stretch):
            return False
    if not old.start_ms <= (new.start_ms + new.end_ms) // 2 < old.end_ms:
        return False
    largest_move_ms = max(abs(new.start_ms - old.start_ms), abs(new.end_ms - old.end_ms))
    longer_ms = max(new.end_ms - new.start_ms, old.end_ms - old.start_ms)
    return largest_move_ms <= _SMALL_MOVE_MS or 3 * overlap_ms(old, new) >= 2 * longer_ms


def _may_hold_words(milliseconds: int, clip: Stretch) -> bool:
    return milliseconds > min(_MARGIN_MS, (clip.end_ms - clip.start_ms) // 2)


def _held_out_with(
    clip: LabelledClip, typed: Change | None, neighbours: Sequence[LabelledClip]
) -> LabelledClip:
    """A clip that takes audio from a neighbour is held out if that is, unless the user moves it."""
    splits = [old.own_split for old in neighbours if overlap_ms(old.stretch, clip.stretch) > 1]
    if not splits or (typed and typed.is_exact):
        return clip
    held_out = [split for split in (clip.own_split, *splits) if split != "train"]
    return replace(clip, own_split=held_out_first(held_out))


def report_cuts(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """The set, with the findings on its cuts. It must be known by now which clips are kept."""
    if not plan.corrections.any_cuts:
        return clips

    def with_findings(entry: SourceClips) -> SourceClips:
        assert entry.result is not None
        cuts = SourceCuts(plan.corrections, entry.source, entry.result, settings)
        if not cuts.roots:
            return entry
        findings = (*entry.findings, *cuts.faults(), *_findings(cuts, entry.clips))
        return replace(entry, findings=findings)

    return clips.map(with_findings)


def _findings(cuts: SourceCuts, clips: Sequence[LabelledClip]) -> Iterator[Finding]:
    positions = _positions(clips)
    timeline = Timeline([clip.stretch for clip in clips])
    for root in cuts.roots:
        siblings = {part.cut for part in root.leaves()}
        for part in root.leaves():
            row = part.correction.row
            span = f"The span from {part.stretch.start_ms / 1000} to {part.stretch.end_ms / 1000} s"
            if part.cut not in positions:
                fix = "Correct its times, which are in seconds of the source."
                yield error("bad_row", row.file, f"{span} is silent.", fix, row.line)
                continue
            clip = clips[positions[part.cut]]
            for position in timeline.overlapping(clip.stretch):
                other = clips[position]
                if other is clip or any(one.drop_reason or one.doubts for one in (clip, other)):
                    continue
                taken_ms = overlap_ms(clip.stretch, other.stretch)
                if _cut_of(other) not in siblings:  # A list's times may have overlapped before.
                    taken_ms -= overlap_ms(root.stretch, other.stretch)
                if _may_hold_words(taken_ms, other.stretch):
                    message = f"{span} repeats {taken_ms / 1000} s of the clip {other.id}."
                    fix = "To join them, drop that clip. Or move an edge of one of them."
                    report = error if clip.text or other.text else warning
                    yield report("bad_row", row.file, message, fix, row.line)
