"""`make bench`."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import against, many, models, peers, scale
from benchmarks.audiobook import audiobook
from benchmarks.review import review
from benchmarks.transport import transport
from benchmarks.workloads import WORKLOADS


def faulty_gpu(*_):
    """The tests that inject wrong samples into a stand-in for a GPU."""
    tests = "tests/workers/test_torch_path.py", "-k", "wrong_gpu or gpu_is_chosen"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], cwd=against.ROOT)
    scale.say("a device that gives wrong samples", "never used", done.returncode == 0)


PARTS = (
    scale.PARTS
    | many.PARTS
    | {"audiobook": audiobook, "faulty-gpu": faulty_gpu, "review": review, "transport": transport}
    | models.PARTS
)
parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("parts", nargs="*", help=f"of {', '.join([*WORKLOADS, *PARTS])} (default: all)")
parser.add_argument("--audio", help="a folder of real audio to make the workloads from")
parser.add_argument("--peers", default=",".join(peers.PEERS), help="default: %(default)s")
parser.add_argument("--rounds", type=int, help="default: 5, or 1 for corpus")
parser.add_argument(
    "--against",
    metavar="COMMIT",
    help=f"compare with this commit in place of the peers, on {', '.join(against.PARTS)}",
)
parser.add_argument("--scratch", type=Path, default=Path("data/bench"), help="needs about 30 GB")
arguments = parser.parse_args()
known_parts = against.PARTS if arguments.against else (*WORKLOADS, *PARTS)
if unknown := set(arguments.parts) - set(known_parts):
    parser.error(f"there is no part {unknown.pop()}: choose from {', '.join(known_parts)}")
if not shutil.which("ffmpeg"):
    parser.error("the workloads are encoded with ffmpeg: install it, and sox with its MP3 decoder")

os.environ["AUDIONORM_DEVICE"] = "cpu"
scratch = arguments.scratch.absolute()
scratch.mkdir(parents=True, exist_ok=True)
print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
parts = arguments.parts or known_parts
if arguments.against:
    against.run(arguments.against, parts, scratch, arguments.audio, arguments.rounds)
else:
    chosen = [peer for peer in arguments.peers.split(",") if peer]
    for part in parts:
        if part in WORKLOADS:
            peers.run(WORKLOADS[part], scratch, arguments.audio, chosen, arguments.rounds or 5)
        else:
            print(f"\n{part}")
            PARTS[part](scratch, arguments.audio)
shutil.rmtree(scratch / "output", ignore_errors=True)
