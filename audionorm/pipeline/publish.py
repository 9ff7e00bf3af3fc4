"""Put a dataset on disk: manifest and lists first, then the clean-up, then dataset.json."""

import json
import os
from collections.abc import Iterator, Mapping
from itertools import chain

import msgspec
from msgspec.structs import replace

from audionorm.checks import page_of_output, report_name
from audionorm.core import __version__, files
from audionorm.core.extras import installed_version
from audionorm.core.findings import Finding, jsonable, warning
from audionorm.core.ids import raw_bytes
from audionorm.core.shares import failed_share
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.core.spool import Spool
from audionorm.core.verdict import Verdict, judge
from audionorm.dataset import Dataset, Plan, clip_lists, find_edits, target_of_lists
from audionorm.store import (
    CLIPS,
    CORRECTIONS,
    DATASET,
    FINDINGS,
    FORMAT_VERSION,
    LISTS,
    MANIFEST,
    SOURCES,
    SPLIT_HISTORY,
    DatasetInfo,
    Filelists,
    ManifestRows,
    StagedFile,
    Store,
    describe_findings,
    encode_rows,
    unapplied_corrections,
)
from audionorm.targets import (
    Settings,
    Target,
    check_output_folder,
    write_links,
)

_OF_ONE_RUN = ("output", "prune", "shard", "scheduler", "workers")


def publish(
    dataset: Dataset, manifest: StagedFile, store: Store, settings: Settings, plan: Plan
) -> tuple[Verdict, list[str]]:
    """Write everything. Returns the verdict, and notes. A file that is right is left untouched."""
    config, target, output = settings.config, settings.target, store.output
    os.makedirs(output.path(CLIPS), exist_ok=True)
    find_edits(output, target).save(store.scratch)  # Those that were made during the run.

    prefix = (config.path_prefix or output.root.replace(os.sep, "/")).rstrip("/\\") + "/"
    lists = _stage_lists(dataset, store, target, prefix)
    notes, findings = _remove_old_lists(store, target, lists)
    if dataset.splits.history:
        store.write(SPLIT_HISTORY, dataset.splits.history)
    findings += _back_up_edited_manifest(store, manifest)
    store.install(MANIFEST, manifest)
    store.write(SOURCES, encode_rows(dataset.sources))
    _write_speaker_ids(store, dataset.stats.speaker_ids, target)
    for name, staged in lists.items():
        store.install(name, staged)
    write_links(store, target.linked_clips(dataset, dataset.stats))
    files.sync_folder(output.root)
    store.clean_up(prune=config.prune)

    clip_files = len(dataset.clips) * max(1, len(dataset.roles))
    findings += check_output_folder(output, target, dataset, clip_files)
    findings += unapplied_corrections(output, plan.edits.corrections_sha256)
    too_many_failed = failed_share(dataset.totals) > config.max_failed
    all_findings = chain(dataset.findings, findings)
    verdict = judge(all_findings, config.ignore, too_many_failed=too_many_failed)

    info = replace(_describe(dataset, verdict, store, settings, plan), manifest=manifest.sha256)
    store.write(FINDINGS, encode_rows(verdict.findings))
    store.write(DATASET, [msgspec.json.format(msgspec.json.encode(info)), b"\n"])
    if config.report:
        page = page_of_output(output, settings, info, verdict, dataset, dataset.sources)
        store.write(report_name(output), [page])
    else:
        files.remove(output.path(report_name(output)))
    store.finish()
    return verdict, notes


def _back_up_edited_manifest(store: Store, staged: StagedFile) -> Iterator[Finding]:
    output = store.output
    info = output.info()
    if not (info and info.manifest) or not os.path.isfile(output.path(MANIFEST)):
        return
    if files.sha256_of(output.path(MANIFEST)) not in (info.manifest, staged.sha256):
        backup = Filelists(output).back_up(MANIFEST, store.scratch())
        message = f"Each run writes this file again. Your edited one is kept as {backup}."
        fix = f"Make the changes in `audionorm review`, or in {CORRECTIONS}."
        yield warning("edited_list", output.path(MANIFEST), message, fix)


