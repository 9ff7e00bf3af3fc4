"""The sources that an entry of `split.assign` names: by a glob, or in a list of any kind."""

import os
from collections.abc import Sequence

from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.records import AudioRef, Segment
from audionorm.inputs import InputFileSystem, glob_test
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import PathMatcher


def assigned_paths(
    fs: InputFileSystem,
    split: str,
    entry: str,
    files: Sequence[AudioRef],
    config: Config,
    prefix: str,
) -> list[str]:
    """A glob may leave out the `prefix` of an input, or the role of a pair. It has to match."""
    if os.path.isabs(entry) and os.path.isfile(entry):
        matcher = PathMatcher(
            (file.path for file in files), config.text.key, [os.path.dirname(entry)]
        )
        paths = [
            path
            for name in _names(fs, entry, config, matcher)
            for path in matcher.find(name, entry)[0]
        ]
    else:
        matches = glob_test([entry])
        paths = [
            file.path
            for file in files
            if matches(file.name)
            or matches(
                file.name.partition("/")[2] if config.pairs else file.name.removeprefix(prefix)
            )
        ]
    if files and not paths:
        raise ConfigError(
            f"split.assign.{split} holds {entry!r}, which matches no source. Give a glob on names "
            f"such as {files[0].name!r}, or the path of a list."
        )
    return paths


def _names(fs: InputFileSystem, path: str, config: Config, matcher: PathMatcher) -> list[str]:
    """The audio of a list's rows. Its other columns do not matter, so they may be ambiguous."""
    file = ListFile(path=path, fs=fs, encoding=config.text.encoding, is_known_audio=matcher.knows)
    lines = [line for _, line in fs.read_names(path, file.encoding)]
    try:
        if not all(map(file.names_audio, lines[:20])):
            return [row.audio for row in open_list(file).rows if isinstance(row, Segment)]
    except ConfigError:
        return [line.replace("\t", "|").partition("|")[0] for line in lines]
    return lines
