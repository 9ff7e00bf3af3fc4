"""Answer a batch of questions. This runs in a worker, and models stay loaded in it."""

import tempfile
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from audionorm.audio.downmix import downmix
from audionorm.audio.probe import probe
from audionorm.audio.resample import resample
from audionorm.dsp.arrays import FULL_SCALE, Samples, as_float
from audionorm.dsp.level import frame_power
from audionorm.errors import DecodeError, load
from audionorm.progress import heartbeat
from audionorm.resamplers.client import resampler_at
from audionorm.speech.questions import Answer, Batch, Question
from audionorm.types import AudioRef

MODEL_RATE = 16000
_MODELS = {
    "activity": "audionorm.speech.activity:ActivityModel",
    "recognize": "audionorm.speech.whisper:Whisper",
    "force": "audionorm.speech.ctc:Aligner",
}
_SNR_FRAMES = 2**22
"""Of a longer clip, only the start is measured."""

Model = Callable[[Sequence[Question], Sequence[Samples]], list[Answer]]
_loaded: dict[tuple[str, str, str], Model] = {}


def answer(batch: Batch, device: str) -> list[Answer]:
    """The answers, in order. A question without a path only loads its model."""
    first = batch.questions[0]
    if first.kind == "snr":
        return [replace(_measure_snr(question), key=question.key) for question in batch.questions]
    name = first.kind, first.model, device
    if name not in _loaded:
        _loaded[name] = load("audionorm.speech.loading:load_model")(
            _MODELS[first.kind], first.model, device
        )
    audio = {question: _read(question.path) for question in batch.questions if question.path}
    readable = {question: samples for question, samples in audio.items() if samples is not None}
    found = _loaded[name](list(readable), list(readable.values())) if readable else []
    heartbeat(sum(question.seconds for question in readable), 1.0)
    answers = dict(zip(readable, found, strict=True))
    return [replace(answers.get(question, Answer()), key=question.key) for question in audio]


def _read(path: str) -> Samples | None:
    try:
        with probe(AudioRef(path=path)) as stream:
            audio = resample(
                downmix(stream, "auto"), MODEL_RATE, resampler_at(None), tempfile.gettempdir()
            )
    except DecodeError:
        return None
    return np.concatenate(list(audio.samples.blocks(0, len(audio.samples))))


def _measure_snr(question: Question) -> Answer:
    """The 90th over the 5th percentile of the power of 20 ms. 16-bit noise is the least floor."""
    try:
        with probe(AudioRef(path=question.path)) as stream:
            block, rate = stream.read(_SNR_FRAMES), stream.info.sample_rate
    except DecodeError:
        return Answer()
    if block is None:
        return Answer()
    power = frame_power([as_float(block[:, 0])], rate // 50)
    floor, speech = np.percentile(np.maximum(power, 1 / (12 * FULL_SCALE**2)), [5, 90])
    return Answer(snr_db=round(float(10 * np.log10(speech / floor)), 1))
