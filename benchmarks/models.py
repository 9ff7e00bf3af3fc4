"""Transcription beside its peers, and the memory that an hour of alignment takes."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import AUDIONORM, emptied, measure, median, verdict

MODEL = "openai/whisper-small"
_PEER = """
import os, pathlib, sys, faster_whisper
model = faster_whisper.WhisperModel(sys.argv[1], "cpu", compute_type="int8", cpu_threads=os.cpu_count())
options = {"language": "en", "beam_size": 1, "temperature": 0}
for path in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    segments, _ = CALL
    print(*(segment.text for segment in segments))
"""
_BATCHED = (
    "faster_whisper.BatchedInferencePipeline(model)"
    ".transcribe(str(path), word_timestamps=True, batch_size=4, **options)"
)
_CHECKS = ("speech.check", "voices.detect", "scores.dnsmos")
_FILE_BY_FILE = "model.transcribe(str(path), without_timestamps=True, **options)"


def _with_recordings(part):
    def run(scratch, _):
        from benchmarks.readings import lj_clips
        from benchmarks.voices import use_a_speaker_model

        if data := os.environ.get("AUDIONORM_TEST_DATA"):
            use_a_speaker_model()
            part(scratch, lj_clips(Path(data)))
        else:
            print("  Skipped: set AUDIONORM_TEST_DATA to the folder of real recordings.")

    return run


def transcription(scratch, clips):
    """The clips as one recording, beside faster-whisper's batched pipeline with word times."""
    from benchmarks.readings import joined

    joined(clips, emptied(scratch / "spoken") / "book.wav")
    peer, unchecked, default = _in_rotation(scratch, _BATCHED)
    for name, lag, most in (
        ("Unchecked", unchecked / peer, 1.25),
        ("By default", default / peer, 2.5),
    ):
        print(
            f"  {name}, {lag:.2f} times faster-whisper's time (at most {most}: {verdict(lag <= most)})"
        )


def sentences(scratch, clips):
    """The clips as a folder of files, beside faster-whisper on one file after another."""
    folder = emptied(scratch / "spoken")
    for path in clips:
        shutil.copy(path, folder)
    peer, unchecked, default = _in_rotation(scratch, _FILE_BY_FILE)
    for name, gain in (("Unchecked", peer / unchecked), ("By default", peer / default)):
        print(
            f"  {name}, {gain:.2f} times as fast as faster-whisper (at least 2: {verdict(gain >= 2)})"
        )


def _in_rotation(scratch, peer_call):
    """The median seconds of whole commands, with one model and the language given. Each goes first once."""
    folder, converted, output = scratch / "spoken", scratch / "faster-whisper", scratch / "output"
    convert = "-m ctranslate2.converters.transformers --force --copy_files tokenizer.json"
    measure([sys.executable, *convert.split(), "--model", MODEL, "--output_dir", converted])
    ours = [*AUDIONORM, "normalize", "-i", folder, "-o", output, "--profile", "coqui"]
    for setting in ("speech.transcribe=true", f"speech.model={MODEL}", "language=en"):
        ours += ["--set", setting]
    commands = {
        "faster-whisper": [
            sys.executable,
            "-c",
            _PEER.replace("CALL", peer_call),
            converted,
            folder,
        ],
        "unchecked": [*ours, *(f"--set={check}=false" for check in _CHECKS)],
        "by default": ours,
    }
    names, readings = list(commands), {name: [] for name in commands}
    for first in range(len(names)):
        for name in names[first:] + names[:first]:
            emptied(output)
            readings[name].append(measure(commands[name]))
    for name, rounds in readings.items():
        seconds = ", ".join(f"{reading.seconds:.1f}" for reading in rounds)
        print(
            f"  {name:<15} {median(rounds).seconds:6.1f} s ({seconds}), {median(rounds).megabytes:.0f} MB"
        )
    return [median(rounds).seconds for rounds in readings.values()]


def _watched(command):
    """A command's JSON, its seconds, the peak of all its processes' memory, and whether one had torch."""
    import psutil

    start, peak, has_torch = time.perf_counter(), 0, False
    with open(command[command.index("-o") + 1].with_suffix(".json"), "w+") as answer:
        process = psutil.Popen(
            [*map(str, command), "--json"], stdout=answer, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
                maps = (area.path for process in family for area in process.memory_maps())
                has_torch = has_torch or any("libtorch" in path for path in maps)
            time.sleep(0.2)
        answer.seek(0)
        return json.load(answer), time.perf_counter() - start, peak / 1e6, has_torch


def alignment(scratch, clips):
    """One recording of an hour: the clips in one order after another, and its text."""
    import random

    from benchmarks.readings import joined

    chance = random.Random(0)
    order = [path for _ in range(16) for path in chance.sample(list(clips), len(clips))]
    folder = emptied(scratch / "reading")
    hours = joined(order, folder / "book.wav")[-1][1] / 3600
    (folder / "book.txt").write_text("\n".join(clips[path] for path in order), "utf-8")
    command = [
        *AUDIONORM,
        "normalize",
        "-i",
        folder,
        "-o",
        emptied(scratch / "output"),
        "--profile",
        "vits",
    ]
    result, seconds, peak, _ = _watched(command)
    kept = result["totals"]["clip_seconds"] / 3600 / hours
    print(f"  {hours:.2f} h in {seconds:.0f} s, {kept:.0%} kept")
    print(f"  {peak:.0f} MB in all processes (under 2,000: {verdict(peak < 2000)})")
    _, seconds, _, has_torch = _watched(command)
    print(f"  A second run: {seconds:.1f} s (it loads no model: {verdict(not has_torch)})")


PARTS = {part.__name__: _with_recordings(part) for part in (transcription, sentences, alignment)}
