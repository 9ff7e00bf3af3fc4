"""Pack the sentences of a reading into windows, for a trainer that pads each clip to one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.index import Table
from audionorm.core.records import Source
from audionorm.core.segmentation import AlignedSpan
from audionorm.core.texts import TIMED_TEXTS, join_texts, letters
from audionorm.models.alignment.clips import is_nearly
from audionorm.models.alignment.joining import LONGEST_JOINED_PAUSE_SECONDS, longest_cut
from audionorm.models.alignment.reference_text import reference_text
from audionorm.models.model import ModelInput
from audionorm.models.model_inputs import cuts_of, source_input
from audionorm.models.recognizers import CtcAligner, recognizer_for
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import LOOSE, run_text_checks, text_match
from audionorm.targets import Settings, window_share


class Sentence(NamedTuple):
    """A cut that may become a part of a window."""

    cut: AlignedSpan
    text: str
    share: float | None
    """Its share of a window's labels. With None, it stays alone."""

    speaker: object = None


def pack_sources(
    sources: Table[Source], settings: Settings, runner: ModelRunner
) -> Iterator[Source]:
    """The sources, with their cuts packed. Each is checked first, so one doubt costs no window."""
    inputs = (_to_check(source, cut, settings) for source in sources for cut in _cuts(source))
    run_text_checks(filter(None, inputs), settings.config.speech, runner)
    for source in sources:
        if source.segmentation and _cuts(source):
            input_settings = settings.of_input(source.input)
            sentences = [_sentence(source, cut, settings, runner) for cut in _cuts(source)]
            rate = input_settings.recipe.output.sample_rate
            cuts = tuple(pack(sentences, longest_cut(input_settings), rate))
            source = replace(source, segmentation=replace(source.segmentation, cuts=cuts))
        yield source


def pack(sentences: Sequence[Sentence], longest: int, rate: int) -> Iterator[AlignedSpan]:
    """The cuts, with as many joined as fit."""

    def can_join(window: list[Sentence], sentence: Sentence) -> bool:
        last, cut = window[-1], sentence.cut
        if last.share is None or sentence.share is None or last.speaker != sentence.speaker:
            return False
        if last.cut.words and cut.words and last.cut.words[1] != cut.words[0]:
            return False
        return (
            cut.start - last.cut.end <= LONGEST_JOINED_PAUSE_SECONDS * rate
            and cut.end - window[0].cut.start <= longest
            and sum(part.share or 0 for part in window) + sentence.share <= 1
            and letters(last.text) != letters(sentence.text)  # It may be a loop.
        )

    windows: list[list[Sentence]] = []
    for sentence in sentences:
        if windows and can_join(windows[-1], sentence):
            windows[-1].append(sentence)
        else:
            windows.append([sentence])
    return map(_joined, windows)


def with_timed_texts(entry: SourceClips, settings: Settings) -> SourceClips:
    """The clips. A window gets the time of each of its sentences, from its own start."""
    clips = []
    for clip, cut in zip(entry.clips, cuts_of(entry, settings), strict=True):
        if cut and cut.sentences:
            timed = [
                [*(round((time - clip.start) / clip.rate, 3) for time in times), text]
                for *times, text in cut.sentences
            ]
            clip = replace(clip, extra=clip.extra | {TIMED_TEXTS: timed})
        clips.append(clip)
    return replace(entry, clips=clips)


def _joined(window: Sequence[Sentence]) -> AlignedSpan:
    first, last = window[0].cut, window[-1].cut
    if len(window) == 1:
        return first
    return replace(
        first,
        end=last.end,
        forced=first.forced or last.forced,
        words=(first.words[0], last.words[1]) if first.words and last.words else None,
        text=first.text and join_texts(part.text for part in window),
        sentences=tuple((part.cut.start, part.cut.end, part.text) for part in window),
    )


def _cuts(source: Source) -> tuple[AlignedSpan, ...]:
    return (source.segmentation and source.segmentation.cuts) or ()


def _language(source: Source, cut: AlignedSpan) -> str | None:
    assert source.segmentation
    return cut.language or source.segmentation.language


def _text(source: Source, cut: AlignedSpan) -> str:
    if cut.words:
        return reference_text(source.whole.text or "", _language(source, cut)).text_of(*cut.words)
    return cut.text or ""


def _has_ctc_model(source: Source, cut: AlignedSpan, settings: Settings) -> bool:
    return isinstance(recognizer_for(_language(source, cut), settings.config.speech), CtcAligner)


def _to_check(source: Source, cut: AlignedSpan, settings: Settings) -> ModelInput | None:
    """A cut's audio and text, if its clip would be checked. Whisper cannot check its own text."""
    assert source.segmentation
    is_checked = cut.text and settings.config.speech.check and _has_ctc_model(source, cut, settings)
    if cut.reason or not (cut.words or is_checked):
        return None
    settings = settings.of_input(source.input)
    rate = settings.recipe.output.sample_rate
    return replace(
        source_input(source, settings),
        content_id=source.segmentation.audio_sha256,
        segmentation=None,
        seconds=(cut.end - cut.start) / rate,
        span_ms=(1000 * cut.start // rate, 1000 * cut.end // rate),
        language=_language(source, cut),
        text=_text(source, cut),
    )


def _sentence(
    source: Source, cut: AlignedSpan, settings: Settings, runner: ModelRunner
) -> Sentence:
    assert source.segmentation
    text, language = _text(source, cut), _language(source, cut)
    if cut.reason or not text or not _passes_the_check(source, cut, settings, runner):
        return Sentence(cut, text, None)
    settings = settings.of_input(source.input)
    rate = settings.recipe.output.sample_rate
    turn = source.segmentation.turn_of(cut.start, cut.end, rate=rate)
    name = None if cut.segment is None else source.segments[cut.segment].speaker
    seconds = (cut.end - cut.start) / rate
    share = window_share(settings.target, text, language, seconds, "recognized")
    return Sentence(cut, text, share, (turn, name))


def _passes_the_check(
    source: Source, cut: AlignedSpan, settings: Settings, runner: ModelRunner
) -> bool:
    to_check = _to_check(source, cut, settings)
    if to_check is None:
        return True
    match = text_match(to_check, settings.config.speech, runner.cache)
    if match is None:
        return False
    if not cut.words or _has_ctc_model(source, cut, settings):
        return match.score >= LOOSE
    reference = reference_text(source.whole.text or "", to_check.language)
    transcript = reference.as_spoken(match.recognized)
    passage = reference.find(transcript, after=cut.words[0], before=cut.words[1])
    return bool(
        passage and passage.words == cut.words and is_nearly(transcript, passage, reference)
    )
