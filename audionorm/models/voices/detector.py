"""The model that finds the turns and the voices of one recording."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from audionorm.audio import Recording
from audionorm.core.config.schema import Voices
from audionorm.core.progress import heartbeat
from audionorm.core.records import Source
from audionorm.core.segmentation import Segmentation
from audionorm.models.model import MODEL_RATE, Segmenter
from audionorm.models.model_inputs import is_cut_by_content
from audionorm.models.voice_activity import load_silero
from audionorm.models.voices.activity import window_starts
from audionorm.models.voices.grouping import Embedding
from audionorm.models.voices.phrases import Times, find_phrases
from audionorm.models.voices.turns import find_turns
from audionorm.models.weights import onnx_file
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.pyannote import Pyannote
    from audionorm.models.networks.speaker_encoder import SpeakerEncoder

Item = TypeVar("Item")

SEGMENTATION_MODEL = "onnx-community/pyannote-segmentation-3.0/onnx/model.onnx"


class _Networks(NamedTuple):
    encoder: "SpeakerEncoder"
    pyannote: "Pyannote"


class VoiceDetector(Segmenter, frozen=True, kw_only=True):
    """Its `checkpoint` is the speaker model. What it finds depends on no other recording."""

    name = "voices"
    revision = 2
    stage = "Telling voices apart"
    portion = 0.15
    extra = "voices"
    reports_progress = True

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
        seconds = len(recording) / MODEL_RATE
        speech = load_silero().find_clear_speech(recording)
        if not speech:
            heartbeat(seconds, 1)
            return Segmentation(turns=())
        windows = _as_half_of_the_work(window_starts(len(recording)), seconds)
        activity = network.pyannote.speaker_activity(recording, windows)
        phrases = find_phrases(recording.power(), speech, activity.voiced(), activity.is_mixed)

        def embed(spans: Sequence[Times]) -> list[Embedding]:
            return network.encoder.embed(
                recording.read(start * MODEL_RATE // 1000, end * MODEL_RATE // 1000)
                for start, end in _as_half_of_the_work(spans, seconds)
            )

        return find_turns(phrases, activity, embed)


def _as_half_of_the_work(items: Sequence[Item], seconds: float) -> Iterator[Item]:
    """The items, with a report of progress for each. `seconds` is the recording's length."""
    for item in items:
        yield item
        heartbeat(seconds / 2 / len(items), 1 / 2 / len(items))
