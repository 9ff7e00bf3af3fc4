"""A worker's link to the resampling server. Workers never import torch."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from audionorm.dsp.arrays import Samples
from audionorm.dsp.grid import Resampler
from audionorm.errors import RunError, load

Address = tuple[str, bytes]
"""The server's local socket or pipe, and the key that it asks for."""

_LARGEST_KERNEL = 2**21


@lru_cache(maxsize=2)
def resampler_at(server: Address | None) -> Resampler:
    """This process's link to a server or, without one, soxr."""
    soxr: Resampler = load("audionorm.dsp.soxr_resampler:SoxrResampler")()
    return RemoteResampler(server, soxr) if server else soxr


def suits_torchaudio(rate: int, new_rate: int) -> bool:
    """Whether torchaudio's kernel is small enough. From 44101 to 16000 Hz it takes 2.9 GB."""
    return rate * new_rate // math.gcd(rate, new_rate) ** 2 <= _LARGEST_KERNEL


class RemoteResampler:
    """A link to the server. The worker decodes on while the server resamples its last window."""

    def __init__(self, address: Address, soxr: Resampler) -> None:
        from multiprocessing.connection import Client

        self._soxr, self._unanswered = soxr, False
        try:
            self._connection = Client(address[0], authkey=address[1])
        except (OSError, EOFError):
            raise _stopped("it cannot be reached") from None

    def start(self, samples: Samples, rate: int, new_rate: int) -> Callable[[], Samples]:
        if not suits_torchaudio(rate, new_rate):
            return self._soxr.start(samples, rate, new_rate)
        if self._unanswered:  # The last file failed with a window in flight.
            self._result()
        try:
            self._connection.send((rate, new_rate))
            self._connection.send_bytes(samples.data.cast("B"))
        except OSError:
            raise _stopped("its process ended") from None
        self._unanswered = True
        return self._result

    def _result(self) -> Samples:
        self._unanswered = False
        try:
            if problem := self._connection.recv():
                raise _stopped(problem)
            return np.frombuffer(self._connection.recv_bytes(), np.float32)
        except (OSError, EOFError):
            raise _stopped("its process ended") from None


def _stopped(why: str) -> RunError:
    return RunError(
        f"The torchaudio resampler stopped: {why}. Run the same command to carry on, or set "
        "resampler: soxr to work on the CPU."
    )
