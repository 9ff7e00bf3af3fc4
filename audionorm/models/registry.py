"""The models that a run can turn on. A new model is one module, and one entry here."""

from collections.abc import Iterable, Iterator
from typing import Any

from audionorm.core.records import Source
from audionorm.models.alignment.phrases import PhraseDetector, language_of
from audionorm.models.model import Annotator, Model, Segmenter
from audionorm.models.recognizers import Whisper, recognizer_for
from audionorm.models.snr import SnrMeter
from audionorm.models.voice_activity import SpeechShareMeter, VoiceActivity
from audionorm.targets import Settings

SEGMENTERS: list[type[Segmenter]] = [VoiceActivity, PhraseDetector]
"""They run in this order, and each gets the segments of those before it."""

ANNOTATORS: list[type[Annotator[Any]]] = [SnrMeter]
"""Those that describe every clip. Recognizers are run by the steps that handle texts."""


def required_models(settings: Settings, readings: Iterable[Source]) -> list[Model[Any]]:
    """The models that a run is sure to need. `readings` are its sources that have a long text."""
    models = [*_registered(settings), *_for_texts(settings, readings)]
    return list(dict.fromkeys(models))


def _registered(settings: Settings) -> Iterator[Model[Any]]:
    for model_type in (*SEGMENTERS, *ANNOTATORS):
        for input_settings in (settings, *settings.inputs.values()):
            if model := model_type.for_settings(input_settings):
                yield model


def _for_texts(settings: Settings, readings: Iterable[Source]) -> Iterator[Model[Any]]:
    options = settings.config.speech
    for language in dict.fromkeys(map(language_of, readings)):
        yield PhraseDetector()
        yield recognizer_for(language, options)
    if options.check:
        yield recognizer_for(settings.config.language or "en", options)
    if options.transcribe:
        yield SpeechShareMeter()
        yield Whisper(checkpoint=options.model)
