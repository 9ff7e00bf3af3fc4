"""Have a release write the outputs in its archive, from synthetic audio.

    python -m tests.releases.make_outputs 2 CHECKOUT_OF_RELEASE_2

An archive is the record of what that release wrote. Make it again only to add a case.
Each case is a function that writes an input and config.yaml, and runs the release as a user would.
The cases with speech need espeak-ng and the `speech` extra.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tests.kit import manifest, write
from tests.releases import archive_path, original_folder, unpack

INPUT_TIME = 1_700_000_000
"""The modification time of every input. It is in whole seconds, which tar keeps."""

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


def with_pauses(parts, rate):
    pause = np.zeros(round(0.6 * rate))
    return np.concatenate([pause, *(np.concatenate([part, pause]) for part in parts)])


def phrases(lengths, seed, rate):
    parts = [sound(seconds, seed + index, rate) for index, seconds in enumerate(lengths)]
    return with_pauses(parts, rate)


def spoken(sentence):
    """A sentence in espeak-ng's voice, at 16 kHz and with its low bits cleared, to compress well."""
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", "tmp.wav", sentence], check=True)
    samples, rate = soundfile.read("tmp.wav")
    os.remove("tmp.wav")
    return np.round(soxr.resample(samples, rate, 16000) * 256) / 256


def write_line(path, seed, text, rate=22050):
    """A second of sound, and its text beside it."""
    write(path, sound(1, seed, rate), rate).with_suffix(".txt").write_text(text, "utf-8")


def configure(**settings):
    Path("config.yaml").write_text(json.dumps({"input": "raw", "output": "out", **settings}))


def normalize(*arguments, program=("-m", "audionorm"), exit_code=0):
    """Run the release on config.yaml."""
    for path in [*Path().glob("raw*"), *Path().glob("raw*/**/*")]:
        os.utime(path, (INPUT_TIME, INPUT_TIME))
    done = subprocess.run([sys.executable, *program, "normalize", "config.yaml", *arguments])
    assert done.returncode == exit_code


def edit_list(name, old, new, count=-1):
    path = Path("out/filelists", name)
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, count), "utf-8")


def correct(source, **changes):
    (clip_id,) = (row["id"] for row in manifest("out") if row["source"] == source)
    with open("out/corrections.jsonl", "a", encoding="utf-8") as file:
        print(json.dumps({"clip": clip_id, **changes}), file=file)


def generic():
    for number in range(4):
        write(f"raw/take {number}.wav", sound(1.2, number, 12000), 12000)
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
    """Typed texts, subtitles, a later speaker, and an edited list."""
    for number in range(4):
        write_line(f"raw/zoe/{number}.wav", number, f"Line {number} is hear.")
    write("raw/zoe/untold.wav", phrases([0.8, 0.9, 1], 10, 22050), 22050)
    write("raw/zoe/film.wav", phrases([0.7, 0.8], 20, 22050), 22050)
    Path("raw/zoe/film.srt").write_text(
        "1\n00:00:00,600 --> 00:00:01,300\nGood day.\n\n2\n00:00:01,900 --> 00:00:02,700\nAnd you.\n"
    )
    configure(profile="vits", speaker={"by": "folder"}, split={"val": 0.2})
    normalize()
    edit_list("untranscribed.txt", "|\n", "|Typed words.\n", 2)
    for number in range(2):  # A later speaker, whose id does not follow the alphabet.
        write_line(f"raw/ann/{number}.wav", 30 + number, f"Grüße, {number}.")
    normalize()
    edit_list("train.txt", "hear", "here")
    normalize()


def samplernn():
    for number in range(3):
        write(f"raw/track{number}.flac", sound(1.1, number, 16000))
    configure(profile="samplernn", chunk={"seconds": 0.25}, trainer={"batch_size": 4})
    normalize()


