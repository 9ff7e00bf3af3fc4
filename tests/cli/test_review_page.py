"""The review's page, in a real browser: cuts, texts, labels, voices and keys."""

import json
import signal

import numpy as np
import pytest
import soundfile

from tests import kit
from tests.cli.reviewing import (
    RATE,
    SENTENCES,
    all_saved,
    applied,
    corrections,
    listed,
    opened,
    press,
    retype,
    serving,
    shows,
    sort_by_source,
)
from tests.kit import fill, manifest, read_wave
from tests.models.test_voices import episode, models, names_of  # noqa: F401

pytestmark = pytest.mark.full
MARKUP = "</script><img src=x onerror=alert(1)>"


def span_of(row):
    return row["start_sample"], row["start_sample"] + row["num_samples"]


def moved(sample, seconds):
    """The page puts an edge on a millisecond."""
    return round(round(sample / RATE + seconds, 3) * RATE)


def drag(page, selector, pixels):
    box = page.locator(selector).bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=4)
    page.mouse.up()


def test_trimmed_divided_and_joined_clips_have_exactly_their_samples(talks, raw, page):
    before = listed(talks)
    rows = [row for row in manifest(talks) if row["source"] == "a.flac"]
    spans = list(map(span_of, rows))
    with serving(talks) as server:
        opened(page, server.address)
        sort_by_source(page)
        page.uncheck("#autoplay")
        press(page, "Shift+ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight", "x")
        assert page.input_value("#text") == "The ferry left at noon,"
        assert page.input_value("#text-2") == "and nobody waved."
        press(page, "e", "Backspace", ".", "Enter", "Home", "Delete", "A", "Enter")
        press(page, "Shift+W", "q", "o", "o", "Enter")
        press(page, "m", "Enter", "j")
        seconds_per_pixel = (rows[4]["duration"] + 3) / page.locator("#stage").bounding_box()[
            "width"
        ]
        drag(page, "[data-edge=end]", -50)
        press(page, "j")
        retype(page, "It was still for a long time.")
        all_saved(page)
        dragged_end = corrections(talks)[-2]["cuts"][0]["end"]
        assert listed(talks) == before
        applied(page)
        assert page.inner_text("#verdict") == "Fit to train on."
        shows(page, "#run", "5 clips added, 5 clips removed, 1 clip corrected")

    assert dragged_end == pytest.approx(spans[4][1] / RATE - 50 * seconds_per_pixel, abs=0.01)
    middle = moved(spans[0][0], 1.3)
    wanted = [
        (spans[0][0], middle, "The ferry left at noon."),
        (middle, spans[0][1], "And nobody waved."),
        (moved(spans[1][0], 0.18), moved(spans[1][1], -0.04), SENTENCES[1]),
        (spans[2][0], spans[3][1], f"{SENTENCES[2]} {SENTENCES[3]}"),
        (spans[4][0], round(dragged_end * RATE), SENTENCES[4]),
        (*spans[5], "It was still for a long time."),
    ]
    mended = [row for row in manifest(talks) if row["source"] == "a.flac"]
    assert [(*span_of(row), row["text"]) for row in mended] == wanted
    source = soundfile.read(raw / "a.flac", dtype="int16")[0]
    for row, (start, end, _) in zip(mended, wanted, strict=True):
        assert np.array_equal(read_wave(talks / row["path"])[0], source[start:end])
    others = {clip: entry for clip, entry in before.items() if not clip.startswith("a-")}
    assert listed(talks) == others | {row["id"]: (rows[0]["split"], row["text"]) for row in mended}


def test_a_guessed_division_waits_an_edge_stops_at_a_neighbour_and_all_can_be_undone(talks, page):
    second = [row for row in manifest(talks) if row["source"] == "a.flac"][1]
    with serving(talks) as server:
        opened(page, server.address)
        press(page, "Shift+ArrowRight", "x", "j")
        shows(page, "#unsaved", "check where the text divides")
        page.click("#apply")
        shows(page, "#apply-error", "First save or discard 1 change")
        page.click("#unsaved >> text=Discard")
        press(page, "k", "Shift+ArrowRight", "]")
        shows(page, "#question", "check the text")
        press(page, "Escape")
        drag(page, "[data-edge=end]", 400)
        shows(page, "#hint", "stops at its neighbour")
        all_saved(page)
        assert corrections(talks)[0]["cuts"][0]["end"] == second["start_sample"] / RATE
        press(page, "m", *3 * ["Shift+ArrowRight"], "x")
        page.click("[data-do=remove] >> nth=0")
        shows(page, "#hint", "leave nothing of this clip")
        press(page, "Escape", "j", "d")
        shows(page, "#hint", "in a neighbour now")
        press(page, "u", "u")
        all_saved(page)
    assert corrections(talks) == []


def test_voices_are_heard_named_and_chosen(out, run, episode, page):  # noqa: F811
    assert run(profile="rvc").exit_code == 1
    with serving(out) as server:
        opened(page, server.address)
        guest = page.locator("[data-voice=voice_2]")
        with page.expect_response(lambda response: "/audio" in response.url) as sample:
            guest.locator(".samples button").first.click()
        assert sample.value.ok
        guest.locator(".voice-name").click()
        page.keyboard.type("Dud Judd\n")
        guest.locator("[type=checkbox]").check()
        applied(page)
        shows(page, "#voices-title", "1 kept")
        page.click("#status >> text=Dropped")
        shows(page, "#list", "other_voice")
    assert {row["speaker"] for row in manifest(out)} == {"Dud Judd"}
    assert names_of(manifest(out), episode) == {"guest"}
    chosen = manifest(out)
    run(profile="rvc")
    assert manifest(out) == chosen


