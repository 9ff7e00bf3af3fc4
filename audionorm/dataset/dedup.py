"""Find the sources that decode to the same samples, and flag or drop all but one."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.config.schema import DEFAULT_PROFILE
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import some
from audionorm.core.ids import as_text
from audionorm.core.index import Table
from audionorm.core.records import Source, SourceResult
from audionorm.core.split_names import held_out_first
from audionorm.core.texts import similarity
from audionorm.dataset.filters import filter_clips
from audionorm.dataset.plan import Plan
from audionorm.dataset.splits.history import SHARED_TARGET, is_constant
from audionorm.targets import Settings

_SAME_WORDS = 0.7


def deduplicate(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """Flag the clips of each duplicate, and put them in their original's group for the split.

    With `duplicates: drop` they are left out, unless a held-out split needs them.
    """
    drops = settings.config.duplicates == "drop"
    filtered = filter_clips(clips, plan, settings)

    def held_out(source: Source) -> str | None:
        split = _given_split(source, plan) if drops else None
        return None if split == "train" else split

    def rank(name: str) -> tuple[bool, bool, bool]:
        """The original is one that is held out, or else the first of the most usable."""
        entry = filtered.get(name)
        is_usable = any(clip.drop_reason in (None, "drop_list") for clip in entry.clips)
        has_text = any(clip.text for clip in entry.clips)
        return not held_out(entry.source), not is_usable, not has_text

    originals = Table(str)
    for names in _equal_sources(clips):
        first = min(names, key=rank)
        for name in names:
            if name != first:
                originals.add(name, first)

    def mark(entry: SourceClips) -> SourceClips:
        name = originals.last(entry.source.name)
        if name is None:
            return entry
        original = clips.sources.get(name)[0]
        is_dropped = drops and held_out(entry.source) in (None, held_out(original))
        conflicts = _conflicts(filtered.get(entry.source.name), filtered.get(name), settings)
        entry = replace(entry, findings=(*entry.findings, *conflicts))
        return _as_duplicate(entry, original, is_dropped=is_dropped)

    marked = clips.map(mark) if originals else clips
    return _group_by_target(marked) if settings.config.pairs else marked


def _conflicts(
    duplicate: SourceClips, original: SourceClips, settings: Settings
) -> Iterator[Finding]:
    """The errors for equal audio with other words, of the kinds that the trainer may learn from."""
    is_any_trainer = settings.config.profile == DEFAULT_PROFILE
    if is_any_trainer or settings.target.needs_labels:
        yield from _class_conflict(duplicate, original)
    if is_any_trainer or settings.target.needs_text:
        yield from _text_conflict(duplicate, original)


def _class_conflict(duplicate: SourceClips, original: SourceClips) -> Iterator[Finding]:
    """The error for one recording in two classes. Nothing tells which is right."""
    classes, others = (
        {label for clip in entry.clips if not clip.drop_reason for label in clip.labels}
        for entry in (duplicate, original)
    )
    if classes and others and classes.isdisjoint(others):
        message = (
            f"It is {some(sorted(classes))}, and the same audio is {some(sorted(others))} as "
            f"{original.source.path}."
        )
        fix = "Remove or `exclude` the wrong one. If both are right, set ignore: [duplicate]."
        yield error("duplicate", duplicate.source.path, message, fix)


def _text_conflict(duplicate: SourceClips, original: SourceClips) -> Iterator[Finding]:
    """The error for one clip under two texts, which a spelling cannot explain."""
    texts = {(clip.start, clip.end): clip.text for clip in original.clips if not clip.drop_reason}
    for clip in duplicate.clips:
        other = texts.get((clip.start, clip.end))
        if clip.drop_reason or not (clip.text and other):
            continue
        if similarity(clip.text, other) < _SAME_WORDS:
            message = (
                f"Its text is {clip.text[:60]!r}, and the same audio has {other[:60]!r} as "
                f"{original.source.path}."
            )
            yield error(
                "duplicate", duplicate.source.path, message, "Remove or `exclude` the wrong one."
            )
            return


def _group_by_target(clips: ClipSet) -> ClipSet:
    """Put the pairs that share their second role in one group, such as one speech in many noises."""
    sources_by_target = Table(bool)
    for source in clips.sources:
        if target := _target_of(clips.result_of(source)):
            sources_by_target.add(target, True)

    def regroup(entry: SourceClips) -> SourceClips:
        target = _target_of(entry.result)
        if target and len(sources_by_target.get(target, 2)) > 1:
            return replace(entry, clips=[replace(clip, group=target) for clip in entry.clips])
        return entry

    return clips.map(regroup)


def _target_of(result: SourceResult | None) -> str | None:
    """A name for the audio of a pair's second role, unless that is digital silence."""
    if not (result and result.clips) or result.infos[1].constant:
        return None
    content = result.infos[1].content
    return content and SHARED_TARGET + content


def _equal_sources(clips: ClipSet) -> Iterator[list[str]]:
    """The names in each set of sources that hold the same audio."""
    by_fingerprint = Table(str)
    for source in clips.sources:
        result = clips.result_of(source)
        if result and _has_sound(result) and result.infos[0].fingerprint:
            fingerprint = "".join([str(info.fingerprint) for info in result.infos])
            by_fingerprint.add(fingerprint, source.name)
    for _, names in by_fingerprint.groups():
        if len(names) > 1:
            yield from _confirmed(names, clips)


def _has_sound(result: SourceResult) -> bool:
    """Two files of digital silence are equal by chance."""
    return not all(map(is_constant, result.clips))


def _confirmed(names: list[str], clips: ClipSet) -> list[list[str]]:
    """The sets of equal sources among some with one fingerprint, which sparse signals can share.

    A migrated result may have no checksum. Sources that were cut alike are then told by their clips.
    """
    checksums, clip_ids, recipes = [], [], set()
    for name in names:
        result = clips.result_of(clips.sources.get(name)[0]) or SourceResult()
        checksums.append("".join([info.checksum or "" for info in result.infos]))
        clip_ids.append(repr([_times_and_hash(clip.id) for clip in result.clips]))
        recipes.add(result.recipe)
    if not all(checksums) and len(recipes) > 1:
        return [names]
    sets = defaultdict[str, list[str]](list)
    for name, key in zip(names, checksums if all(checksums) else clip_ids, strict=True):
        sets[key].append(name)
    return [equal for equal in sets.values() if len(equal) > 1]


def _times_and_hash(clip_id: str) -> tuple[str, ...]:
    """The parts of a clip's id that do not come from its source's name."""
    return tuple(clip_id.split("-")[-3:])


def _as_duplicate(entry: SourceClips, original: Source, *, is_dropped: bool) -> SourceClips:
    source, group = entry.source, as_text(original.whole.group or original.name)
    clips = [
        replace(clip, group=group, input=original.input, flags=(*clip.flags, "duplicate"))
        for clip in entry.clips
    ]
    message = f"It holds the same audio as {original.path}."
    fix = "It was left out." if is_dropped else "Remove it, or set duplicates: drop."
    findings = (*entry.findings, warning("duplicate", source.path, message, fix))
    reason = "duplicate" if is_dropped else None
    return replace(entry, clips=clips, findings=findings, drop_reason=reason)


def _given_split(source: Source, plan: Plan) -> str | None:
    return plan.metadata.assigned_split(source) or _official_split(source)


def _official_split(source: Source) -> str | None:
    return held_out_first(row.split for row in (source.whole, *source.segments))
