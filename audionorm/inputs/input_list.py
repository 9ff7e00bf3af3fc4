"""The setting `input_list`: a text file that names the files and folders to read."""

import os
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio import EXTENSIONS
from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.ids import split_extension
from audionorm.core.input_paths import is_archive, normpath
from audionorm.core.records import AudioRef
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.folder import classify, search_input
from audionorm.inputs.input_files import InputGroup


class _Entry(NamedTuple):
    """What a line may mean: a path under the input at `position`, and its name there."""

    position: int
    name: str
    path: str


def read_input_list(
    fs: InputFileSystem,
    list_path: str,
    group: InputGroup,
    output: str | None,
    is_needed: Callable[[str], bool],
) -> Iterator[tuple[int, AudioRef, bool]]:
    """Each file that the list names, with the position of its input and whether it is audio.

    Audio whose name is not needed belongs to another shard, and is listed without a look at it.
    """
    for entry in _entries(fs, list_path, group):
        position, name, path = entry
        has_audio_name = split_extension(name)[1].lower() in EXTENSIONS
        if has_audio_name and not is_needed(group.roots[position].prefix + name):
            yield position, AudioRef(name=name, path=path), True
            continue
        file, mode = fs.stat(path, name)
        if not mode:
            yield position, file, True  # So a line that names nothing fails as audio does.
        elif stat.S_ISDIR(mode) or is_archive(name):
            for inner, inner_is_audio in search_input(fs, path, output, group.config.archives):
                inner_name = name + inner.path.removeprefix(path).replace(os.sep, "/")
                yield position, replace(inner, name=inner_name.removeprefix("./")), inner_is_audio
        else:
            yield position, *classify(file, mode)


def _entries(fs: InputFileSystem, list_path: str, group: InputGroup) -> Iterator[_Entry]:
    """What each line means. If it exists under several inputs, it means them all."""
    homes = {position: fs.home(root.path) for position, root in group.roots.items()}
    first_home = next(iter(homes.values()))
    for number, line in fs.read_names(list_path, group.config.text.encoding):
        relative = line
        if "\\" in line and not os.path.lexists(os.path.join(first_home, line)):
            relative = line.replace("\\", "/")
        entries = []
        for position, home in homes.items():
            path = normpath(os.path.join(home, relative.removeprefix(group.roots[position].prefix)))
            if is_above(home, path):
                name = os.path.relpath(path, home).replace(os.sep, "/")
                entries.append(_Entry(position, name, path))
        if not entries:
            raise ConfigError(
                f"{list_path}, line {number}: {line!r} does not lie under the input. Give paths "
                "relative to it."
            )
        if len(entries) > 1:
            entries = [entry for entry in entries if fs.exists(entry.path)] or entries[:1]
        yield from entries