def test_clips_that_wait_or_were_dropped_are_mended_and_let_in(raw, out, run, page):
    texts = ["Some <unk> words.", "Far too many words. " * 20, "Too brief.", "Good words."]
    texts.append("This <unk> waits.")
    for number, text in enumerate(texts):
        samples = kit.noise(22050 if number == 2 else 33000, number)
        kit.write(raw / f"{number}.wav", samples, RATE).with_suffix(".txt").write_text(text)
    run(profile="vits", filters={"where": ["duration > 1.2"]}, chunk={"mode": "none"})
    with serving(out) as server:
        opened(page, server.address)
        sort_by_source(page)
        shows(page, "#reason", "has a tag")
        press(page, "Enter")
        shows(page, ".objections", "The trainer will not get this clip")
        press(page, "e", "Control+a")
        page.keyboard.type("Few [cough] words.")
        shows(page, ".objections", "symbols lack")
        page.fill("#text", "Few words.")
        page.wait_for_selector(".objections li", state="detached")
        press(page, "Enter")
        shows(page, "#reason", "A filter")
        kit.wait_for(lambda: page.evaluate("document.getElementById('player').currentTime") > 0)
        press(page, "d")
        applied(page)
        shows(page, "#run", "Warning: markup")
    wanted = {"Some <unk> words.", "Few words.", "Too brief.", "Good words."}
    assert {text for _, text in listed(out).values()} == wanted


def test_labels_and_captions_are_edited_searched_and_shown_as_text(raw, out, run, page):
    rows = [
        {"audio": path.name, "labels": ["Chewing, mastication"], "caption": "A meal."}
        for path in fill(raw, 2)
    ]
    (raw / "list.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    run()
    with serving(out) as server:
        opened(page, server.address)
        press(page, "l")
        page.keyboard.type(", dog\n")
        retype(page, MARKUP)
        all_saved(page)
        page.fill("#filter", "ONERROR")
        shows(page, "#position", "Clip 1 of 1")
        assert MARKUP in page.inner_text("#list")
        assert page.locator("img").count() == 0
        page.click("#show-spectrum")
        kit.wait_for(lambda: page.evaluate("document.getElementById('spectrogram').width") > 700)
        applied(page)
    assert [(row["labels"], row["caption"]) for row in manifest(out)] == [
        (["Chewing, mastication", "dog"], "A meal."),
        (["Chewing, mastication"], MARKUP),
    ]


def test_a_review_by_keyboard_opens_where_it_was_left_and_reaches_the_lists(voice, page):
    before, order = listed(voice), [row["id"] for row in manifest(voice)]
    texts = [f"Just edit {letter}, used." for letter in "abcde"]
    with serving(voice) as server:
        opened(page, server.address)
        for text in texts:
            page.keyboard.type("e")
            press(page, "Control+a")
            page.keyboard.type(f"{text}\n")
        page.keyboard.type("dddu\n")
        all_saved(page)
        place = voice / ".audionorm/review-place.json"
        kit.wait_for(lambda: place.exists() and order[8] in place.read_text())
    with serving(voice) as server:
        opened(page, server.address)
        assert page.inner_text("#position") == "Clip 9 of 12"
        assert page.inner_text("#apply") == "Apply 7 changes"
        applied(page)
        wanted = {clip: (before[clip][0], text) for clip, text in zip(order, texts, strict=False)}
        assert listed(voice) == wanted | {clip: before[clip] for clip in order[7:]}
        page.click("#status >> text=Dropped")
        shows(page, "#position", "Clip 1 of 2")
        press(page, "d")
        applied(page)
        assert listed(voice)[order[5]] == before[order[5]]
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
        assert "8 of 12 clips are reviewed" in server.stderr.read()


def test_keys_work_after_a_dropdown_and_no_typing_is_a_command(voice, page):
    with serving(voice) as server:
        opened(page, server.address)
        page.focus("#speaker")
        press(page, "ArrowDown")
        shows(page, "#position", "Clip 1 of 6")
        press(page, "j")
        assert page.inner_text("#position") == "Clip 2 of 6"

        press(page, "e", "Control+a")
        devtools = page.context.new_cdp_session(page)
        composing = {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
        devtools.send("Input.imeSetComposition", composing)
        enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
        devtools.send("Input.dispatchKeyEvent", enter)
        devtools.send("Input.insertText", {"text": "日本"})
        assert page.inner_text("#position") == "Clip 2 of 6"
        press(page, "Enter")

        page.clock.set_fixed_time(2_000_000_000)  # However slow the machine, this is one word.
        page.keyboard.type("updated, and dropped a dozen")
        shows(page, "#paused", "outside a box")
        all_saved(page)
        assert [row["text"] for row in corrections(voice)] == ["日本"]
        shows(page, "#position", "Clip 3 of 6")
        press(page, "Escape", "j")
        assert page.inner_text("#position") == "Clip 4 of 6"


def test_a_narrow_screen_shows_the_text_of_the_clip_that_plays(talks, page):
    page.set_viewport_size({"width": 360, "height": 640})
    with serving(talks) as server:
        opened(page, server.address)
        page.click("#list li:nth-child(9)")
        box = page.locator("#text").bounding_box()
        assert 0 <= box["y"] <= 640 - box["height"]
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_search_counts_its_matches_in_other_tabs_and_clearing_it_shows_all(voice, page):
    with serving(voice) as server:
        opened(page, server.address)
        page.click("#status >> text=Dropped")
        page.fill("#filter", "take03")
        shows(page, "#position", "The others have 1 clip.")
        page.click("#clear")
        shows(page, "#position", "of 12")
