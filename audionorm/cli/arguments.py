"""The commands and their flags."""

import argparse
from typing import NoReturn

from audionorm.core import __version__
from audionorm.core.errors import ConfigError
from audionorm.targets import DEFAULT_PROFILE, FORMATS, PROFILES

_OVERVIEW = """\
examples:
  audionorm normalize -i raw -o prepared --sample-rate 16000 --seconds 8
  audionorm normalize -i raw -o prepared --profile TRAINER --set speaker.by=folder
  audionorm audit filelists/train.txt filelists/val.txt

exit codes:
  0 fit to train on, 1 not fit, 2 bad usage or settings, 3 too many files failed,
  4 stopped by the surroundings, 70 a bug, 130 or 143 interrupted
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _shared_flags(parser: argparse.ArgumentParser, default: object) -> None:
    for flag, meaning in (
        ("--json", "print one JSON object on stdout"),
        ("--verbose", "log each step and each source on stderr"),
        ("--debug", "show the traceback of an error, also from a worker"),
    ):
        parser.add_argument(flag, action="store_true", default=default, help=meaning)


def _profile_flag(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    meaning = f"the trainer: {', '.join(PROFILES)}"
    parser.add_argument("--profile", default=default, metavar="P", help=meaning)


def _settings_flags(parser: argparse.ArgumentParser) -> None:
    _profile_flag(parser)
    parser.add_argument("--sample-rate", metavar="R", help="the clips' rate in Hz, or keep")
    parser.add_argument("--seconds", metavar="S", help="the clips' length, if they are to be equal")
    parser.add_argument(
        "--workers", metavar="N", help="worker processes (default: one for each core)"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE",
        help="any setting, such as chunk.tail=pad or 'exclude=[old, drafts]'; once for each key",
    )  # fmt: skip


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
    _shared_flags(parser, False)
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sentence = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(name, help=summary, description=sentence, allow_abbrev=False)

    normalize = command("normalize", "make verified clips and a manifest from raw audio")
    normalize.add_argument(
        "config", nargs="?", metavar="CONFIG", help="a YAML file of settings; flags win over it"
    )
    normalize.add_argument(
        "-i",
        "--input",
        action="append",
        help="a folder, file, archive, list or URL; may be repeated",
    )
    normalize.add_argument(
        "-o", "--output", help="a new or empty folder, or an earlier output to update"
    )
    _settings_flags(normalize)
    normalize.add_argument("--device", metavar="D", help="auto, cpu, cuda or cuda:N")
    normalize.add_argument(
        "--shard", metavar="I/N", help="do share I of N, from 0; `merge` joins them"
    )
    normalize.add_argument(
        "--dry-run", action="store_true", help="estimate the result, and write nothing"
    )

    probe = command("probe", "say what each file is")
    probe.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    verify = command("verify", "read every clip again, and compare it with the manifest")
    verify.add_argument("--shard", metavar="I/N", help="check share I of N, from 0")
    audit = command(
        "audit", "name the bad files in any dataset, and print the commands that fix it"
    )
    audit.add_argument(
        "paths", nargs="+", metavar="PATH", help="folders, lists, or an output of audionorm"
    )
    _settings_flags(audit)
    audit.add_argument("--report", metavar="FILE", help="also write an HTML report")
    merge = command("merge", "join the shards' results")
    export = command("export", "write an output in another toolkit's format")
    export.add_argument("--format", required=True, metavar="F", help=", ".join(FORMATS))
    export.add_argument("--to", required=True, metavar="DIR", help="the folder or URL to write")
    review = command(
        "review", "listen to clips in a browser, correct their texts, and drop the bad"
    )
    review.add_argument("--port", type=int, default=0, metavar="N", help="default: any free one")
    review.add_argument("--no-browser", action="store_true", help="only print the address")
    report = command("report", "write report.html again")
    _profile_flag(command("init", "print a short commented config"), DEFAULT_PROFILE)
    command("doctor", "show versions, decoders and the GPU, and how to fix what is missing")

    for each in (verify, merge, export, review, report):
        each.add_argument("output", metavar="OUTPUT", help="a folder that `normalize` wrote")
    for each in (probe, audit):
        each.add_argument("--quick", action="store_true", help="trust headers, and do not decode")
    for each in (normalize, merge):
        each.add_argument(
            "--prune", action="store_true", help="delete the clips of sources that have gone"
        )
    for each in commands.choices.values():
        _shared_flags(each, argparse.SUPPRESS)
    return parser


def refuse_unknown(word: str, command: str | None) -> NoReturn:
    """Refuse a word of the command line. One that looks like a setting gets that setting's form."""
    from audionorm.targets import all_setting_types

    name = word.partition("=")[0].lstrip("-").replace("-", "").replace("_", "").lower()
    keys = [key for key in all_setting_types() if key.replace("_", "").rpartition(".")[2] == name]
    guess = ""
    if keys and command in ("normalize", "audit"):
        guess = f" Did you mean --set {keys[0]}=VALUE?"
    help_command = " ".join(filter(None, ["audionorm", command, "--help"]))
    raise ConfigError(f"Unknown argument {word}.{guess} See `{help_command}`.")
