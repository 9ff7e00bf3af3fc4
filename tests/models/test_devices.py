"""A device that fails gives way to the next. The CPU in 16 and 64 bits stands in for a faulty GPU."""

import os
import subprocess
import sys

import pytest

from audionorm.models.model import device_notes


@pytest.fixture
def placed():
    """Makes a layer that doubles, and has a `fault` in its first place."""
    import torch

    from audionorm.models.networks.runtime import Place, PlacedModule, require_finite

    def make(fault, first=None):
        def apply(module, values):
            is_faulty = module.weight.dtype == torch.float16
            rows = torch.tensor(values, dtype=module.weight.dtype, device=module.weight.device)
            doubled = rows * module.weight[0, 0]
            return fault(doubled) if is_faulty else doubled

        def load():
            layer = torch.nn.Linear(1, 1)
            torch.nn.init.constant_(layer.weight, 2)
            return layer

        def run(values):
            results = apply(module.module, values)
            require_finite(results)
            return results.tolist()

        places = [
            first or Place("cpu:0", torch.float16),
            Place("cpu:0", torch.float64),
            Place("cpu"),
        ]
        module = PlacedModule("The toy", places, load, apply, for_cpu=lambda _: None)
        return module, module.map(run, [1.0, 2.0, 3.0, 4.0], 4)

    yield make
    device_notes.clear()


def test_a_device_that_works_is_used_without_a_note(placed):
    module, results = placed(lambda values: values)
    assert results == [2, 4, 6, 8]
    assert str(module.place) == "cpu:0 in 16 bits"
    assert not device_notes


def without_kernels(values):
    raise RuntimeError("CUDA error: no kernel image is available\nMore lines")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda values: values * 0.5, "its answer to a known input is wrong"),
        (lambda values: values * float("nan"), "its answer to a known input is wrong"),
        (lambda values: values / (values < 5), "its results are not numbers"),
        (without_kernels, "CUDA error: no kernel image is available"),
    ],
)
def test_a_device_that_fails_gives_way_with_a_note(placed, fault, reason):
    _, results = placed(fault)
    assert results == [2, 4, 6, 8]
    assert device_notes == {
        f"The toy cannot run on cpu:0 in 16 bits: {reason}. It goes on with cpu:0 in 64 bits."
    }


@pytest.mark.parametrize(("room", "bits"), [(1, 16), (0, 64)])
def test_a_device_that_runs_out_of_memory_gets_smaller_batches_first(placed, room, bits):
    import torch

    def fault(values):
        if room < len(values) <= 4:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return values

    module, results = placed(fault)
    assert results == [2, 4, 6, 8]
    assert str(module.place) == f"cpu:0 in {bits} bits"
    assert any("smaller batches" in note for note in device_notes)


def test_a_gpu_that_is_not_there_gives_way(placed):
    from audionorm.models.networks.runtime import Place

    _, results = placed(lambda values: values, first=Place("cuda:63"))
    assert results == [2, 4, 6, 8]
    assert "cannot run on cuda:63" in device_notes.pop()


def test_the_processes_of_one_machine_claim_its_gpus_in_turn(tmp_path):
    script = "from audionorm.workers import claim_gpu; print(claim_gpu(2), flush=True); input()"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes, claims = [], []
    for _ in range(2):
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        processes.append(
            subprocess.Popen([sys.executable, "-c", script], env=environment, **options)
        )
        claims.append(int(processes[-1].stdout.readline()))
    for process in processes:
        process.communicate("\n")
    assert claims == [0, 1]
