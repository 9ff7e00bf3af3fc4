"""The models that cut a recording or describe clips, and the runner that runs them all.

A `Segmenter` finds the segments of a recording, in the step `segment`. An `Annotator` describes
clips, in the step `annotate`. `registry.py` lists them. Before both, `voices/` tells voices apart.
Only `networks/` imports torch and onnxruntime, and only in the process that owns the device.
"""

from audionorm.models.alignment.unused_words import LongTextUse
from audionorm.models.annotation import annotate
from audionorm.models.cache import ResultCache
from audionorm.models.fingerprint import EnvelopeMeter, Excerpter, Fingerprinter
from audionorm.models.model import LONGEST_SECONDS, Annotator, ModelInput, ReadOptions, Segmenter
from audionorm.models.model_inputs import is_cut_by_content
from audionorm.models.registry import required_models
from audionorm.models.runner import ModelRunner
from audionorm.models.segmentation import segment
from audionorm.models.text_check import (
    IN_DOUBT,
    LOOSE,
    WRONG,
    TextMatch,
    run_text_checks,
    text_match,
)
from audionorm.models.text_findings import (
    are_mostly_wrong,
    mismatch_findings,
    unchecked_texts_finding,
)
from audionorm.models.voices.choice import VoiceChoice, choose_voices
from audionorm.models.voices.detector import VoiceDetector
from audionorm.models.voices.index import NO_SPEAKER, Excerpt, Identity, VoiceIndex

__all__ = [
    "IN_DOUBT",
    "LONGEST_SECONDS",
    "LOOSE",
    "NO_SPEAKER",
    "WRONG",
    "Annotator",
    "EnvelopeMeter",
    "Excerpt",
    "Excerpter",
    "Fingerprinter",
    "Identity",
    "LongTextUse",
    "ModelInput",
    "ModelRunner",
    "ReadOptions",
    "ResultCache",
    "Segmenter",
    "TextMatch",
    "VoiceChoice",
    "VoiceDetector",
    "VoiceIndex",
    "annotate",
    "are_mostly_wrong",
    "choose_voices",
    "is_cut_by_content",
    "mismatch_findings",
    "required_models",
    "run_text_checks",
    "segment",
    "text_match",
    "unchecked_texts_finding",
]
