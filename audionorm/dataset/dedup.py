"""Find the sources that decode to the same samples."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from audionorm.findings import Finding, warning
from audionorm.ids import as_text
from audionorm.store.index import Table
from audionorm.types import AudioRef, Clip, Source, SourceResult


def find_originals(
    results: Iterable[tuple[Source, SourceResult | None]],
    clips_of: Callable[[str], Sequence[Clip]],
) -> Table[AudioRef]:
    """For each duplicate's name, the first of the most usable sources that hold its audio."""
    twins, originals = Table(AudioRef), Table(AudioRef)
    for source, result in results:
        if result and result.clips and result.infos[0].fingerprint:
            twins.add("".join([str(info.fingerprint) for info in result.infos]), source.files[0])

    def shortcomings(file: AudioRef) -> tuple[bool, bool]:
        clips = clips_of(file.name)
        unusable = all(clip.drop_reason not in (None, "drop_list") for clip in clips)
        return unusable, not any(clip.text for clip in clips)

    for _, files in twins.groups():
        if len(files) > 1:
            original = min(files, key=shortcomings)
            for file in files:
                if file != original:
                    originals.add(file.name, original)
    return originals


def as_duplicates(clips: Iterable[Clip], original: AudioRef) -> list[Clip]:
    name = as_text(original.name)
    return [replace(clip, original=name, flags=(*clip.flags, "duplicate")) for clip in clips]


def duplicate_findings(
    path: str, original: str, assigned: Table[str], *, dropped: bool
) -> Iterator[Finding]:
    fix = "It was left out." if dropped else "Remove it, or set duplicates: drop."
    yield warning("duplicate", path, f"It holds the same audio as {original}.", fix)
    own, other = assigned.get(path, 1), assigned.get(original, 1)
    if own and other and own != other and not dropped:
        message = f"split.assign puts it in {own[0]}, and its twin {original} in {other[0]}."
        yield warning("leakage", path, message, "Set duplicates: drop.")
