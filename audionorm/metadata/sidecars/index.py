"""Find the recording that a file is named after: `talk.txt`, `talk_en.vtt` or `texts/talk.json`."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from audionorm.core.files import is_above
from audionorm.core.ids import match_key, split_extension, stem
from audionorm.core.index import Table
from audionorm.core.languages import is_known_language, language_code
from audionorm.core.record import Record
from audionorm.core.spool import Spool
from audionorm.metadata.finding.hints import (
    is_common_noun,
    is_reference,
    meaning_in,
    meaning_of_file,
    promises_labels,
    without_kinds,
    without_plain_extension,
)
from audionorm.metadata.finding.mentions import NAME_SEPARATOR, is_like_an_id
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.metadata.timed.formats import ALWAYS_TIMED, SUBTITLES, TIMINGS

TRANSCRIPTS = (".txt", ".lab")

_USUAL = (*TRANSCRIPTS, *ALWAYS_TIMED, ".json")
_MAX_ADDED_PARTS = 6
_MAX_ALIKE = 64


class Sidecar(Record, frozen=True):
    """`suffix` is what its name adds to its recording's, and `meaning` what its name says of it."""

    path: str
    suffix: str
    meaning: str | None = None
    is_beside: bool = True

    @property
    def is_subtitles(self) -> bool:
        return self.suffix.lower().endswith(SUBTITLES)

    @property
    def tag(self) -> str:
        """The `en` of `talk.en.srt` or `talk_captions_en.vtt`, or nothing."""
        added = match_key(split_extension("x" + self.suffix)[0][2:])
        words = re.split(r"[._ ]", added)
        endings = ("_".join(words[first:]) for first in range(len(words)))
        return next(filter(is_known_language, endings), added)


