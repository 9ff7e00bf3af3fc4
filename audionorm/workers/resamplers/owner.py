"""Start, watch and end the process that torchaudio runs in."""

import importlib.util
import os
import pickle
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import partial
from typing import Any

from audionorm.audio import DecodeOptions, has_other_rate
from audionorm.core.files import unique
from audionorm.core.records import AudioRef, Failure, Record
from audionorm.workers.base import Task
from audionorm.workers.process import Process
from audionorm.workers.resamplers.client import Address
from audionorm.workers.supervisor import Supervisor
from audionorm.workers.worker import send

NOT_INSTALLED = "torch and torchaudio are not both installed"
_START_SECONDS = 600
_serving: list[Address] = []
"""In the server's process, where it listens."""


def has_torch() -> bool:
    return all(map(importlib.util.find_spec, ("torch", "torchaudio")))


class _Options(Record, frozen=True, kw_only=True):
    device: str = ""
    address: Address
    cpu_threads: int = 1
    size: int = 0


def _serve(options: _Options) -> list[str] | str:
    """Runs in the server's process. Returns the devices' names, or why it cannot serve."""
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
            importlib.import_module("audionorm.workers.resamplers.server")


class Server:
    """This machine's torchaudio server, if it has one."""

    def __init__(self, cpu_threads: int = 1) -> None:
        self.address: Address | None = None
        self.devices: tuple[str, ...] = ()
        self.problem: str | None = None
        """Why it last failed to start."""
        self.cpu_threads = cpu_threads
        self._supervisor, self._folder = Supervisor(_START_SECONDS), ""
        self._warming: Process | None = None

    def warm_up(self, file: AudioRef, rate: int) -> None:
        """If a file will be resampled, import torch while the run goes on. It starts no thread."""
        self._warming = Process()
        self._supervisor = Supervisor(_START_SECONDS, self._warming)
        with suppress(OSError):
            send(self._warming.requests, (partial(_import_if_needed, rate=rate), [file], True))

    def _call(self, function: Any, options: _Options) -> Any:
        if warming := self._warming:
            self._warming = None
            with suppress(EOFError, OSError, pickle.UnpicklingError):  # Its supervisor replaces it.
                while pickle.load(warming.replies)[0] == "heartbeat":
                    pass
        return self._supervisor.run(Task(function), [options], lambda *_: None)[0]

    def start(self, device: str) -> bool:
        if not has_torch():
            self.problem = NOT_INSTALLED
            return False
        if sys.platform == "win32":
            name = rf"\\.\pipe\audionorm-{unique()}"
        elif sys.platform == "linux":  # An abstract socket, which a kill does not leave behind.
            name = f"\0audionorm-{unique()}"
        else:  # A socket's path may have about a hundred bytes.
            parent = None if len(tempfile.gettempdir()) < 60 else "/tmp"
            self._folder = self._folder or tempfile.mkdtemp(prefix="audionorm-", dir=parent)
            name = os.path.join(self._folder, unique())
        address = name, os.urandom(32)
        options = _Options(device=device, address=address, cpu_threads=self.cpu_threads)
        answer = self._call(_serve, options)
        if isinstance(answer, list):
            self.address, self.devices = address, tuple(answer)
            return True
        failed = isinstance(answer, Failure)
        self.problem = f"torch did not start ({answer.reason})" if failed else answer
        return False

    def has_died(self) -> bool:
        address = self.address
        return (
            address is not None and self._call(_is_serving, _Options(address=address)) is not True
        )

    def close(self) -> None:
        self._supervisor.close()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
