"""What every transcript reader returns."""

from collections.abc import Iterable
from typing import NamedTuple

from audionorm.records import Finding, warning

COLUMN_NAMES = {
    "path": (
        "audio_filepath", "path", "file_name", "filename", "file_path", "filepath", "audio_path",
        "audio_file", "wav_filename", "wav_path", "wav", "audio", "file", "id", "utt_id",
    ),
    "text": (
        "normalized_text", "text_normalized", "normalized_transcription", "text", "sentence",
        "transcript", "transcription", "caption",
    ),
    "speaker": ("speaker", "speaker_name", "speaker_id", "spk", "sid", "client_id"),
}  # fmt: skip
"""The headers and JSON keys that are understood, best first."""


class TextRow(NamedTuple):
    """A row of a transcript list."""

    file: str
    line: int
    path: str
    speaker: str | None
    text: str | None


def text_row(file: str, line: int, path: str, speaker: str | None, text: str | None) -> TextRow:
    """A row with its fields stripped, and None for those that are empty."""
    return TextRow(
        file, line, path.strip(), (speaker or "").strip() or None, (text or "").strip() or None
    )


def bad_row(file: str, line: int, problem: str, fix: str) -> Finding:
    """The finding for a row that was passed over."""
    return warning("bad_row", file, f"The row was not used: {problem}.", fix, line)


def find_columns(names: Iterable[str]) -> dict[str, int]:
    """The position of `path`, `text` and `speaker` among a header's names."""
    plain = [name.strip().strip('"').strip().lower().replace(" ", "_") for name in names]
    found = {}
    for column, known in COLUMN_NAMES.items():
        if positions := [plain.index(name) for name in known if name in plain]:
            found[column] = positions[0]
    return found
