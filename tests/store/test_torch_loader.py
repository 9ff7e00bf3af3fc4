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
    assert batches[0]["text"][0] == ""
    assert batches[0]["speaker"][0] == ""
    assert batches[0]["sample_rate"][0] == 16000
    assert len(audionorm.ClipDataset(out, "train")) == 32


def test_an_epoch_of_pairs(raw, out):
    import torch

    for index, role in enumerate(("noisy", "clean")):
        fill(raw / role, 8, 20000, seed=10 * index)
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
@pytest.mark.full
def test_two_processes_under_ddp_share_an_epoch(raw, out, run, tmp_path):
    for index in range(7):
        kit.write(raw / f"{index}.wav", kit.noise(4000 * (index + 1), index))
    run()
    commands = (
        [sys.executable, "-c", TRAINING, str(rank), tmp_path / "group"] for rank in range(2)
    )
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    ranks = [subprocess.Popen(command, stdout=subprocess.PIPE, env=env) for command in commands]
    seen = [json.loads(process.communicate(timeout=120)[0]) for process in ranks]
    assert all(seen)
    assert sorted(seen[0] + seen[1]) == [row["id"] for row in kit.manifest(out)]
