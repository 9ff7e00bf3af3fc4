"""The roots of a run: its input paths, each with the prefix of its files' names."""

import os
from collections.abc import Mapping

from audionorm.core.config.schema import Config
from audionorm.core.ids import safe_name
from audionorm.core.records import Root
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.role_globs import require_distinct, split_glob


def given_paths(config: Config) -> list[str]:
    """Every path in the settings that may be a URL."""
    inputs = [config.input] if isinstance(config.input, str) else config.input or []
    role_folders = [split_glob(path)[0] for path in config.pairs.values()]
    return [*inputs, *role_folders, *config.holdout, *config.text.file]


def make_roots(fs: InputFileSystem, config: Config, names: Mapping[int, str]) -> tuple[Root, ...]:
    """The roots for a new output. In a list of inputs, files' names start with their folder's.

    `names` are those that the user gave some inputs, by position. One is used where two folders
    have the same name.
    """
    if config.pairs:
        require_distinct(config.pairs)
        return tuple(_role_root(role, path) for role, path in config.pairs.items())
    if isinstance(config.input, str):
        return (Root(path=config.input),)
    paths = config.input or ()
    prefixes = [folder_prefix(fs, path) for path in paths]
    roots = []
    for position, (path, prefix) in enumerate(zip(paths, prefixes, strict=True)):
        if position in names and prefixes.count(prefix) > 1:
            prefix = f"{safe_name(names[position])}/"
        roots.append(Root(path=path, prefix=prefix))
    return tuple(roots)


def _role_root(role: str, path: str) -> Root:
    folder, pattern = split_glob(path)
    return Root(path=folder, prefix=f"{role}/", pattern=pattern)


def folder_prefix(fs: InputFileSystem, path: str) -> str:
    """The name of an input's folder, and a slash."""
    return f"{os.path.basename(fs.home(path))}/".lstrip("/")
