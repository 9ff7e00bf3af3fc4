"""Have release 1 write the outputs in outputs.tar.xz, from synthetic audio.

    python -m tests.release1.make_outputs CHECKOUT_OF_RELEASE_1

The archive is the record of what release 1 wrote. Make it again only to add a case.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np

from tests.kit import write

ARCHIVE = Path(__file__).with_name("outputs.tar.xz")
HOME = Path("/tmp/audionorm-release-1")
"""Where the outputs were written. Their lists and settings hold paths under it."""

_KILLED_AT_A_RENAME = """
import os, signal, sys
from audionorm.cli.main import run
renames, replace = [], os.replace
def counted(*paths):
    renames.append(paths)
    if len(renames) == 6:
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*paths)
os.replace = counted
run()
"""


def sound(seconds, seed, rate):
    """Noise that repeats every 20 ms, so that the archive is small."""
    period = np.random.default_rng(seed).normal(0, 0.1, rate // 50)
    return np.resize(period, round(seconds * rate))


def phrases(lengths, seed, rate):
    pause = np.zeros(round(0.6 * rate))
    parts = [part for at, n in enumerate(lengths) for part in (sound(n, seed + at, rate), pause)]
    return np.concatenate([pause, *parts])


def normalize(*more, program=("-m", "audionorm"), codes=(0,)):
    """Run release 1 on config.yaml. The inputs get whole seconds as times, which tar keeps."""
    for path in Path().glob("raw*/**/*"):
        os.utime(path, (1_700_000_000, 1_700_000_000))
    env = os.environ | {"PYTHONPATH": str(RELEASE), "AUDIONORM_DEVICE": "cpu"}
    command = [sys.executable, *program, "normalize", "config.yaml", *more]
    assert subprocess.run(command, env=env).returncode in codes


def configure(**settings):
    Path("config.yaml").write_text(json.dumps({"input": "raw", "output": "out", **settings}))


def generic():
    for at in range(4):
        write(f"raw/take {at}.wav", sound(1.2, at, 12000), 12000)
    write("raw/stereo.flac", np.outer(sound(1, 5, 16000), (1, 0.5)))
    write(os.fsdecode(b"raw/caf\xe9.wav"), sound(0.6, 6, 8000), 8000)
    shutil.copy("raw/take 0.wav", "raw/the same.wav")
    Path("raw/notes.pdf").write_text("not audio")
    configure(
        format="flac",
        sample_rate=8000,
        layout="hashed",
        chunk={"seconds": 0.5, "tail": "pad"},
        loudness={"lufs": -23},
        split={"val": 0.3, "test": 2},
        duplicates="drop",
    )
    normalize()


def vits():
    for at, speaker in enumerate(("zoe", "zoe", "zoe", "zoe")):
        path = write(f"raw/{speaker}/{at}.wav", sound(1, at, 22050), 22050)
        path.with_suffix(".txt").write_text(f"Line {at} is hear.")
    write("raw/zoe/untold.wav", phrases([0.8, 0.9, 1], 10, 22050), 22050)
    write("raw/zoe/film.wav", phrases([0.7, 0.8], 20, 22050), 22050)
    Path("raw/zoe/film.srt").write_text(
        "1\n00:00:00,600 --> 00:00:01,300\nGood day.\n\n2\n00:00:01,900 --> 00:00:02,700\nAnd you.\n"
    )
    configure(profile="vits", speaker={"by": "folder"}, split={"val": 0.2})
    normalize()
    form = Path("out/filelists/untranscribed.txt")
    form.write_text(form.read_text().replace("|\n", "|Typed words.\n", 2))
    for at in range(2):  # A later speaker, whose id does not follow the alphabet.
        path = write(f"raw/ann/{at}.wav", sound(1, 30 + at, 22050), 22050)
        path.with_suffix(".txt").write_text(f"Grüße, {at}.", "utf-8")
    normalize()
    train = Path("out/filelists/train.txt")
    train.write_text(train.read_text("utf-8").replace("hear", "here"), "utf-8")
    normalize()


def samplernn():
    for at in range(3):
        write(f"raw/track{at}.flac", sound(1.1, at, 16000))
    configure(profile="samplernn", chunk={"seconds": 0.25}, trainer={"batch_size": 4})
    normalize()


def paired():
    for at in range(5):
        write(f"raw-clean/{at}.wav", sound(0.7, at, 8000), 8000)
        write(f"raw-noisy/{at}.wav", sound(0.7, at, 8000) + sound(0.7, 9 + at, 8000) / 4, 8000)
    configure(
        profile="paired",
        input=None,
        pairs={"noisy": "raw-noisy", "clean": "raw-clean"},
        sample_rate=8000,
        chunk={"seconds": 0.5},
        trainer={"batch_size": 2},
    )
    normalize()


def _unfinished():
    """The input of a run that is left unfinished, and in `whole` what it would have given."""
    for at in range(8):
        path = write(f"raw/{'ab'[at % 2]}/{at}.wav", sound(0.5 + at / 50, at, 16000))
        path.with_suffix(".txt").write_text(f"Take {at}.")
    configure(sample_rate=8000, speaker={"by": "folder"}, split={"val": 2}, trim=True, workers=1)
    normalize("-o", "whole")


def shards():
    _unfinished()
    for shard in range(2):
        normalize("--shard", f"{shard}/2")


def interrupted():
    _unfinished()
    normalize(program=("-c", _KILLED_AT_A_RENAME), codes=(-9,))


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    RELEASE = Path(sys.argv[1]).absolute()
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for case in (generic, vits, samplernn, paired, shards, interrupted):
            (HOME / case.__name__).mkdir(parents=True)
            os.chdir(HOME / case.__name__)
            case()
            archive.add(HOME / case.__name__, case.__name__, filter=anonymous)
    shutil.rmtree(HOME)
