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

_FLAGS = {
    "output": "output", "profile": "profile", "sample_rate": "sample_rate", "seconds": "chunk.seconds",
    "workers": "workers", "device": "device", "shard": "shard",
}  # fmt: skip


def _overrides(arguments: Namespace) -> list[dict[str, Any]]:
    """Each `--set` in turn, and then the named flags."""
    layers = []
    for assignment in arguments.set:
        from audionorm.core.config.yaml_text import parse_flag_value

        key, equals, value = assignment.partition("=")
        if not equals:  # As messages and the YAML write it.
            key, equals, value = assignment.partition(": ")
        if not equals:
            raise ConfigError(f"--set {assignment} has no value. Write it as KEY=VALUE.")
        layers.append({key.strip(): parse_flag_value(key.strip(), value)})
    given = vars(arguments)
    flags = {key: given[flag] for flag, key in _FLAGS.items() if given.get(flag) is not None}
    if inputs := given.get("input"):
        flags["input"] = inputs[0] if len(inputs) == 1 else inputs
    if given.get("prune"):
        flags["prune"] = True
    return [*layers, flags]


def _normalize(arguments: Namespace, progress: ProgressCallback) -> Result:
    from audionorm.audio import EXTENSIONS
    from audionorm.targets import load_settings

    config = arguments.config or ""
    if os.path.isdir(config) or os.path.splitext(config)[1].lower() in EXTENSIONS:
        raise ConfigError(f"{config} is not a config file. Give each input with its own -i.")
    settings = load_settings(arguments.config, *_overrides(arguments))
    from audionorm.pipeline import normalize

    return normalize(settings, dry_run=arguments.dry_run, progress=progress)


def _announce(arguments: Namespace, address: str) -> None:
    import webbrowser

    print(address, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    print(
        "Open that address. Changes are saved as you go. Ctrl-C ends the review.", file=sys.stderr
    )
    has_screen = sys.platform != "linux" or os.environ.keys() & {
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "BROWSER",
    }
    if has_screen and not arguments.no_browser:  # A browser for terminals would take this one over.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def execute(arguments: Namespace, progress: ProgressCallback) -> Result:
    """The result of the command."""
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

            options = {"quick": arguments.quick, "report": arguments.report, "progress": progress}
            return audit(arguments.paths, _overrides(arguments), **options)
        case "merge":
            return api.merge(arguments.output, prune=arguments.prune)
        case "export":
            return api.export(arguments.output, arguments.format, arguments.to)
        case "review":
            from audionorm.cli.review.server import review

            return review(arguments.output, arguments.port, partial(_announce, arguments))
        case "report":
            return api.report(arguments.output)
        case "init":
            return Result("init", details={"config": api.init(arguments.profile)})
        case _:
            return api.doctor()
