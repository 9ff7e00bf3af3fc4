"""Find the transcripts and subtitles that lie beside the audio."""

import os
from collections import defaultdict

from audionorm.config.schema import Config
from audionorm.names import folded, split_extension
from audionorm.text import subtitles


class Companions:
    """Lists each folder once. Names are compared in one case and Unicode form."""

    def __init__(self, config: Config) -> None:
        self.suffixes = (folded(config.text.suffix),) if config.text.suffix else (".txt", ".lab")
        self._language = folded(config.cues.language or "")
        self._folders: dict[str, tuple[dict[str, str], dict[str, list[tuple[str, str]]]]] = {}

    def _listing(self, folder: str) -> tuple[dict[str, str], dict[str, list[tuple[str, str]]]]:
        """A folder's transcripts by name, and its (language, subtitle file) by base name."""
        if folder not in self._folders:
            texts, subtitled = {}, defaultdict(list)
            try:
                names = os.listdir(folder)
            except OSError:
                names = []
            ends = tuple(split_extension("x" + suffix)[1] or suffix for suffix in self.suffixes)
            for name in sorted(n for n in names if n.lower().endswith(ends + subtitles.EXTENSIONS)):
                base, extension = split_extension(folded(name))
                if extension in subtitles.EXTENSIONS:
                    untagged, tag = split_extension(base)
                    subtitled[base].append(("", name))
                    if tag[1:].replace("-", "").replace("_", "").isalnum() and tag[1].isalpha():
                        subtitled[untagged].append((tag[1:], name))
                else:
                    texts[name] = name
                    texts.setdefault(base + extension, name)
            self._folders[folder] = texts, subtitled
        return self._folders[folder]

    def transcript(self, audio: str, key: str | None = None) -> str | None:
        """The text file beside `audio`. `key` is the part of its stem that `text.key` takes."""
        folder, _, name = audio.rpartition(os.sep)
        if texts := self._listing(folder)[0]:
            for base in (split_extension(name)[0], name, *([key] if key else [])):
                for suffix in self.suffixes:
                    if found := texts.get(base + suffix) or texts.get(folded(base) + suffix):
                        return os.path.join(folder, found)
        return None

    def subtitles(self, audio: str) -> tuple[str | None, list[str]]:
        """The subtitle file of `audio`. If none can be chosen, the languages on offer."""
        folder, _, name = audio.rpartition(os.sep)
        subtitled = self._listing(folder)[1]
        if not subtitled:
            return None, []
        found = subtitled.get(split_extension(folded(name))[0]) or subtitled.get(folded(name), [])
        languages = sorted({language for language, _ in found})
        if self._language:
            wanted = [tag for tag in languages if self._language in (tag, tag.partition("-")[0])]
        else:
            wanted = languages if len(languages) == 1 else []
        names = [name for tag, name in found if tag == (wanted[0] if wanted else "")]
        if not names:
            return None, languages
        best = min(
            names, key=lambda name: subtitles.EXTENSIONS.index(split_extension(name)[1].lower())
        )
        return os.path.join(folder, best), []
