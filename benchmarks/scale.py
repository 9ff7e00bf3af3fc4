"""Start-up, memory, many files and lists, merging and the report."""

import json
import os
import shutil
import tarfile
import time
import wave
from pathlib import Path

import msgspec
import numpy as np
import soundfile
from msgspec.structs import replace

from benchmarks.measure import AUDIONORM, cached, emptied, measure, median, verdict
from benchmarks.workloads import WORKLOADS, build


def say(what, figure, holds):
    print(f"  {what}: {figure}: {verdict(holds)}", flush=True)


def tiny_files(folder, count, frames=800):
    """Different files of noise, a thousand to a folder."""
    random = np.random.default_rng(2)
    if not (folder / "done").exists():
        for index in range(count):
            (folder / f"{index // 1000:03d}").mkdir(parents=True, exist_ok=True)
            with wave.open(str(folder / f"{index // 1000:03d}/{index}.wav"), "wb") as file:
                file.setparams((1, 2, 16000, frames, "NONE", ""))
                file.writeframes(random.integers(-3000, 3000, frames, dtype="<i2").tobytes())
        (folder / "done").touch()
    return folder


def normalize(folder, output, *more):
    return [*AUDIONORM, "normalize", "-i", folder, "-o", output, "--sample-rate", 16000, *more]


def startup(scratch, _):
    soundfile.write(scratch / "short.wav", np.random.default_rng(0).normal(0, 0.1, 240000), 48000)
    seconds = median([measure([*AUDIONORM, "--help"]) for _ in range(9)]).seconds
    say("--help", f"{seconds:.2f} s, target 0.3", seconds < 0.3)
    seconds = median(
        [measure(normalize(scratch / "short.wav", emptied(scratch / "output"))) for _ in range(9)]
    ).seconds
    say("one short file", f"{seconds:.2f} s, target 0.8", seconds < 0.8)


def memory(scratch, audio):
    build(WORKLOADS["long"], scratch / "long", audio)
    speech = [
        "--set",
        "chunk={mode: silence, min_seconds: 2, max_seconds: 10}",
        "--set",
        "loudness.lufs=-23",
    ]
    jobs = {"in 8 s clips": ["--seconds", 8], "whole": [], "at silences, with loudness": speech}
    for name, options in jobs.items():
        reading = measure(normalize(scratch / "long", emptied(scratch / "output"), *options))
        say(
            f"two hours {name}",
            f"{reading.seconds:.1f} s, {reading.megabytes:.0f} MB, target 300",
            reading.megabytes < 300,
        )


def files(scratch, _):
    output = scratch / "output"
    measure(normalize(tiny_files(scratch / "tiny100000", 100_000), emptied(output)))
    _time_report(output / "report.html")
    command = normalize(tiny_files(scratch / "tiny20000", 20_000), emptied(output))
    measure(command)
    seconds = median([measure(command) for _ in range(3)]).seconds
    say("second run over 20,000 files", f"{seconds:.2f} s, target 3", seconds < 3)


def _time_report(path):
    from tests.browser import open_page

    megabytes = path.stat().st_size / 1e6
    say("report of 100,000 clips", f"{megabytes:.1f} MB, target 10", megabytes < 10)
    if shutil.which("chromium"):
        with open_page() as (page, _):
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.wait_for_selector("#table tbody tr")
            seconds = time.perf_counter() - start
        say("opening it in Chromium", f"{seconds:.2f} s, target 2", seconds < 2)


def archives(scratch, audio):
    build(WORKLOADS["wav"], scratch / "wav", audio)
    packed = Path(shutil.make_archive(emptied(scratch / "packed") / "wav", "tar", scratch / "wav"))
    readings = {scratch / "wav": [], packed: []}
    for turn in range(5):
        for given in reversed(readings) if turn % 2 else readings:
            cached(scratch / "wav" if given.is_dir() else given.parent)
            command = [*AUDIONORM, "normalize", "-i", given, "-o", emptied(scratch / "output")]
            readings[given].append(measure(command))
    loose, tarred = (median(series).seconds for series in readings.values())
    figure = f"{tarred:.2f} and {loose:.2f} s, {tarred / loose:.2f} times, target 1.2"
    say("wav from a plain tar and from a folder", figure, tarred <= 1.2 * loose)
    peaks = {}
    for copies in (1, 4):
        packed = emptied(scratch / "packed") / "wav.tar.gz"
        with tarfile.open(packed, "w:gz", compresslevel=0) as tar:
            for copy in range(copies):
                tar.add(scratch / "wav", str(copy))
        size = packed.stat().st_size / 1e9
        peaks[f"{size:.1f} GB"] = measure(normalize(packed, emptied(scratch / "output"))).megabytes
    shutil.rmtree(packed.parent)
    small, large = peaks.values()
    figure = f"{small:.0f} and {large:.0f} MB"
    say(f"largest process with a tar.gz of {' and of '.join(peaks)}", figure, large < small + 50)


