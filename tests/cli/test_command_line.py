"""The program as people and scripts meet it."""

import os
import subprocess
import sys

import pytest

import audionorm
from audionorm.cli import main
from audionorm.targets import FORMATS, PROFILES
from tests import kit
from tests.kit import cli, cli_json, tone, write


def test_the_summary_says_what_went_where(raw):
    kit.fill(raw, 3, 40000)
    write(raw / "short.wav", tone(0.5))
    (raw / "bad\x1b[2J.wav").write_text("no")
    done = cli("normalize", "-i", "raw", "-o", "out", "--sample-rate", 16000, "--seconds", 1)
    assert (done.returncode, done.stdout) == (3, "")
    for said in (
        "6 clips of 16,000 samples",
        "8 s in 5 audio files",
        "tail 1.5 s",
        "too_short 0.5 s (1 whole file)",
        r"raw/bad\x1b[2J.wav",
        "soxr",
        "max_failed",
    ):
        assert said in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["normalize"],
        ["normalize", "--bogus"],
        ["frobnicate"],
        ["verify", "."],
        ["probe", "absent"],
        ["audit"],
        ["normalize", "--set", "trim"],
        ["init", "--profile", "x"],
        ["export", ".", "--format", "x", "--to", "y"],
        [],
    ],
)
def test_json_is_one_object_on_bad_usage_too(arguments):
    answer = cli_json(*arguments)
    assert (answer["exit_code"], answer["findings"]) == (2, [])
    assert answer["error"].endswith(".")


def test_a_bug_is_exit_70_with_a_traceback_only_on_request(monkeypatch, capsys):
    monkeypatch.setattr("audionorm.api.doctor", lambda: 1 / 0)
    assert main.main(["doctor"]) == 70
    assert "Traceback" not in capsys.readouterr().err
    assert main.main(["doctor", "--debug"]) == 70
    assert "Traceback" in capsys.readouterr().err


def test_probe_decodes_unless_it_is_told_to_be_quick(raw):
    data = write(raw / "a.flac", kit.noise(44100, channels=2), 44100).read_bytes()
    (raw / "hole.flac").write_bytes(data[:30000] + bytes(500) + data[30500:])
    good, bad = cli_json("probe", raw)["files"]
    assert (good["codec"], good["sample_rate"], good["channels"], good["num_samples"]) == (
        "flac",
        44100,
        2,
        44100,
    )
    assert bad["reason"] == "damaged"
    assert audionorm.probe(raw, quick=True).exit_code == 0
    assert "44100   2  flac       raw/a.flac" in cli("probe", "raw/a.flac").stdout


def test_doctor_says_how_to_mend_what_is_missing():
    done = cli("doctor", env=os.environ | {"PATH": ""})
    assert done.returncode == 0
    assert "absent  ffmpeg" in done.stdout
    assert "package manager" in done.stdout
    assert "ok      torchaudio" in done.stdout


@pytest.mark.parametrize("arguments", ["--help", "--version", "verify --help"])
def test_help_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "audionorm", *arguments.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "argparse" in imports
    for library in ("numpy", "msgspec", "rich"):
        assert library not in imports


@pytest.mark.parametrize(("command", "names"), [("export", FORMATS), ("normalize", PROFILES)])
def test_help_names_every_format_and_profile(command, names, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    assert ", ".join(names) in cli(command, "--help").stdout


def test_messages_survive_a_cp932_console(raw):
    (raw / "한국어 ü 😀.wav").touch()
    env = os.environ | {"PYTHONIOENCODING": "cp932"}
    done = cli("audit", raw, env=env, encoding="cp932")
    assert done.returncode == 1
    assert r"\ud55c\uad6d\uc5b4" in done.stdout
    assert cli_json("audit", raw, env=env)["findings"][0]["path"].endswith("한국어 ü 😀.wav")


@kit.needs_linux
@kit.needs_ffmpeg
def test_a_terminal_gets_a_bar_in_audio_time(raw, tmp_path):
    import pty

    kit.fill(raw, 3, 160000)
    ours, theirs = pty.openpty()
    env = kit.wrapped_ffmpeg(tmp_path, "sleep 0.3") | {"TERM": "xterm"}
    command = [
        *kit.PROGRAM,
        "normalize",
        "-i",
        "raw",
        "-o",
        "out",
        "--set",
        "decoder=ffmpeg",
        "--workers",
        "1",
    ]
    subprocess.run(command, stderr=theirs, env=env, check=True)
    shown = os.read(ours, 2**16).decode()
    assert "━" in shown
    assert "of about 30 s" in shown
