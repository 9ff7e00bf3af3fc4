"""A review's real server, a browser for it, and small outputs to review."""

import http.client
import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import urlsplit

import numpy as np
import pytest

import audionorm
from tests import kit
from tests.kit import PROGRAM, lines, noise, write

RATE = 22050
SENTENCES = (
    "The ferry left at noon, and nobody waved.",
    "Rain came over the hills.",
    "We counted the lamps along the shore.",
    "A dog barked twice.",
    "Then the engine stopped.",
    "It was quiet for a long time.",
)


@contextmanager
def serving(output, *more):
    command = [*PROGRAM, "review", str(output), "--no-browser", *map(str, more)]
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
    method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection.request(method, path + query, content, headers)
    response = connection.getresponse()
    return response.status, response.read()


@pytest.fixture
def voice(raw, out):
    """An output of twelve whole files, with texts and two speakers."""
    for number in range(12):
        speaker = ("2", "12")[number % 2]
        path = write(raw / f"{speaker}/take{number:02d}.wav", noise(33000, number), RATE)
        path.with_suffix(".txt").write_text(f"This is take {ascii_lowercase[number]}.")
    settings = {"profile": "vits", "speaker": {"by": "folder"}, "trainer": {"batch_size": 2}}
    assert audionorm.normalize(input=raw, output=out, workers=1, **settings).exit_code == 0
    return out


@pytest.fixture
def talks(raw, out):
    """An output of four recordings, cut by their subtitles. Cue N lasts from 3N + 1 to 3N + 3.5 s."""
    for number, name in enumerate("abcd"):
        samples, cues = noise(20 * RATE, number, 0.0005), []
        for cue, sentence in enumerate(SENTENCES):
            start, length = (3 * cue + 1) * RATE, 5 * RATE // 2
            samples[start : start + length] += (
                noise(length, 10 * number + cue) * np.hanning(length) ** 0.1
            )
            times = f"00:00:{3 * cue + 1:02d},000 --> 00:00:{3 * cue + 3:02d},500"
            cues.append(f"{cue + 1}\n{times}\n{sentence}\n")
        write(raw / f"{name}.flac", samples, RATE).with_suffix(".srt").write_text("\n".join(cues))
    settings = {"profile": "vits", "trainer": {"batch_size": 2}, "split": {"val": 0.25}}
    settings["loudness"] = {"lufs": None}
    assert audionorm.normalize(input=raw, output=out, workers=1, **settings).exit_code == 0
    return out


@pytest.fixture
def page(browser):
    """A tab of a new profile. No tab of it may meet a script's error, or ask another machine."""
    context = browser[0].context.browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(60_000)
    errors, hosts = [], set()
    context.on("weberror", lambda error: errors.append(error.error.stack))
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield context.new_page()
    context.close()
    assert errors == []
    assert hosts - {None} == {"127.0.0.1"}


def opened(page, address):
    page.goto(address)
    page.wait_for_selector("#position")


def shows(page, selector, text):
    """Wait for a text. Its numbers are whole, so "Clip 1 of 15" is not "Clip 1 of 1"."""
    whole_numbers = re.compile(rf"(?<!\d){re.escape(text)}(?!\d)")
    page.locator(selector, has_text=whole_numbers).first.wait_for()


def sort_by_source(page):
    page.select_option("#sort", "source")
    page.wait_for_selector("#clips[aria-busy=false]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def retype(page, text):
    press(page, "e", "Control+a")
    page.keyboard.insert_text(text)
    press(page, "Enter")


def all_saved(page):
    shows(page, "#saved", "All changes saved")


def applied(page):
    """Press Apply, and wait until the page shows the new run."""
    all_saved(page)
    with page.expect_response(re.compile("/apply")):
        page.click("#apply")
    shows(page, "#apply:enabled", "Apply changes")


def corrections(output):
    path = output / "corrections.jsonl"
    return kit.json_lines(path) if path.exists() else []


def listed(output):
    """The split and the text of each clip in the trainer's lists."""
    return {
        Path(line.split("|")[0]).stem: (split, line.split("|")[-1])
        for split in ("train", "val")
        for line in lines(output / f"filelists/{split}.txt")
    }