def report(scratch, audio):
    """The time that the page takes within a run, by the same function on the same rows."""
    import audionorm

    build(WORKLOADS["wav"], scratch / "wav", audio)
    whole = measure(
        [*AUDIONORM, "normalize", "-i", scratch / "wav", "-o", emptied(scratch / "output")]
    ).seconds
    audionorm.report(scratch / "output")
    start = time.perf_counter()
    audionorm.report(scratch / "output")
    share = (time.perf_counter() - start) / whole
    say("the report's share of the wav run", f"{share:.1%}, target 5%", share < 0.05)


def merging(scratch, _):
    for rows in (1_000_000, 4_000_000):
        output = emptied(scratch / "output")
        folder = tiny_files(scratch / f"tiny{rows // 100}", rows // 100)
        for shard in range(4):
            measure(
                normalize(
                    folder,
                    output,
                    "--shard",
                    f"{shard}/4",
                    "--set",
                    "layout=hashed",
                    "--set",
                    "split.val=0.02",
                )
            )
        _multiply_clips(output, 100)
        reading = measure([*AUDIONORM, "merge", output])
        with open(output / "manifest.jsonl", "rb") as manifest:
            merged = sum(1 for _ in manifest)
        figure = f"{reading.seconds:.0f} s, {reading.megabytes:.0f} MB, target 500"
        say(
            f"merging {merged:,} rows of {rows // 100:,} sources",
            figure,
            reading.megabytes < 500 and merged == rows,
        )


def _multiply_clips(output, times):
    """Make each source stand for a long one: `times` rows, whose files are links to its one clip."""
    from audionorm.core.records import SourceResult
    from audionorm.store.layout import with_paths

    for journal in (output / ".audionorm/journal").iterdir():
        results = msgspec.json.Decoder(SourceResult).decode_lines(journal.read_bytes())
        with open(journal, "wb") as file:
            for result in results:
                first, length = result.clips[0], result.clips[0].end
                clips = [first]
                for index in range(1, times):
                    name = f"{first.id[:-29]}-{index * 50:09d}-{index * 50 + 50:09d}{first.id[-9:]}"
                    path = first.files[0].path.replace(first.id, name)
                    os.link(output / first.files[0].path, output / path)
                    clip = replace(first, id=name, start=index * length, end=(index + 1) * length)
                    clips.append(with_paths(clip, [path]))
                long = replace(result.infos[0], num_frames=times * length)
                file.write(msgspec.json.encode(replace(result, infos=(long,), clips=clips)) + b"\n")


def _listed_files(folder, rows):
    """A list and a speaker for every ten rows. Each speaker's files have the same names."""
    if not (folder / "done").exists():
        files = sorted(tiny_files(folder.with_name(f"tiny{rows}"), rows).glob("*/*.wav"))
        for speaker in range(rows // 10):
            (folder / f"s{speaker}/takes").mkdir(parents=True, exist_ok=True)
            for index in range(10):
                os.link(files[10 * speaker + index], folder / f"s{speaker}/takes/{index}.wav")
            lines = (f"{index}|{speaker}|{'abcdefghij'[index]}\n" for index in range(10))
            (folder / f"s{speaker}/metadata.csv").write_text("".join(lines))
        (folder / "done").touch()
    return folder


def _timed_rows(folder, rows):
    """A NeMo manifest with a recording and a speaker for every ten rows."""
    files = sorted(tiny_files(folder, rows // 10, 8000).glob("*/*.wav"))
    with open(folder / "manifest.json", "w") as manifest:
        for number in range(rows):
            times = {"offset": number % 10 / 20, "duration": 0.05}
            row = {
                "audio_filepath": str(files[number // 10]),
                "text": "a",
                "speaker": f"s{number // 10}",
            }
            print(json.dumps(row | times), file=manifest)
    return folder


def lists(scratch, _):
    """Both sizes are past the point at which the index moves to disk."""
    for name, make in {
        "in lists of ten": _listed_files,
        "of segments, in one list": _timed_rows,
    }.items():
        readings = {}
        for rows in (50_000, 200_000):
            folder, output = (
                make(scratch / f"{make.__name__}{rows}", rows),
                emptied(scratch / "output"),
            )
            readings[rows] = measure(normalize(folder, output))
            totals = json.loads((output / "dataset.json").read_text())["totals"]
            if (totals["clips"], totals["speakers"]) != (rows, rows // 10):
                raise RuntimeError(f"{folder} gave {totals}")
        for unit, (small, large) in zip(
            ("s", "MB"), zip(*readings.values(), strict=True), strict=True
        ):
            figure = f"{large:.0f} and {small:.0f} {unit}, {large / small:.1f} times, target 5"
            say(f"200,000 and 50,000 rows {name}", figure, large < 5 * small)


PARTS = {part.__name__: part for part in (startup, memory, files, lists, archives, report, merging)}
