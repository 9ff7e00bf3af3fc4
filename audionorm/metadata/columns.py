"""What the list readers share: the names of columns, and how a row is made."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from audionorm.findings import Finding, warning
from audionorm.types import Segment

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

_MANY_ROWS = 4


def text_row(file: str, line: int, path: str, speaker: str | None, text: str | None) -> Segment:
    """A row with its fields stripped, and None for those that are empty."""
    speaker, text = (speaker or "").strip() or None, (text or "").strip() or None
    cleaned = file.endswith(".cleaned")
    return Segment(
        audio=path.strip(), speaker=speaker, text=text, file=file, line=line, cleaned=cleaned
    )


def bad_row(file: str, line: int | None, problem: str, fix: str) -> Finding:
    """The finding for a row that was passed over."""
    return warning("bad_row", file, f"The row was not used: {problem}.", fix, line)


def folder_of(row: Segment) -> tuple[str, str]:
    """A row's list, and the folder that the row names."""
    return row.file, row.audio.replace("\\", "/").rpartition("/")[0]


def missing_rows(
    rows: Iterable[Segment], matched_folders: Container[tuple[str, str]], fix: str
) -> Iterator[Finding]:
    """The warnings for rows without audio. A folder of which nothing was found gets only one."""
    by_folder = defaultdict(list)
    for row in rows:
        by_folder[folder_of(row)].append(row)
    for (file, folder), group in by_folder.items():
        if len(group) < _MANY_ROWS or (file, folder) in matched_folders:
            for row in group:
                yield warning("missing", file, f"No audio matches {row.audio}.", fix, row.line)
        else:
            which = f"{len(group):,} rows" + (f" that name the folder {folder}" if folder else "")
            message = f"No audio matches any of the {which}, such as {group[0].audio}."
            yield warning("missing", file, message, fix, group[0].line)


def find_columns(names: Iterable[str]) -> dict[str, int]:
    """The position of `path`, `text` and `speaker` among a header's names."""
    plain = [name.strip().strip('"').strip().lower().replace(" ", "_") for name in names]
    found = {}
    for column, known in COLUMN_NAMES.items():
        if positions := [plain.index(name) for name in known if name in plain]:
            found[column] = positions[0]
    return found
