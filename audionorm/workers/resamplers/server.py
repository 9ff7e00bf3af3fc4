"""The torchaudio server, in the device process. It holds one CUDA context for each GPU.

A lane is a thread that serves some of the workers, and resamples whatever they have sent as one
batch. A GPU has two lanes with a stream each, so one copies while the other convolves.
"""

import os
import queue
import threading
from collections import defaultdict
from contextlib import suppress
from multiprocessing import AuthenticationError, Pipe
from multiprocessing.connection import Listener, wait
from typing import Any

from audionorm.core.lengths import resampled_length
from audionorm.workers.resamplers import torch_resampler
from audionorm.workers.resamplers.client import Address
from audionorm.workers.resamplers.slots import REQUEST, Slots
from audionorm.workers.resamplers.torch_resampler import BatchResampler

_LANES_OF_A_GPU = 2


def serve(device: str, address: Address, cpu_threads: int) -> list[str]:
    """Start serving on `cpu`, `cuda` (every GPU that works) or `cuda:N`. Returns the devices' names."""
    visible = ["cpu"] if device == "cpu" else torch_resampler.visible_gpus()
    problem = f"torch sees {', '.join(visible)}" if visible else torch_resampler.why_no_gpu()
    torch_resampler.use_threads(cpu_threads if device == "cpu" else 1)
    resamplers: list[BatchResampler] = []
    names = []
    for name in visible:
        if device not in (name, "cuda"):
            continue
        try:
            lanes = [BatchResampler(name) for _ in range(1 if name == "cpu" else _LANES_OF_A_GPU)]
            for lane in lanes:
                lane.try_out()
        except RuntimeError as cause:  # It is full, taken by another process, too old, or wrong.
            problem = torch_resampler.why_it_fails(name, cause)
        else:
            resamplers += lanes
            names.append(torch_resampler.describe(name))
    if not resamplers:
        raise RuntimeError(problem)
    listen(address, resamplers)
    return names


def listen(address: Address, resamplers: list[BatchResampler]) -> None:
    listener = Listener(address[0], backlog=128, authkey=address[1])
    lanes = [_Lane(resampler) for resampler in resamplers]

    def accept() -> None:
        while True:
            with suppress(OSError, EOFError, AuthenticationError):
                connection = listener.accept()
                min(lanes, key=len).add(connection, Slots.offer(connection))

    for function in (accept, *(lane.run for lane in lanes)):
        threading.Thread(target=function, daemon=True).start()


class _Lane:
    def __init__(self, resampler: BatchResampler) -> None:
        self._resampler = resampler
        self._workers: dict[Any, Slots] = {}
        self._arriving = queue.SimpleQueue[tuple[Any, Slots]]()
        self._woken, self._wake = Pipe(duplex=False)

    def __len__(self) -> int:
        return len(self._workers) + self._arriving.qsize()

    def add(self, connection: Any, slots: Slots) -> None:
        self._arriving.put((connection, slots))
        self._wake.send_bytes(b"")

    def run(self) -> None:
        try:
            while True:
                self._serve(wait([self._woken, *self._workers]))
        finally:
            os._exit(1)  # Or its workers would wait for ever.

    def _serve(self, ready: list[Any]) -> None:
        by_rates = defaultdict(list)
        for connection in ready:
            if connection is self._woken:
                connection.recv_bytes()
                worker, slots = self._arriving.get()
                self._resampler.pin(slots.floats)
                self._workers[worker] = slots
                continue
            try:
                rate, new_rate, frames, slot, is_int16 = REQUEST.unpack(connection.recv_bytes())
            except (OSError, EOFError):
                self._resampler.unpin(self._workers.pop(connection).floats)
                connection.close()
                continue
            slots = self._workers[connection]
            window = (slots.int16_windows if is_int16 else slots.windows)[slot][:frames]
            result = slots.results[slot][: resampled_length(frames, rate, new_rate)]
            by_rates[rate, new_rate].append((connection, window, result))
        for rates, requests in by_rates.items():
            connections, windows, results = zip(*requests, strict=True)
            problem = b""
            try:
                self._resampler.resample_into(windows, results, *rates)
            except RuntimeError as cause:
                problem = repr(cause).encode(errors="replace")
            for connection in connections:
                with suppress(OSError):
                    connection.send_bytes(problem)
