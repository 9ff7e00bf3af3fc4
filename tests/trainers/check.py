"""`make test-trainers`: make sets from an untidy folder, and run the trainers' own code on them.

The argument is the Python that has the trainers. Each is given the command that audionorm printed.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

import audionorm

TEXTS = [
    '"Come in," she said, "and shut the door."', '"An opening quote that is never closed.',
    "The price | was twelve pounds.", "It rained in 1984, didn't it?", "Naïve café owners agree.",
    "He said\tnothing at all.", "Yes, indeed.", "null", "A semicolon; a colon: and a dash — too.",
    *(f"This is sentence number {number} of the set." for number in range(9)),
]  # fmt: skip
FORMATS = [("wav", 44100, 2), ("flac", 48000, 1), ("mp3", 22050, 1), ("ogg", 16000, 2)]


def make_input(folder):
    """Two synthetic voices in several formats, among files that no trainer takes."""
    rows = []
    for index, text in enumerate(TEXTS):
        voice, (extension, rate, channels) = ("en-us", "en-us+f3")[index % 2], FORMATS[index % 4]
        subprocess.run(["espeak-ng", "-v", voice, "-w", folder / "said", text], check=True)
        samples, own_rate = soundfile.read(folder / "said")
        path = folder / voice / f"take {index // 2}.{extension}"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(
            path, np.stack([soxr.resample(samples, own_rate, rate)] * channels, 1), rate
        )
        rows.append({"path": str(path.relative_to(folder)), "text": text, "speaker": voice})
    (folder / "said").unlink()
    soundfile.write(folder / "click.wav", np.sin(np.arange(900)) / 2, 22050)
    soundfile.write(folder / "silence.wav", np.zeros(40000), 22050)
    (folder / "empty.wav").touch()
    rows += (
        {"path": f"{name}.wav", "text": "Oh."} for name in ("click", "silence", "empty", "gone")
    )
    (folder / "metadata.jsonl").write_text("\r\n".join(map(json.dumps, rows)), "utf-8-sig")


def run(python, trainer, result, rows):
    words = shlex.split(next(step for step in result.next_steps if step.startswith("python ")))
    for flag in {"--ckpt_path", "--model.warmstart_ckpt", "--restore_path"}.intersection(words):
        del words[words.index(flag) : words.index(flag) + 2]  # Checkpoints are downloads.
    command = [python, Path(__file__).with_name("epoch.py"), trainer, *words[3:]]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    seen = json.loads(done.stdout.splitlines()[-1])
    wanted = [[row.speaker, " ".join(row.text.replace("|", " ").split())] for row in rows]
    assert len(wanted) == len(TEXTS), wanted
    assert sorted(seen) == sorted(wanted), (seen, wanted)
    print(f"{trainer}: {len(seen)} of {len(wanted)} rows loaded, with their texts and speakers")


def main(python, *trainers):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("raw").mkdir()
        make_input(Path("raw"))
        for trainer in trainers or ("piper", "coqui", "xtts"):
            result = audionorm.normalize(
                input="raw", output="my voice", profile=trainer, language="en", max_failed=0.2,
                trainer={"batch_size": 4}, ignore=["markup"],  # The text "null" would wait.
            )  # fmt: skip
            assert result.exit_code == 0, result.findings
            run(python, trainer, result, audionorm.read_manifest("my voice"))
        exported = audionorm.export("my voice", format="coqui", to="exported")
        run(python, "coqui", exported, audionorm.read_manifest("my voice"))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), *sys.argv[2:])
