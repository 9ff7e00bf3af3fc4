"""The folders of speakers that the rvc profile makes of links."""

import os
import shutil

import pytest

import audionorm
from audionorm.core import files
from tests.kit import fill, found

SETTINGS = {"profile": "rvc", "speaker": {"by": "folder"}, "trainer": {"batch_size": 1}}


@pytest.fixture
def links(raw, out, run):
    for number, name in enumerate(("ann", "bob")):
        fill(raw / name, 2, 40000, 40000, seed=10 * number)
    run(**SETTINGS)
    return sorted((out / "filelists/speakers").rglob("*.wav"))


def test_a_rerun_reads_no_link(run, links, monkeypatch):
    hashed, sha256_of = [], files.sha256_of
    monkeypatch.setattr(files, "sha256_of", lambda path: hashed.append(path) or sha256_of(path))
    run(**SETTINGS)
    assert set(map(os.fspath, links)) & set(hashed) == set()


@pytest.mark.full
def test_verify_names_a_missing_link_and_a_run_puts_it_back(out, run, links):
    shutil.move(links[0], links[-1].parent)
    assert [code for code, _ in found(audionorm.verify(out))] == ["missing", "stray_file"]
    run(**SETTINGS)
    assert sorted((out / "filelists/speakers").rglob("*.wav")) == links


@pytest.mark.full
def test_links_go_with_the_profile(out, run, links):
    run()
    assert not (out / "filelists/speakers").exists()
