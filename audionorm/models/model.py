"""The interface of a model: a `Segmenter` cuts a recording, and an `Annotator` describes clips."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, ClassVar, Generic, Self, TypeVar

from msgspec.structs import asdict, replace

from audionorm.audio import Cue, DecodeOptions, Recording
from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat, unreported
from audionorm.core.record import Record
from audionorm.core.records import AudioRef, LabelledClip, Source
from audionorm.core.segmentation import Segmentation
from audionorm.targets import Settings

Result = TypeVar("Result", bound=Record)

MODEL_RATE = 16000
LONGEST_SECONDS = 30
"""Whisper takes no more at once, and wav2vec2's memory grows with the square of the length."""

device_notes: set[str] = set()
"""What the networks of this process had to do about a GPU that failed."""


class ReadOptions(Record, frozen=True, kw_only=True):
    """How a file becomes mono samples."""

    decode: DecodeOptions = DecodeOptions()
    downmix: int | str = "auto"
    max_seconds: int = 0
    """If it is not 0, only about so much of the file's start is read."""


class ModelInput(Record, frozen=True, kw_only=True):
    """Some audio for a model, and what is already known about it."""

    file: AudioRef
    content_id: str = ""
    """A hash of its samples, under which results are cached. Without one, the file's bytes are hashed."""

    seconds: float
    """The length. For a file that has not been decoded, a guess from its size."""

    read_options: ReadOptions = ReadOptions()
    span_ms: tuple[int, int] | None = None
    """The start and the end of a part of the file. With None, it is the whole file."""

    pauses_ms: tuple[int, ...] = ()
    """The times, from its start, at which its transcript is to be divided."""

    cues: tuple[Cue, ...] = ()
    language: str | None = None
    text: str = ""
    segmentation: Segmentation | None = None

    @property
    def size(self) -> int:
        """Its share of the work: the milliseconds of its audio."""
        return round(1000 * self.seconds)

    @property
    def weight(self) -> int:
        return (self.segmentation.weight if self.segmentation else 1) + len(self.cues) // 20

    def open(self, rate: int) -> Recording | None:
        """The whole file at a rate, or None if it cannot be read or is empty."""
        return _open_recording(self.file, self.content_id, self.read_options, rate) or None


@lru_cache(maxsize=1)
def _open_recording(
    file: AudioRef, _content_id: str, options: ReadOptions, rate: int
) -> Recording | None:
    """The last recording is kept, so that the parts of a file are decoded once."""
    try:
        return Recording.from_file(file, options.decode, options.downmix, rate, options.max_seconds)
    except DecodeError:
        return None


class Model(Record, Generic[Result], frozen=True, kw_only=True):
    """A model and its options. The fields are the options, and each needs a default.

    It is a small value that is sent to workers. `load` gives the network that does the work.
    """

    name: ClassVar[str]
    """Names its folder in the cache."""

    revision: ClassVar[int] = 1
    """Raise it when the same input would give another result."""

    result_type: ClassVar[type[Record]]
    rate: ClassVar[int] = MODEL_RATE
    batch_size: ClassVar[int] = 1
    batch_seconds: ClassVar[int] = 0
    """If it is not 0, a batch also ends at so much audio, and holds inputs in their own order."""

    extra: ClassVar[str | None] = None
    """The optional part of the install that it needs."""

    weights_package: ClassVar[str | None] = None
    """The library that its weights come with, if it has no `checkpoint`."""

    is_neural: ClassVar[bool] = True
    """A neural model runs in the device process. Plain signal processing runs in all workers."""

    skips_crashes: ClassVar[bool] = False
    """Whether an input that crashes its process gets no result. Otherwise the run stops."""

    stage: ClassVar[str | None] = "Running a model"
    """Its name in the display of progress. With None, it is too quick to show."""

    portion: ClassVar[float] = 0.05
    """About how much it takes of the time that a run has left."""

    checkpoint: str = ""
    """The name on the hub or the folder of its weights, if there is a choice."""

    @property
    def title(self) -> str:
        """Its name in messages."""
        return self.checkpoint or self.name

    @classmethod
    def for_settings(cls, settings: Settings) -> Self | None:
        """The model with its options, if the settings turn it on. A registered model defines this."""
        return None

    def load(self, device: str) -> Any:
        """The network, on `auto`, `cpu`, `cuda` or `cuda:N`. Import heavy libraries in here."""
        return None

    def predict(
        self, inputs: Sequence[ModelInput], network: Callable[[], Any]
    ) -> Sequence[Result | None]:
        """A result for each input that can be read. `network` is called only if there is one."""
        raise NotImplementedError


class Segmenter(Model[Segmentation], frozen=True, kw_only=True):
    """A model that finds the segments of a whole recording, before it is cut into clips."""

    result_type = Segmentation
    skips_crashes = True  # Decoding the source names its fault afterwards.
    reports_progress: ClassVar[bool] = False
    """Otherwise it is quick, and the decoding shows how far it is."""

    @classmethod
    def for_source(cls, source: Source, settings: Settings) -> Self | None:
        """The model for a source that is cut at pauses or trimmed, if that source needs it."""
        return cls.for_settings(settings)

    def segment(self, network: Any, recording: Recording, known: Segmentation) -> Segmentation:
        """The segments that earlier models found, with this model's added."""
        raise NotImplementedError

    def predict(
        self, inputs: Sequence[ModelInput], network: Callable[[], Any]
    ) -> list[Segmentation | None]:
        results: list[Segmentation | None] = []
        for model_input in inputs:
            with unreported() if self.reports_progress else nullcontext():
                recording = model_input.open(self.rate)
            if recording:
                known = model_input.segmentation or Segmentation()
                results.append(self.segment(network(), recording, known))
            else:
                results.append(None)
        return results


class Annotator(Model[Result], frozen=True, kw_only=True):
    """A model that describes each clip of a batch."""

    def annotate(
        self, network: Any, inputs: Sequence[ModelInput], audio: Sequence[Any]
    ) -> Sequence[Result]:
        """A result for each input. `audio` holds what `read` gave for it."""
        raise NotImplementedError

    def apply(self, clip: LabelledClip, result: Result) -> LabelledClip:
        """The clip with its result. By default, each field of the result becomes a score."""
        return replace(clip, scores=clip.scores | asdict(result))

    def read(self, model_input: ModelInput) -> Any:
        """The input as mono float32 samples at the model's rate, or None if it has none."""
        with unreported():  # It may be a short part of a long file.
            recording = model_input.open(self.rate)
        heartbeat(0 if self.batch_seconds else model_input.seconds)  # Such a model reports its own.
        if not recording:
            return None
        start, end = 0, len(recording)
        if model_input.span_ms:
            start, end = (time_ms * self.rate // 1000 for time_ms in model_input.span_ms)
        samples = recording.read(start, min(end, len(recording)))
        return samples if len(samples) else None

    def predict(
        self, inputs: Sequence[ModelInput], network: Callable[[], Any]
    ) -> list[Result | None]:
        audio = [self.read(model_input) for model_input in inputs]
        readable = [index for index, samples in enumerate(audio) if samples is not None]
        if not readable:
            return [None] * len(inputs)
        results = self.annotate(
            network(), [inputs[index] for index in readable], [audio[index] for index in readable]
        )
        by_index = dict(zip(readable, results, strict=True))
        return [by_index.get(index) for index in range(len(inputs))]


Request = tuple[Model[Any], ModelInput]
"""A model, and one input for it."""
