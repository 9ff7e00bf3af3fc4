"""Put a settled set on disk: lists and manifest first, then the clean-up, then dataset.json."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from audionorm import __version__
from audionorm.names import as_text, raw_bytes
from audionorm.pipeline.ledger import Ledger
from audionorm.pipeline.on_disk import PathSet, check_surroundings
from audionorm.pipeline.settle import Dataset
from audionorm.pipeline.speakers import SPEAKERS, read_history
from audionorm.profiles.facts import Listing
from audionorm.profiles.settings import Settings
from audionorm.records import Finding, jsonable, judged, warning
from audionorm.reporting.page import page_of_output
from audionorm.store import files
from audionorm.store.manifest import ManifestRows, encode_rows
from audionorm.store.marks import clear_marks
from audionorm.store.output import CLIPS, DATASET, FORMAT_VERSION, MANIFEST, REPORT, SOURCES
from audionorm.store.owned import OwnedLists
from audionorm.versions import library_versions


class Publisher:
    """A file whose content is right already is left untouched."""

    def __init__(self, settings: Settings, ledger: Ledger, dataset: Dataset) -> None:
        self._settings, self._ledger, self._dataset = settings, ledger, dataset
        self._output = ledger.output
        self._actual: dict[str | None, str] = {}

    def _stage(self, chunks: Iterable[bytes]) -> tuple[str, str]:
        path = os.path.join(self._ledger.scratch(), files.unique())
        return path, files.write_new(path, chunks)

    def _install(self, name: str, staged: str, digest: str) -> None:
        if files.sha256_of(self._output.path(name)) != digest:
            self._ledger.begin_change()
            files.move(staged, self._output.path(name))

    def _write(self, name: str, chunks: Iterable[bytes]) -> None:
        self._install(name, *self._stage(chunks))

    def publish(self, resampler: str) -> tuple[Finding, ...]:
        """Write everything, and return all findings."""
        config, output, dataset = self._settings.config, self._output, self._dataset
        os.makedirs(output.path(CLIPS), exist_ok=True)
        self._write(MANIFEST, encode_rows(dataset))
        self._write(SOURCES, encode_rows(dataset.sources))
        edited = list(self._write_lists())
        found = [*map(self._redirected, dataset.findings), *edited]
        files.sync_folder(output.root)
        self._ledger.clean_up(prune=config.prune)
        present = dataset.clips * max(1, len(config.pairs))
        found += check_surroundings(output, self._settings.profile, dataset, present)
        findings = judged(found, config.ignore)
        description: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "settings": jsonable(self._settings.describe()),
            "resampler": resampler,
            "versions": {"audionorm": __version__, **library_versions(resampler)},
            "totals": jsonable(dataset.totals()),
            "findings": findings,
        }
        self._write(DATASET, [msgspec.json.format(msgspec.json.encode(description)), b"\n"])
        if config.report:
            self._write(
                REPORT,
                [
                    page_of_output(
                        output, self._settings, description, findings, dataset, dataset.sources
                    )
                ],
            )
        else:
            files.remove(output.path(REPORT))
        clear_marks(output)
        output.clear_staging()
        output.mark_finished()
        return findings

    def _write_lists(self) -> Iterator[Finding]:
        config, output, census = self._settings.config, self._output, self._dataset.census
        if census.speakers or config.profile == "vits":
            self._write_speakers()
        prefix = (config.path_prefix or output.root.replace(os.sep, "/")).rstrip("/\\") + "/"
        owned, staged = OwnedLists(output, self._ledger.scratch()), {}
        for short_name, lines in self._settings.profile.lists(
            Listing(self._dataset, prefix, census)
        ).items():
            name = f"filelists/{short_name}"
            path, digest = self._stage(raw_bytes(line + "\n") for line in lines)
            free = owned.free_name(name, digest)
            staged[free] = path, digest
            self._actual[as_text(output.path(name))] = as_text(output.path(free))
            if free != name and not self._settings.profile.is_form(short_name):
                message = (
                    f"It was edited, so it is left alone. The current list is {output.path(free)}."
                )
                yield warning(
                    "edited_list",
                    output.path(name),
                    message,
                    "Carry your edits over, or delete it.",
                )
        digests = {name: digest for name, (_, digest) in staged.items()}
        if owned.differ(digests):
            self._ledger.begin_change()
            owned.announce(digests)
        for name, (path, digest) in staged.items():
            self._install(name, path, digest)
        owned.keep_only(digests)

    def _redirected(self, finding: Finding) -> Finding:
        """Clips that await text are in the list that was just written, whatever its name."""
        actual = self._actual.get(finding.path) if finding.code == "no_text" else None
        return msgspec.structs.replace(finding, path=actual) if actual else finding

    def _write_speakers(self) -> None:
        path, ids = self._output.path(SPEAKERS), self._dataset.census.speakers
        if not os.path.exists(path) or read_history(path) != ids:
            self._write(SPEAKERS, [json.dumps(ids, ensure_ascii=False, indent=2).encode(), b"\n"])


def keep_previous(ledger: Ledger) -> bool:
    """After a run without clips, leave an earlier dataset as it was. False if there is none."""
    output = ledger.output
    if not (output.description() or {}).get("totals", {}).get("clips"):
        return False
    if ledger.was_whole:
        listed = PathSet(ManifestRows(output))
        for path in ledger.superseded():
            if path.startswith(f"{CLIPS}/") and path not in listed:
                ledger.delete(path)
        output.mark_finished()
    output.clear_staging()
    return True
