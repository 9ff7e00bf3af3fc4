"""`make gpu-check`: torchaudio in batches, against soxr and against a plain loop over files."""

import time
from pathlib import Path

import numpy as np
import soxr
import torch
from torchaudio.functional import resample

from audionorm.workers.resamplers import torch_resampler
from benchmarks.peers import compare
from benchmarks.workloads import WORKLOADS


def stage(device):
    random = np.random.default_rng(0)
    arrays = [
        random.normal(0, 0.1, random.integers(96000, 480000)).astype(np.float32) for _ in range(256)
    ]
    batcher = torch_resampler.BatchResampler(device)

    def plain(array):
        options = {"resampling_method": "sinc_interp_kaiser", **torch_resampler.KAISER}
        return resample(torch.from_numpy(array).to(device), 48000, 22050, **options).cpu()

    ways = {
        "soxr, one core": lambda: [soxr.resample(array, 48000, 22050) for array in arrays],
        "torchaudio, file by file": lambda: [plain(array) for array in arrays],
        "audionorm's batches": lambda: [
            batcher.resample(arrays[index : index + 16], 48000, 22050)
            for index in range(0, 256, 16)
        ],
    }
    print("\nResampling alone, 48 to 22.05 kHz, transfers included, in times real time")
    for name, way in ways.items():
        way()
        start = time.perf_counter()
        way()
        print(f"  {name:<28}{sum(map(len, arrays)) / 48000 / (time.perf_counter() - start):9,.0f}")


def whole_job(device):
    tools = [
        "audionorm --set resampler=soxr",
        f"audionorm --set resampler=torchaudio --device {device}",
        "torchaudio",
    ]
    for name in ("wav", "albums"):
        medians, remarks = compare(WORKLOADS[name], Path("data/bench").absolute(), None, tools, 1)
        print(f"\nThe whole {name} job, in seconds")
        for tool in tools:
            print(
                f"  {tool:<52}{f'{medians[tool].seconds:7.2f}' if tool in medians else ''}  {remarks[tool]}"
            )


if __name__ == "__main__":
    gpus = torch_resampler.visible_gpus()
    print(
        f"On {torch_resampler.describe(gpus[0])}."
        if gpus
        else "There is no GPU: the same code runs on the CPU, and these are not GPU figures."
    )
    stage(gpus[0] if gpus else "cpu")
    whole_job("cuda" if gpus else "cpu")
