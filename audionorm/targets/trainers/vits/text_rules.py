"""The texts that VITS can take: their length, and their symbols."""

import math
import re
import string
import unicodedata
from collections.abc import Iterator

from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count, one_field, some
from audionorm.core.texts import HAN, HANGUL, KANA
from audionorm.targets.clips import TrainerClip
from audionorm.targets.shared_rules import CHECK_THE_PAIR
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.vits.options import VitsOptions

_ENGLISH_CLEANERS = {"english_cleaners", "english_cleaners2"}
_BRACKETS = "()[]{}"
"""The phonemizer behind the English cleaners passes these on as they are."""

_ROUND_BRACKETS = re.compile("[()\uff08\uff09]+")
_PUNCTUATION = " _!\"',.:;?¡¿«»—…“”"
_IPA = (
    "æçðøħŋœǀǁǂǃɐɑɒɓɔɕɖɗɘəɚɛɜɝɞɟɠɡɢɣɤɥɦɧɨɪɫɬɭɮɯɰɱɲɳɴɵɶɸɹɺɻɽɾʀʁʂʃʄʈʉʊʋʌʍʎʏʐʑʒʔʕʘʙʛʜʝʟʡʢʤʧ"
    "ʰʱʲʴʷʼˈˌːˑ˞ˠˤ\u0329βθχᵻ↑→↓↗↘ⱱ"
)
ORIGINAL_SYMBOLS = frozenset(string.ascii_letters + _PUNCTUATION + _IPA)

_GROWTH = ((KANA, 2.3), (HANGUL, 2.0), (HAN, 4.2))
"""How much the cleaners lengthen a text, at the median, by its script. Others grow by 1.06."""


def _cleaned_length(text: str) -> int:
    """About how many symbols the cleaners make of a text."""
    growths = (
        growth for script, growth in _GROWTH if not text.isascii() and re.search(script, text)
    )
    return round(len(text) * next(growths, 1.06))


def _has_english_cleaners(target: Target) -> bool:
    return not _ENGLISH_CLEANERS.isdisjoint(target.trainer.text_cleaners)


def _symbols(target: Target) -> frozenset[str]:
    """The model's symbols, if they are known. The English cleaners go with the original's."""
    if target.trainer.symbols:
        return frozenset(target.trainer.symbols)
    return ORIGINAL_SYMBOLS if _has_english_cleaners(target) else frozenset()


def _is_cleaned(target: Target, clip: TrainerClip) -> bool:
    return clip.cleaned or target.config.text.cleaned or clip.text_file.endswith(".cleaned")


def _tokens(options: VitsOptions, characters: int) -> int:
    return 2 * characters + 1 if options.add_blank else characters


def without_brackets(target: Target, text: str, language: str | None) -> str:
    """A text without round brackets, where those would crash the trainer. Their words stay."""
    has_brackets = _ROUND_BRACKETS.search(text)
    if has_brackets and _has_english_cleaners(target) and "(" not in target.cached(_symbols):
        text = re.sub(rf"(?<=\w){_ROUND_BRACKETS.pattern}(?=\w)", " ", text)
        text = _ROUND_BRACKETS.sub("", text)
    return one_field(text)


def text_length(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    """Cleaners lengthen raw text by an amount that is only estimated, so that only warns."""
    options: VitsOptions = target.trainer
    length = len(text)
    estimate = length if _is_cleaned(target, clip) else _cleaned_length(text)
    filtered_length = estimate if options.cleaned_text else length
    frames = math.inf if clip.num_samples is None else clip.num_samples // options.hop_length
    if not options.min_text_len <= length <= options.max_text_len:
        message = (
            f"Its text has {count(length, 'character')}, and VITS drops any outside "
            f"{options.min_text_len} to {options.max_text_len} with no warning."
        )
        fix = "Fix the text, or change trainer.min_text_len or trainer.max_text_len."
        yield clip.text_error("text_length", message, fix)
    elif _tokens(options, length) > frames:
        message = (
            f"Its text makes {_tokens(options, length)} tokens, and its audio only {frames} frames. "
            "Some tokens get no frame, and nothing warns you."
        )
        yield clip.text_error("text_length", message, CHECK_THE_PAIR)
    elif filtered_length > options.max_text_len or _tokens(options, estimate) > frames:
        message = (
            f"Its text will have about {estimate} characters once it is cleaned, which is more "
            f"than max_text_len ({options.max_text_len}) or its audio allows."
        )
        yield clip.text_warning("text_length", message, "Audit the .cleaned list to be sure.")


def known_symbols(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    if _is_cleaned(target, clip):
        reach_the_model = set(text)
    elif _has_english_cleaners(target):
        reach_the_model = set(unicodedata.normalize("NFKC", text)).intersection(_BRACKETS)
    else:
        return
    symbols = target.cached(_symbols)
    if symbols and (unknown := sorted(reach_the_model - symbols)):
        message = (
            f"Its text holds {some([repr(symbol) for symbol in unknown])}, which the trainer's "
            "symbols lack. VITS dies with a KeyError, and the fork deletes them."
        )
        fix = "Fix the text, or give the trainer's own symbols and cleaners with trainer.config."
        yield clip.text_error("symbols", message, fix)


def _is_mostly_latin(text: str) -> bool:
    if text.isascii():
        return True
    names = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    latin = [name for name in names if name.startswith(("LATIN", "MODIFIER"))]
    return 2 * len(latin) >= len(names)


def kinds_of_text(target: Target, clip: TrainerClip) -> dict[str, int]:
    """Counts the texts that are not from a `.cleaned` list, and those in another script."""
    kinds = {}
    if clip.text is not None and not clip.cleaned:
        kinds["raw"] = 1
    if clip.text and not _is_mostly_latin(clip.text):
        kinds["not_latin"] = 1
    return kinds


def cleaners_suit_the_script(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    config = target.config
    if config.text.cleaned or (stats.audited and not config.is_set("trainer.text_cleaners")):
        return
    not_latin = stats.tally["not_latin"]
    if not_latin and _has_english_cleaners(target):
        message = (
            f"The text of {count(not_latin, 'clip')} is not in the Latin script, and the "
            "cleaners are the English ones. They turn it into English sounds with no warning."
        )
        fix = (
            "Set trainer.text_cleaners to those for the language, such as the fork's "
            "japanese_cleaners, or give the trainer's JSON as trainer.config."
        )
        yield error("trainer_config", target.trainer.config or stats.path, message, fix)
