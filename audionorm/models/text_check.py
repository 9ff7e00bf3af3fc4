"""Compare a given text with what a model recognizes in its audio.

A CTC model finds a single wrong word. Whisper, for languages that have none, finds only gross faults.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.config.schema import Speech
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.core.spool import Spool
from audionorm.core.texts import letters, similarity
from audionorm.models.cache import ResultCache
from audionorm.models.model import LONGEST_SECONDS, ModelInput
from audionorm.models.model_inputs import clip_input
from audionorm.models.recognizers import ENGLISH_CTC_MODEL, CtcAligner, Whisper, recognizer_for
from audionorm.models.runner import ModelRunner
from audionorm.targets import Settings

LOOSE = 0.75
"""Under this `text_match`, a short word or an ending may still be wrong."""

IN_DOUBT = 0.5
"""Under this, someone should listen to the clip."""

_IN_DOUBT_IF_RECOGNIZED = 0.6
"""Whisper writes what it hears, so its right texts fit better than a corpus's. It skips false starts."""

_LOOSE_FOR_A_WORD = 0.95
_LETTERS_OF_A_WORD = 8

WRONG = 0.2
"""Under this, the audio is of other words."""

SAME_TEXT_SIMILARITY = 0.7
_IN_DOUBT_SIMILARITY = 0.5
_ENGLISH_SIMILARITY = 0.8
_IN_DOUBT_GAP = 45
_LEAST_HEARD = 0.3


class TextMatch(NamedTuple):
    """A given text, the text that was recognized in its audio, and their match from 0 to 1."""

    path: str
    text: str
    recognized: str
    score: float


def run_text_checks(inputs: Iterable[ModelInput], options: Speech, runner: ModelRunner) -> None:
    """Run the models that `text_match` needs: the CTC model, then Whisper where that is not enough."""
    checkable = Spool(
        model_input for model_input in inputs if model_input.seconds <= LONGEST_SECONDS
    )
    runner.run(
        (aligner, model_input)
        for model_input in checkable
        if (aligner := _aligner_for(model_input, options))
    )
    runner.run(
        (Whisper(checkpoint=options.model), replace(model_input, text=""))
        for model_input in checkable
        if _needs_whisper(model_input, options, runner.cache)
    )


def text_match(model_input: ModelInput, options: Speech, cache: ResultCache) -> TextMatch | None:
    """How well an input's text matches its audio, or None if it was not or cannot be checked."""
    if model_input.seconds > LONGEST_SECONDS:
        return None
    by_ctc = _match_by_ctc(model_input, options, cache)
    if not _needs_whisper(model_input, options, cache):
        return by_ctc
    transcript = cache.get(Whisper(checkpoint=options.model), replace(model_input, text=""))
    if transcript is None:
        return None
    if by_ctc and transcript.language == "en":
        return by_ctc
    alike = similarity(transcript.text, model_input.text)
    score = min(alike, IN_DOUBT * (alike / _IN_DOUBT_SIMILARITY) ** 2)
    return TextMatch(model_input.file.path, model_input.text, transcript.text, round(score, 3))


def _aligner_for(model_input: ModelInput, options: Speech) -> CtcAligner | None:
    """The CTC model to try first. A text in plain Latin letters with no language may be English."""
    if options.aligner:
        return CtcAligner(checkpoint=options.aligner)
    language = model_input.language
    if language == "en" or (language is None and letters(model_input.text).isascii()):
        return CtcAligner(checkpoint=ENGLISH_CTC_MODEL)
    return None


def _match_by_ctc(model_input: ModelInput, options: Speech, cache: ResultCache) -> TextMatch | None:
    aligner = _aligner_for(model_input, options)
    alignment = cache.get(aligner, model_input) if aligner else None
    if alignment is None:
        return None
    score = 0.5 ** (alignment.gap / _IN_DOUBT_GAP)
    if score < WRONG and similarity(alignment.text, model_input.text) > SAME_TEXT_SIMILARITY:
        score = WRONG  # A name or a number may be read another way.
    if len(letters(alignment.text)) < _LEAST_HEARD * len(letters(model_input.text)):
        score = min(score, WRONG / 2)  # A few words can be forced on noise with only a small gap.
    return TextMatch(model_input.file.path, model_input.text, alignment.text, round(score, 3))


def _needs_whisper(model_input: ModelInput, options: Speech, cache: ResultCache) -> bool:
    """Whether there is no CTC model, or its poor match may come from a language other than English."""
    if _aligner_for(model_input, options) is None:
        return True
    if options.aligner or model_input.language:
        return False
    match = _match_by_ctc(model_input, options, cache)
    if match is None or match.score >= IN_DOUBT:
        return False
    return similarity(match.recognized, match.text) <= _ENGLISH_SIMILARITY


def check_clips(
    table: Table[SourceClips], settings: Settings, runner: ModelRunner
) -> Iterator[SourceClips]:
    """Give each text that is to be checked its `text_match`, and flag it if that is in doubt."""
    options = settings.config.speech

    def input_to_check(entry: SourceClips, clip: LabelledClip) -> ModelInput | None:
        is_phonemes = clip.cleaned or settings.of_input(clip.input).config.text.cleaned
        if not clip.text or clip.drop_reason or is_phonemes or not _is_checked(clip, options):
            return None
        model_input = clip_input(entry.source, clip, settings)
        return replace(model_input, language=clip.language, text=clip.text)

    inputs = (input_to_check(entry, clip) for entry in table for clip in entry.clips)
    run_text_checks(filter(None, inputs), options, runner)
    for entry in table:
        clips = []
        for clip in entry.clips:
            model_input = input_to_check(entry, clip)
            match = text_match(model_input, options, runner.cache) if model_input else None
            clips.append(_with_match(clip, match) if match else clip)
        yield replace(entry, clips=clips)


def _is_checked(clip: LabelledClip, options: Speech) -> bool:
    """Whisper cannot check its own text. An aligned text has been checked."""
    if clip.text_source == "recognized":
        return isinstance(recognizer_for(clip.language, options), CtcAligner)
    return options.checks_given_texts and clip.text_source != "aligned"


def _with_match(clip: LabelledClip, match: TextMatch) -> LabelledClip:
    flags = clip.flags
    is_in_doubt = match.score < IN_DOUBT
    if clip.text_source == "recognized":  # A word or two make a small gap, however wrong they are.
        least = _LOOSE_FOR_A_WORD if len(letters(match.text)) <= _LETTERS_OF_A_WORD else LOOSE
        alike = similarity(match.text, match.recognized)
        is_unlike = match.score < least and alike < SAME_TEXT_SIMILARITY
        is_in_doubt = match.score < _IN_DOUBT_IF_RECOGNIZED or is_unlike
    if is_in_doubt:
        flags = (*flags, "text_mismatch")
    scores = clip.scores | {"text_match": match.score}
    return replace(clip, scores=scores, flags=flags, recognized_text=match.recognized)
