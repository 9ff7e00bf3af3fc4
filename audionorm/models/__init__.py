"""The models that cut a recording or describe clips, and their runner."""

from audionorm.models.answers import Answers, Workers
from audionorm.models.loading import INSTALL
from audionorm.models.questions import LONGEST_SECONDS, MODEL_RATE, Answer, Kind, Question, Reading
from audionorm.models.recognition import recognize
from audionorm.models.text_check import (
    IN_DOUBT,
    LOOSE,
    WRONG,
    Checked,
    aligner_for,
    are_mostly_wrong,
    check_text,
    mismatches,
)

__all__ = [
    "INSTALL",
    "IN_DOUBT",
    "LONGEST_SECONDS",
    "LOOSE",
    "MODEL_RATE",
    "WRONG",
    "Answer",
    "Answers",
    "Checked",
    "Kind",
    "Question",
    "Reading",
    "Workers",
    "aligner_for",
    "are_mostly_wrong",
    "check_text",
    "mismatches",
    "recognize",
]
