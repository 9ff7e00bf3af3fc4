"""The sources that `split.assign` names: by a glob, or in a list of any kind.

Its conditions are about clips, so dataset/splits.py applies them.
"""

import os
from collections.abc import Sequence
from itertools import filterfalse

from audionorm.core.config.conditions import is_condition
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.index import Table
from audionorm.core.input_paths import glob_test
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.inputs import InputFiles, InputFileSystem
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import PathMatcher

_SAMPLE_LINES = 20


def assign_splits(
    files: InputFiles, config: Config, sources: Table[Source], inventory: Inventory
) -> Table[str]:
    """The splits of each source, by its path. An input's own entries come before the run's."""
    splits = Table(str)

    def assign(config: Config, audio: Sequence[AudioRef], prefix: str) -> None:
        for split, entries in config.split.assign.items():
            for entry in filterfalse(is_condition, entries):
                if os.path.isabs(entry) and os.path.isfile(entry):
                    paths = _paths_in_list(files.fs, entry, audio, config)
                else:
                    paths = _paths_matching(entry, audio, prefix, has_roles=bool(config.pairs))
                if audio and not paths:
                    raise ConfigError(
                        f"split.assign.{split} holds {entry!r}, which matches no source. Give a "
                        f"glob on names such as {audio[0].name!r}, or the path of a list."
                    )
                for path in paths:
                    splits.add(path, split)
                inventory.pass_over(entry)

    for group in files.groups:
        if group.config.split.assign != config.split.assign:
            ((position, root),) = group.roots.items()
            audio = [source.files[0] for source in sources if source.input == position]
            assign(group.config, audio, root.prefix)
    if any(config.split.assign.values()):
        assign(config, [source.files[0] for source in sources], "")
    return splits


def _paths_matching(
    glob: str, audio: Sequence[AudioRef], prefix: str, *, has_roles: bool
) -> list[str]:
    """A glob may leave out the prefix of an input, or the role of a pair."""
    matches = glob_test([glob])
    paths = []
    for file in audio:
        short_name = file.name.partition("/")[2] if has_roles else file.name.removeprefix(prefix)
        if matches(file.name) or matches(short_name):
            paths.append(file.path)
    return paths


def _paths_in_list(
    fs: InputFileSystem, list_path: str, audio: Sequence[AudioRef], config: Config
) -> list[str]:
    audio_paths = (file.path for file in audio)
    matcher = PathMatcher(audio_paths, config.text.key, [os.path.dirname(list_path)])
    file = ListFile(
        path=list_path, fs=fs, encoding=config.text.encoding, is_known_audio=matcher.knows
    )
    return [path for name in _audio_names(file) for path in matcher.find(name, list_path)[0]]


def _audio_names(file: ListFile) -> list[str]:
    """The audio of a list's rows. Its other columns do not matter, so they may be ambiguous."""
    lines = [line for _, line in file.fs.read_names(file.path, file.encoding)]
    if all(map(file.names_audio, lines[:_SAMPLE_LINES])):
        return lines
    try:
        return [row.audio for row in open_list(file).rows if isinstance(row, Segment)]
    except ConfigError:
        return [line.replace("\t", "|").partition("|")[0] for line in lines]
