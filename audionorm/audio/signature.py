"""Recognize audio and video by extension and by first bytes."""

from typing import BinaryIO

from audionorm.audio.containers import mpeg
from audionorm.audio.containers.tags import read_at, skip_id3v2

_EXTENSION_NAMES = (
    "3g2 3gp aac ac3 aif aifc aiff alac amr ape asf au avi bwf caf dff dsf dts eac3 flac flv m2ts "
    "m4a m4b m4v mka mkv mov mp2 mp3 mp4 mpc mpeg mpg mts mxf nist oga ogg ogv opus ra rf64 rm shn "
    "snd sph spx tak tta vob voc w64 wav wave weba webm wma wmv wv"
)
EXTENSIONS = {f".{name}" for name in _EXTENSION_NAMES.split()}

_STARTS = {
    b"fLaC": "flac",
    b"OggS": "ogg",
    b".snd": "au",
    b"caff": "caf",
    b"NIST_1A": "sphere",
    b"riff\x2e\x91\xcf\x11": "w64",
    b"\x1a\x45\xdf\xa3": "matroska",
    b"FLV\x01": "flv",
    b"\x30\x26\xb2\x75\x8e\x66\xcf\x11": "asf",
    b"wvpk": "wavpack",
    b"TTA1": "tta",
    b"tBaK": "tak",
    b"#!AMR": "amr",
    b"\x00\x00\x01\xba": "mpeg",
    b"Creative Voice File": "voc",
    b".RMF": "rm",
}
_FORMS = {b"WAVE": "wav", b"AVI ": "avi", b"AIFF": "aiff", b"AIFC": "aiff"}
_PICTURE_BRANDS = (b"heic", b"heix", b"mif1", b"msf1", b"avif", b"avis", b"crx ")
_SPELLED_BY_CHANCE = ("adts", "mpeg")
"""Their signatures are so plain that samples or a tag may hold one."""

_SMALLEST_FILE_BYTES = 44


def has_audio_extension(name: str) -> bool:
    return name[name.rfind(".") :].lower() in EXTENSIONS


def identify(file: BinaryIO, offset: int = 0) -> tuple[str | None, int]:
    """The container that starts at `offset`, and the offset of that start past any ID3 tag."""
    start = offset
    head = read_at(file, offset, 512)
    if head.startswith(b"ID3"):
        start = skip_id3v2(file, offset)
        head = read_at(file, start, 512)
    if head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64", b"FORM"):
        return _FORMS.get(head[8:12]), start
    if head[4:8] == b"ftyp":
        return None if head[8:12] in _PICTURE_BRANDS else "mp4", start
    for magic, container in _STARTS.items():
        if head.startswith(magic):
            return container, start
    if head[:1] == b"\xff" and head[1:2] in (b"\xf0", b"\xf1", b"\xf8", b"\xf9"):
        return "adts", start
    if head[:377:188] == b"GGG" and b"\xff\xff\xff" in head:
        return "mpegts", start
    if mpeg.frames_start_at(file, start) or (start and not offset):
        return "mp3", start
    return None, start


def joined_file(file: BinaryIO, end: int, size: int, padding: int = 1) -> tuple[str, int] | None:
    """The container and the start of another file behind one that ends at `end`, as after `cat`."""
    if size - end < _SMALLEST_FILE_BYTES:
        return None
    if read_at(file, end, 3) == b"TAG":
        end += 128
    for offset in range(end, end + padding + 1):
        name, start = identify(file, offset)
        if name and name not in _SPELLED_BY_CHANCE:
            return name, start
    return None
