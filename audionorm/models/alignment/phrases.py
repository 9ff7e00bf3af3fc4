"""Cut a reading into phrases at its pauses, so that each can be recognized and found in the text."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from audionorm.audio import ChunkOptions, Recording
from audionorm.core.records import Source
from audionorm.core.segmentation import Segmentation
from audionorm.models.model import MODEL_RATE, ModelInput, Segmenter
from audionorm.models.model_inputs import is_recognized_first, source_input
from audionorm.models.recognizers import Whisper, recognizer_for
from audionorm.models.voice_activity import load_silero
from audionorm.targets import Settings

if TYPE_CHECKING:
    from audionorm.models.networks.silero import Silero

_SAMPLES_PER_MS = MODEL_RATE // 1000
_LONGEST_PHRASE_SECONDS = 10
LONGEST_RECOGNIZED_SECONDS = 7
"""Fast talk of this length still fits the trainers' limits on a text."""

_SHORTEST_SOUND = 150 * _SAMPLES_PER_MS
_LONG_PAUSE = 400 * _SAMPLES_PER_MS

_MARGIN_MS = 150
"""So much of the pause on each side of a phrase is recognized with it."""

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
    stage = "Finding speech"
    extra = "speech"
    weights_package = "silero-vad"

    limits: ChunkOptions = ChunkOptions()
    """In samples at the model's rate."""

    detects_speech: bool = True
    """Whether sounds that are not speech count as pauses."""

    keeps_lone_sounds: bool = False
    """Whether a short sound between long pauses is a phrase of its own, since it may be no word."""

    @classmethod
    def for_source(cls, source: Source, settings: Settings) -> Self | None:
        if not (source.aligns or is_recognized_first(source, settings)):
            return None
        config = settings.config
        recognizer = recognizer_for(language_of(source), config.speech)
        is_for_whisper = source.aligns and isinstance(recognizer, Whisper)
        most_seconds = _LONGEST_PHRASE_SECONDS if source.aligns else LONGEST_RECOGNIZED_SECONDS
        is_by_energy = config.is_set("chunk.detector") and config.chunk.detector == "energy"
        return cls(
            limits=_phrase_limits(settings, most_seconds, is_for_whisper=is_for_whisper),
            detects_speech=not is_by_energy,
            keeps_lone_sounds=not source.aligns,
        )

    def load(self, device: str) -> "Silero":
        return load_silero()

    def segment(self, network: "Silero", recording: Recording, known: Segmentation) -> Segmentation:
        if known.speech is None and self.detects_speech:
            known = replace(known, speech=network.find_speech(recording))
        if self.keeps_lone_sounds:
            spans = []
            sounds = recording.phrases(replace(self.limits, shortest=_SHORTEST_SOUND), known)
            for _, turn in groupby(sounds, lambda span: known.turn_of(*span, rate=MODEL_RATE)):
                spans += join_neighbours(
                    list(turn),
                    lambda shorter, pause: shorter < self.limits.shortest and pause < _LONG_PAUSE,
                    self.limits.longest,
                )
        else:
            spans = recording.phrases(self.limits, known)
        phrases = tuple((start // _SAMPLES_PER_MS, end // _SAMPLES_PER_MS) for start, end in spans)
        return replace(known, phrases=phrases, audio_sha256=recording.digest)


def join_neighbours(
    spans: Sequence[tuple[int, int]], belong_together: Callable[[int, int], bool], longest: int
) -> list[tuple[int, int]]:
    """Spans, joined up to a length. `belong_together` gets the shorter one's length, and the pause."""
    joined = list(spans[:1])
    for start, end in spans[1:]:
        last_start, last_end = joined[-1]
        shorter = min(end - start, last_end - last_start)
        if belong_together(shorter, start - last_end) and end - last_start <= longest:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _phrase_limits(settings: Settings, most_seconds: int, *, is_for_whisper: bool) -> ChunkOptions:
    """Whisper mishears a short phrase that it is given alone."""
    pause_seconds = 0.25 if is_for_whisper else 0.12
    shortest_seconds = 1.5 if is_for_whisper else 0.6
    chunk = settings.recipe.chunk
    room = max(chunk.longest - 2 * chunk.margin, chunk.longest // 2)
    longest_seconds = min(most_seconds, room / settings.recipe.output.sample_rate)
    return ChunkOptions(
        shortest=int(min(shortest_seconds, longest_seconds / 2) * MODEL_RATE) + 1,
        longest=int(longest_seconds * MODEL_RATE) + 1,
        pause=int(pause_seconds * MODEL_RATE),
        silence_db=chunk.silence_db,
    )


def has_phrases(source: Source) -> bool:
    """Whether a source was cut into phrases. One that cannot be read was not."""
    return bool(source.segmentation and source.segmentation.audio_sha256)


def phrase_inputs(source: Source, settings: Settings, language: str | None) -> list[ModelInput]:
    """Each phrase with its margins, which end in the middle of a short pause, and with its turn."""
    known = source.segmentation or Segmentation()
    whole = source_input(source, settings.of_input(source.input))
    whole = replace(whole, content_id=known.audio_sha256, language=language, segmentation=None)
    middles = [(before[1] + after[0]) // 2 for before, after in pairwise(known.phrases)]
    inputs = []
    for index, (start_ms, end_ms) in enumerate(known.phrases):
        start_ms = max(middles[index - 1] if index else 0, start_ms - _MARGIN_MS)
        end_ms += _MARGIN_MS
        if index < len(middles):
            end_ms = min(end_ms, middles[index])
        if known.turns:
            turn = known.turns[known.turn_of(*known.phrases[index])]
            start_ms, end_ms = max(start_ms, turn.start), min(end_ms, turn.end)
        seconds = (end_ms - start_ms) / 1000
        inputs.append(replace(whole, seconds=seconds, span_ms=(start_ms, end_ms)))
    return inputs
