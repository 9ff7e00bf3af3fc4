"""A small network on onnxruntime. It runs on the CPU, and needs no torch."""

import os
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from typing import Any, TypeVar

import onnxruntime
from numpy.typing import NDArray

from audionorm.core.progress import heartbeat
from audionorm.core.threads import in_order
from audionorm.workers import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8
"""Each takes up to 150 MB."""


class OnnxNetwork:
    """Each call takes one thread, so its result is the same on any number of cores."""

    def __init__(self, path_or_bytes: str | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each length of input.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            path_or_bytes, options, providers=["CPUExecutionProvider"]
        )
        self._names = [argument.name for argument in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, dict(zip(self._names, inputs, strict=True))))


def on_all_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, for a function that calls a network."""
    for result in in_order(function, items, min(usable_cores(), _MOST_THREADS)):
        heartbeat()
        yield result


def file_in_package(package: str, *parts: str) -> str:
    """The path of weights that come with a library. The library is not imported."""
    spec = find_spec(package)
    if not (spec and spec.origin):
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return os.path.join(os.path.dirname(spec.origin), *parts)
