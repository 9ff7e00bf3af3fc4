"""Signals, files and commands that the tests share."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
import wave
from pathlib import Path

import numpy as np
import pytest
import soundfile

ROOT = Path(__file__).parent.parent
PROGRAM = [sys.executable, "-m", "audionorm"]

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's processes or names")


def full(*values):
    """A case of `parametrize` that only `make test-full` runs."""
    return pytest.param(*values, marks=pytest.mark.full)


def real_data(relative):
    """A path under the folder of real recordings."""
    if not os.environ.get("AUDIONORM_TEST_DATA"):
        pytest.skip("AUDIONORM_TEST_DATA is not set")
    return Path(os.environ["AUDIONORM_TEST_DATA"], relative)


def tone(seconds, rate=16000, hertz=440.0, level=0.5):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def noise(frames, seed=0, level=0.1, channels=None):
    shape = (frames, channels) if channels else frames
    return np.random.default_rng(seed).normal(0, level, shape)


def decibels(amplitude):
    return 20 * np.log10(max(amplitude, 1e-20))


def rms(samples):
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def write(path, samples, rate=16000, subtype=None, **options):
    """Write audio. 16-bit files are quantized here, so that every container holds the same samples."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    options.setdefault("format", path.suffix[1:].upper())
    if subtype is None and options["format"] not in ("MP3", "OGG") and samples.dtype.kind == "f":
        samples = np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
    soundfile.write(
        os.fsencode(path) if os.name != "nt" else path, samples, rate, subtype, **options
    )
    return path


def fill(folder, count, frames=16000, rate=16000, name="f{:03d}.wav", seed=0):
    """`count` files of different noise."""
    return [
        write(Path(folder, name.format(n)), noise(frames, seed + n), rate) for n in range(count)
    ]


def read_wave(path):
    """(samples, rate) of a mono 16-bit WAV, by the standard library."""
    with wave.open(str(path)) as file:
        assert file.getnchannels() == 1
        assert file.getsampwidth() == 2
        return np.frombuffer(file.readframes(file.getnframes()), "<i2"), file.getframerate()


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def manifest(output):
    return json_lines(Path(output, "manifest.jsonl"))


def sources(output):
    """The rows of sources.jsonl by name. Each must account for all its samples."""
    rows = json_lines(Path(output, "sources.jsonl"))
    for row in rows:
        if row["total_samples"] is not None:
            assert row["kept_samples"] + sum(row["unused"].values()) == row["total_samples"], row
    return {row["source"]: row for row in rows}


def clips(output, source=None):
    """The samples of each clip."""
    rows = [row for row in manifest(output) if source in (None, row["source"])]
    return [read_wave(Path(output, row["path"]))[0] for row in rows]


def stored_clips(output):
    """The SHA-256 of every clip that an output has, in the dataset or held."""
    paths = (
        path
        for folder in ("clips", ".audionorm/held")
        for path in Path(output, folder).rglob("*.wav")
    )
    return {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def lines(path):
    return Path(path).read_text("utf-8").splitlines()


def snapshot(output):
    """The hash of every clip and list, with the folder's own path taken out."""
    output = Path(output)
    paths = [*output.glob("*.jsonl"), *output.glob("clips/**/*"), *output.glob("filelists/**/*")]
    paths = [path for path in paths if path.name != "findings.jsonl"]  # It names the input's paths.
    return {
        str(path.relative_to(output)): hashlib.sha256(
            path.read_bytes().replace(bytes(output), b"")
        ).hexdigest()
        for path in paths
        if path.is_file()
    }


def found(result, code=None, severity=None):
    """(code, file name) of a result's findings."""
    return [
        (finding.code, Path(finding.path).name)
        for finding in result.findings
        if code in (None, finding.code) and severity in (None, finding.severity)
    ]


def cli(*arguments, **options):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def cli_json(*arguments, **options):
    done = cli(*arguments, "--json", **options)
    answer = json.loads(done.stdout)
    assert answer["exit_code"] == done.returncode
    return answer


def shell(script, **options):
    """Run commands as a user would, with this environment's `audionorm` on the PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    return subprocess.run(
        ["sh", "-ec", script], capture_output=True, text=True, env=env, timeout=200, **options
    )


def ffmpeg(*arguments):
    command = ["ffmpeg", "-nostdin", "-hide_banner", "-y", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waited for did not happen"
        time.sleep(0.01)
    return result


def wrapped_ffmpeg(folder, script):
    """An environment whose ffmpeg runs `script` first. Its parent process is the worker."""
    program = Path(folder, "bin", "ffmpeg")
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("ffmpeg")} "$@"\n')
    program.chmod(0o755)
    return os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
