"""Time whole commands side by side, each on all cores, and check what each wrote."""

import os
import shutil
import sys
import wave
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.measure import AUDIONORM, cached, emptied, measure, median, verdict
from benchmarks.workloads import build

PEERS = ("sox", "ffmpeg", "librosa", "lhotse")
_WORTH_REPEATING = 2
"""A peer that is this many times slower than the fastest peer is timed once."""


def command(tool, workload, folder, output):
    seconds, rate = workload.clip_seconds, workload.rate
    if tool.startswith("audionorm"):
        length = ["--seconds", seconds] if seconds else []
        return [
            *AUDIONORM,
            "normalize",
            "-i",
            folder,
            "-o",
            output,
            "--sample-rate",
            rate,
            *length,
            *tool.split()[1:],
        ]
    if tool == "sox":
        cutting = f"trim 0 {seconds} : newfile : restart" if seconds else ""
        per_file = f'sox -V1 "$1/"{{}} -r {rate} -c 1 -b 16 "$2/"{{}}.wav {cutting}'
    elif tool == "ffmpeg":
        target = (
            f'-f segment -segment_time {seconds} "$2/"{{}}%04d.wav' if seconds else '"$2/"{}.wav'
        )
        per_file = f'ffmpeg -nostdin -v error -i "$1/"{{}} -ar {rate} -ac 1 {target}'
    else:
        return [
            sys.executable,
            Path(__file__).with_name("python_peers.py"),
            tool,
            folder,
            output,
            rate,
            seconds or 0,
        ]
    return [
        "sh",
        "-c",
        f'ls "$1" | xargs -P {os.cpu_count()} -I{{}} {per_file}',
        "sh",
        folder,
        output,
    ]


def check(output, workload, lengths):
    """What is wrong with a tool's clips. Raises if it did not do the job."""
    frames = Counter()
    for path in output.rglob("*.wav"):
        with wave.open(str(path)) as file:
            if (file.getnchannels(), file.getsampwidth(), file.getframerate()) != (
                1,
                2,
                workload.rate,
            ):
                raise RuntimeError(f"{path} is not mono 16-bit audio at {workload.rate} Hz")
            frames[file.getnframes()] += 1
    share = (
        sum(length * count for length, count in frames.items())
        / workload.rate
        / sum(lengths.values())
    )
    if not 0.95 < share < 1.02:
        raise RuntimeError(f"its clips hold {share:.0%} of the input")
    odd = frames.total() - frames[(workload.clip_seconds or 0) * workload.rate]
    return (
        f"{odd} of {frames.total()} clips of another length"
        if workload.clip_seconds and odd
        else ""
    )


def warm_up(tools, workload, scratch):
    """A tool's first run compiles and reads its libraries, which costs librosa 20 s."""
    folder = emptied(scratch / "warm-up")
    soundfile.write(folder / "a.wav", np.random.default_rng(0).normal(0, 0.1, 441_000), 44100)
    for tool in tools:
        with suppress(RuntimeError):  # The timed run reports it.
            measure(command(tool, workload, folder, emptied(scratch / "output")))


def compare(workload, scratch, audio, tools, rounds):
    """The median reading of each tool, and its remark. Each round starts with another tool."""
    folder, output = scratch / workload.name, scratch / "output"
    lengths = build(workload, folder, audio)
    warm_up(tools, workload, scratch)
    readings, remarks = {tool: [] for tool in tools}, {}
    for turn in range(rounds):
        fastest = min(
            (readings[tool][0].seconds for tool in PEERS if readings.get(tool)), default=0
        )
        order = list(readings)
        for tool in order[turn % len(order) :] + order[: turn % len(order)]:
            if turn and tool in PEERS and readings[tool][0].seconds > _WORTH_REPEATING * fastest:
                continue
            try:
                emptied(output)
                readings[tool].append(measure(command(tool, workload, cached(folder), output)))
                remarks[tool] = "" if tool == "decoding" else check(output, workload, lengths)
            except RuntimeError as cause:
                if tool.startswith("audionorm"):
                    raise
                remarks[tool] = f"failed: {str(cause).strip().splitlines()[-1][:70]}"
                del readings[tool]
    shutil.rmtree(output)
    return {tool: median(series) for tool, series in readings.items()}, remarks


def run(workload, scratch, audio, peers, rounds):
    alone = "audionorm --workers 1"
    tools = ["audionorm", alone if workload.clip_seconds else "unchecked", *peers, "decoding"]
    medians, remarks = compare(workload, scratch, audio, tools, rounds)
    ours = medians["audionorm"].seconds
    print(f"\n{workload.name:<24}{'seconds':>8}{'ratio':>7}{'peak MB':>9}")
    for tool in tools:
        reading = medians.get(tool)
        figures = (
            f"{reading.seconds:8.2f}{reading.seconds / ours:7.2f}{reading.megabytes:9.0f}"
            if reading
            else " " * 24
        )
        print(f"  {tool:<22}{figures}  {remarks[tool]}")
    if ratio := min((medians[tool].seconds / ours for tool in peers if tool in medians), default=0):
        print(
            f"  fastest peer over ours: {ratio:.2f}, target {workload.target}: "
            f"{verdict(ratio >= workload.target)}"
        )
    if workload.name in ("wav", "mp3"):
        cost = ours / medians["unchecked"].seconds
        print(f"  ours over the unchecked job: {cost:.2f}")
    if alone in medians:
        gain = medians[alone].seconds / ours
        print(f"  one worker over all: {gain:.2f}, target 1.7 on two cores: {verdict(gain >= 1.7)}")
    sys.stdout.flush()
