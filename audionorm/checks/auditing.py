"""`audit`: name the bad files in anyone's dataset."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from audionorm.audio import OutputFormat
from audionorm.checks import file_rules, set_rules
from audionorm.checks.by_path import ByPath
from audionorm.checks.collect import Collection, collect, collect_output
from audionorm.checks.heard_texts import check_texts
from audionorm.checks.held_out import check_copies
from audionorm.checks.probing import Inspected, inspect_files
from audionorm.checks.recognize import recognize
from audionorm.checks.reporting.page import Page, TableRow
from audionorm.checks.suggest import suggest_commands
from audionorm.checks.verification import stats_of
from audionorm.core import files, input_paths
from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.findings import Finding, Result, as_error, error, failure_finding
from audionorm.core.ids import as_text, raw_bytes
from audionorm.core.index import Table
from audionorm.core.input_paths import is_url
from audionorm.core.languages import language_code
from audionorm.core.lengths import resampled_length
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import AudioRef, Failure
from audionorm.core.spool import Spool
from audionorm.core.verdict import judge
from audionorm.inputs import InputFileSystem
from audionorm.store import MANIFEST, ManifestRows, Output
from audionorm.targets import (
    Settings,
    check_lists,
    load_settings,
    locator,
    pairs_profile,
    profile_named,
    recorded_settings,
)


def audit(
    paths: Sequence[str],
    overrides: Sequence[Mapping[str, Any]],
    *,
    quick: bool = False,
    report: str | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Audit folders, lists, or one output of audionorm."""
    paths = list(dict.fromkeys(map(input_paths.absolute, paths)))
    with InputFileSystem(paths) as fs:
        return _audit(paths, overrides, fs, quick, report, progress)


def _audit(
    paths: list[str],
    overrides: Sequence[Mapping[str, Any]],
    fs: InputFileSystem,
    quick: bool,
    report: str | None,
    progress: ProgressCallback | None,
) -> Result:
    if not paths or (absent := [path for path in paths if not fs.exists(path)]):
        what = f"{absent[0]} does not exist" if paths else "Nothing was given to audit"
        raise ConfigError(f"{what}. Give folders of audio, or lists.")
    if report and os.path.lexists(report) and not report.lower().endswith((".html", ".htm")):
        raise ConfigError(f"The report would replace {report}. Give a name that ends in .html.")
    settings, found, output = _gather(paths, overrides, fs)
    distinct = ByPath(AudioRef)
    for item in found.items:
        if item.file.path not in distinct:
            distinct[item.file.path] = item.file
    inspected = inspect_files(
        fs, distinct.values(), settings.config, quick=quick, progress=progress
    )
    readable, findings = inspected.readable, found.findings
    rate = set_rules.wanted_rate(readable, settings)
    settings = _at_rate(settings, rate)
    for path, file in distinct.items():
        if isinstance(info := inspected.of(path), Failure):
            findings.append(as_error(failure_finding(path, info)))
            continue
        findings += file_rules.check_file(
            file,
            info,
            settings.profile,
            info.sample_rate if settings.config.keeps_rate else rate,
        )
        findings += file_rules.check_length(path, info, settings.config)
        if not output:  # The caches in our own outputs are checked with their folder.
            findings += settings.profile.check_cache(path, info.num_frames)
    findings += _check_together(paths[0], found, readable, settings, rate, output)
    if settings.config.speech.check:
        items = found.items
        if settings.profile.lists_phonemes and (found.lists or output):
            items = Spool(replace(item, row=replace(item.row, cleaned=True)) for item in items)
        findings += check_texts(fs, paths[0], items, readable, settings.config, progress)
    if settings.config.holdout:
        findings += check_copies(fs, found.items, readable, settings.config, progress)
    profile = settings.profile
    if profile.is_guessed:  # A small set may be enough for the trainer that it is really for.
        found.notes += (
            f"It is too small for {profile.title}, but may suit another trainer. {each.message}"
            for each in findings
            if each.code == "too_few_clips"
        )
        findings = Spool(each for each in findings if each.code != "too_few_clips")
    unchecked = "only headers were read, not samples" if quick else None
    needs_list = profile.needs_text and not (profile.is_guessed or profile.takes_unknown_lists)
    if needs_list and not (found.lists or output):
        unchecked = unchecked or f"no list of {profile.title}'s was found"
    verdict = judge(findings, settings.config.ignore, unchecked=unchecked)
    judged = verdict.findings
    steps = [] if output else suggest_commands(fs, found, inspected, judged, settings, rate)
    if quick:
        found.notes.append("Only headers were read, so damage and levels went unchecked.")
    if (
        len(found.folders) > 1
        and not found.roles
        and any(f.code == "name_collision" for f in judged)
    ):
        found.notes.append(
            f"If these folders are the roles of pairs, add --profile {pairs_profile()}."
        )
    if report:
        page = _fill(
            Page(f"Audit of {paths[0]}", settings, verdict, steps),
            found,
            inspected,
            judged,
            os.path.dirname(os.path.abspath(report)),
        )
        with writing_to(report):
            files.write_whole(os.path.abspath(report), page)
    seconds = round(sum(info.seconds for info in readable.values()), 3)
    totals = {"files": len(distinct), "failed": len(distinct) - len(readable), "seconds": seconds}
    details = {
        "profile": settings.config.profile,
        "sample_rate": rate,
        "report": report,
        "recognized": found.recognized,
    }
    details["verdict"] = verdict.text
    return Result("audit", verdict.exit_code, judged, totals, (*found.notes,), (*steps,), details)


