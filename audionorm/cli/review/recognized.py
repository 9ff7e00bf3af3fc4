"""The text that a model recognized when a clip's text was checked, and where the two differ."""

import re
from difflib import SequenceMatcher

from audionorm.core.config.schema import Speech
from audionorm.core.records import AudioRef
from audionorm.core.rows import ClipRow
from audionorm.core.texts import UNSPACED_LETTERS, letters
from audionorm.models import ModelInput, ResultCache, text_match
from audionorm.store import Output

_WORD = re.compile(rf"(?:[{UNSPACED_LETTERS}]|[^\s{UNSPACED_LETTERS}-]+-?|-)\s*")


class RecognizedTexts:
    """They are looked up in the output's cache. No model runs."""

    def __init__(self, output: Output, options: Speech) -> None:
        self._cache = ResultCache(output)
        self._options = options

    def of(self, row: ClipRow) -> str | None:
        if not (row.text and "text_match" in row.scores):
            return None
        model_input = ModelInput(
            file=AudioRef(path=row.path),
            content_id=row.sha256,
            seconds=row.duration,
            language=row.language,
            text=row.text,
        )
        match = text_match(model_input, self._options, self._cache)
        return match.recognized if match else None


def differences(text: str, recognized: str) -> list[tuple[str, str]]:
    """Both texts in parts: `same`, only `heard`, or only in the `text`. Only letters count."""
    text_words = _words(text)
    recognized_words = _words(recognized)
    matcher = SequenceMatcher(
        None, list(map(letters, text_words)), list(map(letters, recognized_words)), autojunk=False
    )
    parts = []
    for change, text_start, text_end, recognized_start, recognized_end in matcher.get_opcodes():
        recognized_part = "".join(recognized_words[recognized_start:recognized_end])
        if change == "equal":
            parts.append(("same", recognized_part))
        else:
            parts += [
                ("text", "".join(text_words[text_start:text_end])),
                ("heard", recognized_part),
            ]
    return [(kind, words) for kind, words in parts if words]


def _words(text: str) -> list[str]:
    """Each word that has letters, with the space after it."""
    return [word for word in _WORD.findall(f"{text} ") if letters(word)]
