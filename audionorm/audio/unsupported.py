"""Files that hold audio, or stand for some, in a form that is not read. Each has its remedy."""

import re
from typing import NamedTuple

from audionorm.core.ids import split_extension
from audionorm.core.records import Failure


class _Kind(NamedTuple):
    problem: str
    signature: bytes | None = None
    """A pattern for the file's start."""

    extensions: tuple[str, ...] = ()
    """They decide if there is no signature, or if the file's start is not known."""


_KINDS = (
    _Kind("it is a 7z archive: unpack it", rb"7z\xbc\xaf\x27\x1c", (".7z",)),
    _Kind("it is a RAR archive: unpack it", rb"Rar!\x1a\x07", (".rar",)),
    _Kind("it is packed with Zstandard: unpack it", rb"\x28\xb5\x2f\xfd", (".zst", ".tzst")),
    _Kind("it is packed with LZ4: unpack it", rb"\x04\x22\x4d\x18", (".lz4",)),
    _Kind("it is the first part of a split zip: unpack the whole", rb"PK\x07\x08PK", (".z01",)),
    _Kind(
        "it is SILK, as WeChat and QQ record: convert it with a SILK decoder",
        rb"\x02?#!SILK",
        (".silk", ".slk"),
    ),
    _Kind(
        "it is an Audacity project: export its audio from Audacity",
        rb"SQLite format 3\0.{52}AUDY",
        (".aup3",),
    ),
    _Kind(
        "it is raw PCM, with no header to give its rate and format: convert it, as with "
        "`ffmpeg -f s16le -ar 16000 -ac 1 -i a.pcm a.wav`",
        extensions=(".pcm", ".raw", ".sln", ".s16", ".ulaw", ".alaw", ".ul", ".gsm"),
    ),
)
_POINTERS = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the file itself: run `git lfs pull`",
    b"/annex/objects/": "it is a git-annex pointer, not the file itself: run `git annex get`",
}
_PACKED = re.compile(rb"PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|.{257}ustar", re.DOTALL)
_NAMES_AUDIO = re.compile(rb"\w\.(?i:wav|flac|mp3|ogg|opus|m4a)(?!\.)")
_INNER_EXTENSION = re.compile(
    r"\.(?:(?:wav|flac|mp3|sph|aiff?|au)\.(?:gz|bz2|xz)|(?:zip|tar|tgz)\.[^/]+)$", re.IGNORECASE
)
_MISNAMED = (
    "it is packed, or is one part of a split archive: unpack it, or join the parts and give the "
    "whole the extension of its kind"
)


def unsupported_kind(name: str, head: bytes | None) -> str | None:
    """What a file is and what to do about it, if it is of a kind that is not read.

    `head` is its start, which is not that of audio that we know. Without it, the name decides.
    """
    extension = split_extension(name)[1].lower()
    for kind in _KINDS:
        if head is not None and kind.signature:
            if re.match(kind.signature, head, re.DOTALL):
                return kind.problem
        elif extension in kind.extensions and (head is None or _is_binary(head)):
            return kind.problem
    return None


def is_unopened_archive(failure: Failure) -> bool:
    """Whether a file failed because it is packed in a way that is not read."""
    return failure.reason == "unsupported" and ": unpack " in failure.message


def pointer_kind(head: bytes) -> str | None:
    """The problem and its remedy, if a file only points to content that was never fetched."""
    return next((problem for start, problem in _POINTERS.items() if head.startswith(start)), None)


def misnamed_archive(name: str, head: bytes) -> str | None:
    """The same for packed audio that is not named as an archive, such as a.wav.gz or a.zip.001.

    Workbooks, books and models are zips too. So a file with an extension is judged by that, and
    one without by the names of its first members.
    """
    if not _PACKED.match(head):
        return None
    lists_audio = not split_extension(name)[1][1:].isalpha() and _NAMES_AUDIO.search(head)
    return _MISNAMED if lists_audio or _INNER_EXTENSION.search(name) else None


def _is_binary(head: bytes) -> bool:
    return re.search(rb"[\0-\x08]", head) is not None
