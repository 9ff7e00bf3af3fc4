"""Check the search, when it has left most audio with no text or label.

The search passes over files for their names, their looks and their places. This check takes every
file in and around the input, and asks whether it names most recordings and says more of them.
"""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice

from audionorm.audio import has_audio_extension
from audionorm.core.errors import ConfigError
from audionorm.core.ids import stem
from audionorm.inputs import may_be_text
from audionorm.metadata.finding import heads
from audionorm.metadata.finding.entries import AUDIO_EXTENSION, words_in
from audionorm.metadata.finding.mentions import is_like_an_id, recording_named
from audionorm.metadata.finding.neighbours import files_further_out
from audionorm.metadata.finding.no_labels import NoLabels
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.row_matcher import RowMatcher

_FEW_RECORDINGS = 3
_SAMPLE_SIZE = 30
_MAX_ROW = 2000
_ONLY_LOOKS = (None, NoLabels.PROGRAM, NoLabels.NOTES, NoLabels.DICTIONARY)
"""The reasons to set a file aside that do not count here."""


def overlooked_files(
    files: GroupFiles, rows: RowMatcher, is_unread: Callable[[str, str], bool]
) -> Iterator[str]:
    """`is_unread` takes a file's path, and that path from the folder that was searched."""
    names = _sample_of_names(files)
    if len(names) < _FEW_RECORDINGS:
        return
    least_size = sum(sorted(map(len, names))[: len(names) // 2])
    for file in files.other_files():
        is_candidate = file.size > least_size and is_unread(file.path, file.name)
        if is_candidate and _says_more(files, rows, file.path, names):
            yield file.path
    for position, root in files.roots.items():
        if position in files.run.manifests:
            continue
        for path, name, needs_folders in files_further_out(files, root.path, rows.has_audio):
            if is_unread(path, name) and _says_more(files, rows, path, names, needs_folders):
                yield path


def _sample_of_names(files: GroupFiles) -> set[str]:
    """A stem that is a number or a plain word counts only with its extension."""
    step = files.audio_count // _SAMPLE_SIZE + 1
    paths = (file.path for file in islice(files.all_audio(), 0, None, step))
    return {stem(path) if is_like_an_id(stem(path)) else os.path.basename(path) for path in paths}


def _says_more(
    files: GroupFiles, rows: RowMatcher, path: str, names: set[str], needs_folders: bool = False
) -> bool:
    """With `needs_folders`, other audio nearby has the same names."""
    if not may_be_text(path):
        return False
    is_workbook = path.lower().endswith((".xlsx", ".ods"))
    text = _cells_of_workbook(files, path) if is_workbook else heads.whole_text(files.fs, path)
    mentions = {name: mention for name in names if (mention := _first_mention(text, name))}
    if needs_folders:
        mentions = {
            name: (spelling, row)
            for name, (spelling, row) in mentions.items()
            if rows.fit_of(spelling, path) > 1
        }
    if 2 * len(mentions) <= len(names):
        return False
    from audionorm.metadata.finding.evidence import Evidence  # It imports the readers.

    head = heads.Head(text[: heads.HEAD_BYTES], is_whole=len(text) < heads.HEAD_BYTES)
    evidence = Evidence(path, head, rows.has_audio, files.audio_count, read_whole=lambda: text)
    is_our_report = evidence.is_code and "audionorm" in text
    if head.is_binary or is_our_report or evidence.reason_to_set_aside() not in _ONLY_LOOKS:
        return False
    values = {_other_cells(name, row) for name, (_, row) in mentions.items()}
    return len(values - {()}) > 1 or bool(evidence.words_of_recordings)


def _cells_of_workbook(files: GroupFiles, path: str) -> str:
    from audionorm.metadata.lists.listing import ListFile
    from audionorm.metadata.lists.workbook import workbook_text

    try:
        return workbook_text(ListFile(path=path, fs=files.fs))
    except ConfigError:
        return ""


def _first_mention(text: str, name: str) -> tuple[str, str] | None:
    """A name with the folders that stand before it, and its line. A picture may have it too."""
    if name not in text:
        return None
    pattern = rf"{re.escape(name)}(?<![\w.-].{{{len(name)}}})(?![\w-])"
    match = re.search(rf"{pattern}(?={AUDIO_EXTENSION})", text) or re.search(pattern, text)
    if not match:
        return None
    before = text[max(0, match.start() - _MAX_ROW) : match.start()].rpartition("\n")[2]
    after = text[match.end() : match.end() + _MAX_ROW].partition("\n")[0]
    return re.split(r"""[\s|,;"'=(]""", before)[-1] + name, before + name + after


def _other_cells(name: str, row: str) -> tuple[str, ...]:
    """The words of a row, if one of its cells is the name. A lone digit may be a class."""
    cells = [cell.strip(" \"'\r") for cell in re.split(r"[\t|,;]", row)]
    others = [cell for cell in cells if name not in (recording_named(cell), os.path.basename(cell))]
    if len(others) == len(cells):
        return ()
    if len(others) == 1 and re.fullmatch(r"\d", others[0]):
        return tuple(others)
    return tuple(words_in(" ".join(cell for cell in others if not has_audio_extension(cell))))
