"""Build the image, or run a config in it: with Docker, or with buildah where there is no engine."""

import argparse
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
HUB_SETTINGS = ("HF_TOKEN", "HF_ENDPOINT", "HF_HUB_OFFLINE")


@cache
def has_docker():
    if (
        shutil.which("docker")
        and subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    ):
        return True
    if not shutil.which("buildah"):
        sys.exit("Neither a Docker engine nor buildah is available. Install one of them.")
    return False


def build(target, base=None):
    builder = ["docker", "build"] if has_docker() else ["buildah", "build"]
    arguments = ["--build-arg", f"BASE={base}"] if base else []
    return subprocess.call(
        [
            *builder,
            *arguments,
            "--target",
            target,
            "-t",
            f"audionorm:{target}",
            "-f",
            ROOT / "docker/Dockerfile",
            ROOT,
        ]
    )


def mounts(config_path):
    """What a config names, as {path: read-only}. Each keeps its path, so the lists work on the host."""
    from audionorm.inputs import InputFileSystem
    from audionorm.inputs.role_globs import split_glob
    from audionorm.metadata.lists.kaldi import RECORDINGS
    from audionorm.metadata.read_lists import expand_text_files
    from audionorm.targets.settings import load_settings

    settings = load_settings(config_path)
    config, of_inputs = (
        settings.config,
        [own.config for own in (settings, *settings.inputs.values())],
    )
    inputs = [config.input] if isinstance(config.input, str) else config.input or []
    # Transcripts and subtitles lie beside an input that is a single file.
    folders = [os.path.dirname(path) if os.path.isfile(path) else path for path in inputs]
    assigned = [
        entry for own in of_inputs for entries in own.split.assign.values() for entry in entries
    ]
    with InputFileSystem() as fs:
        lists = [path for own in of_inputs for path in expand_text_files(fs, own.text.file)]
    named = [
        config_path,
        *folders,
        *(split_glob(path)[0] for path in config.pairs.values()),
        *config.holdout,
        *(
            os.path.dirname(path) if os.path.basename(path) == RECORDINGS else path
            for path in lists
        ),
        *(own.input_list for own in of_inputs),
        config.drop_list,
        getattr(config.trainer, "config", None),
        *assigned,
        config.speech.model,
        config.speech.aligner,
    ]
    found = {os.path.abspath(path): True for path in named if path and os.path.exists(path)}
    if config.output:
        os.makedirs(config.output, exist_ok=True)
        found = {path: True for path in found if not Path(path).is_relative_to(config.output)}
        found[config.output] = False
    return dict(sorted(found.items()))


@contextmanager
def container_command(target, volumes, user=None):
    """The start of a command line that runs the image's program. Only `speech` has a network."""
    options = ["--user", user or f"{os.getuid()}:{os.getgid()}"]
    for path, read_only in volumes.items():
        if ":" in path:
            sys.exit(f"{path} cannot be mounted, since it holds a colon. Rename it.")
        options += ["-v", f"{path}:{path}{':ro' if read_only else ''}"]
    network = ["--network", "none"]
    if target == "speech":
        models = os.path.abspath(os.environ.get("HF_HOME") or Path.home() / ".cache/huggingface")
        os.makedirs(models, exist_ok=True)
        options, network = [*options, "-v", f"{models}:/models"], []
        for name in filter(os.environ.get, HUB_SETTINGS):
            options += ["-e", name]
    if has_docker():
        has_gpu = target == "gpu" or (target == "speech" and shutil.which("nvidia-smi"))
        gpus = ["--gpus", "all"] if has_gpu else []
        yield [
            "docker",
            "run",
            "--rm",
            *network,
            "-w",
            os.getcwd(),
            *gpus,
            *options,
            f"audionorm:{target}",
        ]
        return
    name = subprocess.check_output(
        ["buildah", "from", "--pull-never", f"audionorm:{target}"], text=True
    ).strip()
    if os.environ.get("BUILDAH_ISOLATION") == "chroot":
        network = []  # There, it cannot be taken away.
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
            "tini",
            "-s",
            "--",
            "audionorm",
        ]
    finally:
        subprocess.run(["buildah", "rm", name], capture_output=True)


def normalize(target, config, flags, user=None):
    from audionorm import ConfigError

    try:
        volumes = mounts(config)
    except ConfigError as cause:
        print(f"audionorm: {cause}", file=sys.stderr)
        return cause.exit_code
    with container_command(target, volumes, user) as command:
        return subprocess.call([*command, "normalize", config, *flags])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("action", choices=["build", "normalize"])
    parser.add_argument("--target", choices=["cpu", "gpu", "speech"], default="cpu")
    parser.add_argument("--base")
    given, rest = parser.parse_known_args()
    if given.action == "normalize" and not (rest and rest[0]):
        parser.error("give a config, as in: make docker-normalize CONFIG=configs/vits.yaml")
    sys.exit(
        build(given.target, given.base)
        if given.action == "build"
        else normalize(given.target, rest[0], rest[1:])
    )
