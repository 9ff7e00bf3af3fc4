"""The commands that would fix an audited set."""

import glob
import json
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from audionorm.checks.collect import Collection
from audionorm.checks.probing import Inspected
from audionorm.checks.set_rules import Readable, demanded_length
from audionorm.core.findings import Finding
from audionorm.core.formatting import command
from audionorm.core.ids import as_text
from audionorm.core.lengths import resampled_length
from audionorm.core.split_names import split_of_list
from audionorm.core.spool import Spool
from audionorm.inputs import InputFileSystem
from audionorm.targets import Settings, Target, language_setting

_NOT_BY_NORMALIZE = {
    "partial_batch",
    "too_few_clips",
    "empty_bucket",
    "no_clips",
    "stale_cache",
    "incomplete",
    "clipping",
    "low_bandwidth",
    "dc_offset",
    "text_rate",
    "trainer_config",
    "unused_metadata",
    "markup",
    "repeated_text",
    "text_mismatch",
}
_BY_CONVERTING = {"channels", "sample_rate", "sample_format", "damaged"}
_GIVEN_OTHERWISE = (
    "input",
    "output",
    "profile",
    "sample_rate",
    "pairs",
    "exclude",
    "text.file",
    "chunk.seconds",
    "chunk.samples",
)
_LONGEST_CLIP_SECONDS = 60


