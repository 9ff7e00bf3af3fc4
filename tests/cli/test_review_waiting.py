"""The review of clips that wait outside the lists, and of clips with classes and captions."""

import json

import pytest

import audionorm
from audionorm.cli.review.session import Change, Labels, Session
from audionorm.store import Output
from tests.cli.test_review import opened, serving, shows
from tests.kit import fill, lines, manifest


@pytest.fixture
def waiting(raw, out):
    """The id of the one clip of five that waits, for the tag in its text."""
    for number, path in enumerate(fill(raw, 5, 22050, 22050)):
        path.with_suffix(".txt").write_text("Some <unk> words." if number == 3 else "Some words.")
    audionorm.normalize(input=raw, output=out, profile="vits", workers=1)
    (clip,) = (row["id"] for row in manifest(out) if row.get("doubts"))
    return clip


def selected(out, **query):
    clips = Session(Output(out)).clips()
    return [clips.rows[position].id for position in clips.select(query, set())]


def test_a_clip_that_waits_comes_first_and_has_a_filter(waiting, out):
    assert selected(out)[0] == waiting
    assert selected(out, status="unlisted") == [waiting]


def test_undoing_an_acceptance_takes_its_row_back(waiting, out):
    session, yes, no = Session(Output(out)), Labels(accepted=True), Labels(accepted=False)
    session.save(Change(waiting, yes, no))
    session.save(Change(waiting, no, yes, is_undo=True))
    assert lines(out / "corrections.jsonl") == []


@pytest.mark.full
def test_enter_lets_a_clip_that_waits_into_the_lists(waiting, out, browser):
    page, _ = browser
    with serving(out) as server:
        opened(page, server.address)
        shows(page, "#doubts", "has a tag")
        page.keyboard.press("Enter")
        page.click("text=Apply 1 change")
        shows(page, "#apply:enabled", "Apply changes")
        page.goto("about:blank")
    listed = lines(out / "filelists/train.txt") + lines(out / "filelists/val.txt")
    assert f"{out}/clips/{waiting}.wav|Some <unk> words." in listed


@pytest.fixture
def sounds(raw, out, run):
    """The id of the one clip of two that has a label, a caption and an event."""
    fill(raw, 2)
    run()
    plain, described = manifest(out)
    described |= {"labels": ["dog"], "caption": "A <b>wet</b> street."}
    described["events"] = [{"label": "siren", "start": 0.25, "end": 0.5}]
    (out / "manifest.jsonl").write_text(f"{json.dumps(plain)}\n{json.dumps(described)}\n")
    return described["id"]


@pytest.mark.parametrize("word", ["dog", "street", "siren"])
def test_the_search_finds_labels_captions_and_events(word, sounds, out):
    assert selected(out, filter=word) == [sounds]


@pytest.mark.full
def test_the_page_shows_labels_captions_and_events_as_text(sounds, out, browser):
    page, _ = browser
    with serving(out) as server:
        opened(page, server.address)
        page.click("#list li:has-text('street')")
        shows(page, "#sounds", "dog")
        shown = page.inner_text("#sounds").splitlines()
        page.goto("about:blank")
    assert shown == [
        "Labels: dog",
        "Caption: A <b>wet</b> street.",
        "Events: siren (0.25 to 0.50 s)",
    ]
