"""The main job on Windows: a run, a rerun, `verify`, an export, and renames that are blocked."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
NORMALIZE = ["normalize", "-i", r"data\raw", "-o", r"data\out", "--sample-rate", "16000"]


def audionorm(*arguments, code=0):
    command = [sys.executable, "-m", "audionorm", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == code, (arguments, done.returncode, done.stdout, done.stderr)
    print(f"exit {code}: audionorm {' '.join(arguments)}", flush=True)
    return json.loads(done.stdout)


def release_when_tried(file):
    """Close a file a moment after the run has staged what is to replace it, as a scanner would."""
    while not any(path.is_file() for path in Path("data/out/.audionorm/staging").glob("*/*/*")):
        time.sleep(0.02)
    time.sleep(1)
    file.close()


def main():
    runpy.run_path(ROOT / "examples/make_untidy_folder.py")["main"](Path("data/raw"))
    first = audionorm(*NORMALIZE, "--seconds", "4")
    assert first["totals"]["clips"] == 16
    assert first["totals"]["failed"] == 0
    assert audionorm(*NORMALIZE, "--seconds", "4")["decoded"] == 0
    assert audionorm("verify", r"data\out")["totals"]["clips"] == 16
    assert (
        audionorm("export", r"data\out", "--format", "nemo", "--to", "nemo")["totals"]["clips"]
        == 16
    )

    # While a file is open, Windows refuses to rename another over it.
    with open("data/out/manifest.jsonl") as manifest:
        releaser = threading.Thread(target=release_when_tried, args=(manifest,), daemon=True)
        releaser.start()
        assert audionorm(*NORMALIZE, "--seconds", "4", "--set", "split.val=1")["totals"]["splits"][
            "val"
        ]
        assert manifest.closed
    with open("data/out/manifest.jsonl"):
        error = audionorm(*NORMALIZE, "--seconds", "4", code=4)["error"]
    assert r"out\manifest.jsonl is open in another program" in error, error
    assert audionorm(*NORMALIZE, "--seconds", "4")["decoded"] == 0

    audionorm(*NORMALIZE, "--seconds", "4", "--set", "exclude=*.mp3")
    assert audionorm(*NORMALIZE, "--seconds", "4")["decoded"] == 0
    audionorm("verify", r"data\out")
    Path("c.yaml").write_text(r'{input: "data\train", output: "D:\Prepared"}')
    assert "single quotes" in audionorm("normalize", "c.yaml", code=2)["error"]


if __name__ == "__main__":
    assert sys.platform == "win32", "Run this on Windows, or with `make test-windows`."
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        main()
        os.chdir(ROOT)
    print("All checks passed on Windows.")
