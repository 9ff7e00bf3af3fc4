"""The five workloads, made from a folder of real audio or from a synthetic stand-in."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import soundfile
import soxr


class Workload(NamedTuple):
    name: str
    files: int
    rate: int
    clip_seconds: int | None
    target: float
    """The fastest peer's time over ours."""


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("wav", 2000, 22050, None, 2.8),
        Workload("mp3", 1000, 22050, None, 2),
        Workload("m4a", 1000, 22050, None, 8),
        Workload("albums", 30, 16000, 8, 1.3),
        Workload("long", 1, 16000, 8, 1.3),
    )
}


def synthetic(seconds=300, rate=44100):
    """Notes over shaped noise, which FLAC packs to a little over half, as it does music."""
    random = np.random.default_rng(0)
    frames = seconds * rate
    hertz = np.fft.rfftfreq(frames, 1 / rate)[:, None]
    hiss = np.fft.irfft(
        np.fft.rfft(random.normal(size=(frames, 2)), axis=0) / (1 + (hertz / 500) ** 1.5),
        frames,
        axis=0,
    )
    time = np.arange(frames) / rate
    notes = (110 * 2 ** (random.integers(0, 36, seconds * 4) / 12))[(time * 4).astype(int)]
    tune = sum(np.sin(2 * np.pi * k * notes * (time % 0.25)) / k for k in range(1, 5)) * np.exp(
        -8 * (time % 0.25)
    )
    return (0.15 * tune[:, None] + 0.05 * hiss / hiss.std()).astype(np.float32)


def recorded(folder, rate=44100):
    """Up to ten minutes of the audio in a folder, as stereo."""
    parts = []
    for path in sorted(Path(folder).rglob("*")):
        try:
            samples, its_rate = soundfile.read(path, dtype="float32", always_2d=True, frames=2**24)
        except soundfile.SoundFileError:
            continue
        parts.append(soxr.resample(samples[:, [0, -1]], its_rate, rate))
        if sum(map(len, parts)) > 600 * rate:
            break
    if not parts:
        raise SystemExit(f"{folder} holds no audio that soundfile reads.")
    whole = np.concatenate(parts)
    return whole * (0.8 / np.abs(whole).max())


def _stretch(material, start, frames):
    return material[np.arange(start, start + frames) % len(material)]


def _encode(path, samples, rate):
    if path.suffix in (".wav", ".flac"):
        soundfile.write(path, samples, rate, "PCM_16")
        return
    if not shutil.which("ffmpeg"):  # As on a GPU machine that has no network.
        soundfile.write(path, samples, rate)
        return
    raw = ["-f", "f32le", "-ar", str(rate), "-ac", str(samples.shape[1]), "-i", "-"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *raw, path], input=samples.tobytes(), check=True)


def build(workload, folder, audio):
    """Make a workload in `folder` unless it is there. Returns each file's length in seconds."""
    index = folder.with_suffix(".json")  # It names no file, or it would be taken for their labels.
    if index.exists() and (known := json.loads(index.read_text()))["audio"] == audio:
        return dict(
            zip(sorted(path.name for path in folder.iterdir()), known["seconds"], strict=True)
        )
    print(f"Making the {workload.name} workload...", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    material, random = recorded(audio) if audio else synthetic(), np.random.default_rng(1)
    if workload.name == "long":
        with soundfile.SoundFile(folder / "long.flac", "w", 44100, 2, "PCM_16") as file:
            for minute in range(120):
                file.write(_stretch(material, minute * 60 * 44100, 60 * 44100))
        seconds = {"long.flac": 7200}
    else:
        albums = workload.name == "albums"
        rate = 44100 if albums else 48000
        material = soxr.resample(material, 44100, rate)
        frames = [
            240 * rate if albums else int(random.integers(2 * rate, 10 * rate))
            for _ in range(workload.files)
        ]
        suffixes = ("flac", "flac", "mp3") if albums else (workload.name,)
        names = [
            f"{index:04d}.{suffixes[index % len(suffixes)]}" for index in range(workload.files)
        ]

        def make(index, start):
            is_stereo = albums or (workload.name == "wav" and index % 4 == 0)
            channels = 2 if is_stereo else 1
            _encode(
                folder / names[index], _stretch(material, start, frames[index])[:, :channels], rate
            )

        starts = random.integers(0, len(material), workload.files)
        joblib.Parallel(-1, backend="threading")(
            joblib.delayed(make)(index, start) for index, start in enumerate(starts)
        )
        seconds = {name: count / rate for name, count in zip(names, frames, strict=True)}
    index.write_text(
        json.dumps({"audio": audio, "seconds": [seconds[name] for name in sorted(seconds)]})
    )
    return seconds