def paired():
    for number in range(5):
        clean = sound(0.7, number, 8000)
        write(f"raw-clean/{number}.wav", clean, 8000)
        write(f"raw-noisy/{number}.wav", clean + sound(0.7, 9 + number, 8000) / 4, 8000)
    configure(
        profile="paired",
        input=None,
        pairs={"noisy": "raw-noisy", "clean": "raw-clean"},
        sample_rate=8000,
        chunk={"seconds": 0.5},
        trainer={"batch_size": 2},
    )
    normalize()


def _prepare_unfinished_run():
    """Write the input of a run that is left unfinished, and in `whole` what it would have given."""
    for number in range(8):
        path = write(
            f"raw/{'ab'[number % 2]}/{number}.wav", sound(0.5 + number / 50, number, 16000)
        )
        path.with_suffix(".txt").write_text(f"Take {number}.")
    configure(sample_rate=8000, speaker={"by": "folder"}, split={"val": 2}, trim=True, workers=1)
    normalize("-o", "whole")


def shards():
    _prepare_unfinished_run()
    for shard in range(2):
        normalize("--shard", f"{shard}/2")


def interrupted():
    _prepare_unfinished_run()
    normalize(program=("-c", _KILLED_AT_A_RENAME), exit_code=-signal.SIGKILL)


def corrected():
    """Rows in corrections.jsonl, and edited lists that the release has taken in.

    The edited lists are then left behind: they lack a later speaker, and a later correction.
    """
    for number in range(7):
        write_line(f"raw/zoe/{number}.wav", number, f"Line {number} is hear.")
    write_line("raw/max/0.wav", 8, "Another voice.")
    write("raw/zoe/untold.wav", phrases([0.8, 0.9, 1], 10, 22050), 22050)
    configure(profile="vits", speaker={"by": "folder"}, split={"assign": {"val": ["zoe/6.wav"]}})
    normalize()
    correct("zoe/0.wav", text="Corrected by a row.", speaker="max")
    correct("zoe/1.wav", drop=True)
    correct("zoe/2.wav", split="val")
    normalize()

    edit_list("untranscribed.txt", "|\n", "|Typed words.\n", 2)
    edit_list("train.txt", "Line 3 is hear.", "Line 3 is here.")
    edit_list("train.txt", "Line 4 is hear.", "Line 4 is hair.")
    rows = Path("out/filelists/train.txt").read_text().splitlines(keepends=True)
    edit_list("train.txt", next(row for row in rows if "Line 5" in row), "")
    normalize()

    correct("zoe/4.wav", text="The later correction wins.")
    for number in range(2):
        write_line(f"raw/ann/{number}.wav", 30 + number, f"Grüße, {number}.")
    normalize()
    assert Path("out/filelists/train.new.txt").exists()


def upgraded():
    """Release 1's `vits` output, after a run of this release."""
    unpack(1, "vits")
    normalize()


_SENTENCES = ("Hello, how are you today?", "Thank you very much.")


def _write_talk():
    write("raw/talk.wav", with_pauses([spoken(sentence) for sentence in _SENTENCES], 16000), 16000)


def recognized():
    _write_talk()
    speech = {"transcribe": True, "model": "openai/whisper-tiny"}
    configure(profile="vits", sample_rate=16000, language="en", speech=speech)
    normalize()
    assert [row["text_source"] for row in manifest("out")] == ["recognized"] * 2


def aligned():
    """A text that was aligned with its reading, and a given text that was checked."""
    _write_talk()
    Path("raw/talk.txt").write_text(" ".join(_SENTENCES))
    write("raw-given/line.wav", spoken(_SENTENCES[0]), 16000)
    Path("raw-given/line.txt").write_text(_SENTENCES[0])
    inputs = [{"path": "raw", "chunk": {"mode": "align"}}, "raw-given"]
    configure(input=inputs, sample_rate=16000, language="en", speech={"check": True})
    normalize()
    assert {row["text_source"] for row in manifest("out")} == {"aligned", "list"}


