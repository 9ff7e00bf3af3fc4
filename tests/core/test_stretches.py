"""A stretch names the same audio under any name, rate or mix, and no other audio."""

import numpy as np
import pytest

from audionorm.audio.chunking.spans import Span
from audionorm.audio.downmixing import SignalStats
from audionorm.audio.leeway import with_leeway
from audionorm.core.records import AudioInfo, Clip, SourceResult, Stretch
from audionorm.core.stretches import overlap_ms, stretches_of
from tests.kit import noise

STEREO = np.rint(noise(40_000, channels=2) * 32768).astype(np.int16)


def content(samples, block_frames=40_000):
    stats = SignalStats()
    for start in range(0, len(samples), block_frames):
        stats.add_block(samples[start : start + block_frames], start, exact=True)
    return stats.hashes()["content"]


@pytest.mark.parametrize("block_frames", [100, 127, 4096])
def test_the_content_hash_does_not_depend_on_the_size_of_blocks(block_frames):
    assert content(STEREO, block_frames) == content(STEREO)


def test_the_content_hash_does_not_depend_on_how_samples_are_held():
    assert content(np.asfortranarray(STEREO / 32768, np.float32)) == content(STEREO)


@pytest.mark.parametrize("other", [STEREO[:, ::-1], STEREO[:-1], np.roll(STEREO, 127, axis=0)])
def test_other_audio_has_another_content_hash(other):
    assert content(other) != content(STEREO)


def stretch(start_ms, end_ms, recordings=("a",), channels=(0,)):
    return Stretch(recordings=recordings, channels=channels, start_ms=start_ms, end_ms=end_ms)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (stretch(1500, 4000), 500),
        (stretch(2000, 4000), 0),
        (stretch(0, 4000, channels=(0, 1)), 1000),
        (stretch(0, 4000, channels=(1,)), 0),
        (stretch(0, 4000, recordings=("b",)), 0),
        (stretch(0, 4000, recordings=("b", "a")), 1000),
        (stretch(0, 4000, recordings=()), 0),
    ],
)
def test_overlap(other, expected):
    assert overlap_ms(stretch(1000, 2000), other) == expected


def reading(**hashes):
    info = AudioInfo(codec="flac", sample_rate=16000, channels=1, num_frames=16000, **hashes)
    clip = Clip(id="a-k3v7qa2m-000000000-000001000-9f86d081", start=0, end=16000)
    return SourceResult(infos=(info,), clips=(clip,))


@pytest.mark.parametrize(("fingerprint", "expected"), [("same", 1000), ("other", 0)])
def test_a_reading_without_a_content_hash_is_known_by_its_fingerprint(fingerprint, expected):
    old, new = reading(fingerprint="same"), reading(fingerprint=fingerprint, content="c")
    assert overlap_ms(*stretches_of(old), *stretches_of(new)) == expected


def leeways(*spans):
    clips = [Clip(id="", start=span.start, end=span.end) for span in spans if not span.reason]
    return [clip.leeway_ms for clip in with_leeway(clips, spans, 1000)]


def test_leeway_reaches_through_a_pause_and_stops_at_any_sound():
    short = Span(2500, 2800, reason="too_short")
    spans = [Span(0, 9000, reason="pause"), Span(1000, 2000), short, Span(4000, 8000)]
    assert leeways(*spans) == [(1000, 500), (1200, 1000)]


def test_leeway_ends_with_a_trimmed_segment():
    spans = [Span(0, 9000, reason="unlisted"), Span(2000, 5000, reason="trimmed"), Span(2300, 4600)]
    assert leeways(*spans) == [(300, 400)]


def test_leeway_beside_a_cue_is_half_a_second_at_most():
    spans = [Span(0, 9000, reason="no_cue"), Span(2000, 3000), Span(3200, 4000)]
    assert leeways(*spans) == [(500, 200), (200, 500)]
