"""Read the results that release 2 cached, in .audionorm/answers.

Their keys are hashes, so the rows cannot be converted beforehand. A result that today's cache lacks
is looked up under the key that release 2 gave the same request. Release 2 knew a file by its size and
time, and a model by its name, so a result counts only if both are known to be the same.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.index import Table
from audionorm.core.languages import language_code
from audionorm.core.record import Record, changed_fields
from audionorm.core.records import AudioRef
from audionorm.core.segmentation import Segmentation
from audionorm.models.alignment.phrases import PhraseDetector
from audionorm.models.cache_files import read_rows
from audionorm.models.model import Model, ModelInput
from audionorm.models.recognizers import CtcAligner, ForcedAlignment, Whisper
from audionorm.models.snr import Snr, SnrMeter
from audionorm.models.transcripts import Transcript
from audionorm.models.voice_activity import SpeechShare, SpeechShareMeter, VoiceActivity
from audionorm.models.weights import weight_files
from audionorm.store import Output

_KINDS: dict[type[Model[Any]], str] = {
    SnrMeter: "snr",
    VoiceActivity: "survey",
    PhraseDetector: "survey",
    SpeechShareMeter: "activity",
    Whisper: "recognize",
    CtcAligner: "force",
}
_VERSIONS = "models/release-2.json"
_OPTIONS = {"checkpoint", "writes_texts", "spell_numbers", "limits", "detects_speech"}
"""Release 2 had no others, so a model that sets another one has no result there."""


class _Row(Record, frozen=True, kw_only=True):
    """One type held the results of all models."""

    key: str = ""
    snr_db: float = 0.0
    speech_share: float = 0.0
    heard: str = ""
    language: str = ""
    confidence: float = 0.0
    no_speech: float = 0.0
    gap: float = 0.0
    audio: str = ""
    speech: tuple[tuple[int, int], ...] | None = None
    phrases: tuple[tuple[int, int], ...] = ()


class Release2Results:
    """The folder is read when a result is first missed."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._has_new_versions = False

    def get(
        self,
        model: Model[Any],
        model_input: ModelInput,
        version: str | None,
        has_kept_its_audio: Callable[[AudioRef], bool],
    ) -> Any:
        """The result in today's type, or None. `version` is that of the model's weights."""
        if not _existed(model, model_input):
            return None
        if not (self._table and self._has_same_weights(model, version)):
            return None
        if not model_input.content_id:
            file = model_input.file
            if not has_kept_its_audio(file):
                return None
            model_input = replace(model_input, content_id=f"{file.name} {file.version}")
        row = self._table.last(_key(model, model_input))
        return _result(model, row) if row and _was_right(model, model_input, row) else None

    def save(self) -> None:
        if self._has_new_versions:
            os.makedirs(self._output.private("models"), exist_ok=True)
            files.write_whole(self._output.private(_VERSIONS), msgspec.json.encode(self._versions))
            self._has_new_versions = False

    @cached_property
    def _versions(self) -> dict[str, str | None]:
        """For each model, the weights that gave its results. None if they are gone."""
        with suppress(ValueError):
            content = files.read_if_there(self._output.private(_VERSIONS)) or b"{}"
            return msgspec.json.decode(content, type=dict[str, str | None])
        return {}

    def _has_same_weights(self, model: Model[Any], version: str | None) -> bool:
        """The first weights that are seen count as release 2's, unless they are newer than its results."""
        if version is None:
            return True
        if model.title not in self._versions:
            self._versions[model.title] = None if self._is_newer(model) else version
            self._has_new_versions = True
        return self._versions[model.title] == version

    def _is_newer(self, model: Model[Any]) -> bool:
        folder = self._output.private("answers")
        written = [os.path.getmtime(os.path.join(folder, name)) for name in files.names_in(folder)]
        weights = weight_files(model.checkpoint)
        return any(os.path.getmtime(file.path) > min(written) for file in weights)

    @cached_property
    def _table(self) -> Table[_Row]:
        table = Table(_Row)
        for row in read_rows(self._output.private("answers"), _Row):
            table.add(row.key, row)
        return table


def _existed(model: Model[Any], model_input: ModelInput) -> bool:
    """Whether release 2 could make the same request."""
    if type(model) not in _KINDS or model.revision != 1:
        return False
    if model_input.segmentation or model_input.pauses_ms:
        return False
    return changed_fields(model).keys() <= _OPTIONS


def _was_right(model: Model[Any], model_input: ModelInput, row: _Row) -> bool:
    """Release 2 guessed a language whose code Whisper lacks, and read all scripts as it read English."""
    language = language_code(model_input.language)
    if isinstance(model, Whisper):
        return language in (None, row.language) or not model.writes_texts
    return not isinstance(model, CtcAligner) or language in (None, "en")


def _key(model: Model[Any], model_input: ModelInput) -> str:
    checkpoint = model.checkpoint
    phrases = None
    if isinstance(model, VoiceActivity):
        checkpoint = "silero"
    if isinstance(model, PhraseDetector):
        checkpoint = "silero" if model.detects_speech else ""
        phrases = changed_fields(model.limits)
    spell_numbers = isinstance(model, Whisper) and model.spell_numbers
    read_options = changed_fields(model_input.read_options)
    audio = (2, _KINDS[type(model)], model_input.content_id, read_options, model_input.span_ms)
    options = (
        checkpoint,
        language_code(model_input.language),
        spell_numbers,
        model_input.text,
        phrases,
    )
    return hashlib.sha256(repr((audio, options)).encode()).hexdigest()[:32]


def _result(model: Model[Any], row: _Row) -> Record:
    match model:
        case SnrMeter():
            return Snr(snr_db=row.snr_db)
        case VoiceActivity():
            return Segmentation(speech=row.speech)
        case PhraseDetector():
            return Segmentation(speech=row.speech, phrases=row.phrases, audio_sha256=row.audio)
        case SpeechShareMeter():
            return SpeechShare(speech_share=row.speech_share)
        case CtcAligner():
            return ForcedAlignment(text=row.heard, gap=row.gap)
    return Transcript(
        text=row.heard, language=row.language, confidence=row.confidence, no_speech=row.no_speech
    )
