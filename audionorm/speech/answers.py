"""The answers that are known, and the processes that find the others."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial

import msgspec

from audionorm import files
from audionorm.config.schema import Config
from audionorm.errors import RunError
from audionorm.executors.base import Executor
from audionorm.executors.local import LocalExecutor
from audionorm.progress import Meter, ProgressCallback
from audionorm.speech.answer import answer
from audionorm.speech.questions import Answer, Batch, Question
from audionorm.store.index import Table
from audionorm.types import Failure

_BATCH = {"snr": 64, "activity": 32, "recognize": 8, "force": 8}
_PATIENCE_SECONDS = 3600
"""A model may have to be downloaded, or run on one slow core."""


class Answers:
    """Questions whose answers are not known wait for `find`. With a `folder`, answers are kept there.

    Each run appends to a file of its own, so shards never share one.
    """

    def __init__(self, folder: str | None = None) -> None:
        self._known, self._waiting = Table(Answer), Table(Question)
        self._path = folder and os.path.join(folder, f"{files.unique()}.jsonl")
        self.asked = 0
        """How many questions models have answered in this run."""
        for name in files.names_in(folder) if folder else ():
            for line in (files.read_if_there(os.path.join(str(folder), name)) or b"").splitlines():
                with suppress(ValueError, RecursionError):  # A line that was torn.
                    found = msgspec.json.decode(line, type=Answer)
                    self._known.add(found.key, found)

    def to(self, question: Question) -> Answer | None:
        known = self._known.last(key := question.key)
        if known is None and key not in self._waiting:
            self._waiting.add(key, question)
        return known

    def find(self, workers: "Workers", progress: ProgressCallback | None) -> bool:
        """Answer the questions that wait. Returns whether there were any."""
        waiting, self._waiting = self._waiting, Table(Question)
        groups = defaultdict[tuple[str, str, bool], Table[Question]](lambda: Table(Question))
        for question in waiting:  # Clips of one length make the best batches.
            groups[question.kind, question.model, question.spell_numbers].add(
                f"{question.seconds:012.3f}", question
            )
        for (kind, _, _), questions in sorted(groups.items()):
            meter = Meter(sum(each.size for each in questions), None if kind == "snr" else progress)
            for answers in workers.answer(_batches(questions, _BATCH[kind]), kind, meter):
                self._keep(answers)
                self.asked += len(answers) * (kind != "snr")
        return bool(groups)

    def _keep(self, answers: list[Answer]) -> None:
        for each in answers:
            self._known.add(each.key, each)
        measured = [each for each in answers if each != Answer(key=each.key)]
        if self._path and measured:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with open(self._path, "ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(measured))


def _batches(questions: Table[Question], size: int) -> Iterator[Batch]:
    batch: list[Question] = []
    for question in questions:
        batch.append(question)
        if len(batch) == size:
            yield Batch(questions=tuple(batch))
            batch = []
    if batch:
        yield Batch(questions=tuple(batch))


class Workers(ExitStack):
    """Who answers. One process holds the models, and starts when one is needed. On a cluster, each does."""

    def __init__(self, config: Config, executor: Executor | None = None) -> None:
        super().__init__()
        self._device, self._executor = config.device, executor
        self._models = executor if executor and executor.remote else None

    def answer(self, batches: Iterator[Batch], kind: str, meter: Meter) -> Iterator[list[Answer]]:
        executor = self._executor if kind == "snr" and self._executor else self._model_process()
        for outcomes in executor.map(partial(answer, device=self._device), batches, meter):
            for batch, found in outcomes:
                if isinstance(found, Failure):
                    first = batch.questions[0]
                    raise RunError(
                        f"The process for {first.model or 'measuring clips'} failed near {first.path}: "
                        f"{found.message}. Choose a smaller model, or free some memory, and run the "
                        "same command."
                    )
                yield found

    def _model_process(self) -> Executor:
        if self._models is None:
            self._models = LocalExecutor(1, _PATIENCE_SECONDS)
            self.callback(self._models.close)
        return self._models

    def load(self, question: Question) -> None:
        """Load a model ahead of the work, so that one that cannot be loaded stops the run at once."""
        list(self.answer(iter([Batch(questions=(question,))]), question.kind, Meter(1, None)))
