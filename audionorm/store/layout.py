"""Where in an output a clip's files belong."""

from typing import TypeVar

from msgspec.structs import replace

from audionorm.core.ids import clip_key, hash64, prefix_of, safe_name
from audionorm.core.record import Record
from audionorm.core.records import Clip
from audionorm.store.output import CLIPS, HELD

C = TypeVar("C", bound=Clip)


class ClipLayout(Record, frozen=True, kw_only=True):
    """The scheme of folders, which is the setting `layout`. Each role has a folder of its own."""

    scheme: str
    extension: str
    roles: tuple[str, ...]

    def paths(self, clip_id: str, speaker: str | None, *, held: bool = False) -> list[str]:
        """The path of each role's file. A clip that is left out waits among the `held` ones."""
        top = HELD if held else CLIPS
        folder = ""
        if self.scheme == "speaker" and not held:
            folder = f"{safe_name(speaker or 'unknown')}/"
        elif self.scheme == "hashed":
            digits = f"{hash64(prefix_of(clip_key(clip_id))):016x}"
            folder = f"{digits[:2]}/{digits[2]}/"
        name = f"{folder}{clip_id}.{self.extension}"
        return [f"{top}/{role}/{name}" for role in self.roles] or [f"{top}/{name}"]


def with_paths(clip: C, paths: list[str]) -> C:
    """The same clip with its files at other paths."""
    moved = [replace(file, path=path) for file, path in zip(clip.files, paths, strict=True)]
    return replace(clip, files=tuple(moved))
