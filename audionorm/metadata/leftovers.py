"""Report the files of an input that look like metadata, and that nothing has read."""

import os
import re
from collections.abc import Callable

from audionorm.core.ids import split_extension
from audionorm.core.records import AudioRef
from audionorm.inputs import OTHER_COLUMN, InputFileSystem
from audionorm.metadata.found_lists import head_of
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.lists.formats import WORKBOOKS
from audionorm.metadata.read_lists import USE_IT, ListReader
from audionorm.metadata.scope import Scope
from audionorm.metadata.sidecars import SUBTITLES

_BY_EXTENSION = {
    (*SUBTITLES, ".textgrid", ".lab", ".stm"): (
        "It holds text or timings, and no audio of its name lies beside it.",
        "Name it as its audio is named, or give its folder as text.file.",
    ),
    (".lrc", ".sbv", ".ttml", ".dfxp", ".smi", ".sub", ".sup", ".srv3", ".json3", ".eaf", ".trs",
     ".cha", ".ctm", ".rttm", ".phn", ".wrd"): (
        "It holds text or timings in a format that is not read.",
        "Convert it to SRT, STM or a TextGrid.",
    ),
    WORKBOOKS: (
        "It is a workbook, and those are not read.",
        "Save it as CSV UTF-8, and give that as text.file.",
    ),
    (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".parquet"): (
        "It is an archive, and nothing was read from it.",
        "If it holds audio or transcripts that are not here already, set archives: true.",
    ),
    (".7z", ".rar", ".zst", ".arrow"): (
        "It is an archive of a kind that is not read.",
        "Unpack it, if it holds audio or transcripts that are not here already.",
    ),
    (OTHER_COLUMN,): (
        "It is another column of audio in a parquet file, and only one is read.",
        "To use it, save the table again with that column named `audio`.",
    ),
}  # fmt: skip
_TEXT = ("", ".txt", ".trn", ".csv", ".tsv", ".psv", ".json", ".jsonl", ".list", ".scp", ".cleaned")
_LINES = 30


def report_leftovers(
    scope: Scope, reader: ListReader, inventory: Inventory, lacks_text: Callable[[str], bool]
) -> None:
    """`lacks_text` tells that of a source, by its name. Files beside one that has text are copies."""
    for file in scope.other_files():
        name = os.path.basename(file.path)
        if file.path in inventory or name.startswith("._") or reader.layouts.is_corpus_file(name):
            continue
        if advice := _advice(file, scope, reader.transcripts.knows, lacks_text):
            inventory.unused(file.path, *advice)


def _advice(
    file: AudioRef, scope: Scope, knows: Callable[[str], bool], lacks_text: Callable[[str], bool]
) -> tuple[str, str] | None:
    base, extension = split_extension(os.path.basename(file.path))
    by_extension = next(
        (say for kinds, say in _BY_EXTENSION.items() if extension.lower() in kinds), None
    )
    if not by_extension and extension.lower() not in _TEXT:
        return None
    if audio := scope.audio_beside(file.path, dots=3):
        if not lacks_text(audio) or base.endswith(".info"):  # yt-dlp describes the video there.
            return None
        if extension.lower() in (".txt", ".lab", ".trn"):
            suffix = os.path.basename(file.path)[len(split_extension(os.path.basename(audio))[0]) :]
            return "Its audio has no text.", f"If this is its transcript, set text.suffix: {suffix}"
        if extension.lower() in (".textgrid", ".stm", ".json") and scope.config.corpus == "none":
            return "It is not read, because corpus is none.", "Set corpus: auto."
    if by_extension:
        return by_extension
    if not audio and extension.lower() in (".txt", ".json") and knows(base):
        return (
            "It is named as some audio in another folder is.",
            "If it is its transcript, give its folder as text.file.",
        )
    if (
        re.search(r'"(text|start|end)"|^"?start\b', head_of(scope.fs, file.path).decode("latin-1"))
        and audio
    ):
        return (
            "It seems to hold text or timings, in a form that is not read.",
            "Convert it to SRT or STM.",
        )
    return (
        ("It names audio of the input, and was not read.", USE_IT)
        if _names_audio(scope.fs, file.path, knows)
        else None
    )


def _names_audio(fs: InputFileSystem, path: str, knows: Callable[[str], bool]) -> bool:
    """Whether a good share of a file's first lines name audio, in a cell or as their first word."""
    lines = [
        line for line in head_of(fs, path).decode(errors="ignore").splitlines() if line.strip()
    ][:_LINES]
    cells = (
        [line.split()[0].partition(":")[0], *re.split(r'[\t|,;"]', line)[:8]] for line in lines
    )
    naming = sum(any(cell.strip() and knows(cell.strip()) for cell in row) for row in cells)
    return 6 * naming > len(lines)
