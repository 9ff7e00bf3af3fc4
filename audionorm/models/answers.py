"""The answers that are known, and the processes that find the others."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

import msgspec

from audionorm.core import files
from audionorm.core.config.schema import Config
from audionorm.core.errors import RunError
from audionorm.core.index import Table
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.records import Failure
from audionorm.inputs import InputFileSystem, map_files
from audionorm.models.answer import answer
from audionorm.models.questions import Answer, Batch, Question
from audionorm.workers import Executor, LocalExecutor

BATCH_SIZES = {
    "snr": 64,
    "fingerprint": 16,
    "survey": 1,
    "activity": 32,
    "recognize": 8,
    "force": 8,
}
_WITHOUT_MODELS = ("snr", "fingerprint")
_PATIENCE_SECONDS = 3600
"""A model may have to be downloaded, or run on one slow core."""


class Answers:
    """Questions whose answers are not known wait for `find`. With a `folder`, answers are kept there.

    Each run appends to a file of its own, so shards never share one.
    """

    def __init__(self, folder: str | None = None) -> None:
        self._known, self.waiting = Table(Answer), Table(Question)
        self._path = folder and os.path.join(folder, f"{files.unique()}.jsonl")
        self.asked = 0
        """How many questions models have answered in this run."""

        for name in files.names_in(folder) if folder else ():
            with (
                suppress(FileNotFoundError, IsADirectoryError),
                open(f"{folder}/{name}", "rb") as file,
            ):
                for line in file:
                    with suppress(ValueError, RecursionError):  # A line that was torn.
                        self._remember(msgspec.json.decode(line, type=Answer))

    def _remember(self, found: Answer) -> None:
        self._known.add(found.key, found, 1 + len(found.fingerprint or b"") // 1000)

    def to(self, question: Question) -> Answer | None:
        known = self._known.last(key := question.key)
        if known is None and key not in self.waiting:
            self.waiting.add(key, question)
        return known

    def find(self, workers: "Workers", progress: ProgressCallback | None) -> bool:
        """Answer the questions that wait. Returns whether there were any."""
        waiting, self.waiting = self.waiting, Table(Question)
        groups = defaultdict[tuple[str, str, bool], Table[Question]](lambda: Table(Question))
        for question in waiting:
            # The parts of one file stay together, so that it is decoded once. Like lengths batch best.
            order = f"{question.path if question.part else ''}\0{question.seconds:012.3f}"
            if stored := question.file.stored:
                order = stored.order + order
            groups[question.kind, question.model, question.spell_numbers].add(order, question)
        for (kind, _, _), questions in sorted(groups.items()):
            meter = Meter(sum(each.size for each in questions), None if kind == "snr" else progress)
            for answers in workers.answer(_batches(questions, BATCH_SIZES[kind]), kind, meter):
                self.asked += self._keep(answers) * (kind not in _WITHOUT_MODELS)
        return bool(groups)

    def _keep(self, answers: list[Answer]) -> int:
        """Returns how many are of audio that could be read. Only those are stored."""
        for each in answers:
            self._remember(each)
        measured = [each for each in answers if each != Answer(key=each.key)]
        if self._path and measured:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with open(self._path, "ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(measured))
        return len(measured)


def _batches(questions: Iterable[Question], size: int) -> Iterator[Batch]:
    batch: list[Question] = []
    for question in questions:
        batch.append(question)
        if len(batch) == size:
            yield Batch(questions=tuple(batch))
            batch = []
    if batch:
        yield Batch(questions=tuple(batch))


class Workers(ExitStack):
    """Who answers. One process holds the models, and starts when needed. Each Dask worker has its own."""

    def __init__(
        self, fs: InputFileSystem, config: Config, executor: Executor | None = None
    ) -> None:
        super().__init__()
        self._fs = fs
        self._device, self._executor = config.device, executor
        self._models = executor and executor.one_process_each(_PATIENCE_SECONDS)

    def answer(self, batches: Iterator[Batch], kind: str, meter: Meter) -> Iterator[list[Answer]]:
        executor = (kind in _WITHOUT_MODELS and self._executor) or self._model_process()
        for outcomes in map_files(
            self._fs, executor, partial(answer, device=self._device), batches, meter
        ):
            for batch, found in outcomes:
                first = batch.questions[0]
                if not isinstance(found, Failure):
                    pairs = zip(batch.questions, found, strict=True)
                    yield [msgspec.structs.replace(each, key=asked.key) for asked, each in pairs]
                elif kind in ("survey", "fingerprint"):  # A file may be one that crashes a decoder.
                    yield [Answer(key=asked.key) for asked in batch.questions]
                else:
                    raise RunError(
                        f"The process for {first.model or 'measuring clips'} failed near {first.path}: "
                        f"{found.message}. Choose a smaller model, or free some memory, and run the "
                        "same command."
                    )

    def _model_process(self) -> Executor:
        if self._models is None:
            self._models = LocalExecutor(1, _PATIENCE_SECONDS)
            self.callback(self._models.close)
        return self._models

    def ask(self, *questions: Question) -> None:
        """Have one batch answered, and forget the answers. That loads its model, or raises RunError."""
        list(self.answer(iter([Batch(questions=questions)]), questions[0].kind, Meter(1, None)))
