"""`export`: hand a finished dataset to another toolkit."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.files import is_above, require_local
from audionorm.core.findings import Finding, Result
from audionorm.core.formatting import did_you_mean
from audionorm.core.input_paths import checked_url, is_url
from audionorm.core.spool import Spool
from audionorm.core.verdict import judge
from audionorm.inputs import remote
from audionorm.store import (
    CLIPS,
    PRIVATE,
    Output,
    clip_rows,
    missing_clip,
    no_clips,
    unapplied_edits,
)
from audionorm.targets.exporters.contents import Contents
from audionorm.targets.exporters.folder import write_folder
from audionorm.targets.exporters.formats import all_formats
from audionorm.targets.exporters.parts import Export, Rows
from audionorm.targets.exporters.upload import upload


def run_export(folder: str, kind: str, to: str) -> Result:
    """Export the output in `folder`."""
    formats = all_formats()
    if kind not in formats:
        raise ConfigError(
            f"format is {kind!r}, but must be one of {', '.join(formats)}."
            f"{did_you_mean(kind, formats)}"
        )
    output = Output(folder)
    to = _destination(to, output)
    details = {"output": output.root, "format": kind, "to": to}
    with ExitStack() as stack:
        if not output.incomplete():
            with suppress(OSError):  # No run can change an output that is read-only.
                stack.enter_context(output.lock_for_reading())
        job = Export(output, Rows(partial(clip_rows, output)), to, kind)
        if faults := _faults(job):
            return Result("export", 1, judge(faults).findings, details=details)
        wanted = Contents(job, formats[kind](job))
        with writing_to(to):
            (upload if is_url(to) else write_folder)(job, wanted)
        written = len(job.rows) - sum(job.left_out.values())
    notes, verdict = [], judge(job.findings)
    if job.first.paths and not job.has_all_roles:
        notes.append(
            "Only the first role was exported. mirror, huggingface, parquet and webdataset hold all."
        )
    totals = {"clips": written, "left_out": job.left_out, "files": len(wanted)}
    if is_url(to) and kind != "parquet":
        job.next_steps = [
            "Most toolkits open only local files, and the paths in this export's lists are URLs. "
            "For one of those, export to a folder."
        ]
    steps = () if verdict.exit_code else tuple(job.next_steps)
    return Result(
        "export", verdict.exit_code, verdict.findings, totals, tuple(notes), steps, details
    )


def _destination(to: str, output: Output) -> str:
    """The absolute path or the URL of the export's folder. Raises ConfigError if it cannot be used."""
    if is_url(to):
        to = remote.slashed(checked_url("The export's folder", to))
    else:
        require_local("The export's folder", to)  # A Path has only one of a URL's two slashes.
        to = os.path.abspath(to)
    output.require_existing()
    real, root = os.path.realpath(to), os.path.realpath(output.root)
    ours = (os.path.join(root, name) for name in (CLIPS, PRIVATE, "filelists"))
    if real == root or any(is_above(folder, real) for folder in ours) or os.path.isfile(to):
        raise ConfigError(
            f"The export cannot go to {to}: it is a file, or a part of the output. Give a folder "
            "of its own."
        )
    return to


def _faults(job: Export) -> Sequence[Finding]:
    if unfinished := job.output.incomplete():
        return [unfinished]
    if edits := [finding for finding in unapplied_edits(job.output) if finding.severity == "error"]:
        return edits
    paths = (job.output.path(path) for row in job.rows for path, _ in row.files())
    missing = Spool(missing_clip(path) for path in paths if not os.path.isfile(path))
    return missing if job.rows else [no_clips(job.output)]
