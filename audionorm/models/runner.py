"""Run models: the cache, the batches, the device, failures, and the time that a run would take."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from audionorm.core.errors import RunError
from audionorm.core.extras import has_extra, install_advice
from audionorm.core.index import Table
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.records import AudioRef, Failure
from audionorm.inputs import InputFileSystem, map_files
from audionorm.models import inference
from audionorm.models.cache import ResultCache
from audionorm.models.file_hash import FileHasher, input_to_hash
from audionorm.models.inference import Batch, ModelLoadError
from audionorm.models.model import Model, ModelInput, Request, Result, Segmenter
from audionorm.workers import Executor


class _Work:
    """The inputs that one model has no result for, in the order for batching."""

    def __init__(self, model: Model[Any]) -> None:
        self.inputs = Table(ModelInput)
        self.size = 0
        self._model = model

    def add(self, model_input: ModelInput) -> None:
        """An archive is read in order, the parts of a file stay together, and like lengths meet."""
        file = model_input.file
        place_in_archive = file.stored.order if file.stored else ""
        parent = file.path if model_input.span_ms else ""
        order = 0 if self._model.batch_seconds else model_input.seconds
        self.inputs.add(f"{place_in_archive}{parent}\0{order:012.3f}", model_input)
        self.size += model_input.size

    def batches(self) -> Iterator[Batch]:
        most_seconds = self._model.batch_seconds or math.inf
        inputs: list[ModelInput] = []
        seconds = 0.0
        for model_input in self.inputs:
            inputs.append(model_input)
            seconds += model_input.seconds
            if len(inputs) == self._model.batch_size or seconds >= most_seconds:
                yield Batch(tuple(inputs))
                inputs, seconds = [], 0.0
        if inputs:
            yield Batch(tuple(inputs))


class _WorkByModel(dict[Model[Any], _Work]):
    def __missing__(self, model: Model[Any]) -> _Work:
        return self.setdefault(model, _Work(model))


class _Forecast(NamedTuple):
    model: Model[Any]
    work: _Work
    passes: float


class ModelRunner:
    """Runs models on the inputs whose results are not in its cache.

    Call `run` with all inputs of a step, and then `result` for each. In a dry run, `run` only notes
    what is missing, and `estimate_seconds` says how long that would take.
    """

    def __init__(
        self,
        fs: InputFileSystem,
        executor: Executor,
        *,
        workers: Executor | None = None,
        device: str = "auto",
        cache: ResultCache | None = None,
        required: Sequence[Model[Any]] = (),
        load_advice: str = "",
        progress: ProgressCallback | None = None,
        dry_run: bool = False,
    ) -> None:
        """Models run on `executor`. Those that are not neural run on `workers`, if it is given.

        `required` are the models that the run is sure to need. `load_advice` is added to the message
        when one cannot be loaded.
        """
        self.cache = cache or ResultCache()
        self.required = tuple(required)
        self.dry_run = dry_run
        self.new_results = 0
        """How many results neural models have computed in this run."""

        self.notes: set[str] = set()
        """What had to be done about a GPU or a model that failed."""

        self._fs = fs
        self._executor = executor
        self._workers = workers or executor
        self._device = device
        self._load_advice = load_advice
        self._progress = progress
        self._networks = [model for model in self.required if model.is_neural]
        self._forecasts: list[_Forecast] = []
        self._are_loaded = False

    @property
    def uses_networks(self) -> bool:
        """Whether the settings call for a neural model."""
        return bool(self._networks)

    @property
    def has_forecast(self) -> bool:
        """Whether a dry run has met work for a neural model."""
        return bool(self._forecasts)

    def also_require(self, models: Iterable[Model[Any]], load_advice: str) -> None:
        """Add networks whose need shows only during the run."""
        self._networks = list(dict.fromkeys([*self._networks, *models]))
        self._load_advice = f"{self._load_advice} {load_advice}".strip()

    def require_extras(self) -> None:
        """Raise RunError if a required model needs a part of the install that is missing."""
        # `speech` includes the other extras, so the user has to install only once.
        for model in sorted(self._networks, key=lambda model: model.extra != "speech"):
            if model.extra and not has_extra(model.extra):
                raise self._cannot_load(
                    f"The settings call for the model {model.title}, whose libraries are not "
                    f"installed. {install_advice(model.extra)}."
                )

    def load(self) -> None:
        """Load the required models now, so that a fault in one stops the run before its work."""
        if not self._are_loaded:
            for model in self._networks:
                if failure := self._load(model):
                    raise self._cannot_load(failure)
            self._are_loaded = True

    def run(self, requests: Iterable[Request], *, if_possible: bool = False) -> None:
        """Compute and cache the results that are missing.

        With `if_possible`, a model that cannot be loaded gives no results, and a note.
        """
        for model, work in self._missing(self._with_hashes(requests)).items():
            if if_possible and (failure := self._load(model)):
                self.notes.add(f"{model.stage} was left out. {failure}")
            elif not self.dry_run:
                self._compute(model, work)
            elif model.is_neural:
                self._forecasts.append(_Forecast(model, work, 1))
        if not self.dry_run:
            self.cache.save()

    def _load(self, model: Model[Any]) -> str:
        return str(self._call(inference.load, model, Batch(), "while loading"))

    def _cannot_load(self, message: str) -> RunError:
        return RunError(f"{message} {self._load_advice}".rstrip())

    def _with_hashes(self, requests: Iterable[Request]) -> Iterator[Request]:
        """The requests. Those for files that are new or may have changed come last, once hashed."""
        postponed = _WorkByModel()
        for model, model_input in requests:
            if self.cache.needs_hash(model_input) and not self.dry_run:
                postponed[model].add(model_input)
            else:
                yield model, model_input
        for model, work in postponed.items():
            to_hash = ((FileHasher(), input_to_hash(waiting.file)) for waiting in work.inputs)
            for hasher, files_to_hash in self._missing(to_hash).items():
                self._compute(hasher, files_to_hash)
            yield from ((model, model_input) for model_input in work.inputs)

    def _compute(self, model: Model[Any], work: _Work) -> None:
        for results in self._predict(model, work):
            self.cache.add(model, results)
            if model.is_neural:
                self.new_results += len(results)

    def result(self, model: Model[Result], model_input: ModelInput) -> Result | None:
        """The result for an input that was run, or None if its audio cannot be read."""
        return self.cache.get(model, model_input)

    def forecast(self, requests: Iterable[Request], passes: float = 1) -> None:
        """Add the missing results to the estimate, as if each were computed `passes` times."""
        neural = (request for request in requests if request[0].is_neural)
        for model, work in self._missing(neural).items():
            self._forecasts.append(_Forecast(model, work, passes))

    def estimate_seconds(self, duration_of: Callable[[AudioRef], float]) -> float:
        """The time that the forecast work would take, by timing each model on a little audio.

        `duration_of` gives the seconds of a source's file, or 0 if it cannot be read.
        """
        units = defaultdict[Model[Any], float](float)
        longest: dict[Model[Any], ModelInput] = {}
        for model, work, passes in self._forecasts:
            for model_input in work.inputs:
                if isinstance(model, Segmenter):
                    model_input = replace(model_input, seconds=duration_of(model_input.file))
                if not model_input.seconds:
                    continue
                units[model] += passes * model_input.seconds
                if model not in longest or model_input.seconds > longest[model].seconds:
                    longest[model] = model_input
        total = 0.0
        for model, example in longest.items():
            where = f"near {example.file.path}"
            unit_seconds = self._call(inference.time_one_second, model, Batch((example,)), where)
            total += units[model] * unit_seconds
        return total

    def _missing(self, requests: Iterable[Request]) -> dict[Model[Any], _Work]:
        """For each model, the distinct inputs that have no result."""
        missing = _WorkByModel()
        seen = Table(bool)
        for model, model_input in requests:
            if self.cache.get(model, model_input) is not None:
                continue
            key = model.name + self.cache.key(model, model_input)
            if key not in seen:
                seen.add(key, True)
                missing[model].add(model_input)
        return missing

    def _predict(
        self, model: Model[Result], work: _Work
    ) -> Iterator[list[tuple[ModelInput, Result]]]:
        """The results, a few at a time and in any order. An input that cannot be read has none."""
        meter = Meter(
            work.size, self._progress if model.stage else None, model.stage or "", model.portion
        )
        # A segmenter's work is the first of a run, so the other models have to load before it.
        load_first = self._networks if isinstance(model, Segmenter) and model.is_neural else []
        predict = partial(inference.predict, load_first=load_first)
        for outcomes in self._map(predict, model, work.batches(), meter):
            results = []
            for batch, outcome in outcomes:
                if not isinstance(outcome, Failure):
                    self.notes.update(outcome.notes)
                    pairs = zip(batch.inputs, outcome.results, strict=True)
                    results += [pair for pair in pairs if pair[1] is not None]
                elif not model.skips_crashes:
                    raise _process_failed(model, f"near {batch.files[0].path}", outcome)
            yield results

    def _call(
        self, function: Callable[..., Any], model: Model[Any], batch: Batch, where: str
    ) -> Any:
        [[(_, outcome)]] = self._map(function, model, [batch], Meter(0, None))
        if isinstance(outcome, Failure):
            raise _process_failed(model, where, outcome)
        return outcome

    def _map(
        self,
        function: Callable[..., Any],
        model: Model[Any],
        batches: Iterable[Batch],
        meter: Meter,
    ) -> Iterator[list[tuple[Batch, Any]]]:
        """Call a function of `inference` on each batch, in the processes that run the model."""
        function = partial(function, model=model, device=self._device)
        try:
            if model.is_neural:  # Each batch travels alone, so its results are cached at once.
                yield from map_files(self._fs, self._executor, function, batches, meter)
            else:
                yield from map_files(
                    self._fs, self._workers, function, batches, meter, total_size=meter.total
                )
        except ModelLoadError as cause:
            raise self._cannot_load(str(cause)) from None


def _process_failed(model: Model[Any], where: str, failure: Failure) -> RunError:
    return RunError(
        f"The process for {model.title} failed {where}: {failure.message}. "
        "Choose a smaller model, or free some memory, and run the same command."
    )
