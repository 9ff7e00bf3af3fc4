"""How transcripts are judged, and given texts are read. These need no model."""

import pytest

from audionorm.models import TextMatch, mismatch_findings
from audionorm.models.recognizers import Transcript
from audionorm.models.spoken_forms import spoken_forms
from audionorm.models.transcription import is_trusted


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


def test_numbers_are_tried_as_they_may_be_read():
    year, plain = (
        " ".join(form.split()) for form in spoken_forms("Mr. B, 1455: 2nd of 1,000", "en")
    )
    assert year == "mister. B, fourteen fifty-five : second of one thousand"
    assert "one thousand, four hundred" in plain


@pytest.mark.parametrize(("right", "severity"), [(3, "warning"), (2, "error")])
def test_texts_that_are_mostly_in_doubt_are_errors(right, severity):
    matches = [TextMatch("a.wav", "said", "heard", score) for score in [0.3] * 3 + [0.9] * right]
    assert [finding.severity for finding in mismatch_findings(matches)] == [severity] * 3
