"""How transcripts are judged, and given texts are read. These need no model."""

import math
import zlib

import pytest

from audionorm.core.texts import main_difference
from audionorm.models import TextMatch, mismatch_findings
from audionorm.models.spoken_forms import as_read
from audionorm.models.transcripts import Transcript, is_trusted
from audionorm.models.whisper_languages import in_its_script, likeliest_language


@pytest.mark.parametrize(
    ("changes", "trusted"),
    [
        ({}, True),
        ({"no_speech": 0.7}, False),
        ({"confidence": 0.3}, False),
        ({"text": "Thank you. Thank you. Thank you. Thank you."}, False),
        ({"text": "♪ La la, my love ♪"}, False),
        ({"text": "[Music playing here]"}, False),
        ({"text": "you"}, False),
    ],
)
def test_what_whisper_invents_is_not_trusted(changes, trusted):
    fields = {
        "language": "en",
        "text": "No, no, it has never been surpassed.",
        "confidence": 0.8,
        "no_speech": 0.02,
    }
    assert is_trusted(Transcript(**fields | changes), 4) == trusted


@pytest.mark.parametrize(("right", "severity"), [(3, "warning"), (2, "error")])
def test_texts_that_are_mostly_in_doubt_are_errors(right, severity):
    matches = [TextMatch("a.wav", "said", "heard", score) for score in [0.3] * 3 + [0.9] * right]
    assert [finding.severity for finding in mismatch_findings(matches)] == [severity] * 3


def test_a_long_text_in_a_script_of_three_bytes_to_a_letter_is_trusted():
    text = (
        "நாங்கள் நேற்று மாலை கடற்கரைக்குச் சென்றோம், அங்கே குழந்தைகள் மணலில் விளையாடிக் கொண்டிருந்தார்கள், "
        "மீனவர்கள் தங்கள் வலைகளைச் சரிசெய்து கொண்டிருந்தார்கள், பெரியவர்கள் பேசிக் கொண்டிருந்தார்கள்."
    )
    assert len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
    assert is_trusted(Transcript(text=text, language="ta", confidence=0.8), 14)


@pytest.mark.parametrize(
    ("text", "heard", "wanted"),
    [
        ("in 1465, he", "in forteen sixty five he", "in fourteen sixty-five, he"),
        ("some 1465 men", "some one thousand four hundred sixty five men", None),
        ("about 1,200 men", "about twelve hundred men", None),
        ("room 104", "room one oh four", None),
        ("the 2nd of May", "the second of may", "the second of May"),
        ("on May 2nd", "on may the second", "on May the second"),
        ("the 1460s", "the fourteen sixties", None),
        ("It ended. 12 left.", "it ended twelve left", "It ended. Twelve left."),
        ("for $1.50 or $5", "for one fifty or five dollars", None),
        ("at 10:05, 3%", "at ten oh five three percent", "at ten oh five, three percent"),
        ("a 42-line Bible", "a forty two line bible", "a forty-two-line Bible"),
        (
            "Mr. Fox of Elm St. came",
            "mister fox of elm street came",
            "Mister Fox of Elm Street came",
        ),
        ("pens, etc. Then", "pens etcetera then", "pens, et cetera. Then"),
        ("black, i.e. Gothic", "black i e gothic", "black, i.e. Gothic"),
        ("black, i.e. old", "black that is old", "black, that is old"),
        ("Henry VIII & I", "henry the eighth and i", "Henry the eighth and I"),
        ("$5 million", "five million dollars", None),
        ("a 1/2 cup", "a half cup", None),
        ("at -5 or 2.0", "at minus five or two point oh", None),
        ("pages 4-5", "pages four five", "pages four-five"),
        ("version 1.10.2", "version one ten two", "version 1.10.2"),
        ("size XL", "size ex el", "size XL"),
    ],
)
def test_numbers_and_abbreviations_are_written_as_they_were_read(text, heard, wanted):
    written = as_read(text, heard, "en")
    if wanted is None:
        assert written.replace("-", " ") == heard
    else:
        assert written == wanted


@pytest.mark.parametrize(
    ("language", "text", "heard", "wanted"),
    [
        ("de", "nur 1.000 Euro", "nur eintausend Euro", "nur eintausend Euro"),
        ("de", "etwa 2,5 Meter", "etwa zwei komma fünf meter", "etwa zwei Komma fünf Meter"),
        ("fr", "de 1 000 ans", "de mille ans", "de mille ans"),
        ("de", "mit 1 Hund", "mit einem Hund", "mit einem Hund"),
        ("de", "am 3. Mai", "am dritten Mai", "am dritten Mai"),
        ("de", "es sind 3. Dann", "es sind drei, dann", "es sind drei. Dann"),
        ("de", "um 14.30 Uhr los", "um halb drei Uhr los", "um halb drei Uhr los"),
        ("fr", "à 50 % seul", "à cinquante pour cent seul", "à cinquante pour cent seul"),
        ("fil", "may 3 aso", "may tatlong aso", "may tatlong aso"),
        ("fil", "may 3 aso", "may 3 aso", "may 3 aso"),
        ("de", "nur 7 Tage", "nur Donnerstag Tage", "nur sieben Tage"),
    ],
)
def test_numbers_of_other_languages(language, text, heard, wanted):
    assert as_read(text, heard, language, is_well_spelled=True).lower() == wanted.lower()


@pytest.mark.parametrize(
    ("language", "wanted"),
    [
        ("zh", "这个问题，我们有2.5个。"),
        ("zh-TW", "這個問題，我們有2.5個。"),
        ("de", "這個问题, 我们有2.5個."),
    ],
)
def test_chinese_gets_the_script_of_its_language_and_its_punctuation(language, wanted):
    assert in_its_script("這個问题, 我们有2.5個.", language) == wanted


def test_a_mismatch_is_shown_where_the_texts_differ():
    start = "It was the best of times, and it was the worst of times, "
    difference = main_difference(f"{start}when we left home.", f"{start}when we when we left home")
    assert difference[1].count("when we") == 2
    assert "best" not in difference[0]


@pytest.mark.parametrize(
    ("shares", "language"),
    [
        ({"en": 0.43, "cy": 0.57}, "en"),
        ({"en": 0.02, "cy": 0.98}, "cy"),
        ({"en": 0.43, "de": 0.57}, "de"),
    ],
)
def test_british_english_is_not_taken_for_welsh(shares, language):
    assert likeliest_language({code: math.log(p) for code, p in shares.items()}) == language
