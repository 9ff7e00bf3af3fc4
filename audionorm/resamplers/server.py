"""The one process that imports torch. It holds a CUDA context for each GPU, however many workers.

A thread for each worker takes its windows in, and a thread for each GPU resamples whatever has
gathered as one batch.
"""

import queue
import threading
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import Any

import numpy as np

from audionorm.dsp import torch_resampler
from audionorm.dsp.arrays import Samples
from audionorm.resamplers.client import Address

_BATCH_FRAMES = 2**25
Request = tuple[tuple[int, int], Samples, "Future[Samples]"]


def serve(device: str, address: Address, cpu_threads: int) -> list[str]:
    """Start serving on `cpu`, `cuda` (every visible GPU) or `cuda:N`. Returns the devices' names."""
    visible = ["cpu"] if device == "cpu" else torch_resampler.visible_gpus()
    devices = [name for name in visible if device in (name, "cuda")]
    if not devices:
        raise RuntimeError(f"torch sees {', '.join(visible) or 'no GPU'}")
    torch_resampler.use_threads(cpu_threads if device == "cpu" else 1)
    waiting: queue.SimpleQueue[Request] = queue.SimpleQueue()
    for name in devices:
        resampler = torch_resampler.BatchResampler(name)
        resampler.resample([np.zeros(1000, np.float32)], 48000, 16000)  # Fail now, if at all.
        _in_background(_resample, resampler, waiting)
    _in_background(_accept, Listener(address[0], backlog=128, authkey=address[1]), waiting)
    return [torch_resampler.describe(name) for name in devices]


def _in_background(function: Any, *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _accept(listener: Listener, waiting: "queue.SimpleQueue[Request]") -> None:
    while True:
        with suppress(OSError, EOFError, AuthenticationError):
            _in_background(_attend, listener.accept(), waiting)


def _attend(connection: "Connection[Any, Any]", waiting: "queue.SimpleQueue[Request]") -> None:
    with suppress(OSError, EOFError), connection:
        while True:
            rates, answer = connection.recv(), Future[Samples]()
            waiting.put((rates, np.frombuffer(connection.recv_bytes(), np.float32), answer))
            problem = answer.exception()
            connection.send(problem and repr(problem))
            if not problem:
                connection.send_bytes(answer.result().tobytes())


def _resample(
    resampler: torch_resampler.BatchResampler, waiting: "queue.SimpleQueue[Request]"
) -> None:
    while True:
        gathered = [waiting.get()]
        with suppress(queue.Empty):
            while sum(len(samples) for _, samples, _ in gathered) < _BATCH_FRAMES:
                gathered.append(waiting.get_nowait())
        by_rates = defaultdict(list)
        for rates, samples, answer in gathered:
            by_rates[rates].append((samples, answer))
        for rates, requests in by_rates.items():
            try:
                results = resampler.resample([samples for samples, _ in requests], *rates)
            except Exception as cause:
                for _, answer in requests:
                    answer.set_exception(cause)
            else:
                for (_, answer), result in zip(requests, results, strict=True):
                    answer.set_result(result)
