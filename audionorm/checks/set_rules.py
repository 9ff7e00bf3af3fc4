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
from audionorm.core.records import AudioInfo, AudioRef
from audionorm.core.spool import Spool
from audionorm.dataset import FLAG_PROBLEMS
from audionorm.inputs import pair_up
from audionorm.targets import Settings, Target

Readable = ByPath[AudioInfo]
"""What each file that could be read holds, by its path."""


def wanted_rate(readable: Readable, settings: Settings) -> int:
    """The rate that the user set, or else the commonest. A tie goes to the profile's."""
    default = settings.recipe.output.sample_rate
    if settings.config.is_set("sample_rate") or _other_rates(settings.target) != "error":
        return default
    files = Counter(info.sample_rate for info in readable.values())
    return max(files, key=lambda rate: (files[rate], rate == default, rate), default=default)


def _other_rates(target: Target) -> Severity | None:
    """How bad a file at another rate is."""
    if target.is_guessed or target.loader.takes_first_rate:
        return "error"
    if target.loader.converts_audio or target.config.keeps_rate:
        return None
    return target.loader.other_rates


def demanded_length(settings: Settings, rate: int) -> int | None:
    """The clip length that the user set."""
    chunk = settings.config.chunk
    if chunk.seconds and settings.config.is_set("chunk.seconds"):
        return to_samples(chunk.seconds, rate) // chunk.multiple_of * chunk.multiple_of
    return chunk.samples if settings.config.is_set("chunk.samples") else None


def check_rates(readable: Readable, rate: int, target: Target) -> Iterator[Finding]:
    """The findings for files at another rate."""
    severity = _other_rates(target)
    if severity is None:
        return
    fix = f"Resample it to {rate} Hz with `audionorm normalize`."
    for path, info in readable.items():
        if info.sample_rate == rate:
            continue
        problem = f"Its rate is {info.sample_rate} Hz, not {rate}."
        if severity == "error":
            fate = (
                "A trainer learns it at the wrong speed, or dies with an error that names no file."
            )
            yield error("sample_rate", path, f"{problem} {fate}", fix)
        else:
            yield warning("sample_rate", path, f"{problem} It is resampled at every read.", fix)


def check_treble(path: str, readable: Readable) -> Iterator[Finding]:
    """The warnings for files that lack treble, or one for the set if most of its files do."""
    lacking = Spool(
        (file, info.bandwidth_hz)
        for file, info in readable.items()
        if "low_bandwidth" in info.flags
    )
    problem = FLAG_PROBLEMS["low_bandwidth"]
    if len(lacking) > max(1, len(readable) / 2):
        usual_hz = Counter(hertz for _, hertz in lacking).most_common(1)[0][0]
        message = (
            f"It {problem}, in {len(lacking):,} of its {len(readable):,} files. "
            f"Most end at about {usual_hz} Hz."
        )
        yield warning("low_bandwidth", path, message, "Keep it if that will do.")
        return
    for file, hertz in lacking:
        message = f"It {problem}. It ends at about {hertz} Hz."
        yield warning("low_bandwidth", file, message, "Keep it if that will do, or leave it out.")


def check_lengths(
    readable: Readable, settings: Settings, rate: int, *, ours: bool
) -> Iterator[Finding]:
    """The findings for files of another length, where lengths should be equal or nearly all are."""
    if settings.config.chunk.tail == "keep" or settings.config.keeps_rate:
        return
    lengths = Spool(
        (path, info.num_frames) for path, info in readable.items() if info.sample_rate == rate
    )
    demanded, loader = demanded_length(settings, rate), settings.target.loader
    if settings.target.takes_pairs:  # Such a trainer cuts its segments from longer files.
        yield from _check_segment_fits(lengths, demanded or 0)
        return
    if not lengths:
        return

    counts = Counter(length for _, length in lengths)
    wanted = demanded or max(counts, key=lambda length: (counts[length], length))
    must_be_equal = demanded or loader.equal_lengths
    are_mostly_equal = counts[wanted] >= max(4, len(lengths) / 2)
    if not (must_be_equal or (are_mostly_equal and loader.may_stack_clips and not ours)):
        return
    tally = [f"{count(files, 'file')} of {length}" for length, files in counts.most_common()]
    report = error if must_be_equal else warning
    fix = "Cut all clips to one length with `audionorm normalize`."
    for path, length in lengths:
        if length != wanted:
            message = (
                f"It has {length} samples, not {wanted} (the set has {some(tally, 6)}). A trainer "
                "that stacks clips dies with 'Sizes of tensors must match'."
            )
            yield report("unequal_length", path, message, fix)


def _check_segment_fits(lengths: Iterable[tuple[str, int]], segment: int) -> Iterator[Finding]:
    fix = "Pad it with `audionorm normalize`, or leave it out."
    for path, length in lengths:
        if length < segment:
            message = (
                f"It has {length} samples, under the segment of {segment}, so the trainer drops it."
            )
            yield error("too_short", path, message, fix)


def check_names(items: Iterable[Item], target: Target, *, by_role: bool) -> Iterator[Finding]:
    """The findings for files that the trainer mixes up. See `Loader.names_clash`."""
    clash = target.loader.names_clash
    if clash is None:
        return
    namesakes = Table(str)
    for item in items:
        namesakes.add(_clash_key(item.file, clash, by_role=by_role), item.file.path)
    fix = "Rename one, or let `audionorm normalize` give each a name of its own."
    for _, listed in namesakes.groups():
        paths = list(dict.fromkeys(listed))
        if len(paths) == 1:
            continue
        files_in_folder = Counter(map(os.path.dirname, paths))
        for path in paths:
            other = paths[1] if path == paths[0] else paths[0]
            if clash == "name":
                message = (
                    f"It has the same name as {other}. One file's audio gets the other's text."
                )
                yield error("name_collision", path, message, fix)
                continue
            message = (
                f"It has the same stem as {other}. A trainer that names its cache by the stem mixes "
                "them up, and dies with 'stack expects each tensor to be equal size'."
            )
            report = error if files_in_folder[os.path.dirname(path)] > 1 else warning
            yield report("name_collision", path, message, fix)


def _clash_key(file: AudioRef, clash: str, *, by_role: bool) -> str:
    if clash == "name":
        return os.path.basename(file.path)
    role = file.name.partition("/")[0] if by_role else ""
    scope = os.path.dirname(file.path) if clash == "folder" else role
    return f"{scope}\0{stem(match_key(file.path))}"


def check_duplicates(items: Sequence[Item], readable: Readable) -> Iterator[Finding]:
    """The findings for the same audio twice. In train and in a held-out split, it is an error."""
    copies = Table[tuple[str, str]](tuple[str, str])
    for item in items:
        path, info = item.file.path, readable.get(item.file.path)
        if info and not info.constant:
            key = f"{info.fingerprint}{info.checksum}" if info.checksum else path
            copies.add(key, (path, item.split))
    for _, group in copies.groups():
        (first_path, first_split), *others = sorted(group, key=lambda copy: copy[1] != "train")
        for path, split in others:
            same = f"It holds the same audio as {first_path}"
            if path == first_path:
                same = "It is listed twice"
            if path != first_path or split == first_split:
                yield warning("duplicate", path, f"{same}.", "Keep one.")
            if split != first_split:
                message = f"{same}, in {first_split} and in {split}, so scores will look too good."
                report = error if first_split == "train" else warning
                yield report("leakage", path, message, "Keep it in one split.")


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
