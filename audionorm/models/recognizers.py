"""The two models that recognize speech: Whisper, and a CTC model such as wav2vec2."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audionorm.audio import Samples
from audionorm.core.config.schema import Speech
from audionorm.core.records import Record
from audionorm.models.model import Annotator, ModelInput

if TYPE_CHECKING:
    from audionorm.models.networks.ctc import CtcNetwork
    from audionorm.models.networks.whisper import WhisperNetwork

ENGLISH_CTC_MODEL = "facebook/wav2vec2-base-960h"


class Transcript(Record, frozen=True, kw_only=True):
    text: str
    language: str
    confidence: float = 0.0
    """The geometric mean of the probabilities of its tokens."""

    no_speech: float = 0.0
    """The probability that the audio holds no speech."""


class Whisper(Annotator[Transcript], frozen=True, kw_only=True):
    """Transcribes clips. It detects the language of an input that has none."""

    name = "whisper"
    result_type = Transcript
    batch_size = 8
    extra = "speech"
    has_fixed_cost = True

    spell_numbers: bool = False
    """Whether numbers are written in words."""

    def load(self, device: str) -> "WhisperNetwork":
        from audionorm.models.networks.whisper import WhisperNetwork

        return WhisperNetwork(self.checkpoint, device)

    def annotate(
        self, network: "WhisperNetwork", inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[Transcript]:
        languages = [model_input.language for model_input in inputs]
        return network.transcribe(audio, languages, spell_numbers=self.spell_numbers)


class ForcedAlignment(Record, frozen=True, kw_only=True):
    text: str
    """What the model recognizes when it is free to choose."""

    gap: float
    """How much less likely the input's text is than that, as a logarithm, over the worst 0.5 s."""


class CtcAligner(Annotator[ForcedAlignment], frozen=True, kw_only=True):
    """Recognizes clips, and measures how well each input's text fits its audio."""

    name = "ctc"
    result_type = ForcedAlignment
    batch_size = 8
    extra = "speech"

    def load(self, device: str) -> "CtcNetwork":
        from audionorm.models.networks.ctc import CtcNetwork

        return CtcNetwork(self.checkpoint, device)

    def annotate(
        self, network: "CtcNetwork", inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[ForcedAlignment]:
        """One clip at a time, since padding changes what such a model recognizes."""
        return [
            network.align(samples, model_input.text, model_input.language or "en")
            for model_input, samples in zip(inputs, audio, strict=True)
        ]


def recognizer_for(language: str | None, options: Speech) -> CtcAligner | Whisper:
    """The model that compares texts with audio: a CTC model if the language has one."""
    if options.aligner:
        return CtcAligner(checkpoint=options.aligner)
    if language == "en":
        return CtcAligner(checkpoint=ENGLISH_CTC_MODEL)
    return Whisper(checkpoint=options.model)
