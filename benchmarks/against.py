"""Time this working tree in turn with an older commit, and print the ratios of the medians."""

import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import peers
from benchmarks.many import SHORT_CLIPS_FOR_VITS, common_voice
from benchmarks.measure import AUDIONORM, cached, emptied, measure, median
from benchmarks.scale import normalize
from benchmarks.workloads import WORKLOADS, build

ROOT = Path(__file__).parent.parent
CORPUS_SOURCES = 32_000
"""Just enough for the index to move to disk."""

CORRECTED_SOURCES = 100_000


class Tree:
    """One version of the code, with its own output folder."""

    def __init__(self, code, output):
        self.code, self.output = code, output
        self._options = {"env": os.environ | {"PYTHONPATH": str(code)}, "cwd": output.parent}
        compileall.compile_dir(code / "audionorm", quiet=1)
        imported = subprocess.check_output(
            [sys.executable, "-c", "import audionorm; print(audionorm.__file__)"],
            text=True,
            **self._options,
        )
        if not Path(imported.strip()).is_relative_to(code / "audionorm"):
            raise SystemExit(f"Python imports {imported.strip()}, and not the code in {code}.")

    def measure(self, command):
        return measure(command, **self._options)


def extract(commit, folder):
    """Write the package into `folder` as it was at `commit`."""
    archive = subprocess.run(["git", "archive", commit, "audionorm"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"git cannot read {commit}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(emptied(folder))
    return folder


def compare(name, trees, rounds, job):
    """Print one row. `job` takes a tree and returns a reading. The trees take turns to go first."""
    readings = {tree: [] for tree in trees}
    order = list(trees)
    for _ in range(rounds):
        for tree in order:
            readings[tree].append(job(tree))
        order.reverse()
    old, new = (median(readings[tree]) for tree in trees)
    ratios = [
        new_reading.seconds / old_reading.seconds
        for old_reading, new_reading in zip(*readings.values(), strict=True)
    ]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}" if rounds > 1 else "one round"
    print(
        f"{name:<22}{old.seconds:8.2f}{new.seconds:8.2f}{new.seconds / old.seconds:8.2f}"
        f"{spread:>15}{old.megabytes:8.0f}{new.megabytes:8.0f}",
        flush=True,
    )


def startup(trees, scratch, rounds):
    short = scratch / "short.wav"
    soundfile.write(short, np.random.default_rng(0).normal(0, 0.1, 240000), 48000)

    def one_file(tree):
        return tree.measure(normalize(short, emptied(tree.output)))

    compare("--help", trees, 5 * rounds, lambda tree: tree.measure([*AUDIONORM, "--help"]))
    compare("one short file", trees, 5 * rounds, one_file)


def workload_runs(trees, workload, folder, lengths, rounds):
    def run_once(tree):
        return tree.measure(peers.command("audionorm", workload, folder, tree.output))

    def first_run(tree):
        emptied(tree.output)
        cached(folder)
        reading = run_once(tree)
        peers.check(tree.output, workload, lengths)
        return reading

    compare(workload.name, trees, rounds, first_run)
    if workload.name == "wav":
        compare("wav, unchanged", trees, 3 * rounds, run_once)


def corpus(trees, scratch, rounds):
    """Each command on many tiny files with lists, where the main process does most of the work."""
    folder = common_voice(scratch / f"corpus{CORPUS_SOURCES}", CORPUS_SOURCES)

    def run_once(tree):
        return tree.measure(normalize(folder, tree.output, *SHORT_CLIPS_FOR_VITS))

    def first_run(tree):
        emptied(tree.output)
        return run_once(tree)

    def verify(tree):
        return tree.measure([*AUDIONORM, "verify", tree.output])

    def export(tree):
        target = emptied(tree.output / "nemo")
        return tree.measure([*AUDIONORM, "export", tree.output, "--format", "nemo", "--to", target])

    def audit(tree):
        return tree.measure([*AUDIONORM, "audit", folder])

    jobs = {
        "normalize": first_run,
        "unchanged": run_once,
        "verify": verify,
        "export": export,
        "audit": audit,
    }
    for name, job in jobs.items():
        compare(f"corpus, {name}", trees, rounds, job)


def correction(trees, scratch, rounds):
    """What Apply does in `review`: a run over an unchanged input, after one more correction."""
    folder = common_voice(scratch / f"corpus{CORRECTED_SOURCES}", CORRECTED_SOURCES)

    def run_once(tree):
        return tree.measure(normalize(folder, tree.output, *SHORT_CLIPS_FOR_VITS))

    def after_a_correction(tree):
        manifest = tree.output / "manifest.jsonl"
        with open(manifest) as rows:
            clip = json.loads(rows.readline())
        text = f"Yes. {clip['text']}"
        with open(tree.output / "corrections.jsonl", "a") as corrections:
            print(json.dumps({"clip": clip["id"], "text": text}), file=corrections)
        reading = run_once(tree)
        if text not in manifest.read_text():
            raise RuntimeError(f"{manifest} does not have the corrected text")
        return reading

    for tree in trees:
        emptied(tree.output)
        run_once(tree)
    compare("after a correction", trees, rounds, after_a_correction)


PARTS = ("startup", *WORKLOADS, "corpus", "correction")


def run(commit, parts, scratch, audio, rounds):
    """Without `rounds`, the corpus is timed once, and all else five times."""
    outputs = emptied(scratch / "output")
    trees = [
        Tree(extract(commit, scratch / "commit"), outputs / "old"),
        Tree(ROOT, outputs / "new"),
    ]
    lengths = {
        part: build(WORKLOADS[part], scratch / part, audio) for part in parts if part in WORKLOADS
    }
    print(
        f"\nOld is {commit}, and new is the working tree. A ratio over 1 means that new is slower."
    )
    print(f"{'':<22}{'old s':>8}{'new s':>8}{'ratio':>8}{'by round':>15}{'old MB':>8}{'new MB':>8}")
    for part in parts:
        if part == "startup":
            startup(trees, scratch, rounds or 5)
        elif part == "corpus":
            corpus(trees, scratch, rounds or 1)
        elif part == "correction":
            correction(trees, scratch, rounds or 5)
        else:
            workload_runs(trees, WORKLOADS[part], scratch / part, lengths[part], rounds or 5)
