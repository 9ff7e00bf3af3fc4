"""Languages as ISO 639-1 codes, from the tags and names that corpora and videos use."""

import re

_OTHER_NAMES = {
    "af": "afr afrikaans", "ar": "ara arabic", "bg": "bul bulgarian", "bn": "ben bengali",
    "ca": "cat catalan", "cs": "ces cze czech", "cy": "cym wel welsh", "da": "dan danish",
    "de": "deu ger german", "el": "ell gre greek", "en": "eng english", "es": "spa spanish",
    "et": "est estonian", "eu": "eus baq basque", "fa": "fas per persian", "fi": "fin finnish",
    "fr": "fra fre french", "ga": "gle irish", "he": "heb hebrew", "hi": "hin hindi",
    "hr": "hrv croatian", "hu": "hun hungarian", "id": "ind indonesian", "is": "isl ice icelandic",
    "it": "ita italian", "ja": "jp jpn japanese", "ko": "kr kor korean", "lt": "lit lithuanian",
    "lv": "lav latvian", "ms": "msa may malay", "nl": "nld dut dutch", "no": "nor norwegian",
    "pl": "pol polish", "pt": "por portuguese", "ro": "ron rum romanian", "ru": "rus russian",
    "sk": "slk slo slovak", "sl": "slv slovenian", "sr": "srp serbian", "sv": "swe swedish",
    "sw": "swa swahili", "ta": "tam tamil", "te": "tel telugu", "th": "tha thai",
    "tr": "tur turkish", "uk": "ukr ukrainian", "ur": "urd urdu", "vi": "vie vietnamese",
    "yue": "cantonese", "zh": "zho chi cmn chinese mandarin",
}  # fmt: skip
_CODES = {name: code for code, names in _OTHER_NAMES.items() for name in (code, *names.split())}
_TAG = re.compile(r"([a-z]+)(?:[-_][a-z0-9]{2,8})*")
_UNDETERMINED = ("und", "unk", "mul", "zxx", "mis")


def _primary(tag: str) -> str:
    match = _TAG.fullmatch(tag.strip().lower())
    return match[1] if match else ""


def is_known_language(tag: str) -> bool:
    """Whether a word is the code or the name of a common language."""
    return _primary(tag) in _CODES


def language_code(tag: str | None) -> str | None:
    """`de` for `de_DE`, `ger` or `German`. Another code stays as it is, and anything else is None."""
    primary = _primary(tag or "")
    if primary in _CODES:
        return _CODES[primary]
    return primary if len(primary) in (2, 3) and primary not in _UNDETERMINED else None
