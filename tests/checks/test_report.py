"""The report in a real browser, opened from disk."""

import shutil
from pathlib import Path

import pytest

import audionorm
from audionorm.checks.reporting import page as report_page
from tests import kit
from tests.kit import fill, manifest, tone, write

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
MARKUP = "</script><img src=x onerror=alert(1)><!--@DATA@"


@pytest.fixture
def page(browser):
    browser[1].clear()
    yield browser[0]
    assert browser[1] == []


def test_filter_sort_play_and_drop(raw, out, run, page):
    fill(raw, 120, 8000)
    write(raw / "loud.wav", tone(3, level=3))
    write(raw / f"{MARKUP}.wav", kit.noise(32000, 999)).with_suffix(".txt").write_text(MARKUP)
    (raw / f"{MARKUP}.mp3").write_text("broken")
    run()
    page.goto((out / "report.html").as_uri())
    rows = page.locator("#table tbody tr")
    assert page.inner_text("#verdict").startswith("Fit to train on, with")
    assert (rows.count(), "loud.wav" in rows.first.inner_text()) == (100, True)
    assert f"{MARKUP}.mp3" in page.inner_text("#problems")
    page.click("#next")
    assert page.inner_text("#position") == "101 to 122 of 122"
    for _ in ("ascending", "descending"):
        page.click("th:has-text('Seconds')")
    assert [rows.nth(at).locator(".number").first.inner_text() for at in range(3)] == [
        "3.00",
        "2.00",
        "0.50",
    ]

    page.fill("#filter", "ONERROR")
    assert (rows.count(), rows.first.inner_text().count(MARKUP), page.locator("img").count()) == (
        1,
        2,
        0,
    )
    rows.first.locator(".play").click()
    kit.wait_for(lambda: page.evaluate("document.getElementById('player').currentTime") > 0.1)
    assert page.evaluate("document.getElementById('player').duration") == 2

    for word, left in (
        ("onerror", 121),
        ("loud", 120),
    ):  # The second list keeps the first one's row.
        page.goto((out / "report.html").as_uri())
        page.fill("#filter", word)
        rows.first.locator(".tick").check()
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as("drop_list.txt")
        assert run(drop_list="drop_list.txt").totals["clips"] == left
    assert all(row["source"].startswith("f") for row in manifest(out))


def test_report_writes_the_same_page_again_and_a_large_table_says_what_it_leaves_out(
    raw, out, run, page, monkeypatch
):
    fill(raw, 12, 12000, 22050)
    run(profile="vits")
    first = (out / "report.html").read_bytes()
    run(profile="vits", report=False)
    assert not (out / "report.html").exists()
    shutil.rmtree(raw)
    audionorm.report(out)
    assert (out / "report.html").read_bytes() == first
    monkeypatch.setattr(report_page, "TABLE_ROWS", 5)
    audionorm.report(out)
    page.goto((out / "report.html").as_uri())
    assert page.inner_text("#verdict") == "Not fit to train on: 1 error"
    assert "leaves out 7" in page.inner_text("#omitted")
    assert page.locator("#durations [title$='12 clips']").count() == 1
    assert page.locator("#durations .limit").all_inner_texts() == ["limit 0.38 s", "limit 11.62 s"]


def test_exact_filters_links_from_findings_and_ticks_that_stay(raw, out, run, page):
    for at, speaker in enumerate(("2", "12")):
        fill(raw / speaker, 60, 8000, seed=100 * at)
    write(raw / "12/loud.wav", tone(1, level=3))
    (raw / "notes.pdf").touch()
    run(speaker={"by": "folder"})
    page.goto((out / "report.html").as_uri())
    assert "notes.pdf" in page.inner_text("#problems")
    page.click("#next")
    assert 0 <= page.locator("#clips").bounding_box()["y"] + 1 < 100
    page.select_option("#speaker", "2")
    assert page.inner_text("#position") == "1 to 60 of 60"
    page.locator("#findings summary").first.click()
    page.locator("#findings .link").first.click()
    assert page.inner_text("#position") == "1 to 1 of 1"
    page.locator(".tick").check()
    for leave in (page.reload, lambda: (page.goto("about:blank"), page.go_back())):
        leave()
        everything = page.inner_text("#position") == "1 to 100 of 121"
        assert everything == (page.input_value("#source") == "")
        assert (page.locator(".tick:checked").count(), page.inner_text("#download")[-3:]) == (
            1,
            "(1)",
        )


def test_earlier_drops_outlive_their_list_and_never_return_unsaid(raw, out, run, page):
    fill(raw, 3)
    run()
    Path("drop.txt").write_text(dropped := manifest(out)[0]["id"])
    run(drop_list="drop.txt")
    Path("drop.txt").unlink()
    audionorm.report(out)
    page.goto((out / "report.html").as_uri())
    page.locator(".tick").first.check()
    with page.expect_download() as download:
        page.click("#download")
    assert kit.lines(download.value.path()) == [dropped, manifest(out)[0]["id"]]
    assert any(dropped in note for note in run().notes)


@kit.needs_ffmpeg
def test_an_audits_report_moves_with_its_set_and_says_what_cannot_play(raw, page):
    kit.ffmpeg("-i", fill(raw, 1)[0], raw / "other.wma")
    audionorm.audit(raw, report=raw / "audit.html")
    page.goto((raw.rename("moved") / "audit.html").absolute().as_uri())
    page.locator("tr:has-text('f000.wav') .play").click()
    kit.wait_for(lambda: page.evaluate("document.getElementById('player').duration") == 1)
    page.locator("tr:has-text('other.wma') .play").click()
    page.wait_for_selector("#unplayable:has-text('.wma')")


def test_the_report_of_an_audit(raw, page):
    fill(raw, 3)
    write(raw / "a #1 100%.wav", kit.noise(16000, 9, channels=2))
    assert kit.cli("audit", raw, "--report", "audit.html").returncode == 1
    page.goto(Path("audit.html").absolute().as_uri())
    assert "It has 2 channels" in page.inner_text("#findings")
    page.locator(".play").first.click()
    kit.wait_for(lambda: page.evaluate("document.getElementById('player').duration") == 1)
