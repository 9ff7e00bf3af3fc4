"""Find the sources that decode to the same samples."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from audionorm.core.findings import Finding, warning
from audionorm.core.ids import as_text, clip_key
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Clip, Record, Source, SourceResult


class _Twin(Record, frozen=True, kw_only=True):
    file: AudioRef
    checksum: str | None
    recipe: str


def find_originals(
    results: Iterable[tuple[Source, SourceResult | None]],
    clips_of: Callable[[str], Sequence[Clip]],
    held_out: Callable[[str], str | None],
) -> Table[AudioRef]:
    """For each duplicate's name, the source that it repeats.

    The original is one that is `held_out` of training, or else the first of the most usable.
    """
    candidates, originals = Table(_Twin), Table(AudioRef)
    for source, result in results:
        if result and result.clips and result.infos[0].fingerprint:
            checksum = "".join([info.checksum or "" for info in result.infos]) or None
            twin = _Twin(file=source.files[0], checksum=checksum, recipe=result.recipe)
            candidates.add("".join([str(info.fingerprint) for info in result.infos]), twin)

    def rank(file: AudioRef) -> tuple[bool, bool, bool]:
        clips = clips_of(file.name)
        unusable = all(clip.drop_reason not in (None, "drop_list") for clip in clips)
        return not held_out(file.name), unusable, not any(clip.text for clip in clips)

    for _, group in candidates.groups():
        for files in _with_same_audio(group, clips_of):
            original = min(files, key=rank)
            for file in files:
                if file != original:
                    originals.add(file.name, original)
    return originals


def _with_same_audio(
    group: list[_Twin], clips_of: Callable[[str], Sequence[Clip]]
) -> list[list[AudioRef]]:
    """The sets of equal sources among some with one fingerprint, which sparse signals can share."""
    if len(group) == 1:
        return []
    has_checksums = all(twin.checksum for twin in group)
    cut_alike = len({twin.recipe for twin in group}) == 1
    sets: dict[object, list[AudioRef]] = defaultdict(list)
    for twin in group:
        key: object = twin.checksum if has_checksums else None
        if cut_alike and not has_checksums:  # Release 1 recorded none, so compare the clips.
            key = tuple(clip_key(clip.id)[-19:] + clip.id[-8:] for clip in clips_of(twin.file.name))
        sets[key].append(twin.file)
    return [files for files in sets.values() if len(files) > 1]


def as_duplicates(clips: Iterable[Clip], original: Source) -> list[Clip]:
    """The clips, flagged, and in the group of their original."""
    name = as_text(original.whole.group or original.name)
    return [
        replace(clip, original=name, input=original.input, flags=(*clip.flags, "duplicate"))
        for clip in clips
    ]


def duplicate_findings(
    path: str, original: str, splits: tuple[str | None, str | None], *, dropped: bool
) -> Iterator[Finding]:
    """`splits` are those that the corpus or `split.assign` gives the two, if any."""
    fix = "It was left out." if dropped else "Remove it, or set duplicates: drop."
    yield warning("duplicate", path, f"It holds the same audio as {original}.", fix)
    own, other = splits
    if own and other and own != other and not dropped:
        message = f"It is in {own}, and its twin {original} in {other}."
        fix = "Set duplicates: drop." if "train" in splits else "Assign both to one split."
        yield warning("leakage", path, message, fix)
