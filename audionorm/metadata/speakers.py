"""Name the speaker of a source, by its rows, its cues or its path."""

import re
import unicodedata
from collections.abc import Sequence

from audionorm.core.config.schema import Speaker
from audionorm.core.ids import as_text
from audionorm.core.input_paths import ARCHIVE_IN_PATH
from audionorm.core.records import Segment, Source
from audionorm.core.speaker_ids import is_id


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
