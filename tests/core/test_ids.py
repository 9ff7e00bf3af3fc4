"""Ids and hashed names are stored in outputs, so their values may never change."""

import pytest

from audionorm.core import ids

CLIP_ID = "talk_1-mtwvmt3z-000012000-000015500-9f86d081"


@pytest.mark.parametrize(
    ("source", "prefix", "shard"),
    [
        ("ann/Talk 1.wav", "talk_1-mtwvmt3z", 1),
        ("café.flac", "cafe-ceohklv4", 3),
        ("日本語.wav", "clip-wffbnydh", 3),
        ("caf\udce9.wav", "caf-5xecxucy", 4),
    ],
    ids=["ascii", "accent", "no-latin", "not-utf-8"],
)
def test_a_source_has_its_prefix_and_shard(source, prefix, shard):
    assert ids.id_prefix(source) == prefix
    assert ids.shard_of(source, 7) == shard
    assert ids.name_of_key(ids.source_key(source)) == source


def test_an_id_holds_its_prefix_times_and_hash():
    assert ids.clip_id("talk_1-mtwvmt3z", 192_000, 248_000, 16000, "9f86d081884c") == CLIP_ID
    assert ids.clip_key(CLIP_ID) == "talk_1-mtwvmt3z-000012000-000015500"
    assert ids.prefix_of(ids.clip_key(CLIP_ID)) == "talk_1-mtwvmt3z"


@pytest.mark.parametrize(
    "name", [CLIP_ID, ids.clip_key(CLIP_ID), f"clips/{CLIP_ID}.wav", f"D:\\{CLIP_ID.upper()}.WAV"]
)
def test_a_clip_is_named_by_its_id_or_its_path(name):
    assert ids.named_clip_key(name) == ids.clip_key(CLIP_ID)


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("ann", "ann"),
        ("console", "console"),
        ("CON", "CON_a3dbc4b644"),
        ("com1", "com1_957a49c3e8"),
        ("a/b", "a_b_c14cddc033"),
        ("a b", "a_b_c8687a08aa"),
    ],
)
def test_only_an_unsafe_name_gets_a_hash(name, safe):
    assert ids.safe_name(name) == safe
