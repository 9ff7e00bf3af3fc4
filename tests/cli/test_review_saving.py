"""No edit in the review's page is lost, whatever becomes of its server."""

import json
import re
import shutil
import signal

import pytest

from tests import kit
from tests.cli.reviewing import (
    all_saved,
    applied,
    corrections,
    listed,
    opened,
    press,
    retype,
    serving,
    shows,
)
from tests.kit import manifest

pytestmark = pytest.mark.full


def changes(output):
    return [row.get("text", row.get("drop")) for row in corrections(output)]


def test_edits_outlive_a_killed_server_and_their_tab_and_reach_only_their_output(voice, page):
    long_text = "Долгий текст. " * 300 + "Конец."
    with serving(voice) as server:
        opened(page, server.address)
        server.kill()
        server.wait()
        retype(page, long_text)
        press(page, "d", "e", "Control+a")
        page.keyboard.type("Half a sent")
        shows(page, "#failure", "does not answer")
        assert page.inner_text("#saved") == "3 changes not saved"
        assert page.locator("#unsaved li").count() == 3
        assert page.locator("#list .dropped").count() == 1
        tab = page.context.new_page()
        with page.expect_event("dialog") as leaving:
            page.close(run_before_unload=True)
        leaving.value.accept()

        copy = shutil.copytree(
            voice, voice.with_name("copy")
        )  # It starts first, and takes the port.
        with serving(copy) as other, serving(voice) as again:
            opened(tab, other.address)
            assert tab.inner_text("#saved") == "All changes saved"
            opened(tab, again.address)
            shows(tab, "#saved", "1 change not saved")
            assert changes(voice) == [long_text, True]
            tab.click("#list li:nth-child(3)")
            assert tab.input_value("#text") == "Half a sent"
            tab.keyboard.type("eence.\n")
            all_saved(tab)
    assert changes(voice) == [long_text, True, "Half a sentence."]
    assert changes(copy) == []


@kit.needs_linux
def test_a_hung_server_shows_nothing_as_saved_and_stops_apply(voice, page):
    with serving(voice) as server:
        opened(page, server.address)
        server.send_signal(signal.SIGSTOP)
        retype(page, "While it hung.")
        press(page, "d")
        page.click("#apply")
        shows(page, "#apply-error", "First save or discard 2 changes")
        assert page.inner_text("#saved") == "2 changes not saved"
        assert page.inner_text("#reviewed") == "0 of 12 reviewed"
        server.send_signal(signal.SIGCONT)
        all_saved(page)
    assert changes(voice) == ["While it hung.", True]


def test_more_edits_than_cookies_are_handed_to_a_review_on_another_port(voice, page):
    with serving(voice) as server:
        opened(page, server.address)
    page.uncheck("#autoplay")
    texts = [f"Take {number}. " + "Many words. " * 150 + "End." for number in range(30)]
    for text in texts:
        retype(page, text)
        press(page, "k")
    shows(page, "#failure", "Keep this tab open")
    address = voice / ".audionorm/review-address.json"
    address.write_text(json.dumps(json.loads(address.read_text()) | {"port": 0}))
    with serving(voice) as server:
        opened(page.context.new_page(), server.address)
        all_saved(page)
    assert changes(voice) == texts


def test_typing_goes_on_while_apply_replaces_the_clip(talks, page):
    before = listed(talks)
    with serving(talks) as server:
        opened(page, server.address)
        press(page, "Shift+O")
        held = []
        page.route(re.compile("/apply"), lambda route: held.append(route))
        page.click("#apply")
        press(page, "e", "Control+a")
        page.keyboard.type("Judd dropped ")
        kit.wait_for(lambda: page.evaluate("true") and held)
        held[0].continue_()
        shows(page, "#run", "1 clip added")
        shows(page, "#apply:enabled", "Apply changes")
        page.keyboard.type("a dozen odd words.\n")
        page.unroute_all()
        applied(page)
    texts = [text for _, text in listed(talks).values()]
    assert "Judd dropped a dozen odd words." in texts
    assert len(texts) == len(before)


def test_a_second_tab_sees_a_drop_and_overwrites_no_text(voice, page):
    second_text = manifest(voice)[1]["text"]
    with serving(voice) as server:
        other = page.context.browser.new_page()
        opened(page, server.address)
        opened(other, server.address)
        press(other, "d")
        shows(page, "#state", "Dropped")
        press(page, "j", "e")
        page.keyboard.type(" More.")
        retype(other, "From the other tab.")
        all_saved(other)
        other.close()
        press(page, "Enter")
        shows(page, "#unsaved", "From the other tab.")
        assert changes(voice) == [True, "From the other tab."]
        page.click("#unsaved >> text=/^Save$/")
        all_saved(page)
    assert changes(voice)[2:] == [f"{second_text} More."]


def test_a_box_that_holds_the_cursor_shows_what_another_tab_has_saved(voice, page):
    with serving(voice) as server:
        other = page.context.browser.new_page()
        opened(page, server.address)
        opened(other, server.address)
        press(page, "e")
        retype(other, "From the other tab.")
        all_saved(other)
        other.close()
        page.wait_for_function("() => document.activeElement.value === 'From the other tab.'")
        page.keyboard.type(" Add")
        press(page, "Backspace", "Backspace", "Backspace")
        page.keyboard.type("More.\n")
        all_saved(page)
    assert changes(voice) == ["From the other tab.", "From the other tab. More."]
