"""GigaSpeech.json. It holds gigabytes, so it is mapped, and decoded a recording at a time."""

import mmap

import msgspec
from msgspec import Raw, Struct

from audionorm.core.errors import ConfigError
from audionorm.core.text_files import read_start
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.noise_words import without_noise_words
from audionorm.metadata.lists.rows import bad_row, make_row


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


def _read(file: ListFile) -> Listing:
    try:
        audios = msgspec.json.decode(_content(file), type=_Corpus).audios
    except (OSError, ValueError, RecursionError) as cause:
        raise ConfigError(f"{file.path} cannot be read ({cause}). Download it again.") from None
    return Listing(rows=without_noise_words(_rows(file.path, audios)))


def _content(file: ListFile) -> bytes | mmap.mmap:
    """A map lasts as long as what is decoded from it."""
    if file.fs.stored_file(file.path):
        return file.fs.read_bytes(file.path)
    with open(file.path, "rb") as opened:
        return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)


def _rows(path: str, audios: list[Raw]) -> Rows:
    for raw in audios:
        try:
            audio = msgspec.json.decode(raw, type=_Audio)
        except ValueError as cause:
            yield bad_row(path, None, str(cause), "Download the file again.")
            continue
        for segment in audio.segments:
            if not segment.subsets:
                continue
            cells = {
                "path": audio.path,
                "start": segment.begin_time,
                "end": segment.end_time,
                "text": segment.text_tn,
                "speaker": segment.speaker,
                "split": _split(segment.subsets),
                "extra.subsets": segment.subsets,
            }
            yield make_row(path, None, cells)


def _split(subsets: list[str]) -> str:
    if "{TEST}" in subsets:
        return "test"
    return "val" if "{DEV}" in subsets else "train"


def _is_gigaspeech(file: ListFile) -> bool:
    start = read_start(file.path, file.fs.open)
    return b'"audios"' in start and b'"text_tn"' in start


GIGASPEECH = ListFormat(read=_read, recognizes=_is_gigaspeech)
