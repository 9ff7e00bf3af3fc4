"""The two models that recognize speech: Whisper, and a CTC model such as wav2vec2."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from audionorm.audio import Samples
from audionorm.core.config.schema import Speech
from audionorm.core.errors import ConfigError
from audionorm.core.record import Record
from audionorm.models.model import Annotator, ModelInput
from audionorm.models.transcripts import Transcript
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.ctc import CtcNetwork
    from audionorm.models.networks.whisper import WhisperNetwork

ENGLISH_CTC_MODEL = "facebook/wav2vec2-base-960h"


class Whisper(Annotator[Transcript], frozen=True, kw_only=True):
    """Recognizes speech. It detects the language of an input that has none."""

    name = "whisper"
    stage = "Recognizing speech"
    portion = 0.45
    result_type = Transcript
    batch_size = 256
    batch_seconds = 450
    extra = "speech"

    writes_texts: bool = False
    """Whether its texts are used, and not only compared. It must then know their language."""

    spell_numbers: bool = False
    """Whether numbers are written in words."""

    prompt: str = ""

    def load(self, device: str) -> "WhisperNetwork":
        from audionorm.models.networks.whisper import WhisperNetwork

        return WhisperNetwork(self.checkpoint, device)

    def annotate(
        self, network: "WhisperNetwork", inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[Transcript]:
        from audionorm.models.windows import transcribe

        for model_input in inputs:
            language = model_input.language
            if self.writes_texts and language and not network.knows(language):
                raise ConfigError(
                    f"The language of {model_input.file.path} is {language}, which {self.title} does "
                    "not know. Choose a speech.model that does. Cantonese needs whisper-large-v3."
                )
        hear = partial(network.hear, spell_numbers=self.spell_numbers, prompt=self.prompt)
        return transcribe(hear, inputs, audio)


def transcriber_for(settings: Settings) -> Whisper:
    options = settings.config.speech
    return Whisper(
        checkpoint=options.model,
        writes_texts=True,
        spell_numbers=settings.target.spells_numbers,
        prompt=options.prompt or "",
    )


class ForcedAlignment(Record, frozen=True, kw_only=True):
    text: str
    """What the model recognizes when it is free to choose."""

    gap: float
    """How much less likely the input's text is than that, as a logarithm, over the worst 0.5 s."""


class CtcAligner(Annotator[ForcedAlignment], frozen=True, kw_only=True):
    """Recognizes clips, and measures how well each input's text fits its audio."""

    name = "ctc"
    stage = "Checking texts"
    portion = 0.8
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
