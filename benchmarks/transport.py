"""What it costs the CPU to move windows to the torchaudio server and back, beside what soxr needs."""

import multiprocessing
import os
import statistics
import tempfile
import time

import numpy as np

from audionorm.workers.resamplers.client import RemoteResampler, resampler_at
from benchmarks.measure import verdict


def _serve(address, pipe):
    """The real server, but for what a GPU would compute. Here the CPU even makes the copy back."""
    import torch

    from audionorm.core.lengths import resampled_length
    from audionorm.workers.resamplers import server, torch_resampler

    torch_resampler.use_threads(1)
    stub, zeros = torch_resampler.BatchResampler("cpu"), torch.zeros(2**20)
    stub.on_device = lambda windows, *rates: [
        zeros[: resampled_length(len(window), *rates)] for window in windows
    ]
    server.listen(address, [stub])
    while pipe.recv():
        pipe.send(time.process_time())


def transport(*_):
    """The windows of the `wav` workload: a quarter are mixed from stereo, and so are floats."""
    random = np.random.default_rng(0)
    whole = (random.integers(-9000, 9000, 480000) / 32768).astype(np.float32)
    windows = [whole[: random.integers(96000, 480000)] for _ in range(1000)]
    with tempfile.TemporaryDirectory() as folder:
        address, (ours, theirs) = (os.path.join(folder, "s"), b"key"), multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        (process := context.Process(target=_serve, args=(address, theirs))).start()

        def cost(resampler):
            ours.send(True)
            server, start = ours.recv(), time.process_time()
            for index, window in enumerate(windows):
                resampler.start(window, 48000, 22050, is_int16=index % 4 > 0)()
            worker = time.process_time() - start
            ours.send(True)
            return worker, ours.recv() - server

        cost(soxr := resampler_at(None))
        remote = RemoteResampler(address, soxr)
        rounds = [(cost(soxr)[0], *cost(remote)) for _ in range(5)]
        ours.send(False)
        process.join()
    total = statistics.median((worker + server) / soxr for soxr, worker, server in rounds)
    server = statistics.median(server / soxr for soxr, _, server in rounds)
    print(f"  the transport: {total:.0%} of soxr's CPU time, target 35%: {verdict(total < 0.35)}")
    print(f"  the server's part: {server:.1%}, target 10%: {verdict(server < 0.1)}")
