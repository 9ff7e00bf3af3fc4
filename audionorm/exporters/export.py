"""`export`: hand a finished dataset to another toolkit."""

import os

from audionorm.errors import ConfigError, load, writing_to
from audionorm.exporters import FORMATS
from audionorm.exporters.folder import Folder
from audionorm.exporters.parts import Export
from audionorm.files import is_above
from audionorm.findings import Result
from audionorm.formatting import nearest
from audionorm.store.manifest import clip_rows, missing_clip, no_clips
from audionorm.store.output import CLIPS, PRIVATE, Output


def export(folder: str, kind: str, to: str) -> Result:
    """Export the output in `folder`."""
    if kind not in FORMATS:
        raise ConfigError(
            f"format is {kind!r}, but must be one of {', '.join(FORMATS)}. The nearest is "
            f"{nearest(kind, FORMATS)}."
        )
    output, to = Output(folder), os.path.abspath(to)
    output.require_existing()
    real, root = os.path.realpath(to), os.path.realpath(output.root)
    ours = (os.path.join(root, name) for name in (CLIPS, PRIVATE, "filelists"))
    if real == root or any(is_above(name, real) for name in ours) or os.path.isfile(to):
        raise ConfigError(
            f"The export cannot go to {to}: it is a file, or a part of the output. Give a folder "
            "of its own."
        )
    details = {"output": output.root, "format": kind, "to": to}
    if unfinished := output.incomplete():
        return Result("export", 1, (unfinished,), details=details)
    job = Export(output, list(clip_rows(output)), to)
    paths = (output.path(at) for row in job.rows for at, _ in row.files())
    faults = [missing_clip(path) for path in paths if not os.path.isfile(path)]
    if faults or not job.rows:
        return Result("export", 1, tuple(faults or [no_clips(output)]), details=details)
    wanted = list(load(FORMATS[kind])(job))
    with writing_to(to):
        target = Folder(job, kind)
        target.check(wanted)
        target.write(wanted)
    notes = []
    if job.rows[0].paths and not job.has_all_roles:
        notes.append("Only the first role was exported. mirror, huggingface, webdataset hold all.")
    totals = {"clips": len(job.rows), "files": len(wanted)}
    return Result("export", 0, tuple(job.findings), totals, tuple(notes), details=details)
