"""Choose the resampler, and start the server that torchaudio runs in."""

import importlib.util
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from audionorm.errors import RunError
from audionorm.executors.base import Executor, Task
from audionorm.executors.supervisor import Supervisor
from audionorm.files import unique
from audionorm.resamplers.client import Address
from audionorm.types import Failure, Record

INSTALL_ADVICE = "Install torch and torchaudio together (the `gpu` extra: pip install '.[gpu]')"
_START_SECONDS = 600


class DeviceRequest(Record, frozen=True, kw_only=True):
    """The settings that bear on the choice. `pinned` is the resampler that the output began with."""

    device: str = "auto"
    resampler: str = "auto"
    pinned: str | None = None


class ResamplerChoice(Record, frozen=True, kw_only=True):
    """The resampler of a run, the reason for it, and the devices that torchaudio runs on."""

    name: str
    why: str
    devices: tuple[str, ...] = ()
    host_arguments: Callable[[], dict[str, Any]] = dict
    """For `Executor.map`: it gives `server`, the address of the server on the machine at hand."""

    def explain(self) -> str:
        return f"on {', '.join(self.devices)}; {self.why}" if self.devices else self.why


def has_nvidia_driver() -> bool:
    """A quick look, which spares machines without a GPU the three seconds of importing torch."""
    if sys.platform == "win32":
        return os.path.exists(os.path.expandvars(r"%SystemRoot%\System32\nvcuda.dll"))
    return os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")


class _ServerOptions(Record, frozen=True, kw_only=True):
    device: str
    address: Address
    cpu_threads: int
    size: int = 0


def _serve(options: _ServerOptions) -> list[str] | str:
    """Runs in the server's process. Returns the devices' names, or why it cannot serve."""
    try:
        from audionorm.resamplers import server

        return server.serve(options.device, options.address, options.cpu_threads)
    except (ImportError, OSError) as cause:  # OSError: torchaudio beside another build of torch.
        return f"torch and torchaudio cannot be loaded ({cause})"
    except Exception as cause:
        return str(cause).partition("\n")[0] or repr(cause)


class Devices:
    """The owner of this machine's torchaudio server, if it has one."""

    def __init__(self, cpu_threads: int) -> None:
        self.address: Address | None = None
        self.problem: str | None = None
        """Why the server last failed to start."""
        self._cpu_threads = cpu_threads
        self._server = Supervisor(_START_SECONDS)
        self._folder: str | None = None
        self._names: tuple[str, ...] = ()

    def choose(self, request: DeviceRequest) -> ResamplerChoice:
        """Choose the resampler, and start it. Raises RunError if what was asked for is absent."""
        if request.resampler == "soxr":
            return ResamplerChoice(name="soxr", why="set by `resampler`")
        if request.device.startswith("cuda"):
            if not self._start(request.device):
                raise RunError(
                    f"device is {request.device}, but {self.problem}. Run `audionorm doctor` for "
                    "the remedy, or set device: cpu."
                )
            return self._torchaudio("set by `device`")
        why = (
            "this output was begun with it" if request.resampler == "auto" else "set by `resampler`"
        )
        if request.resampler == "auto" and request.pinned == "soxr":
            return ResamplerChoice(name="soxr", why=why)
        no_gpu = self._try_gpu() if request.device == "auto" else "device is cpu"
        if "torchaudio" not in (request.resampler, request.pinned):
            if no_gpu:
                return ResamplerChoice(name="soxr", why=no_gpu)
            return self._torchaudio("a GPU works")
        if no_gpu and not self._start("cpu"):
            raise RunError(
                f"The resampler is torchaudio ({why}), but {self.problem}. {INSTALL_ADVICE}, or set "
                "resampler: soxr, which makes every clip anew."
            )
        return self._torchaudio(why)

    def _torchaudio(self, why: str) -> ResamplerChoice:
        return ResamplerChoice(name="torchaudio", why=why, devices=self._names)

    def _try_gpu(self) -> str | None:
        """Start the server on the GPUs, or say why that fails."""
        if not has_nvidia_driver():
            return "no NVIDIA GPU was found"
        return None if self._start("cuda") else self.problem

    def _start(self, device: str) -> bool:
        if not all(map(importlib.util.find_spec, ("torch", "torchaudio"))):
            self.problem = "torch and torchaudio are not both installed"
            return False
        if sys.platform == "win32":
            name = rf"\\.\pipe\audionorm-{unique()}"
        else:  # A socket's path may have about a hundred bytes.
            parent = None if len(tempfile.gettempdir()) < 60 else "/tmp"
            self._folder = self._folder or tempfile.mkdtemp(prefix="audionorm-", dir=parent)
            name = os.path.join(self._folder, unique())
        address = name, os.urandom(32)
        options = _ServerOptions(device=device, address=address, cpu_threads=self._cpu_threads)
        (answer,) = self._server.run(Task(_serve), [options], lambda *_: None)
        if isinstance(answer, list):
            self.address, self._names = address, tuple(answer)
            return True
        failed = isinstance(answer, Failure)
        self.problem = f"torch did not start ({answer.reason})" if failed else answer
        return False

    def close(self) -> None:
        """End the server."""
        self._server.close()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


_host_servers: dict[tuple[str, str], tuple[Devices, ResamplerChoice]] = {}
"""On a cluster's machines, where a server stays up for later runs."""

_host_lock = threading.Lock()


def _host_server(request: DeviceRequest) -> tuple[Devices, ResamplerChoice]:
    with _host_lock:
        if known := _host_servers.get((request.device, request.resampler)):
            return known
        devices = Devices(cpu_threads=1)
        choice = devices.choose(request)
        kept = _host_servers.setdefault((request.device, choice.name), (devices, choice))[0]
        if kept is not devices:  # An earlier run left a server of this kind.
            devices.close()
        return kept, choice


@contextmanager
def start_resampler(request: DeviceRequest, executor: Executor) -> Iterator[ResamplerChoice]:
    """Choose one resampler for all of an executor's machines, and keep it running."""
    if not executor.remote:
        with closing(Devices(executor.workers)) as devices:
            choice = devices.choose(request)
            yield replace(choice, host_arguments=lambda: {"server": devices.address})
        return
    choice, *others = executor.on_each_host(lambda: _host_server(request)[1])
    if any(other.name != choice.name for other in others):
        choice = ResamplerChoice(name="soxr", why="not every Dask worker has a GPU")
    agreed = replace(request, resampler=choice.name)  # Also for the machines that join later.
    yield replace(choice, host_arguments=partial(_host_arguments, agreed))


def _host_arguments(request: DeviceRequest) -> dict[str, Any]:
    return {"server": _host_server(request)[0].address}
