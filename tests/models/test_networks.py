"""The parts of the networks that are ours. These import torch, and download no model."""

import itertools
import json

import numpy as np
import pytest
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


@pytest.mark.full
def test_our_pass_through_whispers_layers_equals_that_of_transformers():
    import torch
    import transformers

    from audionorm.models.networks.whisper_layers import Decoder, encode

    torch.manual_seed(0)
    sizes = {"d_model": 24, "encoder_layers": 2, "decoder_layers": 2, "max_source_positions": 20}
    config = transformers.WhisperConfig(**sizes, init_std=0.3, attn_implementation="eager")
    model = transformers.WhisperForConditionalGeneration(config).eval()
    features, tokens = torch.randn(3, 80, 40), torch.randint(100, (3, 4))
    with torch.no_grad():
        theirs = model(features, decoder_input_ids=tokens, output_attentions=True)
        decoder = Decoder(model, encode(model, features), [[1, 2]])
        decoder.step(tokens[:, :3].tolist())
        rows = decoder.keep_rows([1, 2])
        logits, attention = decoder.step(tokens[rows, 3:].tolist())
    assert torch.allclose(logits, theirs.logits[rows, -1], atol=1e-3)
    assert torch.allclose(attention, theirs.cross_attentions[1][rows, 2, -1], atol=1e-4)


@pytest.mark.full
def test_a_multilingual_ctc_model_in_16_bits_takes_the_vocabulary_of_each_language(tmp_path):
    import transformers
    from safetensors.torch import save_file

    from audionorm import ConfigError
    from audionorm.models.networks.ctc import CtcNetwork

    vocabularies = {
        language: {token: index for index, token in enumerate(["<pad>", "<unk>", "|", *letters])}
        for language, letters in (("eng", "abcd"), ("hin", "कितब"))
    }
    (tmp_path / "vocab.json").write_text(json.dumps(vocabularies))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(
        tmp_path / "vocab.json", target_lang="eng", bos_token=None, eos_token=None
    )
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "conv_dim": [8] * 7,
    }
    config = transformers.Wav2Vec2Config(
        **sizes, vocab_size=7, adapter_attn_dim=2, do_stable_layer_norm=True
    )
    model = transformers.Wav2Vec2ForCTC(config).half()
    for part in (tokenizer, transformers.Wav2Vec2FeatureExtractor(), model):
        part.save_pretrained(tmp_path)
    adapter = {name: weights.detach() * 0 for name, weights in model._get_adapters().items()}
    adapter["lm_head.bias"][4] = 9  # It hears only the vowel sign.
    save_file(adapter, tmp_path / "adapter.hin.safetensors")

    network, samples = CtcNetwork(str(tmp_path), "cpu"), np.ones(8000, np.float32)
    assert network.align(samples, "ि", "hi").text == "ि"
    assert network.align(samples, "ि", "hi").gap < 10 < network.align(samples, "क", "hi").gap
    with pytest.raises(ConfigError, match="does not know the language ru"):
        network.align(samples, "да", "ru")
