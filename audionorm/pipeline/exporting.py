"""`export`: take in the edits of an output's lists, and then hand it to the exporters."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from audionorm import targets
from audionorm.core.findings import Result
from audionorm.dataset import find_edits
from audionorm.store import Filelists, Output


def export(folder: str, kind: str, to: str, fields: Mapping[str, str]) -> Result:
    """The exporters refuse an output whose edits change a clip, until a run has applied them."""
    output = Output(folder)
    lists, notes = Filelists(output), []
    if not output.incomplete() and any(map(lists.is_pending, lists.recorded())):
        with suppress(OSError), output.lock():  # It may be read-only.
            notes = _take_in_edits(output)
    result = targets.export(folder, kind, to, fields)
    return replace(result, notes=(*notes, *result.notes))


def _take_in_edits(output: Output) -> list[str]:
    """Returns the notes that say what the edits do."""
    scratch = output.private("")
    edits = find_edits(output, targets.recorded_settings(output.info()).target)
    for name in edits.contents:
        Filelists(output).back_up(name, scratch)
    edits.save(lambda: scratch)
    return list(edits.summary())
