"""What the main process costs: its share of the CPU, and its memory with a million sources."""

import json
import statistics
import subprocess
import sys

from benchmarks.measure import AUDIONORM, cached, emptied, measure
from benchmarks.scale import normalize, say, tiny_files
from benchmarks.workloads import WORKLOADS, build

_CPU_TIMES = """
import resource, sys
from audionorm.cli import main
finish = main.os._exit
def report(code):
    for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN):
        print(sum(resource.getrusage(who)[:2]), flush=True)
    finish(code)
main.os._exit = report
main.run()
"""


def parent(scratch, audio):
    build(WORKLOADS["wav"], folder := scratch / "wav", audio)

    def cpu_seconds(given):
        command = [
            sys.executable,
            "-c",
            _CPU_TIMES,
            "normalize",
            "-i",
            given,
            "-o",
            scratch / "output",
        ]
        emptied(scratch / "output")
        return list(
            map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
        )

    rounds = [(cpu_seconds(folder / "0000.wav")[0], *cpu_seconds(cached(folder))) for _ in range(5)]
    share = statistics.median((own - start) / (own + workers) for start, own, workers in rounds)
    each = statistics.median(own - start for start, own, _ in rounds) / WORKLOADS["wav"].files
    figure = f"{share:.1%} of all, {1000 * each:.2f} ms a source, target 4%"
    say("the parent's CPU time on wav, less start-up", figure, share < 0.04)


def _each_command(scratch, count):
    """The shards run on the finished output, so that `merge` can be timed without decoding twice."""
    folder, output = tiny_files(scratch / f"tiny{count}", count), emptied(scratch / "output")
    run = normalize(folder, output, "--set", "layout=hashed", "--set", "split.val=0.001")
    yield "normalize", measure(run)
    if (clips := json.loads((output / "dataset.json").read_text())["totals"]["clips"]) != count:
        raise RuntimeError(f"{folder} gave {clips} clips")
    yield "verify", measure([*AUDIONORM, "verify", output])
    yield (
        "export",
        measure([*AUDIONORM, "export", output, "--format", "nemo", "--to", output / "nemo"]),
    )
    measure([*run, "--shard", "0/1"])
    yield "merge", measure([*AUDIONORM, "merge", output])
    yield "audit", measure([*AUDIONORM, "audit", folder])


def million(scratch, _):
    small = dict(_each_command(scratch, 100_000))
    for name, large in _each_command(scratch, 1_000_000):
        before, now = small[name].seconds / 100, large.seconds / 1000
        figure = f"{before:.3f} and {now:.3f} ms a source, "
        figure += f"{small[name].megabytes:.0f} and {large.megabytes:.0f} MB"
        say(
            f"{name}, of 100,000 and of a million",
            figure,
            now < 1.2 * before and large.megabytes < 500,
        )


PARTS = {each.__name__: each for each in (parent, million)}
