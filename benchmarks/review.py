"""How fast the review opens and filters, with 100,000 clips, and how fast it saves."""

import json
import shutil
import statistics
import subprocess
import time
import urllib.request

import audionorm
from benchmarks.measure import AUDIONORM, emptied, measure
from benchmarks.scale import normalize, say, tiny_files


def save_seconds(address, output, clips):
    """The median time of a save, when each of `clips` has a correction."""
    rows = (
        json.dumps({"clip": clip, "text": "Café au lait."}, ensure_ascii=False) for clip in clips
    )
    (output / "corrections.jsonl").write_text("\n".join(rows) + "\n", "utf-8")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    seconds = []
    for number in range(41):
        body = json.dumps({"clip": clips[0], "labels": {"text": f"Café {number}."}}).encode()
        start = time.perf_counter()
        opener.open(address.replace("/?", "/save?"), body).read()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def review(scratch, _):
    from tests.browser import open_page

    if not shutil.which("chromium"):
        print("  Skipped: Chromium is not installed.")
        return
    folder, output = tiny_files(scratch / "tiny100000", 100_000), emptied(scratch / "output")
    measure(normalize(folder, output, "--set", "speaker.by=folder"))
    clips = [row.id for row in audionorm.read_manifest(output)]
    name, start = clips[-1], time.perf_counter()
    command = [*AUDIONORM, "review", output, "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        address = server.stdout.readline().strip()
        print(f"  the server starts in {time.perf_counter() - start:.2f} s")
        with open_page() as (page, _):
            steps = {
                "opening": (lambda: page.goto(address), "Clip 1 of 100,000"),
                "choosing a speaker": (
                    lambda: page.select_option("#speaker", "042"),
                    "Clip 1 of 1,000",
                ),
                "sorting": (
                    lambda: (
                        page.select_option("#sort", "rms_db"),
                        page.select_option("#speaker", ""),
                    ),
                    "Clip 1 of 100,000",
                ),
                "searching": (lambda: page.fill("#filter", name), "Clip 1 of 1"),
            }
            seconds = {step: [] for step in steps}
            for _ in range(3):
                page.goto("about:blank")
                time.sleep(1)
                (output / ".audionorm/review-place.json").unlink(missing_ok=True)
                for step, (action, shown) in steps.items():
                    start = time.perf_counter()
                    action()
                    while page.inner_text("#position") != shown:
                        time.sleep(0.01)
                    seconds[step].append(time.perf_counter() - start)
        few, many = (save_seconds(address, output, clips[:total]) for total in (10, 20_000))
        server.kill()
    say(
        "a save",
        f"{1000 * few:.1f} ms with 10 corrections, and {1000 * many:.1f} ms with 20,000",
        many < 1.5 * few,
    )
    for step, times in seconds.items():
        say(
            step,
            f"{statistics.median(times):.2f} s, and {max(times):.2f} at most, target 1",
            max(times) < 1,
        )
