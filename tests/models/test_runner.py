"""The runner's cache, batches, failures and estimate, with models that need no network."""

import os
import sys
import time

import pytest
from msgspec.structs import replace

from audionorm.core.errors import RunError
from audionorm.core.record import Record
from audionorm.core.records import AudioRef
from audionorm.core.segmentation import Segmentation
from audionorm.inputs import InputFileSystem
from audionorm.models import Annotator, ModelInput, ModelRunner, ResultCache, Segmenter
from audionorm.store import Output
from tests.kit import fill, manifest, noise, write

FATAL_FRAMES = 4000
"""The length of audio on which these models end their process."""

COST = 0.02
"""The seconds that `Slow` takes for a second of audio."""


class Call(Record, frozen=True):
    batch_size: float
    beside_resampler: float


class Spy(Annotator[Call], frozen=True, kw_only=True):
    """Says how and where it was called."""

    name = "spy"
    result_type = Call
    batch_size = 3
    option: int = 0

    @classmethod
    def for_settings(cls, settings):
        return cls()

    def annotate(self, network, inputs, audio):
        if any(len(samples) == FATAL_FRAMES for samples in audio):
            os._exit(1)
        has_server = "audionorm.workers.resamplers.server" in sys.modules
        return [Call(len(audio), float(has_server))] * len(audio)


class Slow(Spy, frozen=True, kw_only=True):
    name = "slow"
    batch_size = 1

    def annotate(self, network, inputs, audio):
        time.sleep(COST * sum(map(len, audio)) / self.rate)
        return super().annotate(network, inputs, audio)


class Unloadable(Spy, frozen=True, kw_only=True):
    name = "unloadable"

    def load(self, device):
        raise OSError("no weights.")


class Fragile(Segmenter, frozen=True, kw_only=True):
    name = "fragile"

    @classmethod
    def for_settings(cls, settings):
        return cls()

    def segment(self, network, recording, known):
        if len(recording) == FATAL_FRAMES:
            os._exit(1)
        return known


@pytest.fixture
def new_runner(kept_process, raw, out):
    """Makes runners that share a folder for their caches, as the runs of one output do."""
    with InputFileSystem([str(raw)]) as fs:
        yield lambda **options: ModelRunner(
            fs, kept_process, cache=ResultCache(Output(str(out))), **options
        )


def input_of(path, seconds=1):
    return ModelInput(file=AudioRef(path=str(path)), content_id=path.name, seconds=seconds)


def test_inputs_go_in_batches_and_equal_ones_once(raw, new_runner):
    inputs = [input_of(path) for path in fill(raw, 4)]
    runner = new_runner()
    runner.run((Spy(), model_input) for model_input in inputs * 2)
    assert [runner.result(Spy(), model_input).batch_size for model_input in inputs] == [3, 3, 3, 1]
    assert runner.new_results == 4


def test_a_result_is_computed_again_only_if_its_content_options_or_revision_change(raw, new_runner):
    model_input = input_of(fill(raw, 1)[0])

    def new_results(model, model_input):
        runner = new_runner()
        runner.run([(model, model_input)])
        return runner.new_results

    class Revised(Spy, frozen=True, kw_only=True):
        revision = 2

    assert new_results(Spy(), model_input) == 1
    assert new_results(Spy(), model_input) == 0
    assert new_results(Spy(), replace(model_input, content_id="other")) == 1
    assert new_results(Spy(option=1), model_input) == 1
    assert new_runner().result(Revised(), model_input) is None


def test_a_torn_line_of_the_cache_costs_only_its_result(raw, out, new_runner):
    requests = [(Spy(), input_of(path)) for path in fill(raw, 2)]
    new_runner().run(requests)
    [cache_file] = out.glob(".audionorm/models/spy/*")
    cache_file.write_bytes(cache_file.read_bytes()[:-9])
    runner = new_runner()
    runner.run(requests)
    assert runner.new_results == 1


def test_a_file_that_cannot_be_read_gets_no_result_and_its_batch_does(raw, new_runner):
    (raw / "bad.wav").write_bytes(b"<html>")
    bad, good = input_of(raw / "bad.wav"), input_of(fill(raw, 1)[0])
    runner = new_runner()
    runner.run([(Spy(), bad), (Spy(), good)])
    assert runner.result(Spy(), bad) is None
    assert runner.result(Spy(), good).batch_size == 1


def test_a_crash_stops_an_annotator_and_costs_a_segmenter_one_file(raw, new_runner):
    fatal = input_of(write(raw / "fatal.wav", noise(FATAL_FRAMES)), seconds=0.25)
    good = input_of(fill(raw, 1)[0])
    runner = new_runner()
    runner.run([(Fragile(), fatal), (Fragile(), good)])
    assert runner.result(Fragile(), fatal) is None
    assert runner.result(Fragile(), good) == Segmentation()
    with pytest.raises(RunError, match=r"The process for spy failed near .*fatal\.wav"):
        runner.run([(Spy(), fatal)])


def test_a_model_that_cannot_be_loaded_is_named_with_the_cause_and_the_advice(new_runner):
    runner = new_runner(required=[Unloadable()], load_advice="Do without it.")
    with pytest.raises(RunError, match=r"unloadable cannot be loaded.*no weights.*Do without it"):
        runner.load()


def test_a_dry_run_estimates_the_time_of_the_missing_results(raw, out, run, register):
    register(Slow)
    write(raw / "long.wav", noise(16000 * 500))
    seconds = run(chunk={"seconds": 10}, dry_run=True).details["model_seconds"]
    assert 500 * COST <= seconds < 2 * 500 * COST
    assert not out.exists()


@pytest.mark.full
def test_the_resampler_shares_the_models_process_and_returns_after_their_crash(
    raw, out, run, register
):
    register(Fragile)
    register(Spy)
    fill(raw, 1, 96000, 48000)
    write(raw / "fatal.wav", noise(FATAL_FRAMES))
    result = run(resampler="torchaudio", chunk={"mode": "silence", "min_seconds": 1})
    assert result.details["resampler"] == "torchaudio"
    assert [row["scores"]["beside_resampler"] for row in manifest(out)] == [1]
