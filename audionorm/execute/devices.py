"""Choose the resampler, and start the server that torchaudio runs in."""

import importlib.util
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from audionorm.errors import RunError
from audionorm.execute.supervisor import Supervisor
from audionorm.execute.tasks import Context
from audionorm.store.files import unique

if TYPE_CHECKING:
    from audionorm.execute.gpu_client import Address

INSTALL_ADVICE = "Install torch and torchaudio together (the `gpu` extra: pip install '.[gpu]')"
_START_SECONDS = 600


class Choice(NamedTuple):
    """The resampler of a run, and the reason for it."""

    resampler: str
    why: str


class Wish(NamedTuple):
    """The settings that bear on the choice. `pinned` is the resampler that the output began with."""

    device: str
    resampler: str
    pinned: str | None = None


def has_nvidia_driver() -> bool:
    """A quick look, which spares machines without a GPU the three seconds of importing torch."""
    if sys.platform == "win32":
        return os.path.exists(os.path.expandvars(r"%SystemRoot%\System32\nvcuda.dll"))
    return os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")


@dataclass(frozen=True)
class _Serve:
    device: str
    address: "Address"
    cpu_threads: int
    weight: int = 0

    def run(self, context: Context) -> list[str] | str:
        try:
            from audionorm.execute import gpu_server

            return gpu_server.serve(self.device, self.address, self.cpu_threads)
        except (
            ImportError,
            OSError,
        ) as cause:  # OSError: torchaudio beside another build of torch.
            return f"torch and torchaudio cannot be loaded ({cause})"
        except (RuntimeError, AssertionError) as cause:
            return str(cause).partition("\n")[0]

    def fallback(self) -> None:
        return None

    def failed(self, reason: str, message: str) -> str:
        return f"torch did not start ({reason})"


class Devices:
    """Owns the resampling server, if there is one. `address` is None for soxr."""

    def __init__(self, cpu_threads: int) -> None:
        self.address: Address | None = None
        self.problem: str | None = None
        """Why the server last failed to start."""
        self._cpu_threads = cpu_threads
        self._server = Supervisor(_START_SECONDS)
        self._folder: str | None = None
        self._names: list[str] = []

    def choose(self, wish: Wish) -> Choice:
        """Settle the resampler, and start it. Raises RunError if what was asked for is absent."""
        if wish.resampler == "soxr":
            return Choice("soxr", "set by `resampler`")
        if wish.device.startswith("cuda"):
            if problem := self._start(wish.device):
                raise RunError(
                    f"device is {wish.device}, but {problem}. Run `audionorm doctor` for the "
                    "remedy, or set device: cpu."
                )
            return self._torchaudio("set by `device`")
        if wish.resampler == "auto" and wish.pinned == "soxr":
            return Choice("soxr", "this output was begun with it")
        no_gpu = self._try_gpu() if wish.device == "auto" else "device is cpu"
        if "torchaudio" not in (wish.resampler, wish.pinned):
            return Choice("soxr", no_gpu) if no_gpu else self._torchaudio("a GPU works")
        why = "set by `resampler`" if wish.resampler != "auto" else "this output was begun with it"
        if no_gpu and (problem := self._start("cpu")):
            raise RunError(
                f"The resampler is torchaudio ({why}), but {problem}. {INSTALL_ADVICE}, or set "
                "resampler: soxr, which makes every clip anew."
            )
        return self._torchaudio(why)

    def _torchaudio(self, why: str) -> Choice:
        return Choice("torchaudio", f"on {', '.join(self._names)}; {why}")

    def _try_gpu(self) -> str | None:
        return self._start("cuda") if has_nvidia_driver() else "no NVIDIA GPU was found"

    def _start(self, device: str) -> str | None:
        """Start the server, or say why that fails."""
        self.problem = self._launch(device)
        return self.problem

    def _launch(self, device: str) -> str | None:
        if not all(map(importlib.util.find_spec, ("torch", "torchaudio"))):
            return "torch and torchaudio are not both installed"
        if sys.platform == "win32":
            name = rf"\\.\pipe\audionorm-{unique()}"
        else:  # A socket's path may have about a hundred bytes.
            short = len(tempfile.gettempdir()) < 60
            self._folder = self._folder or tempfile.mkdtemp(
                None, "audionorm-", None if short else "/tmp"
            )
            name = os.path.join(self._folder, unique())
        address = name, os.urandom(32)
        task = _Serve(device, address, self._cpu_threads)
        (answer,) = self._server.run([task], None, lambda *_: None)
        if isinstance(answer, str):
            return answer
        self.address, self._names = address, answer
        return None

    def close(self) -> None:
        """End the server."""
        self._server.close()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
