"""Find the transcripts, timings and subtitles that lie beside the audio."""

import os
import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.languages import language_code
from audionorm.inputs import InputFileSystem

SUBTITLES = (".ass", ".ssa", ".vtt", ".srt")
"""In order of preference: ASS and VTT can name speakers."""

TIMINGS = (".textgrid", ".json", ".tsv")
TRANSCRIPTS = (".txt", ".lab")
CONTAINERS = (".mkv", ".mka", ".webm", ".mp4", ".m4v", ".mov")
"""Those that can hold their subtitles themselves."""

_FIELD = re.compile(r"\.(transcript|transcription|text|sentence|meta|metadata)$")
"""In WebDataset, `a.audio.flac` and `a.transcript.txt` are fields of the sample `a`."""


class _Folder(NamedTuple):
    """Its text files by name, and (language, subtitle file) by the name of the audio."""

    texts: Table[str]
    subtitles: dict[str, list[tuple[str, str]]]

    def text_called(self, name: str) -> str | None:
        """The file of just this name, or else the first whose name comes to it."""
        found = self.texts.get(name)
        return name if name in found else min(found, default=None)


class SidecarIndex:
    """The text files of the latest folders. Names are compared in one case and Unicode form."""

    def __init__(self, fs: InputFileSystem, suffix: str | None) -> None:
        self._fs = fs
        self.suffixes = (match_key(suffix),) if suffix else TRANSCRIPTS
        self._folder = lru_cache(maxsize=64)(self._list)

    def _list(self, folder: str) -> _Folder:
        texts, subtitled, names = Table(str), defaultdict(list), self._fs.listdir(folder)
        ends = tuple(split_extension("x" + suffix)[1] or suffix for suffix in self.suffixes)
        for name in (n for n in names if n.lower().endswith(ends + TIMINGS + SUBTITLES)):
            base, extension = split_extension(match_key(name))
            if extension in SUBTITLES:
                untagged, tag = split_extension(base)
                subtitled[base].append(("", name))
                if tag[1:].replace("-", "").replace("_", "").isalnum() and tag[1].isalpha():
                    subtitled[untagged].append((tag[1:], name))
            else:
                for key in {name, base + extension, _FIELD.sub("", base) + extension}:
                    texts.add(key, name)
        return _Folder(texts, subtitled)

    def beside(self, audio: str, suffixes: tuple[str, ...], key: str | None = None) -> list[str]:
        """The files beside `audio` with these suffixes. `key` is what `text.key` takes of its stem."""
        folder, _, name = audio.rpartition(os.sep)
        if not (listed := self._folder(folder)).texts:
            return []
        base = split_extension(name)[0]
        bases = dict.fromkeys(filter(None, (base, name, key, base.removesuffix(".audio"))))
        found = (
            listed.text_called(base + suffix) or listed.text_called(match_key(base) + suffix)
            for base in bases
            for suffix in suffixes
        )
        return [os.path.join(folder, name) for name in dict.fromkeys(found) if name]

    def subtitles(self, audio: str) -> list[tuple[str, str]]:
        """The (language tag, path) of each subtitle file of `audio`, the best format first."""
        folder, _, name = audio.rpartition(os.sep)
        if not (subtitled := self._folder(folder).subtitles):
            return []
        found = subtitled.get(split_extension(match_key(name))[0]) or subtitled.get(
            match_key(name), []
        )
        found = sorted(found, key=lambda each: (SUBTITLES.index(each[1][-4:].lower()), each[1]))
        return [(tag, os.path.join(folder, name)) for tag, name in found]


def choose_subtitles(found: list[tuple[str, str]], language: str | None) -> tuple[str, str] | None:
    """The file in a language, or the only language's, or else the one without a tag."""
    tags = sorted({tag for tag, _ in found})
    wanted = tags if len(tags) == 1 else []
    if language:
        wanted = [tag for tag in tags if match_key(language) in (tag, tag.partition("-")[0])]
        code = language_code(language)
        wanted += [tag for tag in tags if code and language_code(tag) == code]
    return next((each for each in found if each[0] == (wanted[0] if wanted else "")), None)
