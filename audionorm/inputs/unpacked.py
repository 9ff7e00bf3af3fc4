"""What the archives of an input add to it. One that has been unpacked beside itself adds nothing."""

import heapq
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_table
from audionorm.core.records import AudioRef
from audionorm.inputs.tree import InputTree

_COMPARED_FILES = 3
_COMPARED_BYTES = 2**20


class LooseFiles:
    """The files of an input that lie in no archive."""

    def __init__(self, tree: InputTree, files: Iterable[tuple[AudioRef, bool]]) -> None:
        self._tree = tree
        self._by_name_and_size = Table(AudioRef)
        self._audio_stems = Table(bool)
        for file, is_audio in files:
            self._by_name_and_size.add(_name_and_size(file), file)
            if is_audio:
                self._audio_stems.add(_stem(file.name), True)

    def in_place_of(self, archive: AudioRef) -> tuple[AudioRef, bool] | None:
        """What stands for an archive that has been unpacked here. None if it has not been.

        That is the archive, as a file that is not audio. If some of its audio has been changed or
        removed since, we cannot know which is wanted, so it stands for that audio, and fails.
        So does a packed output, which probably holds the clips of these very files.
        """
        if archive.path in self._tree.archives_with_outputs:
            message = "it holds an output or an export: set archives: true if that is input too"
            size = self._tree.audio_bytes(archive.path) or archive.size
            return replace(archive, size=size, fault=("unsupported", message)), True
        has_copies = self._namesakes_are_copies(archive)
        members = unpacked = 0
        absent = absent_bytes = 0
        example = ""
        for member in self._main_members(archive):
            members += 1
            is_copy = has_copies and _name_and_size(member) in self._by_name_and_size
            if is_copy or self._has_version_of(member, archive):
                unpacked += 1
            if not is_copy:
                absent += 1
                absent_bytes += member.size
                example = example or member.name
        if members and not absent:
            return archive, False
        if 2 * unpacked <= members or self._tree.audio_bytes(archive.path) == 0:
            return None
        message = (
            f"it has been unpacked here, but {absent:,} of its {members:,} recordings are absent "
            f"or differ, such as {example}: unpack those, or set archives: true to read both"
        )
        return replace(archive, size=absent_bytes, fault=("unsupported", message)), True

    def _main_members(self, archive: AudioRef) -> Iterator[AudioRef]:
        """An archive's audio or, if it has none, all of its files."""
        has_audio = self._tree.audio_bytes(archive.path) != 0
        for member, is_audio in self._tree.walk(archive.path):
            if is_audio or not has_audio:
                yield member

    def _namesakes_are_copies(self, archive: AudioRef) -> bool:
        """Compare the first few. Clips of one length that are named by number only look alike."""
        namesakes = (
            member
            for member in self._main_members(archive)
            if _name_and_size(member) in self._by_name_and_size and not member.fault
        )
        first_few = heapq.nsmallest(
            _COMPARED_FILES, namesakes, key=lambda file: file.stored.order if file.stored else ""
        )
        return not first_few or any(map(self._has_copy, first_few))

    def _has_copy(self, member: AudioRef) -> bool:
        start = self._tree.read_start(member, _COMPARED_BYTES)
        files = self._by_name_and_size.get(_name_and_size(member))
        return any(self._tree.read_start(file, _COMPARED_BYTES) == start for file in files)

    def _has_version_of(self, member: AudioRef, archive: AudioRef) -> bool:
        """Whether audio lies where unpacking puts the member, though edited or converted."""
        beside = archive.name[: archive.name.rfind("/") + 1]
        folder = f"{ARCHIVE_IN_PATH.sub('', archive.name)}/"
        return any(_stem(prefix + member.name) in self._audio_stems for prefix in (beside, folder))


def _name_and_size(file: AudioRef) -> str:
    return f"{match_key(os.path.basename(file.name))}/{file.size}"


def _stem(name: str) -> str:
    return match_key(split_extension(name)[0])


def archive_contents(
    tree: InputTree, archives: Sequence[AudioRef], root: str, loose: LooseFiles | None
) -> Iterator[tuple[AudioRef, bool]]:
    """Each member and whether it is audio. An archive that is empty or unpacked stands for itself."""
    tree.list_archives(archives)
    usual_bytes = _usual_audio_bytes(tree, archives)
    for archive in archives:
        if loose and (stand_in := loose.in_place_of(archive)):
            yield stand_in
            continue
        # The members of an input that is one tar or zip are named as if it were their folder.
        prefix = "" if archive.path == root and not is_table(root) else f"{archive.name}/"
        is_empty = True
        for member, is_audio in tree.walk(archive.path):
            is_empty = False
            if member.name:
                yield replace(member, name=prefix + member.name), is_audio
            else:  # One that is cut off does not show how much it has lost.
                size = max(member.size, usual_bytes.get(_extension(archive), 0))
                yield replace(member, name=archive.name, size=size), is_audio
        if is_empty:
            yield archive, False


def _usual_audio_bytes(tree: InputTree, archives: Sequence[AudioRef]) -> dict[str, int]:
    """The median of the whole archives that hold audio, for each extension."""
    sizes = defaultdict(list)
    for archive in archives:
        if size := tree.audio_bytes(archive.path):
            sizes[_extension(archive)].append(size)
    return {extension: sorted(values)[len(values) // 2] for extension, values in sizes.items()}


def _extension(archive: AudioRef) -> str:
    return split_extension(archive.name)[1].lower()
