"""Find the sidecar files of a recording: the transcripts, timings and subtitles beside it."""

import os
import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.languages import language_code
from audionorm.inputs import InputFileSystem
from audionorm.metadata.timed.formats import SUBTITLES, TIMINGS

TRANSCRIPTS = (".txt", ".lab")

_WEBDATASET_FIELD = re.compile(r"\.(transcript|transcription|text|sentence|meta|metadata)$")
"""In WebDataset, `a.audio.flac` and `a.transcript.txt` are fields of the sample `a`."""


class SubtitleFile(NamedTuple):
    tag: str
    """The `en` of `talk.en.srt`, or nothing."""

    path: str


class _Folder(NamedTuple):
    """The sidecar files of one folder."""

    texts: Table[str]
    """The names of its transcripts and timings, under each form in which they may be asked for."""

    subtitles: dict[str, list[SubtitleFile]]
    """By the name that their audio would have, without its extension."""

    def text_named(self, name: str) -> str | None:
        """The file of just this name, or else the first whose name differs only in form."""
        names = self.texts.get(name)
        return name if name in names else min(names, default=None)


class SidecarIndex:
    """Lists a folder once for all its recordings. Names are compared in one case and Unicode form.

    `suffix` is the setting `text.suffix`.
    """

    def __init__(self, fs: InputFileSystem, suffix: str | None) -> None:
        self._fs = fs
        self.transcript_suffixes = (match_key(suffix),) if suffix else TRANSCRIPTS
        self._folder = lru_cache(maxsize=64)(self._list_folder)

    def _list_folder(self, path: str) -> _Folder:
        folder = _Folder(Table(str), defaultdict(list))
        endings = [split_extension("x" + end)[1] or end for end in self.transcript_suffixes]
        wanted = (*endings, *TIMINGS, *SUBTITLES)
        for name in self._fs.listdir(path):
            if not name.lower().endswith(wanted):
                continue
            base, extension = split_extension(match_key(name))
            if extension not in SUBTITLES:
                for key in {name, base + extension, _WEBDATASET_FIELD.sub("", base) + extension}:
                    folder.texts.add(key, name)
                continue
            subtitle_path = os.path.join(path, name)
            folder.subtitles[base].append(SubtitleFile("", subtitle_path))
            untagged, suffix = split_extension(base)
            if _may_be_language(tag := suffix[1:]):
                folder.subtitles[untagged].append(SubtitleFile(tag, subtitle_path))
        return folder

    def find(self, audio_path: str, suffixes: tuple[str, ...], key: str | None = None) -> list[str]:
        """A recording's files with these suffixes. `key` is what `text.key` takes of its stem."""
        folder_path, _, audio_name = audio_path.rpartition(os.sep)
        folder = self._folder(folder_path)
        if not folder.texts:
            return []
        stem = split_extension(audio_name)[0]
        bases = dict.fromkeys(filter(None, (stem, audio_name, key, stem.removesuffix(".audio"))))
        names = (
            folder.text_named(base + suffix) or folder.text_named(match_key(base) + suffix)
            for base in bases
            for suffix in suffixes
        )
        return [os.path.join(folder_path, name) for name in dict.fromkeys(names) if name]

    def subtitles(self, audio_path: str) -> list[SubtitleFile]:
        """A recording's subtitle files, the best format first."""
        folder_path, _, audio_name = audio_path.rpartition(os.sep)
        by_audio = self._folder(folder_path).subtitles
        if not by_audio:
            return []
        name = match_key(audio_name)
        files = by_audio.get(split_extension(name)[0]) or by_audio.get(name, [])
        return sorted(files, key=_preference)


def _preference(file: SubtitleFile) -> tuple[int, str]:
    return SUBTITLES.index(split_extension(file.path)[1].lower()), file.path


def _may_be_language(tag: str) -> bool:
    return tag.replace("-", "").replace("_", "").isalnum() and tag[0].isalpha()


def choose_subtitles(files: list[SubtitleFile], language: str | None) -> SubtitleFile | None:
    """The file in a language or, with none, the only language's. Or else the one without a tag."""
    tags = sorted({file.tag for file in files})
    if language:
        code = language_code(language)
        fitting = [tag for tag in tags if match_key(language) in (tag, tag.partition("-")[0])]
        fitting += [tag for tag in tags if code and language_code(tag) == code]
    else:
        fitting = tags if len(tags) == 1 else []
    wanted = fitting[0] if fitting else ""
    return next((file for file in files if file.tag == wanted), None)
