"""`audit`: name the bad files in anyone's dataset."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.checks import file_rules, set_rules
from audionorm.checks.by_path import ByPath
from audionorm.checks.collect import Collection, collect, collect_output
from audionorm.checks.coverage import Coverage, coverage_of
from audionorm.checks.held_out import check_copies
from audionorm.checks.outputs import check_output
from audionorm.checks.probing import Inspected, inspect_files
from audionorm.checks.recognize import recognize
from audionorm.checks.reporting.audit_page import check_report_path, write_audit_report
from audionorm.checks.set_rules import Readable
from audionorm.checks.suggest import suggest_commands
from audionorm.checks.transcripts import check_texts
from audionorm.checks.voices import VoiceCheck, check_voices
from audionorm.core import input_paths
from audionorm.core.config.schema import DEFAULT_PROFILE
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, Result, as_error, as_warning, error, failure_finding
from audionorm.core.formatting import count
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
    check_dataset,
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
        takes_any_channels = _takes_any_channels(collection, settings, overrides)
        if takes_any_channels:
            settings = _with_usual_channels(settings, readable)
        target = settings.target

        findings = collection.findings
        findings += _check_files(files, inspected, target, is_ours=collection.output is not None)
        stats, set_findings = _check_trainer(paths[0], collection, readable, target, rate)
        for finding in set_findings:
            is_a_choice = takes_any_channels and finding.code == "channels"
            findings.append(as_warning(finding) if is_a_choice else finding)
        findings += _check_set(collection, readable, settings, rate)
        findings += set_rules.check_treble(paths[0], readable)
        findings += _check_with_models(fs, paths[0], collection, readable, target, progress)
        voices = check_voices(fs, paths[0], collection.items, readable, target.config, progress)
        findings += voices.findings
        if target.is_guessed:
            findings = _note_too_few_clips(findings, target, collection.notes)
        unchecked = _unchecked(collection, target, quick=quick)
        verdict = judge(findings, settings.config.ignore, unchecked=unchecked)
        coverage = _coverage(collection, stats, settings, voices, quick=quick)

        steps = []
        if not collection.output:
            steps = suggest_commands(fs, collection, inspected, verdict.findings, settings, rate)
        if report:
            write_audit_report(
                report, paths[0], collection, inspected, settings, verdict, coverage, steps
            )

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
        **coverage.details(),
    }
    notes = tuple(_notes(collection, verdict.findings, quick=quick))
    return Result("audit", verdict.exit_code, verdict.findings, totals, notes, (*steps,), details)


def _check_arguments(fs: InputFileSystem, paths: Sequence[str], report: str | None) -> None:
    if not paths:
        raise ConfigError("Nothing was given to audit. Give folders of audio, or lists.")
    for path in paths:
        if not fs.exists(path):
            raise ConfigError(f"{path} does not exist. Give folders of audio, or lists.")
    if report:
        check_report_path(report)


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


def _takes_any_channels(collection: Collection, settings: Settings, overrides: Overrides) -> bool:
    """Whether nothing says that the set should be mono: no trainer, and no setting."""
    config = settings.config
    if collection.output or profile_named(*overrides) or config.is_set("channels"):
        return False
    return config.profile == DEFAULT_PROFILE


def _with_usual_channels(settings: Settings, readable: Readable) -> Settings:
    """The settings with a target that wants stereo, if most files are."""
    if 2 * sum(info.channels == 2 for info in readable.values()) <= len(readable):
        return settings
    config = replace(settings.target.config, channels="stereo")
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
            yield from target.caches.check_clip(target, path, info.num_frames)


def _check_trainer(
    path: str, collection: Collection, readable: Readable, target: Target, rate: int
) -> tuple[DatasetStats, Spool[Finding]]:
    """The counts of what the trainer is given, and what its rules find."""
    items, output = collection.items, collection.output
    counted, findings = items, Spool[Finding]()
    if collection.roles:  # Targets are often used with several mixtures, so only mixtures count.
        key = target.config.pair_key
        counted, findings = set_rules.check_pairs(items, readable, collection.roles, key)
    elif collection.lists_only_texts:
        counted = Spool(item for item in items if not collection.is_unlisted(item))
    findings += set_rules.check_duplicates(counted, readable)

    if output or len(counted) < len(items):  # `check_dataset` will not be given all of these files.
        for clip in file_rules.trainer_clips(items, readable, target, rate):
            findings += check_clip(target, clip)
    if output:
        rows = ManifestRows(output)
        stats, output_findings = check_output(output, target, rows)
        findings += rows.findings
        findings += output_findings
    else:
        stats = DatasetStats(path=path, audited=True)
        clips = file_rules.trainer_clips(counted, readable, target, rate)
        findings += check_dataset(target, clips, stats)
        findings += check_cache_folders(target, collection.lists, readable)
    if not stats.all_clips:
        fix = "Check the path, and the other findings."
        findings.append(error("no_clips", path, "No usable audio was found.", fix))
    return stats, findings


def _check_set(
    collection: Collection, readable: Readable, settings: Settings, rate: int
) -> Iterator[Finding]:
    """The audit's own rules on texts, and on the files taken together."""
    items, target = collection.items, settings.target
    # A doubtful clip is in one of our own lists only if the user has let it in.
    beside_lists = (Output(os.path.dirname(os.path.dirname(path))) for path in collection.lists)
    is_ours = collection.output or any(output.exists() for output in beside_lists)
    doubts_are_errors = target.needs_text and not (target.is_guessed or is_ours)
    for item in items:
        info = readable.get(item.file.path)
        yield from file_rules.check_rows(item, info)
        for doubt in file_rules.check_doubts(item, info):
            yield as_error(doubt) if doubts_are_errors else doubt
    yield from set_rules.check_rates(readable, rate, target)
    yield from set_rules.check_lengths(readable, settings, rate, ours=collection.output is not None)
    yield from set_rules.check_names(items, target, by_role=bool(collection.roles))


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
    if config.speech.checks_given_texts:
        items = collection.items
        lists_phonemes = target.transcripts and target.transcripts.lists_phonemes
        if lists_phonemes and (collection.lists or collection.output):
            items = Spool(replace(item, row=replace(item.row, cleaned=True)) for item in items)
        yield from check_texts(fs, path, items, readable, config, collection.notes, progress)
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
    if target.is_guessed or not target.recognition.needs_list:
        return None
    return f"no list of {target.title}'s was found"


