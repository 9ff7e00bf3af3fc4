"""Transcription beside its peers, and the memory that an hour of alignment takes."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.measure import AUDIONORM, emptied, measure, verdict

MODEL = "openai/whisper-small"
_READ = """
import pathlib, sys, soundfile, soxr
paths = sorted(pathlib.Path(sys.argv[2]).iterdir())
clips = (soxr.resample(*soundfile.read(path, dtype="float32"), 16000) for path in paths)
"""
_PIPELINE = """
import transformers
recognize = transformers.pipeline("automatic-speech-recognition", sys.argv[1], device="cpu")
for clip in clips:
    print(recognize(clip, generate_kwargs={"language": "en", "num_beams": 1})["text"])
"""
_FASTER_WHISPER = """
import os, faster_whisper
model = faster_whisper.WhisperModel(sys.argv[1], "cpu", compute_type="int8", cpu_threads=os.cpu_count())
for clip in clips:
    segments, _ = model.transcribe(clip, "en", beam_size=1, temperature=0, without_timestamps=True)
    print(*(segment.text for segment in segments))
"""


def _with_recordings(part):
    def run(scratch, _):
        from benchmarks.speech import lj_clips

        if data := os.environ.get("AUDIONORM_TEST_DATA"):
            part(scratch, lj_clips(Path(data)))
        else:
            print("  Skipped: set AUDIONORM_TEST_DATA to the folder of real recordings.")

    return run


def transcription(scratch, clips):
    """Whole commands, with the same model, greedy decoding and the language given. Each goes first once."""
    folder, converted = emptied(scratch / "spoken"), scratch / "faster-whisper"
    for path in clips:
        shutil.copy(path, folder)
    convert = [
        "-m",
        "ctranslate2.converters.transformers",
        "--force",
        "--copy_files",
        "tokenizer.json",
    ]
    measure([sys.executable, *convert, "--model", MODEL, "--output_dir", converted])
    settings = ["speech.transcribe=true", f"speech.model={MODEL}", "language=en", "chunk.mode=none"]
    options = [word for setting in settings for word in ("--set", setting)]
    output = scratch / "output"
    commands = {
        "audionorm": [*AUDIONORM, "normalize", "-i", folder, "-o", output, *options],
        "faster-whisper": [sys.executable, "-c", _READ + _FASTER_WHISPER, converted, folder],
        "pipeline": [sys.executable, "-c", _READ + _PIPELINE, MODEL, folder],
    }
    names, times = list(commands), {name: [] for name in commands}
    for first in range(len(names)):
        emptied(output)
        for name in names[first:] + names[:first]:
            times[name].append(measure(commands[name]).seconds)
    for name, seconds in times.items():
        rounds = ", ".join(f"{one:.1f}" for one in seconds)
        print(f"  {name:<15} {median(seconds):6.1f} s ({rounds})")
    ours, faster, loop = map(median, times.values())
    gain, lag = loop / ours, ours / faster
    print(f"  {gain:.2f} times as fast as the pipeline (at least 1.5: {verdict(gain >= 1.5)})")
    print(f"  {lag:.2f} times faster-whisper's time (at most 1.25: {verdict(lag <= 1.25)})")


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

    from benchmarks.speech import joined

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


PARTS = {part.__name__: _with_recordings(part) for part in (transcription, alignment)}
