"""Parse, run, print, and turn every ending into an exit code."""

import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NoReturn

from audionorm.cli.arguments import build_parser, refuse_unknown
from audionorm.core.errors import AudionormError, RunError, importing

if TYPE_CHECKING:
    from audionorm.core.findings import Result

_BUG = 70
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_TO_STDOUT = ("probe", "verify", "audit", "init", "doctor")
"""The commands whose answer is what they print. The others' summaries are messages."""


class _Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


def _interrupt(number: int, _: object) -> NoReturn:
    for stop_signal in _STOP_SIGNALS:  # The clean-up is short, and must not be cut.
        signal.signal(stop_signal, signal.SIG_IGN)
    raise _Interrupted(number)


def _print_result(result: "Result") -> None:
    """Print `result.to_dict()` one finding at a time, since there may be millions."""
    from dataclasses import replace

    rest = replace(result, findings=()).to_dict()
    del rest["findings"]
    print(json.dumps(rest, allow_nan=False)[:-1], end=', "findings": [')
    separator = ""
    for finding in result.findings:
        print(separator + json.dumps(finding.to_dict()), end="")
        separator = ", "
    print("]}", flush=True)


def _run_command(argv: Sequence[str]) -> int:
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


def _explain(cause: BaseException) -> tuple[int, str]:
    """The exit code and the message for an exception that ended the command."""
    if isinstance(cause, AudionormError):
        return cause.exit_code, str(cause)
    if isinstance(cause, KeyboardInterrupt):
        code = cause.exit_code if isinstance(cause, _Interrupted) else 128 + signal.SIGINT
        return code, "Interrupted. The same command carries on."
    if isinstance(cause, OSError | MemoryError):
        problem = str(cause) or "out of memory"
        message = f"Stopped by the system: {problem}. Fix that, and run the same command."
        return RunError.exit_code, message
    message = f"This is a bug in audionorm: {cause!r}. Please report it, with what --debug prints."
    return _BUG, message


def _report_failure(cause: BaseException, argv: Sequence[str]) -> int:
    from audionorm.cli.terminal import show
    from audionorm.core.ids import as_text

    code, message = _explain(cause)
    if "--debug" in argv:
        import traceback

        traceback.print_exception(cause)
    with suppress(BrokenPipeError):
        show([("error", f"audionorm: {message}")], sys.stderr)
        if "--json" in argv:
            answer = {
                "exit_code": code,
                "error": as_text(message),
                "findings": [],
                "notes": [],
                "totals": {},
            }
            print(json.dumps(answer), flush=True)
    return code


def main(argv: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    try:
        with importing():
            return _run_command(argv)
    except (Exception, KeyboardInterrupt) as cause:
        return _report_failure(cause, argv)


def run() -> NoReturn:
    """Run the program, and end the process."""
    from audionorm.cli.terminal import prepare_streams

    prepare_streams()
    # Workers are the parallelism. This must precede numpy.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(200_000)  # Imports and rows make many objects, and hardly any garbage.
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    code = main(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is closed. Tearing the interpreter down takes longer than a short run.
    os._exit(code)
