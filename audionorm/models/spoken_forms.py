"""The ways in which numbers and abbreviations are read aloud, and which of them was heard."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache

from audionorm.core.languages import language_code
from audionorm.core.texts import letters, similarity

_ABBREVIATIONS = {
    "Mr": ["Mister"],
    "Mrs": ["Missus"],
    "Messrs": ["Messieurs"],
    "Dr": ["Doctor", "Drive"],
    "St": ["Saint", "Street"],
    "Mt": ["Mount"],
    "Jr": ["Junior"],
    "Sr": ["Senior"],
    "Capt": ["Captain"],
    "Col": ["Colonel"],
    "Gen": ["General"],
    "Gov": ["Governor"],
    "Lt": ["Lieutenant"],
    "Sgt": ["Sergeant"],
    "Prof": ["Professor"],
    "Rev": ["Reverend"],
    "Esq": ["Esquire"],
    "vs": ["versus"],
    "viz": ["namely"],
    "etc": ["et cetera"],
    "i.e": ["i e", "that is"],
    "e.g": ["e g", "for example"],
}
"""Those of English."""

_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "pence"), "€": ("euro", "cent")}
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50}
_DECIMAL_POINT_LANGUAGES = ("en", "ja", "zh", "ko", "th", "he", "bn", "kn", "te")
"""The others write 1.000,5 or 1 000,5."""

_ENDS_A_SENTENCE = re.compile(r"[\"')\u201d\u2019]*(?:$|\s+[\"'(\u201c\u2018]*[A-Z])")
_STARTS_A_SENTENCE = re.compile(r"(?:[.!?]\W*\s|^[\"\u201c])\W*$")
_LIKE_A_READING = 0.6


def spoken(text: str, language: str) -> str:
    """A text with its numbers and abbreviations in their commonest reading."""
    return _pattern(language).sub(lambda match: _readings(match, language)[0], text)


def as_read(text: str, heard: str, language: str, *, is_well_spelled: bool = False) -> str:
    """A text with each number and abbreviation in the reading that is most like what was heard.

    If what was heard `is_well_spelled`, its own words may be taken, which have the right inflection.
    """
    matches = list(_pattern(language).finditer(text))
    choices = [_readings(match, language)[0] for match in matches]

    def with_choice(index: int, reading: str) -> str:
        readings = iter([*choices[:index], reading, *choices[index + 1 :]])
        return _pattern(language).sub(lambda _: next(readings), text)

    for index, match in enumerate(matches):
        readings = _readings(match, language)
        if is_well_spelled and match["number"]:
            readings = _with_heard_words(readings, _words_in_place_of(match, heard))
        scores = [similarity(with_choice(index, reading), heard) for reading in readings]
        choices[index] = readings[scores.index(max(scores))]
    return with_choice(0, choices[0]) if choices else text


@cache
def _pattern(language: str) -> re.Pattern[str]:
    number = r"(?P<number>\d{1,3}(?:[. \u00a0\u202f]\d{3})+(?!\d)|\d+)(?:,(?P<decimals>\d+))?"
    if language_code(language) in _DECIMAL_POINT_LANGUAGES:
        number = r"(?P<number>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(?P<decimals>\d+))?"
    if language != "en":
        return re.compile(rf"{number}(?P<ending>(?:[.:/]\d+)+|[ \u00a0]?%|\.(?= \w))?")
    return re.compile(
        rf"(?P<minus>(?<![\w-])[-\u2212])?(?P<currency>[$£€])?{number}"
        r"(?P<ending>(?:st|nd|rd|th|'?s)\b|(?:[.:/]\d+)+| ?%| (?:thousand|[mb]illion)\b)?"
        rf"|\b(?P<abbreviation>{'|'.join(map(re.escape, _ABBREVIATIONS))})\b(?P<dot>\.)?"
        r"|\b(?P<roman>[IVXL]{2,7})\b|(?P<ampersand>&)"
    )


def _readings(match: re.Match[str], language: str) -> list[str]:
    """The ways to say a match, the commonest first. One that we cannot say stays as it is written."""
    readings: list[str] = []
    with suppress(NotImplementedError, ArithmeticError, LookupError, TypeError, ValueError):
        for reading in _english(match) if language == "en" else _foreign(match, language):
            readings.append(_in_place_of(match, reading))
    return readings or [match[0]]


def _in_place_of(match: re.Match[str], reading: str) -> str:
    """A reading with a capital at the start of a sentence, and with spaces between it and any letters."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if match["number"] and _STARTS_A_SENTENCE.search(before) and not before.endswith("No. "):
        reading = reading[:1].upper() + reading[1:]
    lead = " " if re.search("[A-Za-z]$", before) else ""
    return lead + reading + (" " if re.match("[A-Za-z]", after) else "")


def _numbers(match: re.Match[str], language: str) -> Iterator[str]:
    digits = re.sub(r"\D", "", match["number"])
    if decimals := match["decimals"]:  # num2words knows the word for the point, and drops zeros.
        with_one = _in_words(float(f"{digits}.1"), language)
        spelled = " ".join(_in_words(int(digit), language) for digit in decimals)
        yield with_one.removesuffix(_in_words(1, language)) + spelled
        return
    if len(match["number"]) == 4:
        with suppress(NotImplementedError):
            yield _in_words(int(digits), language, "year")
    yield _in_words(int(digits), language)
    yield " ".join(_in_words(int(digit), language) for digit in digits)


