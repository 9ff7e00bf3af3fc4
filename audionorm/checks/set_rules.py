"""The audit's rules on files taken together. Unless the user says otherwise, the majority is right."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from audionorm.checks.collect import Item
from audionorm.findings import Finding, Severity, as_error, error, warning
from audionorm.formatting import count, some
from audionorm.ids import match_key, stem
from audionorm.lengths import to_samples
from audionorm.profiles.base import Profile
from audionorm.settings import Settings
from audionorm.sources.pairs import pair_up
from audionorm.types import AudioInfo

Readable = Mapping[str, AudioInfo]
"""What each file that could be read holds, by its path."""


def wanted_rate(readable: Readable, settings: Settings) -> int:
    """The rate that the user set, or else the commonest. A tie goes to the profile's."""
    rates, default = (
        Counter(info.sample_rate for info in readable.values()),
        settings.config.sample_rate,
    )
    if "sample_rate" in settings.given or not rates or _other_rates(settings.profile) != "error":
        return default
    return max(rates, key=lambda rate: (rates[rate], rate == default, rate))


def _other_rates(profile: Profile) -> Severity | None:
    if profile.is_guessed:
        return "error"
    return None if profile.converts_audio or profile.keeps_rate else profile.other_rates


def demanded_length(settings: Settings, rate: int) -> int | None:
    """The clip length that the user set."""
    chunk = settings.config.chunk
    if seconds := settings.given.get("chunk.seconds"):
        return to_samples(seconds, rate) // chunk.multiple_of * chunk.multiple_of
    return chunk.samples if settings.given.get("chunk.samples") else None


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
    lengths = {path: info.num_frames for path, info in readable.items() if info.sample_rate == rate}
    counts, demanded = Counter(lengths.values()), demanded_length(settings, rate)
    if not lengths or settings.config.chunk.tail == "keep" or settings.profile.keeps_rate:
        return
    if settings.profile.takes_pairs:  # Such a trainer cuts its segments from longer files.
        fix = "Pad it with `audionorm normalize`, or leave it out."
        for path, length in lengths.items():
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
    for path, length in lengths.items():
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
        yield from _check_file_names(dict.fromkeys(item.file.path for item in items))
    if clash not in ("stem", "folder"):
        return
    namesakes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for file in (item.file for item in items):
        role = file.name.partition("/")[0] if by_role else ""
        scope = os.path.dirname(file.path) if clash == "folder" else role
        namesakes[scope, stem(match_key(file.path))][file.path] = None
    fix = "Rename one, or let `audionorm normalize` give each a name of its own."
    for paths in (list(paths) for paths in namesakes.values() if len(paths) > 1):
        folders = Counter(map(os.path.dirname, paths))
        for path in paths:
            other = paths[1] if path == paths[0] else paths[0]
            message = (
                f"It has the same stem as {other}. A trainer that names its cache by the stem mixes "
                "them up, and dies with 'stack expects each tensor to be equal size'."
            )
            finding = warning("name_collision", path, message, fix)
            yield as_error(finding) if folders[os.path.dirname(path)] > 1 else finding


def _check_file_names(paths: Iterable[str]) -> Iterator[Finding]:
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[os.path.basename(path)].append(path)
    fix = "Rename one, or let `audionorm normalize` give each a name of its own."
    for same in (same for same in namesakes.values() if len(same) > 1):
        for path in same:
            other = same[1] if path == same[0] else same[0]
            message = f"It has the same name as {other}. One file's audio gets the other's text."
            yield error("name_collision", path, message, fix)


def check_duplicates(items: Sequence[Item], readable: Readable) -> Iterator[Finding]:
    """The warnings for the same audio twice, in one split or in two."""
    first: dict[str, Item] = {}
    for item in items:
        path, info = item.file.path, readable.get(item.file.path)
        if info is None or info.constant:
            continue
        original = first.setdefault(
            f"{info.fingerprint}{info.checksum}" if info.checksum else path, item
        )
        if original is item:
            continue
        twice = original.file.path == path
        same = "It is listed twice" if twice else f"It holds the same audio as {original.file.path}"
        if not twice or original.split == item.split:
            yield warning("duplicate", path, f"{same}.", "Keep one.")
        if original.split != item.split:
            message = (
                f"{same}, in {original.split} and in {item.split}, so scores will look too good."
            )
            yield warning("leakage", path, message, "Keep it in one split.")


def check_pairs(
    items: Sequence[Item], readable: Readable, roles: Sequence[str], key: str | None
) -> tuple[list[Item], list[Finding]]:
    """The first item of each whole set of roles, and the faults of pairing."""
    by_file, firsts, findings = {item.file: item for item in items}, [], []
    fix = "Make them last equally long. `audionorm normalize` evens out rates and channels."
    for (first, *others), fault in pair_up(by_file, roles, key):
        if fault:
            findings.append(as_error(fault))
            continue
        firsts.append(by_file[first])
        for other in others:
            shapes = [
                _shape(readable[file.path]) for file in (other, first) if file.path in readable
            ]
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
