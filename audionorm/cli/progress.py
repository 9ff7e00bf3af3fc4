"""Progress on stderr: a bar on a terminal, and a line now and then elsewhere."""

import math
import sys
import threading
import time
from typing import TYPE_CHECKING

from audionorm.core.formatting import duration
from audionorm.core.progress import Stage

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.5
_BAR_SECONDS = 0.1
_LINE_SECONDS = 15.0
_LARGEST_PORTION = 0.97
"""Another stage may always follow."""


class Display:
    """The progress display, which any thread may call. A quick command shows none."""

    def __init__(self) -> None:
        now = time.monotonic()
        self._on_terminal = sys.stderr.isatty()
        self._next_draw = now + (_QUIET_SECONDS if self._on_terminal else _LINE_SECONDS)
        self._last_call = now
        self._stage: Stage | None = None
        self._stage_began = now
        self._before_stage = 0.0
        self._share = 0.0
        self._bar: Progress | None = None
        self._closed = False
        self._lock = threading.Lock()

    def __call__(self, stage: Stage, seconds: float, share: float) -> None:
        """Show that `seconds` of audio are done, which is `share` of a stage. The bar never goes back."""
        if stage is not self._stage:
            self._stage = stage
            self._stage_began = self._last_call
            self._before_stage = self._share
        portion = min(stage.portion, _LARGEST_PORTION) * (1 - self._before_stage)
        self._share = max(self._share, self._before_stage + share * portion)
        self._last_call = time.monotonic()
        if self._last_call < self._next_draw:
            return
        text = f"{duration(seconds)} of audio"
        if 0.02 < share < 1:
            elapsed = self._last_call - self._stage_began
            left = duration(math.ceil(elapsed * (1 - share) / share))
            text = f"{duration(seconds)} of about {duration(seconds / share)}, {left} left"
        with self._lock:
            if not self._closed:
                self._draw(self._share, f"{stage.name}: {text}")

    def _draw(self, share: float, text: str) -> None:
        if self._on_terminal:
            self._next_draw = time.monotonic() + _BAR_SECONDS
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=share, description=text, refresh=True)
        else:
            self._next_draw = time.monotonic() + _LINE_SECONDS
            print(f"{share:4.0%}  {text}", file=sys.stderr, flush=True)

    def close(self) -> None:
        """Take the bar away."""
        with self._lock:
            self._closed = True
            if self._bar:
                self._bar.stop()


def _start_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=1)
    bar.start()
    return bar
