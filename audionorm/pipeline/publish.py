"""Put a dataset on disk: lists and manifest first, then the clean-up, then dataset.json."""

import json
import os
from collections.abc import Iterable
from itertools import chain

import msgspec
from msgspec.structs import replace

from audionorm.checks import page_of_output, report_name
from audionorm.core import __version__, files
from audionorm.core.findings import Finding, jsonable, warning
from audionorm.core.ids import as_text, raw_bytes
from audionorm.core.spool import Spool
from audionorm.core.verdict import Verdict, failed_share, judge
from audionorm.dataset import Dataset, Plan, clip_lists
from audionorm.metadata import SPEAKERS, read_speaker_ids
from audionorm.store import (
    CLIPS,
    CORRECTIONS,
    DATASET,
    EDITED,
    FINDINGS,
    FORMAT_VERSION,
    MANIFEST,
    SOURCES,
    DatasetInfo,
    Filelists,
    ManifestRows,
    Store,
    clear_marks,
    describe_findings,
    encode_rows,
    installed_version,
)
from audionorm.targets import (
    Profile,
    Settings,
    check_lists,
    check_output_folder,
    is_template,
    locator,
)

_OF_ONE_RUN = ("output", "prune", "shard", "scheduler", "workers")


def publish(dataset: Dataset, store: Store, settings: Settings, plan: Plan) -> Verdict:
    """Write everything, and judge the result. A file that is right already is left untouched."""
    config, profile, output = settings.config, settings.profile, store.output
    os.makedirs(output.path(CLIPS), exist_ok=True)
    _write(store, MANIFEST, encode_rows(dataset))
    _write(store, SOURCES, encode_rows(dataset.sources))
    ids, path = dataset.stats.speaker_ids, output.path(SPEAKERS)
    if (ids or profile.numbers_speakers) and not (
        os.path.exists(path) and read_speaker_ids(path) == ids
    ):
        _write(store, SPEAKERS, [json.dumps(ids, ensure_ascii=False, indent=2).encode(), b"\n"])
    prefix = (config.path_prefix or output.root.replace(os.sep, "/")).rstrip("/\\") + "/"
    lists = Filelists(output, store.scratch())
    found = _write_lists(dataset, store, lists, profile, prefix)
    files.sync_folder(output.root)
    store.clean_up(prune=config.prune)
    present = len(dataset.clips) * max(1, len(dataset.roles))
    found += check_output_folder(output, profile, dataset, present)
    faults, listed = check_lists(output, profile, dataset, dataset.stats, locator(output, prefix))
    dataset.totals |= listed.totals(config.sample_rate)
    too_many_failed = failed_share(dataset.totals) > config.max_failed
    verdict = judge(chain(found, faults), config.ignore, too_many_failed=too_many_failed)
    info = DatasetInfo(
        format_version=FORMAT_VERSION,
        settings=jsonable(settings.describe()),
        resampler="torchaudio" if store.job.recipe.resampler == "torchaudio" else "soxr",
        versions=_versions(store.job.recipe.resampler),
        totals=jsonable(dataset.totals),
        verdict=verdict.text,
        **describe_findings(verdict.findings),
        recognized=jsonable(dataset.recognized),
        corrections=files.sha256_of(output.path(CORRECTIONS)),
        history=jsonable(msgspec.to_builtins(plan.history)),
        asked=jsonable(
            {key: value for key, value in settings.asked().items() if key not in _OF_ONE_RUN}
        ),
        dropped=jsonable([row.audio for row in plan.drops.rows]),
        lists=jsonable(lists.hashes),
    )
    _write(store, FINDINGS, encode_rows(verdict.findings))
    _write(store, DATASET, [msgspec.json.format(msgspec.json.encode(info)), b"\n"])
    if config.report:
        page = page_of_output(output, settings, info, verdict, dataset, dataset.sources)
        _write(store, report_name(output), [page])
    else:
        files.remove(output.path(report_name(output)))
    clear_marks(output)
    output.clear_staging()
    output.mark_finished()
    return verdict


def _versions(resampler: str) -> dict[str, str | None]:
    """The versions of the libraries that shape the audio."""
    names = ["numpy", "soundfile", "av", "soxr"]
    if resampler == "torchaudio":
        names += ["torch", "torchaudio"]
    return {"audionorm": __version__} | {name: installed_version(name) for name in names}


def _stage(store: Store, chunks: Iterable[bytes]) -> tuple[str, str]:
    path = os.path.join(store.scratch(), files.unique())
    return path, files.write_new(path, chunks)


def _install(store: Store, name: str, staged: str, digest: str) -> None:
    if files.sha256_of(store.output.path(name)) != digest:
        store.begin_change()
        files.move(staged, store.output.path(name))


def _write(store: Store, name: str, chunks: Iterable[bytes]) -> None:
    _install(store, name, *_stage(store, chunks))


def _write_lists(
    dataset: Dataset, store: Store, lists: Filelists, profile: Profile, prefix: str
) -> Spool[Finding]:
    """Write the trainer's lists beside any that were edited. Returns the findings so far."""
    output, findings, staged = store.output, Spool(dataset.findings), {}
    for short_name, row in profile.linked_clips(dataset, dataset.stats):
        path = os.path.join(store.scratch(), files.unique())
        files.link_or_copy(output.path(row.path), path)
        staged[f"filelists/{short_name}"] = path, row.sha256
    for short_name, lines in profile.write_lists(dataset, prefix, dataset.stats).items():
        path, digest = _stage(store, (raw_bytes(line + "\n") for line in lines))
        name = f"filelists/{short_name}"
        if lists.last_seen(name) is not None and files.sha256_of(output.path(name)) == digest:
            staged[name] = "", EDITED
            continue
        free = lists.free_name(f"filelists/{short_name}", digest, profile.beside)
        staged[free] = path, digest
        usual, actual = output.path(f"filelists/{short_name}"), output.path(free)
        if actual != usual and is_template(short_name, profile.template):
            awaiting = "no_text", as_text(usual)  # The clips that await text are in the new list.
            findings = Spool(
                replace(each, path=as_text(actual)) if (each.code, each.path) == awaiting else each
                for each in findings
            )
        elif actual != usual:
            message = f"This list was edited, so it is left alone. The current list is {actual}."
            fix = f"Your edits are kept in {CORRECTIONS}. Rename the current list over this one."
            if name.endswith(".json"):
                fix = "Keep your own, or rename the current one over it."
            findings.append(warning("edited_list", usual, message, fix))
    digests = {name: digest for name, (_, digest) in staged.items()}
    if lists.differ(digests):
        store.begin_change()
        lists.announce(digests)
    for name, (path, digest) in staged.items():
        if digest != EDITED:
            _install(store, name, path, digest)
    lists.keep_only(digests)
    for name in lists.abandoned():
        if name not in clip_lists(output, profile):
            message = (
                "This edited list is another profile's. Its paths and edits are no longer followed."
            )
            fix = f"Delete it. Your earlier edits are kept in {CORRECTIONS}."
            findings.append(warning("edited_list", output.path(name), message, fix))
    return findings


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
