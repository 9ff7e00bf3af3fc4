"""Give clips that have no text the transcript that Whisper makes, where it can be trusted."""

import re
import zlib
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.index import Table
from audionorm.core.markup import find_markup, tidy_text
from audionorm.core.records import LabelledClip, Record
from audionorm.core.texts import check_text_rate
from audionorm.models.model import LONGEST_SECONDS, ModelInput
from audionorm.models.model_inputs import clip_input
from audionorm.models.recognizers import Transcript, Whisper
from audionorm.models.runner import ModelRunner
from audionorm.models.voice_activity import SpeechShareMeter
from audionorm.targets import Settings

_LEAST_SPEECH_SHARE = 0.3
_MOST_NO_SPEECH = 0.55
_LEAST_CONFIDENCE = 0.45
_MOST_COMPRESSION = 2.4
"""Whisper's own limit. A text that packs smaller than this repeats itself."""

_LOOP = re.compile(r"(\w.{1,60}?)(?:\W*\1){3,}", re.IGNORECASE)


def transcribe_clips(
    table: Table[SourceClips], settings: Settings, runner: ModelRunner
) -> Iterator[SourceClips]:
    """Leave out the clips that are not speech, find each source's language, and transcribe."""
    transcriber = _Transcriber(settings, runner)
    runner.run(
        (transcriber.meter, clip_input(entry.source, clip, settings))
        for entry in table
        for clip in entry.clips
        if _lacks_text(entry, clip)
    )
    if not runner.dry_run:
        transcriber.detect_languages(table)
    runner.run(
        (transcriber.whisper, model_input)
        for entry in table
        for _, model_input in transcriber.with_languages(transcriber.without_noise(entry))
    )
    for entry in table:
        yield transcriber.with_transcripts(transcriber.without_noise(entry))


def _lacks_text(entry: SourceClips, clip: LabelledClip) -> bool:
    if entry.source.aligns or clip.drop_reason or clip.text_source == "corrected":
        return False
    return clip.text is None and clip.seconds <= LONGEST_SECONDS


class _Candidates(Record, frozen=True):
    """The clips of one source that may still show its language, longest first."""

    inputs: list[ModelInput]

    @property
    def weight(self) -> int:
        return len(self.inputs)


class _Transcriber:
    """A source's language is that of its longest clip with a trusted transcript.

    A short clip is easily taken for another language, so shorter clips are told that one.
    """

    def __init__(self, settings: Settings, runner: ModelRunner) -> None:
        self._settings = settings
        self._runner = runner
        self.meter = SpeechShareMeter()
        self.whisper = Whisper(
            checkpoint=settings.config.speech.model, spell_numbers=settings.target.needs_text
        )

    def without_noise(self, entry: SourceClips) -> SourceClips:
        """The clips with their share of speech. One with too little is `not_speech`."""
        clips = []
        for clip in entry.clips:
            if _lacks_text(entry, clip):
                model_input = clip_input(entry.source, clip, self._settings)
                if share := self._runner.result(self.meter, model_input):
                    clip = self.meter.apply(clip, share)
                    if share.speech_share < _LEAST_SPEECH_SHARE:
                        clip = replace(clip, drop_reason="not_speech")
            clips.append(clip)
        return SourceClips(entry.source, clips)

    def detect_languages(self, table: Iterable[SourceClips]) -> None:
        """Transcribe each source's longest clip, then its next, until one can be trusted."""
        undecided = Table(_Candidates)
        for entry in table:
            inputs = [model_input for _, model_input in self._by_length(self.without_noise(entry))]
            if not all(model_input.language for model_input in inputs):
                undecided.add("", _Candidates(inputs))
        while undecided:
            self._runner.run((self.whisper, candidates.inputs[0]) for candidates in undecided)
            tried, undecided = undecided, Table(_Candidates)
            for candidates in tried:
                longest, *shorter = candidates.inputs
                if shorter and not self._trusted_transcript(longest):
                    undecided.add("", _Candidates(shorter))

    def with_languages(self, entry: SourceClips) -> Iterator[tuple[int, ModelInput]]:
        """The index and the input of each clip to transcribe, with its source's language."""
        language = None
        for index, model_input in self._by_length(entry):
            yield index, replace(model_input, language=model_input.language or language)
            if language is None and (transcript := self._trusted_transcript(model_input)):
                language = transcript.language

    def with_transcripts(self, entry: SourceClips) -> SourceClips:
        text_options = self._settings.of_input(entry.source.input).config.text
        clips = list(entry.clips)
        for index, model_input in self.with_languages(entry):
            if transcript := self._trusted_transcript(model_input):
                clips[index] = replace(
                    clips[index],
                    text=tidy_text(transcript.text, text_options),
                    text_source="recognized",
                    language=clips[index].language or transcript.language,
                )
        return SourceClips(entry.source, clips)

    def _by_length(self, entry: SourceClips) -> Iterator[tuple[int, ModelInput]]:
        """The index and the input of each clip to transcribe, longest first."""
        for index, clip in sorted(enumerate(entry.clips), key=lambda pair: -pair[1].num_samples):
            if _lacks_text(entry, clip):
                model_input = clip_input(entry.source, clip, self._settings)
                yield index, replace(model_input, language=clip.language)

    def _trusted_transcript(self, model_input: ModelInput) -> Transcript | None:
        transcript = self._runner.result(self.whisper, model_input)
        return transcript if transcript and is_trusted(transcript, model_input.seconds) else None


def is_trusted(transcript: Transcript, seconds: float) -> bool:
    """Whether a text may reach a list. Whisper invents words for music, and falls into loops."""
    if transcript.no_speech > _MOST_NO_SPEECH or transcript.confidence < _LEAST_CONFIDENCE:
        return False
    text = transcript.text
    data = text.encode()
    if len(data) > _MOST_COMPRESSION * len(zlib.compress(data)) or _LOOP.search(text):
        return False
    if not re.search(r"\w", text) or find_markup(text):
        return False
    return not check_text_rate("", text, seconds)
