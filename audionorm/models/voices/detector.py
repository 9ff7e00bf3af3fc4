"""The model that finds the turns and the voices of one recording."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from audionorm.audio import Recording, Samples
from audionorm.core.config.schema import Voices
from audionorm.core.records import Segmentation, Source
from audionorm.models.model import MODEL_RATE, Segmenter
from audionorm.models.model_inputs import is_cut_by_content
from audionorm.models.voice_activity import load_silero
from audionorm.models.voices.phrases import Times, find_phrases
from audionorm.models.voices.turns import find_turns
from audionorm.models.weights import onnx_file
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.pyannote import Pyannote
    from audionorm.models.networks.speaker_encoder import SpeakerEncoder

SEGMENTATION_MODEL = "onnx-community/pyannote-segmentation-3.0/onnx/model.onnx"


class _Networks(NamedTuple):
    encoder: "SpeakerEncoder"
    pyannote: "Pyannote"


class VoiceDetector(Segmenter, frozen=True, kw_only=True):
    """Its `checkpoint` is the speaker model. What it finds depends on no other recording."""

    name = "voices"
    stage = "Telling voices apart"
    portion = 0.15
    extra = "voices"

    @classmethod
    def for_options(cls, options: Voices) -> Self:
        return cls(checkpoint=options.model)

    @classmethod
    def for_settings(cls, settings: Settings) -> Self | None:
        options = settings.config.voices
        return cls.for_options(options) if options.are_asked_for else None

    @classmethod
    def for_source(cls, source: Source, settings: Settings) -> Self | None:
        config = settings.config
        if source.drop_reason or source.channels != [None] or config.channels == "split":
            return None
        if config.voices.detect and settings.target.learns_voices and is_cut_by_content(source):
            return cls.for_options(config.voices)
        return cls.for_settings(settings)

    def load(self, device: str) -> _Networks:
        from audionorm.models.networks.pyannote import Pyannote
        from audionorm.models.networks.speaker_encoder import SpeakerEncoder

        encoder = SpeakerEncoder(onnx_file(self.checkpoint))
        return _Networks(encoder, Pyannote(onnx_file(SEGMENTATION_MODEL)))

    def segment(
        self, network: _Networks, recording: Recording, known: Segmentation
    ) -> Segmentation:
        speech = load_silero().find_clear_speech(recording)
        if not speech:
            return Segmentation(turns=())
        activity = network.pyannote.speaker_activity(recording)
        phrases = find_phrases(recording.power(), speech, activity.voiced())
        read = partial(_read, recording)
        return find_turns(phrases, activity, lambda spans: network.encoder.embed(map(read, spans)))


def _read(recording: Recording, span: Times) -> Samples:
    return recording.read(span[0] * MODEL_RATE // 1000, span[1] * MODEL_RATE // 1000)
