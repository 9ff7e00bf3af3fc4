"""Start and watch the torchaudio server, which runs in the device process."""

import importlib.util
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import partial

from audionorm.audio import DecodeOptions, has_other_rate
from audionorm.core.files import unique
from audionorm.core.record import Record
from audionorm.core.records import AudioRef, Failure
from audionorm.workers.device_process import DeviceProcess
from audionorm.workers.resamplers.client import Address

NOT_INSTALLED = "torch and torchaudio are not both installed"
_LONGEST_SOCKET_FOLDER = 60
"""A socket's path may have about a hundred bytes."""

_serving: list[Address] = []
"""In the device process, the addresses that it listens at."""


def has_torch() -> bool:
    return all(map(importlib.util.find_spec, ("torch", "torchaudio")))


class _Options(Record, frozen=True, kw_only=True):
    device: str = ""
    address: Address
    cpu_threads: int = 1
    size: int = 0


class Server:
    """This machine's torchaudio server. `address` and `devices` are those of its last start."""

    def __init__(self, process: DeviceProcess | None = None) -> None:
        self.process = process or DeviceProcess()
        self.address: Address | None = None
        self.devices: tuple[str, ...] = ()
        self.problem: str | None = None
        """Why it last failed to start."""

        self.cpu_threads = 1
        self._started: dict[str, tuple[Address, tuple[str, ...]]] = {}
        self._socket_folder = ""

    def warm_up(self, file: AudioRef, rate: int) -> None:
        """If a file will be resampled, import torch while the run goes on."""
        self.process.warm_up(partial(_import_if_needed, rate=rate), file)

    def start(self, device: str) -> bool:
        """Serve on `cpu`, `cuda` or `cuda:N`, unless it does already. Returns whether that works."""
        if not has_torch():
            self.problem = NOT_INSTALLED
            return False
        if self.has_died():
            self._started.clear()
        if device not in self._started:
            address = self._new_socket_name(), os.urandom(32)
            options = _Options(device=device, address=address, cpu_threads=self.cpu_threads)
            outcome = self.process.call(_serve, options)
            if isinstance(outcome, Failure):
                outcome = f"torch did not start ({outcome.reason})"
            if isinstance(outcome, str):
                self.problem = outcome
                return False
            self._started[device] = address, tuple(outcome)
        self.address, self.devices = self._started[device]
        return True

    def has_died(self) -> bool:
        """Whether the device process was replaced since the server started."""
        if self.address is None:
            return False
        return self.process.call(_is_serving, _Options(address=self.address)) is not True

    def close(self) -> None:
        """End the server, and the device process with it."""
        self.process.close()
        if self._socket_folder:
            shutil.rmtree(self._socket_folder, ignore_errors=True)

    def _new_socket_name(self) -> str:
        if sys.platform == "win32":
            return rf"\\.\pipe\audionorm-{unique()}"
        if sys.platform == "linux":  # An abstract socket, which a kill does not leave behind.
            return f"\0audionorm-{unique()}"
        if not self._socket_folder:
            parent = None if len(tempfile.gettempdir()) < _LONGEST_SOCKET_FOLDER else "/tmp"
            self._socket_folder = tempfile.mkdtemp(prefix="audionorm-", dir=parent)
        return os.path.join(self._socket_folder, unique())


# These run in the device process.


def _serve(options: _Options) -> list[str] | str:
    """Returns the devices' names, or why it cannot serve."""
    try:
        from audionorm.workers.resamplers import server

        names = server.serve(options.device, options.address, options.cpu_threads)
    except (ImportError, OSError) as cause:  # OSError: torchaudio beside another build of torch.
        return f"torch and torchaudio cannot be loaded ({cause})"
    except Exception as cause:
        return str(cause).partition("\n")[0] or repr(cause)
    _serving.append(options.address)
    return names


def _is_serving(options: _Options) -> bool:
    return options.address in _serving


def _import_if_needed(file: AudioRef, rate: int) -> None:
    with suppress(Exception):  # `_serve` reports it.
        if has_other_rate(file, DecodeOptions(), rate):
            from audionorm.workers.resamplers import server  # noqa: F401
