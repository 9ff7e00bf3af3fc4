"""`audit`: name the bad files in anyone's dataset."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.checks import file_rules, set_rules
from audionorm.checks.audit_report import write_audit_report
from audionorm.checks.by_path import ByPath
from audionorm.checks.collect import Collection, collect, collect_output
from audionorm.checks.held_out import check_copies
from audionorm.checks.probing import Inspected, inspect_files
from audionorm.checks.recognize import recognize
from audionorm.checks.set_rules import Readable
from audionorm.checks.suggest import suggest_commands
from audionorm.checks.transcripts import check_texts
from audionorm.checks.verification import check_manifest
from audionorm.core import input_paths
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, Result, as_error, error, failure_finding
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import AudioRef
from audionorm.core.spool import Spool
from audionorm.core.verdict import judge
from audionorm.inputs import InputFileSystem
from audionorm.store import MANIFEST, ManifestRows, Output
from audionorm.targets import (
    DatasetStats,
    Settings,
    Target,
    check_cache_folders,
    check_clip,
    check_clip_cache,
    check_dataset,
    check_lists,
    load_settings,
    profile_for_pairs,
    profile_named,
    recorded_settings,
)

Overrides = Sequence[Mapping[str, Any]]


def audit(
    paths: Sequence[str],
    overrides: Overrides,
    *,
    quick: bool = False,
    report: str | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Audit folders, lists, or one output of audionorm."""
    paths = list(dict.fromkeys(map(input_paths.absolute, paths)))
    with InputFileSystem(paths) as fs:
        _check_arguments(fs, paths, report)
        settings, collection = _collect(fs, paths, overrides)
        files = _distinct_files(collection)
        inspected = inspect_files(
            fs, files.values(), settings.config, quick=quick, progress=progress
        )
        readable = inspected.readable
        rate = set_rules.wanted_rate(readable, settings)
        settings = _at_rate(settings, rate)
        target = settings.target

        findings = collection.findings
        findings += _check_files(files, inspected, target, is_ours=collection.output is not None)
        findings += _check_set(paths[0], collection, readable, settings, rate)
        findings += _check_with_models(fs, paths[0], collection, readable, target, progress)
        if target.is_guessed:
            findings = _note_too_few_clips(findings, target, collection.notes)
        unchecked = _unchecked(collection, target, quick=quick)
        verdict = judge(findings, settings.config.ignore, unchecked=unchecked)

        steps = []
        if not collection.output:
            steps = suggest_commands(fs, collection, inspected, verdict.findings, settings, rate)
        if report:
            write_audit_report(report, paths[0], collection, inspected, settings, verdict, steps)

    totals = {
        "files": len(files),
        "failed": len(files) - len(readable),
        "seconds": round(sum(info.seconds for info in readable.values()), 3),
    }
    details = {
        "profile": settings.config.profile,
        "sample_rate": rate,
        "report": report,
        "recognized": collection.recognized,
        "verdict": verdict.text,
    }
    notes = tuple(_notes(collection, verdict.findings, quick=quick))
    return Result("audit", verdict.exit_code, verdict.findings, totals, notes, (*steps,), details)


def _check_arguments(fs: InputFileSystem, paths: Sequence[str], report: str | None) -> None:
    if not paths:
        raise ConfigError("Nothing was given to audit. Give folders of audio, or lists.")
    for path in paths:
        if not fs.exists(path):
            raise ConfigError(f"{path} does not exist. Give folders of audio, or lists.")
    if report and os.path.lexists(report) and not report.lower().endswith((".html", ".htm")):
        raise ConfigError(f"The report would replace {report}. Give a name that ends in .html.")


def _collect(
    fs: InputFileSystem, paths: Sequence[str], overrides: Overrides
) -> tuple[Settings, Collection]:
    """The settings that judge the set, and its items."""
    outputs = [Output(path.removesuffix(os.sep + MANIFEST)) for path in paths]
    if not any(output.exists() for output in outputs):
        recognized = recognize(fs, paths, profile_named(*overrides))
        settings = load_settings(recognized.settings, *overrides)
        if recognized.is_guess:
            settings = settings.with_target(dataclasses.replace(settings.target, is_guessed=True))
        fs.add_roots(settings.config.holdout, settings.config.text.encoding)
        return settings, collect(fs, paths, settings.target, recognized)
    if len(paths) > 1:
        raise ConfigError(
            "An output of audionorm is audited alone. Give it, or its clips folder with the others."
        )
    info = outputs[0].info()
    if profile_named(*overrides) in (None, info and info.profile):
        settings = recorded_settings(info, *overrides)
    else:
        settings = load_settings(None, *overrides)
    return settings, collect_output(outputs[0], settings.target)


