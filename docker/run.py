"""Build the image, or run a config in it: with Docker, or with buildah where there is no engine."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

# The package is imported only to run a config, so an image can be built without it.
if TYPE_CHECKING:
    from audionorm.core.config.schema import Config

ROOT = Path(__file__).parent.parent
HUB_SETTINGS = ("HF_TOKEN", "HF_ENDPOINT", "HF_HUB_OFFLINE")


@cache
def has_docker() -> bool:
    """Whether a Docker engine answers. If none does, buildah has to be there."""
    if shutil.which("docker"):
        info = subprocess.run(["docker", "info"], capture_output=True)
        if info.returncode == 0:
            return True
    if not shutil.which("buildah"):
        sys.exit("Neither a Docker engine nor buildah is available. Install one of them.")
    return False


def build(target: str, base: str | None = None) -> int:
    command = ["docker" if has_docker() else "buildah", "build"]
    if base:
        command += ["--build-arg", f"BASE={base}"]
    command += ["--target", target, "-t", f"audionorm:{target}"]
    return subprocess.call([*command, "-f", ROOT / "docker/Dockerfile", ROOT])


def mounts(config_path: str) -> dict[str, bool]:
    """What a config names, as {path: read-only}. Each keeps its path, so the lists work on the host."""
    from audionorm.targets import load_settings

    settings = load_settings(config_path)
    named = [config_path, *paths_of_run(settings.config)]
    for entry in (settings, *settings.inputs.values()):
        named += paths_of_input(entry.config)
    paths = {os.path.abspath(path) for path in named if path and os.path.exists(path)}
    volumes = dict.fromkeys(paths, True)
    if output := settings.config.output:
        os.makedirs(output, exist_ok=True)
        volumes = {path: True for path in paths if not Path(path).is_relative_to(output)}
        volumes[output] = False
    return dict(sorted(volumes.items()))


def paths_of_run(config: "Config") -> Iterator[str | None]:
    """The values that may be paths, of the settings that hold for a whole run."""
    from audionorm.inputs.role_globs import split_glob

    inputs = [config.input] if isinstance(config.input, str) else config.input or []
    for path in inputs:  # Transcripts and subtitles lie beside an input that is a single file.
        yield os.path.dirname(path) if os.path.isfile(path) else path
    for role_glob in config.pairs.values():
        yield split_glob(role_glob)[0]
    yield from config.holdout
    yield from (config.drop_list, config.scores.file, config.speech.model, config.speech.aligner)
    yield from (config.voices.model, *config.voices.keep)
    yield getattr(config.trainer, "config", None)


def paths_of_input(config: "Config") -> Iterator[str | None]:
    """The same, of the settings that each input may have for itself."""
    from audionorm.inputs import InputFileSystem
    from audionorm.metadata.lists.kaldi import RECORDINGS
    from audionorm.metadata.read_lists import expand_text_files

    with InputFileSystem() as fs:
        for path in expand_text_files(fs, config.text.file):
            yield os.path.dirname(path) if os.path.basename(path) == RECORDINGS else path
    yield config.input_list
    for entries in config.split.assign.values():
        yield from entries


@contextmanager
def container_command(
    target: str, volumes: Mapping[str, bool], user: str | None = None
) -> Iterator[list[str]]:
    """The start of a command line that runs the image's program. Only `speech` has a network."""
    image = f"audionorm:{target}"
    options = ["--user", user or f"{os.getuid()}:{os.getgid()}", *volume_options(volumes)]
    network = ["--network", "none"]
    if target == "speech":
        options += model_options()
        network = []
    if has_docker():
        if target == "gpu" or (target == "speech" and shutil.which("nvidia-smi")):
            options = ["--gpus", "all", *options]
        yield ["docker", "run", "--rm", *network, "-w", os.getcwd(), *options, image]
        return
    if os.environ.get("BUILDAH_ISOLATION") == "chroot":
        network = []  # There, it cannot be taken away.
    name = subprocess.check_output(["buildah", "from", "--pull-never", image], text=True).strip()
    program = ["tini", "-s", "--", "audionorm"]
    try:
        yield [
            "buildah",
            "run",
            *network,
            "--workingdir",
            os.getcwd(),
            *options,
            name,
            "--",
            *program,
        ]
    finally:
        subprocess.run(["buildah", "rm", name], capture_output=True)


def volume_options(volumes: Mapping[str, bool]) -> list[str]:
    options = []
    for path, read_only in volumes.items():
        if ":" in path:
            sys.exit(f"{path} cannot be mounted, since it holds a colon. Rename it.")
        options += ["-v", f"{path}:{path}:ro" if read_only else f"{path}:{path}"]
    return options


def model_options() -> list[str]:
    """Share the host's models, and its settings for the hub."""
    models = os.path.abspath(os.environ.get("HF_HOME") or Path.home() / ".cache/huggingface")
    os.makedirs(models, exist_ok=True)
    options = ["-v", f"{models}:/models"]
    for name in HUB_SETTINGS:
        if value := os.environ.get(name):
            # Some versions of buildah ignore a bare name. But others could read a token's value here.
            options += ["-e", name if name == "HF_TOKEN" else f"{name}={value}"]
    return options


def normalize(target: str, config: str, flags: Sequence[str], user: str | None = None) -> int:
    from audionorm import ConfigError

    try:
        volumes = mounts(config)
    except ConfigError as cause:
        print(f"audionorm: {cause}", file=sys.stderr)
        return cause.exit_code
    with container_command(target, volumes, user) as command:
        return subprocess.call([*command, "normalize", config, *flags])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("action", choices=["build", "normalize"])
    parser.add_argument("--target", choices=["cpu", "gpu", "speech"], default="cpu")
    parser.add_argument("--base")
    arguments, rest = parser.parse_known_args()
    if arguments.action == "build":
        return build(arguments.target, arguments.base)
    if not (rest and rest[0]):
        parser.error("give a config, as in: make docker-normalize CONFIG=configs/vits.yaml")
    return normalize(arguments.target, rest[0], rest[1:])


if __name__ == "__main__":
    sys.exit(main())
