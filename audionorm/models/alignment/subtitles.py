"""Find the subtitles whose times fall in speech. Their words are then aligned, as a book's are."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.audio import ChunkOptions, cues_in_samples
from audionorm.core.extras import has_extra
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import Source
from audionorm.core.texts import join_texts
from audionorm.models.model import MODEL_RATE, Annotator, ModelInput, Request
from audionorm.models.model_inputs import source_input
from audionorm.models.runner import ModelRunner
from audionorm.targets import Settings

_MOST_IN_SPEECH = 0.1
"""The share of a recording's clips that may wait, before it is worth a model's time."""


class CueFit(Record, frozen=True, kw_only=True):
    """The seconds of the clips that some subtitles give."""

    at_pauses: float
    in_speech: float


class CueMeter(Annotator[CueFit], frozen=True, kw_only=True):
    """Cuts a recording by its subtitles, on trial."""

    name = "cue-fit"
    stage = "Trying the subtitles"
    result_type = CueFit
    is_neural = False
    skips_crashes = True  # Decoding the source names its fault afterwards.

    limits: ChunkOptions = ChunkOptions()

    def predict(self, inputs: Sequence[ModelInput], network: Any) -> list[CueFit | None]:
        return list(map(self._fit, inputs))

    def _fit(self, model_input: ModelInput) -> CueFit | None:
        recording = model_input.open(self.rate)
        if not recording:
            return None
        at_pauses = in_speech = 0.0
        for span in recording.cut_by_cues(model_input.cues, self.limits):
            seconds = (span.end - span.start) / self.rate
            if span.in_speech:
                in_speech += seconds
            else:
                at_pauses += seconds
        return CueFit(at_pauses=at_pauses, in_speech=in_speech)


def may_be_aligned(source: Source, settings: Settings) -> bool:
    """Whether a source is cut by subtitles only because that is the default for a speech trainer."""
    config = settings.config
    if source.mode != "cues" or config.chunk.mode != "auto" or not config.speech.sentences:
        return False
    if config.text.cleaned or config.channels == "split" or "cut_in_speech" in config.ignore:
        return False
    return settings.target.needs_text and has_extra("speech")


def with_misfits_aligned(
    sources: Table[Source], settings: Settings, runner: ModelRunner
) -> Iterator[Source]:
    """The sources. Those with many cuts in speech get the text of their subtitles to align."""
    runner.run(_request(source, settings) for source in sources if source.mode == "cues")
    for source in sources:
        fit = _cue_fit(source, settings, runner) if source.mode == "cues" else None
        if fit and fit.in_speech > _MOST_IN_SPEECH * (fit.in_speech + fit.at_pauses):
            first = source.segments[0]
            text = join_texts(segment.text or "" for segment in source.segments)
            language = first.language or source.whole.language
            whole = replace(source.whole, text=text, file=first.file, language=language)
            source = replace(source, whole=whole, aligns=True)
        yield source


def is_worth_aligning(source: Source, settings: Settings, runner: ModelRunner) -> bool:
    """Subtitles that paraphrase or translate give more by their times, if only clips to review."""
    fit = _cue_fit(source, settings, runner) if source.segments else None
    if fit is None:
        return True
    cuts = (source.segmentation and source.segmentation.cuts) or ()
    samples = sum(cut.end - cut.start for cut in cuts if not cut.reason)
    return samples / settings.recipe.output.sample_rate > max(
        fit.at_pauses, (fit.at_pauses + fit.in_speech) / 2
    )


def _cue_fit(source: Source, settings: Settings, runner: ModelRunner) -> CueFit | None:
    fit: CueFit | None = runner.result(*_request(source, settings))
    return fit


def _request(source: Source, settings: Settings) -> Request:
    settings = settings.of_input(source.input)
    chunk, rate = settings.recipe.chunk, settings.recipe.output.sample_rate
    limits = ChunkOptions(
        longest=chunk.longest * MODEL_RATE // rate, margin=chunk.margin * MODEL_RATE // rate
    )
    whole = replace(source_input(source, settings), segmentation=None)
    cues = tuple(cues_in_samples(source.segments, MODEL_RATE))
    return CueMeter(limits=limits), replace(whole, cues=cues)
