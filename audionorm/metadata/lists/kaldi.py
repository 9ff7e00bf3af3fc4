"""Kaldi's data folders: wav.scp, with text, segments, utt2spk, utt2lang and spk2gender."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache

from audionorm.core.findings import Finding
from audionorm.core.ids import clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.spool import Spool
from audionorm.core.text_files import numbered_lines
from audionorm.inputs import InputFileSystem
from audionorm.metadata.lists.commands import file_of_command
from audionorm.metadata.lists.listing import ListFile, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, make_row

RECORDINGS = "wav.scp"
_LABELS = ("text", "utt2spk", "utt2lang", "spk2gender", "spk2name")
KALDI_FILES = (RECORDINGS, "segments", *_LABELS)

Recording = tuple[str, int | None]
"""A file, and the channel that is meant."""


def is_kaldi_folder(fs: InputFileSystem, folder: str) -> bool:
    return fs.isfile(os.path.join(folder, RECORDINGS))


def stand_in_speaker(clip: str) -> str:
    """The speaker that our export gives a clip that has none: its source."""
    return prefix_of(clip_key(clip)).replace("-", "_")


def _entries(fs: InputFileSystem, path: str, encoding: str) -> Iterator[tuple[int, str, str]]:
    """The line, the key and the rest of each entry of a file that may be absent."""
    if fs.isfile(path):
        for number, line in numbered_lines(fs.read_lines(path, encoding), path):
            key, *rest = line.split(None, 1)
            yield number, key, "".join(rest).strip()


def _by_key(entries: Iterable[tuple[int, str, str]]) -> Table[str]:
    table = Table(str)
    for _, key, value in entries:
        table.add(key, value)
    return table


def _recording(path: str, number: int, value: str) -> Recording | Finding:
    try:
        return file_of_command(value[:-1]) if value.endswith("|") else (value, None)
    except ValueError as cause:
        fix = "Run the command yourself, save what it writes as a file, and name that file here."
        return bad_row(path, number, str(cause), fix)


def read_kaldi(file: ListFile) -> Listing:
    """The utterances of the folder that holds `file`."""
    paths = {name: os.path.join(os.path.dirname(file.path), name) for name in KALDI_FILES}
    entries = {name: Spool(_entries(file.fs, path, file.encoding)) for name, path in paths.items()}
    text, speakers, languages, genders, full_names = (_by_key(entries[name]) for name in _LABELS)
    recordings = Table[tuple[int, str]](tuple[int, str])
    for number, key, value in entries[RECORDINGS]:
        recordings.add(key, (number, value))
    index = "segments" if file.fs.isfile(paths["segments"]) else RECORDINGS

    @lru_cache(maxsize=1)  # The segments of a recording come together.
    def recording_of(name: str) -> Recording | Finding | None:
        entry = recordings.last(name)
        return entry and _recording(paths[RECORDINGS], *entry)

    def rows() -> Rows:
        parsed = (_recording(paths[RECORDINGS], *own[-1]) for _, own in recordings.groups())
        yield from (found for found in parsed if isinstance(found, Finding))
        for number, key, value in entries[index]:
            name, *times = value.split() or [""] if index == "segments" else [key]
            recording = recording_of(name)
            if index == "segments" and len(times) not in (2, 3):
                fix = "Write it as: utterance recording start end."
                yield bad_row(paths[index], number, f"it has {2 + len(times)} fields", fix)
            elif recording is None:
                yield bad_row(paths[index], number, f"{RECORDINGS} lacks {name}", "Add it there.")
            elif not isinstance(recording, Finding):
                speaker = speakers.last(key) or key
                # In Kaldi, an utterance is its own speaker when that is not known.
                is_unknown = speaker in (key, stand_in_speaker(key.partition("-")[2]))
                cells = {
                    "path": recording[0], "channel": recording[1], "text": text.last(key),
                    "speaker": None if is_unknown else full_names.last(speaker) or speaker,
                    "language": languages.last(key), "extra.gender": genders.last(speaker),
                }  # fmt: skip
                given = zip(("start", "end", "channel"), times, strict=False)
                known = [(name, value) for name, value in given if not value.startswith("-1")]
                yield make_row(paths[index], number, [*cells.items(), *known])
        utterances = _by_key(entries[index])
        for number, key, _ in entries["text"]:
            if key not in utterances:
                yield bad_row(paths["text"], number, f"{index} lacks {key}", "Add it there.")

    return Listing(rows=rows(), companions=list(paths.values()))
