"""GigaSpeech.json. It holds gigabytes, so it is mapped, and decoded a recording at a time."""

import mmap

import msgspec
from msgspec import Raw, Struct

from audionorm.core.errors import ConfigError
from audionorm.metadata.lists.listing import ListFile, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, make_row

_HELD_OUT = {"{TEST}": "test", "{DEV}": "val"}


class _Segment(Struct):
    begin_time: float
    end_time: float
    text_tn: str
    speaker: str = ""
    subsets: list[str] = []


class _Audio(Struct):
    path: str
    segments: list[_Segment] = []


class _Corpus(Struct):
    audios: list[Raw]


def read_gigaspeech(file: ListFile) -> Listing:
    try:
        content: bytes | mmap.mmap
        if file.fs.stored_file(file.path):
            content = file.fs.read_bytes(file.path)
        else:
            with open(
                file.path, "rb"
            ) as opened:  # The map lasts as long as what is decoded from it.
                content = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        audios = msgspec.json.decode(content, type=_Corpus).audios
    except (OSError, ValueError, RecursionError) as cause:
        raise ConfigError(f"{file.path} cannot be read ({cause}). Download it again.") from None

    def rows() -> Rows:
        for raw in audios:
            try:
                audio = msgspec.json.decode(raw, type=_Audio)
            except ValueError as cause:
                yield bad_row(file.path, None, str(cause), "Download the file again.")
                continue
            for said in audio.segments:
                held_out = (split for name, split in _HELD_OUT.items() if name in said.subsets)
                cells = {
                    "path": audio.path, "start": said.begin_time, "end": said.end_time,
                    "text": said.text_tn, "speaker": said.speaker,
                    "split": next(held_out, "train"), "extra.subsets": said.subsets,
                }  # fmt: skip
                if said.subsets:
                    yield make_row(file.path, None, cells.items())

    return Listing(rows=rows())
