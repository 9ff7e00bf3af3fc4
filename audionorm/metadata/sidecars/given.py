"""Entries of `text.file` that are files about one recording each, or folders of such files."""

import dataclasses
from collections.abc import Callable

from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import match_key, split_extension, stem
from audionorm.core.index import Table
from audionorm.inputs import search_input
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.lists.listing import ListFile, Rows
from audionorm.metadata.sidecars.index import TRANSCRIPTS, Sidecar
from audionorm.metadata.timed.formats import ALWAYS_TIMED, SUBTITLES, TIMINGS

_BEST_FIRST = (*ALWAYS_TIMED, *TRANSCRIPTS, *TIMINGS)


class GivenSidecars:
    """Reads such files as rows of a list. `list_file` gives a file with the settings for reading it."""

    def __init__(
        self, config: Config, inventory: Inventory, list_file: Callable[[str], ListFile]
    ) -> None:
        self._config = config
        self._inventory = inventory
        self._list_file = list_file
        suffix = config.text.suffix
        self._suffixes = [match_key(suffix)] if suffix else [*TRANSCRIPTS, *TIMINGS, *SUBTITLES]

    def audio_name(self, name: str) -> str | None:
        """The name of the audio that a file would be about, if it is named as a sidecar is."""
        if stem(name).startswith("._"):
            return None
        for suffix in self._suffixes:
            if match_key(name).endswith(suffix):
                return name[: -len(suffix)] + ".wav"
        return None

    def rows_of_file(self, path: str) -> Rows:
        return self._read(path, self.audio_name(path) or path)

    def rows_of_folder(self, folder: str) -> Rows:
        """The rows of the best file for each recording. Whisper writes one text in several formats."""
        paths_by_audio = Table(str)
        settings = self._list_file(folder)
        for file, _ in search_input(settings.fs, folder):
            if audio := self.audio_name(file.name):
                paths_by_audio.add(audio, file.path)
        for audio, paths in paths_by_audio.groups():
            best = min(paths, key=_rank_of_format)
            # A transcript without audio is reported. Other files may be about anything.
            is_transcript = best.lower().endswith(TRANSCRIPTS) or self._config.text.suffix
            if is_transcript or (settings.is_known_audio and settings.is_known_audio(audio)):
                yield from self._read(best, audio)
                for path in paths:
                    self._inventory.set_aside(path, "other files describe its recording")

    def _read(self, path: str, audio: str) -> Rows:
        from audionorm.metadata.sidecars.content import read_sidecar

        file = self._list_file(path)
        meaning = file.positions[0] if len(file.positions) == 1 else "text"
        file = dataclasses.replace(
            file, meaning=meaning, recording=audio, format="auto", columns=()
        )
        try:
            text = file.fs.read_text(path, file.encoding, limits.MAX_SIDECAR_BYTES)
            sidecar = Sidecar(path, split_extension(path)[1])
            rows = read_sidecar(file, sidecar, text, self._config.cues)
        except ConfigError as cause:
            self._inventory.unusable(path, cause)
            return
        self._inventory.used_file(path)
        for row in rows:
            yield row if isinstance(row, Finding) else replace(row, audio=audio)


def _rank_of_format(path: str) -> int:
    extension = split_extension(path)[1].lower()
    return _BEST_FIRST.index(extension) if extension in _BEST_FIRST else len(_BEST_FIRST)
