"""The step before decoding: find each source's speech, and the cuts of those that have a long text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from audionorm.audio import ChunkOptions
from audionorm.core.errors import load
from audionorm.core.index import Table
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import Heard, Segment, Source
from audionorm.dataset import Plan
from audionorm.models import (
    LONGEST_SECONDS,
    MODEL_RATE,
    Answer,
    Answers,
    Question,
    Reading,
    Workers,
    aligner_for,
)
from audionorm.store import Store
from audionorm.targets import Settings

_DETECTOR = "silero"
_PHRASE_SECONDS = {True: (0.12, 0.6), False: (0.25, 1.5)}
"""The least pause, and the shortest phrase, with a CTC model and without. Whisper's cost is by phrase."""

_LONGEST_PHRASE_SECONDS = 10
_LISTENING_MARGIN_MS = 150
_BYTES_IN_A_SECOND = 16_000
"""A survey's share of the work goes by its file's size, since lengths are not known beforehand."""


def listen(
    plan: Plan,
    settings: Settings,
    store: Store,
    answers: Answers,
    workers: Workers | None,
    progress: ProgressCallback | None = None,
    before_work: Callable[[], None] = lambda: None,
) -> None:
    """Give the plan's sources what is heard in them. Without `workers`, only known answers are used."""
    waiting, heard = Table(Source), Table(Heard)
    for source in plan.sources:
        if _needs_listening(source, plan, settings.of_input(source.input), store):
            waiting.add(source.name, source)
    while waiting:
        sources, waiting = waiting, Table(Source)
        for source in sources:
            listener = _Listener(source, settings.of_input(source.input), answers)
            survey = answers.to(listener.survey())
            if survey and not survey.audio:
                continue  # Decoding it will name its fault.
            if found := survey and listener.hear(survey):
                heard.add(source.name, found, 1 + len(found.speech or ()) // 20)
            else:
                waiting.add(source.name, source)
        if workers and not all(map(store.failed_before, waiting)):
            before_work()
        if not (workers and answers.find(workers, progress)):
            break
    if heard:
        sources, plan.sources = plan.sources, Table(Source)
        for source in sources:
            source = replace(source, heard=heard.last(source.name))
            plan.sources.add(source.name, source, 1 + len(source.segments) // 2)


def _needs_listening(source: Source, plan: Plan, settings: Settings, store: Store) -> bool:
    config = settings.config
    if source.drop_reason or source.segments or not (source.mode == "silence" or config.trim):
        return False
    if source.aligns or config.is_set("chunk.detector"):
        return source.aligns or config.chunk.detector == "speech"
    if config.chunk.detector != "speech" or source.mode != "silence":
        return False
    # Texts that were typed for its clips would lose them, if it were cut again.
    return not (plan.metadata[source.input].has_clip_rows(source) and store.reuse(source))


@dataclass
class _Listener:
    source: Source
    settings: Settings
    answers: Answers

    def __post_init__(self) -> None:
        config, whole = self.settings.config, self.source.whole
        decode = replace(self.settings.recipe.decode, salvage=config.on_damage == "salvage")
        self._reading = Reading(decode=decode, downmix=config.downmix)
        self._options, self._language = config.speech, whole.language
        if self.source.aligns:
            language_of = load("audionorm.models.alignment:language_of")
            self._language = language_of(whole.text, whole.language)

    def survey(self) -> Question:
        file, config = self.source.files[0], self.settings.config
        is_by_energy = config.is_set("chunk.detector") and config.chunk.detector == "energy"
        return Question(
            kind="survey", audio=f"{file.name} {file.version}", path=file.path, stored=file,
            seconds=file.size / _BYTES_IN_A_SECOND, reading=self._reading,
            model="" if is_by_energy else _DETECTOR,
            phrases=self._phrase_options() if self.source.aligns else None,
        )  # fmt: skip

    def _phrase_options(self) -> ChunkOptions:
        chunk, rate = self.settings.recipe.chunk, self.settings.config.sample_rate
        pause, shortest = _PHRASE_SECONDS[bool(aligner_for(self._language, self._options))]
        room = max(chunk.longest - 2 * chunk.margin, chunk.longest // 2) / rate
        longest = min(_LONGEST_PHRASE_SECONDS, room)
        return ChunkOptions(
            shortest=int(min(shortest, longest / 2) * MODEL_RATE) + 1,
            longest=int(longest * MODEL_RATE) + 1,
            pause=int(pause * MODEL_RATE),
            silence_db=chunk.silence_db,
        )

    def hear(self, survey: Answer) -> Heard | None:
        """What decides the source's cuts, or None while answers are lacking."""
        if not self.source.aligns:
            return Heard(speech=survey.speech)
        from audionorm.models.alignment import place_phrases
        from audionorm.models.book import book_of
        from audionorm.models.phrases import Phrase, join_phrases

        questions, language = self._about_phrases(survey), self._language
        if questions and not (language or self._options.aligner):
            longest = max(questions, key=lambda question: question.seconds)
            if not (found := self.answers.to(replace(longest, model=self._options.model))):
                return None
            language = found.language
        book = book_of(self.source.whole.text or "", language)
        questions = [replace(question, language=language) for question in questions]
        words = place_phrases(questions, book, self._options, self.answers)
        if words is None:
            return None
        chunk, rate = self.settings.recipe.chunk, self.settings.config.sample_rate
        phrases = [
            Phrase(start * rate // 1000, end * rate // 1000, own)
            for (start, end), own in zip(survey.phrases, words, strict=True)
        ]
        longest_clip = min(chunk.longest, LONGEST_SECONDS * rate) - chunk.multiple_of + 1
        options, fits = (
            replace(chunk, longest=longest_clip),
            partial(_fits, self.settings, language),
        )
        cuts = tuple(join_phrases(phrases, book, options, rate, fits))
        return Heard(speech=survey.speech, cuts=cuts, language=language)

    def _about_phrases(self, survey: Answer) -> Sequence[Question]:
        middles = [(a[1] + b[0]) // 2 for a, b in pairwise(survey.phrases)]
        questions, file = [], self.source.files[0]
        for (start, end), (low, high) in zip(
            survey.phrases, pairwise([0, *middles, 2**40]), strict=False
        ):
            part = max(low, start - _LISTENING_MARGIN_MS), min(high, end + _LISTENING_MARGIN_MS)
            question = Question(
                kind="recognize", audio=survey.audio or "", path=file.path, stored=file,
                seconds=(part[1] - part[0]) / 1000, reading=self._reading, part=part,
            )  # fmt: skip
            questions.append(question)
        return questions


def _fits(settings: Settings, language: str | None, text: str, num_samples: int) -> bool:
    row = Segment(text=settings.profile.list_text(text, language), language=language)
    return all(each.code != "text_length" for each in settings.profile.check_text(row, num_samples))
