"""The review: its real server, and a real browser."""

import http.client
import io
import json
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.cli.review.recognized import differences
from tests import kit
from tests.kit import PROGRAM, lines, manifest, noise, write

MARKUP = "</script><img src=x onerror=alert(1)>"


@contextmanager
def serving(output, *more):
    command = [*PROGRAM, "review", str(output), "--no-browser", *more]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        server.address = server.stdout.readline().strip()
        assert server.address, server.stderr.read()
        try:
            yield server
        finally:
            server.kill()


def request(address, path, body=None, token=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    query = ("&" if "?" in path else "?") + (parts.query if token is None else token)
    connection.request(
        "POST" if body is not None else "GET", path + query, body and json.dumps(body), headers
    )
    response = connection.getresponse()
    return response.status, response.read()


@pytest.fixture
def voice(raw, out):
    for number in range(30):
        speaker = ("2", "12")[number % 2]
        path = write(raw / f"{speaker}/take{number:02d}.wav", noise(33000, number), 22050)
        name = ascii_lowercase[number // 10] + ascii_lowercase[number % 10]
        path.with_suffix(".txt").write_text(f"This is take {name}.")
    settings = {"profile": "vits", "speaker": {"by": "folder"}, "trainer": {"batch_size": 2}}
    assert audionorm.normalize(input=raw, output=out, workers=1, **settings).exit_code == 0
    return out


@pytest.fixture
def page(browser):
    page, trouble = browser
    trouble.clear()
    yield page
    page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    expected = ("http://127.0.0.1:", "Failed to load")
    assert [message for message in trouble if not message.startswith(expected)] == []


def opened(page, address):
    page.goto(address)
    page.wait_for_selector("#list li")


def shows(page, selector, text):
    """Wait for a text. Its numbers are whole, so "Clip 1 of 15" is not "Clip 1 of 1"."""
    whole_numbers = re.compile(rf"(?<!\d){re.escape(text)}(?!\d)")
    page.locator(selector, has_text=whole_numbers).wait_for(timeout=20_000)


def retype(page, text):
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def listed(output):
    rows = (
        line.split("|")
        for name in ("train", "val")
        for line in lines(output / f"filelists/{name}.txt")
    )
    return {Path(path).stem: text for path, _, text in rows}


@pytest.mark.full
def test_a_review_by_keyboard_outlives_a_reload_and_a_kill_and_reaches_the_list(voice, page):
    before = listed(voice)
    order = [row["id"] for row in manifest(voice)]
    texts = [f"Just edit {letter}, used." for letter in ascii_lowercase[:20]]
    with serving(voice) as server:
        opened(page, server.address)
        for text in texts:
            retype(page, text)
        page.keyboard.type("dddu")
        shows(page, "#reviewed", "22 of 30")
        page.keyboard.press("Enter")
        kit.wait_for(lambda: page.evaluate("document.getElementById('player').currentTime") > 0)
        shows(page, "#reviewed", "23 of 30")
        place = voice / ".audionorm/review-place.json"
        kit.wait_for(lambda: place.exists() and order[23] in place.read_text())
        page.reload()
        shows(page, "#position", "Clip 24 of 30")
    with serving(voice) as server:
        opened(page, server.address)
        shows(page, "#position", "Clip 24 of 30")
        assert page.inner_text("#reviewed") == "23 of 30 reviewed"
        assert listed(voice) == before
        page.click("text=Apply 22 changes")
        shows(page, "#apply:enabled", "Apply changes")
        assert page.inner_text("#verdict") == "Fit to train on."
        wanted = before | dict(zip(order, texts, strict=False))
        assert listed(voice) == {
            name: text for name, text in wanted.items() if name not in order[20:22]
        }

        page.select_option("#status", "dropped")
        shows(page, "#position", "Clip 1 of 2")
        page.keyboard.press("d")
        page.click("text=Apply 1 change")
        shows(page, "#position", "Clip 1 of 1")
        assert len(listed(voice)) == 29
        server.send_signal(signal.SIGINT)
        assert server.wait(20) == 0
        assert "23 of 30 clips are reviewed" in server.stderr.read()


@pytest.mark.full
def test_a_failed_save_keeps_the_text_and_a_second_tab_overwrites_nothing(voice, page):
    first = manifest(voice)[0]
    with serving(voice) as server:
        opened(page, server.address)
        page.keyboard.press("e")
        other = {
            "clip": first["id"],
            "labels": {"text": "From the other tab."},
            "was": {"text": first["text"]},
        }
        assert request(server.address, "/save", other)[0] == 200
        page.keyboard.type(" More.")
        page.keyboard.press("Enter")
        shows(page, "#failure", "From the other tab.")
        shows(page, "#position", "Clip 1 of")
        page.keyboard.type("jk")
        page.reload()
        page.click("#list li")
        shows(page, "#conflict", "From the other tab.")
        assert page.input_value("#text") == f"{first['text']} More."
        assert len(lines(voice / "corrections.jsonl")) == 1
        page.keyboard.press("Enter")
        shows(page, "#apply", "2 changes")
        port = str(urlsplit(server.address).port)
    retype(page, "While it was down.")
    shows(page, "#failure", "does not answer")
    shows(page, "#position", "Clip 2 of")
    assert page.input_value("#text") == "While it was down."
    with serving(voice, "--port", port) as server:
        opened(page, server.address)
        page.click("#list li:nth-child(2)")
        page.keyboard.press("Enter")
        shows(page, "#apply", "3 changes")
    texts = [row["text"] for row in kit.json_lines(voice / "corrections.jsonl")]
    assert texts == ["From the other tab.", f"{first['text']} More.", "While it was down."]


def edit_first_row(output, new_text):
    """Change a text in train.txt. Returns the clip's id and its old text."""
    train = output / "filelists/train.txt"
    path, _, old_text = lines(train)[0].split("|")
    train.write_text(train.read_text().replace(old_text, new_text))
    return Path(path).stem, old_text


def test_a_change_wins_over_an_older_edit_of_a_list_once_that_was_shown(voice):
    clip, old_text = edit_first_row(voice, "A first guess.")
    change = {"clip": clip, "labels": {"text": "What I heard."}}
    with serving(voice) as server:
        status, message = request(server.address, "/save", change | {"was": {"text": old_text}})
        assert status == 409
        assert b"A first guess." in message
        status, _ = request(server.address, "/save", change | {"was": {"text": "A first guess."}})
        assert status == 200
        request(server.address, "/apply", {})
    assert listed(voice)[clip] == "What I heard."


def test_nothing_is_saved_while_an_edited_list_cannot_be_read(voice):
    clip, _ = edit_first_row(voice, "A first guess.\nnew.wav|0|Not a clip.")
    with serving(voice) as server:
        change = {"clip": clip, "labels": {"drop": True}, "was": {}}
        status, message = request(server.address, "/save", change)
    assert status == 503
    assert b"train.txt, line 2" in message
    assert not (voice / "corrections.jsonl").exists()


def test_apply_says_where_an_edited_trainer_config_is_kept(voice, run):
    run(profile="coqui", speaker={"by": "folder"}, trainer={"batch_size": 2})
    config = voice / "filelists/config.json"
    config.write_text(config.read_text() + "\n")
    with serving(voice) as server:
        answer = json.loads(request(server.address, "/apply", {})[1])
    [backup] = voice.glob("backups/*")
    assert str(backup) in " ".join(answer["notes"])


@pytest.mark.full
def test_input_methods_exact_filters_and_text_that_looks_like_markup(voice, page):
    with serving(voice) as server:
        opened(page, server.address)
        page.keyboard.press("e")
        page.keyboard.press("Control+a")
        devtools = page.context.new_cdp_session(page)
        devtools.send(
            "Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
        )
        devtools.send(
            "Input.dispatchKeyEvent",
            {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229},
        )
        devtools.send("Input.insertText", {"text": "日本"})
        assert page.inner_text("#position") == "Clip 1 of 30"
        page.keyboard.press("Enter")
        retype(page, MARKUP)
        shows(page, "#apply", "2 changes")
        assert [row["text"] for row in kit.json_lines(voice / "corrections.jsonl")] == [
            "日本",
            MARKUP,
        ]
        page.select_option("#speaker", "2")
        shows(page, "#position", "of 15")
        page.select_option("#speaker", "")
        page.fill("#filter", "ONERROR")
        shows(page, "#position", "Clip 1 of 1")
        assert MARKUP in page.inner_text("#list")
        assert page.locator("img").count() == 0
        page.click("#spectrum")
        kit.wait_for(lambda: page.evaluate("document.getElementById('spectrogram').width") > 700)


def test_strangers_and_paths_outside_are_refused(voice, raw):
    rows = manifest(voice)
    (voice / rows[1]["path"]).unlink()
    (voice / rows[1]["path"]).symlink_to(next(raw.rglob("*.txt")))
    change = {"clip": rows[0]["id"], "labels": {"drop": True}, "was": {}}
    with serving(voice) as server:
        address, audio = server.address, f"/audio?clip={rows[0]['id']}"
        assert request(address, audio) == (200, (voice / rows[0]["path"]).read_bytes())
        for path, body in (("/", None), (audio, None), ("/save", change), ("/apply", {})):
            for wrong in (
                {"token": ""},
                {"token": "token=%C3%A9"},
                {"Host": "a.example"},
                {"Origin": "http://a.example"},
            ):
                assert request(address, path, body, **wrong)[0] == 403
        for path in (
            "/audio?clip=../dataset.json",
            "/../dataset.json",
            "/dataset.json",
            f"/audio?clip={rows[1]['id']}",
        ):
            assert request(address, path)[0] == 404
        assert request(address, "/save", change | {"labels": {"path": "x"}})[0] == 400
        busy = kit.cli("review", voice, "--port", urlsplit(address).port)
        assert busy.returncode == 4
        assert "Leave out --port" in busy.stderr
    assert not (voice / "corrections.jsonl").exists()


def test_a_clip_in_its_source_and_the_order_of_doubt(raw, out, run):
    samples = soundfile.read(write(raw / "long.flac", noise(80000)), dtype="int16")[0]
    write(raw / "zloud.wav", kit.tone(1, level=3))
    run(chunk={"seconds": 1})
    rows = manifest(out)
    with serving(out) as server:
        heard = request(server.address, f"/context?clip={rows[2]['id']}")[1]
        assert np.array_equal(
            soundfile.read(io.BytesIO(heard), dtype="int16")[0], samples[16000:64000]
        )

        def order(query):
            return json.loads(request(server.address, f"/order?{query}")[1])["order"]

        quietest_first = sorted(range(6), key=lambda position: rows[position]["rms_db"])
        assert order("sort=") == [5, 0, 1, 2, 3, 4]
        assert order("sort=rms_db") == quietest_first
        assert order("sort=-rms_db")[0] == quietest_first[-1]
        assert order("sort=source") == [0, 1, 2, 3, 4, 5]
        assert order("flag=clipping") == [5]
        assert order("source=long.flac&status=unreviewed") == [0, 1, 2, 3, 4]
        shutil.rmtree(raw)
        assert (
            json.loads(request(server.address, f"/clip?clip={rows[2]['id']}")[1])["hasSource"]
            is False
        )
        status, message = request(server.address, "/apply", {})
        assert status == 503
        assert b"Your changes are saved" in message
    assert audionorm.verify(out).exit_code == 0


def test_differences_go_by_words_or_by_characters():
    assert differences("The cat, it sat.", "THE BAT IT SAT") == [
        ("same", "THE "),
        ("text", "cat, "),
        ("heard", "BAT "),
        ("same", "IT SAT "),
    ]
    assert differences("今日は雨。", "今日は飴") == [
        ("same", "今日は"),
        ("text", "雨"),
        ("heard", "飴 "),
    ]
