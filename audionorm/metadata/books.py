"""The long texts that several recordings are aligned with."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from audionorm.core.errors import ConfigError
from audionorm.core.files import folders_above
from audionorm.core.records import Segment
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.printed import as_spoken
from audionorm.metadata.scope import Scope

_NOT_A_BOOK = re.compile(r"\._|(readme|licen[cs]e|copying|credits|notes?|info)\b", re.IGNORECASE)


class Books:
    """The plain texts of `text.file`. Without any, the text files that lie nearest above a recording."""

    def __init__(self, scope: Scope, inventory: Inventory, is_list: Callable[[str], bool]) -> None:
        self._scope, self._inventory, self._is_list = scope, inventory, is_list
        self.given: list[str] = []
        self._read: dict[tuple[str, ...], Segment | None] = {}

    def for_audio(self, path: str) -> Segment | None:
        """The text for a recording that has none of its own."""
        paths = self.given
        if not paths and self._scope.config.chunk.mode == "align":
            paths = next(filter(None, map(self._found.get, folders_above(path))), [])
        if (key := tuple(paths)) not in self._read:
            self._read[key] = self._joined(paths)
        return self._read[key]

    @cached_property
    def _found(self) -> dict[str, list[str]]:
        by_folder = defaultdict(list)
        for path in (file.path for file in self._scope.other_files()):
            is_free = path.lower().endswith(".txt") and not (
                path in self._inventory
                or _NOT_A_BOOK.match(os.path.basename(path))
                or self._scope.audio_beside(path, dots=3)
            )
            if is_free and not self._is_list(path):
                by_folder[self._scope.home_of(path)].append(path)
        return by_folder

    def _joined(self, paths: Sequence[str]) -> Segment | None:
        texts = {}
        for path in paths:
            try:
                texts[path] = as_spoken(
                    self._scope.fs.read_text(path, self._scope.config.text.encoding)
                )
            except ConfigError as cause:
                if self.given:
                    raise
                self._inventory.unusable(path, cause)
            else:
                self._inventory.note(f"{path} as the text to align")
                self._inventory.pass_over(path)
        return Segment(text="\n\n".join(texts.values()), file=min(texts)) if texts else None
