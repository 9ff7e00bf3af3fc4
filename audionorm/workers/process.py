"""Start and end a worker process."""

import json
import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from audionorm.workers import worker

ONE_MATH_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from audionorm.workers.worker import main; main()"
)


def can_fork() -> bool:
    """Whether workers can be forked, which spares their imports. No other thread may hold a lock."""
    if sys.platform != "linux" or not hasattr(os, "fork"):
        return False
    return threading.active_count() == 1 and "torch" not in sys.modules


class Process:
    """A worker in a process group of its own, so that Ctrl-C reaches the parent alone."""

    requests: IO[bytes]
    replies: IO[bytes]

    def __init__(self, *, fork: bool = False, siblings: Iterable["Process"] = ()) -> None:
        self._popen: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()
        self._status: int | None = None
        if fork:
            self._fork(siblings)
            return
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, json.dumps([str(entry) for entry in sys.path])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_MATH_THREAD,
            start_new_session=True,
        )
        assert self._popen.stdin is not None
        assert self._popen.stdout is not None
        self.pid = self._popen.pid
        self.requests = self._popen.stdin
        self.replies = self._popen.stdout

    def _fork(self, siblings: Iterable["Process"]) -> None:
        their_in, our_out = os.pipe()
        our_in, their_out = os.pipe()
        with warnings.catch_warnings(action="ignore"):  # About idle BLAS threads.
            self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setsid()
                for number in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(number, signal.SIG_DFL)
                os.close(our_in)
                os.close(our_out)
                for sibling in siblings:
                    os.close(sibling.requests.fileno())
                    os.close(sibling.replies.fileno())
                worker.serve(open(their_in, "rb"), open(their_out, "wb"))  # noqa: SIM115
            finally:
                os._exit(1)
        os.close(their_in)
        os.close(their_out)
        self.requests = open(our_out, "wb")  # noqa: SIM115
        self.replies = open(our_in, "rb")  # noqa: SIM115

    def kill(self) -> int:
        """End the process and its group, from any thread. Returns how the process ended."""
        with self._lock:
            if self._status is None:
                if sys.platform != "win32":
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(self.pid, signal.SIGKILL)
                if self._popen:
                    self._popen.kill()
                    self._status = self._popen.wait()
                else:
                    self._status = -signal.SIGKILL
                    with suppress(ProcessLookupError, ChildProcessError):
                        os.kill(self.pid, signal.SIGKILL)  # It may not have made its group yet.
                        self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            return self._status

    def close(self) -> int:
        """Kill the process, and close its pipes."""
        status = self.kill()
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()
        return status
