"""The report in a real browser, opened from disk."""

import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import pytest

import audionorm
from audionorm.checks.reporting import table
from audionorm.checks.reporting.paths import ShortPaths
from tests import kit
from tests.kit import fill, manifest, tone, write

MARKUP = "</script><img src=x onerror=alert(1)><!--@DATA@"


@pytest.fixture
def page(browser):
    page, trouble = browser
    trouble.clear()
    yield page
    assert trouble == []


@pytest.fixture(scope="module")
def report_address(tmp_path_factory):
    """The report of 122 clips by two speakers, with a loud clip and markup in names and texts."""
    folder = tmp_path_factory.mktemp("report")
    raw = folder / "raw"
    fill(raw / "2", 60, 8000)
    fill(raw / "12", 60, 8000, seed=100)
    write(raw / "12/loud.wav", tone(3, level=3))
    write(raw / f"{MARKUP}.wav", kit.noise(32000, 999)).with_suffix(".txt").write_text(MARKUP)
    (raw / f"{MARKUP}.mp3").write_text("broken")
    (raw / "notes.pdf").touch()
    settings = {"sample_rate": 16000, "speaker": {"by": "folder"}, "device": "cpu"}
    audionorm.normalize(input=raw, output=folder / "out", **settings)
    return (folder / "out/report.html").as_uri()


@pytest.fixture
def report(page, report_address):
    page.goto(report_address)
    return page


def player(page, name):
    return page.evaluate(f"document.getElementById('player').{name}")


def test_the_verdict_and_the_files_that_gave_no_clip(report):
    assert report.inner_text("#verdict").startswith("Fit to train on, with")
    assert f"{MARKUP}.mp3" in report.inner_text("#problems")
    assert "notes.pdf" in report.inner_text("#problems")
    assert ".txt" not in report.inner_text("#problems")


def test_the_table_has_pages_and_flagged_clips_come_first(report):
    rows = report.locator("#table tbody tr")
    assert rows.count() == 100
    assert "loud.wav" in rows.first.inner_text()
    report.click("#next")
    assert report.inner_text("#position") == "101 to 122 of 122"
    assert -1 <= report.locator("#clips").bounding_box()["y"] < 99


def test_a_second_click_on_a_header_sorts_downwards(report):
    for _ in ("ascending", "descending"):
        report.click("th:has-text('Seconds')")
    rows = report.locator("#table tbody tr")
    seconds = [rows.nth(index).locator(".number").first.inner_text() for index in range(3)]
    assert seconds == ["3.00", "2.00", "0.50"]


def test_markup_stays_text_and_its_clip_plays(report):
    report.fill("#filter", "ONERROR")
    rows = report.locator("#table tbody tr")
    assert rows.count() == 1
    assert rows.first.inner_text().count(MARKUP) == 2
    assert report.locator("img").count() == 0
    rows.first.locator(".play").click()
    kit.wait_for(lambda: player(report, "currentTime") > 0.1)
    assert player(report, "duration") == 2


def test_exact_filters_and_links_from_findings(report):
    report.select_option("#speaker", "2")
    assert report.inner_text("#position") == "1 to 60 of 60"
    clipping = report.locator("#findings details", has_text="clipping")
    clipping.locator("summary").click()
    clipping.locator(".link").click()
    assert report.inner_text("#position") == "1 to 1 of 1"
    for leave in (report.reload, lambda: (report.goto("about:blank"), report.go_back())):
        leave()
        shows_all = report.inner_text("#position") == "1 to 100 of 122"
        assert shows_all == (report.input_value("#source") == "")


def test_the_report_changes_nothing_and_points_to_review(report):
    assert report.locator("input[type=checkbox]").count() == 0
    assert report.locator("#hint:visible", has_text="audionorm review").count() == 1


def test_report_writes_the_same_page_again_without_the_input(raw, out, run):
    fill(raw, 12, 12000, 22050)
    run(profile="vits")
    first = (out / "report.html").read_bytes()
    run(profile="vits", report=False)
    assert not (out / "report.html").exists()
    shutil.rmtree(raw)
    audionorm.report(out)
    assert (out / "report.html").read_bytes() == first


