"""`speech.check` in an audit. Nothing is cached, since an audit writes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.core.config.schema import Config
from audionorm.core.findings import Finding
from audionorm.core.languages import language_tag
from audionorm.core.progress import ProgressCallback
from audionorm.inputs import InputFileSystem
from audionorm.models import (
    ModelInput,
    ModelRunner,
    ReadOptions,
    mismatch_findings,
    run_text_checks,
    text_match,
    unchecked_texts_finding,
)
from audionorm.workers import DeviceProcess


def check_texts(
    fs: InputFileSystem,
    path: str,
    items: Sequence[Item],
    readable: Readable,
    config: Config,
    notes: list[str],
    progress: ProgressCallback | None,
) -> list[Finding]:
    """The findings for files and segments whose texts are not what is heard in them.

    What had to be done about a GPU is added to `notes`.
    """
    inputs: list[ModelInput] = []
    for item in sorted(items, key=lambda item: item.file.path):
        if info := readable.get(item.file.path):
            inputs += _spelled_texts(item, info.seconds, config)
    with closing(DeviceProcess()) as process:
        runner = ModelRunner(fs, process, device=config.device, progress=progress)
        run_text_checks(inputs, config.speech, runner)
    notes += sorted(runner.notes)
    all_matches = (text_match(model_input, config.speech, runner.cache) for model_input in inputs)
    matches = [match for match in all_matches if match]
    findings = list(mismatch_findings(matches))
    rows_with_text = [row for item in items for row in (item.row, *item.segments) if row.text]
    if unchecked := len(rows_with_text) - len(matches):
        findings.append(unchecked_texts_finding(path, unchecked))
    return findings


def _spelled_texts(item: Item, seconds: float, config: Config) -> Iterator[ModelInput]:
    """Each text that is not phonemes, with its audio."""
    for row in item.segments or (item.row,):
        if not row.text or config.text.cleaned or row.cleaned or row.file.endswith(".cleaned"):
            continue
        start, end = 0.0, seconds
        if item.segments:
            start, end = float(row.start or 0), min(seconds, float(row.end or seconds))
        if 0 <= start < end:
            yield ModelInput(
                file=item.file,
                content_id=item.file.path,
                seconds=end - start,
                span_ms=(round(1000 * start), round(1000 * end)) if item.segments else None,
                read_options=ReadOptions(downmix="auto" if row.channel is None else row.channel),
                language=row.language or language_tag(config.language),
                text=row.text,
            )
