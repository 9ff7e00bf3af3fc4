"""Cut a reading into phrases at its pauses, so that each can be recognized and found in the text."""

import re
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from audionorm.audio import ChunkOptions, Recording
from audionorm.core.records import Segmentation, Source
from audionorm.models.model import MODEL_RATE, Segmenter
from audionorm.models.recognizers import CtcAligner, recognizer_for
from audionorm.models.voice_activity import load_silero
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.silero import Silero

_SAMPLES_PER_MS = MODEL_RATE // 1000
_LONGEST_PHRASE_SECONDS = 10
_COMMON_ENGLISH_WORDS = ("the", "and", "of", "that", "with", "you")


def language_of(source: Source) -> str | None:
    """The language of a source's long text, if that is given or the text is plainly English."""
    if source.whole.language:
        return source.whole.language
    words = re.findall(r"\w+", (source.whole.text or "")[:5000].lower())
    common = sum(word in _COMMON_ENGLISH_WORDS for word in words)
    return "en" if 16 * common > len(words) else None


class PhraseDetector(Segmenter, frozen=True, kw_only=True):
    """Cuts a reading at its pauses."""

    name = "phrases"
    extra = "speech"
    weights_package = "silero-vad"

    limits: ChunkOptions = ChunkOptions()
    """In samples at the model's rate."""

    detects_speech: bool = True
    """Whether sounds that are not speech count as pauses."""

    @classmethod
    def for_source(cls, source: Source, settings: Settings) -> Self | None:
        if not source.aligns:
            return None
        config = settings.config
        recognizer = recognizer_for(language_of(source), config.speech)
        is_by_energy = config.is_set("chunk.detector") and config.chunk.detector == "energy"
        return cls(
            limits=_phrase_limits(settings, is_for_ctc=isinstance(recognizer, CtcAligner)),
            detects_speech=not is_by_energy,
        )

    def load(self, device: str) -> "Silero":
        return load_silero()

    def segment(self, network: "Silero", recording: Recording, known: Segmentation) -> Segmentation:
        speech = known.speech
        if speech is None and self.detects_speech:
            speech = network.find_speech(recording)
        phrases = tuple(
            (start // _SAMPLES_PER_MS, end // _SAMPLES_PER_MS)
            for start, end in recording.phrases(self.limits, speech)
        )
        return replace(known, speech=speech, phrases=phrases, audio_sha256=recording.digest)


def _phrase_limits(settings: Settings, *, is_for_ctc: bool) -> ChunkOptions:
    """Whisper takes as long for a short phrase as for a long one, so it gets fewer."""
    pause_seconds = 0.12 if is_for_ctc else 0.25
    shortest_seconds = 0.6 if is_for_ctc else 1.5
    chunk = settings.recipe.chunk
    room = max(chunk.longest - 2 * chunk.margin, chunk.longest // 2)
    longest_seconds = min(_LONGEST_PHRASE_SECONDS, room / settings.recipe.output.sample_rate)
    return ChunkOptions(
        shortest=int(min(shortest_seconds, longest_seconds / 2) * MODEL_RATE) + 1,
        longest=int(longest_seconds * MODEL_RATE) + 1,
        pause=int(pause_seconds * MODEL_RATE),
        silence_db=chunk.silence_db,
    )
