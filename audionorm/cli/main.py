"""Parse, run, print, and turn every ending into an exit code."""

import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from audionorm.cli.arguments import build_parser, refuse_unknown
from audionorm.core.errors import AudionormError, importing

if TYPE_CHECKING:
    from audionorm.core.findings import Result

_BUG = 70
_TO_STDOUT = ("probe", "verify", "audit", "init", "doctor")
"""The commands whose answer is what they print. The others' summaries are messages."""


class _Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


def _interrupt(number: int, _: object) -> NoReturn:
    for each in (signal.SIGINT, signal.SIGTERM):  # The clean-up is short, and must not be cut.
        signal.signal(each, signal.SIG_IGN)
    raise _Interrupted(number)


def _print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False), flush=True)


def _print_result(result: "Result") -> None:
    """`result.to_dict()`, a finding at a time."""
    from dataclasses import replace

    rest = replace(result, findings=()).to_dict()
    del rest["findings"]
    print(json.dumps(rest, allow_nan=False)[:-1], end=', "findings": [')
    for at, finding in enumerate(result.findings):
        print(", " * bool(at), json.dumps(finding.to_dict()), sep="", end="")
    print("]}", flush=True)


def _command(argv: Sequence[str]) -> int:
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(argv or ["--help"])
    if unknown:
        refuse_unknown(unknown[0], arguments.command)
    if arguments.command is None:
        parser.error("no command is given")
    from audionorm.cli import commands, progress, summary, terminal

    if arguments.verbose:
        terminal.show_log()
    with closing(progress.Display()) as display:
        result = commands.execute(arguments, display)
    with suppress(BrokenPipeError):
        if arguments.json:
            _print_result(result)
        else:
            stream = sys.stdout if result.command in _TO_STDOUT else sys.stderr
            terminal.show(summary.summary(result), stream)
    return result.exit_code


def _failure(cause: BaseException, argv: Sequence[str]) -> int:
    from audionorm.cli.terminal import show
    from audionorm.core.ids import as_text

    code = _BUG
    message = f"This is a bug in audionorm: {cause!r}. Please report it, with what --debug prints."
    if isinstance(cause, AudionormError):
        code, message = cause.exit_code, str(cause)
    elif isinstance(cause, KeyboardInterrupt):
        code, message = (
            getattr(cause, "exit_code", 130),
            "Interrupted. The same command carries on.",
        )
    elif isinstance(cause, OSError | MemoryError):
        problem = str(cause) or "out of memory"
        code, message = 4, f"Stopped by the system: {problem}. Fix that, and run the same command."
    if "--debug" in argv:
        import traceback

        traceback.print_exception(cause)
    with suppress(BrokenPipeError):
        show([("error", f"audionorm: {message}")], sys.stderr)
        if "--json" in argv:
            _print_json(
                {"exit_code": code, "error": as_text(message), "findings": [], "totals": {}}
            )
    return code


def main(argv: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    try:
        with importing():
            return _command(argv)
    except (Exception, KeyboardInterrupt) as cause:
        return _failure(cause, argv)


def run() -> NoReturn:
    """The program."""
    from audionorm.cli.terminal import prepare_streams

    prepare_streams()
    # Workers are the parallelism. This must precede numpy.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(50_000)  # Imports and rows make many objects, and hardly any garbage.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    code = main(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is closed. Tearing the interpreter down takes longer than a short run.
    os._exit(code)