def _distinct_files(collection: Collection) -> ByPath[AudioRef]:
    files = ByPath(AudioRef)
    for item in collection.items:
        if item.file.path not in files:
            files[item.file.path] = item.file
    return files


def _at_rate(settings: Settings, rate: int) -> Settings:
    """The settings with a target that counts samples at the set's own rate."""
    if settings.config.keeps_rate:
        return settings
    config = replace(settings.config, sample_rate=rate)
    return settings.with_target(settings.target.with_config(config))


def _check_files(
    files: ByPath[AudioRef], inspected: Inspected, target: Target, *, is_ours: bool
) -> Iterator[Finding]:
    """The audit's own rules on each file."""
    for path in files:
        info = inspected.readable.get(path)
        if info is None:
            failure = inspected.failures.get(path)
            assert failure is not None
            yield as_error(failure_finding(path, failure))
            continue
        yield from file_rules.check_flags(path, info)
        yield from file_rules.check_length(path, info, target.config)
        if not is_ours:  # The caches in our own outputs are checked with their folder.
            yield from check_clip_cache(target, path, info.num_frames)


def _check_set(
    path: str, collection: Collection, readable: Readable, settings: Settings, rate: int
) -> Iterator[Finding]:
    """The trainer's rules, and the audit's own on texts and on the files taken together."""
    items, target, output = collection.items, settings.target, collection.output
    counted, pair_faults = items, Spool[Finding]()
    if collection.roles:  # Targets are often used with several mixtures, so only mixtures count.
        key = settings.config.pair_key
        counted, pair_faults = set_rules.check_pairs(items, readable, collection.roles, key)

    if output or collection.roles:  # `check_dataset` will not be given all of these files.
        for clip in file_rules.trainer_clips(items, readable, target, rate):
            yield from check_clip(target, clip)
    if output:
        stats, findings = check_manifest(output, target, ManifestRows(output))
        yield from findings
        yield from check_lists(output, target, stats, output.info())
    else:
        stats = DatasetStats(path=path, audited=True)
        clips = file_rules.trainer_clips(counted, readable, target, rate)
        yield from check_dataset(target, clips, stats)
        yield from check_cache_folders(target, collection.lists, readable)

    for item in items:
        info = readable.get(item.file.path)
        yield from file_rules.check_text(item, info)
        if info:
            yield from file_rules.check_segments(item, info)
        yield from file_rules.check_markup(item)
    yield from set_rules.check_rates(readable, rate, target)
    yield from set_rules.check_lengths(readable, settings, rate, ours=output is not None)
    yield from set_rules.check_names(items, target, by_role=bool(collection.roles))
    yield from pair_faults
    yield from set_rules.check_duplicates(counted, readable)
    if not stats.all_clips:
        fix = "Check the path, and the other findings."
        yield error("no_clips", path, "No usable audio was found.", fix)


def _check_with_models(
    fs: InputFileSystem,
    path: str,
    collection: Collection,
    readable: Readable,
    target: Target,
    progress: ProgressCallback | None,
) -> Iterator[Finding]:
    """The checks that listen to the audio, if the settings ask for them."""
    config = target.config
    if config.speech.check:
        items = collection.items
        lists_phonemes = target.transcripts and target.transcripts.lists_phonemes
        if lists_phonemes and (collection.lists or collection.output):
            items = Spool(replace(item, row=replace(item.row, cleaned=True)) for item in items)
        yield from check_texts(fs, path, items, readable, config, progress)
    if config.holdout:
        yield from check_copies(fs, collection.items, readable, config, progress)


def _note_too_few_clips(
    findings: Spool[Finding], target: Target, notes: list[str]
) -> Spool[Finding]:
    """Move those findings to `notes`. A small set may suit the trainer that it is really for."""
    others = Spool[Finding]()
    for finding in findings:
        if finding.code == "too_few_clips":
            notes.append(
                f"It is too small for {target.title}, but may suit another trainer. {finding.message}"
            )
        else:
            others.append(finding)
    return others


def _unchecked(collection: Collection, target: Target, *, quick: bool) -> str | None:
    """What the verdict does not cover."""
    if quick:
        return "only headers were read, not samples"
    if collection.lists or collection.output or not target.needs_text:
        return None
    if target.is_guessed or target.recognition.takes_unknown_lists:
        return None
    return f"no list of {target.title}'s was found"


def _notes(collection: Collection, findings: Sequence[Finding], *, quick: bool) -> Iterator[str]:
    yield from collection.notes
    if quick:
        yield "Only headers were read, so damage and levels went unchecked."
    may_be_roles = len(collection.folders) > 1 and not collection.roles
    if may_be_roles and any(finding.code == "name_collision" for finding in findings):
        yield f"If these folders are the roles of pairs, add --profile {profile_for_pairs()}."
