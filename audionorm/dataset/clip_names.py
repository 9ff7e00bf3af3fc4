"""Find the audio that each of the user's rows means by a clip's id."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from audionorm.core.ids import clip_key, clip_name, name_of_key, named_clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.records import Segment, SourceResult, Stretch
from audionorm.core.stretches import for_storage, recording_hashes
from audionorm.dataset.corrections import Correction, Corrections
from audionorm.dataset.migration import migrated_stretches, names_of_earlier_readings
from audionorm.dataset.plan import Plan
from audionorm.store import (
    ManifestRows,
    NamedClip,
    Store,
    read_earlier_clips,
    read_named_clips,
    write_named_clips,
)


def find_corrections(plan: Plan, store: Store, *, dry_run: bool) -> Corrections:
    """The corrections of a run. An id that is new to the output is resolved now, once."""
    if next(_rows(plan), None) is None and next(read_named_clips(plan.output), None) is None:
        return Corrections()
    stretches = Table(Stretch)
    for named in read_named_clips(plan.output):
        stretches.add(named.clip, named.stretch)
    count_before = len(stretches)
    _resolve_new_names(plan, store, stretches)
    _use_best_hashes(stretches, store.history())
    if len(stretches) > count_before and not (dry_run or plan.shard):
        named_clips = (NamedClip(name, versions[-1]) for name, versions in stretches.groups())
        write_named_clips(plan.output, named_clips, store.scratch())

    return Corrections(
        Correction(
            order=order,
            row=row,
            changes=changes,
            stretch=stretches.last(clip_name(row.audio) or "") or Stretch(),
            is_listed=is_listed,
        )
        for order, (row, changes, is_listed) in enumerate(_rows(plan))
    )


def _rows(plan: Plan) -> Iterator[tuple[Segment, dict[str, Any], bool]]:
    """Each row, what it changes, and whether it is a list's. Later rows win."""
    for row in plan.metadata.clip_rows.rows:
        labels = {"text": row.text, "speaker": row.speaker}
        yield row, {label: value for label, value in labels.items() if value}, True
    for row in plan.metadata.corrections.rows:
        if row.audio:  # Or else it is about a voice.
            yield row, row.extra, False
    for row in plan.metadata.drops.rows:
        yield row, {"drop": True}, False


def _resolve_new_names(plan: Plan, store: Store, stretches: Table[Stretch]) -> None:
    """Add the names that lack a stretch, if the output has or has had their clips."""
    names_by_prefix = Table(str)
    for row, _, _ in _rows(plan):
        if (name := clip_name(row.audio)) and name not in stretches:
            names_by_prefix.add(prefix_of(named_clip_key(name) or ""), name)
    if not names_by_prefix:
        return

    known, assumed = Table(Stretch), Table(Stretch)
    for named in read_earlier_clips(plan.output):
        if prefix_of(clip_key(named.clip)) in names_by_prefix:
            known.add(named.clip, named.stretch)
    for result in store.history():
        prefixes = {prefix_of(clip_key(clip.id)) for clip in result.clips}
        names = [name for prefix in prefixes for name in names_by_prefix.get(prefix)]
        if not (names and recording_hashes(result)):
            continue
        source = plan.sources.last(name_of_key(result.source))
        segments = source.segments if source else ()
        for clip, stretch in zip(result.clips, migrated_stretches(result, segments), strict=True):
            known.add(clip.id, stretch)
            known.add(clip_key(clip.id), stretch)
        for name, stretch in names_of_earlier_readings(result, segments, names):
            assumed.add(name, stretch)

    # An id without its last part means the clip that the user has seen under it.
    if any(name == named_clip_key(name) for name in names_by_prefix):
        for published in ManifestRows(plan.output):
            if seen := known.last(published.id):
                known.add(clip_key(published.id), seen)

    for name in names_by_prefix:
        if name not in stretches and (meant := known.last(name) or assumed.last(name)):
            stretches.add(name, for_storage(meant))


def _use_best_hashes(stretches: Table[Stretch], results: Iterable[SourceResult]) -> None:
    """Name each recording by the hash that no setting changes, as soon as it has one."""
    names_by_hash = Table(str)
    for name, versions in stretches.groups():
        names_by_hash.add(versions[-1].recordings[0], name)
    for result in results:
        hashes = recording_hashes(result)
        for other_hash in hashes[1:]:
            for name in names_by_hash.get(other_hash):
                stretches.add(name, replace(stretches.get(name)[-1], recordings=hashes[:1]))
