"""Report the files of an input that look like metadata, and that nothing has read."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from audionorm.core.ids import split_extension
from audionorm.core.input_paths import OTHER_COLUMN
from audionorm.metadata.found_lists import read_head
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.lists.formats import WORKBOOKS
from audionorm.metadata.read_lists import GIVE_OR_EXCLUDE, ListReader
from audionorm.metadata.timed.formats import ALWAYS_TIMED


class _Advice(NamedTuple):
    message: str
    fix: str


_UNREAD_TIMINGS = (
    ".lrc .sbv .ttml .dfxp .smi .sub .sup .srv3 .json3 .eaf .trs .cha .ctm .rttm .phn .wrd"
)
_ADVICE_BY_KIND = {
    (*ALWAYS_TIMED, ".lab", ".stm"): _Advice(
        "It holds text or timings, and no audio of its name lies beside it.",
        "Name it as its audio is named, or give its folder as text.file.",
    ),
    tuple(_UNREAD_TIMINGS.split()): _Advice(
        "It holds text or timings in a format that is not read.",
        "Convert it to SRT, STM or a TextGrid.",
    ),
    WORKBOOKS: _Advice(
        "It is a workbook, and those are not read.",
        "Save it as CSV UTF-8, and give that as text.file.",
    ),
    (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".parquet"): _Advice(
        "It is an archive, and nothing was read from it.",
        "If it holds audio or transcripts that are not here already, set archives: true.",
    ),
    (".7z", ".rar", ".zst", ".arrow"): _Advice(
        "It is an archive of a kind that is not read.",
        "Unpack it, if it holds audio or transcripts that are not here already.",
    ),
    (OTHER_COLUMN,): _Advice(
        "It is another column of audio in a parquet file, and only one is read.",
        "To use it, save the table again with that column named `audio`.",
    ),
}
_ADVICE_BY_EXTENSION = {
    extension: advice for extensions, advice in _ADVICE_BY_KIND.items() for extension in extensions
}
_TEXT_EXTENSIONS = {
    "",
    *[".txt", ".trn", ".csv", ".tsv", ".psv", ".json", ".jsonl", ".list", ".scp", ".cleaned"],
}
_SIGNS_OF_TIMINGS = r'"(text|start|end)"|^"?start\b'
_SAMPLE_LINES = 30
_SAMPLE_CELLS = 8


def report_leftovers(
    files: GroupFiles, lists: ListReader, inventory: Inventory, lacks_text: Callable[[str], bool]
) -> None:
    """`lacks_text` tells that of a source, by its name. Files beside one that has text are copies."""
    for file in files.other_files():
        name = os.path.basename(file.path)
        if file.path in inventory or name.startswith("._") or lists.layouts.is_corpus_file(name):
            continue
        if advice := _advice_for(file.path, files, lists.rows.knows, lacks_text):
            inventory.unused(file.path, advice.message, advice.fix)


def _advice_for(
    path: str,
    files: GroupFiles,
    is_known_audio: Callable[[str], bool],
    lacks_text: Callable[[str], bool],
) -> _Advice | None:
    name = os.path.basename(path)
    base, extension = split_extension(name)
    extension = extension.lower()
    if extension not in _ADVICE_BY_EXTENSION and extension not in _TEXT_EXTENSIONS:
        return None
    audio = files.audio_beside(path, suffixes=3)
    if audio:
        if not lacks_text(audio) or base.endswith(".info"):  # yt-dlp describes the video there.
            return None
        if extension in (".txt", ".lab", ".trn"):
            audio_stem = split_extension(os.path.basename(audio))[0]
            fix = f"If this is its transcript, set text.suffix: {name[len(audio_stem) :]}"
            return _Advice("Its audio has no text.", fix)
        if extension in (".textgrid", ".stm", ".json") and files.config.corpus == "none":
            return _Advice("It is not read, because corpus is none.", "Set corpus: auto.")
    if extension in _ADVICE_BY_EXTENSION:
        return _ADVICE_BY_EXTENSION[extension]
    if not audio and extension in (".txt", ".json") and is_known_audio(base):
        return _Advice(
            "It is named as some audio in another folder is.",
            "If it is its transcript, give its folder as text.file.",
        )
    head = read_head(files.fs, path)
    if audio and re.search(_SIGNS_OF_TIMINGS, head.decode("latin-1")):
        return _Advice(
            "It seems to hold text or timings, in a form that is not read.",
            "Convert it to SRT or STM.",
        )
    if _names_audio(head.decode(errors="ignore"), is_known_audio):
        return _Advice("It names audio of the input, and was not read.", GIVE_OR_EXCLUDE)
    return None


def _names_audio(text: str, is_known_audio: Callable[[str], bool]) -> bool:
    """Whether over a sixth of a text's first lines name audio, in a cell or as their first word."""
    lines = [line for line in text.splitlines() if line.strip()][:_SAMPLE_LINES]
    naming_lines = 0
    for line in lines:
        first_word = line.split()[0].partition(":")[0]
        cells = [first_word, *re.split(r'[\t|,;"]', line)[:_SAMPLE_CELLS]]
        if any(is_known_audio(cell) for cell in map(str.strip, cells) if cell):
            naming_lines += 1
    return 6 * naming_lines > len(lines)
