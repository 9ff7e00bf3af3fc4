"""One long lossy file, cut at silences, beside ffmpeg's plain conversion of it."""

import json
import statistics
import subprocess
from collections import deque

import numpy as np
import soundfile

from benchmarks.measure import AUDIONORM, cached, cpu_seconds, emptied, measure, median
from benchmarks.scale import say
from benchmarks.workloads import recorded, synthetic

_RATE, _PART_SECONDS, _PARTS = 44100, 600, 12


def _book(path, audio):
    """Two hours of mono at 64 kb/s: ten minutes of phrases and pauses, encoded once and repeated."""
    if path.exists():
        return path
    folder, random = emptied(path.parent), np.random.default_rng(3)
    samples = np.resize((recorded(audio) if audio else synthetic())[:, 0], _PART_SECONDS * _RATE)
    position = 0
    while position < len(samples):
        position += int(random.uniform(2, 8) * _RATE)
        samples[position : (position := position + int(random.uniform(0.3, 0.9) * _RATE))] *= 0.003
    soundfile.write(raw := folder / "part.wav", samples, _RATE)
    ffmpeg, part = ["ffmpeg", "-nostdin", "-v", "error"], folder / f"part{path.suffix}"
    subprocess.run([*ffmpeg, "-i", raw, "-b:a", "64k", part], check=True)
    subprocess.run(
        [*ffmpeg, "-stream_loop", f"{_PARTS - 1}", "-i", part, "-c", "copy", path], check=True
    )
    raw.unlink()
    part.unlink()
    return path


def audiobook(scratch, audio):
    output = scratch / "output"
    for kind in ("m4b", "mp3"):
        book = _book(scratch / f"audiobook-{kind}/book.{kind}", audio)
        cutting = "--set", "chunk={mode: silence, min_seconds: 2, max_seconds: 10}"
        arguments = "normalize", "-i", book, "-o", output, *cutting
        command = [*AUDIONORM, *arguments]
        commands = {
            "ours": command,
            "one worker": [*command, "--workers", 1],
            "ffmpeg": [
                "ffmpeg",
                "-nostdin",
                "-v",
                "error",
                "-i",
                book,
                "-ar",
                22050,
                output / "a.wav",
            ],
        }
        readings = {name: [] for name in commands}
        order = deque(commands)
        for _ in range(5):
            order.rotate()
            for name in order:
                cached(book.parent)
                emptied(output)
                readings[name].append(measure(commands[name]))
                if name == "ours":
                    totals = json.loads((output / "dataset.json").read_text())["totals"]
                    if totals["kept_seconds"] < 0.7 * _PARTS * _PART_SECONDS:
                        raise RuntimeError(f"{book} gave {totals}")
        ours, alone, theirs = (median(series).seconds for series in readings.values())
        say(f"{kind}, ours and ffmpeg's", f"{ours:.1f} and {theirs:.1f} s", ours <= theirs)
        print(f"  {kind}, with one worker: {alone:.1f} s")
        shares = []
        for _ in range(5):
            cached(book.parent)
            emptied(output)
            main_process, workers = cpu_seconds(*arguments)
            shares.append(workers / (main_process + workers))
        share = statistics.median(shares)
        say(f"{kind}, the workers' share of the CPU time", f"{share:.1%}, target 90%", share > 0.9)
