"""Clip ids, and the hashes and escapes that names go through.

In the id `talk-k3v7qa2m-000012000-000015500-9f86d081`, `talk-k3v7qa2m` is the prefix, which names the
source. Start and end follow in milliseconds, and with them it is the key. The audio's hash is last.
"""

import hashlib
import re
import unicodedata

from audionorm.core.lengths import resampled_length

_CLIP_NAME = re.compile(r"([a-z0-9_-]{1,24}-[a-z2-7]{8})(-\d{9}-\d{9})(?:-[0-9a-f]{8})?")
_TIMES_LENGTH = len("-000012000-000015500")
_HASH_LENGTH = len("-9f86d081")
_BASE_32 = "abcdefghijklmnopqrstuvwxyz234567"
_NOT_SLUG = re.compile(r"[^a-z0-9_-]+")
_PLAIN_NAME = re.compile(r"\w[\w-]{0,39}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


def raw_bytes(name: str) -> bytes:
    """A name's UTF-8 form, with the original bytes where the name on disk is not UTF-8."""
    try:
        return name.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # Windows allows lone surrogates in names.
        return name.encode("utf-8", "surrogatepass")


def as_text(name: str) -> str:
    r"""`name` as valid Unicode: bytes that are not UTF-8 become `\xNN`."""
    if name.isascii() or not _SURROGATE.search(name):
        return name
    return raw_bytes(name).decode("utf-8", "backslashreplace")


def match_key(name: str) -> str:
    """The form in which names are compared: NFC, one case, forward slashes."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")


def split_extension(path: str) -> tuple[str, str]:
    """Split a path with `/` before the last dot of its last part. A leading dot does not count."""
    dot = path.rfind(".")
    return (path[:dot], path[dot:]) if dot > path.rfind("/") + 1 else (path, "")


def stem(path: str) -> str:
    """The last part of a path with `/`, without its extension."""
    return split_extension(path)[0].rpartition("/")[2]


def hash64(name: str) -> int:
    """A hash that is the same in every process and release."""
    return int.from_bytes(hashlib.sha256(raw_bytes(name)).digest()[:8], "big")


def id_prefix(source: str) -> str:
    """`<slug>-<hash of the name>`, the part of the id that all clips of a source share."""
    letters = unicodedata.normalize("NFKD", stem(source)).encode("ascii", "ignore").decode()
    slug = _NOT_SLUG.sub("_", letters.lower()).strip("_-")[:24] or "clip"
    bits = hash64(source)
    top_40_bits = "".join([_BASE_32[(bits >> shift) & 31] for shift in range(59, 23, -5)])
    return f"{slug}-{top_40_bits}"


def clip_id(prefix: str, start: int, end: int, rate: int, sha256: str) -> str:
    """The id of the clip that holds samples `start` to `end` of a resampled source."""
    start_ms, end_ms = resampled_length(start, rate, 1000), resampled_length(end, rate, 1000)
    return f"{prefix}-{start_ms:09d}-{end_ms:09d}-{sha256[:8]}"


def clip_key(identifier: str) -> str:
    """A clip id without its audio hash."""
    return identifier[:-_HASH_LENGTH]


def clip_times(identifier: str) -> tuple[int, int]:
    """The start and the end in a clip's id, in milliseconds."""
    _, start, end, _ = identifier.rsplit("-", 3)
    return int(start), int(end)


def prefix_of(key: str) -> str:
    """The `id_prefix` in a `clip_key`."""
    return key[:-_TIMES_LENGTH]


def named_clip_key(name: str) -> str | None:
    """The `clip_key` in a clip's id, file name or path, or None if `name` is none of those."""
    match = _CLIP_NAME.fullmatch(stem(match_key(name)))
    return match[1] + match[2] if match else None


def clip_name(name: str) -> str | None:
    """The id in a clip's file name or path, with or without its last part, or else None."""
    match = _CLIP_NAME.fullmatch(stem(match_key(name)))
    return match[0] if match else None


def shard_of(name: str, count: int) -> int:
    """The shard that a source belongs to."""
    return hash64(name) % count if count > 1 else 0


def source_key(name: str) -> str:
    """A source's name in the journals. One that is not valid Unicode is hex, after a slash."""
    return name if as_text(name) is name else "/" + raw_bytes(name).hex()


def name_of_key(key: str) -> str:
    """The inverse of `source_key`."""
    if key.startswith("/"):
        return bytes.fromhex(key[1:]).decode("utf-8", "surrogateescape")
    return key


def safe_name(name: str) -> str:
    """A name for folders and keys that is valid everywhere, and distinct for distinct names."""
    if _PLAIN_NAME.fullmatch(name) and not _WINDOWS_DEVICE.fullmatch(name):
        return name
    return hashed_name(name)


def hashed_name(name: str) -> str:
    """The letters and digits of a name, and a hash that keeps it apart from similar ones."""
    letters = re.sub(r"\W+", "_", name).strip("_")[:24]
    return f"{letters}_{hash64(name) >> 24:010x}"
