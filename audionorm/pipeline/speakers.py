"""Speakers' names, and the integer ids that they keep from run to run."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from audionorm.errors import ConfigError
from audionorm.names import as_text
from audionorm.profiles.settings import Settings
from audionorm.text.encoding import read_text

SPEAKERS = "filelists/speakers.json"


class Speakers:
    """Turns the speaker of a row, a cue or a path into a name."""

    def __init__(self, settings: Settings) -> None:
        self._config = settings.config.speaker
        self._pattern = re.compile(self._config.pattern) if self._config.pattern else None
        self._aliases = {
            _composed(old): _composed(new) for old, new in self._config.aliases.items()
        }
        self._roles = bool(settings.config.pairs)
        self.wanted = [_composed(name) for name in self._config.names]
        self.in_id_order = self.wanted or [
            _composed(name) for name in settings.config.trainer.speakers
        ]

    def of(self, source: str, listed: str | None, cued: str | None = None) -> str | None:
        """The speaker of a clip."""
        if self._config.by == "none":
            return None
        relative = source.partition("/")[2] if self._roles else source
        name = listed or cued
        if self._config.by == "folder":
            name = relative.partition("/")[0] if "/" in relative else None
        elif not name and self._pattern and (match := self._pattern.search(relative)):
            name = match.groupdict().get("speaker") or match[1 if match.groups() else 0]
        if not name:
            return None
        name = _composed(name)
        name = self._aliases.get(name, name)
        known = self.in_id_order
        if (
            known
            and name == listed
            and is_id(name)
            and not any(map(is_id, known))
            and int(name) < len(known)
        ):
            return known[int(name)]
        return name

    def is_unwanted(self, name: str | None) -> bool:
        """Whether `speaker.names` leaves this speaker out."""
        return bool(self.wanted) and name not in self.wanted


def _composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", as_text(name))


def is_id(name: str) -> bool:
    """Whether a speaker's name is a plain integer."""
    return re.fullmatch(r"0|[1-9][0-9]{0,5}", name) is not None


def read_history(path: str) -> dict[str, int]:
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
            f'{path} must give each speaker an id of its own, as in {{"ann": 0, "bo": 1}}. Mend it, '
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
