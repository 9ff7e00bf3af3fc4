"""Limits on input, set well above real use, so that a small file cannot demand a vast job."""

MIN_RATE = 1_000
MAX_RATE = 768_000
MAX_CHANNELS = 128
MAX_HOURS = 200
"""Decoded hours in one file. Clip ids count milliseconds in nine digits, which last 277 hours."""

MAX_CLIP_SAMPLES = 2**31 - 32
"""What the 32-bit sizes of a WAV header can describe."""

MAX_CONFIG_BYTES = 2**20
MAX_NESTING = 16
MAX_LIST_BYTES = 2**31
MAX_LINE_CHARACTERS = 100_000
MAX_COLUMNS = 1_000
MAX_SIDECAR_BYTES = 2**25
"""A subtitle or transcript file that belongs to one recording."""

MAX_ARCHIVE_DEPTH = 3
MAX_MEMBER_DEPTH = 64
MAX_MEMBER_CHARACTERS = 4096
"""The folders above a member of an archive, and the length of its whole name."""

MAX_TAR_HEADER_BYTES = 2**20
TOO_DEEP = f"it has archives more than {MAX_ARCHIVE_DEPTH} deep, the limit: unpack the outer ones"
TOO_MUCH_UNPACKED = (
    "it unpacks to over 256 MB and 100 times its size, the limit: unpack it yourself"
)


def most_unpacked(size: int) -> int:
    """What an archive of `size` bytes may hold, with the archives inside it."""
    return max(256 * 10**6, 100 * size)
