"""Kaldi's data folders: wav.scp, with text, segments, utt2spk and the like."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.core.text_files import numbered_lines
from audionorm.inputs import InputFileSystem
from audionorm.metadata.lists.commands import file_of_command
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.noise_words import without_noise_words
from audionorm.metadata.lists.rows import bad_row, make_row

RECORDINGS = "wav.scp"
_FILES = (
    RECORDINGS,
    "segments",
    "text",
    "utt2spk",
    "utt2lang",
    "utt2label",
    "utt2caption",
    "spk2gender",
    "spk2name",
)
_DERIVED_FILES = (
    "spk2utt",
    "utt2dur",
    "reco2dur",
    "utt2num_frames",
    "feats.scp",
    "cmvn.scp",
    "vad.scp",
    "reco2file_and_channel",
)
"""Kaldi's tools write these, and they add no labels."""

_ENDINGS = ("", ".txt", ".scp")
"""What people add to the files' names."""

_FILE_NAME = re.compile(
    rf"(?P<prefix>.*?_|)({'|'.join((*_FILES, *_DERIVED_FILES))})({'|'.join(_ENDINGS)})",
    re.IGNORECASE,
)

_Audio = tuple[str, int | None]
"""A file, and the channel that is meant."""


def kaldi_list_in(fs: InputFileSystem, folder: str) -> str | None:
    """The wav.scp of a data folder."""
    path = fs.in_any_case(os.path.join(folder, RECORDINGS))
    return path if fs.isfile(path) else None


def source_as_speaker(clip: str) -> str:
    """The speaker that our export gives a clip that has none: its source."""
    return prefix_of(clip_key(clip)).replace("-", "_")


class _Folder:
    """The files of a data folder. Each line of each is a key and a value. Any may be absent."""

    def __init__(self, file: ListFile) -> None:
        self.paths = _paths(file)
        self._entries = {name: Spool(_entries(file, self.paths[name])) for name in _FILES}
        if self._entries["text"] and not self._entries[RECORDINGS]:
            raise ConfigError(
                f"{self.paths[RECORDINGS]} is empty. Give it a line for each recording: id path."
            )
        self._has_segments = file.fs.isfile(self.paths["segments"])
        self._utterances_file = "segments" if self._has_segments else RECORDINGS
        self._texts = self._table("text")
        self._speakers = self._table("utt2spk")
        self._languages = self._table("utt2lang")
        self._labels = self._table("utt2label")
        self._captions = self._table("utt2caption")
        self._genders = self._table("spk2gender")
        self._full_names = self._table("spk2name")
        self._recordings = Table[tuple[int, str]](tuple[int, str])
        for number, key, value in self._entries[RECORDINGS]:
            self._recordings.add(key, (number, value))

    def rows(self) -> Rows:
        for number, _, value in self._entries[RECORDINGS]:
            if isinstance(audio := self._audio_on_line(number, value), Finding):
                yield audio
        yield from self._utterances()
        utterances = self._table(self._utterances_file)
        for number, key, _ in self._entries["text"]:
            if key not in utterances:
                problem = f"{self._utterances_file} lacks {key}"
                yield bad_row(self.paths["text"], number, problem, "Add it there.")

    def _utterances(self) -> Rows:
        path = self.paths[self._utterances_file]
        audio_of = lru_cache(maxsize=1)(self._audio)  # The segments of a recording come together.
        for number, key, value in self._entries[self._utterances_file]:
            recording, place = key, list[str]()
            if self._has_segments:
                recording, *place = value.split() or [""]
                if len(place) not in (2, 3):
                    fix = "Write it as: utterance recording start end."
                    yield bad_row(path, number, f"it has {2 + len(place)} fields", fix)
                    continue
            audio = audio_of(recording) if place else self._audio_on_line(number, value)
            if audio is None:
                yield bad_row(path, number, f"{RECORDINGS} lacks {recording}", "Add it there.")
            elif not isinstance(audio, Finding):
                yield self._row(number, key, audio, place)

    def _row(self, number: int, key: str, audio: _Audio, place: list[str]) -> Segment | Finding:
        """`place` holds the start, the end and the channel, as far as they are given."""
        texts = set(self._texts.get(key))
        if len(texts) > 1:
            problem = f"{self.paths['text']} gives {key} several texts"
            return bad_row(
                self.paths[self._utterances_file], number, problem, "Give each its own id."
            )
        speaker = self._speakers.last(key) or key
        # In Kaldi, an utterance is its own speaker when that is not known.
        is_unknown = speaker in (key, source_as_speaker(key.partition("-")[2]))
        cells = {
            "path": audio[0],
            "channel": audio[1],
            "text": next(iter(texts), None),
            "speaker": None if is_unknown else self._full_names.last(speaker) or speaker,
            "language": self._languages.last(key),
            "labels": (self._labels.last(key) or "").split(),
            "caption": self._captions.last(key),
            "extra.gender": self._genders.last(speaker),
        }
        for column, value in zip(("start", "end", "channel"), place, strict=False):
            if not value.startswith("-1"):
                cells[column] = value
        return make_row(self.paths[self._utterances_file], number, cells)

    def _audio(self, recording: str) -> _Audio | Finding | None:
        entry = self._recordings.last(recording)
        return self._audio_on_line(*entry) if entry else None

    def _audio_on_line(self, number: int, value: str) -> _Audio | Finding:
        if not value.endswith("|"):
            return value, None
        try:
            return file_of_command(value[:-1])
        except ValueError as cause:
            fix = (
                "Run the command yourself, save what it writes as a file, and name that file here."
            )
            return bad_row(self.paths[RECORDINGS], number, str(cause), fix)

    def _table(self, name: str) -> Table[str]:
        table = Table(str)
        for _, key, value in self._entries[name]:
            table.add(key, value)
        return table


def _entries(file: ListFile, path: str) -> Iterator[tuple[int, str, str]]:
    """The number, the key and the value of each line of a file beside `file`."""
    if not file.fs.isfile(path):
        return
    for number, line in numbered_lines(file.fs.read_lines(path, file.encoding), path):
        key, *rest = line.split(None, 1)
        yield number, key, "".join(rest).strip()


def _paths(file: ListFile) -> dict[str, str]:
    """Where each of Kaldi's files would be. FunASR has `train_wav.scp` and `train_text.txt`."""
    match = _FILE_NAME.fullmatch(file.name)
    start = os.path.join(os.path.dirname(file.path), match["prefix"] if match else "")
    paths = {}
    for name in (*_FILES, *_DERIVED_FILES):
        candidates = [file.fs.in_any_case(start + name + ending) for ending in _ENDINGS]
        paths[name] = next(filter(file.fs.isfile, candidates), candidates[0])
    return paths


def _read(file: ListFile) -> Listing:
    folder = _Folder(file)
    return Listing(
        rows=without_noise_words(folder.rows()),
        companions=list(folder.paths.values()),
        main_file=folder.paths[RECORDINGS],
    )


def _is_kaldi(file: ListFile) -> bool:
    if not _FILE_NAME.fullmatch(file.name):
        return False
    paths = _paths(file)
    return file.name in map(os.path.basename, paths.values()) and file.fs.isfile(paths[RECORDINGS])


KALDI = ListFormat(read=_read, recognizes=_is_kaldi, is_toolkit=True)