def _gather(
    paths: list[str], overrides: Sequence[Mapping[str, Any]], fs: InputFileSystem
) -> tuple[Settings, Collection, Output | None]:
    outputs = [Output(path.removesuffix(os.sep + MANIFEST)) for path in paths]
    if not any(output.exists() for output in outputs):
        recognized = recognize(fs, paths, profile_named(*overrides))
        settings = load_settings(recognized.settings, *overrides)
        settings.profile.is_guessed = recognized.is_guess
        fs.add_roots(settings.config.holdout, settings.config.text.encoding)
        return settings, collect(fs, paths, settings, recognized), None
    if len(paths) > 1:
        raise ConfigError(
            "An output of audionorm is audited alone. Give it, or its clips folder with the others."
        )
    info = outputs[0].info()
    if profile_named(*overrides) in (None, info and info.profile):
        settings = recorded_settings(info, *overrides)
    else:
        settings = load_settings(None, *overrides)
    return settings, collect_output(outputs[0], settings), outputs[0]


def _at_rate(settings: Settings, rate: int) -> Settings:
    """The settings with a profile that counts samples at the set's own rate."""
    old = settings.profile
    profile = type(old)(replace(settings.config, sample_rate=rate))
    profile.is_guessed = old.is_guessed
    return dataclasses.replace(settings, profile=profile)


def _check_together(
    path: str,
    found: Collection,
    readable: set_rules.Readable,
    settings: Settings,
    rate: int,
    output: Output | None,
) -> Iterator[Finding]:
    """The rules on texts, and on the files as a set."""
    items, profile = found.items, settings.profile
    for item in items:
        yield from file_rules.check_text(item, readable.get(item.file.path), profile)
        yield from file_rules.check_segments(item, readable.get(item.file.path))
    yield from set_rules.check_rates(readable, rate, profile)
    yield from set_rules.check_lengths(readable, settings, rate, ours=output is not None)
    yield from set_rules.check_names(items, by_role=bool(found.roles), clash=profile.names_clash)
    if found.roles:  # Targets are often used with several mixtures, so only mixtures count below.
        items, faults = set_rules.check_pairs(
            items, readable, found.roles, settings.config.pair_key
        )
        yield from faults
    yield from set_rules.check_duplicates(items, readable)
    if output:
        stats = stats_of(output, profile, ManifestRows(output))
        recorded = output.info()
        locate = locator(output, recorded and (recorded.path_prefix or recorded.written_at))
        yield from check_lists(output, profile, stats, locate)
    else:
        stats = profile.new_stats(path, audited=True)
        for item in items:
            info, row, size = readable.get(item.file.path), item.row, item.file.size
            length = resampled_length(info.num_frames, info.sample_rate, rate) if info else 0
            size = OutputFormat.file_size(length) if profile.converts_audio else size
            stats.add(item.split, size, length, row.speaker, row.text, language_code(row.language))
        yield from profile.check_cache_folders(found.lists, readable)
    if stats.clips or stats.unlisted:
        yield from profile.check_set(stats)
    else:
        fix = "Check the path, and the other findings."
        yield error("no_clips", path, "No usable audio was found.", fix)


def _fill(
    page: Page,
    found: Collection,
    inspected: Inspected,
    findings: Sequence[Finding],
    folder: str,
) -> bytes:
    codes = Table(str)
    for finding in findings:
        codes.add(finding.path or "", finding.code)
    for item in found.items:
        path, name = item.file.path, as_text(item.file.name)
        info = inspected.of(path)
        if isinstance(info, Failure):
            page.add_problem(name, "failed", info.reason, info.message)
            continue
        page.add_format(info.codec, info.sample_rate, info.channels, info.seconds)
        address = "" if item.file.stored or is_url(path) else _address(path, folder)
        flags = tuple(dict.fromkeys(codes.get(as_text(path))))
        row = TableRow(
            id=name, address=address, seconds=info.seconds, peak_db=info.peak_db,
            speaker=item.row.speaker, split=item.split, flags=flags,
            text=item.row.text, source="",
        )  # fmt: skip
        page.add_clip(row)
    return page.render()


def _address(path: str, folder: str) -> str:
    """A file's URL from the report's folder, so that the two can be moved or served together."""
    try:
        return "./" + quote(raw_bytes(os.path.relpath(path, folder).replace(os.sep, "/")))
    except ValueError:  # On Windows, no relative path leads to another drive.
        return Path(path).as_uri()
