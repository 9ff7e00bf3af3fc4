"""Check the lists in an output as their trainer will read them."""

import os
from collections.abc import Callable, Iterator

from audionorm.core import files
from audionorm.core.findings import Finding, error
from audionorm.core.ids import as_text
from audionorm.core.rows import SPLITS
from audionorm.store import REMAKE, DatasetInfo, Filelists, Output, unapplied_edits
from audionorm.targets.profiles.base import Profile, is_template
from audionorm.targets.profiles.stats import DatasetStats

REPATH = "Run `audionorm normalize` with this output, which writes them again without decoding."


def moved_from(output: Output, info: DatasetInfo | None) -> str | None:
    """Where the lists say that the output is, if that is no longer so."""
    was = info.written_at if info and not info.path_prefix else None
    lists = set(files.names_in(output.path("filelists"))) - {"speakers.json", "speakers"}
    if not was or not lists:
        return None
    return None if as_text(os.path.realpath(was)) == as_text(os.path.realpath(output.root)) else was


def check_place(output: Output, info: DatasetInfo | None) -> Iterator[Finding]:
    if was := moved_from(output, info):
        message = f"The output was moved, and its lists still hold paths under {was}."
        yield error("missing", output.path("filelists"), message, REPATH)


def locator(output: Output, prefix: object) -> Callable[[str], str]:
    """A function from a path in a list, which starts with `prefix`, to the path on this machine."""
    seen = f"{prefix or output.root}".replace(os.sep, "/").rstrip("/\\") + "/"

    def locate(path: str) -> str:
        slashed = path.replace(os.sep, "/")
        return output.path(slashed.removeprefix(seen)) if slashed.startswith(seen) else path

    return locate


def check_lists(
    output: Output, profile: Profile, stats: DatasetStats, locate: Callable[[str], str]
) -> Iterator[Finding]:
    """The findings for lists that are missing or edited, or that the trainer cannot read."""
    lists = Filelists(output)
    yield from unapplied_edits(output)
    for name in lists.names():
        is_needed = not is_template(name.removeprefix("filelists/"), profile.template)
        if is_needed and not os.path.isfile(output.path(name)):
            yield error("missing", output.path(name), "The trainer needs this file.", REMAKE)
    for split in SPLITS:
        name = f"filelists/{profile.name_of_list(split)}"
        if not os.path.isfile(output.path(name)) or lists.is_edited(name):
            continue
        contents = profile.read_list(output.path(name), locate, stats)
        faults = [finding for finding in contents.findings if finding.code != "missing"]
        for row in contents.rows:
            if row.text:
                faults += profile.check_text(row, None)
        yield from (finding for finding in faults if finding.severity == "error")
