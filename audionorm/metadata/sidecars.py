"""Find the transcripts and subtitles that lie beside the audio."""

import os
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

from audionorm.ids import match_key, split_extension
from audionorm.metadata import subtitles


class SidecarIndex:
    """The text files of the latest folders. Names are compared in one case and Unicode form."""

    def __init__(self, suffix: str | None) -> None:
        self.suffixes = (match_key(suffix),) if suffix else (".txt", ".lab")
        self._listing = lru_cache(maxsize=64)(self._list)

    def _list(self, folder: str) -> tuple[dict[str, str], dict[str, list[tuple[str, str]]]]:
        """A folder's transcripts by name, and its (language, subtitle file) by base name."""
        texts, subtitled, names = {}, defaultdict(list), []
        with suppress(OSError):
            names = os.listdir(folder)
        ends = tuple(split_extension("x" + suffix)[1] or suffix for suffix in self.suffixes)
        for name in sorted(n for n in names if n.lower().endswith(ends + subtitles.EXTENSIONS)):
            base, extension = split_extension(match_key(name))
            if extension in subtitles.EXTENSIONS:
                untagged, tag = split_extension(base)
                subtitled[base].append(("", name))
                if tag[1:].replace("-", "").replace("_", "").isalnum() and tag[1].isalpha():
                    subtitled[untagged].append((tag[1:], name))
            else:
                texts[name] = name
                texts.setdefault(base + extension, name)
        return texts, subtitled

    def transcript(self, audio: str, key: str | None = None) -> str | None:
        """The text file beside `audio`. `key` is the part of its stem that `text.key` takes."""
        folder, _, name = audio.rpartition(os.sep)
        if texts := self._listing(folder)[0]:
            for base in filter(None, (split_extension(name)[0], name, key)):
                for suffix in self.suffixes:
                    if found := texts.get(base + suffix) or texts.get(match_key(base) + suffix):
                        return os.path.join(folder, found)
        return None

    def subtitles(self, audio: str, language: str | None) -> tuple[str | None, list[str]]:
        """The subtitle file of `audio`. If none can be chosen, the languages on offer."""
        folder, _, name = audio.rpartition(os.sep)
        subtitled, name = self._listing(folder)[1], match_key(name)
        found = subtitled.get(split_extension(name)[0]) or subtitled.get(name, [])
        languages = sorted({tag for tag, _ in found})
        if language:
            wanted = [t for t in languages if match_key(language) in (t, t.partition("-")[0])]
        else:
            wanted = languages if len(languages) == 1 else []
        names = [name for tag, name in found if tag == (wanted[0] if wanted else "")]
        if not names:
            return None, languages
        best = min(names, key=lambda n: subtitles.EXTENSIONS.index(split_extension(n)[1].lower()))
        return os.path.join(folder, best), []
