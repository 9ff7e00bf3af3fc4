"""Where a torch module runs. A GPU has to prove itself, and one that fails gives way to the CPU."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from audionorm.audio import Samples
from audionorm.core.lengths import ceil_div
from audionorm.models.model import MODEL_RATE, device_notes
from audionorm.workers import claim_gpu, keep_freed_memory, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_ERROR = 0.05
"""The share by which a GPU's answer to the known input may differ from the CPU's."""

_FAILURES = (RuntimeError, FloatingPointError)


class Place(NamedTuple):
    device: str
    dtype: torch.dtype = torch.float32

    def __str__(self) -> str:
        if self.device == "cpu":
            return "the CPU"
        return f"{self.device} in {torch.finfo(self.dtype).bits} bits"


def places_for(setting: str, *, takes_half: bool) -> list[Place]:
    """The places to try for a value of the setting `device`, the fastest first."""
    if setting in ("auto", "cuda") and torch.cuda.is_available():
        setting = f"cuda:{claim_gpu(torch.cuda.device_count())}"
    if not setting.startswith("cuda:"):
        return [Place("cpu")]
    dtypes = [torch.float16, torch.float32] if takes_half else [torch.float32]
    return [*(Place(setting, dtype) for dtype in dtypes), Place("cpu")]


class PlacedModule:
    """A module at the first of some places where it works. The last place is trusted.

    `load` gives it on the CPU in 32 bits, and `probe` gives its answer to some samples.
    """

    def __init__(
        self,
        title: str,
        places: Sequence[Place],
        load: Callable[[], Any],
        probe: Callable[[Any, Samples], torch.Tensor],
        for_cpu: Callable[[Any], None],
    ) -> None:
        self._title = title
        self._places = list(places)
        self._load = load
        self._probe = probe
        self._for_cpu = for_cpu
        self._largest_batch: int | None = None
        self.module: Any = None
        self._settle()

    @property
    def place(self) -> Place:
        return self._places[0]

    def map(
        self,
        function: Callable[[Sequence[Item]], list[Result]],
        items: Sequence[Item],
        size: int = 1,
        cpu_size: int = 1,
    ) -> list[Result]:
        """The results of a function that uses the module. It gets batches of up to these sizes."""
        results: list[Result] = []
        while len(results) < len(items):
            left = items[len(results) :]
            most = self._largest_batch or (cpu_size if self.place.device == "cpu" else size)
            batch = left[: ceil_div(len(left), ceil_div(len(left), most))]
            try:
                with _inferring():
                    results += function(batch)
                continue
            except _FAILURES as cause:
                if len(self._places) == 1:
                    raise
                is_too_large, reason = isinstance(cause, torch.OutOfMemoryError), _reason(cause)
            if is_too_large and len(batch) > 1:  # By here, the exception has freed its tensors.
                self._largest_batch = len(batch) // 2
                device_notes.add(f"{self._title} runs in smaller batches on {self.place}: {reason}")
            else:
                self._give_up(reason)
                self._settle()
        return results

    def _settle(self) -> None:
        with _inferring():
            while len(self._places) > 1:
                self.module = self._load()
                expected = self._probe(self.module, _known_input())
                try:
                    self.module.to(self.place.device, self.place.dtype)
                    answer = self._probe(self.module, _known_input()).float().cpu()
                except (*_FAILURES, AssertionError) as cause:  # A CPU build of torch asserts.
                    self._give_up(_reason(cause))
                    continue
                if (answer - expected).norm() <= _MOST_ERROR * expected.norm():
                    return
                self._give_up("its answer to a known input is wrong.")
            self.module = self._load()
            self._for_cpu(self.module)
            keep_freed_memory(2**29)

    def _give_up(self, reason: str) -> None:
        failed = self._places.pop(0)
        device_notes.add(
            f"{self._title} cannot run on {failed}: {reason} It goes on with {self.place}."
        )
        self.module = None
        self._largest_batch = None


def require_finite(values: torch.Tensor) -> None:
    """Some cards give NaN in 16 bits: https://github.com/pytorch/pytorch/issues/77955."""
    if not values.isfinite().all():
        raise FloatingPointError("its results are not numbers")


def _reason(cause: BaseException) -> str:
    if isinstance(cause, torch.OutOfMemoryError):
        return "the memory ran out."
    return str(cause).strip().partition("\n")[0][:200].rstrip(".") + "."


def _known_input() -> Samples:
    """Two seconds of a tone that rises and throbs."""
    seconds = np.arange(2 * MODEL_RATE) / MODEL_RATE
    tone = np.sin(2 * np.pi * 400 * seconds**2) * np.sin(2 * np.pi * 3 * seconds)
    return np.asarray(0.3 * tone, np.float32)


@contextmanager
def _inferring() -> Iterator[None]:
    """Use all cores, and no gradients. The resampler in this process has its own thread count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(usable_cores())
    try:
        with torch.no_grad():
            yield
    finally:
        torch.set_num_threads(threads)
