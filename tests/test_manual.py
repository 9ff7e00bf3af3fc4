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
from audionorm.core.config.schema import Code, Config, Corpus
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
    chapter = Path("LibriSpeech/train-clean-5/19/198")
    takes = fill(chapter, 4, 40000, 16000, "19-198-000{}.flac")
    (chapter / "19-198.trans.txt").write_text(
        "".join(f"{take.stem} SOME WORDS\n" for take in takes)
    )
    shutil.make_archive("train-clean-5", "gztar", ".", "LibriSpeech")
    for index, label in enumerate(("dog", "cat")):
        fill(f"sounds/{label}", 4, 8000, seed=10 * index)
    for index, role in enumerate(("noisy", "clean")):
        fill(f"data/{role}", 4, 20000, seed=10 * index)


@pytest.mark.full
@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if blocks(page, "sh")], ids=lambda page: page.name
)
def test_the_commands_run(page, data):
    done = kit.shell("\n".join(blocks(page, "sh")))
    assert done.returncode == 0, done.stdout + done.stderr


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
    ("page", "names"),
    [
        ("errors.md", get_args(Code)),
        ("output.md", export_formats()),
        ("trainers.md", TARGETS),
        ("inputs.md", LIST_FORMATS),
        ("inputs.md", set(get_args(Corpus)) - {"auto", "none"}),
    ],
    ids=["codes", "exports", "profiles", "list formats", "corpora"],
)
def test_every_name_is_documented(page, names):
    text = page_text(page)
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            assert f"#-{anchor}\n" in re.sub("[.,]", "", path.read_text("utf-8")).lower().replace(
                " ", "-"
            )


def test_the_pages_that_other_files_name_exist():
    patterns = ("audionorm/**/*.py", "configs/*", "docker/*.*", "docker/Dockerfile")
    texts = [path.read_text("utf-8") for pattern in patterns for path in ROOT.glob(pattern)]
    named = set(re.findall(r"docs/[\w-]+\.md", "\n".join(texts)))
    assert [page for page in named if not (ROOT / page).exists()] == []
