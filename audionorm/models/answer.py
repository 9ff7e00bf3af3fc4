"""Answer a batch of questions. This runs in a worker, and models stay loaded in it."""

from functools import cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from audionorm.audio import (
    FULL_SCALE,
    Activity,
    Samples,
    as_float,
    cut_at_silences,
    frame_power,
    probe,
)
from audionorm.core.errors import DecodeError, load
from audionorm.core.progress import heartbeat, unreported
from audionorm.models.questions import MODEL_RATE, Answer, Batch, Question
from audionorm.models.recording import recording_of

_MODELS = {
    "activity": "audionorm.models.activity:ActivityModel",
    "recognize": "audionorm.models.whisper:Whisper",
    "force": "audionorm.models.ctc:Aligner",
}
_SNR_FRAMES = 2**22
"""Of a longer clip, only the start is measured."""

_PER_MS = MODEL_RATE // 1000
_FRAME, _BLOCK = 10 * _PER_MS, 30_000 * _PER_MS


def answer(batch: Batch, device: str) -> list[Answer]:
    """The answers, in order. A question without a path only loads its model."""
    first = batch.questions[0]
    one_by_one = {"snr": _measure_snr, "fingerprint": _fingerprint, "survey": _survey}
    if first.kind in one_by_one:
        return list(map(one_by_one[first.kind], batch.questions))
    model = _model(first.kind, first.model, device)
    with unreported():
        audio = list(map(_read, batch.questions))
    readable = [at for at, samples in enumerate(audio) if len(samples)]
    asked = [batch.questions[at] for at in readable], [audio[at] for at in readable]
    heard = dict(zip(readable, model(*asked) if readable else (), strict=True))
    heartbeat(sum(question.seconds for question in batch.questions), 1.0)
    return [heard.get(at, Answer()) for at in range(len(audio))]


@cache
def _model(kind: str, name: str, device: str) -> Any:
    return load("audionorm.models.loading:load_model")(_MODELS[kind], name, device)


def _read(question: Question) -> Samples:
    recording = question.path and recording_of(question.file, question.reading, question.audio)
    if not recording:
        return np.empty(0, np.float32)
    start, end = question.part or (0, len(recording))
    return recording.read(start * _PER_MS, min(len(recording), end * _PER_MS))


def _survey(question: Question) -> Answer:
    """A whole source: its speech, if the question names a model, and its phrases, if it asks for them."""
    recording = recording_of(question.file, question.reading, question.audio)
    if not recording:
        return Answer()
    speech = _model("activity", "", "cpu").speech_in(recording) if question.model else None
    found = Answer(audio=recording.digest, speech=None if speech is None else tuple(speech))
    if question.phrases is None:
        return found
    blocks = (recording.read(at, at + _BLOCK) for at in range(0, len(recording), _BLOCK))
    power, options = frame_power(blocks, _FRAME), question.phrases
    activity = Activity(power, _FRAME, len(recording), options.silence_db, speech, MODEL_RATE)
    spans = [span for span in cut_at_silences(activity, options, MODEL_RATE) if not span.reason]
    return replace(found, phrases=tuple((s.start // _PER_MS, s.end // _PER_MS) for s in spans))


def _measure_snr(question: Question) -> Answer:
    """The 90th over the 5th percentile of the power of 20 ms. 16-bit noise is the least floor."""
    try:
        with probe(question.file) as stream:
            block, rate = stream.read(_SNR_FRAMES), stream.info.sample_rate
    except DecodeError:
        return Answer()
    if block is None:
        return Answer()
    power = frame_power([as_float(block if block.shape[1] > 1 else block[:, 0])], rate // 50)
    floor, speech = np.percentile(np.maximum(power, 1 / (12 * FULL_SCALE**2)), [5, 90])
    return Answer(snr_db=round(float(10 * np.log10(speech / floor)), 1))


def _fingerprint(question: Question) -> Answer:
    from audionorm.audio import RATE, fingerprint

    if not (recording := recording_of(question.file, question.reading, question.audio, RATE)):
        return Answer()
    blocks = (recording.read(at, at + 10 * RATE) for at in range(0, len(recording), 10 * RATE))
    return Answer(fingerprint=fingerprint(blocks).astype("<u4").tobytes())
