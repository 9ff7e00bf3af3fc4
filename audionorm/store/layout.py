"""Where in an output a clip's files belong."""

from msgspec.structs import replace

from audionorm.core.ids import clip_key, hash64, prefix_of, safe_name
from audionorm.core.records import Clip, Record
from audionorm.store.output import CLIPS, HELD


class ClipLayout(Record, frozen=True, kw_only=True):
    """The scheme of folders, which is the setting `layout`. Each role has a folder of its own."""

    scheme: str
    extension: str
    roles: tuple[str, ...]

    def paths(self, clip: Clip, speaker: str | None) -> list[str]:
        """The path of each role's file. A clip that is left out waits among the held ones."""
        top = HELD if clip.drop_reason else CLIPS
        folder = ""
        if self.scheme == "speaker" and not clip.drop_reason:
            folder = f"{safe_name(speaker or 'unknown')}/"
        elif self.scheme == "hashed":
            digits = f"{hash64(prefix_of(clip_key(clip.id))):016x}"
            folder = f"{digits[:2]}/{digits[2]}/"
        name = f"{folder}{clip.id}.{self.extension}"
        return [f"{top}/{role}/{name}" for role in self.roles] or [f"{top}/{name}"]


def with_paths(clip: Clip, paths: list[str]) -> Clip:
    """The same clip with its files at other paths."""
    moved = [replace(file, path=path) for file, path in zip(clip.files, paths, strict=True)]
    return replace(clip, files=tuple(moved))
