"""The manual's commands run, and its tables agree with the code."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
import yaml

from audionorm.core.config.convert import build, flatten
from audionorm.core.config.schema import Code, Config
from audionorm.metadata import LIST_FORMATS
from audionorm.targets import TARGETS, all_setting_types, export_formats
from tests import kit
from tests.kit import ROOT, fill, noise, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def page_text(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.fixture
def data():
    """The folders that the manual speaks of."""
    for index, seconds in enumerate([2, 3, 9, 9, 10, 11, 9, 9]):
        path = write(
            f"data/raw/speaker{index % 2}/{index}.flac", noise(seconds * 22050, index), 22050
        )
        path.with_suffix(".txt").write_text("Each of these words is said once.")
    takes = fill("their-set/wavs", 4, 40000, 22050)
    Path("their-set/metadata.csv").write_text(
        "".join(f"{take.stem}|Some words.|Some words.\n" for take in takes)
    )
    write(takes[0], noise(40000, channels=2), 22050)
    shutil.make_archive("LJSpeech-1.1", "bztar", ".", "their-set")
    for index, role in enumerate(("noisy", "clean")):
        fill(f"data/{role}", 4, 20000, seed=10 * index)


@pytest.mark.full
@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if blocks(page, "sh")], ids=lambda page: page.name
)
def test_the_commands_run(page, data):
    done = kit.shell("\n".join(blocks(page, "sh")))
    assert done.returncode == 0, done.stdout + done.stderr
    for shown in blocks(page, "text") if page.stem in ("vits", "samplernn", "paired") else ():
        assert all(flag in done.stderr for flag in re.findall(r"--\w+|\w+\.py", shown))


def test_the_readme_runs_and_shows_the_real_summary():
    subprocess.run([sys.executable, ROOT / "examples/make_untidy_folder.py"], check=True)
    done = kit.shell("\n".join(blocks(PAGES[0], "sh")))
    assert done.returncode == 0, done.stderr
    assert blocks(PAGES[0], "text")[0] in done.stderr.replace(
        "device is cpu", "no NVIDIA GPU was found"
    )


def test_the_python_example_runs(data):
    exec(blocks(ROOT / "docs/commands.md", "python")[0], {})
    assert Path("data/prepared/manifest.jsonl").exists()


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", page_text("settings.md"), re.MULTILINE)
    assert {key for key, _ in rows} == set(all_setting_types())
    assert len(rows) == len(all_setting_types())
    defaults = flatten({key: yaml.safe_load(default) for key, default in rows}, all_setting_types())
    assert build(Config, defaults) == Config(profile="generic")
    for target in TARGETS.values():
        assert build(target.options, defaults, "trainer.") == target.options()


@pytest.mark.parametrize(
    ("page", "pattern", "names"),
    [
        ("errors.md", "`{}`", get_args(Code)),
        ("output.md", "| `{}` |", export_formats()),
        ("settings.md", "`{}`", TARGETS),
        ("trainers.md", "`{}`", TARGETS.keys() - {"generic"}),
        ("transcripts.md", "`{}`", LIST_FORMATS),
    ],
    ids=["codes", "exports", "profiles", "trainers", "list formats"],
)
def test_every_name_is_documented(page, pattern, names):
    text = page_text(page)
    assert [name for name in names if pattern.format(name) not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            assert f"#-{anchor}\n" in re.sub("[.,]", "", path.read_text("utf-8")).lower().replace(
                " ", "-"
            )
