"""What VITS's cleaners make of a text, and the symbols that the original model has."""

import re
import string

from audionorm.core.texts import HAN, HANGUL, KANA

ENGLISH_CLEANERS = {"english_cleaners", "english_cleaners2"}
BRACKETS = "()[]{}"
"""The phonemizer behind the English cleaners passes these on as they are."""

_PUNCTUATION = " _!\"',.:;?¡¿«»—…“”"
_IPA = (
    "æçðøħŋœǀǁǂǃɐɑɒɓɔɕɖɗɘəɚɛɜɝɞɟɠɡɢɣɤɥɦɧɨɪɫɬɭɮɯɰɱɲɳɴɵɶɸɹɺɻɽɾʀʁʂʃʄʈʉʊʋʌʍʎʏʐʑʒʔʕʘʙʛʜʝʟʡʢʤʧ"
    "ʰʱʲʴʷʼˈˌːˑ˞ˠˤ\u0329βθχᵻ↑→↓↗↘ⱱ"
)
ORIGINAL_SYMBOLS = frozenset(string.ascii_letters + _PUNCTUATION + _IPA)

_GROWTH = ((KANA, 2.3), (HANGUL, 2.0), (HAN, 4.2))
"""How much the cleaners lengthen a text, at the median, by its script. Others grow by 1.06."""


def cleaned_length(text: str) -> int:
    """About how many symbols the cleaners make of a text."""
    growths = (
        growth for script, growth in _GROWTH if not text.isascii() and re.search(script, text)
    )
    return round(len(text) * next(growths, 1.06))
