"""What Whisper needs to be told about a language, and what has to be mended in its texts."""

import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from audionorm.core.errors import importing
from audionorm.core.texts import HAN, KANA

_EXAMPLES = {
    "zh": "大家好,欢迎收听。今天,我们继续上次的内容。",
    "zh-TW": "大家好,歡迎收聽。今天,我們繼續上次的內容。",
    "yue": "大家好,歡迎收聽。今日,我哋繼續上次嘅內容。",
    "ja": "こんにちは。では、始めましょう。",
}
"""Without an example, it leaves out punctuation in these languages, and mixes the Chinese scripts.

It follows one with ASCII commas best, since it writes those itself.
"""

_SCRIPT_CONVERSIONS = {"zh": "t2s", "zh-TW": "s2tw", "yue": "s2hk"}
_FULL_WIDTH = str.maketrans(",.?!:;", "\uff0c\u3002\uff1f\uff01\uff1a\uff1b")

_COSTLY_LANGUAGES = "am as bn bo gu hi hy ka km kn lo ml mr my ne pa sa si ta te"
"""Their scripts take up to 33 tokens a second, and a window's text has room for 440."""

_WELSH_ODDS = 10
"""Much of the "Welsh" that it was trained on is English: https://arxiv.org/abs/2212.04356."""


def likeliest_language(logits: Mapping[str, float]) -> str:
    """The language of some audio, from the model's logit for each code."""
    handicaps = {"cy": math.log(_WELSH_ODDS)}
    return max(logits, key=lambda code: logits[code] - handicaps.get(code, 0))


def example_text(language: str) -> str:
    return _EXAMPLES.get(language, "")


def window_seconds(language: str | None) -> int:
    """The most speech whose text is sure to fit one window."""
    return 12 if language in _COSTLY_LANGUAGES.split() else 30


def in_its_script(text: str, language: str) -> str:
    """A text in the one script of its language, with that script's punctuation."""
    if language not in _EXAMPLES:
        return text
    letter = f"(?:{HAN}|{KANA})"
    marks = rf"(?<={letter})[,.?!:;]+\s*|[,.?!:;]+\s*(?={letter})"
    text = re.sub(marks, lambda match: match[0].strip().translate(_FULL_WIDTH), text)
    if conversion := _SCRIPT_CONVERSIONS.get(language):
        return str(_converter(conversion).convert(text))
    return text.replace("\uff0c", "\u3001")


@cache
def _converter(conversion: str) -> Any:
    with importing():
        import opencc

    return opencc.OpenCC(conversion)
