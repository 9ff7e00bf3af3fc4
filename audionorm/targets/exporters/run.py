"""`export`: hand a finished dataset to another toolkit."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain

from msgspec.structs import replace

from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.files import is_above, require_local, sha256_of
from audionorm.core.findings import Finding, Result, error
from audionorm.core.input_paths import checked_url, is_url
from audionorm.core.spool import Spool
from audionorm.core.threads import in_order
from audionorm.core.verdict import Verdict, judge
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
from audionorm.targets.exporters.formats import FORMATS, all_formats
from audionorm.targets.exporters.parts import Export, Format, Rows
from audionorm.targets.exporters.remedies import with_remedy
from audionorm.targets.exporters.selection import refusals, select_rows
from audionorm.targets.exporters.upload import upload
from audionorm.targets.names import profiles_by_task, same_trainer

_READERS = 4
_OF_LABELS = ("unused_metadata", "speaker_id", "text_mismatch")


def run_export(folder: str, kind: str, to: str, fields: Mapping[str, str]) -> Result:
    """Export the output in `folder`."""
    export_format = _format(kind, fields)
    output = Output(folder)
    to = _destination(to, output)
    details = {"output": output.root, "format": kind, "to": to}
    with ExitStack() as stack:
        if not output.incomplete():
            with suppress(OSError):  # No run can change an output that is read-only.
                stack.enter_context(output.lock_for_reading())
        job = Export(output, Rows(partial(clip_rows, output)), to, kind, fields)
        if faults := _faults(job, export_format):
            return Result("export", 1, _judge(job, faults).findings, details=details)
        try:
            select_rows(job, export_format)
        except ConfigError as cause:
            raise ConfigError(with_remedy(job, str(cause))) from None
        if refused := list(refusals(job, export_format)):
            return Result("export", 1, _judge(job, refused).findings, details=details)
        wanted = Contents(job, export_format.files(job))
        with writing_to(to):
            (upload if is_url(to) else write_folder)(job, wanted)
        totals = {"clips": len(job.rows), "left_out": job.left_out, "files": len(wanted)}
    verdict = _judge(job)
    if is_url(to) and kind != "parquet":
        job.next_steps = [
            "Most toolkits open only local files, and the paths in this export's lists are URLs. "
            "For one of those, export to a folder."
        ]
    steps = () if verdict.exit_code else tuple(with_remedy(job, step) for step in job.next_steps)
    return Result(
        "export", verdict.exit_code, verdict.findings, totals, tuple(job.notes), steps, details
    )


def _format(kind: str, fields: Mapping[str, str]) -> Format:
    formats = all_formats()
    if kind not in formats:
        profiles = profiles_by_task(name for name in formats if name not in FORMATS)
        raise ConfigError(
            f"format is {kind!r}, but must be one of {', '.join(FORMATS)}; {profiles}."
            f"{same_trainer(kind, formats)}"
        )
    if not fields:
        return formats[kind]
    if kind != "jsonl":
        raise ConfigError(f"Fields are given, but {kind} has its own. Use --format jsonl.")
    return dataclasses.replace(
        formats[kind], text="required" if "text" in fields.values() else "unused"
    )


def _judge(job: Export, refused: Sequence[Finding] = ()) -> Verdict:
    """The output's `ignore` holds here too, but not for the errors that have stopped the export."""
    accepted = judge(job.findings, job.settings.config.ignore).findings
    return judge(
        replace(finding, fix=with_remedy(job, finding.fix)) for finding in chain(refused, accepted)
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
