"""Real crashes, hangs, signals and failed writes never give a wrong dataset that looks right."""

import hashlib
import itertools
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import psutil
import pytest
import soundfile

import audionorm
from tests import kit
from tests.kit import (
    PROGRAM,
    cli,
    fill,
    full,
    needs_ffmpeg,
    snapshot,
    sources,
    wait_for,
    wrapped_ffmpeg,
)

pytestmark = kit.needs_linux
NORMALIZE = ["normalize", "-i", "raw", "-o", "out"]
BY_PROGRAM = [*NORMALIZE, "--set", "decoder=ffmpeg", "--workers", "2"]


def assert_consistent(out):
    """No partial file in clips/, and no row without its clip."""
    for path in out.glob("clips/**/*.wav"):
        assert hashlib.sha256(path.read_bytes()).hexdigest()[:8] == path.stem[-8:]
    assert {path.suffix for path in out.glob("clips/**/*") if path.is_file()} <= {".wav"}
    if (out / "manifest.jsonl").exists():
        assert all((out / row["path"]).exists() for row in kit.manifest(out))


@pytest.fixture(scope="module")
def failing_disk(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    folder = tmp_path_factory.mktemp("disk")
    subprocess.run(
        [
            "cc",
            "-shared",
            "-fPIC",
            "-o",
            folder / "disk.so",
            kit.ROOT / "tests/failing_disk.c",
            "-ldl",
        ],
        check=True,
    )

    def environment(root, call, **more):
        (folder / "counter").write_bytes(bytes(8))
        faults = {
            "FAULT_ROOT": f"{root}/",
            "FAULT_AT": str(call),
            "FAULT_COUNTER": str(folder / "counter"),
        }
        return os.environ | faults | more | {"LD_PRELOAD": str(folder / "disk.so")}

    environment.calls = lambda: int.from_bytes((folder / "counter").read_bytes(), "little")
    return environment


@pytest.mark.parametrize(("second_run", "step"), [(True, 11), full(False, 1), full(True, 1)])
def test_failing_writes_and_renames_in_turn(raw, out, tmp_path, failing_disk, second_run, step):
    fill(raw, 3, 12000, 22050)
    (raw / "metadata.csv").write_text("f000|ann|one\nf001|ann|two\nf002|bo|three\n")
    Path("c.yaml").write_text("profile: vits\ninput: raw\noutput: out\nworkers: 1\n")
    (tmp_path / "before").mkdir()
    if second_run:  # One source is made anew, and the others move.
        audionorm.normalize("c.yaml", output="before", layout="speaker")
        fill(raw, 1, 13000, 22050, seed=7)
    audionorm.normalize("c.yaml", output="clean")
    for call in itertools.count(1, step):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree("before", out)
        done = cli("normalize", "c.yaml", env=failing_disk(out, call))
        if failing_disk.calls() < call:
            break
        assert_consistent(out)
        if done.returncode:  # Some failures are got round: a link by a copy, for one.
            assert done.returncode == 4, done.stderr
            assert "No space left" in done.stderr, done.stderr
            assert (
                snapshot(out) == snapshot(tmp_path / "before")
                or audionorm.verify(out).findings[0].code == "incomplete"
            )
        assert audionorm.normalize("c.yaml").exit_code == 0
        assert snapshot(out) == snapshot(tmp_path / "clean"), call
    assert call > 20


@pytest.mark.parametrize(("kind", "call"), [("wav", 3), ("flac", 7)])
def test_a_write_that_goes_wrong_in_silence_is_caught_by_the_read_back(
    raw, out, failing_disk, kind, call
):
    fill(raw, 1)
    done = cli(*NORMALIZE, "--set", f"format={kind}", env=failing_disk(out, call, FAULT_FLIP="1"))
    assert done.returncode == 4, done.stderr
    assert "read back differs" in done.stderr, done.stderr
    assert not list(out.glob("clips/*"))


@pytest.mark.full
def test_no_wrong_bit_gives_a_flac_that_a_loader_refuses(raw, out, failing_disk):
    fill(raw, 1)
    cli(*NORMALIZE, "--set", "format=flac")
    wanted, refused = soundfile.read(*out.glob("clips/*"))[0], 0
    for call in range(3, 15):  # The encoder's writes: header blocks, frames, then the header again.
        shutil.rmtree(out)
        done = cli(*NORMALIZE, "--set", "format=flac", env=failing_disk(out, call, FAULT_FLIP="1"))
        if done.returncode:
            assert done.returncode == 4, done.stderr
            assert "read back differs" in done.stderr, done.stderr
            refused += 1
        else:
            assert soundfile.read(*out.glob("clips/*"))[0].tolist() == wanted.tolist(), call
    assert refused


@pytest.mark.parametrize("kind", ["wav", full("flac")])
def test_a_real_limit_on_file_size_is_exit_4_and_can_be_resumed(raw, out, kind):
    import resource

    fill(raw, 2, 200_000)
    done = cli(
        *NORMALIZE,
        "--set",
        f"format={kind}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)),
    )
    assert done.returncode == 4
    assert "same command" in done.stderr
    assert cli(*NORMALIZE, "--set", f"format={kind}").returncode == 0


@pytest.mark.parametrize("wanted_kills", [1, full(20)])
def test_a_run_that_is_killed_at_random_moments_resumes(raw, out, tmp_path, wanted_kills):
    fill(raw, 60, 100_000, 48000)
    chance, kills, rates = random.Random(4), 0, itertools.cycle([16000, 22050])
    for rate in (16000, 22050):
        audionorm.normalize(
            input=raw, output=f"clean{rate}", sample_rate=rate, chunk={"seconds": 0.5}
        )
    while kills < wanted_kills:
        rate = next(rates)
        command = [*PROGRAM, *NORMALIZE, "--seconds", "0.5", "--sample-rate", str(rate)]
        for _ in range(2):
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            wait_for(
                lambda p=process: (
                    p.poll() is not None or list(out.glob(f".audionorm/locks/*@{p.pid}@*"))
                )
            )
            time.sleep(chance.uniform(0, 0.25))
            process.kill()
            kills += process.wait() == -signal.SIGKILL
            assert_consistent(out)
        assert subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0
        assert snapshot(out) == snapshot(tmp_path / f"clean{rate}")


@needs_ffmpeg
@pytest.mark.full
def test_a_crash_and_a_hang_each_cost_one_file(raw, out, tmp_path):
    fill(raw, 8)
    env = wrapped_ffmpeg(
        tmp_path, 'case "$*" in *f002*) kill -SEGV $PPID; exit;; *f005*) exec sleep 987;; esac'
    )
    done = cli(*BY_PROGRAM, "--set", "timeout_seconds=4", env=env)
    failed = {name: row["reason"] for name, row in sources(out).items() if row["status"] != "ok"}
    assert failed == {"f002.wav": "crashed", "f005.wav": "timeout"}
    assert done.returncode == 3
    assert (
        "f002.wav: It could not be read whole: its decoder crashed (signal SIGSEGV)" in done.stderr
    )
    commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert ["sleep", "987"] not in commands


@pytest.mark.full
@needs_ffmpeg
def test_a_library_that_crashes_hands_the_file_to_the_program(raw, out, tmp_path):
    fill(raw, 1)
    kit.ffmpeg("-i", raw / "f000.wav", raw / "a.m4a")
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/av.py").write_text("import ctypes\nctypes.string_at(0)\n")
    assert cli(*NORMALIZE, env=os.environ | {"PYTHONPATH": "broken"}).returncode == 0
    assert [row["decoder"] for row in sources(out).values()] == ["ffmpeg", "pcm"]


@pytest.fixture
def stuck(raw, out, tmp_path):
    """A run whose decoder hangs on one file, and all its processes."""
    fill(raw, 6)
    env = wrapped_ffmpeg(tmp_path, 'case "$*" in *f005*) touch stuck; exec sleep 600;; esac')
    process = subprocess.Popen(
        [*PROGRAM, *BY_PROGRAM, "--json"],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_for(lambda: Path("stuck").exists() and list(out.glob("clips/*")))
    yield process, psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@needs_ffmpeg
@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), full(signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_ends_every_process_and_the_next_run_carries_on(stuck, out, number, code):
    process, children = stuck
    process.send_signal(number)
    said, complaints = process.communicate(timeout=3)
    assert process.returncode == code
    if number != signal.SIGKILL:
        assert f'"exit_code": {code}' in said
        assert "Traceback" not in complaints
    assert len(children) >= 3
    wait_for(lambda: all(map(has_ended, children)), 3)

    assert kit.found(audionorm.verify(out)) == [("incomplete", "out")]
    assert kit.found(audionorm.export(out, "mirror", "m")) == [("incomplete", "out")]
    with pytest.raises(audionorm.AudionormError, match="incomplete"):
        audionorm.ClipDataset(out)
    answer = kit.cli_json(*BY_PROGRAM)
    assert answer["exit_code"] == 0
    assert answer["totals"]["clips"] == 6
    assert answer["reused"] > 0


@needs_ffmpeg
def test_a_live_run_keeps_others_out(stuck):
    for more in ([], ["--shard", "0/2"]):
        done = cli(*NORMALIZE, *more)
        assert done.returncode == 4
        assert f"process {stuck[0].pid} on this machine" in done.stderr


@pytest.mark.full
def test_a_lease_from_another_machine_counts_while_it_is_touched(raw, out, run):
    fill(raw, 1)
    lease = out / ".audionorm/locks/run@another@1@x"
    lease.parent.mkdir(parents=True)
    lease.touch()
    over = threading.Event()

    def keep_touching():
        while not over.wait(0.1):
            os.utime(lease)

    toucher = threading.Thread(target=keep_touching)
    toucher.start()
    try:
        with pytest.raises(audionorm.RunError, match="another machine"):
            run()
    finally:
        over.set()
        toucher.join()
    os.utime(lease, (time.time() - 14.5,) * 2)
    assert run().exit_code == 0


def test_without_fork_the_bytes_are_the_same(raw, out, run, tmp_path, monkeypatch):
    fill(raw, 4, 30000, 44100)
    assert cli(*NORMALIZE, "--sample-rate", 16000).returncode == 0
    monkeypatch.delattr(os, "fork")
    run(output="spawned")
    assert snapshot(tmp_path / "spawned") == snapshot(out)
