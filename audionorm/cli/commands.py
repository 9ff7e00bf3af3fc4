"""Run a parsed command. Each imports only what it needs."""

import os
import sys
import threading
from argparse import Namespace
from functools import partial
from typing import Any

from audionorm import api
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Result
from audionorm.core.progress import ProgressCallback

_SETTING_OF_FLAG = {
    "output": "output",
    "profile": "profile",
    "sample_rate": "sample_rate",
    "seconds": "chunk.seconds",
    "workers": "workers",
    "device": "device",
    "shard": "shard",
}


def _parse_assignment(assignment: str) -> dict[str, Any]:
    """The setting of one `--set`. It may also be written `KEY: VALUE`, as messages show it."""
    from audionorm.core.config.yaml_text import parse_flag_value

    key, separator, value = assignment.partition("=" if "=" in assignment else ": ")
    if not separator:
        raise ConfigError(f"--set {assignment} has no value. Write it as KEY=VALUE.")
    return {key.strip(): parse_flag_value(key.strip(), value)}


def _parse_fields(given: list[str]) -> dict[str, str]:
    """The values of `--field`. A lone name stands for both sides."""
    fields: dict[str, str] = {}
    for field in given:
        theirs, *ours = map(str.strip, field.split("=", 1))
        if not theirs or theirs in fields:
            raise ConfigError(f"--field {field} needs a key of its own, as in --field wav=path.")
        fields[theirs] = ours[0] if ours else theirs
    return fields


def _overrides(arguments: Namespace) -> list[dict[str, Any]]:
    """The command line's settings: each `--set` in turn, and then the named flags."""
    flags = vars(arguments)
    named = {
        key: flags[flag] for flag, key in _SETTING_OF_FLAG.items() if flags.get(flag) is not None
    }
    if inputs := flags.get("input"):
        named["input"] = inputs[0] if len(inputs) == 1 else inputs
    if flags.get("prune"):
        named["prune"] = True
    return [*map(_parse_assignment, arguments.set), named]


def _normalize(arguments: Namespace, progress: ProgressCallback) -> Result:
    from audionorm.audio import EXTENSIONS
    from audionorm.targets import load_settings

    config = arguments.config or ""
    if os.path.isdir(config) or os.path.splitext(config)[1].lower() in EXTENSIONS:
        raise ConfigError(f"{config} is not a config file. Give each input with its own -i.")
    settings = load_settings(arguments.config, *_overrides(arguments))
    from audionorm.pipeline import normalize

    return normalize(settings, dry_run=arguments.dry_run, progress=progress)


def _has_screen() -> bool:
    """Without a screen, a browser for terminals could start and take this terminal over."""
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(name in os.environ for name in variables)


def _announce(arguments: Namespace, address: str) -> None:
    """Print the address of a review, and open it in a browser."""
    import webbrowser

    print(address, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    print(
        "Open that address. Changes are saved as you go. Ctrl-C ends the review.", file=sys.stderr
    )
    if _has_screen() and not arguments.no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def execute(arguments: Namespace, progress: ProgressCallback) -> Result:
    """Run the command, and return its result."""
    match arguments.command:
        case "normalize":
            return _normalize(arguments, progress)
        case "probe":
            from audionorm.checks import probe

            return probe(arguments.paths, quick=arguments.quick, progress=progress)
        case "verify":
            from audionorm.checks import verify

            return verify(arguments.output, arguments.shard, progress)
        case "audit":
            from audionorm.checks import audit

            return audit(
                arguments.paths,
                _overrides(arguments),
                quick=arguments.quick,
                report=arguments.report,
                progress=progress,
            )
        case "merge":
            return api.merge(arguments.output, prune=arguments.prune)
        case "export":
            return api.export(
                arguments.output,
                arguments.format,
                arguments.to,
                fields=_parse_fields(arguments.field),
            )
        case "review":
            from audionorm.cli.review.server import review

            return review(arguments.output, arguments.port, partial(_announce, arguments))
        case "report":
            return api.report(arguments.output)
        case "init":
            config = api.init() if arguments.profile is None else api.init(arguments.profile)
            return Result("init", details={"config": config})
        case _:
            return api.doctor()
