"""A setting means the same as an argument in Python, in a config file, and after --set."""

import json
from pathlib import Path

import pytest
import yaml

import audionorm
from audionorm.cli.main import main
from tests import kit
from tests.kit import fill, manifest

RUNS = yaml.safe_load(Path(__file__).with_name("settings.yaml").read_text())
PATTERNS = ("text.key", "pair_key")


@pytest.fixture(autouse=True)
def data(raw):
    fill(raw, 4, 26000, 22050)
    fill("clean", 4, 26000, 22050, name="clean{:03d}.wav", seed=10)
    speakers = enumerate(["bo", "Ann", "bo", "Ann"])
    rows = [f"f00{number}|x|{speaker}|some words.\n" for number, speaker in speakers]
    Path("list.txt").write_text("".join(rows))
    Path("names.txt").write_text("f000.wav\nf001.wav\nf002.wav\n")
    Path("drop.txt").touch()
    Path("vits.json").write_text('{"data": {"sampling_rate": 22050}}')


def nested(dotted):
    settings = {}
    for key, value in dotted.items():
        section, _, name = key.rpartition(".")
        (settings.setdefault(section, {}) if section else settings)[name] = value
    return settings


def recorded(out, key):
    """A setting as dataset.json has it, with paths made relative again."""
    value = json.loads((out / "dataset.json").read_text())["settings"]
    for name in key.split("."):
        value = value[name]
    return json.loads(json.dumps(value).replace(f"{Path.cwd()}/", ""))


def in_python(settings):
    return audionorm.normalize(**nested(settings)).exit_code


def in_a_file(settings):
    Path("config.yaml").write_text(json.dumps(nested(settings)))
    return main(["normalize", "config.yaml"])


def as_flags(settings):
    flags = [
        f"--set={key}={value if key in PATTERNS else json.dumps(value)}"
        for key, value in settings.items()
    ]
    return main(["normalize", *flags])


@pytest.mark.parametrize("give", [in_python, in_a_file, as_flags])
@pytest.mark.parametrize("name", RUNS)
def test_a_run_records_the_settings_that_it_was_given(name, give, raw, out):
    settings = {"input": "raw", "output": "out", **RUNS[name]}
    if name == "cues":
        (raw / "f000.en.srt").write_text("1\n00:00:00,100 --> 00:00:00,900\nSome words.\n")
    assert give(settings) == 0
    if settings.pop("shard", None):
        assert audionorm.merge(out).exit_code == 0
    assert manifest(out)
    assert {key: recorded(out, key) for key in settings} == settings


@pytest.mark.full
@kit.needs_ffmpeg
def test_the_settings_that_choose_other_programs(raw, out):
    result = audionorm.normalize(
        input=[raw], output=out, decoder="ffmpeg", resampler="torchaudio", device="auto"
    )
    assert result.details["resampler"] == "torchaudio"
    assert kit.sources(out)["raw/f000.wav"]["decoder"] == "ffmpeg"
