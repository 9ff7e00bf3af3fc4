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
from audionorm.core.spool import Spool
from audionorm.inputs import InputFileSystem
from audionorm.metadata import split_of_list
from audionorm.targets import FolderProfile, Settings

_NOT_BY_NORMALIZE = {
    "partial_batch", "too_few_clips", "empty_bucket", "no_clips", "stale_cache", "incomplete",
    "clipping", "low_bandwidth", "dc_offset", "text_rate", "trainer_config",
    "unused_metadata", "markup", "text_mismatch",
}  # fmt: skip
_BY_CONVERTING = {"channels", "sample_rate", "sample_format", "damaged"}
_OWN_FLAGS = (
    "input", "output", "profile", "sample_rate", "pairs", "exclude", "text.file", "chunk.seconds",
    "chunk.samples",
)  # fmt: skip
_LONGEST_CLIP_SECONDS = 60


def fitting_length(lengths: Sequence[int], multiple_of: int) -> int | None:
    """The length that keeps most audio when each file is cut to it once, if that is most of it."""
    counts = Counter(length // multiple_of * multiple_of for length in lengths)
    best, longer = (0, 0), 0
    for length in sorted(counts, reverse=True):
        longer += counts[length]
        best = max(best, (length * longer, length))
    return best[1] if best[0] > 0.8 * sum(lengths) else None


def _setting(key: str, value: Any) -> tuple[str, str]:
    return "--set", f"{key}={json.dumps(value, ensure_ascii=False)}"


def _free_name(path: str) -> str:
    names = (f"{path}{number if number > 1 else ''}" for number in range(1, 1000))
    return next((name for name in names if not os.path.lexists(name)), path)


def suggest_commands(
    fs: InputFileSystem,
    found: Collection,
    inspected: Inspected,
    findings: Sequence[Finding],
    settings: Settings,
    rate: int,
) -> list[str]:
    """The commands, with a sentence before each. There are none if `normalize` would not help."""
    codes, readable = {finding.code for finding in findings}, inspected.readable
    if codes <= _NOT_BY_NORMALIZE or not readable:
        return []
    if found.undecodable:
        return [
            f"To have the texts of {found.undecodable[0]} checked, and get a fix, audit again with its "
            "encoding, as in --set text.encoding=cp1252 (or cp932, gbk, cp949)."
        ]
    roots = list(found.folders)
    if found.lists:
        roots.append(os.path.commonpath([*{os.path.dirname(at.file.path) for at in found.items}]))
    base = fs.home(roots[0])
    inputs: Sequence[str] = [word for path in roots for word in ("-i", path)]
    if found.roles:
        base = os.path.join(os.path.dirname(base), settings.config.profile)
        inputs = _setting("pairs", dict(zip(found.roles, roots, strict=True)))
    normalize = [
        "audionorm",
        "normalize",
        *inputs,
        "--sample-rate",
        "keep" if settings.config.keeps_rate else rate,
    ]
    normalize += _exclusions(fs, roots, readable, findings, settings)
    if len(readable) < 0.95 * (len(readable) + len(inspected.failures)):
        normalize += _setting("max_failed", 1)
    rows, names = Spool(at.row for at in found.items), Spool(at.file.name for at in found.items)
    needed = settings.profile.settings_to_fix(rows, names) | _whole_files(
        found, readable, codes, settings
    )
    own = [*_length(readable, codes, settings, rate), *_own_settings(found, codes, settings)]
    own += (word for key, value in needed.items() for word in _setting(key, value))
    clean = _free_name(f"{base}-clean")
    but = " If it is still too small, it says so." if "too_few_clips" in codes else ""
    if "language" in needed:
        but += f" It takes the language for {needed['language']}: change that if it is wrong."
    steps = [
        f"This makes a fixed copy, without the files that cannot be fixed.{but}",
        command(*normalize, *own, "-o", clean),
    ]
    collides = any(each.code == "name_collision" and each.severity == "error" for each in findings)
    is_cut = settings.profile.loads_every_entry or isinstance(settings.profile, FolderProfile)
    if found.roles or collides or is_cut:
        return steps
    if not settings.profile.needs_text:
        steps.append("To get your file names back, run this next:")
    elif codes & _BY_CONVERTING:  # The profile would leave out files that the user's lists name.
        clean = _free_name(f"{base}-converted")
        steps.append(
            "Or, to keep your names and lists, run these two and copy the result over the old audio. "
            "That fixes only rate, channels and format, and every file becomes a .wav."
        )
        steps.append(command(*normalize, "-o", clean))
    else:
        return steps
    mirror = _free_name(f"{base}-mirror")
    return [*steps, command("audionorm", "export", clean, "--format", "mirror", "--to", mirror)]


def _whole_files(
    found: Collection, readable: Readable, codes: set[str], settings: Settings
) -> dict[str, Any]:
    """The settings by which a fix neither aligns long texts, nor drops what the trainer takes."""
    chunk, changes = settings.config.chunk, dict[str, Any]()
    if not settings.profile.needs_text or any(item.segments for item in found.items):
        return changes
    lengths = Spool(info.seconds for info in readable.values())
    if chunk.max_seconds and max(lengths) > chunk.max_seconds:
        changes["chunk.max_seconds"] = None
    if chunk.min_seconds and min(lengths) < chunk.min_seconds:
        changes["chunk.min_seconds"] = None
    is_long = changes or codes & {"too_long", "text_length"}
    if is_long and (found.lists or all(item.row.text for item in found.items)):
        changes["chunk.mode"] = "none"
    return {key: value for key, value in changes.items() if not settings.config.is_set(key)}


def _own_settings(found: Collection, codes: set[str], settings: Settings) -> list[str]:
    words = ["--profile", settings.config.profile]
    for key, value in settings.asked().items():
        if key not in (*_OWN_FLAGS, "trainer.cache", "trainer.audio_dir"):
            words += _setting(key, value)
    if texts := [*found.lists, *settings.config.text.file]:
        words += [*_setting("text.file", texts), *_setting("text.required", True)]
    if (
        len(found.columns) == 1
        and all(found.columns)
        and not settings.config.is_set("text.columns")
    ):
        words += _setting("text.columns", *found.columns)
    held_out = {
        split: [at for at in found.lists if split_of_list(at) == split] for split in ("val", "test")
    }
    # So that a twin in training goes, and not the one in these lists.
    for split, lists in held_out.items():
        if lists and "leakage" in codes:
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
    if not length and (settings.profile.equal_lengths or "unequal_length" in codes):
        lengths = Spool(
            resampled_length(i.num_frames, i.sample_rate, rate) for i in readable.values()
        )
        length = fitting_length(lengths, settings.config.chunk.multiple_of)
        length = length if length and length <= _LONGEST_CLIP_SECONDS * rate else None
    return _setting("chunk.samples", length) if length else ()
