"""What a model heard in a clip when its text was checked, and where the two differ."""

import re
from difflib import SequenceMatcher
from functools import cached_property

from audionorm.core.config.schema import Speech
from audionorm.core.rows import ClipRow
from audionorm.metadata import letters
from audionorm.models import Answers, Question, check_text
from audionorm.store import Output

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}-]+-?|-)\s*")


class HeardTexts:
    """They are looked up among the output's answers. No model runs."""

    def __init__(self, output: Output, options: Speech) -> None:
        self._output, self._options = output, options

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._output.private("answers"))

    def of(self, row: ClipRow) -> str | None:
        if not (row.text and "text_match" in row.scores):
            return None
        about = Question(
            kind="force", audio=row.sha256, path="", seconds=row.duration, language=row.language
        )
        checked = check_text(about, row.text, self._options, self._answers)
        return checked.heard if checked else None


def differences(text: str, heard: str) -> list[tuple[str, str]]:
    """The heard text in parts: `same`, `heard` alone, or in the `text` alone. Only letters count."""
    ours, theirs = (
        [at for at in _WORD.findall(f"{each} ") if letters(at)] for each in (text, heard)
    )
    matcher = SequenceMatcher(
        None, list(map(letters, ours)), list(map(letters, theirs)), autojunk=False
    )
    parts = []
    for change, low, high, first, last in matcher.get_opcodes():
        if change != "equal":
            parts.append(("text", "".join(ours[low:high])))
        parts.append(("same" if change == "equal" else "heard", "".join(theirs[first:last])))
    return [part for part in parts if part[1]]