def archives():
    for number in range(4):
        write_line(f"loose/{number}.wav", number, f"Member {number}.", 8000)
    os.mkdir("raw")
    members = sorted(Path("loose").iterdir())
    with tarfile.open("raw/first.tar.gz", "w:gz") as tar:
        for path in members[:4]:
            tar.add(path, path.name, filter=_without_owner)
    with zipfile.ZipFile("raw/second.zip", "w") as zip_file:
        for path in members[4:]:
            zip_file.write(path, path.name)
    shutil.rmtree("loose")
    configure(sample_rate=8000, split={"val": 1})
    normalize()


def _write_stereo_files():
    for number in range(2):
        channels = [sound(1.1, 2 * number + side, 16000) for side in range(2)]
        write(f"raw/{number}.wav", np.stack(channels, axis=1))


def stereo():
    _write_stereo_files()
    configure(sample_rate=8000, channels="stereo", sample_format="int24", chunk={"seconds": 0.5})
    normalize()


def split_channels():
    _write_stereo_files()
    configure(sample_rate=16000, channels="split")
    normalize()


def own_rates():
    for rate in (8000, 12000, 44100):
        write(f"raw/{rate}.wav", sound(1.1, rate, rate), rate)
    configure(sample_rate="keep", chunk={"seconds": 0.5})
    normalize()


def holdout():
    copied, other = map(spoken, reversed(_SENTENCES))
    write("raw/copy.wav", copied)
    write("raw/other.wav", other)
    write("raw-benchmark/test.wav", copied[800:])
    configure(sample_rate=16000, holdout="raw-benchmark")
    normalize()
    assert [row["source"] for row in manifest("out")] == ["other.wav"]


def per_input():
    """A list with times and columns of its own, and a named input with other settings."""
    write("raw-book/chapter.wav", phrases([0.8, 0.9], 0, 8000), 8000)
    Path("raw-book/metadata.csv").write_text(
        "path,start,end,speaker,text,mood\n"
        "chapter.wav,0.6,1.4,kim,The first line.,calm\n"
        "chapter.wav,2.0,2.9,kim,The second line.,sad\n"
    )
    for seed, speaker in enumerate(("ann", "bob"), 1):
        write(f"raw-calls/{speaker}/call.wav", phrases([1, 1.1], 10 * seed, 8000), 8000)
    calls = {
        "path": "raw-calls",
        "name": "calls",
        "language": "de",
        "chunk": {"mode": "silence"},
        "loudness": {"peak_db": -6},
        "speaker": {"by": "folder"},
    }
    configure(input=["raw-book", calls], sample_rate=8000, split={"val": 1})
    normalize()


def piper():
    for number in range(12):
        speaker = ("zoe", "ann")[number % 2]
        write_line(f"raw/{speaker}/{number}.wav", number, f"Piper says {'o' * number}h.")
    configure(
        profile="piper",
        language="en",
        speaker={"by": "folder"},
        split={"val": 1},
        trainer={"batch_size": 2},
    )
    normalize()


CASES = {
    1: [generic, vits, samplernn, paired, shards, interrupted],
    2: [
        generic,
        samplernn,
        paired,
        piper,
        shards,
        interrupted,
        corrected,
        upgraded,
        recognized,
        aligned,
        archives,
        stereo,
        split_channels,
        own_rates,
        holdout,
        per_input,
    ],
}


def _without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(release, checkout):
    os.environ.update(PYTHONPATH=str(checkout), AUDIONORM_DEVICE="cpu")
    with tarfile.open(archive_path(release), "w:xz") as archive:
        for case in CASES[release]:
            folder = original_folder(release, case.__name__)
            folder.mkdir(parents=True)
            os.chdir(folder)
            case()
            archive.add(folder, folder.name, filter=_without_owner)
    shutil.rmtree(folder.parent)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]).absolute())