def fitting_length(lengths: Sequence[int], multiple_of: int) -> int | None:
    """The length that keeps most audio when each file is cut to it once, if that is most of it."""
    counts = Counter(length // multiple_of * multiple_of for length in lengths)
    best_length = best_samples = long_enough = 0
    for length in sorted(counts, reverse=True):
        long_enough += counts[length]
        if length * long_enough > best_samples:
            best_length, best_samples = length, length * long_enough
    return best_length if best_samples > 0.8 * sum(lengths) else None


def _setting(key: str, value: Any) -> tuple[str, str]:
    return "--set", f"{key}={json.dumps(value, ensure_ascii=False)}"


def _free_name(path: str) -> str:
    names = (f"{path}{number if number > 1 else ''}" for number in range(1, 1000))
    return next((name for name in names if not os.path.lexists(name)), path)


def suggest_commands(
    fs: InputFileSystem,
    collection: Collection,
    inspected: Inspected,
    findings: Sequence[Finding],
    settings: Settings,
    rate: int,
) -> list[str]:
    """The commands, with a sentence before each. There are none if `normalize` would not help."""
    codes, readable = {finding.code for finding in findings}, inspected.readable
    if codes <= _NOT_BY_NORMALIZE or not readable:
        return []
    if collection.undecodable:
        return [
            f"To have the texts of {collection.undecodable[0]} checked, and get a fix, audit again "
            "with its encoding, as in --set text.encoding=cp1252 (or cp932, gbk, cp949)."
        ]
    roots = list(collection.folders)
    if collection.lists:
        folders = {os.path.dirname(item.file.path) for item in collection.items}
        roots.append(os.path.commonpath(list(folders)))
    base = fs.home(roots[0])
    if collection.roles:
        base = os.path.join(os.path.dirname(base), settings.config.profile)

    convert = ["audionorm", "normalize", *_inputs(roots, collection.roles)]
    convert += ["--sample-rate", "keep" if settings.config.keeps_rate else str(rate)]
    convert += _exclusions(fs, roots, readable, findings, settings)
    if len(readable) < 0.95 * (len(readable) + len(inspected.failures)):
        convert += _setting("max_failed", 1)

    target = settings.target
    needed = _trainer_settings(target, collection) | _whole_files(
        collection, readable, codes, settings
    )
    fitting = [
        *_length(readable, codes, settings, rate),
        *_audit_settings(collection, codes, settings),
    ]
    for key, value in needed.items():
        fitting += _setting(key, value)
    sentence = "This makes a fixed copy, without the files that cannot be fixed."
    if "too_few_clips" in codes:
        sentence += " If it is still too small, it says so."
    if "language" in needed:
        sentence += f" It takes the language for {needed['language']}: change that if it is wrong."
    clean = _free_name(f"{base}-clean")
    steps = [sentence, command(*convert, *fitting, "-o", clean)]

    names_collide = any(
        finding.code == "name_collision" and finding.severity == "error" for finding in findings
    )
    is_cut = target.loader.loads_every_entry or target.loader.takes_whole_folder
    if collection.roles or names_collide or is_cut:
        return steps
    if not target.needs_text:
        return [*steps, "To get your file names back, run this next:", _mirror(clean, base)]
    if codes & _BY_CONVERTING:  # The profile would leave out files that the user's lists name.
        converted = _free_name(f"{base}-converted")
        steps += [
            "Or, to keep your names and lists, run these two and copy the result over the old audio. "
            "That fixes only rate, channels and format, and every file becomes a .wav.",
            command(*convert, "-o", converted),
            _mirror(converted, base),
        ]
    return steps


def _inputs(roots: Sequence[str], roles: Sequence[str]) -> Sequence[str]:
    if roles:
        return _setting("pairs", dict(zip(roles, roots, strict=True)))
    return [word for path in roots for word in ("-i", path)]


def _mirror(output: str, base: str) -> str:
    to = _free_name(f"{base}-mirror")
    return command("audionorm", "export", output, "--format", "mirror", "--to", to)


def _trainer_settings(target: Target, collection: Collection) -> dict[str, Any]:
    """What `normalize` must be told about the set, for this trainer."""
    rows = Spool(item.row for item in collection.items)
    if target.recognition.fix_settings:
        names = Spool(item.file.name for item in collection.items)
        return target.recognition.fix_settings(target, rows, names)
    return language_setting(target, rows)


def _whole_files(
    collection: Collection, readable: Readable, codes: set[str], settings: Settings
) -> dict[str, Any]:
    """The settings by which a fix neither aligns long texts, nor drops what the trainer takes."""
    chunk, changes = settings.config.chunk, dict[str, Any]()
    if not settings.target.needs_text or any(item.segments for item in collection.items):
        return changes
    lengths = Spool(info.seconds for info in readable.values())
    if chunk.max_seconds and max(lengths) > chunk.max_seconds:
        changes["chunk.max_seconds"] = None
    if chunk.min_seconds and min(lengths) < chunk.min_seconds:
        changes["chunk.min_seconds"] = None
    is_long = changes or codes & {"too_long", "text_length"}
    if is_long and (collection.lists or all(item.row.text for item in collection.items)):
        changes["chunk.mode"] = "none"
    return {key: value for key, value in changes.items() if not settings.config.is_set(key)}


def _audit_settings(collection: Collection, codes: set[str], settings: Settings) -> list[str]:
    """The flags that give `normalize` the audit's profile, settings and lists."""
    words = ["--profile", settings.config.profile]
    for key, value in settings.asked().items():
        if key not in (*_GIVEN_OTHERWISE, "trainer.cache", "trainer.audio_dir"):
            words += _setting(key, value)
    if settings.target.channels == 2 and not settings.config.is_set("channels"):
        words += _setting("channels", "stereo")  # Most of its files are.
    if texts := [*collection.lists, *settings.config.text.file]:
        words += [*_setting("text.file", texts), *_setting("text.required", True)]
    needs_columns = collection.lacks_a_header and len(collection.columns) == 1
    if needs_columns and not settings.config.is_set("text.columns"):
        words += _setting("text.columns", *collection.columns)
    if "leakage" in codes:  # So that the copy in training goes, and not the one in these lists.
        for split in ("val", "test"):
            if lists := [path for path in collection.lists if split_of_list(path) == split]:
                words += _setting(f"split.assign.{split}", lists)
    if codes & {"duplicate", "leakage"}:
        words += _setting("duplicates", "drop")
    return words


def _exclusions(
    fs: InputFileSystem,
    roots: Sequence[str],
    readable: Readable,
    findings: Sequence[Finding],
    settings: Settings,
) -> tuple[str, ...]:
    """The flag that excludes short, padded files. To `normalize`, padding is audio like any other."""
    short = {finding.path for finding in findings if finding.code == "too_short"}
    names = [
        glob.escape(path[len(home) :].replace(os.sep, "/"))
        for path, info in readable.items()
        if as_text(path) in short and info.trailing_zeros > info.num_frames // 100
        for home in {os.path.join(fs.home(root), "") for root in roots}
        if path.startswith(home)
    ]
    names += settings.config.exclude
    return _setting("exclude", names) if names else ()


def _length(readable: Readable, codes: set[str], settings: Settings, rate: int) -> tuple[str, ...]:
    length = demanded_length(settings, rate)
    if not length and (settings.target.loader.equal_lengths or "unequal_length" in codes):
        lengths = Spool(
            resampled_length(info.num_frames, info.sample_rate, rate) for info in readable.values()
        )
        length = fitting_length(lengths, settings.config.chunk.multiple_of)
        length = length if length and length <= _LONGEST_CLIP_SECONDS * rate else None
    return _setting("chunk.samples", length) if length else ()
