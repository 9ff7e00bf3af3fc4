"""The models that a run can turn on. A new model is one module, and one entry here."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from audionorm.core.config.conditions import parse_condition
from audionorm.core.errors import ConfigError
from audionorm.core.formatting import did_you_mean
from audionorm.core.languages import language_tag
from audionorm.core.records import Source
from audionorm.models.alignment.phrases import PhraseDetector, language_of
from audionorm.models.model import Annotator, Model, Segmenter
from audionorm.models.quality import QualityMeter
from audionorm.models.recognizers import CtcAligner, recognizer_for, transcriber_for
from audionorm.models.snr import SnrMeter
from audionorm.models.voice_activity import VoiceActivity
from audionorm.models.voices.detector import VoiceDetector
from audionorm.targets import Settings

SEGMENTERS: list[type[Segmenter]] = [VoiceActivity, PhraseDetector]
"""They run in this order, and each gets the segments of those before it."""

ANNOTATORS: list[type[Annotator[Any]]] = [SnrMeter]
"""Those that describe every clip. Recognizers are run by the steps that handle texts."""

_IN_STEPS_OF_THEIR_OWN: list[type[Model[Any]]] = [VoiceDetector, QualityMeter]
_OTHER_SCORES = ("speech_share", "text_match", "voice_match", "background", "quality")


def required_models(
    settings: Settings, readings: Iterable[Source], user_scores: Collection[str] = ()
) -> list[Model[Any]]:
    """The models that a run is sure to need. `readings` are its sources that have a long text.

    Raises ConfigError if `filters.where` names a score that is not a model's or in `user_scores`.
    """
    for input_settings in (settings, *settings.inputs.values()):
        _check_score_names(input_settings.config.filters.where, user_scores)
    models = [*_registered(settings), *aligners_for(readings, settings), *_for_texts(settings)]
    return list(dict.fromkeys(models))


def _check_score_names(conditions: Iterable[str], user_scores: Collection[str]) -> None:
    names = [name for annotator in ANNOTATORS for name in annotator.result_type.__struct_fields__]
    fields = [f"scores.{name}" for name in (*names, *_OTHER_SCORES, *sorted(user_scores))]
    for condition in conditions:
        field = parse_condition(condition).field
        if field.startswith("scores.") and field not in fields:
            raise ConfigError(
                f"filters.where holds {condition[:80]!r}: clips have no field {field}."
                f"{did_you_mean(field, fields)} The scores are {', '.join(fields)}."
            )


def _registered(settings: Settings) -> Iterator[Model[Any]]:
    for model_type in (*_IN_STEPS_OF_THEIR_OWN, *SEGMENTERS, *ANNOTATORS):
        for input_settings in (settings, *settings.inputs.values()):
            if model := model_type.for_settings(input_settings):
                yield model


def aligners_for(readings: Iterable[Source], settings: Settings) -> Iterator[Model[Any]]:
    """The models that find the long texts of some sources in their audio."""
    for language in dict.fromkeys(map(language_of, readings)):
        yield PhraseDetector()
        yield recognizer_for(language, settings.config.speech)


def _for_texts(settings: Settings) -> Iterator[Model[Any]]:
    options, language = settings.config.speech, language_tag(settings.config.language)
    if options.checks_given_texts:
        yield recognizer_for(language or "en", options)
    if options.transcribe:
        yield PhraseDetector()
        yield transcriber_for(settings)
        if options.check and isinstance(checker := recognizer_for(language, options), CtcAligner):
            yield checker
