"""`export`: hand a finished dataset to another toolkit."""

import os
from collections.abc import Callable, Iterator

from audionorm.errors import ConfigError, writing_to
from audionorm.exporters import tts
from audionorm.exporters.folder import Folder
from audionorm.exporters.huggingface import huggingface
from audionorm.exporters.kaldi import kaldi
from audionorm.exporters.lhotse import lhotse
from audionorm.exporters.mirror import mirror
from audionorm.exporters.nemo import nemo
from audionorm.exporters.parts import Export, File
from audionorm.exporters.webdataset import webdataset
from audionorm.phrases import nearest
from audionorm.records import Result
from audionorm.store.files import is_above
from audionorm.store.manifest import clip_rows, missing_clip, no_clips
from audionorm.store.output import CLIPS, PRIVATE, Output

FORMATS: dict[str, Callable[[Export], Iterator[File]]] = {
    "mirror": mirror,
    "ljspeech": tts.ljspeech,
    "piper": tts.piper,
    "hifigan": tts.hifigan,
    "nemo": nemo,
    "lhotse": lhotse,
    "kaldi": kaldi,
    "huggingface": huggingface,
    "webdataset": webdataset,
}
_WITH_ALL_ROLES = ("mirror", "huggingface", "webdataset")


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
    wanted = list(FORMATS[kind](job))
    with writing_to(to):
        target = Folder(job, kind)
        target.check(wanted)
        target.write(wanted)
    one_role = job.rows[0].paths and kind not in _WITH_ALL_ROLES
    notes = (
        (f"Only the first role was exported. {', '.join(_WITH_ALL_ROLES)} hold all.",)
        if one_role
        else ()
    )
    return Result(
        "export",
        0,
        tuple(job.findings),
        {"clips": len(job.rows), "files": len(wanted)},
        notes,
        details=details,
    )
