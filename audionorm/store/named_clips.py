"""The stretch of audio that a clip's id stands for, kept for when that clip is gone.

named_clips.jsonl holds the ids that the user's files have named. It lies beside corrections.jsonl,
and so outlives .audionorm/. A private file holds the ids of all clips that a run has replaced, in
case a row names one of them later.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from audionorm.core import files
from audionorm.core.record import Record
from audionorm.core.records import SourceResult, Stretch
from audionorm.core.stretches import for_storage, stretches_of
from audionorm.store.output import Output

NAMED_CLIPS = "named_clips.jsonl"
_EARLIER_CLIPS = "earlier_clips.jsonl"


class NamedClip(Record, frozen=True):
    """`clip` is an id, or an id without its last part if a row gave no more."""

    clip: str
    stretch: Stretch


def read_named_clips(output: Output) -> Iterator[NamedClip]:
    return _read(output.path(NAMED_CLIPS))


def write_named_clips(output: Output, clips: Iterable[NamedClip], scratch: str) -> None:
    files.write_whole(output.path(NAMED_CLIPS), map(_line, clips), scratch)


def read_earlier_clips(output: Output) -> Iterator[NamedClip]:
    return _read(output.private(_EARLIER_CLIPS))


def add_earlier_clips(output: Output, results: Iterable[SourceResult]) -> None:
    """Record the clips of results that the journals are about to forget."""
    with open(output.private(_EARLIER_CLIPS), "ab") as file:
        file.write(b"\n")  # It ends a line that a crash has torn.
        for result in results:
            for clip, stretch in zip(result.clips, stretches_of(result), strict=True):
                if clip.leeway_ms is not None:  # Other clips do not record their channel.
                    file.write(_line(NamedClip(clip.id, for_storage(stretch))))


def _line(clip: NamedClip) -> bytes:
    return msgspec.json.encode(clip) + b"\n"


def _read(path: str) -> Iterator[NamedClip]:
    """A damaged line is passed over. If a row needs it, that row is reported."""
    decoder = msgspec.json.Decoder(NamedClip)
    with suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            with suppress(ValueError):
                if (clip := decoder.decode(line)).stretch.recordings:
                    yield clip
