"""Languages as ISO 639-1 codes, from the tags and names that corpora and videos use."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_OTHER_NAMES = {
    "af": "afr afrikaans",
    "ar": "ara arabic",
    "bg": "bul bulgarian",
    "bn": "ben bengali",
    "ca": "cat catalan",
    "cs": "ces cze czech",
    "cy": "cym wel welsh",
    "da": "dan danish",
    "de": "deu ger german",
    "el": "ell gre greek",
    "en": "eng english",
    "es": "spa spanish",
    "et": "est estonian",
    "eu": "eus baq basque",
    "fa": "fas per persian",
    "fi": "fin finnish",
    "fr": "fra fre french",
    "ga": "gle irish",
    "he": "heb hebrew",
    "hi": "hin hindi",
    "hr": "hrv croatian",
    "hu": "hun hungarian",
    "id": "ind indonesian",
    "is": "isl ice icelandic",
    "it": "ita italian",
    "ja": "jp jpn japanese",
    "ko": "kr kor korean",
    "lt": "lit lithuanian",
    "lv": "lav latvian",
    "ms": "msa may malay",
    "nl": "nld dut dutch",
    "no": "nor norwegian",
    "pl": "pol polish",
    "pt": "por portuguese",
    "ro": "ron rum romanian",
    "ru": "rus russian",
    "sk": "slk slo slovak",
    "sl": "slv slovenian",
    "sr": "srp serbian",
    "sv": "swe swedish",
    "sw": "swa swahili",
    "ta": "tam tamil",
    "te": "tel telugu",
    "th": "tha thai",
    "tr": "tur turkish",
    "uk": "ukr ukrainian",
    "ur": "urd urdu",
    "vi": "vie vietnamese",
    "yue": "cantonese",
    "zh": "cmn zho chi chinese mandarin",
}
_CODES = {name: code for code, names in _OTHER_NAMES.items() for name in (code, *names.split())}
_TAG = re.compile(r"([a-z]+)(?:[-_][a-z0-9]{2,8})*")
_UNDETERMINED = ("und", "unk", "mul", "zxx", "mis")


def _primary(tag: str) -> str:
    match = _TAG.fullmatch(tag.strip().lower())
    return match[1] if match else ""


def is_known_language(tag: str) -> bool:
    """Whether a word is the code or the name of a common language."""
    return _primary(tag) in _CODES


@lru_cache(maxsize=256)
def language_code(tag: str | None) -> str | None:
    """`de` for `de_DE`, `ger` or `German`. Another code stays as it is, and anything else is None."""
    primary = _primary(tag or "")
    if primary in _CODES:
        return _CODES[primary]
    return primary if len(primary) in (2, 3) and primary not in _UNDETERMINED else None


def language_tag(tag: str | None) -> str | None:
    """Like `language_code`, but Traditional Chinese is `zh-TW`, and Hong Kong's is Cantonese."""
    code = language_code(tag)
    if code != "zh":
        return code
    subtags = set(re.split("[-_]", (tag or "").strip().lower()))
    if subtags & {"hk", "mo", "yue"}:
        return "yue"
    return "zh-TW" if subtags & {"tw", "hant"} else code


def whisper_code(language: str) -> str:
    """A language as Whisper spells it."""
    code = language_code(language) or language
    return {"nb": "no", "fil": "tl", "jv": "jw", "iw": "he"}.get(code, code)


def three_letter_code(code: str) -> str:
    """The code of ISO 639-3, by which multilingual models name their languages."""
    code = language_code(code) or code
    names = _OTHER_NAMES.get(code, "").split()
    return next((name for name in names if len(name) == 3), code)


_SCRIPTS = {
    "ja": ("HIRAGANA", "KATAKANA", "HALFWIDTH", "CJK", "IDEOGRAPHIC"),
    "ko": ("HANGUL", "CJK"),
    "zh": ("CJK", "IDEOGRAPHIC"),
    "yue": ("CJK", "IDEOGRAPHIC"),
    "ru": ("CYRILLIC",),
    "ar": ("ARABIC",),
    "hi": ("DEVANAGARI",),
}
"""How Unicode's names start for the letters of a language. The first is its sign."""

_LATIN = ("LATIN", "MODIFIER", "FULLWIDTH", "MASCULINE", "FEMININE", "MICRO")
_COMMON_WORDS = {
    "en": "the and of that with you is it was this",
    "de": "der die und das ist nicht ein ich sie mit",
    "fr": "le les et des est une dans pas qui vous",
    "es": "el los y las por una es del con pero",
    "it": "il che di è non per una sono della gli",
    "pt": "o os não uma do da em é com você",
    "nl": "het een van ik niet dat zijn op voor ook",
    "pl": "się nie w na jest że z do jak ale",
    "cs": "se je že v na jsem ale jako by není",
    "tr": "bir ve bu için çok ile gibi daha ama değil",
    "hu": "az és hogy nem egy volt meg csak már ez",
}


def foreign_letters(text: str, language: str | None) -> list[str]:
    """The letters that are neither Latin nor of a language's script, if that is known."""
    if text.isascii() or not (language in _SCRIPTS or language in _COMMON_WORDS):
        return []
    scripts = (*_LATIN, *_SCRIPTS.get(language or "", ()))
    return [
        letter
        for letter in text
        if letter.isalpha() and not unicodedata.name(letter, "").startswith(scripts)
    ]


def guess_language(texts: Sequence[str]) -> str | None:
    """One of a few languages, by script or common words. It is for suggestions only."""
    text = " ".join(texts)[:20_000].lower()
    names = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    for language, scripts in _SCRIPTS.items():
        if 8 * sum(name.startswith(scripts[0]) for name in names) > len(names):
            return language
    words = Counter(re.findall(r"\w+", text))
    hits = {
        name: sum(words[word] for word in common.split()) for name, common in _COMMON_WORDS.items()
    }
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= max(3, words.total() / 20) else None


def may_be_english(texts: Sequence[str]) -> bool:
    """Whether texts are English, or are plain ASCII and too few to tell."""
    if guessed := guess_language(texts):
        return guessed == "en"
    words = set(re.findall(r"[^\W\d]+", " ".join(texts).lower()))
    return len(words) < 100 and 20 * sum(not word.isascii() for word in words) <= len(words)
