"""The headers and JSON keys that are understood."""

import re
from collections.abc import Mapping, Sequence

from audionorm.config.conditions import EXTRA

COLUMN_NAMES = {
    "path": (
        "audio_filepath", "path", "file_name", "filename", "file_path", "filepath", "audio_path",
        "audio_file", "wav_filename", "wav_path", "wav", "audio", "file", "wav_file", "fname", "id",
        "utt_id", "utterance_id",
    ),
    "text": (
        "normalized_text", "text_normalized", "normalized_transcription", "text", "sentence",
        "transcript", "transcription", "caption", "normalized", "wrd",
    ),
    "speaker": (
        "speaker", "speaker_name", "speaker_id", "spk", "spk_id", "sid", "client_id", "character",
        "narrator", "actor",
    ),
    "language": ("language", "lang", "locale"),
    "text_source": ("text_source",),
    "split": ("split", "partition"),
    "start": ("offset", "start", "start_time", "begin_time", "begin", "start_seconds", "start_sec"),
    "end": ("end", "end_time", "stop", "end_seconds", "end_sec"),
    "duration": ("duration",),
    "start_ms": ("start_ms",),
    "end_ms": ("end_ms",),
    "channel": ("channel_selector",),
}  # fmt: skip
"""By our name for the column, best first."""

_KNOWN = frozenset(name for names in COLUMN_NAMES.values() for name in names)


def plain_header(header: str) -> str:
    """`file_name` for `"File Name"` or `file-name:`."""
    return re.sub(r"[\s-]+", "_", header.strip().strip('"#: ').lower())


def is_known_header(header: str) -> bool:
    return plain_header(header) in _KNOWN


def name_columns(headers: Sequence[str], given: Mapping[str, str]) -> list[str]:
    """Our name for each column. Those that we have none for are `extra.HEADER`."""
    plain = list(map(plain_header, headers))
    positions = {
        column: plain.index(plain_header(header))
        for column, header in given.items()
        if plain_header(header) in plain
    }
    for column, known in COLUMN_NAMES.items():
        free = (plain.index(name) for name in known if name in plain)
        at = next((at for at in free if at not in positions.values()), None)
        if at is not None and column not in given:
            positions[column] = at
    has_end = positions.keys() & {"end", "duration"} or "offset" in plain or "start" in given
    if not has_end:  # A `start` alone may be a date.
        positions.pop("start", None)
    if "start" not in positions:
        positions.pop("end", None)
    ours = {at: column for column, at in positions.items()}
    return [
        ours.get(at) or (EXTRA + header.strip().removeprefix(EXTRA) if plain[at] else "skip")
        for at, header in enumerate(headers)
    ]
