"""The parts of the networks that are ours. These import torch, but load no model."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st


@given(st.lists(st.integers(1, 2), max_size=3), st.integers(1, 5), st.integers(0, 99))
def test_the_forced_path_is_the_best_of_all_that_spell_the_text(tokens, frames, seed):
    import torch

    from audionorm.models.networks.ctc import forced_path

    emissions = np.random.default_rng(seed).normal(size=(frames, 3)).astype(np.float32)
    paths = [
        list(path)
        for path in itertools.product(range(3), repeat=frames)
        if [token for token, _ in itertools.groupby(path) if token] == tokens
    ]
    best = max(paths, key=lambda path: emissions[range(frames), path].sum(), default=None)
    assert forced_path(torch.from_numpy(emissions), tokens, 0) == best


def test_an_int8_layer_gives_a_row_the_same_result_in_any_batch():
    import torch

    from audionorm.models.networks.int8 import Int8Linear

    torch.manual_seed(0)
    with torch.no_grad():
        layer, rows = (
            torch.nn.Linear(64, 32),
            torch.randn(4, 64) * torch.tensor([[1], [50], [1], [9]]),
        )
        small = Int8Linear(layer)
        assert torch.equal(small(rows)[:1], small(rows[:1]))
        assert torch.allclose(small(rows[:1]), layer(rows[:1]), atol=0.05)


def test_a_build_without_the_int8_kernel_keeps_its_layers(monkeypatch):
    import torch

    from audionorm.models.networks.int8 import use_int8

    monkeypatch.setattr(torch.backends.quantized, "engine", "qnnpack")  # As on ARM.
    with torch.no_grad():
        model, rows = torch.nn.Sequential(torch.nn.Linear(64, 32)), torch.randn(4, 64)
        expected = model(rows)
        use_int8(model)
        assert torch.equal(model(rows), expected)
