"""Only a setting that changes a source's audio makes it be decoded again."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from audionorm.audio.buffer import AudioBuffer
from audionorm.audio.chunking.chunk import chunk
from audionorm.audio.chunking.spans import ChunkOptions
from audionorm.audio.recipe import Recipe
from audionorm.core.records import AudioInfo, Segment
from audionorm.targets.settings import load_settings
from tests.kit import fill, json_lines, noise, snapshot

FIXED, SILENCE = {"chunk.seconds": 0.5}, {"chunk.mode": "silence"}


@pytest.mark.parametrize(
    ("base", "change", "decoded"),
    [
        ({}, {"chunk.margin_seconds": 0.3, "chunk.pause_seconds": 1, "chunk.tail": "pad"}, 0),
        ({}, {"loudness.scope": "source", "loudness.max_gain_db": 3, "cues.offset_seconds": 1}, 0),
        (FIXED, {"chunk.min_seconds": 0.2, "chunk.max_seconds": 9, "chunk.multiple_of": 8}, 0),
        (SILENCE, {"trim": True, "chunk.tail": "shift"}, 0),
        ({}, {"profile": "vits", "chunk.mode": "none", "chunk.min_seconds": 0.6}, 2),
        ({"trim": True}, {"chunk.margin_seconds": 0.3}, 2),
        ({"loudness.peak_db": -1}, {"loudness.max_gain_db": 3}, 2),
        ({"chunk.multiple_of": 777}, {"chunk.tail": "pad"}, 2),
        (FIXED | {"chunk.tail": "pad"}, {"chunk.min_seconds": 0.2}, 2),
        (SILENCE, {"chunk.pause_seconds": 1}, 2),
    ],
)
def test_a_change_decodes_only_if_it_matters(raw, out, run, tmp_path, base, change, decoded):
    fill(raw, 2, 17000)
    run(**base)
    assert run(**base | change).details["decoded"] == decoded
    run(**base | change, output="fresh")
    assert snapshot(out) == snapshot(tmp_path / "fresh")


@given(
    st.builds(
        ChunkOptions,
        mode=st.sampled_from(["none", "fixed", "silence", "cues"]),
        length=st.sampled_from([640, 1280]),
        overlap=st.integers(0, 300),
        tail=st.sampled_from(["drop", "pad", "keep", "shift"]),
        shortest=st.integers(2, 640),
        longest=st.integers(1280, 9000),
        multiple_of=st.sampled_from([1, 64]),
        margin=st.integers(0, 200),
        pause=st.integers(10, 500),
        trim=st.booleans(),
    ),
    st.lists(st.integers(10, 1500), min_size=2, max_size=6),
)
def test_the_options_that_a_mode_leaves_out_change_no_cut(options, runs):
    samples = np.concatenate([noise(n, level=0.1 * (index % 2)) for index, n in enumerate(runs)])
    buffer = AudioBuffer()
    buffer.fill([samples.astype(np.float32)], ".")
    info = AudioInfo(codec="pcm_s16le", sample_rate=1000, channels=1, num_frames=len(samples))
    cues = [Segment(start=0.25, end=1), Segment(start=1.5, end=3)]
    assert chunk([info], buffer, cues, options, 1000) == chunk(
        [info], buffer, cues, options.for_mode(options.mode), 1000
    )


def test_a_new_setting_changes_the_digest_only_where_it_is_set():
    class LaterRecipe(Recipe, frozen=True, kw_only=True):
        denoise: bool = False

    later = LaterRecipe(downmix="mean")
    assert later.digest("none") == Recipe(downmix="mean").digest("none")
    assert later.digest("none") != replace(later, denoise=True).digest("none")


def test_the_digests_in_outputs_stay_valid():
    """If this fails, every user's data would be decoded again: a default or a name has changed."""
    settings = {"chunk.seconds": 1, "chunk.tail": "pad", "loudness.lufs": -23, "format": "flac"}
    assert load_settings({}).recipe.digest("none") == "44136fa355b3678a"
    assert load_settings(settings).recipe.digest("fixed") == "34412cbe5db4d54b"
    assert (
        load_settings({"profile": "vits", "loudness.lufs": None}).recipe.digest("silence")
        == "0aee39288b050ddf"
    )


def test_a_journal_row_is_stored_by_name_and_may_gain_fields(raw, out, run):
    fill(raw, 1)
    run()
    (journal,) = out.glob(".audionorm/journal/*")
    (row,) = json_lines(journal)
    assert row["source"] == "f000.wav"
    assert row["infos"][0]["num_frames"] == 16000
    assert row["clips"][0]["files"][0]["size"] == 32044
    row["clips"][0]["later"] = row["later"] = 1
    journal.write_text(json.dumps(row, sort_keys=True) + "\n")
    assert run().details["decoded"] == 0
