"""`export`: hand a finished dataset to another toolkit."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.files import is_above, require_local, sha256_of
from audionorm.core.findings import Finding, Result, error
from audionorm.core.formatting import did_you_mean
from audionorm.core.input_paths import checked_url, is_url
from audionorm.core.spool import Spool
from audionorm.core.threads import in_order
from audionorm.core.verdict import judge
from audionorm.inputs import remote
from audionorm.store import (
    CLIPS,
    PRIVATE,
    REMAKE,
    Output,
    VerifyRecord,
    clip_rows,
    input_errors,
    missing_clip,
    no_clips,
    unapplied_edits,
)
from audionorm.targets.exporters.contents import Contents
from audionorm.targets.exporters.folder import write_folder
from audionorm.targets.exporters.formats import all_formats
from audionorm.targets.exporters.parts import Export, Format, Rows
from audionorm.targets.exporters.selection import refusals, select_rows
from audionorm.targets.exporters.upload import upload

_READERS = 4
_OF_LABELS = ("unused_metadata", "speaker_id", "text_mismatch")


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
        if faults := _faults(job, formats[kind]):
            return Result("export", 1, judge(faults).findings, details=details)
        select_rows(job, formats[kind])
        if refused := list(refusals(job, formats[kind])):
            return Result("export", 1, judge([*refused, *job.findings]).findings, details=details)
        wanted = Contents(job, formats[kind].files(job))
        with writing_to(to):
            (upload if is_url(to) else write_folder)(job, wanted)
        totals = {"clips": len(job.rows), "left_out": job.left_out, "files": len(wanted)}
    verdict = judge(job.findings)
    if is_url(to) and kind != "parquet":
        job.next_steps = [
            "Most toolkits open only local files, and the paths in this export's lists are URLs. "
            "For one of those, export to a folder."
        ]
    steps = () if verdict.exit_code else tuple(job.next_steps)
    return Result(
        "export", verdict.exit_code, verdict.findings, totals, tuple(job.notes), steps, details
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


def _faults(job: Export, export_format: Format) -> Sequence[Finding]:
    if unfinished := job.output.incomplete():
        return [unfinished]
    if edits := list(unapplied_edits(job.output)):
        return edits
    accepted = [*job.settings.config.ignore, *(() if export_format.holds_labels else _OF_LABELS)]
    if errors := [finding for finding in input_errors(job.output) if finding.code not in accepted]:
        return errors
    if not job.rows:
        return [no_clips(job.output)]
    clip_files = (file for row in job.rows for file in row.files())
    return Spool(filter(None, in_order(partial(_check_clip, job.output), clip_files, _READERS)))


def _check_clip(output: Output, clip_file: tuple[str, str]) -> Finding | None:
    """The error for a clip that has gone, or is not as it was written."""
    name, sha256 = clip_file
    path = output.path(name)
    if not os.path.isfile(path):
        return missing_clip(path)
    if sha256_of(path) == sha256:
        return None
    VerifyRecord(output).mark_altered([name])
    return error("checksum", path, "It has changed since it was written.", REMAKE)