def _write_speaker_ids(store: Store, ids: Mapping[str, int], target: Target) -> None:
    """A file that gives the same ids is left as the user typed it."""
    path = store.output.path(SPEAKERS)
    is_current = os.path.exists(path) and read_speaker_ids(path) == ids
    if (ids or target.numbers_speakers) and not is_current:
        store.write(SPEAKERS, [json.dumps(ids, ensure_ascii=False, indent=2).encode(), b"\n"])


def _describe(
    dataset: Dataset, verdict: Verdict, store: Store, settings: Settings, plan: Plan
) -> DatasetInfo:
    resampler = store.job.recipe.resampler
    asked = {key: value for key, value in settings.asked().items() if key not in _OF_ONE_RUN}
    return DatasetInfo(
        format_version=FORMAT_VERSION,
        settings=jsonable(settings.describe()),
        resampler="torchaudio" if resampler == "torchaudio" else "soxr",
        versions=_versions(resampler),
        totals=jsonable(dataset.totals),
        verdict=verdict.text,
        **describe_findings(verdict.findings),
        input_errors=dataset.input_errors,
        recognized=jsonable(dataset.recognized),
        corrections=plan.edits.corrections_sha256,
        history=jsonable(msgspec.to_builtins(plan.history)),
        asked=jsonable(asked),
        dropped=jsonable([row.audio for row in plan.metadata.drops.rows]),
        lists=jsonable(Filelists(store.output).hashes),
    )


def _versions(resampler: str) -> dict[str, str | None]:
    """The versions of the libraries that shape the audio."""
    names = ["numpy", "soundfile", "av", "soxr"]
    if resampler == "torchaudio":
        names += ["torch", "torchaudio"]
    return {"audionorm": __version__} | {name: installed_version(name) for name in names}


def _stage_lists(
    dataset: Dataset, store: Store, target: Target, prefix: str
) -> dict[str, StagedFile]:
    """The trainer's files, by their names in the output."""
    staged = {}
    for name, lines in target.write_lists(dataset, prefix, dataset.stats).items():
        staged[f"{LISTS}/{name}"] = store.stage(raw_bytes(line + "\n") for line in lines)
    return staged


def _remove_old_lists(
    store: Store, target: Target, staged: dict[str, StagedFile]
) -> tuple[list[str], Spool[Finding]]:
    """Back up the edited files, and make way for the new ones. Returns notes and warnings."""
    output = store.output
    lists = Filelists(output)
    taken_in = clip_lists(output, target_of_lists(output, target))
    replaced = sorted({*lists.recorded(), *taken_in, *staged})
    digests = {name: file.sha256 for name, file in staged.items()}
    edited = list(filter(lists.is_edited, replaced))
    if edited or lists.differ(digests):
        store.begin_change()
    notes, warnings = [], Spool[Finding]()
    for name in edited:
        backup = lists.back_up(name, store.scratch())
        if name in taken_in:
            notes.append(
                f"Your edits of {name} are in {CORRECTIONS}. Your file is kept as {backup}."
            )
        elif files.sha256_of(backup) != digests.get(name):
            message = f"Each run writes this file again. Your edited one is kept as {backup}."
            fix = "Give the trainer that copy, or make the change in the input or the settings."
            warnings.append(warning("edited_list", output.path(name), message, fix))
    lists.make_way(digests, replaced, store.scratch())
    return notes, warnings


def keep_previous(store: Store) -> bool:
    """After a run without clips, leave an earlier dataset as it was. False if there is none."""
    output = store.output
    if next(iter(ManifestRows(output)), None) is None:
        return False
    if store.was_whole:
        store.clean_up(prune=False)
        output.mark_finished()
    output.clear_staging()
    return True