class SidecarIndex:
    """The sidecars of each recording. Names are compared in one case and Unicode form."""

    def __init__(self, files: GroupFiles, rows: RowMatcher, inventory: Inventory) -> None:
        self._files = files
        self._rows = rows
        self._inventory = inventory
        self._suffix = files.config.text.suffix
        self._by_audio = Table(Sidecar)
        self._distant = Spool[tuple[str, str]]()
        self.folders: set[str] = set()
        """The folders whose audio the sidecars in other folders are about."""

    def __iter__(self) -> Iterator[Sidecar]:
        return iter(self._by_audio)

    def describe_more_than(self, recordings: int) -> bool:
        """Whether there are more sidecars than that. JSON does not count, since it may hold no words."""
        paths = chain((path for path, _ in self._distant), (sidecar.path for sidecar in self))
        with_words = (path for path in paths if not path.lower().endswith(".json"))
        return any(islice(with_words, recordings, None))

    def of(self, audio_path: str) -> list[Sidecar]:
        """A recording's sidecars, the best first."""
        if not self._by_audio:
            return []
        return sorted(set(self._by_audio.get(audio_path)), key=self._preference)

    def _preference(self, sidecar: Sidecar) -> tuple[bool, bool, bool, int, str]:
        suffix = sidecar.suffix.lower()
        extension = split_extension(sidecar.path)[1].lower()
        order = (*TRANSCRIPTS, *SUBTITLES, *TIMINGS, extension)
        is_asked_for = suffix == (self._suffix or "").lower()
        is_tagged = suffix != extension and "normali" not in suffix
        return (
            not is_asked_for,
            not sidecar.is_beside,
            is_tagged,
            order.index(extension),
            suffix + sidecar.path,
        )

    def add_if_usual(self, path: str) -> bool:
        """Add a file of a usual kind that has just its recording's stem. It needs no look."""
        is_asked_for = bool(self._suffix) and match_key(path).endswith(
            match_key(self._suffix or "")
        )
        if not (is_asked_for or path.lower().endswith(_USUAL)):
            return False
        base, audio_paths = self._beside(path, next(self._bases(path), None))
        self._register(path, base, audio_paths, is_beside=True)
        return bool(audio_paths)

    def lone_audio_beside(self, path: str) -> str | None:
        """The recording of a file such as `text.txt`, where that is the only one in its folder."""
        folder, name = os.path.split(path)
        is_alone = self._files.audio_under(folder) == 1
        # Beside a single recording, `labels.txt` may hold the classes that a model knows.
        is_evident = self._files.audio_count > 1 or meaning_of_file(name) == "text"
        is_named_as_folder = name == os.path.basename(folder) + ".txt"
        if is_alone and is_evident and (is_common_noun(name) or is_named_as_folder):
            return self._files.only_audio_under(folder)
        return None

    def audio_named_alike(self, path: str) -> str | None:
        """The only recording nearby that is `audio_7.wav` or `7_16k.wav` to a file `text_7.txt`."""
        key = without_kinds(stem(path))
        if not (path.lower().endswith((*TRANSCRIPTS, *ALWAYS_TIMED)) and re.search(r"\d", key)):
            return None
        folder = self._files.nearest_audio_folder(path)
        alike = self._audio_by_key.get(key, _MAX_ALIKE)
        nearby = [audio for audio in alike if is_above(folder, audio)]
        if self._files.audio_in(os.path.dirname(path)):  # It belongs to that audio, or to none.
            nearby = [audio for audio in nearby if os.path.dirname(audio) == folder]
        return nearby[0] if len(nearby) == 1 and len(alike) < _MAX_ALIKE else None

    @cached_property
    def _audio_by_key(self) -> Table[str]:
        table = Table(str)
        for file in self._files.all_audio():
            table.add(without_kinds(stem(file.path)), file.path)
        return table

    def add_for(self, audio_path: str, path: str) -> None:
        """Add a file that does not start with its recording's name."""
        folder, name = os.path.split(path)
        below_audio = folder.removeprefix(self._files.nearest_audio_folder(path))
        meaning = meaning_in([without_plain_extension(name), *reversed(below_audio.split(os.sep))])
        is_beside = folder == os.path.dirname(audio_path)
        self._by_audio.add(audio_path, Sidecar(path, split_extension(name)[1], meaning, is_beside))

    def has_audio_for(self, path: str) -> bool:
        return bool(self._beside(path, *self._bases(path))[1] or self._distant_base(path))

    def add(self, path: str, *, is_outside: bool = False) -> bool:
        """Add a file, if it is named after a recording. Call `place_distant` after the last."""
        base, audio_paths = self._beside(path, *self._bases(path))
        if audio_paths:
            self._register(path, base, audio_paths, is_beside=True)
            return True
        base = self._distant_base(path)
        if not base or (is_outside and not self._is_evident(path, base)):
            return False
        self._distant.append((path, base))
        self.folders.add(self._files.nearest_audio_folder(path))
        return True

    def place_distant(self) -> Iterator[str]:
        """Give each sidecar in another folder to the recording whose path is most like its own.

        Yields those that fit several recordings, or none.
        """
        for path, base in self._distant:
            if path in self._inventory:  # It was read with a list.
                continue
            folder = self._files.nearest_audio_folder(path)
            named = os.path.join(os.path.dirname(path), base + ".wav")
            matches = self._rows.find_audio(named, path, folder)
            audio_paths = [audio for audio in matches if is_above(folder, audio)]
            if len(set(map(os.path.dirname, audio_paths))) == 1:
                self._register(path, base, audio_paths, is_beside=False)
            elif audio_paths and self._rows.may_share_a_text(audio_paths):
                copies = [audio for audio in audio_paths if not self._has_one_beside(audio)]
                self._register(path, base, copies or audio_paths, is_beside=False)
            elif any(
                is_above(self._files.fs.home(root.path), path)
                for root in self._files.roots.values()
            ):
                yield path

    def _has_one_beside(self, audio_path: str) -> bool:
        return any(sidecar.is_beside for sidecar in self._by_audio.get(audio_path))

    def _bases(self, path: str) -> Iterator[str]:
        """The names that a file's recording may have, without an extension. The longest is first."""
        name = os.path.basename(path)
        if self._suffix and match_key(name).endswith(match_key(self._suffix)):
            yield name[: -len(self._suffix)]
            return
        ends = [match.start() for match in NAME_SEPARATOR.finditer(name) if match.start()]
        for end in reversed(ends[-_MAX_ADDED_PARTS:]):
            # `take_2.txt` is another take's, and not that of `take.wav`.
            is_numbered = name[end] != "." and re.search(r"\d", split_extension(name)[0][end:])
            if "." in name[end:] and not is_numbered and not re.match(r"\.\d+\.\w+$", name[end:]):
                yield name[:end]

    def _beside(self, path: str, *bases: str | None) -> tuple[str, list[str]]:
        folder = os.path.dirname(path)
        for base in filter(None, bases):
            if audio_paths := self._files.audio_named(os.path.join(folder, base)):
                return base, audio_paths
        return "", []

    def _distant_base(self, path: str) -> str:
        """A file among audio belongs to that audio, or to none."""
        if self._files.audio_in(os.path.dirname(path)):
            return ""
        for base in self._bases(path):
            if self._rows.has_audio(base + ".wav"):
                is_distinctive = is_like_an_id(base) or re.search(r"\d{6}", base)
                return base if is_distinctive or self._is_evident(path, base) else ""
        return ""

    def _is_evident(self, path: str, base: str) -> bool:
        """Whether more than a file's stem says that it describes audio."""
        suffix = os.path.basename(path)[len(base) :]
        folder = os.path.basename(os.path.dirname(path))
        is_annotation = promises_labels(folder) or is_reference(folder) or "json" in folder.lower()
        is_timed = path.lower().endswith(ALWAYS_TIMED)
        return bool(is_timed or is_annotation or self._meaning(path, suffix, is_beside=False))

    def _register(self, path: str, base: str, audio_paths: list[str], *, is_beside: bool) -> None:
        if audio_paths:
            suffix = os.path.basename(path)[len(base) :]
            sidecar = Sidecar(path, suffix, self._meaning(path, suffix, is_beside), is_beside)
            for audio_path in audio_paths:
                self._by_audio.add(audio_path, sidecar)

    def _meaning(self, path: str, suffix: str, is_beside: bool) -> str | None:
        if self._suffix and match_key(suffix) == match_key(self._suffix):
            return "text"
        if is_beside and suffix.lower() in TRANSCRIPTS:
            return None
        names = [without_plain_extension("x" + suffix).removesuffix(".lab")]
        if not is_beside and suffix.lower().endswith((*_USUAL, ".csv", ".tsv")):
            folder = os.path.dirname(path).removeprefix(self._files.nearest_audio_folder(path))
            names += reversed(folder.split(os.sep))
        return meaning_in(names)


def choose_subtitles(files: list[Sidecar], language: str | None) -> Sidecar | None:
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
