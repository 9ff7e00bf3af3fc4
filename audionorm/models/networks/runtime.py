"""How torch is set up for a network."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from audionorm.workers import usable_cores


def torch_device(setting: str) -> torch.device:
    """The device for a value of the setting `device`."""
    if setting == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return torch.device(setting)


@contextmanager
def inferring() -> Iterator[None]:
    """Use all cores, and no gradients. The resampler in this process has its own thread count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(usable_cores())
    try:
        with torch.no_grad():
            yield
    finally:
        torch.set_num_threads(threads)
