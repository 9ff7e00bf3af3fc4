"""Entries of `text.file` that are files about one recording each, or folders of such files."""

from collections.abc import Callable

from msgspec.structs import replace

from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import match_key, split_extension, stem
from audionorm.core.index import Table
from audionorm.inputs import InputFileSystem, search_input
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.lists.listing import Rows
from audionorm.metadata.sidecars import TRANSCRIPTS
from audionorm.metadata.timed.formats import ALWAYS_TIMED, SUBTITLES, TIMINGS, read_recording_file

_BEST_FIRST = (*ALWAYS_TIMED, *TRANSCRIPTS, *TIMINGS)


class GivenSidecars:
    """Reads such files as rows of a list. `is_known_audio` tells whether the input has a name."""

    def __init__(
        self,
        fs: InputFileSystem,
        config: Config,
        inventory: Inventory,
        is_known_audio: Callable[[str], bool],
    ) -> None:
        self._fs = fs
        self._config = config
        self._inventory = inventory
        self._is_known_audio = is_known_audio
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
        for file, _ in search_input(self._fs, folder):
            if audio := self.audio_name(file.name):
                paths_by_audio.add(audio, file.path)
        for audio, paths in paths_by_audio.groups():
            best = min(paths, key=_rank_of_format)
            # A transcript without audio is reported. Other files may be about anything.
            is_transcript = best.lower().endswith(TRANSCRIPTS) or self._config.text.suffix
            if is_transcript or self._is_known_audio(audio):
                yield from self._read(best, audio)
                for path in paths:
                    self._inventory.pass_over(path)

    def _read(self, path: str, audio: str) -> Rows:
        try:
            rows = read_recording_file(
                self._fs, path, self._config.text.encoding, self._config.cues
            )
        except ConfigError as cause:
            self._inventory.unusable(path, cause)
            return
        self._inventory.used_file(path)
        for row in rows:
            yield row if isinstance(row, Finding) else replace(row, audio=audio)


def _rank_of_format(path: str) -> int:
    extension = split_extension(path)[1].lower()
    return _BEST_FIRST.index(extension) if extension in _BEST_FIRST else len(_BEST_FIRST)
