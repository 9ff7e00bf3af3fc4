"""Voice activity, by Silero's detector: where a recording has speech, and how much of a clip is."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from audionorm.audio import Recording, Samples
from audionorm.core.record import Record
from audionorm.core.records import Source
from audionorm.core.segmentation import Segmentation
from audionorm.models.model import Annotator, ModelInput, Segmenter
from audionorm.models.model_inputs import is_recognized_first
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.silero import Silero


LEAST_SPEECH_SHARE = 0.3
"""Silero takes up to so much of some instruments for a voice."""


@cache
def load_silero() -> "Silero":
    """The network, which several models share."""
    from audionorm.models.networks.silero import Silero

    return Silero()


class VoiceActivity(Segmenter, frozen=True, kw_only=True):
    """Finds the stretches of speech in a recording."""

    name = "silero-vad"
    stage = "Finding speech"
    extra = "speech"
    weights_package = "silero-vad"

    @classmethod
    def for_settings(cls, settings: Settings) -> Self | None:
        return cls() if settings.config.chunk.detector == "speech" else None

    @classmethod
    def for_source(cls, source: Source, settings: Settings) -> Self | None:
        if source.aligns or is_recognized_first(source, settings):
            return None  # PhraseDetector finds its speech, so that it is decoded once for both.
        if source.mode == "silence" or settings.config.is_set("chunk.detector"):
            return cls.for_settings(settings)
        return None

    def load(self, device: str) -> "Silero":
        return load_silero()

    def segment(self, network: "Silero", recording: Recording, known: Segmentation) -> Segmentation:
        return replace(known, speech=network.find_speech(recording))


class SpeechShare(Record, frozen=True, kw_only=True):
    speech_share: float
    """The share of a clip's frames that hold a voice."""


class SpeechShareMeter(Annotator[SpeechShare], frozen=True, kw_only=True):
    """Measures how much of a clip is speech."""

    name = "speech-share"
    stage = "Measuring speech"
    result_type = SpeechShare
    batch_size = 32
    extra = "speech"
    weights_package = "silero-vad"

    def load(self, device: str) -> "Silero":
        return load_silero()

    def annotate(
        self, network: "Silero", inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[SpeechShare]:
        return [SpeechShare(speech_share=round(share, 3)) for share in network.speech_shares(audio)]
