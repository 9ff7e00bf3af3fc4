"""Choose the resampler, on this machine or on a cluster's."""

import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from audionorm.core.errors import RunError
from audionorm.core.extras import install_advice
from audionorm.core.record import Record
from audionorm.workers.base import Executor
from audionorm.workers.device_process import HOST_PROCESS
from audionorm.workers.resamplers.client import Address
from audionorm.workers.resamplers.owner import NOT_INSTALLED, Server, has_torch

NO_DRIVER = "no NVIDIA GPU was found"


def torch_advice(problem: str | None) -> str:
    """How to get a torch and a torchaudio that load. pip would keep a pair that does not fit."""
    first = "" if problem == NOT_INSTALLED else "Uninstall torch and torchaudio. "
    return first + install_advice("gpu")


class DeviceRequest(Record, frozen=True, kw_only=True):
    """The settings that bear on the choice. `pinned` is the resampler that the output began with."""

    device: str = "auto"
    resampler: str = "auto"
    pinned: str | None = None

    @property
    def demands_torch(self) -> bool:
        is_pinned = self.resampler == "auto" and self.pinned == "torchaudio"
        return self.device.startswith("cuda") or self.resampler == "torchaudio" or is_pinned

    @property
    def may_use_torch(self) -> bool:
        is_open = (self.device, self.resampler, self.pinned) == ("auto", "auto", None)
        return (self.demands_torch or (is_open and has_nvidia_driver())) and has_torch()


class ResamplerChoice(Record, frozen=True, kw_only=True):
    """The resampler of a run, the reason for it, and the devices that torchaudio runs on."""

    name: str
    why: str
    devices: tuple[str, ...] = ()
    request: DeviceRequest = DeviceRequest()
    host_arguments: Callable[[], dict[str, Any]] = dict
    """For `Executor.map`: it gives `server`, the address of the server on the machine at hand."""

    def explain(self) -> str:
        return f"on {', '.join(self.devices)}; {self.why}" if self.devices else self.why


def has_nvidia_driver() -> bool:
    """A quick look, which spares machines without a GPU the three seconds of importing torch."""
    if sys.platform == "win32":
        return os.path.exists(os.path.expandvars(r"%SystemRoot%\System32\nvcuda.dll"))
    return os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")


def choose(
    request: DeviceRequest, server: Server, is_needed: Callable[[], bool] = lambda: True
) -> ResamplerChoice:
    """Choose, and start torchaudio if anything is to be resampled. Raises RunError if it is absent."""
    is_cuda = request.device.startswith("cuda")
    why = _why_demanded(request)
    if not request.demands_torch and "soxr" in (request.resampler, request.pinned):
        return ResamplerChoice(name="soxr", why=why)
    could_start = request.may_use_torch and (has_nvidia_driver() or not is_cuda)
    if could_start and not is_needed():
        name = "torchaudio" if request.demands_torch else "soxr"
        return ResamplerChoice(name=name, why="nothing had to be resampled")
    no_gpu = _start_on_gpus(request.device, server)
    if no_gpu and is_cuda:
        raise RunError(
            f"device is {request.device}, but {no_gpu}. Run `audionorm doctor`, or set device: cpu."
        )
    if no_gpu and not request.demands_torch:
        return ResamplerChoice(name="soxr", why=no_gpu)
    if no_gpu and not server.start("cpu"):
        raise RunError(
            f"The resampler is torchaudio ({why}), but {server.problem}. "
            f"{torch_advice(server.problem)}, or set resampler: soxr, which makes every clip anew."
        )
    if not request.demands_torch:
        why = "a GPU works"
    elif no_gpu and request.device == "auto":
        why = f"{why}; {no_gpu}"
    return ResamplerChoice(name="torchaudio", why=why, devices=server.devices)


def _why_demanded(request: DeviceRequest) -> str:
    if request.device.startswith("cuda"):
        return "set by `device`"
    return "this output was begun with it" if request.resampler == "auto" else "set by `resampler`"


def _start_on_gpus(device: str, server: Server) -> str | None:
    """Start the server on the GPUs, or say why that fails."""
    if device == "cpu":
        return "device is cpu"
    if device == "auto" and not has_nvidia_driver():
        return NO_DRIVER
    if server.start("cuda" if device == "auto" else device):
        return None
    if server.problem == NOT_INSTALLED:
        return f"{NOT_INSTALLED}. {torch_advice(NOT_INSTALLED)}"
    return server.problem


def start_resampler(
    request: DeviceRequest, executor: Executor, server: Server, is_needed: Callable[[], bool]
) -> ResamplerChoice:
    """One resampler for all of an executor's machines. `server` is that of a local run."""
    if not executor.remote:
        server.cpu_threads = executor.workers
        choice = choose(request, server, is_needed)
        return replace(choice, request=request, host_arguments=lambda: {"server": server.address})
    choice, *others = executor.on_each_host(partial(_choose_on_host, request))
    if any(other.name != choice.name for other in others):
        choice = ResamplerChoice(name="soxr", why="not every Dask worker has a GPU")
    agreed = replace(request, resampler=choice.name)  # Also for the machines that join later.
    return replace(choice, request=request, host_arguments=partial(_host_arguments, agreed))


# These run on a cluster's machines, where the server stays up for later runs.

_host_server = Server(HOST_PROCESS)
_host_addresses: dict[DeviceRequest, Address | None] = {}
_host_lock = threading.Lock()


def _choose_on_host(request: DeviceRequest) -> ResamplerChoice:
    with _host_lock:
        return choose(request, _host_server)


def _host_arguments(request: DeviceRequest) -> dict[str, Any]:
    """The address of this machine's server, which is started again if it has died."""
    with _host_lock:
        if _host_server.has_died():
            _host_addresses.clear()
        if request not in _host_addresses:
            is_served = choose(request, _host_server).name == "torchaudio"
            _host_addresses[request] = _host_server.address if is_served else None
        return {"server": _host_addresses[request]}
