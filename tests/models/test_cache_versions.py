"""A model's result is reused for the same bytes and the same weights, wherever they lie."""

import os
import shutil
from pathlib import Path

import pytest

from audionorm.inputs import InputFileSystem, local_file
from audionorm.models import ModelInput, ModelRunner, ResultCache
from audionorm.store import Output
from tests.kit import fill
from tests.models.test_runner import Spy
from tests.store.test_reuse import overwrite, twins


@pytest.fixture
def new_results(kept_process, out):
    """Runs a model on a whole file, as a new run of one output does. Gives how much it computed."""

    def run(model, path):
        with InputFileSystem() as fs:
            runner = ModelRunner(fs, kept_process, cache=ResultCache(Output(str(out))))
            runner.run([(model, ModelInput(file=local_file(str(path)), seconds=1))])
        return runner.new_results

    return run


def test_a_file_is_known_by_its_bytes(raw, new_results):
    one, other = twins(raw)
    assert new_results(Spy(), one) == 1
    assert new_results(Spy(), shutil.copy(one, "copy.wav")) == 0
    overwrite(one, other.read_bytes())
    assert new_results(Spy(), one) == 1


def test_a_model_in_a_folder_is_known_by_its_bytes(raw, new_results):
    (path,) = fill(raw, 1)
    os.mkdir("model")
    weights = Path("model/weights.bin")
    weights.write_bytes(b"first")
    model = Spy(checkpoint=os.path.abspath("model"))
    assert new_results(model, path) == 1
    weights.write_bytes(b"first")
    Path("model/README.md").write_text("A new card.")
    assert new_results(model, path) == 0
    overwrite(weights, b"other")
    assert new_results(model, path) == 1


def test_a_model_from_the_hub_is_known_by_its_commit_while_it_is_here(
    raw, new_results, monkeypatch
):
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", os.path.abspath("hub"))
    (path,) = fill(raw, 1)
    model = Spy(checkpoint="someone/model")
    for commit, expected in (("a" * 40, 1), ("a" * 40, 0), ("b" * 40, 1)):
        for name, content in (("refs/main", commit), (f"snapshots/{commit}/config.json", "{}")):
            file = Path("hub/models--someone--model", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)
        assert new_results(model, path) == expected
    shutil.rmtree("hub")
    assert new_results(model, path) == 0
