"""The audit's rules on files taken together. Unless the user says otherwise, the majority is right."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from audionorm.checks.by_path import ByPath
from audionorm.checks.collect import Item
from audionorm.core.findings import Finding, Severity, as_error, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.ids import match_key, stem
from audionorm.core.index import Table
from audionorm.core.lengths import to_samples
from audionorm.core.records import AudioInfo
from audionorm.core.spool import Spool
from audionorm.inputs import pair_up
from audionorm.targets import Profile, Settings

Readable = ByPath[AudioInfo]
"""What each file that could be read holds, by its path."""


def wanted_rate(readable: Readable, settings: Settings) -> int:
    """The rate that the user set, or else the commonest. A tie goes to the profile's."""
    rates, default = (
        Counter(info.sample_rate for info in readable.values()),
        settings.config.sample_rate,
    )
    if (
        settings.config.is_set("sample_rate")
        or not rates
        or _other_rates(settings.profile) != "error"
    ):
        return default
    return max(rates, key=lambda rate: (rates[rate], rate == default, rate))


def _other_rates(profile: Profile) -> Severity | None:
    if profile.is_guessed:
        return "error"
    return None if profile.converts_audio or profile.config.keeps_rate else profile.other_rates


def demanded_length(settings: Settings, rate: int) -> int | None:
    """The clip length that the user set."""
    chunk = settings.config.chunk
    if chunk.seconds and settings.config.is_set("chunk.seconds"):
        return to_samples(chunk.seconds, rate) // chunk.multiple_of * chunk.multiple_of
    return chunk.samples if settings.config.is_set("chunk.samples") else None


def check_rates(readable: Readable, rate: int, profile: Profile) -> Iterator[Finding]:
    """The findings for files at another rate."""
    fix, severity = f"Resample it to {rate} Hz with `audionorm normalize`.", _other_rates(profile)
    for path, info in readable.items():
        problem = f"Its rate is {info.sample_rate} Hz, not {rate}."
        if info.sample_rate != rate and severity == "error":
            fate = (
                "A trainer learns it at the wrong speed, or dies with an error that names no file."
            )
            yield error("sample_rate", path, f"{problem} {fate}", fix)
        elif info.sample_rate != rate and severity:
            yield warning("sample_rate", path, f"{problem} It is resampled at every read.", fix)


def check_lengths(
    readable: Readable, settings: Settings, rate: int, *, ours: bool
) -> Iterator[Finding]:
    """The findings for files of another length, where lengths should be equal or nearly all are."""
    lengths = Spool(
        (at, info.num_frames) for at, info in readable.items() if info.sample_rate == rate
    )
    counts, demanded = Counter(length for _, length in lengths), demanded_length(settings, rate)
    if not lengths or settings.config.chunk.tail == "keep" or settings.config.keeps_rate:
        return
    if settings.profile.takes_pairs:  # Such a trainer cuts its segments from longer files.
        fix = "Pad it with `audionorm normalize`, or leave it out."
        for path, length in lengths:
            if demanded and length < demanded:
                under = f"under the segment of {demanded}, so the trainer drops it"
                yield error("too_short", path, f"It has {length} samples, {under}.", fix)
        return
    wanted = demanded or max(counts, key=lambda length: (counts[length], length))
    strict, mostly = (
        demanded or settings.profile.equal_lengths,
        counts[wanted] >= max(4, len(lengths) / 2),
    )
    if not (strict or (mostly and settings.profile.equal_lengths is None and not ours)):
        return
    tally = some(
        [f"{count(files, 'file')} of {length}" for length, files in counts.most_common()], 6
    )
    for path, length in lengths:
        if length != wanted:
            message = (
                f"It has {length} samples, not {wanted} (the set has {tally}). A trainer that "
                "stacks clips dies with 'Sizes of tensors must match'."
            )
            fix = "Cut all clips to one length with `audionorm normalize`."
            yield (error if strict else warning)("unequal_length", path, message, fix)


