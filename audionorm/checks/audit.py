"""`audit`: name the bad files in anyone's dataset."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from audionorm.checks import file_rules, set_rules
from audionorm.checks.collect import TABLES, collect, collect_output, is_list
from audionorm.checks.entries import Collection
from audionorm.checks.examine import examine_files
from audionorm.checks.mend import mend
from audionorm.checks.verify import census_of
from audionorm.config.convert import flatten
from audionorm.errors import ConfigError, writing_to
from audionorm.names import as_text
from audionorm.pipeline.progress import Watcher
from audionorm.profiles.facts import Census
from audionorm.profiles.settings import Settings, load_settings, recorded_settings
from audionorm.records import Finding, Result, error, exit_code_of, judged
from audionorm.reporting.page import Page, TableRow
from audionorm.store import files
from audionorm.store.manifest import ManifestRows
from audionorm.store.output import MANIFEST, Output
from audionorm.work.examine import Facts


def audit(
    paths: Sequence[str],
    overrides: Sequence[Mapping[str, Any]],
    *,
    quick: bool = False,
    report: str | None = None,
    watcher: Watcher | None = None,
) -> Result:
    """Audit folders, lists, or one output of audionorm."""
    paths = list(dict.fromkeys(map(os.path.abspath, paths)))
    if not paths or (absent := [path for path in paths if not os.path.lexists(path)]):
        what = f"{absent[0]} does not exist" if paths else "Nothing was given to audit"
        raise ConfigError(f"{what}. Give folders of audio, or lists.")
    if report and os.path.lexists(report) and not report.lower().endswith((".html", ".htm")):
        raise ConfigError(f"The report would replace {report}. Give a name that ends in .html.")
    settings, found, output = _gather(paths, overrides)
    sizes = {entry.path: entry.size for entry in found.entries}
    facts = examine_files(sizes, settings.config, quick=quick, watcher=watcher)
    readable = [facts[path] for path in sizes if not facts[path].reason]
    rate = set_rules.wanted_rate(readable, settings)
    findings = judged(
        _judge(paths[0], found, facts, settings, rate, output), settings.config.ignore
    )
    steps = [] if output else mend(found, facts, findings, settings, rate)
    totals = {
        "files": len(sizes),
        "failed": len(sizes) - len(readable),
        "seconds": round(sum(each.frames / each.rate for each in readable), 3),
    }
    notes = [
        *found.notes,
        *(["Only headers were read, so damage and levels went unchecked."] if quick else []),
    ]
    if (
        not found.roles
        and len(found.folders) > 1
        and any(f.code == "name_collision" for f in findings)
    ):
        notes.append("If these folders are the roles of pairs, add --profile paired.")
    if report:
        with writing_to(report):
            files.write_whole(
                os.path.abspath(report), _page(paths[0], found, facts, settings, findings, steps)
            )
    details = {"profile": settings.config.profile, "sample_rate": rate, "report": report}
    return Result(
        "audit", exit_code_of(findings), findings, totals, tuple(notes), tuple(steps), details
    )


def _gather(
    paths: list[str], overrides: Sequence[Mapping[str, Any]]
) -> tuple[Settings, Collection, Output | None]:
    asked = {key: value for layer in overrides for key, value in flatten(layer).items()}.get(
        "profile"
    )
    outputs = [Output(path.removesuffix(os.sep + MANIFEST)) for path in paths]
    if not any(output.exists() for output in outputs):
        listed = any(is_list(path) and not path.lower().endswith(TABLES) for path in paths)
        settings = load_settings({"profile": "vits" if listed else "generic"}, *overrides)
        return settings, collect(paths, settings), None
    if len(paths) > 1:
        raise ConfigError(
            "An output of audionorm is audited alone. Give it, or its clips folder with the others."
        )
    description = outputs[0].description() or {}
    recorded = description.get("settings", {})
    if asked in (None, recorded.get("profile")):
        settings = recorded_settings(description, *overrides)
    else:
        settings = load_settings(None, *overrides)
    return settings, collect_output(outputs[0], settings, description), outputs[0]


def _judge(
    path: str,
    found: Collection,
    facts: Mapping[str, Facts],
    settings: Settings,
    rate: int,
    output: Output | None,
) -> Iterator[Finding]:
    ours, entries = output is not None, found.entries
    ordered = [facts[at] for at in dict.fromkeys(entry.path for entry in entries)]
    readable = [each for each in ordered if not each.reason]
    yield from found.findings
    for each in ordered:
        yield from file_rules.check_file(each, settings, rate, ours=ours)
    for entry in entries:
        yield from file_rules.check_text(entry, facts[entry.path], settings)
    yield from set_rules.check_rates(readable, rate)
    yield from set_rules.check_lengths(readable, settings, rate, ours=ours)
    yield from set_rules.check_names(entries, settings, paired=bool(found.roles))
    if (
        found.roles
    ):  # Targets are often used with several mixtures, so only mixtures can be duplicates.
        entries, faults = set_rules.check_pairs(
            entries, facts, found.roles, settings.config.pair_key
        )
        yield from faults
    yield from set_rules.check_duplicates(entries, facts)
    census = (
        census_of(output, settings, ManifestRows(output)) if output else Census(path, audited=True)
    )
    for entry in () if output else entries:
        settings.profile.count_in(census, entry.split, entry.size)
    if census.clips or census.unlisted:
        yield from settings.profile.check_set(census)
    else:
        yield error(
            "no_clips",
            path,
            "No usable audio was found.",
            "Check the path, and the other findings.",
        )


def _page(
    path: str,
    found: Collection,
    facts: Mapping[str, Facts],
    settings: Settings,
    findings: Sequence[Finding],
    steps: list[str],
) -> bytes:
    page = Page(f"Audit of {path}", settings, findings, steps)
    codes: dict[str | None, dict[str, None]] = {}
    for finding in findings:
        codes.setdefault(finding.path, {})[finding.code] = None
    for entry in found.entries:
        each, name = facts[entry.path], as_text(entry.name)
        if each.reason:
            page.add_problem(name, "failed", each.reason, each.message)
            continue
        page.add_format(each.codec, each.rate, each.channels, each.frames / each.rate)
        flags, text = tuple(codes.get(as_text(entry.path), ())), entry.line and entry.line.text
        page.add_clip(
            TableRow(
                name,
                Path(entry.path).as_uri(),
                each.frames / each.rate,
                each.peak_db,
                entry.speaker,
                entry.split,
                flags,
                text,
                "",
            )
        )
    return page.render()
