"""The commands and their flags. Parsing them imports nothing outside the standard library."""

import argparse
from typing import NoReturn

from audionorm.core import __version__
from audionorm.core.errors import ConfigError

_OVERVIEW = """\
examples:
  audionorm normalize -i raw -o clips --sample-rate 16000 --seconds 8
  audionorm normalize -i podcast -o voice --profile TRAINER --set speech.transcribe=true
  audionorm normalize -i corpus.tar.gz -o asr --profile whisper
  audionorm audit their-set

exit codes:
  0 fit to train on, 1 not fit, 2 bad usage or settings, 3 too many files failed,
  4 stopped by the system or a missing extra, 70 a bug, 130 or 143 interrupted
"""

_COMMANDS = {
    "normalize": "make verified clips and a manifest from raw audio",
    "probe": "say what each file is",
    "verify": "read every clip again, and compare it with the manifest",
    "audit": "name the bad files in any dataset, and print the commands that fix it",
    "merge": "join the shards' results",
    "export": "write an output in another toolkit's format",
    "review": "listen to clips in a browser, and correct or drop them",
    "report": "write report.html again",
    "init": "print a short commented config",
    "doctor": "show versions, decoders and the GPU, and how to fix what is missing",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def format_help(self) -> str:
        """The help. The trainers are imported only if it lists their names."""
        for action in self._actions:
            if action.dest in ("profile", "format"):
                from audionorm.targets import TARGETS, export_formats

                names = TARGETS if action.dest == "profile" else export_formats()
                action.help = f"one of {', '.join(names)}"
        return super().format_help()


def build_parser() -> argparse.ArgumentParser:
    """The parser of the whole command line."""
    parser = _Parser(
        "audionorm",
        description="Turn raw audio into training-ready clips, and name the bad file in any dataset.",
        epilog=_OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"audionorm {__version__}")
    _add_common_flags(parser, default=False)
    subparsers = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        subparsers.add_parser(name, help=summary, description=sentence, allow_abbrev=False)
    commands = subparsers.choices

    _add_normalize_arguments(commands["normalize"])
    _add_audit_arguments(commands["audit"])
    commands["probe"].add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    commands["verify"].add_argument("--shard", metavar="I/N", help="check share I of N, from 0")
    commands["export"].add_argument("--format", required=True, metavar="F")
    commands["export"].add_argument(
        "--to", required=True, metavar="DIR", help="the folder or URL to write"
    )
    commands["export"].add_argument(
        "--field",
        action="append",
        default=[],
        metavar="THEIRS=OURS",
        help="for jsonl, a key of each row and what it holds, as in wav=path. Repeat it",
    )
    commands["review"].add_argument(
        "--port", type=int, default=0, metavar="N", help="default: the last one, or any free one"
    )
    commands["review"].add_argument(
        "--no-browser", action="store_true", help="only print the address"
    )
    commands["init"].add_argument("--profile", metavar="TRAINER")
    for name in ("verify", "merge", "export", "review", "report"):
        commands[name].add_argument(
            "output", metavar="OUTPUT", help="a folder that `normalize` wrote"
        )
    for name in ("probe", "audit"):
        commands[name].add_argument(
            "--quick", action="store_true", help="trust headers, and do not decode"
        )
    for name in ("normalize", "merge"):
        commands[name].add_argument(
            "--prune", action="store_true", help="delete the clips of sources that have gone"
        )
    for command in commands.values():
        # With a default here, a flag that stands before the command would be overwritten.
        _add_common_flags(command, default=argparse.SUPPRESS)
    return parser


def _add_common_flags(parser: argparse.ArgumentParser, *, default: object) -> None:
    for flag, meaning in (
        ("--json", "print one JSON object on stdout"),
        ("--verbose", "log each step and each source on stderr"),
        ("--debug", "show the traceback of an error, also from a worker"),
    ):
        parser.add_argument(flag, action="store_true", default=default, help=meaning)


def _add_settings_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="TRAINER")
    parser.add_argument("--sample-rate", metavar="R", help="the clips' rate in Hz, or keep")
    parser.add_argument("--seconds", metavar="S", help="the clips' length, if they are to be equal")
    parser.add_argument(
        "--workers", metavar="N", help="worker processes (default: one for each core)"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any setting of docs/settings.md, such as chunk.tail=pad or 'exclude=[old, drafts]'",
    )


def _add_normalize_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", metavar="CONFIG", help="a YAML file of settings; flags win over it"
    )
    parser.add_argument(
        "-i",
        "--input",
        action="append",
        help="a folder, file, archive, list or URL; may be repeated",
    )
    parser.add_argument(
        "-o", "--output", help="a new or empty folder, or an earlier output to update"
    )
    _add_settings_flags(parser)
    parser.add_argument("--device", metavar="D", help="auto, cpu, cuda or cuda:N")
    parser.add_argument(
        "--shard", metavar="I/N", help="do share I of N, from 0; `merge` joins them"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="estimate the result, and write nothing"
    )


def _add_audit_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="folders, archives, lists, or an output of audionorm",
    )
    _add_settings_flags(parser)
    parser.add_argument("--report", metavar="FILE", help="also write an HTML report")


def refuse_unknown(word: str, command: str | None) -> NoReturn:
    """Refuse a word of the command line. If it names a setting, say how to pass that setting."""
    from audionorm.targets import all_setting_types

    name = word.partition("=")[0].replace("-", "").replace("_", "").lower()
    keys = [key for key in all_setting_types() if key.replace("_", "").rpartition(".")[2] == name]
    guess = ""
    if keys and command in ("normalize", "audit"):
        guess = f" Did you mean --set {keys[0]}=VALUE?"
    program = f"audionorm {command}" if command else "audionorm"
    raise ConfigError(f"Unknown argument {word}.{guess} See `{program} --help`.")
