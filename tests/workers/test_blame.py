"""A bug is exit 70 and a broken install is exit 4. Neither is ever blamed on an input file."""

import copy
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import cli, fill, noise, write

COMMANDS = [
    ["normalize", "-i", "raw", "-o", "out"],
    ["normalize", "-i", "raw", "-o", "out", "--dry-run"],
    ["audit", "raw"],
    ["probe", "raw"],
]


def with_modules(**texts):
    """An environment in which these modules come first, in the workers too."""
    Path("first").mkdir()
    for name, text in texts.items():
        Path(f"first/{name}.py").write_text(text)
    return os.environ | {"PYTHONPATH": os.pathsep.join([os.path.abspath("first"), str(kit.ROOT)])}


@pytest.mark.parametrize("command", [COMMANDS[0], *map(kit.full, COMMANDS[1:])], ids=" ".join)
def test_a_bug_in_a_worker_is_exit_70_with_the_workers_traceback(raw, out, command):
    fill(raw, 3)
    env = with_modules(
        sitecustomize="import audionorm.audio.stream as stream\n"
        "def our_bug(seconds):\n    int('x')\n"
        "stream.check_length.__code__ = our_bug.__code__\n"
    )
    done = cli(*command, env=env)
    assert done.returncode == 70
    assert "bug in audionorm: ValueError" in done.stderr
    assert ".wav" not in done.stdout + done.stderr
    assert not list(out.glob("**/*.jsonl"))
    debug = subprocess.run([*kit.PROGRAM, *command, "--debug"], env=env, capture_output=True)
    assert b"in our_bug\n" in debug.stderr
    assert cli(*command).returncode == 0


@pytest.mark.parametrize(
    ("module", "text"),
    [
        ("soundfile", "raise OSError('cannot load library libsndfile.so')"),
        kit.full("av", "import no_such_module"),
        kit.full("av", "import ctypes\nctypes.string_at(0)"),
        kit.full("soxr", "raise ImportError('numpy.core.multiarray failed to import')"),
        kit.full("soxr", "raise ValueError('numpy.dtype size changed')"),
        kit.full("numpy", "raise ImportError('no BLAS')"),
        kit.full("msgspec", "raise ImportError('wrong architecture')"),
        kit.full("joblib", "import no_such_module"),
    ],
)
def test_a_broken_library_is_exit_4(raw, out, module, text):
    for suffix in ("aiff", "flac"):
        write(raw / f"a.{suffix}", noise(9000))
    done = cli(*COMMANDS[0], env=with_modules(**{module: text}) | {"PATH": ""})
    assert done.returncode == 4, done.stderr
    assert "Install audionorm again" in done.stderr, done.stderr
    assert not (out / "sources.jsonl").exists()
    assert kit.cli_json(*COMMANDS[0])["totals"]["ok"] == 2


def test_a_broken_library_does_not_make_a_subtitle_file_unusable(raw):
    fill(raw, 1)[0].with_suffix(".ass").write_text("[Events]\n")
    script = "import audionorm as a; a.normalize(input='raw', output='out', chunk={'mode': 'cues'})"
    env = with_modules(pysubs2="import no_such_module")
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("audionorm.core.errors.RunError: A library")


@kit.needs_ffmpeg
@pytest.mark.parametrize("command", [COMMANDS[0], *map(kit.full, COMMANDS[1:3])], ids=" ".join)
def test_an_ffmpeg_that_cannot_start_is_exit_4(raw, tmp_path, command):
    fill(raw, 1)
    env = kit.wrapped_ffmpeg(tmp_path, "echo 'libavcodec.so: not found' >&2; exit 127")
    done = cli(*command, "--set", "decoder=ffmpeg", env=env)
    assert done.returncode == 4
    assert "no ffmpeg on the PATH runs" in done.stderr


def test_an_exception_inside_a_decoding_library_costs_only_its_file(raw, out):
    fill(raw, 1)
    write(raw / "odd.aiff", noise(9000))
    real = shutil.copy(sys.modules["soundfile"].__file__, "real.py")
    refusing = (
        "\ndef _read(*arguments, **options):\n    raise ValueError('odd')\nSoundFile.read = _read\n"
    )
    assert (
        cli(*COMMANDS[0], env=with_modules(soundfile=Path(real).read_text() + refusing)).returncode
        == 3
    )
    assert [row["reason"] for row in kit.sources(out).values()] == [None, "crashed"]


def test_verbose_logs_each_source_and_the_library_is_silent(raw, run, capfd, caplog):
    fill(raw, 1, name="a\x1b[2J.wav")
    assert "a\\x1b[2J.wav: 1 clip" in cli(*COMMANDS[0], "--verbose").stderr
    assert "To decode" not in cli(*COMMANDS[0]).stderr
    with caplog.at_level("INFO", "audionorm"):
        run()
    assert "To decode: 1 source, with soxr." in caplog.messages
    assert capfd.readouterr() == ("", "")


def test_a_result_can_be_pickled(raw, run):
    fill(raw, 1)[0].with_name("bad.wav").touch()
    for result in (run(), audionorm.probe(raw), audionorm.audit(raw)):
        assert result.findings
        for clone in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
            assert clone == result
            assert clone.to_dict() == result.to_dict()
            with pytest.raises(TypeError):
                clone.totals["files"] = 0
