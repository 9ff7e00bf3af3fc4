"""The program as people and scripts meet it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import audionorm
from audionorm.checks import installation
from audionorm.cli import main
from audionorm.cli.summary import summary
from audionorm.targets import TARGETS, export_formats
from tests import kit
from tests.kit import cli, cli_json, tone, write

COMMAND_LINES = [
    (0, "normalize -i raw -o a --sample-rate 8000 --seconds 1 --workers 1 --device cpu --dry-run"),
    (0, "normalize --input raw --input clean --output b --profile generic --shard 0/1"),
    (0, "merge b --prune"),
    (0, "normalize -i raw -i clean -o b --prune --set trim=true"),
    (0, "verify b --shard 0/2"),
    (0, "report b"),
    (0, "export b --format mirror --to c"),
    (0, "probe raw clean --quick"),
    (0, "audit b"),
    (1, "audit raw --profile samplernn --sample-rate 8000 --seconds 1 --workers 1 --set trim=no"),
    (0, "audit raw --quick --report r.html"),
    (0, "init --profile vits"),
    (2, "normalize -i absent -o d"),
    (3, "normalize -i raw -i bad -o d"),
]


def run_with_json(capsys, *arguments):
    """The one object that a command prints under --json. It runs in this process."""
    exit_code = main.main([*arguments, "--json"])
    answer = json.loads(capsys.readouterr().out)
    assert answer["exit_code"] == exit_code
    return answer


def test_every_command_and_flag(raw, capsys):
    kit.fill(raw, 4, 26000, 22050)
    kit.fill("clean", 4, 26000, 22050, name="clean{:03d}.wav", seed=10)
    Path("bad").mkdir()
    Path("bad/bad.wav").write_text("not audio")
    for exit_code, line in COMMAND_LINES:
        answer = run_with_json(capsys, *line.split(), "--debug")
        assert answer["exit_code"] == exit_code, line
        assert answer.keys() >= {"findings", "totals"}, line
        assert ("error" in answer) == (exit_code == 2), line


@pytest.mark.full
def test_a_gpu_that_is_not_there_is_exit_4(raw, capsys):
    kit.fill(raw, 1)
    answer = run_with_json(capsys, "normalize", "-i", "raw", "-o", "out", "--device", "cuda:99")
    assert answer["exit_code"] == 4
    assert answer.keys() >= {"findings", "totals", "error"}


def test_common_flags_may_stand_before_the_command(capsys):
    assert main.main(["--json", "--debug", "init"]) == 0
    assert "config" in json.loads(capsys.readouterr().out)


def test_version_and_help():
    assert cli("--version").stdout == f"audionorm {audionorm.__version__}\n"
    assert "normalize" in cli("--help").stdout


def test_the_summary_says_what_went_where(raw):
    kit.fill(raw, 3, 40000)
    write(raw / "short.wav", tone(0.5))
    (raw / "bad\x1b[2J.wav").write_text("no")
    done = cli("normalize", "-i", "raw", "-o", "out", "--sample-rate", 16000, "--seconds", 1)
    assert done.returncode == 3
    assert done.stdout == ""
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
def test_json_is_one_object_on_bad_usage_too(arguments, capsys):
    answer = run_with_json(capsys, *arguments)
    assert answer["exit_code"] == 2
    assert answer["findings"] == []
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
    expected = {"codec": "flac", "sample_rate": 44100, "channels": 2, "num_samples": 44100}
    assert {key: good[key] for key in expected} == expected
    assert bad["reason"] == "damaged"
    assert audionorm.probe(raw, quick=True).exit_code == 0
    assert "44100   2  flac       raw/a.flac" in cli("probe", "raw/a.flac").stdout


@pytest.mark.full
def test_doctor_says_how_to_mend_what_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = audionorm.doctor()
    assert result.exit_code == 0
    assert result.to_dict()["checks"][0].keys() == {"name", "ok", "required", "found", "fix"}
    text = "\n".join(summary(result))
    assert "absent  ffmpeg" in text
    assert "package manager" in text
    assert "ok      torchaudio" in text


@pytest.mark.parametrize("library", ["soxr", "joblib"])
def test_doctor_names_a_library_that_does_not_load(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    check = installation.check_library(library)
    assert check.required
    assert not check.ok


@pytest.mark.full
def test_doctor_answers_on_stdout():
    assert cli("doctor").stdout.startswith("ok      audionorm")
    assert cli_json("doctor")["exit_code"] == 0


@pytest.mark.parametrize("arguments", ["--help", "--version", "verify --help"])
def test_help_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "audionorm", *arguments.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "argparse" in imports
    for library in ("numpy", "msgspec", "rich"):
        assert library not in imports


@pytest.mark.parametrize(
    ("command", "names"), [("export", export_formats()), ("normalize", TARGETS)]
)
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


@pytest.mark.full
@kit.needs_linux
@kit.needs_ffmpeg
def test_a_terminal_gets_a_bar_in_audio_time(raw, tmp_path):
    import pty

    kit.fill(raw, 3, 160000)
    ours, theirs = pty.openpty()
    env = kit.wrapped_ffmpeg(tmp_path, "sleep 0.3") | {"TERM": "xterm"}
    arguments = "normalize -i raw -o out --set decoder=ffmpeg --workers 1"
    command = [*kit.PROGRAM, *arguments.split()]
    subprocess.run(command, stderr=theirs, env=env, check=True)
    shown = os.read(ours, 2**16).decode()
    assert "━" in shown
    assert "of about 30 s" in shown
