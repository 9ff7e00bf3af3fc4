"""The audit's rules on files taken together. Unless the user says otherwise, the majority is right."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from audionorm.checks.entries import Entry
from audionorm.lengths import to_samples
from audionorm.names import folded, stem
from audionorm.phrases import count, some
from audionorm.pipeline.pairing import pair_up
from audionorm.profiles.settings import Settings
from audionorm.records import Finding, error, warning
from audionorm.work.examine import Facts
from audionorm.work.job import InputFile


def wanted_rate(readable: Sequence[Facts], settings: Settings) -> int:
    """The rate that the user set, or else the commonest. A tie goes to the profile's."""
    rates, default = Counter(facts.rate for facts in readable), settings.config.sample_rate
    if "sample_rate" in settings.given or not rates:
        return default
    return max(rates, key=lambda rate: (rates[rate], rate == default, rate))


def demanded_length(settings: Settings, rate: int) -> int | None:
    """The clip length that the user set."""
    chunk = settings.config.chunk
    if seconds := settings.given.get("chunk.seconds"):
        return to_samples(seconds, rate) // chunk.multiple_of * chunk.multiple_of
    return chunk.samples if settings.given.get("chunk.samples") else None


def check_rates(readable: Sequence[Facts], rate: int) -> Iterator[Finding]:
    """Files at another rate."""
    for facts in readable:
        if facts.rate != rate:
            message = (
                f"Its rate is {facts.rate} Hz, not {rate}. A trainer learns it at the wrong speed "
                "or, like VITS, dies with an error that names no file."
            )
            yield error(
                "sample_rate",
                facts.path,
                message,
                f"Resample it to {rate} Hz with `audionorm normalize`.",
            )


def check_lengths(
    readable: Sequence[Facts], settings: Settings, rate: int, *, ours: bool
) -> Iterator[Finding]:
    """Files of another length, where lengths should be equal or nearly all are."""
    at_rate = [facts for facts in readable if facts.rate == rate]
    lengths, demanded = Counter(facts.frames for facts in at_rate), demanded_length(settings, rate)
    if not lengths or settings.config.chunk.tail == "keep":
        return
    if settings.config.profile == "paired":
        for facts in at_rate:
            if demanded and facts.frames < demanded:
                message = (
                    f"It has {facts.frames} samples, under the segment of {demanded}, so the "
                    "trainer drops it."
                )
                yield error(
                    "too_short",
                    facts.path,
                    message,
                    "Pad it with `audionorm normalize`, or leave it out.",
                )
        return
    wanted = demanded or max(lengths, key=lambda length: (lengths[length], length))
    strict = demanded or settings.profile.equal_lengths
    mostly = (
        lengths[wanted] >= max(4, len(at_rate) / 2)
        and settings.config.profile == "generic"
        and not ours
    )
    tally = some(
        [f"{count(files, 'file')} of {length}" for length, files in lengths.most_common()], 6
    )
    for facts in at_rate if strict or mostly else ():
        if facts.frames != wanted:
            message = (
                f"It has {facts.frames} samples, not {wanted} (the set has {tally}). A trainer that "
                "stacks clips dies with 'Sizes of tensors must match'."
            )
            fix = "Cut all clips to one length with `audionorm normalize`."
            yield (error if strict else warning)("unequal_length", facts.path, message, fix)


def check_names(entries: Sequence[Entry], settings: Settings, *, paired: bool) -> Iterator[Finding]:
    """Files with one stem. VITS keeps its cache beside each file, so folders keep them apart."""
    namesakes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for entry in entries:
        role = entry.name.partition("/")[0] if paired else ""
        scope = os.path.dirname(entry.path) if settings.config.profile == "vits" else role
        namesakes[scope, stem(folded(entry.path))][entry.path] = None
    for paths in (list(paths) for paths in namesakes.values() if len(paths) > 1):
        folders = Counter(map(os.path.dirname, paths))
        for path in paths:
            other = paths[path == paths[0]]
            message = (
                f"It has the same stem as {other}. A trainer that names its cache by the stem mixes "
                "them up, and dies with 'stack expects each tensor to be equal size'."
            )
            fix = "Rename one, or let `audionorm normalize` give each a name of its own."
            yield (error if folders[os.path.dirname(path)] > 1 else warning)(
                "name_collision", path, message, fix
            )


def check_duplicates(entries: Sequence[Entry], facts: Mapping[str, Facts]) -> Iterator[Finding]:
    """The same audio twice, in one split or in two."""
    first: dict[object, Entry] = {}
    for entry in entries:
        found = facts[entry.path]
        if found.reason or found.constant:
            continue
        original = first.setdefault(found.fingerprint or entry.path, entry)
        if original is entry:
            continue
        same = (
            "It is listed twice"
            if original.path == entry.path
            else f"It holds the same audio as {original.path}"
        )
        if original.path != entry.path or original.split == entry.split:
            yield warning("duplicate", entry.path, f"{same}.", "Keep one.")
        if original.split != entry.split:
            message = (
                f"{same}, in {original.split} and in {entry.split}, so scores will look too good."
            )
            yield warning("leakage", entry.path, message, "Keep it in one split.")


def check_pairs(
    entries: Sequence[Entry], facts: Mapping[str, Facts], roles: Sequence[str], key: str | None
) -> tuple[list[Entry], list[Finding]]:
    """The first entry of each whole set of roles, and the faults of pairing."""
    files = {InputFile(entry.name, entry.path, entry.size, 0): entry for entry in entries}
    sets, unpaired = pair_up(list(files), roles, key)
    findings = [error("pair_mismatch", file.path, message, fix) for file, message, fix in unpaired]
    for first, *others in ([facts[file.path] for file in members] for members in sets):
        for other in others:
            shapes = [
                f"{f.frames} samples at {f.rate} Hz in {count(f.channels, 'channel')}"
                for f in (other, first)
            ]
            if shapes[0] != shapes[1] and not (first.reason or other.reason):
                message = (
                    f"{other.path} has {shapes[0]}, and its partner {first.path} has {shapes[1]}. "
                    "The trainer crashes."
                )
                fix = "Make them last equally long. `audionorm normalize` evens out rates and channels."
                findings.append(error("pair_mismatch", other.path, message, fix))
    return [files[members[0]] for members in sets], findings
