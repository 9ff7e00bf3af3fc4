"""The failures that cost users hours, each among 200 good files: audit names it, and the fix works."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import audionorm
from tests import kit
from tests.kit import fill, found, full, noise, write


def run_mend(result):
    """Run the printed commands. Returns the folder that each wrote."""
    commands = [step for step in result.next_steps if step.startswith("audionorm ")]
    done = kit.shell("\n".join(commands))
    assert done.returncode == 0, done.stderr
    return [Path(shlex.split(command)[-1]) for command in commands]


@pytest.mark.full
def test_one_stereo_file_in_a_four_speaker_set(raw):
    paths = [
        path
        for speaker in range(4)
        for path in fill(raw / f"s{speaker}", 50, 12000, 22050, seed=50 * speaker)
    ]
    paths.append(write(raw / "s2/stereo.wav", noise(12000, 999, channels=2), 22050))
    Path("train.txt").write_text(
        "".join(f"{path}|{path.parent.name[1]}|some words\n" for path in paths)
    )
    result = audionorm.audit("train.txt", profile="vits")
    assert result.exit_code == 1
    assert found(result) == [("channels", "stereo.wav")]
    assert "4D tensors expect 4 values for padding" in result.findings[0].message

    clean, _, mirror = run_mend(result)
    assert (
        audionorm.audit(clean / "filelists/train.txt", clean / "filelists/val.txt").findings == ()
    )
    assert len(kit.manifest(clean)) == 201
    shutil.rmtree(raw)
    mirror.rename(raw)
    assert audionorm.audit("train.txt", profile="vits").findings == ()


@pytest.mark.parametrize("shorter", [1, full(90)])
@pytest.mark.full
def test_chunks_of_two_nearly_equal_lengths(raw, shorter):
    fill(raw, 200, 353280 // 3)
    odd = fill(raw, shorter, 353280 // 3 - 1024, name="odd{}.wav", seed=500)
    result = audionorm.audit(raw, profile="samplernn")
    assert sorted(found(result)) == sorted(("unequal_length", path.name) for path in odd)
    assert f"200 files of 117760, {shorter} file" in result.findings[0].message

    (clean,) = run_mend(result)
    assert audionorm.audit(clean / "clips", profile="samplernn").findings == ()
    assert sum(row["num_samples"] for row in kit.manifest(clean)) > 0.95 * (200 + shorter) * 117760


def test_fewer_training_clips_than_a_batch(raw):
    fill(raw, 200, 1024)
    result = audionorm.audit(raw, profile="samplernn", trainer={"batch_size": 256})
    assert result.exit_code == 1
    assert found(result) == [("too_few_clips", "raw")]
    assert "ZeroDivisionError" in result.findings[0].message
    assert "batch size up to 160" in result.findings[0].fix
    assert audionorm.audit(raw, profile="samplernn", trainer={"batch_size": 160}).findings == ()
    assert audionorm.audit(raw, profile="samplernn", trainer={"batch_size": 161}).exit_code == 1


def test_a_smaller_last_validation_batch(raw):
    roles = raw / "mix", raw / "s1"
    for index, role in enumerate(roles):
        fill(role, 200, 1000, seed=1000 * index)
    result = audionorm.audit(*roles, profile="paired", trainer={"batch_size": 3})
    assert result.exit_code == 0
    assert found(result) == [("partial_batch", "mix")]
    fix = result.findings[0].fix
    assert fix.index("drop_last=True") < fix.index("divides 200: 2, 4, 5, 8, 10")
    for trainer in ({"batch_size": 3, "drop_last": True}, {"batch_size": 4}):
        assert audionorm.audit(*roles, profile="paired", trainer=trainer).findings == ()


def test_two_files_with_one_stem(raw):
    fill(raw, 200, 4000)
    write(raw / "f123.flac", noise(4000, 999))
    result = audionorm.audit(raw)
    assert found(result) == [("name_collision", "f123.flac"), ("name_collision", "f123.wav")]
    assert found(result, severity="error") == found(result)
    (clean,) = run_mend(result)
    after = audionorm.audit(clean / "clips")
    assert after.findings == ()
    assert after.totals["files"] == 201


@pytest.mark.parametrize(
    ("settings", "severity"), [({}, "warning"), full({"chunk": {"min_seconds": 0.5}}, "error")]
)
@pytest.mark.full
def test_one_item_that_is_mostly_padding(raw, settings, severity):
    fill(raw, 200)
    write(raw / "padded [1].wav", np.pad(noise(900, 999), (0, 15100)))
    result = audionorm.audit(raw, **settings)
    assert found(result) == found(result, severity=severity) == [("too_short", "padded [1].wav")]
    clean, _ = run_mend(result)
    after = audionorm.audit(clean / "clips", **settings)
    assert after.findings == ()
    assert after.totals["files"] == 200
