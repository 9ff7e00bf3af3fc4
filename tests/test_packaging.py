"""The wheel, and the example files for batch systems."""

import os
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

import audionorm
from audionorm.cli.main import main
from audionorm.core import extras
from tests import kit
from tests.kit import ROOT, fill


@pytest.mark.full
def test_the_wheel_does_the_main_job_and_never_imports_torch(raw, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", "dist", ROOT],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(Path("dist").iterdir())) as wheel:
        wheel.extractall("site")
    for suffix in ("html", "js", "css"):
        for path in ROOT.glob(f"audionorm/**/*.{suffix}"):
            assert Path("site", path.relative_to(ROOT)).exists()
    for name in ("torch", "torchaudio", "distributed"):
        Path(f"site/{name}.py").write_text("open('imported', 'w')")
    fill(raw, 3, 50000, 44100, "f{}.mp3")
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = subprocess.check_output(
        [sys.executable, "-c", "import audionorm; print(audionorm.__file__)"], env=env, text=True
    )
    assert where.startswith(str(tmp_path))
    for command in (
        ["normalize", "-i", "raw", "-o", "out"],
        ["verify", "out"],
        ["report", "out"],
        ["audit", "out"],
    ):
        assert kit.cli(*command, env=env).returncode == 0
    assert not Path("imported").exists()


@pytest.mark.full
@kit.needs_linux
def test_the_command_that_installs_an_extra_does_not_look_for_audionorm_in_an_index():
    pytest.importorskip("pip")
    install = re.search("with `(.*)`", extras.install_advice("parquet"))[1]
    done = kit.shell(f"{install} --dry-run --no-index")
    assert "Requirement already satisfied: pyarrow" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "settings",
    [
        {"speech": {"transcribe": True}, "voices": {"keep": "main", "detect": "auto"}},
        {"text": {"file": "book.txt"}},
    ],
    ids=["a podcast", "a book"],
)
def test_a_base_install_names_the_one_extra_that_a_voice_needs(raw, out, monkeypatch, settings):
    fill(raw, 1)
    Path("book.txt").write_text("It was a dark night, and nobody had read this book yet.\n")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    extras.has_extra.cache_clear()
    try:
        with pytest.raises(audionorm.RunError, match="the `speech` extra"):
            audionorm.normalize(input=raw, output=out, profile="coqui", **settings)
    finally:
        extras.has_extra.cache_clear()


def test_docker_mounts_what_the_config_names_and_only_the_output_is_writable(raw, tmp_path):
    Path("t.txt").touch()
    Path("c.yaml").write_text(
        "input: raw\noutput: out\ntext: {file: [t.txt, out/filelists/u.txt]}\nsplit: "
        "{assign: {val: ['a*']}}"
    )
    mounts = runpy.run_path(ROOT / "docker/run.py")["mounts"]("c.yaml")
    assert {Path(path).name: read_only for path, read_only in mounts.items()} == {
        "c.yaml": True,
        "out": False,
        "raw": True,
        "t.txt": True,
    }


@pytest.mark.full
@kit.needs_linux
def test_the_slurm_script_under_a_stand_in_for_sbatch(raw, out):
    fill(raw, 4)
    Path("my config.yaml").write_text("input: raw")
    Path("sbatch").write_text(
        '#!/bin/sh\njob=$(cat)\ncase "$*" in *--array=0-1*) tasks="0 1";; *afterok:7) tasks=0;; esac\n'
        'for task in $tasks; do SLURM_ARRAY_TASK_ID=$task sh -c "$job"; done\necho "7;cluster"\n'
    )
    Path("sbatch").chmod(0o755)
    kit.shell(f'PATH="$PWD:$PATH" sh "{ROOT}/docker/slurm.sh" "my config.yaml" out 2')
    assert len(audionorm.read_manifest(out)) == 4


def test_the_kubernetes_jobs_arguments_do_the_job(raw, tmp_path):
    fill(raw, 4)
    Path("config.yaml").write_text("sample_rate: 8000")
    shards, merge = yaml.safe_load_all((ROOT / "docker/kubernetes.yaml").read_text())

    def arguments(job):
        return [
            word.replace("/data", str(tmp_path))
            for word in job["spec"]["template"]["spec"]["containers"][0]["args"]
        ]

    count = shards["spec"]["completions"]
    for shard in range(count):
        assert main([word.replace("$(SHARD)", str(shard)) for word in arguments(shards)]) == 0
    assert main(arguments(merge)) == 0
    assert len(audionorm.read_manifest("prepared")) == 4
