"""ClipDataset under a real DataLoader."""

import json
import os
import subprocess
import sys

import pytest

import audionorm
from tests import kit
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


TRAINING = """
import json, sys, torch, audionorm
rank = int(sys.argv[1])
torch.distributed.init_process_group("gloo", "file://" + sys.argv[2], rank=rank, world_size=2)
dataset, seen = audionorm.ClipDataset("out"), []
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
sampler = dataset.batch_sampler(2)
for batch in torch.utils.data.DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate):
    model(batch["audio"][..., None]).sum().backward()
    seen += batch["id"]
print(json.dumps(seen))
"""


@kit.needs_linux
def test_two_processes_under_ddp_share_an_epoch(raw, out, run, tmp_path):
    for at in range(7):
        kit.write(raw / f"{at}.wav", kit.noise(4000 * (at + 1), at))
    run()
    commands = (
        [sys.executable, "-c", TRAINING, str(rank), tmp_path / "group"] for rank in range(2)
    )
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    ranks = [subprocess.Popen(command, stdout=subprocess.PIPE, env=env) for command in commands]
    seen = [json.loads(process.communicate(timeout=120)[0]) for process in ranks]
    assert all(seen)
    assert sorted(seen[0] + seen[1]) == [row["id"] for row in kit.manifest(out)]


def test_an_int8_layer_gives_a_row_the_same_result_in_any_batch():
    import torch

    from audionorm.models.int8 import Int8Linear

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

    from audionorm.models.int8 import use_int8

    monkeypatch.setattr(torch.backends.quantized, "engine", "qnnpack")  # As on ARM.
    with torch.no_grad():
        model, rows = torch.nn.Sequential(torch.nn.Linear(64, 32)), torch.randn(4, 64)
        expected = model(rows)
        use_int8(model)
        assert torch.equal(model(rows), expected)