def test_a_large_table_says_what_it_leaves_out(raw, out, run, page, monkeypatch):
    monkeypatch.setattr(table, "TABLE_ROWS", 5)
    fill(raw, 12, 12000, 22050)
    run(profile="vits")
    page.goto((out / "report.html").as_uri())
    assert page.inner_text("#verdict") == "Not fit to train on: 1 error"
    assert "leaves out 7" in page.inner_text("#omitted")
    assert page.locator("#durations [title$='12 clips']").count() == 1
    assert page.locator("#durations .limit").all_inner_texts() == ["limit 0.38 s", "limit 11.62 s"]


def test_an_id_from_the_report_goes_into_a_drop_list_and_its_return_is_noted(raw, out, run, page):
    fill(raw, 3)
    run()
    page.goto((out / "report.html").as_uri())
    dropped = page.locator("#table .id").first.inner_text()
    Path("drop.txt").write_text(dropped)
    run(drop_list="drop.txt")
    assert [row["source"] for row in manifest(out)] == ["f001.wav", "f002.wav"]
    Path("drop.txt").unlink()
    audionorm.report(out)
    assert any(dropped in note for note in run().notes)


@kit.needs_ffmpeg
def test_an_audits_report_moves_with_its_set_and_says_what_cannot_play(raw, page):
    kit.ffmpeg("-i", fill(raw, 1)[0], raw / "other.wma")
    audionorm.audit(raw, report=raw / "audit.html")
    page.goto((raw.rename("moved") / "audit.html").absolute().as_uri())
    page.locator("tr:has-text('f000.wav') .play").click()
    kit.wait_for(lambda: player(page, "duration") == 1)
    page.locator("tr:has-text('other.wma') .play").click()
    page.wait_for_selector("#unplayable:has-text('.wma')")


def test_the_report_of_an_audit(raw, page):
    fill(raw, 3)
    write(raw / "a #1 100%.wav", kit.noise(16000, 9, channels=2))
    assert kit.cli("audit", raw, "--report", "audit.html").returncode == 0
    page.goto(Path("audit.html").absolute().as_uri())
    assert "It has 2 channels" in page.text_content("#findings")
    assert page.is_hidden("#hint")
    page.locator(".play").first.click()
    kit.wait_for(lambda: player(page, "duration") == 1)


def test_labels_and_captions_are_shown_and_searched(raw, out, run, page):
    fill(raw, 2)
    rows = "file,label,caption\nf000.wav,dog,It barks twice.\nf001.wav,cat,A soft purr.\n"
    (raw / "metadata.csv").write_text(rows)
    run(text={"columns": {"path": "file", "labels": "label", "caption": "caption"}})
    page.goto((out / "report.html").as_uri())
    assert "Not checked: " in page.inner_text("#unchecked")
    page.fill("#filter", "cat purr")
    kit.wait_for(lambda: page.locator("#table tbody tr").count() == 1)
    assert "A soft purr." in page.inner_text("#table tbody")
    assert page.inner_text("#classes .bars").split()[::3] == ["cat", "dog"]


def links(page):
    """The paths of the findings that have a Listen button."""
    return page.locator("#findings li:has(.link) code").all_text_contents()


@pytest.mark.parametrize("command", ["normalize", "audit"])
def test_a_finding_links_only_to_its_own_clip(raw, out, run, page, command):
    write(raw / "intro.wav", tone(1, level=3))
    write(raw / "p21/intro.wav", tone(2, level=3))
    write(raw / "raw/intro.wav", tone(3, level=3))
    (raw / "p22").mkdir()
    (raw / "p22/intro.wav").write_text("broken")
    if command == "audit":
        out.mkdir()
        audionorm.audit(raw, report=out / "report.html")
    else:
        run()
    page.goto((out / "report.html").as_uri())
    assert "raw/p22/intro.wav" in page.text_content("#findings")
    assert "raw/p22/intro.wav" not in links(page)
    clipping = page.locator("#findings details", has_text="warning: clipping")
    clipping.locator("summary").click()
    for name, seconds in (("intro.wav", 1), ("p21/intro.wav", 2), ("raw/intro.wav", 3)):
        clipping.locator(f"li:has(code:text-is('raw/{name}')) .link").click()
        kit.wait_for(lambda seconds=seconds: player(page, "duration") == seconds)


