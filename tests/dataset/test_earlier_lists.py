"""A list that is saved from an editor which opened it before the last runs."""

import json

import pytest

import audionorm
from audionorm.core.records import Segment
from audionorm.dataset.editors import version_behind
from tests.imitations import append
from tests.kit import fill, manifest, snapshot


def rows(**texts):
    return {clip: Segment(text=text) for clip, text in texts.items()}


EARLIER = rows(a="1", b="2", c="3", d="4")
CURRENT = EARLIER | rows(e="5", f="6", g="7")


@pytest.mark.parametrize(
    ("edited", "version"),
    [
        (EARLIER | rows(a="new"), EARLIER),
        (rows(a="1", b="2", c="3"), EARLIER),
        (EARLIER | rows(g="7"), None),
        (rows(a="1"), None),
        (CURRENT | rows(a="new", b="new"), None),
    ],
)
def test_a_list_is_from_an_earlier_version_if_it_has_no_later_change(edited, version):
    assert version_behind(edited, CURRENT, [EARLIER]) == version


def test_deleting_the_one_new_row_is_meant():
    assert version_behind(EARLIER, EARLIER | rows(e="5"), [EARLIER]) is None


@pytest.fixture
def buffer(raw, out, run):
    """The text of train.csv, from before two runs that added clips and corrected the last one."""

    def add(name, seed):
        for path in fill(raw, 3, 22050, 22050, name=name, seed=seed):
            path.with_suffix(".txt").write_text("Some old words.")
        run(profile="piper")

    add("first{}.wav", 0)
    text = (out / "filelists/train.csv").read_text()
    append(
        out / "corrections.jsonl", json.dumps({"clip": manifest(out)[2]["id"], "text": "Later."})
    )
    add("second{}.wav", 10)
    add("third{}.wav", 20)
    return text


def test_only_its_own_edits_are_taken(buffer, out, run):
    (out / "filelists/train.csv").write_text(buffer.replace("old", "typed", 1))
    run(profile="piper")
    texts = [row["text"] for row in manifest(out)]
    assert texts == ["Some typed words.", "Some old words.", "Later.", *["Some old words."] * 6]


def test_without_edits_of_its_own_it_is_refused(buffer, out, run):
    (out / "filelists/train.csv").write_text(buffer)
    before = snapshot(out)
    with pytest.raises(audionorm.ConfigError, match="earlier version of this list"):
        run(profile="piper")
    assert snapshot(out) == before
