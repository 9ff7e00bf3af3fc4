"""The commands that would mend an audited set."""

import glob
import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from audionorm.checks.entries import Collection
from audionorm.checks.set_rules import demanded_length
from audionorm.lengths import rescale
from audionorm.names import as_text
from audionorm.phrases import command
from audionorm.pipeline.discover import home_of
from audionorm.profiles.settings import Settings
from audionorm.records import Finding
from audionorm.work.examine import Facts

_NOT_BY_NORMALIZE = {
    "partial_batch", "too_few_clips", "empty_bucket", "no_clips", "stale_cache", "incomplete",
    "clipping", "low_bandwidth", "dc_offset", "text_rate",
}  # fmt: skip
_OWN_FLAGS = (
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
    counts, best, longer = (
        Counter(length // multiple_of * multiple_of for length in lengths),
        (0, 0),
        0,
    )
    for length in sorted(counts, reverse=True):
        longer += counts[length]
        best = max(best, (length * longer, length))
    return best[1] if best[0] > 0.8 * sum(lengths) else None


def _setting(key: str, value: Any) -> tuple[str, str]:
    return "--set", f"{key}={json.dumps(value, ensure_ascii=False)}"


def _free_name(path: str) -> str:
    names = (f"{path}{number if number > 1 else ''}" for number in range(1, 1000))
    return next((name for name in names if not os.path.lexists(name)), path)


def mend(
    found: Collection,
    facts: Mapping[str, Facts],
    findings: Sequence[Finding],
    settings: Settings,
    rate: int,
) -> list[str]:
    """Nothing, if `normalize` would not help."""
    codes = {finding.code for finding in findings}
    readable = [f for f in facts.values() if not f.reason]
    if codes <= _NOT_BY_NORMALIZE or not readable:
        return []
    roots = list(found.folders)
    if found.lists:
        roots.append(os.path.commonpath([os.path.dirname(path) for path in facts]))
    base = home_of(roots[0])
    clean, config = _free_name(f"{base}-clean"), settings.config
    if found.roles:
        inputs: Sequence[str] = _setting("pairs", dict(zip(found.roles, roots, strict=True)))
    else:
        inputs = [word for path in roots for word in ("-i", path)]
    shared = [*inputs, "--sample-rate", rate, *_exclusions(roots, facts, findings, settings)]
    if len(readable) < 0.95 * len(facts):
        shared += _setting("max_failed", 1)
    length = _length(readable, codes, settings, rate)
    own = [
        word
        for key, value in settings.given.items()
        if _is_passed_on(key, settings)
        for word in _setting(key, value)
    ]
    if texts := [*found.lists, *config.text.file]:
        own += [*_setting("text.file", texts), *_setting("text.required", True)]
    if codes & {"duplicate", "leakage"}:
        own += _setting("duplicates", "drop")
    steps = [
        "To make a mended copy, run:",
        command(
            "audionorm",
            "normalize",
            *shared,
            *length,
            "--profile",
            config.profile,
            *own,
            "-o",
            clean,
        ),
    ]
    if found.roles or any(f.code == "name_collision" and f.severity == "error" for f in findings):
        return steps
    steps.append(
        "To keep your file names and lists, run these, and put the result in place of the old audio:"
    )
    if config.profile == "vits":  # The profile would leave out files that the user's lists name.
        clean = _free_name(f"{base}-converted")
        steps.append(command("audionorm", "normalize", *shared, "-o", clean))
    else:
        steps[-1] = "To get your file names back, run this next:"
    return [
        *steps,
        command(
            "audionorm", "export", clean, "--format", "mirror", "--to", _free_name(f"{base}-mirror")
        ),
    ]


def _is_passed_on(key: str, settings: Settings) -> bool:
    """The user's own settings, less those that the trainer's config or the profile will imply again."""
    implied = settings.profile.implied(
        {k: v for k, v in settings.given.items() if k in ("trainer.config", "trainer.frame_sizes")}
    )
    return key not in _OWN_FLAGS and (key not in implied or implied[key] != settings.given[key])


def _exclusions(
    roots: Sequence[str],
    facts: Mapping[str, Facts],
    findings: Sequence[Finding],
    settings: Settings,
) -> tuple[str, ...]:
    """Padding is audio like any other to `normalize`, so files that are short without it are named."""
    short = {finding.path for finding in findings if finding.code == "too_short"}
    names = [
        glob.escape(path[len(home) :].replace(os.sep, "/"))
        for path, found in sorted(facts.items())
        if as_text(path) in short and found.trailing_zeros > found.frames // 100
        for home in {os.path.join(home_of(root), "") for root in roots}
        if path.startswith(home)
    ]
    names += settings.config.exclude
    return _setting("exclude", names) if names else ()


def _length(
    readable: Sequence[Facts], codes: set[str], settings: Settings, rate: int
) -> tuple[str, ...]:
    length = demanded_length(settings, rate)
    if not length and (settings.profile.equal_lengths or "unequal_length" in codes):
        lengths = [rescale(facts.frames, facts.rate, rate) for facts in readable]
        length = fitting_length(lengths, settings.config.chunk.multiple_of)
        length = length if length and length <= _LONGEST_CLIP_SECONDS * rate else None
    return _setting("chunk.samples", length) if length else ()