def test_listen_plays_the_flagged_clip_of_a_source_and_takes_the_focus(raw, out, run, page):
    samples = kit.noise(120 * 4000)
    samples[110 * 4000 : 111 * 4000] = tone(0.25, level=3)
    write(raw / "long.wav", samples)
    run(chunk={"seconds": 0.25})
    (flagged,) = [row for row in manifest(out) if "clipping" in row["flags"]]
    page.goto((out / "report.html").as_uri())
    page.click("th:has-text('Start')")
    page.click("#findings summary:has-text('clipping')")
    page.click("#findings details:has-text('clipping') .link")
    kit.wait_for(lambda: player(page, "played.length"))
    assert player(page, "src").endswith(flagged["path"])
    assert flagged["id"] in page.inner_text("#table tr:has(.play:focus)")


def test_a_capped_table_says_that_speakers_share_it(raw, out, run, page, monkeypatch):
    monkeypatch.setattr(table, "TABLE_ROWS", 6)
    for seed, (speaker, clips) in enumerate({"ann": 20, "bob": 8, "cy": 2}.items()):
        fill(raw / speaker, clips, 4000, name=speaker + "{}.wav", seed=100 * seed)
    run(speaker={"by": "folder"})
    page.goto((out / "report.html").as_uri())
    speakers = page.locator("td[data-label=Speaker]").all_inner_texts()
    assert Counter(speakers) == {"ann": 2, "bob": 2, "cy": 2}
    assert "Each speaker has an equal share" in page.inner_text("#omitted")


def test_a_share_holds_its_flagged_clips_and_a_small_group_leaves_room(monkeypatch):
    monkeypatch.setattr(table, "TABLE_ROWS", 10)
    clips = table.ClipTable(ShortPaths([]))
    for position, speaker in enumerate("a" * 100 + "b" * 100 + "c"):
        flags = ("noisy",) if position < 100 or position == 190 else ()
        row = table.TableRow("id", "", 1, 0, speaker, "train", flags, None, "", position=position)
        clips.add(row, is_linked=position == 150)
    assert [row.position for row in clips.rows()] == [0, 1, 2, 3, 190, 100, 101, 102, 150, 200]


def test_search_ignores_unicode_forms(raw, out, run, page):
    decomposed = unicodedata.normalize("NFD", "café")
    fill(raw, 1)
    write(raw / f"{decomposed}.wav", kit.noise(32000, 5))
    write(raw / "other.wav", kit.noise(32000, 6)).with_suffix(".txt").write_text(
        "Große 한국 \uff21\uff22", encoding="utf-8"
    )
    run()
    page.goto((out / "report.html").as_uri())
    for words in ("CAFÉ", decomposed, unicodedata.normalize("NFD", "한국"), "grosse ab"):
        page.fill("#filter", words)
        assert page.inner_text("#position") == "1 to 1 of 1", words
    page.fill("#filter", "")
    page.fill("#source", "café.wav")
    assert page.inner_text("#position") == "1 to 1 of 1"


def test_at_360_pixels_nothing_lies_outside_the_screen(report):
    wide = report.viewport_size
    report.set_viewport_size({"width": 360, "height": 700})
    try:
        right_edges = report.locator("#table td, .controls > *, section").evaluate_all(
            "all => all.map(element => element.getBoundingClientRect().right)"
        )
        assert max(right_edges) <= 360
        assert report.evaluate("document.documentElement.scrollWidth") <= 360
    finally:
        report.set_viewport_size(wide)


@pytest.mark.parametrize(
    "name", ["out/report.html", "link/report.html", "out/clips/../report.html"]
)
def test_an_audits_report_never_replaces_an_outputs_own(raw, out, run, name):
    fill(raw, 1)
    run()
    (out.parent / "link").symlink_to(out)
    before = (out / "report.html").read_bytes()
    with pytest.raises(audionorm.ConfigError, match="the output's own report"):
        audionorm.audit(raw, report=out.parent / name)
    assert (out / "report.html").read_bytes() == before
