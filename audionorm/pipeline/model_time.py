"""Estimate the time that the speech models will take, for `--dry-run`, by timing a few clips."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from audionorm.core.errors import load
from audionorm.core.records import Clip, Source, SourceResult
from audionorm.dataset import Annotations, Labels, Plan
from audionorm.metadata import letters
from audionorm.models import Kind, Question, Reading, Workers, aligner_for
from audionorm.targets import Settings

_SAMPLES, _SAMPLE_MS = 4, 5000
_PASSES_TO_ALIGN = {"force": 2.2, "recognize": 1.8}
"""Phrases are heard, the doubtful ones again, and then the clips. Whisper's time goes by their number."""


def model_seconds(
    plan: Plan,
    settings: Settings,
    result_of: Callable[[Source], SourceResult | None],
    annotations: Annotations,
    workers: Workers,
) -> float:
    """Call it after the dry run's dataset is made, so that the questions about real clips are waiting."""
    speech, labels = settings.config.speech, Labels(plan, settings)
    work = defaultdict[tuple[Kind, str], float](float)
    longest: tuple[float, Source] | None = None

    def add(kind: Kind, model: str, seconds: float, passes: float = 1) -> None:
        """Whisper pads each clip to 30 s, and a CTC model's time goes by the length."""
        work[kind, model] += passes * (1 if kind == "recognize" else 1000 * seconds / _SAMPLE_MS)

    for question in annotations.answers.waiting:
        if question.kind == "activity":
            add("recognize", speech.model, question.seconds)
        elif question.kind in _PASSES_TO_ALIGN and not question.part:
            add(question.kind, question.model, question.seconds)
    for source in plan.sources:
        if not (result := result_of(source)) or not result.clips:
            continue
        if longest is None or result.infos[0].seconds > longest[0]:
            longest = result.infos[0].seconds, source
        for clip in labels.clips_of(source, result) if not result.clips[0].files else ():
            for kind, model in _models_for(source, clip, settings):
                passes = _PASSES_TO_ALIGN[kind] if source.aligns else 1
                add(kind, model, clip.seconds, passes)
    if longest is None:
        return 0.0
    return sum(amount * _time_one(*model, *longest, workers) for model, amount in work.items())


def _models_for(source: Source, clip: Clip, settings: Settings) -> Iterator[tuple[Kind, str]]:
    speech, language = settings.config.speech, clip.language
    if source.aligns:
        language = load("audionorm.models.alignment:language_of")(source.whole.text, language)
    elif clip.text and not language and letters(clip.text).isascii():
        language = "en"
    if source.aligns or (clip.text and speech.check):
        aligner = aligner_for(language, speech)
        yield ("force", aligner) if aligner else ("recognize", speech.model)
    elif speech.transcribe and not clip.text:
        yield "recognize", speech.model


def _time_one(kind: Kind, model: str, seconds: float, source: Source, workers: Workers) -> float:
    """The time for one clip of 5 s, in a batch that is taken from the start of a source."""
    length = max(1, min(_SAMPLE_MS, int(1000 * seconds)))
    first = Question(
        kind=kind, model=model, audio="", path=source.path, stored=source.files[0], seconds=length / 1000,
        reading=Reading(seconds=_SAMPLES * _SAMPLE_MS // 1000), part=(0, length),
    )  # fmt: skip
    workers.ask(first)  # This loads the model, and decodes the file.
    starts = [at * length if (at + 1) * length <= 1000 * seconds else 0 for at in range(_SAMPLES)]
    began = time.perf_counter()
    workers.ask(*(replace(first, part=(start, start + length)) for start in starts))
    each = (time.perf_counter() - began) / _SAMPLES
    return each if kind == "recognize" else each * _SAMPLE_MS / length