def check_names(items: Sequence[Item], *, by_role: bool, clash: str | None) -> Iterator[Finding]:
    """The findings for files that a trainer mixes up: by stem, by stem in one folder, or by name."""
    if clash == "name":
        yield from _check_file_names(item.file.path for item in items)
    if clash not in ("stem", "folder"):
        return
    namesakes = Table(str)
    for file in (item.file for item in items):
        role = file.name.partition("/")[0] if by_role else ""
        scope = os.path.dirname(file.path) if clash == "folder" else role
        namesakes.add(f"{scope}\0{stem(match_key(file.path))}", file.path)
    fix = "Rename one, or let `audionorm normalize` give each a name of its own."
    for paths in _clashes(namesakes):
        folders = Counter(map(os.path.dirname, paths))
        for path in paths:
            other = paths[1] if path == paths[0] else paths[0]
            message = (
                f"It has the same stem as {other}. A trainer that names its cache by the stem mixes "
                "them up, and dies with 'stack expects each tensor to be equal size'."
            )
            finding = warning("name_collision", path, message, fix)
            yield as_error(finding) if folders[os.path.dirname(path)] > 1 else finding


def _clashes(namesakes: Table[str]) -> Iterator[list[str]]:
    distinct = (list(dict.fromkeys(paths)) for _, paths in namesakes.groups())
    return (paths for paths in distinct if len(paths) > 1)


def _check_file_names(paths: Iterable[str]) -> Iterator[Finding]:
    namesakes = Table(str)
    for path in paths:
        namesakes.add(os.path.basename(path), path)
    fix = "Rename one, or let `audionorm normalize` give each a name of its own."
    for same in _clashes(namesakes):
        for path in same:
            other = same[1] if path == same[0] else same[0]
            message = f"It has the same name as {other}. One file's audio gets the other's text."
            yield error("name_collision", path, message, fix)


def check_duplicates(items: Sequence[Item], readable: Readable) -> Iterator[Finding]:
    """The warnings for the same audio twice, in one split or in two."""
    twins = Table[tuple[str, str]](tuple[str, str])
    for item in items:
        path, info = item.file.path, readable.get(item.file.path)
        if info and not info.constant:
            key = f"{info.fingerprint}{info.checksum}" if info.checksum else path
            twins.add(key, (path, item.split))
    for _, ((original, its_split), *others) in twins.groups():
        for path, split in others:
            twice = original == path
            same = "It is listed twice" if twice else f"It holds the same audio as {original}"
            if not twice or its_split == split:
                yield warning("duplicate", path, f"{same}.", "Keep one.")
            if its_split != split:
                message = f"{same}, in {its_split} and in {split}, so scores will look too good."
                yield warning("leakage", path, message, "Keep it in one split.")


def check_pairs(
    items: Sequence[Item], readable: Readable, roles: Sequence[str], key: str | None
) -> tuple[Spool[Item], Spool[Finding]]:
    """The first item of each whole set of roles, and the faults of pairing."""
    by_name, firsts, findings = Table(Item), Spool[Item](), Spool[Finding]()
    for item in items:
        by_name.add(item.file.name, item)
    fix = "Make them last equally long. `audionorm normalize` evens out rates and channels."
    for (first, *others), fault in pair_up(Spool(item.file for item in items), roles, key):
        if fault:
            findings.append(as_error(fault))
            continue
        firsts += by_name.get(first.name, 1)
        for other in others:
            shapes = [_shape(info) for file in (other, first) if (info := readable.get(file.path))]
            if len(set(shapes)) > 1:
                message = (
                    f"{other.path} has {shapes[0]}, and its partner {first.path} has {shapes[1]}. "
                    "The trainer crashes."
                )
                findings.append(error("pair_mismatch", other.path, message, fix))
    return firsts, findings


def _shape(info: AudioInfo) -> str:
    return (
        f"{info.num_frames} samples at {info.sample_rate} Hz in {count(info.channels, 'channel')}"
    )