def _coverage(
    collection: Collection,
    stats: DatasetStats,
    settings: Settings,
    voices: VoiceCheck,
    *,
    quick: bool,
) -> Coverage:
    target, totals, described = settings.target, stats.totals(), settings.describe()
    totals["speakers"] = max(len(stats.clips_by_speaker), voices.speakers)
    if voices.judged:
        totals |= {"clips": voices.clips, "scored": {"voice_match": voices.judged}}
    if settings.config.speech.checks_given_texts:  # A finding counts any that it could not check.
        totals["texts"] = {"checked": stats.texts.total() or stats.clips}
    elif any(item.segments for item in collection.items):
        totals["texts"] = {"given": stats.clips}
    coverage = coverage_of(target, totals, described, audio_was_read=not quick)
    if collection.lists and stats.splits.keys() == {"train"}:
        claim = "the validation clips, and that train has none of them"
        coverage.add(claim, False, "give their list too")
    elif collection.lists and stats.splits and "train" not in stats.splits:
        coverage.add("the training clips, and that none is held out", False, "give their list too")
    return coverage


def _notes(collection: Collection, findings: Sequence[Finding], *, quick: bool) -> Iterator[str]:
    yield from collection.notes
    if without_text := sum(map(collection.is_unlisted, collection.items)):
        yield f"The trainer is not given the {count(without_text, 'file')} without a text."
    if quick:
        yield "Only headers were read, so damage and levels went unchecked."
    may_be_roles = len(collection.folders) > 1 and not collection.roles
    if may_be_roles and any(finding.code == "name_collision" for finding in findings):
        yield f"If these folders are the roles of pairs, add --profile {profile_for_pairs()}."