def _foreign(match: re.Match[str], language: str) -> Iterator[str]:
    """A time or a date has no reading here. A dot ends a sentence, or makes an ordinal."""
    ending = match["ending"] or ""
    if not re.search(r"\d", ending):
        yield from (reading + ending for reading in _numbers(match, language))
    if ending == "." and not match["decimals"]:
        yield _in_words(int(re.sub(r"\D", "", match["number"])), language, "ordinal")


def _english(match: re.Match[str]) -> Iterator[str]:
    if match["ampersand"]:
        yield "and"
    elif name := match["abbreviation"]:
        rest = match.string[match.end() :]
        is_title = name[0].isupper() and name not in ("Jr", "Sr", "Esq") and rest.strip()
        stop = "." if match["dot"] and not is_title and _ENDS_A_SENTENCE.match(rest) else ""
        for reading in _ABBREVIATIONS[name]:
            yield match[0] if letters(reading) == letters(name) else reading + stop
        yield match[0]
    elif match["roman"]:
        yield match[0]
        values = [_ROMAN_DIGITS[digit] for digit in match[0]]
        pairs = zip(values, [*values[1:], 0], strict=True)
        number = sum(-value if value < following else value for value, following in pairs)
        yield _in_words(number, "en")
        yield f"the {_in_words(number, 'en', 'ordinal')}"
    else:
        for amount in _english_amounts(match):
            reading = f"minus {amount}" if match["minus"] else amount
            yield reading
            yield reading.replace(" and ", " ")
            yield reading.replace("zero", "oh")
            yield re.sub("^one (?=hundred|thousand|million)", "a ", reading)


def _english_amounts(match: re.Match[str]) -> Iterator[str]:
    number, ending = int(match["number"].replace(",", "")), (match["ending"] or "").strip()
    if ending in ("st", "nd", "rd", "th"):
        yield _in_words(number, "en", "ordinal")
        yield f"the {_in_words(number, 'en', 'ordinal')}"
        return
    if fraction := re.fullmatch(r"/(\d\d?)", ending):
        parts = int(fraction[1])
        part = {2: "half", 4: "quarter"}.get(parts) or _in_words(parts, "en", "ordinal")
        yield f"{_in_words(number, 'en')} {part}{'' if number == 1 else 's'}"
        if (number, parts) == (1, 2):
            yield from ("half", "a half", "and a half")
        return
    if re.search(r"\d", ending) and not re.fullmatch(r":\d\d", ending):
        return  # Such as a version or a date.
    readings = list(_numbers(match, "en"))
    if ending.isalpha() and not ending.endswith("s"):
        readings = [f"{reading} {ending}" for reading in readings]
    elif not (ending or match["decimals"] or match["currency"]):
        readings.append(_in_words(number, "en", "ordinal"))
    elif len(match["decimals"] or "") == 2 and not (ending or match["currency"]):  # As in 12.30.
        readings.append(f"{_in_words(number, 'en')} {_in_words(int(match['decimals']), 'en')}")
    if 1100 <= number < 10_000 and not match["decimals"]:
        hundreds, rest = divmod(number, 100)
        tail = f" and {_in_words(rest, 'en')}" if rest else ""
        readings.append(f"{_in_words(hundreds, 'en')} hundred{tail}")
    if match["currency"]:
        unit, part = _CURRENCIES[match["currency"]]
        unit += "" if readings[0] == "one" else "s"
        if match["decimals"] and len(match["decimals"]) == 2 and not ending:
            whole, cents = _in_words(number, "en"), int(match["decimals"])
            part += "s" if part == "cent" else ""
            yield (
                f"{whole} {unit} and {_in_words(cents, 'en')} {part}"
                if cents
                else f"{whole} {unit}"
            )
            yield f"{whole} {_in_words(cents, 'en')}"
        yield from (f"{reading} {unit}" for reading in readings)
    elif ending.startswith(":"):
        hour, minute = _in_words(number, "en"), int(ending[1:])
        yield f"{hour} {'oh ' if minute < 10 else ''}{_in_words(minute, 'en')}" if minute else hour
        yield f"{hour} o'clock"
    elif ending.endswith("s"):
        yield from (re.sub("y$", "ie", reading) + "s" for reading in readings)
    else:
        yield from (f"{reading} percent" if ending == "%" else reading for reading in readings)


def _in_words(number: float, language: str, kind: str = "cardinal") -> str:
    import num2words

    code = language.replace("-", "_").replace("nb", "no")
    if code not in num2words.CONVERTER_CLASSES:  # It would take `fil` for Finnish.
        raise NotImplementedError
    return str(num2words.num2words(number, lang=code, to=kind)).replace(",", "")


def _words_in_place_of(match: re.Match[str], heard: str) -> str:
    """What was heard between the letters on the two sides of a number."""
    before = letters(match.string[: match.start()])
    written = f"{before}\0{letters(match.string[match.end() :])}"
    positions = [index for index, letter in enumerate(heard) if len(letters(letter)) == 1]
    heard_letters = "".join(letters(heard[index]) for index in positions)
    matcher = SequenceMatcher(None, written, heard_letters, autojunk=False)
    for _, start, end, heard_start, heard_end in matcher.get_opcodes():
        if written[start:end] == "\0" and heard_end > heard_start:
            return heard[positions[heard_start] : positions[heard_end - 1] + 1]
    return ""


def _with_heard_words(readings: list[str], words: str) -> list[str]:
    """The heard words count if they are like a reading, or we know of none."""
    if not words or re.search(r"\d", words):
        return readings
    nearest = max(readings, key=lambda reading: similarity(words, reading))
    if re.search(r"[\d%]", nearest) or similarity(words, nearest) >= _LIKE_A_READING:
        return [*readings, f"{words}." if nearest.endswith(".") else words]
    return readings
