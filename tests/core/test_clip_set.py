"""A `ClipSet` applies its changes in order, and works stored entries out only once."""

from functools import partial

import pytest
from msgspec.structs import replace

from audionorm.core import clip_set, index
from audionorm.core.batches import batched
from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.findings import warning
from audionorm.core.records import AudioRef, LabelledClip, Source

NAMES = ["a", "b", "c", "d", "e"]
FINDING = warning("noisy", "a", "It is noisy.", "Listen to it.")


def five_sources(labelled):
    """Each has a clip whose text is its name, but for `c`, which has none."""
    sources = index.Table(Source)
    for name in NAMES:
        sources.add(name, Source(files=(AudioRef(path=name, name=name),)))

    def entry_of(source):
        name = source.name
        labelled.append(name)
        clip = LabelledClip(id=name, start=0, end=1, rate=1, source=name, group=name, text=name)
        return SourceClips(source, [] if name == "c" else [clip])

    return ClipSet(sources, lambda _: None, entry_of)


def adding(suffix):
    return lambda entry: replace(
        entry, clips=[replace(entry.clips[0], text=entry.clips[0].text + suffix)]
    )


def texts(clips):
    return [clip.text for entry in clips for clip in entry.clips]


def test_changes_apply_in_their_order_across_batches(monkeypatch):
    monkeypatch.setattr(clip_set, "batched", partial(batched, size=2))
    clips = five_sources([]).map(adding("1")).map(adding("2"))
    assert texts(clips) == ["a12", "b12", "d12", "e12"]


@pytest.mark.parametrize("in_memory", [0, 100])
def test_stored_entries_are_whole_and_are_not_worked_out_again(monkeypatch, in_memory):
    monkeypatch.setattr(index, "IN_MEMORY", in_memory)
    labelled = []
    clips = five_sources(labelled).map(adding("1"))
    clips = clips.map(lambda entry: replace(entry, findings=(FINDING,), drop_reason="duplicate"))
    clips = clips.with_entries(clips).map(adding("2"))
    assert texts(clips) == ["a12", "b12", "d12", "e12"]
    assert clips.get("a").findings == (FINDING,)
    assert clips.get("a").drop_reason == "duplicate"
    assert labelled == NAMES
