"""How fast the review opens and filters, with 100,000 clips."""

import shutil
import statistics
import subprocess
import time

import audionorm
from benchmarks.measure import AUDIONORM, emptied, measure
from benchmarks.scale import normalize, say, tiny_files


def review(scratch, _):
    from tests.browser import open_page

    if not shutil.which("chromium"):
        print("  Skipped: Chromium is not installed.")
        return
    folder, output = tiny_files(scratch / "tiny100000", 100_000), emptied(scratch / "output")
    measure(normalize(folder, output, "--set", "speaker.by=folder"))
    name, start = audionorm.read_manifest(output)[-1].id, time.perf_counter()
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
        server.kill()
    for step, times in seconds.items():
        say(
            step,
            f"{statistics.median(times):.2f} s, and {max(times):.2f} at most, target 1",
            max(times) < 1,
        )
