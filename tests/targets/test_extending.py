"""A trainer or an export format is one module, and one line in a table."""

import ast
import re
from pathlib import Path

import pytest

import audionorm
from audionorm.cli.main import main
from audionorm.targets.exporters import FORMATS
from audionorm.targets.profiles import PROFILES
from tests import kit
from tests.kit import fill, found, lines, manifest, noise, write

TOY_TRAINER = """
from audionorm.core.config.schema import Count, TrainerOptions
from audionorm.core.findings import error
from audionorm.core.formatting import command
from audionorm.targets.profiles.base import STARTER_FOLDERS, Limits, Profile


class Toy(Profile):
    class Options(TrainerOptions, frozen=True):
        window: Count = 4000
        config: bool = False  # Another profile has a setting of this name, with another type.

    defaults = {"sample_rate": 8000, "split.val": 1}
    starter = STARTER_FOLDERS + "trainer: {window: 5000}"

    def limits(self):
        return Limits(min_samples=self.trainer.window)

    def check_audio(self, file, info):
        yield from super().check_audio(file, info)
        if info.num_frames < self.trainer.window:
            yield error("too_short", file.path, "It is shorter than a window.", "Leave it out.")

    def write_lists(self, rows, prefix, stats):
        return {"toy.lst": (f"{row.split} {prefix}{row.path}" for row in rows)}

    def next_steps(self, stats):
        return [command("toy-train", "--window", self.trainer.window, stats.path)]
"""

TOY_EXPORT = """
from audionorm.targets.exporters.parts import text_file, wav_files


def toy(export):
    yield from wav_files(export.rows, "audio")
    yield text_file("lengths.txt", (f"{row.id} {row.num_samples}" for row in export.rows))
"""


def test_a_toy_trainer(out, tmp_path, monkeypatch, capsys):
    Path("toy_trainer.py").write_text(TOY_TRAINER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(PROFILES, "toy", "toy_trainer:Toy")

    fill("data/raw", 3)
    write("data/raw/short.wav", noise(9000))
    Path("c.yaml").write_text(audionorm.init("toy"))
    assert main(["normalize", "c.yaml", "-o", "out", "--set", "trainer.config=yes"]) == 0
    assert f"\n  toy-train --window 5000 {out}\n" in capsys.readouterr().err
    assert kit.sources(out)["short.wav"]["reason"] == "too_short"
    assert lines(out / "filelists/toy.lst") == [
        f"{row['split']} {out}/{row['path']}" for row in manifest(out)
    ]
    assert sorted(row["split"] for row in manifest(out)) == ["train", "train", "val"]
    assert audionorm.verify(out).findings == audionorm.audit(out).findings == ()
    audited = audionorm.audit("data/raw", profile="toy", trainer={"window": 10000})
    assert found(audited) == [("too_short", "short.wav")]
    with pytest.raises(audionorm.ConfigError, match="belongs to the profile toy"):
        audionorm.normalize("c.yaml", profile="generic")
    with pytest.raises(SystemExit):
        main(["init", "--help"])
    assert "toy" in capsys.readouterr().out


def test_a_toy_export(raw, out, run, tmp_path, monkeypatch, capsys):
    Path("toy_export.py").write_text(TOY_EXPORT)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(FORMATS, "toy", "toy_export:toy")

    fill(raw, 2)
    run(format="flac")
    assert main(["export", "out", "--format", "toy", "--to", "toy"]) == 0
    for name, length in map(str.split, lines("toy/lengths.txt")):
        assert len(kit.read_wave(f"toy/audio/{name}.wav")[0]) == int(length) == 16000
    assert len(lines("toy/lengths.txt")) == 2
    with pytest.raises(SystemExit):
        main(["export", "--help"])
    assert "toy" in capsys.readouterr().out


def test_nothing_outside_profiles_knows_a_profiles_name():
    name = re.compile(rf"\b({'|'.join(PROFILES)})\b")
    paths = [path for path in kit.ROOT.glob("audionorm/**/*.py") if "profiles" not in path.parts]
    # Some export formats have a trainer's name too.
    paths = [
        path
        for path in paths
        if path.parts[-2:] not in (("exporters", "__init__.py"), ("exporters", "tts.py"))
    ]
    assert len(paths) > 50
    for path in paths:
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            if isinstance(node, ast.Constant):
                assert not name.search(str(node.value)), (path, node.lineno)
            if isinstance(node, ast.ImportFrom) and node.module.startswith(
                "audionorm.targets.profiles"
            ):
                assert not name.search(node.module), (path, node.lineno)
