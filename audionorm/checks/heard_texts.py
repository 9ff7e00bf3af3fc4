"""`speech.check` in an audit. Nothing is cached, since an audit writes nothing."""

from collections.abc import Sequence

from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.config.schema import Config
from audionorm.dataset.annotations import unchecked_texts
from audionorm.findings import Finding
from audionorm.languages import language_code
from audionorm.progress import ProgressCallback
from audionorm.speech.answers import Answers, Workers
from audionorm.speech.questions import Question
from audionorm.speech.text_check import Checked, check_text, mismatches


def check_texts(
    path: str,
    items: Sequence[Item],
    readable: Readable,
    config: Config,
    progress: ProgressCallback | None,
) -> list[Finding]:
    """The findings for whole files whose texts are not what is heard in them."""
    answers, given = (
        Answers(),
        sum(bool(row.text) for item in items for row in (item.row, *item.segments)),
    )

    def result(item: Item) -> Checked | None:
        file, row = item.file, item.row
        if (
            not row.text
            or file.path not in readable
            or config.text.cleaned
            or row.file.endswith(".cleaned")
            or row.cleaned
        ):
            return None
        about = Question(
            kind="force", audio=file.path, path=file.path, seconds=readable[file.path].seconds,
            language=row.language or language_code(config.language),
        )  # fmt: skip
        return check_text(about, row.text, config.speech, answers)

    with Workers(config) as workers:
        while True:
            checked = list(
                filter(None, map(result, sorted(items, key=lambda item: item.file.path)))
            )
            if not answers.find(workers, progress):
                break
    unchecked = [unchecked_texts(path, given - len(checked))] if given > len(checked) else []
    return [*mismatches(checked), *unchecked]
