"""ClipDataset under a real DataLoader."""

import pytest

import audionorm
from tests.kit import clips, fill


def test_an_epoch_of_samplernn(raw, out, run):
    import torch

    fill(raw, 5, 8 * 640, name="f{}.flac")
    run(profile="samplernn", chunk={"samples": 640}, trainer={"batch_size": 16})
    batches = list(torch.utils.data.DataLoader(audionorm.ClipDataset(out), 16, num_workers=1))
    assert [(*batch["audio"].shape, batch["audio"].dtype) for batch in batches] == [
        (n, 640, torch.float32) for n in (16, 16, 8)
    ]
    assert (batches[0]["audio"][3] * 32768).tolist() == clips(out)[3].tolist()
    assert (batches[0]["text"][0], batches[0]["speaker"][0], batches[0]["sample_rate"][0]) == (
        "",
        "",
        16000,
    )
    assert len(audionorm.ClipDataset(out, "train")) == 32


def test_an_epoch_of_pairs(raw, out):
    import torch

    for at, role in enumerate(("noisy", "clean")):
        fill(raw / role, 8, 20000, seed=10 * at)
    pairs = {role: raw / role for role in ("noisy", "clean")}
    audionorm.normalize(
        profile="paired", pairs=pairs, output=out, format="flac", trainer={"batch_size": 2}
    )
    batches = list(torch.utils.data.DataLoader(audionorm.ClipDataset(out), 2, shuffle=True))
    assert [
        {role: tuple(audio.shape) for role, audio in batch["audio"].items()} for batch in batches
    ] == [dict.fromkeys(pairs, (2, 64000))] * 4


def test_a_broken_clip_is_named(raw, out, run):
    fill(raw, 1)
    run()
    (path,) = out.glob("clips/*")
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(audionorm.AudionormError, match=path.name):
        audionorm.ClipDataset(out)[0]
