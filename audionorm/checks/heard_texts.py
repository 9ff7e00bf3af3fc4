"""`speech.check` in an audit. Nothing is cached, since an audit writes nothing."""

from collections.abc import Iterator, Sequence

from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.core.config.schema import Config
from audionorm.core.findings import Finding
from audionorm.core.languages import language_code
from audionorm.core.progress import ProgressCallback
from audionorm.dataset import unchecked_texts
from audionorm.inputs import InputFileSystem
from audionorm.models import Answers, Question, Reading, Workers, check_text, mismatches


def check_texts(
    fs: InputFileSystem,
    path: str,
    items: Sequence[Item],
    readable: Readable,
    config: Config,
    progress: ProgressCallback | None,
) -> list[Finding]:
    """The findings for files and segments whose texts are not what is heard in them."""
    answers = Answers()
    given = sum(bool(row.text) for item in items for row in (item.row, *item.segments))
    texts = [
        each
        for item in sorted(items, key=lambda item: item.file.path)
        if (info := readable.get(item.file.path))
        for each in _spelled_texts(item, info.seconds, config)
    ]
    with Workers(fs, config) as workers:
        while True:
            results = (check_text(about, text, config.speech, answers) for about, text in texts)
            checked = list(filter(None, results))
            if not answers.find(workers, progress):
                break
    unchecked = [unchecked_texts(path, given - len(checked))] if given > len(checked) else []
    return [*mismatches(checked), *unchecked]


def _spelled_texts(item: Item, seconds: float, config: Config) -> Iterator[tuple[Question, str]]:
    """Each text that is not phonemes, and the audio that it is of."""
    for row in item.segments or (item.row,):
        if not row.text or config.text.cleaned or row.cleaned or row.file.endswith(".cleaned"):
            continue
        start, end = 0.0, seconds
        if item.segments:
            start, end = float(row.start or 0), min(seconds, float(row.end or seconds))
        if 0 <= start < end:
            about = Question(
                kind="force", audio=item.file.path, path=item.file.path, stored=item.file,
                seconds=end - start,
                part=(round(1000 * start), round(1000 * end)) if item.segments else None,
                reading=Reading(downmix="auto" if row.channel is None else row.channel),
                language=row.language or language_code(config.language),
            )  # fmt: skip
            yield about, row.text
