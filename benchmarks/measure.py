"""Run a whole command, and take its wall time and its largest process."""

import os
import shutil
import statistics
import subprocess
import sys
from typing import NamedTuple

AUDIONORM = [sys.executable, "-m", "audionorm"]

# A small process starts the command, since a child's peak memory counts from its parent's.
_LAUNCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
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


class Reading(NamedTuple):
    seconds: float
    megabytes: float


def measure(command, **options):
    """The peak covers every process that the command waited for. A failure raises."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCH, *map(str, command)],
        capture_output=True,
        text=True,
        check=True,
        **options,
    )
    seconds, peak, code = done.stdout.split()
    if int(code):
        raise RuntimeError(f"{command} ended with {code}:\n{done.stderr[-2000:]}")
    return Reading(float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def cpu_seconds(*arguments):
    """Run audionorm. Returns the CPU time of its main process, and that of all its workers."""
    command = [sys.executable, "-c", _CPU_TIMES, *map(str, arguments)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return [float(line) for line in output.splitlines()[-2:]]


def median(readings):
    return Reading(
        statistics.median(r.seconds for r in readings), max(r.megabytes for r in readings)
    )


def emptied(folder):
    """An empty folder, with earlier writes flushed so that they cost the next command nothing."""
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)
    os.sync()
    return folder


def cached(folder):
    """A folder whose files have just been read, so that no command waits for the disk."""
    for path in folder.iterdir():
        with open(path, "rb") as file:
            while file.read(2**20):
                pass
    return folder


def verdict(holds):
    return "met" if holds else "MISSED"
