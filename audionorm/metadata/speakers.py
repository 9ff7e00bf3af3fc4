"""Speakers' names, and the integer ids that they keep from run to run."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from audionorm.core.config.schema import Speaker
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import some
from audionorm.core.ids import as_text
from audionorm.core.input_paths import ARCHIVE_IN_PATH
from audionorm.core.records import Segment, Source
from audionorm.core.text_files import read_text

SPEAKERS = "filelists/speakers.json"


class SpeakerNames:
    """The rules that turn the speaker of a row, a cue or a path into a name.

    Paths count from after `prefix`, or from after the role of a pair. `top_folder` is the speaker
    of files that lie in no folder. `input_name` goes before every name.
    """

    def __init__(
        self,
        options: Speaker,
        trainers_names: Sequence[str] = (),
        *,
        has_roles: bool = False,
        prefix: str = "",
        top_folder: str | None = None,
        input_name: str | None = None,
    ) -> None:
        self.by, self._has_roles, self._top_folder = options.by, has_roles, top_folder
        self._prefix, self._input_name = prefix, input_name
        self._pattern = re.compile(options.pattern) if options.pattern else None
        self._aliases = {_composed(old): _composed(new) for old, new in options.aliases.items()}
        self.in_id_order = [_composed(name) for name in options.names or trainers_names]
        self._wanted = set(self.in_id_order if options.names else ())
        self._ids_stand_for_names = not any(map(is_id, self.in_id_order))

    def of(
        self, source: Source, segment: Segment | None = None, typed: str | None = None
    ) -> str | None:
        """The speaker of a source, or of one of its segments. `typed` is from a row for the clip."""
        if self.by == "none":
            return None
        listed, cued = source.whole.speaker, segment and segment.speaker
        if segment and segment.audio:  # It is a row of a list.
            listed = segment.speaker or listed
        listed = typed or listed
        relative = source.name.removeprefix(self._prefix)
        relative = relative.partition("/")[2] if self._has_roles else relative
        name = listed or cued
        if self.by == "folder":
            name = relative.partition("/")[0] if "/" in relative else self._top_folder
            name = name and ARCHIVE_IN_PATH.sub("", name)
        elif not name and self._pattern and (match := self._pattern.search(relative)):
            name = match.groupdict().get("speaker") or match[1 if match.groups() else 0]
        if not (name := name or (source.corpus_speaker if self.by == "auto" else None)):
            return None
        name = self.renamed(name)
        is_listed_id = self._ids_stand_for_names and name == listed and is_id(name)
        if is_listed_id and int(name) < len(self.in_id_order):
            return self.in_id_order[int(name)]
        return self.renamed(f"{self._input_name}_{name}") if self._input_name else name

    def renamed(self, name: str) -> str:
        """A name after `speaker.aliases`."""
        name = _composed(name)
        return self._aliases.get(name, name)

    def is_unwanted(self, name: str | None) -> bool:
        """Whether `speaker.names` leaves this speaker out."""
        return bool(self._wanted) and name not in self._wanted


def _composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", as_text(name))


def similar_names(names: Iterable[str], path: str) -> Iterator[Finding]:
    """The warnings for speakers whose names differ only in case, width or spacing."""
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings["".join(unicodedata.normalize("NFKC", name).casefold().split())].append(name)
    for first, *others in spellings.values():
        if others:
            message = f"The speakers {first} and {some(others)} differ only in case or spacing."
            aliases = json.dumps(dict.fromkeys(others, first), ensure_ascii=False)
            fix = f"If they are one, set speaker.aliases: {aliases}."
            yield warning("speaker_id", path, message, fix)


def is_id(name: str) -> bool:
    """Whether a speaker's name is a plain integer."""
    return re.fullmatch(r"0|[1-9][0-9]{0,5}", name) is not None


def read_speaker_ids(path: str) -> dict[str, int]:
    """The ids that earlier runs gave, or that the user has written in their place."""
    if not os.path.exists(path):
        return {}
    try:
        ids = json.loads(read_text(path))
    except (ValueError, RecursionError):
        ids = None
    numbers = list(ids.values()) if isinstance(ids, dict) else [None]
    if any(type(n) is not int or n < 0 for n in numbers) or len(set(numbers)) < len(numbers):
        raise ConfigError(
            f'{path} must give each speaker an id of its own, as in {{"ann": 0, "bo": 1}}. Fix it, '
            "or delete it to number the speakers anew."
        )
    return dict(ids)


def number_speakers(
    names: Collection[str],
    history: Mapping[str, int],
    in_id_order: Sequence[str],
    listed_ids: Collection[str],
) -> dict[str, int]:
    """Ids for all speakers, past and present: by the settings, then as before, then as listed."""
    ids: dict[str, int] = {}
    taken: set[int] = set()
    claims = [
        *((name, at) for at, name in enumerate(in_id_order)),
        *history.items(),
        *((name, int(name)) for name in sorted(names) if name in listed_ids),
    ]
    for name, number in claims:
        if name not in ids and number not in taken:
            ids[name] = number
            taken.add(number)
    newcomers = sorted(set(names) - ids.keys())
    ids |= {name: at for at, name in enumerate(newcomers, max(taken, default=-1) + 1)}
    return dict(sorted(ids.items(), key=lambda item: item[1]))


def check_ids(path: str, history: Mapping[str, int], ids: Mapping[str, int]) -> Iterator[Finding]:
    """The warning for ids that no longer fit a model that was trained with the earlier ones."""
    before, now = (max(numbers.values(), default=-1) + 1 for numbers in (history, ids))
    moved = [name for name, number in history.items() if ids.get(name) != number]
    if moved or 0 < before < now:
        grown = f"n_speakers grows from {before} to {now}"
        change = f"The ids of {some(moved)} have changed" if moved else grown
        fix = "Train anew, or adapt the checkpoint's speaker embedding."
        yield warning("speaker_id", path, f"{change}, so old checkpoints no longer fit.", fix)
