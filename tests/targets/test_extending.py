"""A trainer or an export format is one module, and one line in a table."""

import ast
import dataclasses
import json
import re
from pathlib import Path
from typing import get_args

import pytest

import audionorm
from audionorm.cli.main import main
from audionorm.core.config.schema import DEFAULT_PROFILE
from audionorm.targets import TARGETS
from audionorm.targets.exporters.formats import FORMATS
from audionorm.targets.exporters.parts import Format, text_file, wav_files
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists
from audionorm.targets.target import Task
from tests import kit
from tests.kit import fill, found, lines, manifest, noise, write
from tests.targets import toy_trainer


@pytest.fixture
def toy(monkeypatch):
    """The toy's line of registration, and a set with one good clip and one for each of its rules."""
    monkeypatch.setitem(TARGETS, "toy", toy_trainer.TARGET)

    write("data/raw/good.wav", noise(8000, seed=1), 8000)
    write("data/raw/digits.wav", noise(8000, seed=2), 8000)
    write("data/raw/short.wav", noise(5000, seed=3), 8000)
    rows = "good.wav|Hello there.\ndigits.wav|It is 10 now.\nshort.wav|Too short.\n"
    Path("data/raw/metadata.csv").write_text(rows)


def test_a_toy_trainer_is_a_profile(toy, out, capsys):
    Path("c.yaml").write_text(audionorm.init("toy"))
    options = ["--set", "trainer.config=yes", "--set", "trainer.epochs=3"]
    assert main(["normalize", "c.yaml", "-o", "out", *options]) == 0
    assert f"\n  toy-train --epochs 3 {out}/filelists/train.toy\n" in capsys.readouterr().err
    assert kit.sources(out)["short.wav"]["reason"] == "too_short"
    assert kit.sources(out)["digits.wav"]["reason"] == "filtered"
    (row,) = manifest(out)
    assert lines(out / "filelists/train.toy") == [f"{out}/{row['path']}|Hello there."]
    assert audionorm.verify(out).findings == ()
    assert audionorm.audit(out).findings == ()


def test_a_toy_trainer_is_an_export_format(toy, out, tmp_path):
    audionorm.normalize(input="data/raw", output=out, sample_rate=8000)
    result = audionorm.export(out, format="toy", to="toy")
    assert result.totals["left_out"] == {"symbols": 1, "too_short": 1}
    assert result.next_steps == ("Run:", f"toy-train --epochs 10 {tmp_path}/toy/train.toy")
    (clip,) = Path("toy/wavs").iterdir()
    assert lines("toy/train.toy") == [f"wavs/{clip.name}|Hello there."]
    assert audionorm.audit("toy", profile="toy").findings == ()


def test_a_toy_trainers_rules_judge_an_audit(toy):
    result = audionorm.audit("data/raw", profile="toy")
    assert found(result) == [("symbols", "metadata.csv"), ("too_short", "short.wav")]
    assert result.findings[0].line == 2


def test_an_export_holds_out_as_many_clips_as_a_trainer_needs(toy, raw, out, monkeypatch):
    limits = Limits(rate=8000, min_samples=6000, min_val=3)
    monkeypatch.setitem(TARGETS, "toy", dataclasses.replace(toy_trainer.TARGET, limits=limits))
    fill(raw, 9, 8000, 8000, "f{}.wav")
    (raw / "metadata.csv").write_text("".join(f"f{n}.wav|Some words.\n" for n in range(9)))
    audionorm.normalize(input=raw, output=out, sample_rate=8000)
    assert audionorm.export(out, format="toy", to="toy").exit_code == 0
    assert len(lines("toy/val.toy")) == 3

    audionorm.normalize(input=raw, output=out, sample_rate=8000, split={"val": 2})
    result = audionorm.export(out, format="toy", to="toy")
    assert found(result, severity="error") == [("too_few_clips", "toy")]


def test_a_toy_trainers_options_are_its_own(toy):
    with pytest.raises(audionorm.ConfigError, match="belongs to the profile toy"):
        audionorm.normalize(input="data/raw", output="out", trainer={"epochs": 3})


@pytest.mark.parametrize("name", ["init", "export"])
def test_the_help_lists_a_toy_trainer(toy, name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    assert "toy" in capsys.readouterr().out


def test_a_trainer_needs_only_a_writer_for_lists_of_another_kind(toy, out, monkeypatch):
    def write_jsonl(target, rows, prefix, stats):
        return {"train.lst": (json.dumps({"audio": prefix + row.path}) for row in rows)}

    lists = Lists(name="{split}.lst", write=write_jsonl)
    monkeypatch.setitem(TARGETS, "toy", dataclasses.replace(toy_trainer.TARGET, lists=lists))

    audionorm.normalize(input="data/raw", output=out, profile="toy")
    (row,) = manifest(out)
    assert kit.json_lines(out / "filelists/train.lst") == [{"audio": f"{out}/{row['path']}"}]
    assert audionorm.verify(out).findings == ()
    assert audionorm.audit(out).findings == ()
    assert audionorm.export(out, format="toy", to="toy").totals["clips"] == 1


def toy_export(export):
    yield from wav_files(export.rows, "audio")
    yield text_file("lengths.txt", (f"{row.id} {row.num_samples}" for row in export.rows))


def test_a_toy_export(raw, out, run, monkeypatch, capsys):
    monkeypatch.setitem(FORMATS, "toy", Format(toy_export))

    fill(raw, 2)
    run(format="flac")
    assert main(["export", "out", "--format", "toy", "--to", "toy"]) == 0
    for name, length in map(str.split, lines("toy/lengths.txt")):
        assert len(kit.read_wave(f"toy/audio/{name}.wav")[0]) == int(length) == 16000
    assert len(lines("toy/lengths.txt")) == 2
    with pytest.raises(SystemExit):
        main(["export", "--help"])
    assert "toy" in capsys.readouterr().out


def test_only_the_trainers_folder_knows_their_names():
    also_our_models = {"whisper", "ctc"}
    name = re.compile(rf"\b({'|'.join(TARGETS.keys() - {DEFAULT_PROFILE, *also_our_models})})\b")
    trainers = kit.ROOT / "audionorm/targets/trainers"
    paths = set(kit.ROOT.glob("audionorm/**/*.py")) - set(trainers.glob("**/*.py"))
    assert len(paths) > 50
    for path in paths:
        source = path.read_text("utf-8")
        assert "audionorm.targets.trainers." not in source, path
        if not name.search(source):
            continue
        tree = ast.parse(source)
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            if isinstance(node, ast.Constant) and node.value not in get_args(Task):
                assert not name.search(str(node.value)), (path, node.lineno)
