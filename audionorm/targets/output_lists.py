"""Check the lists in an output as their trainer will read them."""

import os
from collections.abc import Iterable, Iterator

from audionorm.core import files
from audionorm.core.findings import Finding, error
from audionorm.core.ids import as_text, stem
from audionorm.core.records import Segment
from audionorm.core.rows import SPLITS
from audionorm.store import (
    LISTS,
    REMAKE,
    DatasetInfo,
    Filelists,
    ManifestRows,
    Output,
    unapplied_edits,
)
from audionorm.targets.lists import Locate, is_untranscribed_list
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target

REPATH = "Run `audionorm normalize` with this output, which writes them again without decoding."


def moved_from(output: Output, info: DatasetInfo | None) -> str | None:
    """Where the lists say that the output is, if that is no longer so."""
    if info is None or info.path_prefix or not info.written_at:
        return None
    lists = set(files.names_in(output.path(LISTS))) - {"speakers.json", "speakers"}
    then, now = os.path.realpath(info.written_at), os.path.realpath(output.root)
    return info.written_at if lists and as_text(then) != as_text(now) else None


def check_place(output: Output, info: DatasetInfo | None) -> Iterator[Finding]:
    """The error for an output that was moved after its lists were written."""
    if old_place := moved_from(output, info):
        message = f"The output was moved, and its lists still hold paths under {old_place}."
        yield error("missing", output.path(LISTS), message, REPATH)


def locator(output: Output, info: DatasetInfo | None) -> Locate:
    """A function from a path in one of the output's lists to the path on this machine."""
    folder = (info and (info.path_prefix or info.written_at)) or output.root
    prefix = folder.replace(os.sep, "/").rstrip("/\\") + "/"

    def locate(path: str) -> str:
        slashed = path.replace(os.sep, "/")
        return output.path(slashed.removeprefix(prefix)) if slashed.startswith(prefix) else path

    return locate


def check_lists(
    output: Output, target: Target, stats: DatasetStats, info: DatasetInfo | None
) -> Iterator[Finding]:
    """The findings for lists that are missing or edited, or that the trainer cannot read."""
    lists = Filelists(output)
    edits = list(unapplied_edits(output))
    yield from edits
    for name in lists.names():
        is_needed = not is_untranscribed_list(name.removeprefix(f"{LISTS}/"))
        if is_needed and not os.path.isfile(output.path(name)):
            yield error("missing", output.path(name), "The trainer needs this file.", REMAKE)
    if any(finding.severity == "error" for finding in edits):
        return  # The next run reads the edited lists, and says what is wrong in them.
    for split in SPLITS:
        name = f"{LISTS}/{target.name_of_list(split)}"
        if not os.path.isfile(output.path(name)):
            continue
        contents = target.read_list(output.path(name), locator(output, info), stats)
        faults = [finding for finding in contents.findings if finding.code != "missing"]
        for row in contents.rows:
            if row.text:
                faults += target.check_text(row, None)
        if lists.is_edited(name):
            faults += _rows_of_other_splits(output, split, [*contents.rows, *contents.absent])
        yield from (finding for finding in faults if finding.severity == "error")


def _rows_of_other_splits(output: Output, split: str, rows: Iterable[Segment]) -> Iterator[Finding]:
    """The errors for the rows of a list whose clips the manifest does not have in its split."""
    splits = {clip.id: clip.split for clip in ManifestRows(output)}
    for row in rows:
        actual = splits.get(stem(row.audio))
        if actual is None:
            message = f"It lists {stem(row.audio)}, which is no longer in the set."
            yield error("missing", row.file, message, REPATH, row.line)
        elif actual != split:
            message = f"It lists {stem(row.audio)}, which is now in {actual}."
            yield error("leakage", row.file, message, REPATH, row.line)
