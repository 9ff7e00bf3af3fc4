"""ClipDataset's lengths, its padding, and its batches by duration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audionorm
from audionorm.store.batches import DurationSampler
from tests.imitations import append
from tests.kit import clips, manifest, noise, write


@pytest.fixture
def dataset(raw, out, run):
    for index in range(7):
        write(raw / f"{index}.wav", noise(4000 * (index + 1), index))
    append(
        raw / "metadata.csv",
        "path,text,mood",
        "0.wav,Hi.,calm",
        *(f"{index}.wav,Hello.," for index in range(1, 7)),
    )
    run(language="en")
    return audionorm.ClipDataset(out)


def test_a_batch_is_padded_with_zeros_and_has_the_columns(dataset, out):
    assert dataset.lengths == [row["num_samples"] for row in manifest(out)]
    batch = dataset.collate([dataset[0], dataset[2]])
    assert np.asarray(batch["lengths"]).tolist() == [4000, 12000]
    assert np.array_equal(np.asarray(batch["audio"])[0] * 32768, np.pad(clips(out)[0], (0, 8000)))
    assert batch["extra"] == {"mood": ["calm", ""]}
    assert batch["language"] == ["en"] * 2
    assert batch["text"] == ["Hi.", "Hello."]


def test_what_cannot_be_loaded_is_an_error(dataset, out):
    with pytest.raises(audionorm.ConfigError, match="no val split, only train"):
        audionorm.ClipDataset(out, "val")
    with pytest.raises(audionorm.ConfigError, match=r"lasts 1\.75 s"):
        dataset.batch_sampler(1)


@given(
    st.lists(st.integers(1, 100), min_size=1, max_size=60),
    st.integers(100, 500),
    st.integers(1, 5),
    st.booleans(),
)
def test_ranks_get_as_many_batches_and_every_clip(lengths, limit, ranks, shuffle):
    samplers = [
        DurationSampler(lengths, limit, shuffle=shuffle, seed=3, rank=index, world_size=ranks)
        for index in range(ranks)
    ]
    batches = [batch for sampler in samplers for batch in sampler]
    assert {len(sampler) for sampler in samplers} == {len(batches) / ranks}
    assert all(len(batch) * max(lengths[index] for index in batch) <= limit for batch in batches)
    taken = [index for batch in batches for index in batch]
    assert set(taken) == set(range(len(lengths)))
    assert len(taken) == max(len(lengths), len(batches))


def test_an_epoch_has_its_own_order_which_can_be_had_again():
    sampler = DurationSampler(range(100, 200), 1000, shuffle=True, seed=0, rank=0, world_size=1)
    epochs = []
    for epoch in (0, 1, 0):
        sampler.set_epoch(epoch)
        epochs.append(list(sampler))
    assert epochs[0] == epochs[2] != epochs[1]
