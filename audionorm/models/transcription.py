"""Give clips that have no text the transcript that Whisper makes, where it can be trusted."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.index import Table
from audionorm.core.markup import tidy_text
from audionorm.core.record import Record
from audionorm.core.records import LabelledClip
from audionorm.models.model import LONGEST_SECONDS, ModelInput, Request
from audionorm.models.model_inputs import clip_input, cuts_of
from audionorm.models.recognizers import CtcAligner, recognizer_for, transcriber_for
from audionorm.models.runner import ModelRunner
from audionorm.models.transcripts import Transcript, is_trusted
from audionorm.models.voice_activity import LEAST_SPEECH_SHARE, SpeechShareMeter
from audionorm.targets import Settings

_METER = SpeechShareMeter()


def transcribe_clips(
    table: Table[SourceClips], settings: Settings, runner: ModelRunner
) -> Iterator[SourceClips]:
    """Leave out what is not speech. Other clips get the text that they were cut for, or a new one."""
    runner.run(
        (_METER, clip_input(entry.source, clip, settings))
        for entry in table
        for clip in entry.clips
        if _lacks_text(entry, clip)
    )

    def entries() -> Iterator[SourceClips]:
        for entry in table:
            yield _with_texts_of_cuts(_without_noise(entry, settings, runner), settings)

    transcriber = SourceTranscriber(settings, runner)
    transcriber.run(lambda: (list(_inputs(entry, settings).values()) for entry in entries()))
    if runner.dry_run and settings.config.speech.check:
        runner.forecast(_coming_checks(entries(), transcriber, settings))
    for entry in entries():
        clips, inputs = list(entry.clips), _inputs(entry, settings)
        transcripts = transcriber.trusted_transcripts(list(inputs.values()))
        for index, transcript in zip(inputs, transcripts, strict=True):
            if transcript:
                clips[index] = _with_text(
                    clips[index], transcript.text, transcript.language, settings
                )
        yield replace(entry, clips=clips)


def _lacks_text(entry: SourceClips, clip: LabelledClip) -> bool:
    if entry.source.aligns or clip.drop_reason or clip.text_source == "corrected":
        return False
    return clip.text is None and clip.seconds <= LONGEST_SECONDS


def _without_noise(entry: SourceClips, settings: Settings, runner: ModelRunner) -> SourceClips:
    """The clips with their share of speech. One with too little is `not_speech`."""
    clips = []
    for clip in entry.clips:
        if _lacks_text(entry, clip):
            model_input = clip_input(entry.source, clip, settings)
            if share := runner.result(_METER, model_input):
                clip = _METER.apply(clip, share)
                if share.speech_share < LEAST_SPEECH_SHARE:
                    clip = replace(clip, drop_reason="not_speech")
        clips.append(clip)
    return replace(entry, clips=clips)


def _with_texts_of_cuts(entry: SourceClips, settings: Settings) -> SourceClips:
    clips = []
    for clip, cut in zip(entry.clips, cuts_of(entry, settings), strict=True):
        if cut and cut.text and _lacks_text(entry, clip):
            clip = _with_text(clip, cut.text, cut.language, settings)
        elif cut:
            clip = replace(clip, language=clip.language or cut.language)
        clips.append(clip)
    return replace(entry, clips=clips)


def _inputs(entry: SourceClips, settings: Settings) -> dict[int, ModelInput]:
    """The clips that are still to be transcribed, by their index."""
    return {
        index: replace(clip_input(entry.source, clip, settings), language=clip.language)
        for index, clip in enumerate(entry.clips)
        if _lacks_text(entry, clip)
    }


def _coming_checks(
    entries: Iterable[SourceClips], transcriber: "SourceTranscriber", settings: Settings
) -> Iterator[Request]:
    """For a dry run, the checks of the texts that are not written yet."""
    for entry in entries:
        parts = list(_inputs(entry, settings).values())
        if not transcriber.has_results(parts):
            for part in parts:
                checker = recognizer_for(part.language or "en", settings.config.speech)
                if isinstance(checker, CtcAligner):
                    yield checker, part


def _with_text(
    clip: LabelledClip, text: str, language: str | None, settings: Settings
) -> LabelledClip:
    tidied = tidy_text(text, settings.of_input(clip.input).config.text)
    return replace(clip, text=tidied, text_source="recognized", language=clip.language or language)


class _Candidates(Record, frozen=True):
    """The parts of one source that may still show its language, longest first."""

    inputs: list[ModelInput]

    @property
    def weight(self) -> int:
        return len(self.inputs)


class SourceTranscriber:
    """Transcribes the parts of sources. A source's language is that of its longest trusted part.

    A short part is easily taken for another language, so shorter parts are told that one.
    """

    def __init__(self, settings: Settings, runner: ModelRunner) -> None:
        self._runner = runner
        self._whisper = transcriber_for(settings)

    def run(self, sources: Callable[[], Iterable[Sequence[ModelInput]]]) -> None:
        """`sources` gives the parts of each source, and is called twice."""
        if not self._runner.dry_run:
            self._detect_languages(sources())
        self._runner.run(
            (self._whisper, part) for parts in sources() for part in self._with_languages(parts)
        )

    def has_results(self, parts: Sequence[ModelInput]) -> bool:
        return all(self._runner.result(self._whisper, part) for part in self._with_languages(parts))

    def trusted_transcripts(self, parts: Sequence[ModelInput]) -> list[Transcript | None]:
        return list(map(self._trusted_transcript, self._with_languages(parts)))

    def _detect_languages(self, sources: Iterable[Sequence[ModelInput]]) -> None:
        """Transcribe each source's longest part, then its next, until one can be trusted."""
        undecided = Table(_Candidates)
        for parts in sources:
            if not all(part.language for part in parts):
                undecided.add("", _Candidates(sorted(parts, key=lambda part: -part.seconds)))
        while undecided:
            self._runner.run((self._whisper, candidates.inputs[0]) for candidates in undecided)
            tried, undecided = undecided, Table(_Candidates)
            for candidates in tried:
                longest, *shorter = candidates.inputs
                if shorter and not self._trusted_transcript(longest):
                    undecided.add("", _Candidates(shorter))

    def _with_languages(self, parts: Sequence[ModelInput]) -> list[ModelInput]:
        told = list(parts)
        language = None
        for index in sorted(range(len(parts)), key=lambda index: -parts[index].seconds):
            told[index] = replace(parts[index], language=parts[index].language or language)
            if language is None and (transcript := self._trusted_transcript(parts[index])):
                language = transcript.language
        return told

    def _trusted_transcript(self, part: ModelInput) -> Transcript | None:
        transcript = self._runner.result(self._whisper, part)
        return transcript if transcript and is_trusted(transcript, part.seconds) else None
