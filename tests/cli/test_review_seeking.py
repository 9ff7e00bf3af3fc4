"""The review seeks to the audio around a clip that lies late in a lossy file."""

from pathlib import Path

import numpy as np
import pytest

from audionorm.audio import probe
from audionorm.cli.review import sounds
from tests import kit
from tests.audio import test_mp3_ranges
from tests.audio.test_lossy_ranges import (  # noqa: F401
    OPUS,
    RESTARTS,
    early_restarts,
    encode,
    file_at,
    read,
)

pytestmark = [kit.needs_ffmpeg, pytest.mark.full]


@pytest.fixture(autouse=True)
def early_seeks(monkeypatch):
    monkeypatch.setattr(sounds, "_SEEK_BEYOND_SECONDS", 1)


@pytest.mark.usefixtures("early_restarts")
@pytest.mark.parametrize(("first_ms", "later_ms"), [(20, 20), (20, 60), (40, 10)])
def test_a_seek_in_opus_finds_its_place_whatever_the_packets_lengths(first_ms, later_ms):
    encode("first.webm", f"{OPUS} -frame_duration {first_ms}", 4)
    encode("later.webm", f"{OPUS} -frame_duration {later_ms}", 16)
    Path("list").write_text("file first.webm\nfile later.webm\n")
    kit.ffmpeg("-f", "concat", "-i", "list", "-c", "copy", "talk.opus")
    file = file_at("talk.opus")
    with probe(file, RESTARTS) as stream:
        assert stream.seekable_frames
        excerpt = sounds._read(stream, 35, 36)
    assert np.allclose(excerpt.samples[:, 0], read(file)[35 * 48000 : 36 * 48000], atol=0.02)


def test_a_seek_in_an_mp3_prints_nothing(capfd):
    file = test_mp3_ranges.encode(kit.noise(30 * 8000))
    with probe(file) as stream:
        sounds._read(stream, 25, 26)
    assert capfd.readouterr().err == ""
