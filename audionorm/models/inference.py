"""What the runner asks of a worker: load a model, run it on a batch, or time it."""

import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from audionorm.core.errors import RunError, importing
from audionorm.core.extras import install_advice
from audionorm.core.record import Record
from audionorm.core.records import AudioRef
from audionorm.core.segmentation import Segmentation
from audionorm.models.model import Annotator, Model, ModelInput, Result, Segmenter, device_notes

_TIMED_CLIPS = 5
_TIMED_CLIP_SECONDS = 5

_networks: dict[tuple[str, str, str], Any] = {}
"""The networks that this process has loaded, by model, checkpoint and device."""


class ModelLoadError(RunError):
    """A model's libraries, files or device cannot be used."""


class Batch(Record, frozen=True):
    """Inputs for one model."""

    inputs: tuple[ModelInput, ...] = ()

    @property
    def size(self) -> int:
        return sum(model_input.size for model_input in self.inputs)

    @property
    def files(self) -> list[AudioRef]:
        return [model_input.file for model_input in self.inputs]

    def with_files(self, files: Sequence[AudioRef]) -> Self:
        pairs = zip(self.inputs, files, strict=True)
        inputs = tuple(replace(model_input, file=file) for model_input, file in pairs)
        return replace(self, inputs=inputs)


class Predictions(NamedTuple):
    results: list[Any]
    notes: list[str]


def load(_: Batch, model: Model[Any], device: str) -> str:
    """Load a model, and keep it in this process. If that fails, it gives the message."""
    try:
        _network(model, device)
    except ModelLoadError as cause:
        return str(cause)
    return ""


def predict(
    batch: Batch, model: Model[Result], device: str, load_first: Sequence[Model[Any]] = ()
) -> Predictions:
    """The results of a batch, in order. If any input can be read, `load_first` is loaded too."""

    def network() -> Any:
        for other in load_first:
            _network(other, device)
        return _network(model, device)

    return Predictions(list(model.predict(batch.inputs, network)), sorted(device_notes))


def time_one_second(batch: Batch, model: Segmenter | Annotator[Any], device: str) -> float:
    """The seconds that a second of audio takes, measured on the start of the batch's first file."""
    example = batch.inputs[0]
    options = replace(example.read_options, max_seconds=_TIMED_CLIPS * _TIMED_CLIP_SECONDS)
    example = replace(example, read_options=options, text="")
    network = _network(model, device)
    if isinstance(model, Segmenter):
        return _time_segmenter(model, network, example)
    return _time_annotator(model, network, example)


def _time_segmenter(model: Segmenter, network: Any, example: ModelInput) -> float:
    """Decoding counts, since each source is decoded for the model."""
    began = time.perf_counter()
    recording = example.open(model.rate)
    if not recording:
        return 0.0
    model.segment(network, recording, Segmentation())
    return (time.perf_counter() - began) / (len(recording) / model.rate)


def _time_annotator(model: Annotator[Any], network: Any, example: ModelInput) -> float:
    clip = replace(example, seconds=min(example.seconds, _TIMED_CLIP_SECONDS))
    clip = replace(clip, span_ms=(0, max(1, clip.size)))
    audio = model.read(clip)
    if audio is None:
        return 0.0
    model.annotate(network, [clip], [audio])  # The first call is slower than the others.
    count = min(_TIMED_CLIPS, model.batch_size)
    began = time.perf_counter()
    model.annotate(network, [clip] * count, [audio] * count)
    return (time.perf_counter() - began) / (count * clip.seconds)


def _network(model: Model[Any], device: str) -> Any:
    key = (model.name, model.checkpoint, device)
    if key not in _networks:
        _networks[key] = _load_or_explain(model, device)
    return _networks[key]


def _load_or_explain(model: Model[Any], device: str) -> Any:
    title = model.title
    if os.path.isabs(model.checkpoint) and not os.path.exists(model.checkpoint):
        raise ModelLoadError(
            f"The model {title} cannot be loaded: there is no such file or folder. Check its path."
        )
    try:
        with importing():
            return model.load(device)
    except RunError as failed_import:
        if not model.extra:
            raise
        raise ModelLoadError(
            f"The model {title} needs libraries that cannot be loaded ({failed_import.__cause__}). "
            f"{install_advice(model.extra)}."
        ) from None
    except Exception as cause:  # The hub, the files and the device each raise their own kinds.
        reason = str(cause).strip().partition("\n")[0] or repr(cause)
        raise ModelLoadError(
            f"The model {title} cannot be loaded (device: {device}): {reason[:300]} Check its "
            "name and the connection to huggingface.co, or give the path of a copy."
        ) from None
