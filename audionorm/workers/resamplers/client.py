"""A worker's link to the resampling server. Workers never import torch."""

import math
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from audionorm.audio import FULL_SCALE, Resampler, Samples, SoxrResampler, grid_for
from audionorm.core.errors import ResamplerLostError
from audionorm.core.lengths import resampled_length
from audionorm.workers.resamplers.slots import REQUEST, SLOT_FRAMES, SLOTS, Slots

Address = tuple[str, bytes]
"""The server's local socket or pipe, and the key that it asks for."""

_LARGEST_KERNEL = 2**21


@lru_cache(maxsize=2)
def resampler_at(server: Address | None) -> Resampler:
    """This process's link to a server or, without one, soxr."""
    soxr = SoxrResampler()
    return RemoteResampler(server, soxr) if server else soxr


@lru_cache
def suits_torchaudio(rate: int, new_rate: int) -> bool:
    """Whether torchaudio's kernel is small enough, and a window fits. From 44101 to 16000 Hz it is not."""
    grid = grid_for(rate, new_rate)
    frames = grid.window + 2 * grid.margin
    fits = max(frames, resampled_length(frames, rate, new_rate)) <= SLOT_FRAMES
    return fits and rate * new_rate // math.gcd(rate, new_rate) ** 2 <= _LARGEST_KERNEL


class RemoteResampler:
    """A link to the server. The worker decodes on while the server resamples its last window."""

    def __init__(self, address: Address, soxr: Resampler) -> None:
        from multiprocessing.connection import Client

        self._soxr = soxr
        self._sent = 0
        self._unanswered = deque[int]()
        try:
            self._connection = Client(address[0], authkey=address[1])
            self._slots = Slots.accept(self._connection)
        except (OSError, EOFError):
            raise _stopped("it cannot be reached") from None

    def start(
        self, samples: Samples, rate: int, new_rate: int, *, is_int16: bool = False
    ) -> Callable[[], Samples]:
        if not suits_torchaudio(rate, new_rate):
            return self._soxr.start(samples, rate, new_rate)
        self._sent += 1
        self._wait_for(self._sent - SLOTS)  # A file that failed may have left a window in flight.
        slot = self._sent % SLOTS
        frames = len(samples)
        if is_int16:
            window = self._slots.int16_windows[slot][:frames]
            np.multiply(samples, np.float32(FULL_SCALE), out=window, casting="unsafe")
        else:
            self._slots.windows[slot][:frames] = samples
        try:
            self._connection.send_bytes(REQUEST.pack(rate, new_rate, frames, slot, is_int16))
        except OSError:
            raise _stopped("its process ended") from None
        self._unanswered.append(self._sent)
        return partial(self._result, self._sent, resampled_length(frames, rate, new_rate))

    def _wait_for(self, number: int) -> None:
        while self._unanswered and self._unanswered[0] <= number:
            self._unanswered.popleft()
            try:
                problem = self._connection.recv_bytes()
            except (OSError, EOFError):
                raise _stopped("its process ended") from None
            if problem:
                raise _stopped(problem.decode())

    def _result(self, number: int, length: int) -> Samples:
        self._wait_for(number)
        return np.array(self._slots.results[number % SLOTS][:length])


def _stopped(why: str) -> ResamplerLostError:
    return ResamplerLostError(
        f"The torchaudio resampler stopped: {why}. Run the same command to carry on. If it stops "
        "again, set resampler: soxr, which makes every clip anew."
    )
