"""Check the lists in an output as their trainer will read them."""

import os
from collections.abc import Iterable, Iterator, Mapping

from audionorm.core import files
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count, some
from audionorm.core.ids import as_text, stem
from audionorm.core.records import Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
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
    if edits:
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
            rows = [*contents.rows, *contents.absent]
            faults += _outdated_rows(output, target, split, rows)
        yield from (finding for finding in faults if finding.severity == "error")


def _outdated_rows(
    output: Output, target: Target, split: str, rows: Iterable[Segment]
) -> Iterator[Finding]:
    """The errors for a list that no run has written since its edits, and that has fallen behind."""
    path = output.path(f"{LISTS}/{target.name_of_list(split)}")
    clips = {clip.id: clip for clip in ManifestRows(output)}
    speaker_ids = read_speaker_ids(output.path(SPEAKERS))
    outdated = {
        id_ for id_, clip in clips.items() if clip.split == split and target.is_listed(clip)
    }
    for row in rows:
        clip = clips.get(stem(row.audio))
        if clip is None:
            message = f"It lists {stem(row.audio)}, which is no longer in the set."
            yield error("missing", row.file, message, REPATH, row.line)
        elif clip.split != split:
            message = f"It lists {clip.id}, which is now in {clip.split}."
            yield error("leakage", row.file, message, REPATH, row.line)
        elif _says_the_same(row, clip, target, speaker_ids):
            outdated.discard(clip.id)
    if outdated:
        message = (
            f"This edited list is out of date. It lacks {count(len(outdated), 'clip')}, or has "
            f"old labels for them: {some(sorted(outdated), 3)}."
        )
        yield error("edited_list", path, message, REPATH)


def _says_the_same(
    row: Segment, clip: ClipRow, target: Target, speaker_ids: Mapping[str, int]
) -> bool:
    texts = (None, clip.text, target.list_text(clip.text or "", clip.language))
    speakers = (None, target.list_speaker(clip.speaker, speaker_ids))
    return row.text in texts and row.speaker in speakers
